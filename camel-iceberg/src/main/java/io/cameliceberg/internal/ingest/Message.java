package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.FilePart;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.format.SourceTable;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.operation.IncomingMessage;
import io.cameliceberg.internal.syntax.Partitioning;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One body, with what the endpoint's expressions gave for it. An exchange has one message or, as a group, many.
 *
 * @param pathValues one for each of the table pattern's expressions
 * @param record the one record of a log that it came from, if it did
 */
public record Message(
        @Nullable Object body,
        List<@Nullable String> pathValues,
        Map<String, @Nullable Object> addedFields,
        Details details,
        @Nullable String idempotencyKey,
        @Nullable SourceRecord record)
        implements IncomingMessage {
    @Override
    public List<List<String>> keys() {
        return details.keys();
    }

    @Override
    public Map<String, Object> headers() {
        return details.headers();
    }

    @Override
    public Partitioning partitioning() {
        return details.partitioning();
    }

    @Override
    public Object origin() {
        return details.origin();
    }

    @Override
    public @Nullable Object messageKey() {
        return details.messageKey();
    }

    /** The Kafka topic that it came from, if it did. Its record tells that without making an exchange. */
    @Override
    public @Nullable String topic() {
        return record == null ? details.topic() : record.tracker().partition().topic();
    }

    /** The file that it came from, if it did. A log's record has none, and is spared the making of an exchange. */
    @Nullable
    String fileName() {
        return record == null ? details.fileName() : null;
    }

    /** Adds its file to an error about its content. */
    IcebergException withFileName(IcebergException failure) {
        String file = fileName();
        if (file == null) {
            return failure;
        }
        String detail = Failures.detail(failure);
        return new IcebergException(
                failure.code(),
                detail + (detail.endsWith(".") ? "" : ".") + " It came from the file " + file + ".",
                failure.getCause());
    }

    /** What few messages are asked for, and so is worked out only then. */
    public interface Details {
        Details NONE = new Details() {};

        /** Comes back with each dead letter. */
        default Object origin() {
            return this;
        }

        /** For a table that is created. */
        default Partitioning partitioning() {
            return Partitioning.parse("");
        }

        /** The table that the message's body was read from, if it was. A step may have changed the body since. */
        default @Nullable SourceTable sourceTable() {
            return null;
        }

        /** The share of a source file that the message is, if it is one. */
        default @Nullable FilePart filePart() {
            return null;
        }

        /** The name of the file that it came from, if it did. */
        default @Nullable String fileName() {
            return null;
        }

        /** For a filter. */
        default Map<String, Object> headers() {
            return Map.of();
        }

        /** The paths that the option {@code keys} gives. */
        default List<List<String>> keys() {
            return List.of();
        }

        default @Nullable String topic() {
            return null;
        }

        /** The key that its source gave the message. */
        default @Nullable Object messageKey() {
            return null;
        }
    }
}
