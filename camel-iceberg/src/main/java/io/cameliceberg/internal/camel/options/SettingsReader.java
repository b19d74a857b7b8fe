package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.between;
import static io.cameliceberg.internal.camel.options.OptionValues.choice;
import static io.cameliceberg.internal.camel.options.OptionValues.choiceOrNull;
import static io.cameliceberg.internal.camel.options.OptionValues.duration;
import static io.cameliceberg.internal.camel.options.OptionValues.entries;
import static io.cameliceberg.internal.camel.options.OptionValues.invalid;
import static io.cameliceberg.internal.camel.options.OptionValues.orNull;
import static io.cameliceberg.internal.camel.options.OptionValues.size;
import static java.util.Objects.requireNonNullElse;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.BatchPolicy.BatchLimits;
import io.cameliceberg.internal.camel.source.kafka.KafkaExchanges;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.format.BodyOptions;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.RowShape;
import io.cameliceberg.internal.format.registry.RegistryOptions;
import io.cameliceberg.internal.ingest.TablePattern;
import io.cameliceberg.internal.ingest.WriteSettings;
import io.cameliceberg.internal.ingest.WriteSettings.TableSettings;
import io.cameliceberg.internal.maintenance.AlterOptions;
import io.cameliceberg.internal.maintenance.MaintenanceOptions;
import io.cameliceberg.internal.offsets.OffsetRules;
import io.cameliceberg.internal.operation.WriteOperation;
import io.cameliceberg.internal.operation.append.AppendOperation;
import io.cameliceberg.internal.operation.append.ChangeLogOperation;
import io.cameliceberg.internal.operation.overwrite.OverwriteOperation;
import io.cameliceberg.internal.operation.upsert.UpsertOperation;
import io.cameliceberg.internal.operation.upsert.UpsertOptions;
import io.cameliceberg.internal.parquet.Compression;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.row.NumberFormat;
import io.cameliceberg.internal.row.TimeFormats;
import io.cameliceberg.internal.row.ValueFormats;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.scan.RowFilter;
import io.cameliceberg.internal.schema.DeclaredColumns;
import io.cameliceberg.internal.syntax.ColumnDeclaration;
import io.cameliceberg.internal.syntax.ColumnPath;
import io.cameliceberg.internal.syntax.Exclusions;
import io.cameliceberg.internal.syntax.Partitioning;
import io.cameliceberg.internal.syntax.Renames;
import io.cameliceberg.internal.syntax.Sorting;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Parses and checks the options of writes and of maintenance, with no I/O. Each method makes one of the immutable records
 * that the layers below Camel take.
 */
public final class SettingsReader {
    private static final int ANY = Integer.MAX_VALUE;
    private static final Duration DEFAULT_BATCH_PERIOD = Duration.ofSeconds(10);
    private static final Duration DEFAULT_ORPHAN_AGE = Duration.ofDays(3);

    private final IcebergConfiguration options;

    /** @param options from {@link EndpointOptions#forOperation} */
    public SettingsReader(IcebergConfiguration options) {
        this.options = options;
    }

    ProducerSettings producer(Operation operation, String path, Path spillDirectory) {
        return new ProducerSettings(
                operation,
                write(operation, path, spillDirectory),
                delivery(operation),
                batchLimits(true),
                batchLimits(false),
                options.getBatchProcessor(),
                orNull(options.getDeadLetterUri()),
                deadLetterTable(path),
                new ProducerSettings.Expressions(
                        entries("column", options.getColumn()),
                        orNull(options.getIdempotencyKey()),
                        orNull(options.getBatchCheck()),
                        options.getPartitionSpec(),
                        options.getKeys(),
                        options.isKafkaMetadata(),
                        isDebezium(),
                        writesLog(operation)));
    }

    private DeliveryOptions delivery(Operation operation) {
        Boolean waitForCommit = options.getWaitForCommit();
        DeliveryOptions delivery = new DeliveryOptions(
                operation,
                choiceOrNull("delivery", options.getDelivery(), Choices.Guarantee.class),
                (waitForCommit == null && operation.overwrites()) ? Boolean.TRUE : waitForCommit,
                orNull(options.getSinkId()),
                orNull(options.getIdempotencyKey()) != null,
                options.getBatchProcessor() != null);
        // For an upsert, the same conflict counts only once the route shows that its source is Kafka.
        IcebergException conflict = delivery.isExactlyOnce() ? delivery.conflictWithFence() : null;
        if (conflict != null) {
            throw conflict;
        }
        return delivery;
    }

