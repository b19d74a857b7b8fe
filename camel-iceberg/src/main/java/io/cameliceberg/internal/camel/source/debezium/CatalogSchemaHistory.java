package io.cameliceberg.internal.camel.source.debezium;

import io.debezium.document.Document;
import io.debezium.document.DocumentReader;
import io.debezium.document.DocumentWriter;
import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import io.debezium.relational.history.SchemaHistoryException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Debezium's schema history, in the {@link StateTable} of the engine's run. Public only because Debezium loads it. */
public final class CatalogSchemaHistory extends AbstractSchemaHistory {
    /** These can hold a password or its hash, and change no table. Debezium's own filter misses some, and is an option. */
    private static final Pattern ABOUT_ACCOUNTS =
            Pattern.compile("(?is)(\\s|/\\*.*?\\*/)*+(SET\\s+STATEMENT\\s.*?\\sFOR\\s+)?"
                    + "((CREATE|ALTER)\\s+(OR\\s+REPLACE\\s+)?(USER|SERVER)|GRANT|SET\\s+PASSWORD)\\b");

    /** The password in {@code CONNECTION='mysql://user:password@host/db/table'}, of a federated table. */
    private static final Pattern IN_CONNECTION = Pattern.compile("(?i)(\\bCONNECTION\\s*=?\\s*'\\w+://[^:'@]*:)[^']*@");

    /** The stored changes that the connector has not recorded again, with how often each is stored. */
    private final Map<String, Integer> stored = new HashMap<>();

    private StateTable table() {
        return DebeziumRoute.of(config.getString(CatalogState.HISTORY_TOKEN))
                .state
                .table();
    }

    @Override
    public synchronized void start() {
        table().history().forEach(line -> stored.merge(identity(parse(line)), 1, Integer::sum));
        super.start();
    }

    /**
     * The history is usually ahead of the stored offset, so after a restart the connector reads some statements again. A
     * second copy of one that renames a column would fail the next recovery.
     */
    @Override
    protected synchronized void storeRecord(HistoryRecord record) {
        Document change = withoutSecrets(record.document().clone());
        if (change != null) {
            boolean isOfSnapshot =
                    change.getDocument(HistoryRecord.Fields.POSITION).has("snapshot");
            if (isOfSnapshot || stored.merge(identity(change), -1, Integer::sum) < 0) {
                table().addToHistory(toJson(change));
            }
        }
    }

    /** Adds a line of the file that Debezium's own history writes. */
    static void copy(String line, StateTable table) {
        Document change = withoutSecrets(parse(line));
        if (change != null) {
            table.addToHistory(toJson(change));
        }
    }

    /** Masks them in the change itself. Null if all of it is to be left out. */
    private static @Nullable Document withoutSecrets(Document change) {
        String ddl = change.getString(HistoryRecord.Fields.DDL_STATEMENTS);
        if (ddl == null) {
            return change;
        }
        change.setString(
                HistoryRecord.Fields.DDL_STATEMENTS, IN_CONNECTION.matcher(ddl).replaceAll("$1***@"));
        return ABOUT_ACCOUNTS.matcher(ddl).lookingAt() ? null : change;
    }

    private static String toJson(Document change) {
        try {
            return DocumentWriter.defaultWriter().write(change);
        } catch (IOException failure) {
            throw new SchemaHistoryException("Cannot write a schema change as JSON", failure);
        }
    }

    /** MySQL's place in its log is enough, and the rest of its position can differ when it is read again. */
    private static String identity(Document change) {
        Document position = change.getDocument(HistoryRecord.Fields.POSITION);
        Object place = position.has("file") ? position.get("file") + ":" + position.get("pos") : position;
        return place + "\n" + change.getString(HistoryRecord.Fields.DATABASE_NAME) + "\n"
                + Objects.requireNonNullElse(change.getString(HistoryRecord.Fields.DDL_STATEMENTS), change);
    }

    @Override
    protected void recoverRecords(Consumer<HistoryRecord> records) {
        table().history().forEach(line -> records.accept(new HistoryRecord(parse(line))));
    }

    private static Document parse(String line) {
        try {
            return DocumentReader.defaultReader().read(line);
        } catch (IOException failure) {
            throw new SchemaHistoryException("A record of the schema history is not JSON", failure);
        }
    }

    @Override
    public boolean exists() {
        return !table().history().isEmpty();
    }

    /** The first commit creates the table. */
    @Override
    public boolean storageExists() {
        return true;
    }
}
