package io.cameliceberg.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/** A Parquet file that knows nothing of Iceberg, and is added to a table as a migration does it. */
public final class AddedFile {
    private final MessageType schema;
    private final List<Group> rows = new ArrayList<>();
    private int rowsPerGroup = Integer.MAX_VALUE;
    private boolean indexed;
    private boolean bounds;
    private Consumer<ExampleParquetWriter.Builder> settings = builder -> {};

    /** @param fields as parquet-java prints them */
    public AddedFile(String fields) {
        this.schema = MessageTypeParser.parseMessageType("message added {" + fields + "}");
    }

    /** Adds a row, for the caller to fill. */
    public Group row() {
        rows.add(new SimpleGroup(schema));
        return rows.get(rows.size() - 1);
    }

    /** Sets a field to a value of its physical type, or leaves it null. */
    public static Group set(Group group, String field, Object value) {
        if (value instanceof Integer number) {
            group.add(field, number);
        } else if (value instanceof Long number) {
            group.add(field, number);
        } else if (value instanceof Float number) {
            group.add(field, number);
        } else if (value instanceof Double number) {
            group.add(field, number);
        } else if (value instanceof Boolean truth) {
            group.add(field, truth);
        } else if (value instanceof String text) {
            group.add(field, text);
        } else if (value != null) {
            group.add(field, (Binary) value);
        }
        return group;
    }

    public AddedFile rowsPerGroup(int count) {
        rowsPerGroup = count;
        return this;
    }

    /** Chooses such things as the codec, the encodings and the size of pages. */
    public AddedFile with(Consumer<ExampleParquetWriter.Builder> writerSettings) {
        settings = writerSettings;
        return this;
    }

    public AddedFile withDictionariesAndBloomFilters() {
        indexed = true;
        return this;
    }

    /** Copies the footer's statistics to the manifest, as Spark's {@code add_files} does. */
    public AddedFile withBounds() {
        bounds = true;
        return this;
    }

    /** Gives the table a name mapping, and the file. */
    public DataFile addTo(Table table) {
        table.updateProperties()
                .set(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(MappingUtil.create(table.schema())))
                .commit();
        return addUnmappedTo(table);
    }

    public DataFile addUnmappedTo(Table table) {
        String location =
                write(Path.of(table.location().replaceFirst("^file:", ""))).toString();
        DataFiles.Builder builder = DataFiles.builder(table.spec())
                .withInputFile(table.io().newInputFile(location))
                .withRecordCount(rows.size());
        if (bounds) {
            builder.withMetrics(ParquetUtil.fileMetrics(
                    table.io().newInputFile(location), MetricsConfig.getDefault(), MappingUtil.create(table.schema())));
        }
        DataFile file = builder.build();
        table.newAppend().appendFile(file).commit();
        return file;
    }

    /** The file, to be sent as a body. */
    public byte[] bytes(Path folder) throws IOException {
        Path file = write(folder);
        byte[] bytes = Files.readAllBytes(file);
        Files.delete(file);
        return bytes;
    }

    public Path write(Path folder) {
        Path path = folder.resolve("added-" + UUID.randomUUID() + ".parquet");
        try {
            Files.createDirectories(folder);
            ExampleParquetWriter.Builder builder = ExampleParquetWriter.builder(new LocalOutputFile(path))
                    .withConf(new PlainParquetConfiguration())
                    .withType(schema)
                    .withRowGroupRowCountLimit(rowsPerGroup)
                    .withDictionaryEncoding(indexed)
                    .withBloomFilterEnabled(indexed)
                    .withMaxBloomFilterBytes(1024);
            settings.accept(builder);
            try (ParquetWriter<Group> writer = builder.build()) {
                for (Group row : rows) {
                    writer.write(row);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return path;
    }
}
