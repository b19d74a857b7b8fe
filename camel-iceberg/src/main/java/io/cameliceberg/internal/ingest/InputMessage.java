package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.commit.FilePart;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.SourceTable;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.operation.IncomingMessage;
import io.cameliceberg.internal.syntax.Partitioning;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One body, with what the endpoint's expressions give for it. An exchange has one message or, if its body is a list of
 * exchanges, one for each of them. The defaults describe a body that came from nowhere, such as a list of dead letters.
 */
public interface InputMessage extends IncomingMessage, BodyReader.Adapter {
    @Nullable
    Object body();

    /** One value for each expression in the table's name. */
    default List<@Nullable String> pathValues() {
        return List.of();
    }

    /** The fields that {@code column.*} and {@code kafkaMetadata} add to each row. */
    default Map<String, @Nullable Object> addedFields() {
        return Map.of();
    }

    /** The one tracked record that the message came from, if it did. */
    default @Nullable SourceRecord record() {
        return null;
    }

    /** The table that the body was read from, if it was. A step may have changed the body since. */
    default @Nullable SourceTable sourceTable() {
        return null;
    }

    /** The part of a source file that the message is, if it is one. */
    default @Nullable FilePart filePart() {
        return null;
    }

    /** For errors and logs. */
    default @Nullable String fileName() {
        return null;
    }

    /** Where the message came from, for the column {@code source} of a dead letter. */
    default @Nullable String describeSource() {
        return null;
    }

    /** Copies what later steps could change, because the exchange goes on before its rows have been checked. */
    default void detach() {}

    @Override
    default @Nullable Object adapt(Object body) throws IOException {
        return body;
    }

    @Override
    default @Nullable String idempotencyKey() {
        return null;
    }

    @Override
    default List<List<String>> keys() {
        return List.of();
    }

    @Override
    default Map<String, Object> headers() {
        return Map.of();
    }

    @Override
    default Partitioning partitioning() {
        return Partitioning.parse("");
    }

    @Override
    default InputMessage origin() {
        return this;
    }

    @Override
    default @Nullable Object messageKey() {
        return null;
    }

    @Override
    default @Nullable String topic() {
        return null;
    }
}
