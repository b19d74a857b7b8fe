package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.RowShape;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.cdc.ChangeTypes;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.ingest.InputRows.InputRow;
import io.cameliceberg.internal.operation.TableLayout;
import io.cameliceberg.internal.operation.overwrite.KeptLayout;
import io.cameliceberg.internal.row.NumberWidth;
import io.cameliceberg.internal.row.RetypeRules;
import io.cameliceberg.internal.row.SchemaProposer;
import io.cameliceberg.internal.row.ValueFormats;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.schema.ColumnOrigins;
import io.cameliceberg.internal.schema.CopiedColumns;
import io.cameliceberg.internal.schema.DeclaredColumns;
import io.cameliceberg.internal.schema.InferenceOptions;
import io.cameliceberg.internal.schema.SchemaDraft;
import io.cameliceberg.internal.schema.WriterColumns;
import io.cameliceberg.internal.syntax.Partitioning;
import io.cameliceberg.internal.table.NewTable;
import io.cameliceberg.internal.table.TableVersion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Creates one table of an exchange, or changes its schema. The change is committed by itself, before any file uses its
 * field ids. If another writer's change comes first, the exchange goes on from that schema and tries its row again.
 * A change that Iceberg has no promotion for goes through the {@link Retyper}.
 */
final class SchemaChanger {
    /** Each lost race means that another writer got on, so this is reached only if the catalog misbehaves. */
    private static final int MAX_ATTEMPTS = 100;

    private final TargetTable table;
    private final WriteSettings.TableSettings options;
    private final ValueOptions values;
    private final RowShape shape;

    /** The table that the latest first rows were read from, if they were. */
    private @Nullable SourceTable source;

    SchemaChanger(TargetTable table, WriteSettings settings) {
        this(table, settings.tables(), settings.values(), settings.shape());
    }

    private SchemaChanger(TargetTable table, WriteSettings.TableSettings options, ValueOptions values, RowShape shape) {
        this.table = table;
        this.options = options;
        this.values = values;
        this.shape = shape;
    }

    /** One that plans for {@link TargetTable#writeRescuing}. */
    SchemaChanger rescuingAll() {
        return new SchemaChanger(table, options, values.rescuingAll(), shape);
    }

    static void checkAttempts(int attempt, String table) {
        if (attempt > MAX_ATTEMPTS) {
            throw new IcebergException(
                    ErrorCode.COMMIT_CONFLICT,
                    "Cannot change the schema of " + table + ": other writers keep changing it.");
        }
    }

    /**
     * Infers the schema that the table's share of the first rows needs.
     *
     * @param firstRows of any table. The first is the one that this table did not take
     * @param skipsBadRows whether the good rows land even if some are bad
     */
    Change plan(List<InputRow> firstRows, boolean skipsBadRows) {
        List<InputRow> rows = untilSourceChanges(firstRows.stream()
                .filter(row -> row.row.fault() == null && table.id.equals(row.table) && !table.hasLanded(row.message))
                .toList());
        List<InputRow> deciding = table.sink
                .rules()
                .rowsForSchema(
                        rows, some -> propose(some, some.get(0).message, true).schema());
        InputMessage first = (deciding.isEmpty() ? rows.isEmpty() ? firstRows : rows : deciding).get(0).message;
        try {
            SchemaProposer.Proposal proposal = propose(deciding, first, skipsBadRows);
            // Deletes have no say in the schema, but may still need the column that marks them.
            boolean needsNothing = proposal.rejected().size() == deciding.size()
                    && (table.version() == null || rows.stream().noneMatch(SchemaChanger::isDelete));
            return new Change(
                    rows, first, needsNothing ? null : proposal.schema(), proposal.rejected(), proposal.widths());
        } catch (RowFault ofTable) {
            Change none = new Change(rows, first, null, Map.of(), Map.of());
            none.rejectAll(ofTable);
            return none;
        }
    }

    /** A schema that some first rows need, and that has not been committed yet. */
    final class Change {
        private final List<InputRow> rows;
        private final InputMessage first;
        private final @Nullable Schema schema;
        private final Map<Row, RowFault> rejected;
        private final Map<String, NumberWidth> widths;

        private Change(
                List<InputRow> rows,
                InputMessage first,
                @Nullable Schema schema,
                Map<Row, RowFault> rejected,
                Map<String, NumberWidth> widths) {
            this.rows = rows;
            this.first = first;
            this.schema = schema;
            this.rejected = rejected;
            this.widths = widths;
        }

