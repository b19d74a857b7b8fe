package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.cdc.DebeziumEnvelopes;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.row.FieldLookup;
import io.cameliceberg.internal.syntax.ColumnPath;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells what each row of one exchange does to the table. */
public final class ChangeReader {
    private static final String OLD_KEY_HEADER = "__debezium.oldkey";

    private final ChangeRules rules;
    private final DebeziumEnvelopes envelopes;
    private final @Nullable FieldLookup action;
    private final @Nullable FieldLookup flag;

    public ChangeReader(ChangeRules rules, DebeziumEnvelopes envelopes) {
        this.rules = rules;
        this.envelopes = envelopes;
        this.action = rules.cdcField().isEmpty() ? null : new FieldLookup(rules.cdcField());
        this.flag = rules.softDelete() == null ? null : new FieldLookup(List.of(rules.softDelete()));
    }

    /** As a dump of a topic has after each delete. */
    public boolean isTombstone(Row row) {
        return rules.debezium() && row.isNull();
    }

    /**
     * Takes the row out of its envelope, if it has one.
     *
     * @return null if it changes no row
     * @throws RowFault if it is no envelope
     */
    public @Nullable RowChange unwrap(Row row, Supplier<Map<String, Object>> headers) {
        if (rules.debezium()) {
            return envelopes.unwrap(row, () -> headers.get().get(OLD_KEY_HEADER));
        }
        return rules.deletes() ? RowChange.DELETE : RowChange.UPSERT;
    }

    /**
     * Reads {@code cdcField} and sets {@code softDeleteField}, once the row has all its fields.
     *
     * @throws RowFault if the row does not say what it does
     */
    public RowChange complete(Row row, RowChange unwrapped) {
        RowChange change = action == null ? unwrapped : named(row.tokens(), action.find(row.tokens()));
        if (flag != null && rules.softDelete() != null && flag.find(row.tokens()) == FieldLookup.ABSENT) {
            row.addField(rules.softDelete(), change.action() == RowChange.Action.DELETE);
        }
        return change;
    }

    private RowChange named(Tokens row, int value) {
        String field = ColumnPath.format(rules.cdcField());
        if (value == FieldLookup.ABSENT || row.kind(value) == Kind.NULL || row.isEmptyText(value)) {
            throw new RowFault(ErrorCode.MISSING_VALUE, field, field + " is the cdcField, but it has no value.");
        }
        String text = row.kind(value) == Kind.TEXT ? row.text(value).strip().toLowerCase(Locale.ROOT) : "";
        return switch (text) {
            case "c", "r", "u", "i", "create", "read", "insert", "update" -> RowChange.UPSERT;
            case "d", "delete" -> RowChange.DELETE;
            default ->
                throw new RowFault(
                        ErrorCode.INVALID_ROW,
                        field,
                        field + " is the cdcField, so it must be c, r, u, d, insert, update or delete, but it is "
                                + Excerpts.of(row, value) + ".");
        };
    }
}
