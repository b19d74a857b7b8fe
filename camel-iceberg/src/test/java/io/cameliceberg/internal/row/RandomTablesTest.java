package io.cameliceberg.internal.row;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.RandomTable;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.parquet.Parquet;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random nested schemas and rows, as JSON and as maps, come back the same and with the metrics of Iceberg's writer. */
class RandomTablesTest extends LakeTest {
    private static final int ROWS = 1500;

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void readsBackWhatWasWritten(long seed) throws IOException {
        RandomTable random = new RandomTable(new Random(seed * 7919));
        List<Record> rows = Stream.generate(random::row).limit(ROWS).toList();
        List<Object> maps = rows.stream().map(random::asMaps).toList();
        ObjectMapper json = JsonMapper.builder()
                .addModule(new SimpleModule().addSerializer(Temporal.class, ToStringSerializer.instance))
                .configure(JsonWriteFeature.ESCAPE_NON_ASCII, seed % 2 == 0)
                .build();
        lake.component.setMaxBufferBytes(seed % 3 == 0 ? "2MiB" : "64MiB");

        for (Object body : List.of(maps, json.writeValueAsBytes(maps))) {
            String name = body instanceof byte[] ? "ns.json" : "ns.maps";
            Table table = lake.create(name, random.schema, 3);
            table.updateProperties()
                    .set("write.parquet.page-size-bytes", "1024")
                    .set("write.parquet.page-row-limit", "100")
                    .set("write.parquet.dict-size-bytes", "1024")
                    .set("write.parquet.row-group-size-bytes", "2048")
                    .commit();

            lake.write("iceberg:" + name, body);

            table.refresh();
            List<Record> read = Tables.records(table);
            assertThat(read.stream().map(Tables::show).toList())
                    .isEqualTo(rows.stream().map(Tables::show).toList());
            assertThat(Tables.files(table)).singleElement().satisfies(file -> assertMetrics(file, table, rows));
        }
    }

    private static void assertMetrics(DataFile file, Table table, List<Record> rows) throws IOException {
        FileAppender<Record> reference = Parquet.write(new InMemoryOutputFile())
                .forTable(table)
                .createWriterFunc(GenericParquetWriter::create)
                .build();
        try (reference) {
            reference.addAll(rows);
        }
        Metrics expected = reference.metrics();
        assertThat(file.splitOffsets()).as("row groups").hasSizeGreaterThan(1);
        assertThat(file.recordCount()).isEqualTo(expected.recordCount());
        assertThat(file.valueCounts()).isEqualTo(expected.valueCounts());
        assertThat(file.nullValueCounts()).isEqualTo(expected.nullValueCounts());
        assertThat(file.nanValueCounts()).isEqualTo(expected.nanValueCounts());
        assertThat(file.lowerBounds()).isEqualTo(expected.lowerBounds());
        assertThat(file.upperBounds()).isEqualTo(expected.upperBounds());
        assertThat(file.columnSizes().keySet()).isEqualTo(expected.columnSizes().keySet());
    }
}