        /** Why a row would be rejected even after the change; null if it would not. */
        @Nullable
        RowFault faultOf(InputRow row) {
            return rejected.getOrDefault(row.row, row.row.fault());
        }

        boolean rejectsRows() {
            return !rejected.isEmpty();
        }

        boolean altersTable() {
            return schema != null && differsFromTable(schema);
        }

        /** Commits the schema, and rejects the rows that it does not take. After a lost race, the rows stay as they are. */
        void commit() {
            try {
                if (schema != null) {
                    table.checkExistsOrMayBeCreated();
                    if (!commitSchema(schema, first)) {
                        return;
                    }
                }
            } catch (RowFault ofTable) {
                rejectAll(ofTable);
                return;
            }
            table.retypeRules().noteAhead(widths);
            for (InputRow row : rows) {
                row.inferred = true;
                RowFault fault = rejected.get(row.row);
                if (fault != null) {
                    row.row.reject(fault);
                }
            }
        }

        void rejectAll(RowFault fault) {
            rows.forEach(row -> row.row.reject(fault));
        }
    }

    /** After a source table has renamed columns, a name may mean another column. So later rows get their own change. */
    private static List<InputRow> untilSourceChanges(List<InputRow> rows) {
        SourceTable first = null;
        for (int i = 0; i < rows.size(); i++) {
            WriterSchema schema = rows.get(i).row.writerSchema();
            SourceTable source = schema == null ? null : schema.table();
            if (first == null) {
                first = source;
            } else if (source != null && source.namesDifferFrom(first)) {
                return rows.subList(0, i);
            }
        }
        return rows;
    }

    private static boolean isDelete(InputRow row) {
        return row.change.action() == RowChange.Action.DELETE && row.row.fault() == null;
    }

    private SchemaProposer.Proposal propose(List<InputRow> input, InputMessage first, boolean skipsBadRows) {
        List<Row> rows = input.stream().map(row -> row.row).toList();
        CopiedColumns copied = CopiedColumns.unify(rows);
        source = copied == null ? null : copied.source();
        SchemaProposer.Proposal proposal = proposer(first, copied, skipsBadRows).propose(rows);
        return copied == null || table.version() != null
                ? proposal
                : new SchemaProposer.Proposal(
                        copied.withRequired(proposal.schema(), options.declared()),
                        proposal.rejected(),
                        proposal.widths());
    }

    /** One that starts from the table's schema, or from the declared columns if there is no table. */
    SchemaProposer proposer(InputMessage first, @Nullable CopiedColumns copied, boolean skipsBadRows) {
        TableVersion version = table.version();
        if (version == null) {
            InferenceOptions inference = inference(timeSources(first), skipsBadRows);
            return new SchemaProposer(declaredColumns(), !options.strict(), values, inference, RetypeRules.NONE);
        }
        WriterSchema followed = copied != null && options.evolves() ? copied.schema() : null;
        SchemaDraft start = SchemaDraft.of(
                CopiedColumns.relaxed(version.metadata(), followed, options.declared()), options.maxColumns());
        return new SchemaProposer(
                start,
                !options.strict() && options.evolves(),
                values,
                inference(List.of(), skipsBadRows),
                table.retypeRules());
    }

    private SchemaDraft declaredColumns() {
        SchemaDraft draft = SchemaDraft.ofNewTable(options.declared(), options.maxColumns());
        draft.checkDeclaredColumns();
        return draft;
    }

    /** The fields that a new table partitions or sorts by time, and that must therefore become timestamps. */
    private List<List<String>> timeSources(InputMessage first) {
        List<List<String>> paths = new ArrayList<>(first.partitioning().timeSources());
        paths.addAll(options.sorting().timeSources());
        return paths;
    }

    private InferenceOptions inference(List<List<String>> timeSources, boolean skipsBadRows) {
        return new InferenceOptions(
                options.declared(),
                options.numbersAsDoubles(),
                options.infersTimestamps(),
                timeSources,
                values.times().epochDigits() != null,
                skipsBadRows,
                values.rescues(),
                values.unknownFields() == ValueOptions.Unknown.RESCUE,
                options.inferDepth(),
                formatVersion());
    }

