package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.operation.IncomingRow;
import io.cameliceberg.internal.operation.MissingValues.LateRow;
import io.cameliceberg.internal.operation.MissingValues.LateRowHandler;
import io.cameliceberg.internal.operation.WriteTarget;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.table.RetypedColumns;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * A change that needs values from the stored row of its key, such as an update in which PostgreSQL left a TOASTed
 * column out. Only the commit reads stored rows, so only it can find that a value is missing. This keeps what is needed
 * to reject the row that late.
 */
final class PartialRow implements Rejectable {
    private static final int OWN_BYTES = 160;
    /** An estimate for the exchange, which is kept for the headers of a dead letter. */
    static final int ORIGIN_BYTES = 1024;

    final List<String> unchanged;
    final List<String> doubtful;

    private final String table;
    private final long number;
    private final LateRowHandler handler;
    private final @Nullable Object origin;
    private final long heapBytes;

    private @Nullable Object payload;
    private ChangeSpill.@Nullable Extent spill;
    private boolean leftOut;
    private @Nullable Schema written;

    PartialRow(List<String> unchanged, List<String> doubtful, IncomingRow row, WriteTarget table) {
        this.unchanged = unchanged;
        this.doubtful = doubtful;
        this.table = table.name();
        this.number = row.number();
        this.handler = table.lateRows();
        this.origin = handler.hasDeadLetters() ? row.message().origin() : null;
        this.payload = handler.hasDeadLetters() ? row.payload() : null;
        this.heapBytes = OWN_BYTES
                + (payload == null ? 0 : (long) ORIGIN_BYTES + row.row().size());
    }

    /** For a whole row that only the commit may find a reason to reject. */
    PartialRow(IncomingRow row, WriteTarget table) {
        this(List.of(), List.of(), row, table);
    }

    boolean needsValues() {
        return !unchanged.isEmpty() || !doubtful.isEmpty();
    }

    /** For events without a schema: whether the column is a list for which Debezium has no placeholder. */
    static boolean lacksPlaceholder(Type column) {
        return column.isListType()
                && switch (column.asListType().elementType().typeId()) {
                    case FLOAT, DOUBLE, DECIMAL, BOOLEAN, TIME, TIMESTAMP -> true;
                    default -> false;
                };
    }

    static RowFault notStored(String field) {
        return new RowFault(
                ErrorCode.MISSING_VALUE,
                field,
                "the source left " + field + " out as unchanged, but the table has no value of it for this key. If the"
                        + " source renamed the column, rename it in the table too. Otherwise send the whole row first,"
                        + " as a snapshot does. With REPLICA IDENTITY FULL, PostgreSQL leaves nothing out.");
    }

    static RowFault ambiguous(String field) {
        return new RowFault(
                ErrorCode.MISSING_VALUE,
                field,
                field + " is null in an update of a row that has a value. For this type, Debezium also sends null for a"
                        + " large value that is unchanged, so the two cannot be told apart. Set REPLICA IDENTITY FULL"
                        + " on the source table, and send the row again.");
    }

    void writtenWith(Schema schema) {
        written = schema;
    }

    /** The column of one of its fields. The table may have renamed or retyped that column since the row was read. */
    Types.@Nullable NestedField columnOf(String field, Schema now, RetypedColumns retyped) {
        Types.NestedField then = written == null ? null : Names.find(written.asStruct(), field);
        return then == null ? Names.find(now.asStruct(), field) : retyped.findIn(now, then.fieldId());
    }

    @Override
    public LateRow rejected(RowFault fault) {
        return new LateRow(handler, table, number, fault, this::payload, origin, () -> leftOut = true);
    }

    private Object payload() {
        return spill == null ? Objects.requireNonNull(payload) : spill.read();
    }

    @Override
    public boolean isLeftOut() {
        return leftOut;
    }

    long heapBytes() {
        return spill == null ? heapBytes : OWN_BYTES;
    }

    /** Only bytes are spilled. That suffices, because a body too large for the buffer is a stream. */
    void spillTo(ChangeSpill file) {
        if (payload instanceof byte[] bytes) {
            spill = file.write(bytes);
            payload = null;
        }
    }
}
