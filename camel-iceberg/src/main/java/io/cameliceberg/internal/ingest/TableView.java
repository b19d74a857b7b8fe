package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriter;
import io.cameliceberg.internal.catalog.WriteRules;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.SourceTable;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.operation.Shape;
import io.cameliceberg.internal.operation.overwrite.KeptLayout;
import io.cameliceberg.internal.operation.overwrite.TableReplacement;
import io.cameliceberg.internal.row.SchemaProposer;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.schema.ColumnOrigins;
import io.cameliceberg.internal.schema.CopiedColumns;
import io.cameliceberg.internal.schema.DeclaredColumns;
import io.cameliceberg.internal.schema.InferenceOptions;
import io.cameliceberg.internal.schema.SchemaDraft;
import io.cameliceberg.internal.schema.WriterColumns;
import io.cameliceberg.internal.syntax.Partitioning;
import io.cameliceberg.internal.table.NewTable;
import io.cameliceberg.internal.table.TableDefinition;
import io.cameliceberg.internal.table.TableVersion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** A table as one exchange sees it: one version at a time, which changes only when the exchange asks. */
public final class TableView {
    /** Records come by the thousand, also those that are skipped or rejected, and must not each cost a request. */
    private static final long RECENT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final TableWriter lane;
    private final TableDefinition table;
    private final WriteSettings settings;
    private final Deadline deadline;
    private final Executor elsewhere;

    @Nullable
    TableVersion version;

    private @Nullable Shape shape;
    /** Whether the catalog has been asked since the exchange began. */
    private boolean fresh;

    private boolean trustsRecent;

    /** The table that the latest first rows were read from, if they were. */
    private @Nullable SourceTable source;

    /** @param table the lane's own, or the one that is to replace it */
    TableView(TableWriter lane, TableDefinition table, WriteSettings settings, Deadline deadline, Executor elsewhere) {
        this.lane = lane;
        this.table = table;
        this.settings = settings;
        this.deadline = deadline;
        this.elsewhere = elsewhere;
    }

    /**
     * @param trustsRecent whether an answer that the catalog gave another exchange just now will do
     * @param queue the lane whose commits would keep the cached table up to date
     */
    void load(boolean trustsRecent, TableWriter queue) {
        TableVersion cached = table.current();
        this.trustsRecent = trustsRecent && cached != null;
        if (cached == null || (!isRecent() && queue.isIdle())) {
            refresh();
        } else {
            adopt(cached);
        }
    }

    /** Only once the table exists, as is {@link #lastColumnId}. */
    public int formatVersion() {
        return Objects.requireNonNull(version).metadata().formatVersion();
    }

    public int lastColumnId() {
        return Objects.requireNonNull(version).metadata().lastColumnId();
    }

    public WriteRules rules() {
        return lane.table().client().rulesFor(lane.table().id());
    }

    public boolean takesIdentifierFields() {
        return lane.table().client().takesIdentifierFields();
    }

    /** For a table that gets no rows: its declared columns, else those of the table that it replaces, if any. */
    @Nullable
    Schema schemaWithoutRows() {
        TableSettings tables = settings.tables();
        if (!tables.declared().fields().isEmpty()) {
            return SchemaDraft.ofNewTable(tables.declared(), tables.maxColumns())
                    .schema();
        }
        return deadline.call(() -> Optional.ofNullable(lane.table().refresh()), elsewhere)
                .map(old -> old.metadata().schema())
                .orElse(null);
    }

    /** Null while the table does not exist. */
    public @Nullable Shape shape() {
        return shape;
    }

    boolean hasLanded(String key) {
        return version != null
                && lane.table().hasLanded(version, settings.commit().branch(), key);
    }

    /** Asks the catalog, once for each exchange, and tells whether the table has changed shape. */
    boolean refresh() {
        if (fresh || isRecent()) {
            return false;
        }
        Shape before = shape;
        ask(table::refresh);
        return !Objects.equals(before, shape);
    }

    private boolean isRecent() {
        return trustsRecent && System.nanoTime() - lane.lastAsked < RECENT_NANOS;
    }

    /** Asks the catalog, however recently it was asked. Null if there is no table. */
    @Nullable
    TableMetadata latest() {
        trustsRecent = false;
        refresh();
        return version == null ? null : version.metadata();
    }

