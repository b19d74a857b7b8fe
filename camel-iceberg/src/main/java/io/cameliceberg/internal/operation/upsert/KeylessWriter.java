package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.TokenBuilder;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.format.cdc.UnloggedFields;
import io.cameliceberg.internal.operation.IncomingRow;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.row.FieldLookup;
import io.cameliceberg.internal.row.NullValues;
import io.cameliceberg.internal.row.RetypeRules;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.schema.RequiredChange;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Buffers the changes of a table without keys. There the whole old row stands in for the key. It goes through the same
 * value rules as it did when it was inserted, so it is rounded, converted and rescued just as the stored row was.
 */
final class KeylessWriter {
    private static final String CURE =
            " If the source table has a key, set keys. Otherwise it must log whole rows, which"
                    + " in PostgreSQL takes REPLICA IDENTITY FULL";

    private final OperationContext context;
    private final KeyColumns columns;
    private final RowWriter newRows;
    private final RowWriter oldRows;
    private final @Nullable String softDeleteField;

    KeylessWriter(OperationContext context, KeyColumns columns, RowWriter newRows, RowWriter oldRows) {
        this.context = context;
        this.columns = columns;
        this.newRows = newRows;
        this.oldRows = oldRows;
        this.softDeleteField =
                columns.softDeleteId == null ? null : columns.schema.findColumnName(columns.softDeleteId);
    }

    /** Whether a change removes a stored row. */
    static boolean removesRow(RowChange change) {
        return change.isUpdate() || change.action() == RowChange.Action.DELETE;
    }

    /** @throws RowFault if the change lacks its old row, or a value that only a key could find */
    static void checkIsWhole(RowChange change) {
        UnloggedFields omitted = change.omitted();
        if (change.action() == RowChange.Action.UPSERT && change.isUpdate() && change.before() == null) {
            throw fault("before", "it is an update with no before, and there is no key to find its row by." + CURE);
        } else if (omitted != null && !omitted.lacking().isEmpty()) {
            String field = omitted.lacking().get(0);
            throw fault(field, "the source left " + field + " out, and there is no key to find it by." + CURE);
        }
    }

    static RowFault noEqualRow() {
        return noRowEquals("the row that it updates or deletes");
    }

    static RowFault noEqualRow(Record oldRow) {
        String json = new String(JsonText.ofValue(oldRow), StandardCharsets.UTF_8);
        return noRowEquals("the row that it updates or deletes, " + Excerpts.of(json));
    }

    private static RowFault noRowEquals(String oldRow) {
        return fault(
                "before",
                "no stored row equals " + oldRow + ", and there is no key to find it by." + CURE
                        + ". If the source has dropped a column, drop it from the table too with operation=alter. If it has"
                        + " renamed the table or several columns, or rounded values for a new type, empty the table and"
                        + " take a new snapshot."
                        + " To get past this change, set deadLetterTable");
    }

    private static RowFault fault(String field, String message) {
        return new RowFault(ErrorCode.MISSING_VALUE, field, message + ".");
    }

    /**
     * As {@link RowWriter#write}.
     *
     * @param removal with which the commit rejects the change if it finds no equal row
     */
    @Nullable
    RequiredChange write(
            ChangeBuffer changes,
            IncomingRow row,
            @Nullable PartialRow removal,
            boolean mayAddFields,
            RetypeRules retypes) {
        Tokens tokens = row.row().tokens();
        RowChange change = row.change();
        boolean deletes = change.action() == RowChange.Action.DELETE;
        if (deletes && (softDeleteField == null || change.isUpdate())) {
            Tokens old = softDeleteField == null ? tokens : copy(tokens, row, false, field -> true);
            byte kind = change.isUpdate() ? ChangeBuffer.UPDATE_BEFORE : ChangeBuffer.DELETE;
            return delete(changes, kind, old, removal, mayAddFields, retypes);
        }
        // A soft delete is an update that sets the flag.
        Tokens before = deletes ? tokens : change.before();
        Tokens after = deletes ? copy(tokens, row, true, field -> true) : tokens;
        RequiredChange needs = newRows.write(after, mayAddFields, retypes);
        if (needs != null) {
            return needs;
        }
        if (before != null) {
            if (!writesOldRow(copy(before, row, false, field -> mayBeStored(field, mayAddFields)), retypes)) {
                newRows.block().truncate(newRows.block().rows() - 1);
                throw noEqualRow();
            }
            changes.add(ChangeBuffer.OLD_KEY, removal);
        }
        changes.add(ChangeBuffer.PUT, null);
        if (change.origin() != null) {
            changes.origins.add(change.origin());
        }
        return null;
    }

    private @Nullable RequiredChange delete(
            ChangeBuffer changes,
            byte kind,
            Tokens row,
            @Nullable PartialRow removal,
            boolean mayAddFields,
            RetypeRules retypes) {
        try {
            RequiredChange needs = oldRows.write(row, mayAddFields, retypes);
            if (needs == null) {
                changes.add(kind, removal);
            }
            return needs;
        } catch (RowFault fault) {
            // A required column is null if the source has logged only the key.
            throw fault.code() == ErrorCode.MISSING_VALUE ? noEqualRow() : fault;
        }
    }

    /** False if the table's columns cannot hold the row, so that no stored row can equal it. */
    private boolean writesOldRow(Tokens row, RetypeRules retypes) {
        try {
            return oldRows.write(row, false, retypes) == null;
        } catch (RowFault misfit) {
            return false;
        }
    }

    /** An image of the row as the endpoint would have written it: with its own fields, and with {@code nullValues}. */
    private Tokens copy(Tokens image, IncomingRow row, boolean isDeleted, Predicate<String> keeps) {
        Tokens tokens = row.row().tokens();
        Collection<String> added = row.message().addedNames();
        TokenBuilder out = TokenBuilder.apart();
        int object = out.open(Kind.OBJECT);
        for (int name = Tokens.ROOT + 1; name < image.next(Tokens.ROOT); name = image.next(name + 1)) {
            String field = image.name(name);
            if (!added.contains(field) && !field.equalsIgnoreCase(softDeleteField) && keeps.test(field)) {
                out.copy(image, name);
                out.copy(image, name + 1);
            }
        }
        for (String field : added) {
            out.add(Kind.TEXT, field);
            out.copy(tokens, new FieldLookup(List.of(field)).find(tokens));
        }
        if (softDeleteField != null && !added.contains(softDeleteField)) {
            out.add(Kind.TEXT, softDeleteField);
            out.add(isDeleted);
        }
        out.close(object);
        Tokens copy = out.finish();
        copy.shareOrigin(tokens);
        new NullValues(context.values()).apply(copy);
        return copy;
    }

    /** A column that the source has just added has its default in the old row, and is in no stored row. */
    private boolean mayBeStored(String field, boolean mayAddFields) {
        Types.StructType stored = columns.schema.asStruct();
        boolean isRescued = context.values().unknownFields() == ValueOptions.Unknown.RESCUE
                && Names.find(stored, Names.RESCUED) != null
                && !(mayAddFields && Names.suitsAColumn(field));
        return isRescued || Names.find(stored, field) != null;
    }
}
