package io.cameliceberg.benchmarks;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.Files;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;

/** The form in which the contenders get a workload's rows. The rows are made as JSON Lines, and tables are checked against those. */
enum FileFormat {
    JSON,
    CSV,
    /** As Iceberg's own writer makes it, compressed with Snappy as most are. */
    PARQUET;

    /** Whether the contender can load it. The sinks take only records. */
    boolean suits(Contender contender) {
        return this == JSON || contender == Contender.CAMEL_ICEBERG || !contender.runsInAJvm();
    }

    /** Returns a file of this format with the same rows, beside the given one. */
    Path convert(Path jsonLines, Schema schema) throws IOException {
        if (this == JSON) {
            return jsonLines;
        }
        Path file = jsonLines.resolveSibling(jsonLines.getFileName() + (this == CSV ? ".csv" : ".parquet"));
        try (MappingIterator<JsonNode> rows =
                new ObjectMapper().readerFor(JsonNode.class).readValues(jsonLines.toFile())) {
            if (this == CSV) {
                writeCsv(rows, schema, file);
            } else {
                writeParquet(rows, schema, file);
            }
        }
        return file;
    }

    private static void writeCsv(MappingIterator<JsonNode> rows, Schema schema, Path file) throws IOException {
        List<String> headings =
                schema.columns().stream().map(Types.NestedField::name).toList();
        try (CsvWriter csv = CsvWriter.builder().lineDelimiter(LineDelimiter.LF).build(file)) {
            csv.writeRecord(headings);
            rows.forEachRemaining(row -> csv.writeRecord(
                    headings.stream().map(name -> row.path(name).asText()).toList()));
        }
    }

    private static void writeParquet(MappingIterator<JsonNode> rows, Schema schema, Path file) throws IOException {
        try (FileAppender<Record> parquet = Parquet.write(Files.localOutput(file.toFile()))
                .schema(schema)
                .createWriterFunc(GenericParquetWriter::create)
                .set(TableProperties.PARQUET_COMPRESSION, "snappy")
                .overwrite()
                .build()) {
            rows.forEachRemaining(row -> parquet.add(JsonRecords.of(row, schema.asStruct())));
        }
    }
}