    /** A batch that only a count or a size could close gets a period too, so that its last rows do not wait for ever. */
    private BatchLimits batchLimits(boolean waits) {
        String bytes = orNull(options.getBatchBytes());
        BatchLimits limits = new BatchLimits(
                between("batchCount", options.getBatchCount(), 0, ANY),
                bytes == null ? 0 : size("batchBytes", bytes, 0, Long.MAX_VALUE),
                duration("batchPeriod", options.getBatchPeriod()),
                orNull(options.getBatchCheck()) != null);
        boolean needsPeriod =
                options.getBatchPeriod() == null && (limits.isSet() || !waits || options.getBatchProcessor() != null);
        return needsPeriod
                ? new BatchLimits(limits.rows(), limits.bytes(), DEFAULT_BATCH_PERIOD, limits.checks())
                : limits;
    }

    private boolean isDebezium() {
        return choiceOrNull("cdcFormat", options.getCdcFormat(), Choices.CdcFormat.class) == Choices.CdcFormat.DEBEZIUM;
    }

    private boolean writesLog(Operation operation) {
        return operation.appends() && isDebezium();
    }

    private WriteSettings write(Operation operation, String path, Path spillDirectory) {
        Duration keyWindow = duration("idempotencyWindow", options.getIdempotencyWindow());
        if (keyWindow.isZero() && orNull(options.getIdempotencyKey()) != null) {
            throw invalid("idempotencyWindow", "longer than 0", options.getIdempotencyWindow());
        }
        CatalogOptions catalog = CatalogSettings.read(options);
        return new WriteSettings(
                catalog,
                names(path),
                between("maxTables", options.getMaxTables(), 1, ANY),
                tables(operation),
                values(),
                limits(),
                bodies(spillDirectory),
                shape(),
                registry(),
                files(spillDirectory),
                commit(),
                between("maxInFlight", options.getMaxInFlight(), 1, ANY),
                duration("writeTimeout", options.getWriteTimeout()),
                keyWindow,
                maintenance(spillDirectory),
                writeOperation(operation, catalog, commit()),
                options.isAtomicTables(),
                offsetRules());
    }

    private BodyOptions bodies(Path spillDirectory) {
        List<String> columns = ColumnDeclaration.parseAll(requireNonNullElse(options.getColumns(), "")).stream()
                .map(column -> column.path().get(0))
                .distinct()
                .toList();
        if (Boolean.FALSE.equals(options.getHeader()) && columns.isEmpty()) {
            throw invalid("header=false needs columns, with a name and a type for each cell in its order, as in"
                    + " columns=id long, name string.");
        }
        Integer skipLines = options.getSkipLines();
        BodyOptions.Csv csv = new BodyOptions.Csv(
                charset(),
                delimiter(),
                skipLines == null ? null : between("skipLines", skipLines, 0, ANY),
                options.getHeader(),
                options.isAllowMissingCells(),
                columns,
                new BodyOptions.Spellings(
                        orNull(options.getDateFormat()),
                        orNull(options.getTimestampFormat()),
                        orNull(options.getDecimalSeparator()),
                        orNull(options.getGroupingSeparator()),
                        values().nullValues(),
                        Map.of()));
        return new BodyOptions(choice("format", options.getFormat(), BodyOptions.Format.class), csv, spillDirectory);
    }

    private @Nullable Charset charset() {
        String name = orNull(options.getCharset());
        try {
            return name == null ? null : Charset.forName(name);
        } catch (IllegalArgumentException unknown) {
            throw invalid("charset", "an encoding such as UTF-8 or windows-1252", name);
        }
    }

    private @Nullable Character delimiter() {
        String text = options.getDelimiter();
        if (text == null || text.isEmpty()) {
            return null;
        } else if (text.equalsIgnoreCase("tab") || text.equals("\\t")) {
            return '\t';
        } else if (text.equalsIgnoreCase("space")) {
            return ' ';
        } else if (!text.matches("[^\"\r\n]") || text.length() > 1) {
            throw invalid("delimiter", "tab, space, or one character that is no quote or line end", text);
        }
        return text.charAt(0);
    }