    /** That of the table, or the one that it would be created in. */
    private int formatVersion() {
        TableVersion version = table.version();
        return version != null
                ? version.metadata().formatVersion()
                : Objects.requireNonNullElse(
                        options.formatVersion(), table.catalogRules().defaultFormatVersion());
    }

    /** Whether a producer's schema, such as an Avro one, adds, widens or relaxes a column, though no value need show it. */
    boolean lacksColumnsOf(WriterSchema writer) {
        TableLayout layout = Objects.requireNonNull(table.layout());
        if (layout.covered.contains(writer)) {
            return false;
        }
        TableMetadata metadata = Objects.requireNonNull(table.version()).metadata();
        SchemaDraft draft = SchemaDraft.of(metadata, options.maxColumns());
        if (!WriterColumns.extend(draft, writer, inference(List.of(), false)).equals(draft)
                || differsFromTable(CopiedColumns.relaxed(metadata, writer, options.declared())
                        .schema())) {
            return true;
        }
        layout.covered.add(writer);
        return false;
    }

    /**
     * Makes sure that rows which were read from a table find the right columns by name. With schema evolution, it first
     * renames the columns that the source table has renamed. For a change feed, {@link FeedTarget} does more.
     *
     * @param row one of those rows; null if the read found none
     * @throws IcebergException if they would not
     */
    void followSourceTable(WriterSchema rows, @Nullable InputRow row) {
        SourceTable from = rows.table();
        if (from == null) {
            return;
        }
        boolean renames = options.evolves() && !table.isReplacement();
        TableLayout layout = table.layout();
        Boolean hasRenamed = layout == null ? null : layout.matched.get(rows);
        if (hasRenamed != null && (hasRenamed || !renames)) {
            return;
        }
        for (int attempt = 1; ; attempt++) {
            checkAttempts(attempt, table.name());
            TableVersion before = table.version();
            try {
                if (matchesOrRenames(rows, row, from, renames)) {
                    return;
                }
            } catch (IcebergException refusal) {
                // The table's owner may have put it right since it was cached.
                if (refusal.code() != ErrorCode.INVALID_OPTION) {
                    throw refusal;
                }
                table.latestMetadata();
                if (Objects.equals(before, table.version())) {
                    throw refusal;
                }
            }
        }
    }

    /** Returns false if the table had to be changed, and must be looked at again. */
    private boolean matchesOrRenames(WriterSchema rows, @Nullable InputRow row, SourceTable from, boolean renames) {
        TableVersion base = table.version();
        CopiedColumns.checkLetterCase(
                table.name(),
                rows.columns(),
                base == null ? null : base.metadata().schema().asStruct(),
                "");
        if (base == null) {
            return true;
        }
        ColumnOrigins.Change change =
                renames ? ColumnOrigins.follow(table.name(), base.metadata(), from, rows.columns()) : null;
        if (change == null) {
            if (row != null && row.change.hasChangeType() && ChangeTypes.isFromTail(row.row)) {
                FeedTarget target = new FeedTarget(table, options, from);
                if (row.message.keys().isEmpty()) {
                    target.checkKeys();
                }
                if (target.follow(rows.columns())) {
                    return false;
                }
            }
            Objects.requireNonNull(table.layout()).matched.put(rows, renames);
            return true;
        }
        if (differsFromTable(change.schema())) {
            table.catalogRules().checkColumns(change.schema());
        }
        table.askCatalog(() -> table.handle().changeSchema(base, change.schema(), change.properties()));
        return false;
    }

    /** Creates the table, if it is missing, for a read that found no rows; but not if only values could tell a type. */
    void createEmptyCopy(SourceTable from, InputMessage message) {
        if (table.version() == null) {
            followSourceTable(from.schema(), null);
        }
        if (table.version() != null) {
            return;
        }
        List<List<String>> timeSources = timeSources(message);
        SchemaDraft declared = declaredColumns();
        Schema schema = options.strict()
                ? declared.schema()
                : WriterColumns.extend(declared, from.schema(), inference(timeSources, false))
                        .schema();
        boolean hasAllColumns = Stream.concat(
                        message.addedFields.keySet().stream(),
                        timeSources.stream().map(path -> String.join(".", path)))
                .allMatch(name -> schema.caseInsensitiveFindField(name) != null);
        if (hasAllColumns && !schema.columns().isEmpty()) {
            source = from;
            commitSchema(CopiedColumns.of(from).withRequired(schema, options.declared()), message);
        }
    }

