package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.format.cdc.UnloggedFields;
import io.cameliceberg.internal.row.FieldLookup;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.schema.RequiredChange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes the changes of one exchange into column buffers, by the same value rules as any row. Not thread-safe. */
public final class ChangeWriter {
    private final KeyColumns keying;
    private final KeyFields fields;
    private final RowWriter rows;
    private final RowWriter keys;
    private final boolean equality;

    /** The {@code cdcField}, if the table has no column for it. */
    private final @Nullable FieldLookup unstored;

    private ChangeBuffer changes;

    /** @param rows for the keying's schema, and only lent */
    public ChangeWriter(KeyColumns keying, KeyFields fields, UpsertOptions rules, RowWriter rows, ValueOptions values) {
        this.keying = keying;
        this.fields = fields;
        this.rows = rows;
        this.equality = rules.equality();
        this.keys = new RowWriter(
                keying.keySchema,
                new ValueOptions(
                        ValueOptions.Unknown.IGNORE, false, false, values.times(), values.numbers(), List.of(), false),
                rows.textRules());
        boolean stored =
                rules.cdcField().isEmpty() || values.widens() || KeyedSchemas.has(keying.schema, rules.cdcField());
        this.unstored = stored ? null : new FieldLookup(rules.cdcField());
        this.changes = new ChangeBuffer(keying, rows.block(), keys.block());
    }

    /** As {@link RowWriter#write}. A truncation comes only first, after {@link #take}. */
    public @Nullable RequiredChange write(
            Tokens row, RowChange change, @Nullable PartialRow partial, boolean mayAddFields) {
        if (change.action() == RowChange.Action.TRUNCATE) {
            changes.truncateFirst();
            return null;
        }
        fields.check(row, change);
        if (change.action() == RowChange.Action.DELETE) {
            keys.write(row, false);
            changes.add(ChangeBuffer.DELETE, null);
            return null;
        }
        UnloggedFields omitted = partial == null ? null : change.omitted();
        if (equality && partial != null && omitted != null) {
            checkNeedsNoStoredRow(omitted.lacking());
            // A change of the key does not show whether the table logs whole rows. Its next update does.
            checkNeedsNoStoredRow(omitted.oldKey() == null ? partial.doubtful : List.of());
        }
        int action = unstored == null ? FieldLookup.ABSENT : unstored.find(row);
        if (action != FieldLookup.ABSENT) {
            row.setNull(action);
        }
        RequiredChange needs = rows.write(row, mayAddFields);
        if (needs == null) {
            writeKeys(row, change.before(), omitted == null ? null : omitted.oldKey(), equality ? null : partial);
        }
        return needs;
    }

    private static void checkNeedsNoStoredRow(List<String> fields) {
        if (!fields.isEmpty()) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot keep the stored value of " + fields.get(0) + ", which the source may have left out of an"
                            + " update: deleteMode=equality never reads the old row. Set deleteMode=position, or"
                            + " REPLICA IDENTITY FULL on the source table.");
        }
    }

    private void writeKeys(
            Tokens row, @Nullable Tokens movedFrom, @Nullable Tokens readFrom, @Nullable PartialRow partial) {
        Tokens before = movedFrom != null || partial == null ? movedFrom : readFrom;
        int keysSoFar = keys.block().rows();
        try {
            if (before != null && fields.areIn(before)) {
                before.shareOrigin(row);
                keys.write(before, false);
            }
            keys.write(row, false);
        } catch (RowFault fault) {
            keys.block().truncate(keysSoFar);
            rows.block().truncate(rows.block().rows() - 1);
            throw fault;
        }
        if (keys.block().rows() > keysSoFar + 1) {
            changes.add(movedFrom != null ? ChangeBuffer.OLD_KEY : ChangeBuffer.KEY_TO_READ, null);
        }
        changes.add(ChangeBuffer.PUT, partial);
    }

    public long heapBytes() {
        return changes.heapBytes();
    }

    /** A copy of the changes so far, after which this starts afresh. */
    public ChangeBuffer take() {
        ChangeBuffer taken = changes.copy();
        rows.block().clear();
        keys.block().clear();
        changes = new ChangeBuffer(keying, rows.block(), keys.block());
        return taken;
    }
}
