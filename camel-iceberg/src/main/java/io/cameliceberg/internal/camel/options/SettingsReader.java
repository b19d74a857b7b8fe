package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.between;
import static io.cameliceberg.internal.camel.options.OptionValues.choice;
import static io.cameliceberg.internal.camel.options.OptionValues.duration;
import static io.cameliceberg.internal.camel.options.OptionValues.entries;
import static io.cameliceberg.internal.camel.options.OptionValues.invalid;
import static io.cameliceberg.internal.camel.options.OptionValues.orNull;
import static io.cameliceberg.internal.camel.options.OptionValues.size;
import static java.util.Objects.requireNonNullElse;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.kafka.KafkaExchanges;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.registry.RegistryOptions;
import io.cameliceberg.internal.ingest.TablePattern;
import io.cameliceberg.internal.ingest.TableSettings;
import io.cameliceberg.internal.ingest.WriteSettings;
import io.cameliceberg.internal.parquet.Compression;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.row.NumberFormat;
import io.cameliceberg.internal.row.TimeFormats;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.schema.DeclaredColumns;
import io.cameliceberg.internal.syntax.ColumnDeclaration;
import io.cameliceberg.internal.syntax.ColumnPath;
import io.cameliceberg.internal.syntax.Sorting;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.iceberg.Schema;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Parses and checks an endpoint's options, with no I/O, so that a bad one fails the route's start. */
public final class SettingsReader {
    private static final int ANY = Integer.MAX_VALUE;

    private final IcebergConfiguration options;

    public SettingsReader(IcebergConfiguration options) {
        this.options = options;
    }

    public WriteSettings read(String path, Path spillDirectory) {
        Duration keyWindow = duration("idempotencyWindow", options.getIdempotencyWindow());
        if (keyWindow.isZero() && orNull(options.getIdempotencyKey()) != null) {
            throw invalid("idempotencyWindow", "longer than 0", options.getIdempotencyWindow());
        }
        CatalogOptions catalog = CatalogSettings.read(options);
        return new WriteSettings(
                catalog,
                names(path),
                between("maxTables", options.getMaxTables(), 1, ANY),
                tables(),
                values(),
                new ReadLimits(
                        (int) size("maxRowBytes", options.getMaxRowBytes(), 1, ReadLimits.HIGHEST.maxRowBytes()),
                        between("maxDepth", options.getMaxDepth(), 1, ReadLimits.HIGHEST.maxDepth())),
                registry(),
                files(spillDirectory),
                commit(),
                between("maxInFlight", options.getMaxInFlight(), 1, ANY),
                duration("writeTimeout", options.getWriteTimeout()),
                keyWindow,
                UpkeepSettings.read(options, files(spillDirectory), commit()),
                ModeSettings.read(options, catalog, commit()));
    }

    public CommitOptions commit() {
        return new CommitOptions(
                requireNonNullElse(orNull(options.getBranch()), "main"),
                between("commitRetries", options.getCommitRetries(), 0, ANY),
                options.isManifestMerge(),
                entries("snapshotProperty", options.getSnapshotProperty()));
    }

    /** Null unless {@code deadLetterTable} is set. */
    public @Nullable TablePattern deadLetterTable(String path) {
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
                    choice("tableNames", options.getTableNames(), "exact", "normalize") == 1,
                    allowed == null ? null : Pattern.compile(allowed));
        } catch (PatternSyntaxException malformed) {
            throw invalid("allowedTables", "a regular expression (" + malformed.getDescription() + ")", allowed);
        }
    }

    private TableSettings tables() {
        List<ColumnDeclaration> columns = ColumnDeclaration.parseAll(requireNonNullElse(options.getColumns(), ""));
        Types.StructType declared =
                DeclaredColumns.toStruct(options.isKafkaMetadata() ? KafkaExchanges.withMetadata(columns) : columns);
        if (options.isStrictColumns() && columns.isEmpty()) {
            throw invalid("strictColumns needs columns.");
        }
        if (options.isStrictColumns() && options.isSchemaEvolution()) {
            throw invalid("strictColumns fixes the schema, so it cannot go with schemaEvolution.");
        }
        boolean creates =
                options.isAutoCreate() || options.isSchemaEvolution() || Operation.of(options) == Operation.REPLACE;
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
                choice("numbers", options.getNumbers(), "auto", "double") == 1,
                options.isInferTimestamps(),
                between("maxColumns", options.getMaxColumns(), 1, ANY),
                Sorting.parse(requireNonNullElse(options.getSortOrder(), "")),
                orNull(options.getTableLocation()),
                options.hasFormatVersion() ? formatVersion : null,
                entries("tableProperty", options.getTableProperty()));
    }

    ValueOptions values() {
        String nullValues = orNull(options.getNullValues());
        return new ValueOptions(
                choice("unknownFields", options.getUnknownFields(), ValueOptions.Unknown.values()),
                choice("onTypeMismatch", options.getOnTypeMismatch(), "reject", "rescue") == 1,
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
                    unit == null ? null : 3 * choice("epochUnit", unit, "seconds", "millis", "micros", "nanos"),
                    date == null ? null : TimeFormats.pattern("dateFormat", date, false),
                    timestamp == null ? null : TimeFormats.pattern("timestampFormat", timestamp, true));
        } catch (DateTimeException unknown) {
            throw invalid("timeZone", "a zone such as UTC, Europe/Berlin or RAW(+02:00)", zone);
        }
    }

    public WriteOptions files(Path spillDirectory) {
        String codec = orNull(options.getCompression());
        String fileSize = orNull(options.getTargetFileSize());
        return new WriteOptions(
                codec == null ? null : choice("compression", codec, Compression.values()),
                fileSize == null ? null : size("targetFileSize", fileSize, 1, Long.MAX_VALUE),
                spillDirectory);
    }
}
