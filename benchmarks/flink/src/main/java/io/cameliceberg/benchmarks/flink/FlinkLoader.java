package io.cameliceberg.benchmarks.flink;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.formats.common.TimestampFormat;
import org.apache.flink.formats.json.JsonParserRowDataDeserializationSchema;
import org.apache.flink.formats.json.debezium.DebeziumJsonDeserializationSchema;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.flink.sink.RowDataTaskWriterFactory;
import org.apache.iceberg.io.TaskWriter;
import org.apache.iceberg.io.WriteResult;
import org.apache.iceberg.jdbc.JdbcCatalog;

/**
 * The write path of Iceberg's Flink sink: Flink's JSON format, then the sink's own writer. It pays for no cluster,
 * serialization or checkpoint, so a real job costs more. {@code LoaderProcess} describes the lines that come in and go out.
 */
public final class FlinkLoader {
    private FlinkLoader() {}

    public static void main(String[] args) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        String warehouse;
        while ((warehouse = requests.readLine()) != null) {
            try (JdbcCatalog catalog = new JdbcCatalog()) {
                catalog.initialize(
                        "default",
                        Map.of(
                                "uri",
                                "jdbc:sqlite:" + warehouse + "/catalog.db",
                                "warehouse",
                                warehouse,
                                "io-impl",
                                "io.cameliceberg.internal.storage.LocalFileIO"));
                Table table = catalog.loadTable(TableIdentifier.of("bench", "rows"));
                DeserializationSchema<RowData> json = format(table);
                json.open(null);
                System.gc();
                System.out.println(0);
                try (Stream<Path> files = Files.walk(Path.of(requests.readLine()))) {
                    for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                        load(file, json, table);
                    }
                }
                System.out.println(0);
                requests.readLine();
            }
            System.out.println(0);
        }
    }

    /** A table with keys gets Debezium's events, as upserts. */
    private static boolean hasKeys(Table table) {
        return !table.schema().identifierFieldIds().isEmpty();
    }

    private static DeserializationSchema<RowData> format(Table table) {
        RowType type = FlinkSchemaUtil.convert(table.schema());
        TypeInformation<RowData> rows = TypeInformation.of(RowData.class);
        return hasKeys(table)
                ? new DebeziumJsonDeserializationSchema(
                        DataTypes.of(type), List.of(), rows, false, false, TimestampFormat.ISO_8601)
                : new JsonParserRowDataDeserializationSchema(type, rows, false, false, TimestampFormat.ISO_8601);
    }

    /** One checkpoint's work. */
    private static void load(Path input, DeserializationSchema<RowData> json, Table table) throws IOException {
        RowDataTaskWriterFactory writers = new RowDataTaskWriterFactory(
                table,
                FlinkSchemaUtil.convert(table.schema()),
                TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT,
                FileFormat.PARQUET,
                table.properties(),
                table.schema().identifierFieldIds(),
                hasKeys(table));
        writers.initialize(0, 0);
        List<RowData> rows = new ArrayList<>();
        Collector<RowData> collector = new ListCollector<>(rows);
        // In Latin-1 a line's bytes are only copied, as from Kafka.
        try (TaskWriter<RowData> writer = writers.create();
                BufferedReader lines = Files.newBufferedReader(input, ISO_8859_1)) {
            String line;
            while ((line = lines.readLine()) != null) {
                json.deserialize(line.getBytes(ISO_8859_1), collector);
                for (RowData row : rows) {
                    writer.write(row);
                }
                rows.clear();
            }
            commit(writer.complete(), table);
        }
    }

    private static void commit(WriteResult files, Table table) {
        if (hasKeys(table)) {
            RowDelta delta = table.newRowDelta();
            List.of(files.dataFiles()).forEach(delta::addRows);
            List.of(files.deleteFiles()).forEach(delta::addDeletes);
            delta.commit();
        } else {
            AppendFiles append = table.newAppend();
            List.of(files.dataFiles()).forEach(append::appendFile);
            append.commit();
        }
    }
}