    /** Whether committing this schema would create the table or change it. */
    boolean differsFrom(Schema schema) {
        return version == null || !schema.sameSchema(version.metadata().schema());
    }

    private void ask(Supplier<@Nullable TableVersion> call) {
        adopt(deadline.call(() -> Optional.ofNullable(call.get()), elsewhere).orElse(null));
        fresh = true;
        lane.lastAsked = System.nanoTime();
    }

    private void adopt(@Nullable TableVersion next) {
        version = next;
        shape = next == null ? null : lane.shape(next, settings.files());
        if (next != null && settings.tables().strict()) {
            String difference = DeclaredColumns.difference(
                    settings.tables().declared(), next.metadata().schema().asStruct());
            if (difference != null) {
                throw new IcebergException(
                        ErrorCode.INVALID_OPTION,
                        "Cannot write to " + lane.name() + " with strictColumns: " + difference + ".");
            }
        }
    }

    /** The schema that these rows need the table to have. */
    public SchemaProposer.Proposal propose(List<Row> rows, Message first, boolean hasDeadLetters) {
        TableSettings tables = settings.tables();
        List<List<String>> timeSources = new ArrayList<>();
        CopiedColumns copied = CopiedColumns.unify(rows);
        source = copied == null ? null : copied.source();
        SchemaDraft start;
        if (version == null) {
            timeSources.addAll(first.details().partitioning().timeSources());
            timeSources.addAll(tables.sorting().timeSources());
            start = SchemaDraft.ofNewTable(tables.declared(), tables.maxColumns());
            start.checkDeclaredColumns();
        } else {
            WriterSchema followed = copied != null && tables.evolves() ? copied.schema() : null;
            start = SchemaDraft.of(
                    CopiedColumns.relaxed(version.metadata(), followed, tables.declared()), tables.maxColumns());
        }

        SchemaProposer.Proposal proposal = SchemaProposer.propose(
                start,
                rows,
                !tables.strict() && (version == null || tables.evolves()),
                settings.values(),
                inference(timeSources, hasDeadLetters));
        return copied == null || version != null
                ? proposal
                : new SchemaProposer.Proposal(
                        copied.withRequired(proposal.schema(), tables.declared()), proposal.rejected());
    }

    /**
     * Makes sure that rows from a table find the right columns by name. With schema evolution, it first renames those
     * that the source has renamed.
     *
     * @throws IcebergException if they would not
     */
    void matchSource(@Nullable WriterSchema rows) {
        SourceTable from = rows == null ? null : rows.table();
        if (rows == null || from == null || isMatched(rows)) {
            return;
        }
        for (int attempt = 1; attempt <= Ingest.MOST_SCHEMA_ATTEMPTS; attempt++) {
            try {
                if (matches(rows, from)) {
                    return;
                }
            } catch (IcebergException refusal) {
                // The table's owner may have put it right since it was cached.
                if (refusal.code() != ErrorCode.INVALID_OPTION || fresh) {
                    throw refusal;
                }
                ask(table::refresh);
            }
        }
        throw new IcebergException(
                ErrorCode.COMMIT_CONFLICT,
                "Cannot change the schema of " + lane.name() + ": other writers keep changing it.");
    }

    private boolean isMatched(WriterSchema rows) {
        Boolean followed = shape == null ? null : shape.matched.get(rows);
        return followed != null && (followed || !settings.tables().evolves() || table instanceof TableReplacement);
    }

    /** False if the table had to be changed, and must be looked at again. */
    private boolean matches(WriterSchema rows, SourceTable from) {
        TableVersion base = version;
        CopiedColumns.checkLetterCase(
                lane.name(),
                rows.columns(),
                base == null ? null : base.metadata().schema().asStruct(),
                "");
        if (base == null || shape == null) {
            return true;
        }
        boolean follows = settings.tables().evolves() && !(table instanceof TableReplacement);
        ColumnOrigins.Change change =
                follows ? ColumnOrigins.follow(lane.name(), base.metadata(), from, rows.columns()) : null;
        if (change == null) {
            shape.matched.put(rows, follows);
            return true;
        }
        if (differsFrom(change.schema())) {
            rules().checkColumns(change.schema());
        }
        ask(() -> lane.table().changeSchema(base, change.schema(), change.properties()));
        return false;
    }

