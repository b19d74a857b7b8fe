package io.cameliceberg.internal.format.cdc;

import static io.cameliceberg.internal.format.cdc.TokenText.ABSENT;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.cdc.RowChange.Action;
import java.util.List;
import org.apache.iceberg.ChangelogOperation;

/** Reads the field {@code _change_type}, by which the rows of a change feed say what they do. Thread-safe. */
public final class ChangeTypes {
    public static final String FIELD = "_change_type";

    private static final TokenText NAME = new TokenText(FIELD);
    private static final List<ChangeType> TYPES = List.of(
            ChangeType.of(ChangelogOperation.INSERT, Action.UPSERT, false),
            ChangeType.of(ChangelogOperation.DELETE, Action.DELETE, false),
            ChangeType.of(ChangelogOperation.UPDATE_BEFORE, Action.DELETE, true),
            ChangeType.of(ChangelogOperation.UPDATE_AFTER, Action.UPSERT, false));
    private static final int MAX_SCHEMAS = 1024;

    private record ChangeType(TokenText value, RowChange change) {
        static ChangeType of(ChangelogOperation type, Action action, boolean isUpdate) {
            return new ChangeType(new TokenText(type.name()), new RowChange(action, null, null, isUpdate, type));
        }
    }

    /** A schema equals only itself, and rows of one schema must still share one without the field. */
    private final Cache<WriterSchema, WriterSchema> schemas = Caffeine.newBuilder()
            .weakKeys()
            .maximumSize(MAX_SCHEMAS)
            .executor(Runnable::run)
            .build();

    /** What a row does. With any other value than the four of a feed, or none, it is a plain upsert. */
    public static RowChange of(Tokens row) {
        int value = NAME.in(row, Tokens.ROOT);
        for (int i = 0; value != ABSENT && i < TYPES.size(); i++) {
            if (TYPES.get(i).value().is(row, value)) {
                return TYPES.get(i).change();
            }
        }
        return RowChange.UPSERT;
    }

    /** Whether the row is straight from a tail, which has added the field to the columns of its table. */
    public static boolean isFromTail(Row row) {
        WriterSchema schema = row.writerSchema();
        return schema != null && schema.table() != null && !hasField(schema);
    }

    /** Keeps the field out of the table. A null needs no column, and leaves the cells of CSV in their places. */
    public void remove(Row row) {
        int value = NAME.in(row.tokens(), Tokens.ROOT);
        if (value != ABSENT) {
            row.tokens().setNull(value);
        }
        WriterSchema schema = row.writerSchema();
        if (schema != null && hasField(schema)) {
            row.setWriterSchema(schemas.get(schema, whole -> whole.without(FIELD)));
        }
    }

    /**
     * For a row of a plain upsert that may add columns. In a table with the column, a feed's rows would be only data.
     *
     * @param value the token of the field's value, in whatever letter case the row spells its name
     * @throws RowFault unless that is blank
     */
    public void keepFromBecomingAColumn(Row row, int value) {
        Tokens tokens = row.tokens();
        if (value != ABSENT && !tokens.isBlank(value)) {
            throw new RowFault(
                    ErrorCode.INVALID_ROW,
                    FIELD,
                    FIELD + " must be spelled so, and be INSERT, DELETE, UPDATE_BEFORE or UPDATE_AFTER, but it is "
                            + Excerpts.of(tokens, value) + ". To store it as data, declare it in columns.");
        }
        remove(row);
    }

    private static boolean hasField(WriterSchema schema) {
        return schema.columns().field(FIELD) != null;
    }
}
