package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.row.FieldLookup;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Names the table of each row of one exchange, where messages or rows pick it. Each distinct name is checked once. */
final class TableRouter {
    private static final int MAX_CACHED_NAMES = 1024;

    private final TablePattern pattern;
    private final @Nullable FieldLookup field;
    private final Map<String, TableIdentifier> byFieldValue = new HashMap<>();
    private List<@Nullable String> pathValues = List.of();

    TableRouter(TablePattern pattern) {
        this.pattern = pattern;
        this.field = pattern.field().isEmpty() ? null : new FieldLookup(pattern.field());
    }

    void startMessage(List<@Nullable String> values) {
        if (!values.equals(pathValues)) {
            pathValues = values;
            byFieldValue.clear();
        }
    }

    /** Null if it takes a row to name the table, or the message names none that may be written. */
    @Nullable
    TableIdentifier tableOfMessage() {
        try {
            return field == null ? resolve("") : null;
        } catch (RowFault noTable) {
            return null;
        }
    }

    /** @throws RowFault if the row names no table that may be written */
    TableIdentifier tableOf(Tokens row) {
        if (field == null) {
            return resolve("");
        }
        int value = field.find(row);
        Kind kind = value == FieldLookup.ABSENT ? Kind.NULL : row.kind(value);
        if (kind.isContainer() || kind == Kind.BYTES) {
            throw pattern.fault("tableField must be text or a number, but is " + Excerpts.of(row, value) + ".");
        }
        return resolve(kind == Kind.NULL ? "" : row.text(value));
    }

    private TableIdentifier resolve(String fieldValue) {
        TableIdentifier table = byFieldValue.get(fieldValue);
        if (table == null) {
            table = pattern.resolve(pathValues, fieldValue);
            if (byFieldValue.size() == MAX_CACHED_NAMES) {
                byFieldValue.clear();
            }
            byFieldValue.put(fieldValue, table);
        }
        return table;
    }
}
