package io.cameliceberg.internal.camel.source.file;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.camel.options.ProducerSettings;
import io.cameliceberg.internal.camel.source.kafka.LazyMessages;
import io.cameliceberg.internal.camel.source.stream.SpooledStream;
import io.cameliceberg.internal.commit.SourceFile;
import io.cameliceberg.internal.commit.SourceFile.FilePart;
import io.cameliceberg.internal.commit.SourceFile.FileVersion;
import io.cameliceberg.internal.commit.SourceFile.SourceFolder;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.zip.CRC32C;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.jspecify.annotations.Nullable;

/**
 * The file that an exchange came from. It travels as an exchange property, so it outlasts every change of the body.
 * Each write {@linkplain #claim claims} a name for its part of the file, and the table's marks say which names have
 * landed.
 */
public final class ConsumedFile extends SourceFile {
    static final String PROPERTY = "CamelIcebergFile";

    /** Each write of one part to one table needs a mark of its own. This bounds the marks of a route with a loop. */
    private static final int MAX_WRITES_PER_PART = 16;

    private static final int BUFFER_BYTES = 64 << 10;

    /**
     * What the consumer knows of a file.
     *
     * @param content gives a {@code File}, a {@code byte[]} or a {@link SpooledStream}; anything else can be read only by the route
     * @param tag stands in for the checksum of such content, as S3's ETag does; null if there is none
     * @param local null if it is not in this machine's file system
     * @param isLeftOver whether this process has landed rows of it and then left it, because it had changed
     */
    record Facts(
            String name,
            long size,
            long modified,
            Supplier<@Nullable Object> content,
            @Nullable String tag,
            @Nullable File local,
            boolean isLeftOver) {}

    private final FileRoute route;
    private final SourceFolder folder;
    private final Facts facts;
    private final BooleanSupplier changed;
    private volatile String exchangeId;
    private volatile boolean isPolled;
    private volatile boolean hasEnded;

    /** For each series, the parts that are being written or have been. */
    @GuardedBy("this")
    private final Map<String, BitSet> claimed = new HashMap<>(2);

    @GuardedBy("this")
    private @Nullable FileVersion version;

    @GuardedBy("this")
    private @Nullable Placement placement;

    private volatile boolean hasRows;

    ConsumedFile(FileRoute route, SourceFolder folder, Facts facts, BooleanSupplier changed, Exchange exchange) {
        this.route = route;
        this.folder = folder;
        this.facts = facts;
        this.changed = changed;
        this.exchangeId = exchange.getExchangeId();
    }

    public static @Nullable ConsumedFile of(Exchange message) {
        return message.getProperty(PROPERTY) instanceof ConsumedFile file ? file : null;
    }

    @Override
    public SourceFolder folder() {
        return folder;
    }

    @Override
    public String name() {
        return facts.name();
    }

    /**
     * Computed when the file first reaches a table: a remote file has no content before, and others may never be read.
     */
    @Override
    public synchronized FileVersion version() {
        if (version == null) {
            long checksum = checksum(facts.content().get(), facts.size());
            if (checksum == FileVersion.NO_CHECKSUM && facts.tag() != null) {
                checksum = Integer.toUnsignedLong(facts.tag().hashCode());
            }
            version = new FileVersion(facts.size(), facts.modified(), checksum);
        }
        return version;
    }

    /** Looked up for the file's first dead letter. */
    @Override
    public synchronized Placement placement() {
        if (placement == null) {
            // An object that is put again has a new time, so its version says it all.
            placement = facts.tag() == null ? placementOf(facts.local()) : new Placement(0, 0);
        }
        return placement;
    }

    /** A move keeps a file's modification time, but sets its ctime. */
    private static Placement placementOf(@Nullable File local) {
        Placement unknown = new Placement(0, ThreadLocalRandom.current().nextLong(Long.MAX_VALUE));
        if (local == null) {
            return unknown;
        }
        try {
            Map<String, Object> unix = Files.readAttributes(local.toPath(), "unix:ino,ctime");
            return new Placement(
                    (Long) Objects.requireNonNull(unix.get("ino")),
                    ((FileTime) Objects.requireNonNull(unix.get("ctime"))).to(TimeUnit.MICROSECONDS));
        } catch (IOException | UnsupportedOperationException notShown) {
            return unknown;
        }
    }

    @Override
    public boolean hasChanged() {
        return changed.getAsBoolean();
    }

    /**
     * Whether this is the earlier file with more at its end. The same content with another modification time counts as
     * a new file, unless we saw the time change during its exchange.
     */
    @Override
    protected boolean hasGrownFrom(FileVersion earlier) {
        return (earlier.size() < facts.size() || (earlier.size() == facts.size() && facts.isLeftOver()))
                && earlier.checksum() != FileVersion.NO_CHECKSUM
                && earlier.checksum() == checksum(facts.content().get(), earlier.size());
    }

    /** Whether that is the exchange that took the file, and no copy of it. */
    boolean isTakenBy(Exchange message) {
        return exchangeId.equals(message.getExchangeId());
    }

    /** Whether the body is this file's download. */
    boolean hasContent(@Nullable Object body) {
        return body instanceof SpooledStream && body.equals(facts.content().get());
    }

