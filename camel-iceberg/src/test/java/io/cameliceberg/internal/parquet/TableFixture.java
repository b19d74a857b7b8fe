package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.testing.Lake;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.InternalReader;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.variants.Variant;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.LocalInputFile;

/** A table's metadata in a folder, with a memory budget, and Iceberg's own reader and writer to check files by. */
final class TableFixture implements MemoryShare {
    final WatchedFileIO io = new WatchedFileIO();
    final Map<String, String> properties = new HashMap<>();
    final Path root;
    Schema schema;
    PartitionSpec spec = PartitionSpec.unpartitioned();
    SortOrder order = SortOrder.unsorted();
    Compression compression;
    Long targetFileSize;
    long budget = Long.MAX_VALUE;
    long held;
    long mostHeld;

    TableFixture(Path root, Schema schema) {
        this.root = root;
        this.schema = TypeUtil.assignIncreasingFreshIds(schema);
        properties.put(TableProperties.FORMAT_VERSION, "3");
    }

    @Override
    public boolean hold(long bytes) {
        held = bytes;
        mostHeld = Math.max(mostHeld, bytes);
        return bytes <= budget;
    }

    TableMetadata metadata() {
        return TableMetadata.newTableMetadata(
                schema, spec, order, root.resolve("table").toString(), properties);
    }

    FileLayout layout(TableMetadata metadata) {
        return FileLayout.of(
                "shop.orders",
                metadata,
                io,
                LocationProviders.locationsFor(metadata.location(), metadata.properties()),
                new WriteOptions(compression, targetFileSize, root.resolve("spill")));
    }

    DataFileWriter writer() {
        return new DataFileWriter(layout(metadata()), this);
    }

    void feed(DataFileWriter writer, List<Record> rows, int blockRows) {
        RowBlock block = RowBlock.of(schema);
        for (int from = 0; from < rows.size(); from += blockRows) {
            writer.write(Shredder.fill(block, schema, rows.subList(from, Math.min(rows.size(), from + blockRows))));
        }
    }

    List<DataFile> write(List<Record> rows, int blockRows) {
        DataFileWriter writer = writer();
        feed(writer, rows, blockRows);
        return writer.finish();
    }

    Record row(Object... values) {
        Record row = GenericRecord.create(schema);
        for (int i = 0; i < values.length; i++) {
            row.set(i, values[i]);
        }
        return row;
    }

    List<Record> read(List<DataFile> files) {
        return files.stream().flatMap(file -> read(file).stream()).toList();
    }

    List<Record> read(DataFile file) {
        return read(file, Expressions.alwaysTrue());
    }

    /** The rows of the row groups that the filter does not rule out. */
    List<Record> read(DataFile file, Expression filter) {
        List<Record> rows = new ArrayList<>();
        try (CloseableIterable<Record> reader = Parquet.read(io.newInputFile(file.location()))
                .project(schema)
                .filter(filter)
                .createReaderFunc(type -> InternalReader.create(schema, type))
                .build()) {
            reader.forEach(rows::add);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return rows;
    }

    ParquetFileReader open(DataFile file) throws IOException {
        return ParquetFileReader.open(new LocalInputFile(Path.of(file.location())));
    }

    /** The same rows, from Iceberg's own writer. */
    DataFile reference(List<Record> rows) throws IOException {
        String location = root.resolve(UUID.randomUUID() + ".parquet").toString();
        FileAppender<Record> appender = Parquet.write(org.apache.iceberg.Files.localOutput(location))
                .schema(schema)
                .setAll(metadata().properties())
                .metricsConfig(MetricsConfig.from(properties, schema, order))
                .createWriterFunc(type -> InternalWriter.createWriter(schema, type))
                .build();
        try (appender) {
            appender.addAll(rows);
        }
        return DataFiles.builder(PartitionSpec.unpartitioned())
                .withPath(location)
                .withFileSizeInBytes(appender.length())
                .withMetrics(appender.metrics())
                .build();
    }

    List<Path> filesUnder(String folder) {
        return Lake.temporaryFiles(root.resolve(folder), ProcessHandle.current().pid());
    }

    /** The rows in a form whose equality is that of their values. */
    static List<Object> plain(List<?> rows) {
        return rows.stream().map(TableFixture::plainValue).toList();
    }

    static Object plainValue(Object value) {
        if (value instanceof StructLike row) {
            return plain(IntStream.range(0, row.size())
                    .mapToObj(i -> row.get(i, Object.class))
                    .toList());
        } else if (value instanceof List<?> list) {
            return plain(list);
        } else if (value instanceof Map<?, ?> map) {
            return List.of(plain(new ArrayList<>(map.keySet())), plain(new ArrayList<>(map.values())));
        } else if (value instanceof Variant variant) {
            return List.of(
                    ByteBuffer.wrap(Shredder.metadataBytes(variant)), ByteBuffer.wrap(Shredder.valueBytes(variant)));
        }
        return value;
    }
}
