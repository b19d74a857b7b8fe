package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.cdc.ChangeTypes;
import io.cameliceberg.internal.format.cdc.DebeziumEnvelopes;
import io.cameliceberg.internal.format.cdc.EventOrigin;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.format.cdc.UnloggedFields;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.format.objects.ConnectStructs;
import io.cameliceberg.internal.operation.IncomingMessage;
import io.cameliceberg.internal.operation.IncomingRow;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.operation.RowSink.OperationRules;
import io.cameliceberg.internal.operation.TableLayout;
import io.cameliceberg.internal.operation.WriteTarget;
import io.cameliceberg.internal.row.FieldLookup;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.schema.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the keys of one exchange's changes for one table, and checks what they demand of the rows and the schema. The
 * keys are those of the option {@code keys}, else the table's identifier fields, else the fields of Debezium's message
 * key, or the keys of the table that a change feed is from. Change events and the rows of a feed may also have none:
 * see {@link KeylessWriter}.
 */
final class UpsertRules implements OperationRules {
    /** The property of a table that took its keys from its source, and not from the user. */
    private static final String FOLLOWS_SOURCE_KEY = "camel-iceberg.follows-source-key.v1";

    private final OperationContext context;
    private final WriteTarget table;
    private final UpsertOperation operation;
    private final UpsertOptions options;
    private final UpdatePairs pairs;

    // The keys are chosen again only when the message, the layout or the source's schema changes.
    private @Nullable IncomingMessage message;
    private @Nullable TableLayout layout;
    private @Nullable SourceTable source;
    private @Nullable WriterSchema described;
    private boolean hasNewSource;
    private List<List<String>> paths = List.of();

    /** Those of the table that a change feed is from. Empty unless this table has their columns. */
    private List<List<String>> sourceKeys = List.of();

    private KeyFields fields;
    private @Nullable KeyColumns columns;

    private @Nullable PartialRow partial;

    UpsertRules(OperationContext context, WriteTarget table, UpsertOperation operation) {
        this.context = context;
        this.table = table;
        this.operation = operation;
        this.options = operation.options;
        this.pairs = new UpdatePairs(operation);
        this.fields = new KeyFields(paths, options);
    }

    /** Of the row that {@link #keyColumns} was last called for. */
    KeyFields keyFields() {
        return fields;
    }

    @Override
    public List<List<String>> keys() {
        return paths;
    }

    @Override
    public List<String> orderField() {
        return options.order();
    }

    /** Null unless the row that was last checked needs values of the stored row, or may be rejected by the commit. */
    @Nullable
    PartialRow partialRow() {
        return partial;
    }

    KeyColumns keyColumns(TableLayout of, IncomingRow row) {
        chooseKeys(of, row);
        ComparedColumns compared = null;
        if (paths.isEmpty()) {
            compared = columns == null || hasNewSource
                    ? operation.comparedColumns(of).find(row, context.values().rescues())
                    : columns.compared;
            hasNewSource = false;
            partial = KeylessWriter.removesRow(row.change()) ? new PartialRow(row, table) : null;
        }
        if (columns == null || !Objects.equals(columns.compared, compared)) {
            int formatVersion = metadata().formatVersion();
            if (formatVersion < 2) {
                throw invalid("format version 1 has no delete files. Upgrade the table to version 2.");
            }
            table.handle()
                    .client()
                    .rulesFor(table.handle().id())
                    .checkDeletes(formatVersion, options.equality() && compared == null);
            columns = operation.keyColumns(table.name(), of, paths, sourceKeys, compared, context.evolves());
        }
        return columns;
    }

    @SuppressWarnings("ReferenceEquality")
    private void chooseKeys(@Nullable TableLayout of, IncomingRow row) {
        WriterSchema schema = row.row().writerSchema();
        SourceTable from = schema != null && row.change().hasChangeType() ? schema.table() : null;
        if (row.message() != message || of != layout || from != source || (paths.isEmpty() && schema != described)) {
            if (of != null
                    && !of.schema().identifierFieldIds().isEmpty()
                    && row.change().action() != RowChange.Action.TRUNCATE) {
                checkSourceKeyIsUnchanged(of.schema(), row.message());
            }
            source = from;
            described = schema;
            hasNewSource = true;
            List<List<String>> chosen = keyPaths(of, row.message());
            columns = of == layout ? columns : null;
            message = row.message();
            layout = of;
            List<List<String>> ofSource = sourceKeysIn(of);
            if (!chosen.equals(paths) || !ofSource.equals(sourceKeys)) {
                paths = chosen;
                sourceKeys = ofSource;
                fields = new KeyFields(chosen, options);
                columns = null;
            }
        }
        if (paths.isEmpty() && row.change().action() != RowChange.Action.TRUNCATE) {
            checkMayBeKeyless(of, row);
        }
    }

