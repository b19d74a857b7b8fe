package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;

/**
 * What the files of one table version look like. It is immutable and safe for any thread, and holds all that is costly
 * to derive, so make it once.
 */
public final class FileLayout {
    /** File systems take 255 bytes in a name. */
    private static final int MAX_FOLDER_NAME = 200;

    /** Object stores take 1,024 bytes in a key, the table's location included. */
    private static final int MAX_PARTITION_PATH = 512;

    private final String tableName;
    private final @Nullable String tableUuid;
    private final String tableLocation;
    private final Schema schema;
    private final PartitionSpec spec;
    private final SortOrder sortOrder;
    private final Map<String, String> properties;
    private final FileIO io;
    private final LocationProvider locations;
    private final Path spillDirectory;
    private final Codec codec;
    private final FileLimits limits;
    private final FileSchema fileSchema;
    private final RowBlock noRows;
    private final Partitioning partitioning;
    private final RowOrder order;
    private final @Nullable RowTrace trace;

    private FileLayout(
            String tableName,
            TableMetadata metadata,
            FileIO io,
            LocationProvider locations,
            WriteOptions options,
            Schema stored,
            @Nullable RowTrace trace) {
        this.trace = trace;
        this.tableName = tableName;
        this.tableUuid = metadata.uuid();
        this.tableLocation = metadata.location();
        this.schema = metadata.schema();
        this.spec = metadata.spec();
        this.sortOrder = metadata.sortOrder();
        this.properties = writeProperties(metadata);
        this.io = io;
        this.locations = locations;
        this.spillDirectory = options.spillDirectory();
        ParquetProperty settings = new ParquetProperty(tableName, properties);
        if (properties.containsKey(TableProperties.ENCRYPTION_TABLE_KEY)) {
            throw settings.refusal("it is encrypted, and the files would not be");
        }
        this.codec = Codec.of(settings, options.compression());
        this.limits = FileLimits.of(settings, options.targetFileSize());
        this.fileSchema = FileSchema.of(stored, sortOrder, settings);
        this.noRows = RowBlock.of(trace == null ? stored : TypeUtil.join(stored, new Schema(RowTrace.TAG)));
        this.partitioning = new Partitioning(spec, schema, noRows, settings);
        this.order = new RowOrder(sortOrder, schema, noRows, settings);
    }

    /** Fails with {@code INVALID_OPTION} if the table asks for files that cannot be written. */
    public static FileLayout of(
            String tableName, TableMetadata metadata, FileIO io, LocationProvider locations, WriteOptions options) {
        return new FileLayout(tableName, metadata, io, locations, options, metadata.schema(), null);
    }

    /**
     * For one rewrite of stored rows.
     *
     * @param stored the table's columns, and after them any of Iceberg's that the files are to hold
     */
    public static FileLayout ofRewrite(
            String tableName,
            TableMetadata metadata,
            FileIO io,
            LocationProvider locations,
            WriteOptions options,
            Schema stored,
            @Nullable RowTrace trace) {
        return new FileLayout(tableName, metadata, io, locations, options, stored, trace);
    }

    /** Whether files of this layout are still right for that metadata. */
    public boolean fits(TableMetadata metadata) {
        return Objects.equals(tableUuid, metadata.uuid())
                && tableLocation.equals(metadata.location())
                && schema.schemaId() == metadata.currentSchemaId()
                && schema.sameSchema(metadata.schema())
                && spec.equals(metadata.spec())
                && sortOrder.equals(metadata.sortOrder())
                && properties.equals(writeProperties(metadata));
    }

    private static Map<String, String> writeProperties(TableMetadata metadata) {
        Map<String, String> properties = new HashMap<>(metadata.properties());
        properties
                .keySet()
                .removeIf(key -> !key.startsWith("write.")
                        && !key.startsWith("parquet.")
                        && !key.equals(TableProperties.ENCRYPTION_TABLE_KEY));
        return properties;
    }

    /**
     * Where a new file goes. Iceberg escapes partition values, so they cannot leave the data location, but it does not
     * shorten them. Folders are only a courtesy, as readers take the values from the manifest: a file whose folder
     * some store would refuse or misread goes without one.
     */
    String newLocation(StructLike partition, String fileName) {
        return newLocation(locations, spec, partition, fileName);
    }

    /** The same for a file of any spec. */
    public static String newLocation(
            LocationProvider locations, PartitionSpec spec, StructLike partition, String fileName) {
        return spec.isPartitioned() && isPortable(spec.partitionToPath(partition))
                ? locations.newDataLocation(spec, partition, fileName)
                : locations.newDataLocation(fileName);
    }

    private static boolean isPortable(String path) {
        return path.length() <= MAX_PARTITION_PATH
                && path.indexOf('*') < 0
                && Arrays.stream(path.split("/"))
                        .allMatch(folder -> folder.length() <= MAX_FOLDER_NAME && !folder.endsWith("."));
    }

    DataFiles.Builder describe(StructLike partition) {
        DataFiles.Builder file =
                DataFiles.builder(spec).withFormat(FileFormat.PARQUET).withSortOrder(sortOrder);
        return spec.isPartitioned() ? file.withPartition(partition) : file;
    }

    public RowBlock newBlock() {
        return noRows.emptyCopy();
    }

    @Nullable
    RowTrace trace() {
        return trace;
    }

    String tableName() {
        return tableName;
    }

    FileIO io() {
        return io;
    }

    Path spillDirectory() {
        return spillDirectory;
    }

    Codec codec() {
        return codec;
    }

    FileLimits limits() {
        return limits;
    }

    FileSchema fileSchema() {
        return fileSchema;
    }

    Partitioning partitioning() {
        return partitioning;
    }

    RowOrder order() {
        return order;
    }
}
