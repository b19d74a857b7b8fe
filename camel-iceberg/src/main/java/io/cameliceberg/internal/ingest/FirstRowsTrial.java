package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.ingest.InputRows.InputRow;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.row.SchemaProposer;
import io.cameliceberg.internal.schema.SchemaDraft;
import io.cameliceberg.internal.table.TableVersion;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Checks first rows as they arrive, for exchanges that return before their rows are written ({@code waitForCommit=false}).
 * Such an exchange cannot be told of a bad row later, and no source reads it again. So its rows may wait for later ones
 * only if they fit the schema that all of them will get. If another writer changes the table meanwhile, see
 * {@link UnheardRows}.
 *
 * <p>It grows that schema row by row, as {@link SchemaChanger} will, and commits nothing. One thread uses it at a time.
 */
public final class FirstRowsTrial {
    private final Map<TableIdentifier, OfTable> tables = new HashMap<>(2);

    /**
     * Adds all the rows of one exchange, or none.
     *
     * @param open gives the exchange's own view of a table. That of a table's first exchange serves for the later ones
     * @param badRow throws the exchange's failure. Null if it has dead letters, where a bad row can go at any time
     * @return false if only writing the rows can tell what becomes of them. The trial is then of no more use
     */
    boolean add(
            Collection<InputRow> rows,
            Function<TableIdentifier, TargetTable> open,
            @Nullable BiConsumer<InputRow, RowFault> badRow) {
        Map<TableIdentifier, OfTable> touched = new HashMap<>(2);
        try {
            for (InputRow row : rows) {
                RowFault fault = row.row.fault();
                if (fault == null) {
                    TableIdentifier id = Objects.requireNonNull(row.table);
                    OfTable table = touched.computeIfAbsent(
                            id,
                            any -> tables.containsKey(id) ? tables.get(id) : new OfTable(open.apply(id), row.message));
                    if (!table.canJudge(row, badRow == null)) {
                        return false;
                    }
                    fault = table.add(row);
                    // Too many columns may be the keys of a map, which only all the rows together show.
                    if (fault != null && fault.code() == ErrorCode.LIMIT_EXCEEDED) {
                        return false;
                    }
                }
                if (fault != null && badRow != null) {
                    badRow.accept(row, fault);
                    return false;
                }
            }
        } catch (RowFault ofTable) {
            return false;
        } catch (IcebergException failure) {
            touched.values().forEach(OfTable::takeBack);
            throw failure;
        }
        tables.putAll(touched);
        return touched.values().stream().allMatch(OfTable::accept);
    }

    private static final class OfTable {
        private final TargetTable table;
        private final InputMessage first;
        private final SchemaProposer proposer;
        private final List<Row> rows = new ArrayList<>();

        // As they were after the last exchange that was accepted.
        private int acceptedRows;
        private SchemaDraft accepted;
        private @Nullable RowWriter writer;

        OfTable(TargetTable table, InputMessage first) {
            this.table = table;
            this.first = first;
            this.proposer = table.schemaChanger().proposer(first, null, true);
            this.accepted = proposer.draft();
        }

        /** The rows of a table bring their types along. Those of CSV show theirs only together. A delete or an update has more to check than the row. */
        boolean canJudge(InputRow row, boolean hasDeadLetters) {
            WriterSchema schema = row.row.writerSchema();
            return (schema == null || schema.table() == null)
                    && row.row.headings() == null
                    && (hasDeadLetters || isPlainUpsert(row.change))
                    && row.message.keys().equals(first.keys());
        }

        private static boolean isPlainUpsert(RowChange change) {
            return change.action() == RowChange.Action.UPSERT && change.before() == null && change.omitted() == null;
        }

        @Nullable
        RowFault add(InputRow row) {
            if (table.sink.rules().rowsForSchema(List.of(row), this::schemaWith).isEmpty()) {
                return row.row.fault();
            }
            RowFault fault = proposer.add(row.row);
            if (fault == null) {
                rows.add(row.row);
            }
            return fault;
        }

        private Schema schemaWith(List<InputRow> more) {
            SchemaDraft before = proposer.draft();
            more.forEach(row -> proposer.add(row.row));
            Schema schema = proposer.draft().schema();
            proposer.goBackTo(before);
            return schema;
        }

        void takeBack() {
            rows.subList(acceptedRows, rows.size()).clear();
            proposer.goBackTo(accepted);
        }

        /** Whether the table can get the schema so far without a retype, which may be refused, and all rows fit it. */
        boolean accept() {
            SchemaDraft draft = proposer.draft();
            TableVersion version = table.version();
            try {
                if (writer == null || !draft.equals(accepted)) {
                    if (version != null
                            && !SchemaDraft.retyped(version.metadata().schema(), draft.schema())
                                    .isEmpty()) {
                        return false;
                    }
                    writer = proposer.writerFor(table.schemaChanger().check(draft.schema(), first));
                }
                boolean keepsTypes = draft.equals(accepted) || keepsTypes(accepted.schema(), draft.schema());
                for (Row row : rows.subList(keepsTypes ? acceptedRows : 0, rows.size())) {
                    writer.block().clear();
                    if (writer.write(row.tokens(), false) != null) {
                        return false;
                    }
                }
            } catch (RowFault | IcebergException refusal) {
                return false;
            }
            accepted = draft;
            acceptedRows = rows.size();
            return !draft.schema().columns().isEmpty();
        }

        private static boolean keepsTypes(Schema before, Schema after) {
            return TypeUtil.indexById(before.asStruct()).values().stream()
                    .allMatch(field -> after.findField(field.fieldId()) != null
                            && (field.type().isNestedType() || field.type().equals(after.findType(field.fieldId()))));
        }
    }
}