    private List<List<String>> sourceKeysIn(@Nullable TableLayout of) {
        List<List<String>> keys = source == null ? List.of() : source.keys();
        return of == null || keys.stream().allMatch(path -> KeyedSchemas.has(of.schema(), path)) ? keys : List.of();
    }

    /**
     * A message key of any kind shows that the source has a key, which the user must then name. A replayed letter has
     * lost its message key, so its source may have one too, unless the replay has {@code keys=none} in place of an
     * {@code orderField}.
     */
    private void checkMayBeKeyless(@Nullable TableLayout of, IncomingRow row) {
        boolean isKeylessEvent = options.debezium() && row.message().messageKey() == null;
        boolean needsKeys = options.deletes()
                || options.merges()
                || row.message().isDelete()
                || row.message().isMerge()
                || (row.message().isReplayed() && !options.order().isEmpty());
        if (needsKeys || !(isKeylessEvent || row.change().hasChangeType())) {
            throw noKeys(of);
        } else if (isKeylessEvent && context.values().skipsEmptyRows()) {
            throw invalid("it has no keys, so skipEmptyRows would lose an update that empties a row. Unset it.");
        }
        EventOrigin origin = row.change().origin();
        if (origin != null && origin.isIncremental()) {
            throw invalid(
                    "it has no keys, so an incremental snapshot could add rows twice. Set keys to the snapshot's surrogate key.");
        }
    }

    /** Keeps {@code _change_type} out of the table, unless that has such a column: there the field is only data. */
    private void takeChangeType(IncomingRow row) {
        if (!row.change().hasChangeType()) {
            return;
        }
        boolean isData = !ChangeTypes.isFromTail(row.row())
                && hasChangeTypeColumn()
                && ChangeTypes.of(row.row().tokens()).hasChangeType();
        if (isData) {
            row.setChange(RowChange.UPSERT);
        } else {
            operation.changeTypes.remove(row.row());
        }
    }

    private boolean hasChangeTypeColumn() {
        TableLayout current = table.layout();
        return context.declared().caseInsensitiveField(ChangeTypes.FIELD) != null
                || (current != null && current.schema().asStruct().caseInsensitiveField(ChangeTypes.FIELD) != null);
    }

    /** Whether a {@code _change_type} that has none of a feed's values would become a column. */
    private boolean mayGainChangeTypeColumn() {
        return !options.debezium()
                && !options.deletes()
                && options.cdcField().isEmpty()
                && !context.strict()
                && (context.evolves() || table.layout() == null)
                && !hasChangeTypeColumn();
    }

    private List<List<String>> keyPaths(@Nullable TableLayout of, IncomingMessage from) {
        List<List<String>> chosen = from.keys();
        if (chosen.isEmpty() && of != null) {
            chosen = operation.identifierPaths(of);
        }
        if (chosen.isEmpty() && options.debezium()) {
            chosen = table.namesInKey(from).stream().map(List::of).toList();
            if (of != null) {
                checkOlderRowsHaveKey(of, chosen);
            }
        }
        return chosen.isEmpty() && source != null ? source.keys() : chosen;
    }

    @Override
    public Map<String, String> propertiesOfNewTable(IncomingMessage first) {
        return takesKeyFromComponent(first) && first.messageKey() != null
                ? Map.of(FOLLOWS_SOURCE_KEY, "true")
                : Map.of();
    }

    /** Only Camel's Debezium components are sure to pass on the source's key. A Kafka record may have been given any. */
    private boolean takesKeyFromComponent(IncomingMessage from) {
        return options.debezium()
                && from.keys().isEmpty()
                && !from.isReplayed()
                && (from.messageKey() == null
                        ? from.headers().containsKey(DebeziumEnvelopes.OPERATION_HEADER)
                        : ConnectStructs.isStruct(from.messageKey()));
    }

