package io.cameliceberg.internal.operation.upsert;

import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Replies.ids;
import static io.cameliceberg.testing.Replies.map;
import static io.cameliceberg.testing.Replies.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Rewrites;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.DataWriter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rows that Iceberg's own library fails on, misplaces or brings back. */
class StoredRowsTest extends LakeTest {
    private static final String TABLE = "iceberg:ns.t?operation=";

    private Exchange read(String filter) {
        return lake.send(TABLE + "read&filter=" + filter, null);
    }

    private static Map<String, Object> rowWithReservedNames(long id, String value) {
        Map<String, Object> row = new LinkedHashMap<>(Map.of("id", id));
        for (String name : "_pos _file _deleted _partition _spec_id _row_id _last_updated_sequence_number pos file_path"
                .split(" ")) {
            row.put(name, value);
        }
        return row;
    }

    @ParameterizedTest
    @CsvSource({"2, position", "3, position", "2, equality"})
    void aColumnMayHaveTheNameOfAMetadataColumn(int version, String deleteMode) {
        String upsert = CREATE + "&operation=upsert&keys=id&formatVersion=" + version + "&deleteMode=" + deleteMode;
        lake.write(
                upsert,
                List.of(rowWithReservedNames(1, "a"), rowWithReservedNames(2, "b"), rowWithReservedNames(3, "x")));
        lake.write(upsert, rowWithReservedNames(1, "c"));
        List<Map<String, Object>> expected = List.of(rowWithReservedNames(1, "c"), rowWithReservedNames(2, "b"));

        assertThat(rows(read("_pos != 'x'"))).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(map(lake.send(TABLE + "describe", null))).containsEntry("rowCount", 3L);
        lake.write(TABLE + "overwrite&allowEmpty=true&filter=_row_id = 'x'", "[]");
        lake.write(TABLE + "compact", null);
        assertThat(Tables.files(lake.table("ns.t"))).hasSize(1);
        assertThat(rows(read("id > 0"))).containsExactlyInAnyOrderElementsOf(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            k binary           | k   | 'AQ=='  | 'Ag=='  | 'Aw=='
            k fixed(1)         | k   | 'AQ=='  | 'Ag=='  | 'Aw=='
            k struct<n long>   | k.n | {'n':1} | {'n':4294967296} | {'n':3}
            """)
    void appliesEveryKeyOfAnEqualityDelete(String column, String key, String one, String two, String kept) {
        String upsert = CREATE + "&operation=upsert&deleteMode=equality&keys=" + key + "&columns=id long, " + column;
        lake.write(upsert, json("{'id':1,'k':%s} {'id':2,'k':%s} {'id':3,'k':%s}".formatted(one, two, kept)));
        lake.write(upsert, json("{'id':4,'k':%s} {'id':5,'k':%s}".formatted(one, two)));

        assertThat(ids(read("id > 0"))).containsExactlyInAnyOrder(3L, 4L, 5L);
        lake.write(TABLE + "compact", null);
        assertThat(lake.ids("ns.t")).containsExactly(3L, 4L, 5L);
    }

    /** Iceberg's Java puts the last tick of a period's first second in the period before, if that is before 1970. */
    @ParameterizedTest
    @CsvSource({
        "hour, timestamptz, 1969-12-31T23, 999999, -1",
        "day, timestamptz, 1969-12-31T00, 999999, -1",
        "month, timestamptz, 1969-12-01T00, 999999, -1",
        "year, timestamptz, 1950-01-01T00, 999999, -20",
        "day, timestamptz_ns, 1969-12-31T00, 999999999, -1"
    })
    void findsARowThatJavaHasPutInThePartitionBefore(String unit, String type, String hour, String tick, int period)
            throws IOException {
        String start = hour + ":00:00Z";
        String edge = hour + ":00:00." + tick + "Z";
        String earlier = OffsetDateTime.parse(start).minusSeconds(5).toString();
        lake.write(
                CREATE + "&formatVersion=3&columns=id long, ts " + type + "&partitionSpec=" + unit + "(ts)",
                Map.of("id", 1, "ts", edge));
        assertThat(Tables.files(lake.table("ns.t")).get(0).partition().get(0, Integer.class))
                .as("our row is where the specification puts it")
                .isEqualTo(period);
        appendAsJava(2, edge);

        for (String filter : List.of("ts >= '" + start, "ts > '" + start, "ts = '" + edge, "ts <= '" + edge)) {
            assertThat(ids(read(filter + "'"))).as(filter).containsExactlyInAnyOrder(1L, 2L);
        }
        lake.write(TABLE + "overwrite&filter=ts < '" + start + "'", Map.of("id", 3, "ts", earlier));
        lake.write(TABLE + "overwritePartitions", Map.of("id", 4, "ts", earlier));
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 4L);

        lake.write(TABLE + "upsert&keys=ts", Map.of("id", 5, "ts", edge));
        assertThat(lake.ids("ns.t")).containsExactly(4L, 5L);
        appendAsJava(6, edge);
        lake.write(TABLE + "overwritePartitions", Map.of("id", 7, "ts", start));
        assertThat(lake.ids("ns.t")).containsExactly(4L, 7L);
        appendAsJava(8, edge);
        lake.write(TABLE + "overwrite&filter=ts >= '" + start + "'", Map.of("id", 9, "ts", edge));
        assertThat(lake.ids("ns.t")).containsExactly(4L, 9L);
    }

    private void appendAsJava(long id, String time) throws IOException {
        Table table = lake.table("ns.t");
        Record row = GenericRecord.create(table.schema()).copy("id", id, "ts", OffsetDateTime.parse(time));
        PartitionKey partition = new PartitionKey(table.spec(), table.schema());
        partition.partition(new InternalRecordWrapper(table.schema().asStruct()).wrap(row));
        DataWriter<Record> writer = new GenericFileWriterFactory.Builder(table)
                .build()
                .newDataWriter(Rewrites.newFile(table, "parquet"), table.spec(), partition);
        writer.write(row);
        writer.close();
        table.newAppend().appendFile(writer.toDataFile()).commit();
    }
}
