package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.camel.options.ProducerSettings;
import io.cameliceberg.internal.camel.source.kafka.LazyMessages;
import io.cameliceberg.internal.commit.FilePart;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/** The parts of consumed files that one write has claimed. Each message carries its own part while it is written. */
public final class FileParts {
    private static final String PROPERTY = "CamelIcebergFilePart";
    private static final FileParts NONE = new FileParts(List.of());

    private final List<FilePart> parts;

    private FileParts(List<FilePart> parts) {
        this.parts = parts;
    }

    /** @param messages the exchange itself, or the members of its group */
    public static FileParts claim(List<Exchange> messages, IcebergEndpoint endpoint) {
        if (messages instanceof LazyMessages<?>) {
            return NONE;
        }
        ProducerSettings options = endpoint.options().producer();
        List<FilePart> parts = new ArrayList<>(0);
        for (Exchange message : messages) {
            ConsumedFile file = ConsumedFile.of(message);
            if (file == null) {
                continue;
            }
            // An overwrite needs every row of its group or batch, even those that have landed before.
            boolean mayBeSkipped = (messages.size() == 1 && options.batchProcessor() == null)
                    || !options.operation().overwrites();
            FilePart part = mayBeSkipped ? file.claim(message, endpoint.getTable()) : null;
            if (part == null) {
                message.removeProperty(PROPERTY);
            } else {
                message.setProperty(PROPERTY, part);
                parts.add(part);
            }
        }
        return parts.isEmpty() ? NONE : new FileParts(parts);
    }

    /** Takes the parts off messages that may hold the rows of others by now, so that no mark makes them be skipped. */
    public static void forget(List<Exchange> messages) {
        messages.forEach(message -> message.removeProperty(PROPERTY));
    }

    public static @Nullable FilePart of(Exchange message) {
        return message.getProperty(PROPERTY) instanceof FilePart part ? part : null;
    }

    /** Returns the write's result, which completes once its files have been told of it. */
    public <T> CompletableFuture<T> releasedBy(CompletableFuture<T> write) {
        return parts.isEmpty()
                ? write
                : write.whenComplete((result, failure) ->
                        parts.forEach(part -> ((ConsumedFile) part.file()).release(part, failure != null)));
    }
}