    private RowShape shape() {
        Renames renames = Renames.parse(requireNonNullElse(options.getRename(), ""));
        RowShape shape = new RowShape(
                ColumnPath.parse("rowsPath", requireNonNullElse(options.getRowsPath(), "")),
                Exclusions.parse(requireNonNullElse(options.getExclude(), ""), renames),
                renames,
                isDebezium());
        if (shape.changesFields()) {
            checkKept(shape, "keys", options.getKeys());
            checkKept(shape, "orderField", options.getOrderField());
            checkKept(shape, "cdcField", options.getCdcField());
            checkKept(shape, "tombstoneKey", options.getTombstoneKey());
            checkKept(shape, "tableField", options.getTableField());
        }
        return shape;
    }

    /** The fields that {@code column.*} adds are not shaped, so one of them may stand in for the row's own. */
    private void checkKept(RowShape shape, String option, @Nullable String paths) {
        if (paths != null && !OptionValues.hasExpression(paths)) {
            for (List<String> path : ColumnPath.parseAll(option, paths)) {
                if (entries("column", options.getColumn()).keySet().stream().noneMatch(path.get(0)::equalsIgnoreCase)) {
                    shape.checkKeeps(option, path);
                }
            }
        }
    }

    private ReadLimits limits() {
        return new ReadLimits(
                (int) size("maxRowBytes", options.getMaxRowBytes(), 1, ReadLimits.HIGHEST.maxRowBytes()),
                between("maxDepth", options.getMaxDepth(), 1, ReadLimits.HIGHEST.maxDepth()));
    }

    public CommitOptions commit() {
        return new CommitOptions(
                requireNonNullElse(orNull(options.getBranch()), "main"),
                between("commitRetries", options.getCommitRetries(), 0, ANY),
                options.isManifestMerge(),
                entries("snapshotProperty", options.getSnapshotProperty()));
    }

    /** Null unless {@code deadLetterTable} is set. */
    private @Nullable TablePattern deadLetterTable(String path) {
        String name = orNull(options.getDeadLetterTable());
        if (name == null) {
            return null;
        }
        if (orNull(options.getDeadLetterUri()) != null) {
            throw invalid("Set deadLetterUri or deadLetterTable, not both.");
        }
        if (name.equals(path)) {
            throw invalid("deadLetterTable", "another table than the endpoint's", name);
        }
        try {
            return new TablePattern(name, List.of(), false, null);
        } catch (IcebergException notAName) {
            throw invalid("deadLetterTable", "a table's name, as namespace.table", name);
        }
    }

    private @Nullable RegistryOptions registry() {
        return RegistryOptions.of(
                orNull(options.getSchemaRegistryUrl()),
                orNull(options.getSchemaRegistryUsername()),
                orNull(options.getSchemaRegistryPassword()),
                orNull(options.getSchemaRegistryToken()),
                entries("schemaRegistryHeader", options.getSchemaRegistryHeader()),
                duration("requestTimeout", options.getRequestTimeout()));
    }

    TablePattern names(String path) {
        String field = orNull(options.getTableField());
        String allowed = orNull(options.getAllowedTables());
        try {
            return new TablePattern(
                    path,
                    field == null ? List.of() : ColumnPath.parse("tableField", field),
                    choice("tableNames", options.getTableNames(), Choices.TableNaming.class)
                            == Choices.TableNaming.NORMALIZE,
                    allowed == null ? null : Pattern.compile(allowed));
        } catch (PatternSyntaxException malformed) {
            throw invalid("allowedTables", "a regular expression (" + malformed.getDescription() + ")", allowed);
        }
    }