    /** Creates the table with its declared columns, else with those of the table that it replaces, else not at all. */
    void createWithoutRows(InputMessage message) {
        if (!options.declared().fields().isEmpty()) {
            commitSchema(
                    SchemaDraft.ofNewTable(options.declared(), options.maxColumns())
                            .schema(),
                    message);
            return;
        }
        TableVersion replaced = table.loadStored();
        if (replaced != null) {
            commitSchema(replaced.metadata().schema(), message);
        }
    }

    /** As {@link TargetTable#extendSchema}. */
    void extend(Function<TableMetadata, Schema> extension) {
        for (int attempt = 1; table.version() != null; attempt++) {
            checkAttempts(attempt, table.name());
            TableVersion base = Objects.requireNonNull(table.version());
            Schema schema = extension.apply(base.metadata());
            if (!differsFromTable(schema)) {
                return;
            }
            table.catalogRules().checkColumns(schema);
            table.retypeRules().awaitOthers();
            table.askCatalog(() -> table.definition().changeSchema(base, schema));
        }
    }

    private boolean differsFromTable(Schema schema) {
        TableVersion version = table.version();
        return version == null || !schema.sameSchema(version.metadata().schema());
    }

    /**
     * Completes a proposed schema, and checks it as far as that takes no request.
     *
     * @throws IcebergException if the options or the catalog's rules do not allow it
     */
    Schema check(Schema proposed, InputMessage first) {
        Schema schema = table.sink.rules().completeSchema(proposed, first);
        if (differsFromTable(schema)) {
            table.catalogRules().checkColumns(schema);
        }
        if (table.version() == null) {
            table.catalogRules().checkPartitioning(newTable(schema, first).spec());
        }
        return schema;
    }

    /**
     * Creates or changes the table, and tells whether it has this schema now. If not, another writer came first, or a
     * retype was refused.
     */
    private boolean commitSchema(Schema proposed, InputMessage first) {
        Schema schema = check(proposed, first);
        TableVersion base = table.version();
        List<Types.NestedField> retyped =
                base == null ? List.of() : SchemaDraft.retyped(base.metadata().schema(), schema);
        if (base == null) {
            NewTable created = newTable(schema, first);
            table.askCatalog(() -> table.definition().create(created));
        } else if (!retyped.isEmpty()) {
            table.retypeRules().retype(base, schema, retyped, ValueFormats.DEFAULTS);
        } else if (differsFromTable(schema)) {
            table.retypeRules().awaitOthers();
            table.askCatalog(() -> table.definition().changeSchema(base, schema));
        }
        TableLayout layout = table.layout();
        return layout != null
                && DeclaredColumns.difference(schema.asStruct(), layout.schema().asStruct()) == null;
    }

    private NewTable newTable(Schema columns, InputMessage first) {
        Partitioning partitioning = first.partitioning();
        KeptLayout kept = keptLayout(source == null ? first.sourceTable : source);
        Schema schema = kept == null ? columns : kept.withKeys(columns);
        int defaultVersion = table.catalogRules().defaultFormatVersion();
        Map<String, String> properties = new HashMap<>(table.sink.rules().propertiesOfNewTable(first));
        properties.putAll(options.properties());
        if (source != null && source.uuid() != null && kept == null) {
            properties.put(CopiedColumns.COPIED_FROM, source.uuid());
        }
        return new NewTable(
                schema,
                kept == null || partitioning.isSet() ? partitioning.bind(schema, table.name()) : kept.spec(schema),
                kept == null || options.sorting().isSet()
                        ? options.sorting().bind(schema, table.name())
                        : kept.sortOrder(schema),
                options.locationPrefix(),
                Objects.requireNonNullElse(
                        options.formatVersion(),
                        source == null ? defaultVersion : CopiedColumns.formatVersion(schema, defaultVersion)),
                properties);
    }

    /** A table that is replaced with rows read from itself keeps its partitioning, sort order and keys. */
    private @Nullable KeptLayout keptLayout(@Nullable SourceTable readFrom) {
        TableVersion stored = readFrom != null && table.isReplacement() ? table.loadStored() : null;
        return stored != null
                        && readFrom != null
                        && Objects.equals(stored.metadata().uuid(), readFrom.uuid())
                ? new KeptLayout(
                        stored.metadata(),
                        TypeUtil.indexNameById(
                                shape.columns(stored.metadata().schema().asStruct())))
                : null;
    }
}