    /** Once the source has another primary key or none, several of its rows can have the old one, and would replace each other. */
    private void checkSourceKeyIsUnchanged(Schema schema, IncomingMessage from) {
        if (!takesKeyFromComponent(from) || !metadata().propertyAsBoolean(FOLLOWS_SOURCE_KEY, false)) {
            return;
        }
        List<String> sourceKey = table.namesInKey(from);
        boolean fits = !sourceKey.isEmpty();
        for (String name : sourceKey) {
            Types.NestedField column = Names.find(schema.asStruct(), name);
            fits &= column != null && schema.identifierFieldIds().contains(column.fieldId());
        }
        if (!fits) {
            boolean mayBeRenamed =
                    sourceKey.size() == schema.identifierFieldIds().size();
            throw invalid("its keys are " + new TreeSet<>(schema.identifierFieldNames()) + ", but "
                    + (sourceKey.isEmpty() ? "the source no longer has a key" : "the source's key is now " + sourceKey)
                    + (mayBeRenamed
                            ? ". If it has only renamed a column, do the same to the table with operation=alter. Otherwise set"
                            : ". Set")
                    + " keys to columns that are unique in the source, or start the mirror over.");
        }
    }

    /**
     * A source fills a new column of its key without logging the rows, so the older ones have null there and no change
     * would find them. In a table that we created, a column is new if its oldest schema lacks it.
     */
    private void checkOlderRowsHaveKey(TableLayout of, List<List<String>> sourceKey) {
        if (!of.managed && metadata().currentSnapshot() == null) {
            return;
        }
        Schema oldest = of.managed ? metadata().schemas().get(0) : of.schema();
        for (List<String> path : sourceKey) {
            Types.NestedField column = Names.find(of.schema().asStruct(), path.get(0));
            if (Names.find(oldest.asStruct(), path.get(0)) == null
                    && (column == null || oldest.findField(column.fieldId()) == null)) {
                throw invalid(
                        "the source's key now has the new column " + path.get(0) + ", which older rows lack. Start"
                                + " the mirror over or, if every row has a value there, set keys.");
            }
        }
    }

    /** Rejects a row that leaves out a value as unchanged, if the table has no column that could hold the value. */
    @Override
    public void checkRow(IncomingRow row) {
        partial = null;
        takeChangeType(row);
        chooseKeys(table.layout(), row);
        if (row.message().isReplayed()) {
            if (!paths.isEmpty() && options.order().isEmpty()) {
                throw invalid("it has keys, so a replay needs orderField in place of keys=none.");
            }
            fields.checkIsOrdered(row.row().tokens(), row.change());
        }
        if (paths.isEmpty()) {
            KeylessWriter.checkIsWhole(row.change());
            pairs.checkAreComplete(row, table.version());
            return;
        }
        if (pairs.changesKey(row, fields)) {
            checkMayChangeKey();
            partial = sourceKeys.isEmpty() ? new PartialRow(row, table) : null;
        }
        UnloggedFields omitted = row.change().omitted();
        if (omitted == null) {
            return;
        }
        boolean ignoresUnknown = context.values().unknownFields() == ValueOptions.Unknown.IGNORE && !context.evolves();
        for (String field : omitted.lacking()) {
            if (column(field) == null) {
                table.refresh();
                if (column(field) == null && (!ignoresUnknown || table.layout() == null)) {
                    throw PartialRow.notStored(field);
                }
            }
        }
        List<String> doubtful = omitted.doubtful().stream()
                .filter(field -> {
                    Types.NestedField column = column(field);
                    return column != null && (omitted.typed() || PartialRow.lacksPlaceholder(column.type()));
                })
                .toList();
        if (!omitted.unchanged().isEmpty() || !doubtful.isEmpty()) {
            partial = new PartialRow(omitted.unchanged(), doubtful, row, table);
        }
    }

    /** The new key may be that of another row. Without the source's keys, {@link TakenKeys} must see that row. */
    private void checkMayChangeKey() {
        String option = null;
        if (options.merges()) {
            option = "operation=merge";
        } else if (sourceKeys.isEmpty() && (options.equality() || options.softDelete() != null)) {
            option = options.equality() ? "deleteMode=equality" : "softDeleteField";
        }
        if (option != null) {
            throw invalid("an update of the source changes a row's key, which " + option
                    + " cannot follow. Unset that, or set keys to the source's own keys.");
        }
    }