    /** For a file that a step has polled, and that has become the body of the route's own exchange. */
    void passTo(Exchange exchange) {
        exchangeId = exchange.getExchangeId();
        isPolled = true;
    }

    /** Notes that the consumer has committed or rolled back the file. */
    void end() {
        hasEnded = true;
    }

    public boolean isLeftOver() {
        return facts.isLeftOver();
    }

    /**
     * Whether an endpoint has accepted rows of the file, in this exchange or before the file was left in its folder.
     */
    boolean hasRows() {
        return hasRows || facts.isLeftOver();
    }

    /**
     * Names the part of the file that a message is, for one write. Returns null if the same rows might get another name
     * after a restart, or other rows this name: skipping those would lose them.
     *
     * @param table the endpoint's path
     */
    synchronized @Nullable FilePart claim(Exchange message, String table) {
        route.markWriting();
        SplitPath path = SplitPath.of(message, this);
        SplitPath.Slot slot = path == null ? null : path.slot();
        if (path == null || slot == null || mayHoldOtherRows(message) || mayBeMisnumbered(message)) {
            return null;
        }
        int index = slot.bit();
        // Parallel branches arrive in any order, so their index is part of the name.
        Object branch = isTakenBy(message) ? null : message.getProperty(ExchangePropertyKey.MULTICAST_INDEX);
        for (int write = 0; write < MAX_WRITES_PER_PART; write++) {
            String series = table + " " + slot.series() + " " + branch + " " + write;
            BitSet parts = claimed.computeIfAbsent(series, any -> new BitSet());
            if (!parts.get(index)) {
                parts.set(index);
                return new FilePart(this, series, index, path.isWhole());
            }
        }
        return null;
    }

    /**
     * An aggregated exchange has the properties of one message and the rows of many. So has a branch that polled a
     * file and was then merged with others, which shows in that the file's own exchange has ended.
     */
    private boolean mayHoldOtherRows(Exchange message) {
        return message.getProperty(ExchangePropertyKey.AGGREGATED_COMPLETED_BY) != null || (isPolled && hasEnded);
    }

    private boolean mayBeMisnumbered(Exchange message) {
        return route.mayMissSplits()
                && !isTakenBy(message)
                && message.getProperty(ExchangePropertyKey.SPLIT_INDEX) != null;
    }

    /** Ends a claim. After a failure the name is free again, since a redelivery is the same write. */
    synchronized void release(FilePart part, boolean failed) {
        hasRows |= !failed;
        BitSet parts = claimed.get(part.series());
        if (failed && parts != null) {
            parts.clear(part.index());
            lookAtMarksAgain();
        }
    }

    /** Reads a file's content from its start. Null for a stream, which only the route can read. */
    public static @Nullable InputStream open(@Nullable Object content) throws IOException {
        if (content instanceof File file) {
            return Files.newInputStream(file.toPath());
        } else if (content instanceof SpooledStream download) {
            return download.open();
        }
        return content instanceof byte[] bytes ? new ByteArrayInputStream(bytes) : null;
    }

    private static long checksum(@Nullable Object content, long length) {
        try (InputStream in = open(content)) {
            if (in == null) {
                return FileVersion.NO_CHECKSUM;
            }
            CRC32C crc = new CRC32C();
            byte[] buffer = new byte[(int) Math.max(1, Math.min(length, BUFFER_BYTES))];
            long left = length;
            for (int read = 0; read >= 0 && left > 0; left -= read) {
                read = in.read(buffer, 0, (int) Math.min(left, buffer.length));
                crc.update(buffer, 0, Math.max(0, read));
            }
            return crc.getValue();
        } catch (NoSuchFileException removedByTheRoute) {
            return FileVersion.NO_CHECKSUM;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** The parts of consumed files that one write has claimed. Each message carries its own part while it is written. */
    public static final class Parts {
        private static final String PART_PROPERTY = "CamelIcebergFilePart";
        private static final Parts NONE = new Parts(List.of());

        private final List<FilePart> parts;

        private Parts(List<FilePart> parts) {
            this.parts = parts;
        }

        /** @param messages the exchange itself, or the members of its group */
        public static Parts claim(List<Exchange> messages, IcebergEndpoint endpoint) {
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
                    message.removeProperty(PART_PROPERTY);
                } else {
                    message.setProperty(PART_PROPERTY, part);
                    parts.add(part);
                }
            }
            return parts.isEmpty() ? NONE : new Parts(parts);
        }

        /** Takes the parts off messages that may hold the rows of others by now, so that no mark makes them be skipped. */
        public static void forget(List<Exchange> messages) {
            messages.forEach(message -> message.removeProperty(PART_PROPERTY));
        }

        public static @Nullable FilePart of(Exchange message) {
            return message.getProperty(PART_PROPERTY) instanceof FilePart part ? part : null;
        }

        /** Returns the write's result, which completes once its files have been told of it. */
        public <T> CompletableFuture<T> releasedBy(CompletableFuture<T> write) {
            return parts.isEmpty()
                    ? write
                    : write.whenComplete((result, failure) ->
                            parts.forEach(part -> ((ConsumedFile) part.file()).release(part, failure != null)));
        }
    }
}