    private TableSettings tables(Operation operation) {
        List<ColumnDeclaration> columns = ColumnDeclaration.parseAll(requireNonNullElse(options.getColumns(), ""));
        List<ColumnDeclaration> all = options.isKafkaMetadata() ? KafkaExchanges.withMetadata(columns) : columns;
        Types.StructType declared = DeclaredColumns.toStruct(
                writesLog(operation) ? ColumnDeclaration.withDefaults(all, ChangeLogOperation.COLUMNS) : all);
        if (options.isStrictColumns() && columns.isEmpty()) {
            throw invalid("strictColumns needs columns.");
        }
        if (options.isStrictColumns() && options.isSchemaEvolution()) {
            throw invalid("strictColumns fixes the schema, so it cannot go with schemaEvolution.");
        }
        boolean creates = options.isAutoCreate() || options.isSchemaEvolution() || operation == Operation.REPLACE;
        // The getter shows 2 for a version that is not set, which leaves the choice to the catalog.
        boolean givesVersion = OptionTable.get("formatVersion").get(options) != null;
        int formatVersion = between("formatVersion", options.getFormatVersion(), 2, 3);
        try {
            Schema schema = new Schema(declared.fields());
            // Without creation the table exists already, in a version of its own.
            Schema.checkCompatibility(schema, options.isAutoCreate() ? formatVersion : 3);
        } catch (IllegalStateException needsV3) {
            throw invalid("columns has a type that needs formatVersion=3: " + needsV3.getMessage());
        } catch (ValidationException clash) {
            throw invalid("columns has a name with a dot and a nested column of the same path: " + clash.getMessage());
        }
        return new TableSettings(
                creates,
                options.isSchemaEvolution(),
                declared,
                options.isStrictColumns(),
                choice("numbers", options.getNumbers(), Choices.NumberInference.class)
                        == Choices.NumberInference.DOUBLE,
                options.isInferTimestamps(),
                between("inferDepth", options.getInferDepth(), 0, ANY),
                between("maxColumns", options.getMaxColumns(), 1, ANY),
                size("retypeLimit", options.getRetypeLimit(), 0, Long.MAX_VALUE),
                Sorting.parse(requireNonNullElse(options.getSortOrder(), "")),
                orNull(options.getTableLocation()),
                givesVersion ? formatVersion : null,
                entries("tableProperty", options.getTableProperty()));
    }

    ValueOptions values() {
        String nullValues = orNull(options.getNullValues());
        return new ValueOptions(
                choice("unknownFields", options.getUnknownFields(), ValueOptions.Unknown.class),
                choice("onTypeMismatch", options.getOnTypeMismatch(), Choices.OnTypeMismatch.class)
                        == Choices.OnTypeMismatch.RESCUE,
                options.isSchemaEvolution(),
                times(),
                NumberFormat.of(orNull(options.getDecimalSeparator()), orNull(options.getGroupingSeparator())),
                nullValues == null
                        ? List.of()
                        : Arrays.stream(nullValues.split(",", -1))
                                .map(String::strip)
                                .toList(),
                options.isSkipEmptyRows());
    }

    private TimeFormats times() {
        String zone = orNull(options.getTimeZone());
        String unit = orNull(options.getEpochUnit());
        String date = orNull(options.getDateFormat());
        String timestamp = orNull(options.getTimestampFormat());
        try {
            return new TimeFormats(
                    zone == null ? null : ZoneId.of(zone),
                    unit == null ? null : choice("epochUnit", unit, Choices.EpochUnit.class).fractionDigits,
                    date == null ? null : TimeFormats.pattern("dateFormat", date, false),
                    timestamp == null ? null : TimeFormats.pattern("timestampFormat", timestamp, true));
        } catch (DateTimeException unknown) {
            throw invalid("timeZone", "a zone such as UTC, Europe/Berlin or RAW(+02:00)", zone);
        }
    }

    private WriteOptions files(Path spillDirectory) {
        String fileSize = orNull(options.getTargetFileSize());
        return new WriteOptions(
                choiceOrNull("compression", options.getCompression(), Compression.class),
                fileSize == null ? null : size("targetFileSize", fileSize, 1, Long.MAX_VALUE),
                spillDirectory);
    }

    private WriteOperation writeOperation(Operation operation, CatalogOptions catalog, CommitOptions commit) {
        if (options.isAtomicTables() && catalog.isNotRest()) {
            throw invalid("atomicTables needs a REST catalog that offers commits to several tables.");
        }
        if (operation == Operation.REPLACE && !commit.branch().equals(SnapshotRef.MAIN_BRANCH)) {
            throw invalid("operation=replace changes the whole table, so it cannot go with branch. Use overwrite.");
        }
        return operation.writeOperation(this);
    }

    private OffsetRules offsetRules() {
        return new OffsetRules(
                orNull(options.getDelivery()) == null,
                choice("onDataLoss", options.getOnDataLoss(), Choices.FailOrSkip.class) == Choices.FailOrSkip.SKIP);
    }

    WriteOperation append() {
        return isDebezium() ? new ChangeLogOperation(limits()) : AppendOperation.INSTANCE;
    }

    WriteOperation overwrite(OverwriteOperation.Kind kind) {
        // An empty filter is refused, where other empty options are taken as unset: that would remove every row.
        String filter = options.getFilter();
        return new OverwriteOperation(
                kind,
                filter == null ? null : RowFilter.parse("filter", filter),
                options.isCaseSensitive(),
                options.isAllowEmpty());
    }

