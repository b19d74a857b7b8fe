package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.HeapLimits;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.DataFile;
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
 * All that decides how the data files of one table version are written: schema, partitions, sort order, Parquet settings
 * and locations. It is immutable and safe for any thread. It is costly to derive, so make it once for each version.
 */
public final class FileLayout {
    /** File systems take 255 bytes in a name. */
    private static final int MAX_FOLDER_NAME = 200;

    /** Object stores take 1,024 bytes in a key, the table's location included. */
    private static final int MAX_PARTITION_PATH = 512;

    /** About the heap of a {@code DataFile} with its partition, and of the metrics of one of its columns. */
    private static final int DATA_FILE_HEAP_BYTES = 1500;

    private static final int COLUMN_METRICS_HEAP_BYTES = 400;

    final String tableName;
    final FileIO io;
    final Path spillDirectory;
    final ParquetSettings settings;
    final FileSchema fileSchema;
    final PartitionIndex.BoundSpec partitioning;
    final RowOrder order;
    final @Nullable RowTrace trace;
    final boolean isRewrite;

    private final @Nullable String tableUuid;
    private final String tableLocation;
    private final Schema schema;
    private final PartitionSpec spec;
    private final SortOrder sortOrder;
    private final LocationProvider locations;
    private final RowBlock noRows;
    private final int maxPartitions;

    private FileLayout(
            String tableName,
            TableMetadata metadata,
            FileIO io,
            LocationProvider locations,
            WriteOptions options,
            @Nullable Schema rewritten,
            @Nullable RowTrace trace) {
        this.tableName = tableName;
        this.tableUuid = metadata.uuid();
        this.tableLocation = metadata.location();
        this.schema = metadata.schema();
        this.spec = metadata.spec();
        this.sortOrder = metadata.sortOrder();
        this.io = io;
        this.locations = locations;
        this.spillDirectory = options.spillDirectory();
        this.trace = trace;
        this.isRewrite = rewritten != null;
        Schema stored = rewritten != null ? rewritten : schema;
        this.settings = new ParquetSettings(tableName, writeProperties(metadata), options);
        this.fileSchema = FileSchema.of(stored, sortOrder, settings);
        this.noRows = RowBlock.of(trace == null ? stored : TypeUtil.join(stored, new Schema(RowTrace.TAG)));
        this.partitioning = PartitionIndex.BoundSpec.of(spec, schema, noRows, settings);
        this.order = new RowOrder(sortOrder, schema, noRows, settings);
        this.maxPartitions =
                spec.isPartitioned() ? (int) (HeapLimits.DATA_FILES_BYTES / dataFileHeapBytes()) : Integer.MAX_VALUE;
    }

    /** Fails with {@code INVALID_OPTION} if the table asks for files that cannot be written. */
    public static FileLayout of(
            String tableName, TableMetadata metadata, FileIO io, LocationProvider locations, WriteOptions options) {
        return new FileLayout(tableName, metadata, io, locations, options, null, null);
    }

    /**
     * The layout for rows that are copied from existing files, as by compaction.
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

    /** Whether this layout is still right for a later version of the table. */
    public boolean fits(TableMetadata metadata) {
        return Objects.equals(tableUuid, metadata.uuid())
                && tableLocation.equals(metadata.location())
                && schema.schemaId() == metadata.currentSchemaId()
                && schema.sameSchema(metadata.schema())
                && spec.equals(metadata.spec())
                && sortOrder.equals(metadata.sortOrder())
                && settings.properties.equals(writeProperties(metadata));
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

    /** A builder may serve many files, which then share the schema of their partition tuples. That is most of their heap. */
    DataFiles.Builder newDataFileBuilder() {
        return DataFiles.builder(spec).withFormat(FileFormat.PARQUET).withSortOrder(sortOrder);
    }

    /** About the heap that the description of one data file takes, from when it is written until its commit. */
    long dataFileHeapBytes() {
        return DATA_FILE_HEAP_BYTES + (long) COLUMN_METRICS_HEAP_BYTES * fileSchema.leavesWithMetrics();
    }

    /** The same for a file that has been written. */
    public static long heapBytesOf(DataFile file) {
        Map<Integer, Long> columns = file.valueCounts();
        return DATA_FILE_HEAP_BYTES + (columns == null ? 0 : (long) COLUMN_METRICS_HEAP_BYTES * columns.size());
    }

    boolean isPartitioned() {
        return spec.isPartitioned();
    }

    /** The most partitions that one writer takes. Their files' descriptions cannot be spilled, so the heap sets this. */
    public int maxPartitions() {
        return maxPartitions;
    }

    public RowBlock newBlock() {
        return noRows.emptyCopy();
    }
}