    @Override
    public void checkDeleteWithoutTable(IncomingRow row) {
        if (paths.isEmpty()) {
            throw KeylessWriter.noEqualRow();
        }
    }

    private Types.@Nullable NestedField column(String field) {
        TableLayout current = table.layout();
        return current == null ? null : Names.find(current.schema().asStruct(), field);
    }

    /**
     * Rejects the rows that lack a key. Deletes have no say in the schema, since they need hold only their keys.
     * Without keys they are whole rows, and may change a table, though not create one.
     */
    @Override
    public <R extends IncomingRow> List<R> rowsForSchema(List<R> firstRows, Function<List<R>, Schema> propose) {
        List<R> puts = new ArrayList<>();
        List<R> deletes = new ArrayList<>();
        for (R row : firstRows) {
            if (row.change().action() == RowChange.Action.TRUNCATE) {
                continue;
            }
            takeChangeType(row);
            chooseKeys(table.layout(), row);
            try {
                if (mayGainChangeTypeColumn()) {
                    int value = new FieldLookup(List.of(ChangeTypes.FIELD))
                            .find(row.row().tokens());
                    operation.changeTypes.keepFromBecomingAColumn(row.row(), value);
                }
                fields.check(row.row().tokens(), row.change());
                if (paths.isEmpty()) {
                    KeylessWriter.checkIsWhole(row.change());
                }
                if (row.change().action() == RowChange.Action.UPSERT || (paths.isEmpty() && table.layout() != null)) {
                    puts.add(row);
                } else if (!paths.isEmpty()) {
                    deletes.add(row);
                }
            } catch (RowFault fault) {
                row.row().reject(fault);
            }
        }
        rejectEmptyKeys(puts, propose);
        // A soft delete leaves a row, so it can create the table, but only one that may gain the other columns later.
        boolean deletesCreate = table.layout() == null && options.softDelete() != null && context.evolves();
        // The key of a tombstone does not show its column's type: 7 may be text or a number.
        deletes.removeIf(row -> row.row().isTombstone());
        return puts.isEmpty() && deletesCreate ? deletes : puts;
    }

    private <R extends IncomingRow> void rejectEmptyKeys(List<R> puts, Function<List<R>, Schema> propose) {
        AtomicReference<@Nullable Schema> known = new AtomicReference<>();
        Supplier<Schema> schema = () -> Objects.requireNonNull(
                known.updateAndGet(proposed -> proposed != null ? proposed : propose.apply(puts)));
        for (R row : puts) {
            chooseKeys(table.layout(), row);
            try {
                fields.checkEmptyText(row.row().tokens(), schema);
            } catch (RowFault fault) {
                row.row().reject(fault);
            }
        }
        puts.removeIf(row -> row.row().fault() != null);
    }

    /** Gives a new table its identifier fields, and an existing one the column of {@code softDeleteField}. */
    @Override
    public Schema completeSchema(Schema proposed, IncomingMessage first) {
        if (table.layout() != null) {
            return context.evolves()
                    ? KeyedSchemas.withSoftDeleteColumn(
                            proposed, options, metadata().lastColumnId())
                    : proposed;
        }
        List<List<String>> chosen = keyPaths(null, first);
        if (chosen.isEmpty() && message == null) {
            throw noKeys(null);
        }
        return KeyedSchemas.forNewTable(
                table.name(),
                proposed,
                chosen,
                context.strict(),
                table.handle().client().takesIdentifierFields());
    }

    private TableMetadata metadata() {
        return Objects.requireNonNull(table.version()).metadata();
    }

    private IcebergException noKeys(@Nullable TableLayout of) {
        return invalid((of == null ? "it is yet to be created" : "it has no identifier fields")
                + (options.debezium()
                        ? ", and the message has no key with named fields. Set keys."
                        : ". Set keys. To mirror Debezium's events, set cdcFormat=debezium; to mirror a table, give its"
                                + " tail onChange=emit."));
    }

    private IcebergException invalid(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot change rows of " + table.name() + ": " + reason);
    }
}