    /** @param purpose see {@link WriteOperation#purpose} */
    WriteOperation upsert(String purpose) {
        boolean onlyDeletes = purpose.equals(WriteOperation.DELETE);
        boolean merges = purpose.equals(WriteOperation.MERGE);
        boolean equality =
                choice("deleteMode", options.getDeleteMode(), Choices.DeleteMode.class) == Choices.DeleteMode.EQUALITY;
        List<String> order = path("orderField", options.getOrderField());
        List<String> flag = path("softDeleteField", options.getSoftDeleteField());
        List<String> cdcField = path("cdcField", options.getCdcField());
        boolean debezium = isDebezium();
        if (debezium && !cdcField.isEmpty()) {
            throw invalid("Set cdcFormat for envelopes or cdcField for flat records, not both.");
        }
        if (flag.size() > 1) {
            throw invalid("softDeleteField", "a column at the top level", options.getSoftDeleteField());
        }
        if (equality && (merges || !order.isEmpty() || !flag.isEmpty())) {
            throw invalid((merges ? "operation=merge" : order.isEmpty() ? "softDeleteField" : "orderField")
                    + " needs the stored row, which deleteMode=equality never reads. Set deleteMode=position.");
        }
        return new UpsertOperation(
                new UpsertOptions(
                        onlyDeletes,
                        merges,
                        equality,
                        order,
                        flag.isEmpty() ? null : flag.get(0),
                        cdcField,
                        tombstoneKey(onlyDeletes, debezium || !cdcField.isEmpty()),
                        debezium),
                limits());
    }

    /** As {@link WriteOperation#tombstoneKey}. */
    private @Nullable List<String> tombstoneKey(boolean onlyDeletes, boolean hasDeleteEvents) {
        if (onlyDeletes || "none".equalsIgnoreCase(options.getTombstoneKey())) {
            return null;
        }
        List<String> column = path("tombstoneKey", options.getTombstoneKey());
        if (hasDeleteEvents && !column.isEmpty()) {
            throw invalid("With cdcFormat or cdcField, the events say what is deleted, and tombstones are passed over."
                    + " Remove tombstoneKey, or set it to none.");
        }
        return hasDeleteEvents ? null : column;
    }

    private static List<String> path(String option, @Nullable String text) {
        return ColumnPath.parse(option, Objects.requireNonNullElse(orNull(text), ""));
    }

    public AlterOptions alter() {
        Renames renames = Renames.parse(requireNonNullElse(options.getRename(), ""));
        ValueOptions values = values();
        return new AlterOptions(
                ColumnDeclaration.parseAll(requireNonNullElse(options.getColumns(), "")),
                renames,
                Exclusions.parse(requireNonNullElse(options.getExclude(), ""), renames),
                Partitioning.parse(requireNonNullElse(options.getPartitionSpec(), "")),
                Sorting.parse(requireNonNullElse(options.getSortOrder(), "")),
                entries("tableProperty", options.getTableProperty()),
                new ValueFormats(
                        orNull(options.getTimeZone()),
                        values.times().epochDigits(),
                        orNull(options.getDateFormat()),
                        orNull(options.getTimestampFormat()),
                        orNull(options.getDecimalSeparator()),
                        orNull(options.getGroupingSeparator()),
                        values.nullValues()),
                options.isDryRun());
    }

    public MaintenanceOptions maintenance(Path spillDirectory) {
        String age = options.getMaxSnapshotAge();
        Integer least = options.getMinSnapshots();
        Integer most = options.getMaxSnapshots();
        if (least != null) {
            between("minSnapshots", least, 1, Integer.MAX_VALUE);
        }
        if (most != null && between("maxSnapshots", most, 0, Integer.MAX_VALUE) > 0 && least != null && least > most) {
            throw invalid("maxSnapshots", "at least minSnapshots, which is " + least, most);
        }
        return new MaintenanceOptions(
                files(spillDirectory),
                commit(),
                age == null || age.isBlank() ? null : duration("maxSnapshotAge", age),
                least,
                most,
                options.getAutoCompact());
    }

    /** An empty value, as from a placeholder that is not set, must not mean that every file is old enough. */
    public Duration olderThan() {
        String age = orNull(options.getOlderThan());
        return age == null || age.isBlank() ? DEFAULT_ORPHAN_AGE : duration("olderThan", age);
    }
}
