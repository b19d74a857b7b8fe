package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.operation.IncomingRow;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.operation.OperationRules;
import io.cameliceberg.internal.operation.PreparedRows;
import io.cameliceberg.internal.operation.RowSink;
import io.cameliceberg.internal.operation.Shape;
import io.cameliceberg.internal.operation.WriteTarget;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.schema.RequiredChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Buffers the changes of one exchange for one table: on the heap while there is room, and then in a spill file. */
final class UpsertSink implements RowSink {
    /** Asks for a change of schema that no value of the row shows: the column of {@code softDeleteField}. */
    private static final RequiredChange SOFT_DELETE_COLUMN = new RequiredChange(Map.of(), false);

    /** What the changes of the chunk that is being filled have in common. */
    private record Current(
            Shape shape, KeyColumns columns, @Nullable String idempotencyKey, RowWriter rows, ChangeWriter writer) {}

    private final OperationContext context;
    private final WriteTarget table;
    private final UpsertOperation operation;
    private final UpsertRules rules;
    private final long blockBytes;
    private final List<ChangeSegment.Chunk> chunks = new ArrayList<>(1);
    private long chunkBytes;
    private int spilledChunks;
    private @Nullable ChangeSpill spill;

    private @Nullable Current current;
    private long rows;
    private long estimatedBytes;

    UpsertSink(OperationContext context, WriteTarget table, UpsertOperation operation) {
        this.context = context;
        this.table = table;
        this.operation = operation;
        this.rules = new UpsertRules(context, table, operation);
        this.blockBytes = context.resources().memory().blockBytes();
    }

    @Override
    public OperationRules rules() {
        return rules;
    }

    @Override
    public @Nullable RequiredChange add(IncomingRow row, Shape shape, boolean mayAddFields) {
        RowChange.Action action = row.change().action();
        KeyColumns columns = rules.keyColumns(shape, row);
        if (action == RowChange.Action.DELETE && operation.options.softDelete() != null && !columns.hasFlag()) {
            return SOFT_DELETE_COLUMN;
        }
        Current chunk = current;
        String key = row.message().idempotencyKey();
        if (chunk == null || !chunk.columns().equals(columns) || !Objects.equals(chunk.idempotencyKey(), key)) {
            endChunk();
            returnWriter();
            RowWriter writer = context.borrowWriter(shape);
            chunk = new Current(
                    shape,
                    columns,
                    key,
                    writer,
                    new ChangeWriter(columns, rules.keyFields(), operation.options, writer, context.values()));
            current = chunk;
        } else if (action == RowChange.Action.TRUNCATE || estimatedBytes >= blockBytes) {
            endChunk();
        }
        PartialRow partial = rules.partialRow();
        RequiredChange needs = chunk.writer().write(row.row().tokens(), row.change(), partial, mayAddFields);
        if (needs == null) {
            rows++;
            estimatedBytes += chunk.rows().estimatedBytes(row.row());
            estimatedBytes += partial == null ? 0 : partial.heapBytes();
        }
        return needs;
    }

    private void endChunk() {
        if (current != null && rows > 0) {
            ChangeBuffer changes = current.writer().take();
            chunks.add(new ChangeSegment.Chunk(
                    context.resources(), current.shape(), current.idempotencyKey(), changes, rows, estimatedBytes));
            chunkBytes += changes.heapBytes();
            rows = 0;
            estimatedBytes = 0;
        }
    }

    private void returnWriter() {
        if (current != null) {
            context.returnWriter(current.shape(), current.rows());
            current = null;
        }
    }

    @Override
    public PreparedRows finish() {
        endChunk();
        returnWriter();
        if (spill != null) {
            chunks.get(chunks.size() - 1).spill = spill;
            spill = null;
        }
        return new PreparedRows(
                operation.effect,
                List.copyOf(chunks),
                UpsertEdit.factory(table.name(), context, operation.options.equality()));
    }

    @Override
    public void abort() {
        returnWriter();
        if (spill != null) {
            spill.close();
        }
    }

    @Override
    public long heapBytes() {
        return chunkBytes + (current == null ? 0 : current.writer().heapBytes());
    }

    @Override
    public void spill() {
        endChunk();
        returnWriter();
        for (; spilledChunks < chunks.size(); spilledChunks++) {
            if (spill == null) {
                spill = new ChangeSpill(context.files().spillDirectory());
            }
            chunks.get(spilledChunks).changes.spillTo(spill);
        }
        chunkBytes = 0;
    }
}
