package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.commit.SourceFile.FilePart;
import io.cameliceberg.internal.format.BodyOptions;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.operation.IncomingMessage;
import io.cameliceberg.internal.syntax.Partitioning;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One body, with what the endpoint's expressions give for it. An exchange has one message or, if its body is a list of
 * exchanges, one for each of them. The Camel layer extends this class, and sets the fields in its constructor. By itself,
 * it describes a body that came from nowhere, such as a list of dead letters.
 */
public class InputMessage implements IncomingMessage, BodyReader.Adapter {
    final @Nullable Object body;

    /** The one tracked record that the message came from, if it did. */
    protected final @Nullable SourceRecord record;

    /** One value for each expression in the table's name. */
    protected List<@Nullable String> pathValues = List.of();

    /** The fields that {@code column.*} and {@code kafkaMetadata} add to each row. */
    protected Map<String, @Nullable Object> addedFields = Map.of();

    protected @Nullable String idempotencyKey;

    /** The table that the body was read from, if it was. A step may have changed the body since. */
    protected @Nullable SourceTable sourceTable;

    /** The part of a source file that the message is, if it is one. */
    protected @Nullable FilePart filePart;

    /** What the commit of its rows must store with them. All messages of a replay share one. */
    @Nullable
    OffsetUpdate receipt;

    /**
     * Whether it stands for a row that did not convert at its commit. Such a row has been renamed, parsed and taken out of its
     * envelope already, and may be only the key of a delete, so writing it like a message would store a wrong row.
     */
    boolean isUnconverted;

    /** Whether it has been read as a tombstone, so that its one row is its key. */
    boolean isTombstone;

    /** How many of its rows have been bad so far. */
    long rejectedRows;

    /** Set once it is refused whole, after which none of its rows is written. */
    @Nullable
    RowFault refusal;

    /** What its one dead letter would then hold. Null unless it is a record, and the endpoint has dead letters. */
    @Nullable
    Object wholeRecord;

    protected InputMessage(@Nullable Object body, @Nullable SourceRecord record) {
        this.body = body;
        this.record = record;
    }

    /** Null unless its record is one. */
    SourceRecord.@Nullable Tombstone tombstone() {
        return record == null ? null : record.tombstone();
    }

    /** How its body is read, given the endpoint's options. */
    BodyOptions bodyOptions(BodyOptions ofEndpoint) {
        return ofEndpoint;
    }

    @Override
    public void keepWholeRecord(Object bytes) {
        wholeRecord = bytes;
    }

    /** Refuses it whole, if it is a record and no row before this one has been written. Returns whether it is refused. */
    boolean refuseWholeAt(long rowNumber, RowFault fault) {
        if (refusal == null && wholeRecord != null && rejectedRows == rowNumber - 1) {
            refusal = fault;
        }
        return refusal != null;
    }

    /** For errors and logs. */
    protected @Nullable String fileName() {
        return null;
    }

    /** Where the message came from, for the column {@code source} of a dead letter. */
    protected @Nullable String describeSource() {
        return null;
    }

    /** Copies what later steps could change, because the exchange goes on before its rows have been checked. */
    protected void detach() {}

    @Override
    public @Nullable Object adapt(Object value) throws IOException {
        return value;
    }

    @Override
    public @Nullable String idempotencyKey() {
        return idempotencyKey;
    }

    @Override
    public List<List<String>> keys() {
        return List.of();
    }

    @Override
    public Map<String, Object> headers() {
        return Map.of();
    }

    @Override
    public Set<String> addedNames() {
        return addedFields.keySet();
    }

    @Override
    public Partitioning partitioning() {
        return Partitioning.parse("");
    }

    @Override
    public InputMessage origin() {
        return this;
    }

    @Override
    public @Nullable Object messageKey() {
        return null;
    }

    @Override
    public @Nullable String topic() {
        return null;
    }
}