    /** The schema of a new table for a read that found no rows. Null if only values could settle it. */
    @Nullable
    Schema proposeWithoutRows(SourceTable from, Message first) {
        TableSettings tables = settings.tables();
        List<List<String>> timeSources =
                new ArrayList<>(first.details().partitioning().timeSources());
        timeSources.addAll(tables.sorting().timeSources());
        SchemaDraft start = SchemaDraft.ofNewTable(tables.declared(), tables.maxColumns());
        start.checkDeclaredColumns();
        Schema schema = tables.strict()
                ? start.schema()
                : WriterColumns.extend(start, from.schema(), inference(timeSources, false))
                        .schema();
        boolean isWhole = Stream.concat(
                        first.addedFields().keySet().stream(),
                        timeSources.stream().map(path -> String.join(".", path)))
                .allMatch(name -> schema.caseInsensitiveFindField(name) != null);
        if (!isWhole || schema.columns().isEmpty()) {
            return null;
        }
        source = from;
        return CopiedColumns.of(from).withRequired(schema, tables.declared());
    }

    /** Whether a producer's schema would add, widen or relax a column, which no value of its rows need show. */
    boolean lacksColumnsOf(@Nullable WriterSchema writer) {
        if (writer == null || version == null || shape == null || shape.covered.contains(writer)) {
            return false;
        }
        SchemaDraft draft = SchemaDraft.of(version.metadata(), settings.tables().maxColumns());
        if (!WriterColumns.extend(draft, writer, inference(List.of(), false)).equals(draft)
                || differsFrom(CopiedColumns.relaxed(
                                version.metadata(), writer, settings.tables().declared())
                        .schema())) {
            return true;
        }
        shape.covered.add(writer);
        return false;
    }

    private InferenceOptions inference(List<List<String>> timeSources, boolean hasDeadLetters) {
        TableSettings tables = settings.tables();
        ValueOptions values = settings.values();
        return new InferenceOptions(
                tables.declared(),
                tables.numbersAsDoubles(),
                tables.infersTimestamps(),
                timeSources,
                values.times().epochDigits() != null,
                hasDeadLetters,
                values.rescues());
    }

    /** Creates or changes the table, and tells whether it has this schema now. If not, another writer came first. */
    boolean commit(Schema schema, Message first) {
        TableVersion base = version;
        if (base == null) {
            NewTable definition = definition(schema, first);
            rules().checkColumns(schema);
            rules().checkPartitioning(definition.spec());
            ask(() -> table.create(definition));
        } else if (differsFrom(schema)) {
            rules().checkColumns(schema);
            ask(() -> table.changeSchema(base, schema));
        }
        return shape != null
                && DeclaredColumns.difference(schema.asStruct(), shape.schema().asStruct()) == null;
    }

    private NewTable definition(Schema columns, Message first) {
        TableSettings tables = settings.tables();
        Partitioning partitioning = first.details().partitioning();
        KeptLayout kept = keptLayout(source == null ? first.details().sourceTable() : source);
        Schema schema = kept == null ? columns : kept.withKeys(columns);
        int usualVersion = rules().defaultFormatVersion();
        Map<String, String> properties = new HashMap<>(tables.properties());
        if (source != null && source.uuid() != null && kept == null) {
            properties.put(CopiedColumns.COPIED_FROM, source.uuid());
        }
        return new NewTable(
                schema,
                kept == null || partitioning.isSet() ? partitioning.bind(schema, lane.name()) : kept.spec(schema),
                kept == null || tables.sorting().isSet()
                        ? tables.sorting().bind(schema, lane.name())
                        : kept.sortOrder(schema),
                tables.locationPrefix(),
                Objects.requireNonNullElse(
                        tables.formatVersion(),
                        source == null ? usualVersion : CopiedColumns.formatVersion(schema, usualVersion)),
                properties);
    }

    /** Null unless the rows were read from the very table that they replace. */
    private @Nullable KeptLayout keptLayout(@Nullable SourceTable readFrom) {
        if (readFrom == null || !(table instanceof TableReplacement)) {
            return null;
        }
        return deadline.call(() -> Optional.ofNullable(lane.table().refresh()), elsewhere)
                .map(TableVersion::metadata)
                .filter(old -> Objects.equals(old.uuid(), readFrom.uuid()))
                .map(KeptLayout::new)
                .orElse(null);
    }
}
