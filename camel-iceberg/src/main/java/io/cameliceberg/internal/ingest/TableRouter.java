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

/** Names the table of each row of one exchange, and checks each distinct name once. */
final class TableRouter {
    private static final int MOST_REMEMBERED = 1024;

    private final TablePattern pattern;
    private final @Nullable FieldLookup field;
    private final Map<String, TableIdentifier> byFieldValue = new HashMap<>();
    private List<@Nullable String> pathValues = List.of();
    private @Nullable TableIdentifier ofMessage;

    /** @param fixed the table, unless messages or rows pick it */
    TableRouter(TablePattern pattern, @Nullable TableIdentifier fixed) {
        this.pattern = pattern;
        this.field = pattern.field().isEmpty() ? null : new FieldLookup(pattern.field());
        this.ofMessage = fixed;
    }

    void startMessage(Message message) {
        if (!message.pathValues().equals(pathValues)) {
            pathValues = message.pathValues();
            byFieldValue.clear();
            ofMessage = null;
        }
    }

    /** The table that the message names by itself, if it does. */
    @Nullable
    TableIdentifier ofMessage() {
        try {
            return field == null ? resolveMessage() : null;
        } catch (RowFault noTable) {
            return null;
        }
    }

    private TableIdentifier resolveMessage() {
        if (ofMessage == null) {
            ofMessage = pattern.resolve(pathValues, null);
        }
        return ofMessage;
    }

    /** @throws RowFault if the row names no table that may be written */
    TableIdentifier of(Tokens row) {
        if (field == null) {
            return resolveMessage();
        }
        int value = field.find(row);
        Kind kind = value == FieldLookup.ABSENT ? Kind.NULL : row.kind(value);
        if (kind.isContainer() || kind == Kind.BYTES) {
            throw pattern.fault("tableField must be text or a number, but is " + Excerpts.of(row, value) + ".");
        }
        if (byFieldValue.size() == MOST_REMEMBERED) {
            byFieldValue.clear();
        }
        return byFieldValue.computeIfAbsent(
                kind == Kind.NULL ? "" : row.text(value), text -> pattern.resolve(pathValues, text));
    }
}
