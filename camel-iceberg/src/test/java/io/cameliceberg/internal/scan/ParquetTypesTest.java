package io.cameliceberg.internal.scan;

import static io.cameliceberg.testing.AddedFile.set;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Replies.ids;
import static io.cameliceberg.testing.Replies.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.AddedFile;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each Parquet type that can stand under a column, through reads, filters, key look-ups and compaction. */
class ParquetTypesTest extends LakeTest {
    private static final String TABLE = "iceberg:ns.t?operation=";
    private static final long JUNE = 1_717_243_200L;
    private static final String FIXED = "fixed_len_byte_array";

    /** Enough for the writer to keep a dictionary. */
    private static final int COPIES = 8;

    /** The column's type, the file's, two stored values, and those values as they read, the lesser first. */
    static Stream<Arguments> readable() {
        return Stream.concat(numbers(), Stream.concat(times(), bytes()));
    }

    private static Stream<Arguments> numbers() {
        return Stream.of(
                arguments("boolean", "boolean %s", false, true, "false true"),
                arguments("int", "int32 %s (INTEGER(8,true))", -128, 127, "-128 127"),
                arguments("int", "int32 %s (INTEGER(8,false))", 1, 255, "1 255"),
                arguments("long", "int32 %s (INTEGER(16,false))", 1, 65535, "1 65535"),
                arguments("int", "int32 %s (INTEGER(32,false))", 1, Integer.MAX_VALUE, "1 2147483647"),
                arguments("long", "int32 %s (INTEGER(32,false))", 5, -1062731519, "5 3232235777"),
                arguments("long", "int64 %s (INTEGER(64,false))", 5L, Long.MAX_VALUE, "5 9223372036854775807"),
                arguments("decimal(20,0)", "int64 %s (INTEGER(64,false))", 5L, -1L, "5 18446744073709551615"),
                arguments("long", "int32 %s", -7, 7, "-7 7"),
                arguments("int", "int64 %s", -7L, 7L, "-7 7"),
                arguments("float", FIXED + "(2) %s (FLOAT16)", hex("00c1"), hex("0100"), "-2.5 5.9604645E-8"),
                arguments("double", FIXED + "(2) %s (FLOAT16)", hex("003c"), hex("ff7b"), "1.0 65504.0"),
                arguments("double", "float %s", 0.1f, 2f, "0.10000000149011612 2.0"),
                arguments("float", "double %s", -0.5, 2.0, "-0.5 2.0"),
                arguments("decimal(30,2)", "int32 %s (DECIMAL(4,2))", -150, 9999, "-1.50 99.99"),
                arguments("decimal(12,3)", "int64 %s (DECIMAL(10,1))", -15L, 25L, "-1.500 2.500"),
                arguments("decimal(9,2)", "binary %s (DECIMAL(9,2))", hex("ff"), hex("0100"), "-0.01 2.56"),
                arguments(
                        "decimal(9,2)",
                        FIXED + "(5) %s (DECIMAL(9,2))",
                        hex("ffffffffff"),
                        hex("0000000100"),
                        "-0.01 2.56"),
                arguments("decimal(20,2)", FIXED + "(2) %s (DECIMAL(4,2))", hex("ffff"), hex("0100"), "-0.01 2.56"));
    }

    private static Stream<Arguments> times() {
        String local = "1969-12-31T23:59:59.999 2024-06-01T12:00";
        String zoned = "1969-12-31T23:59:59.999Z 2024-06-01T12:00Z";
        Binary before = int96(-1, 86_399_999_000_000L);
        Binary june = int96(19875, 43_200_000_000_000L);
        return Stream.of(
                arguments("timestamp", "int32 %s (DATE)", -1, 1, "1969-12-31T00:00 1970-01-02T00:00"),
                arguments("time", "int32 %s (TIME(MILLIS,true))", 1, 3_600_000, "00:00:00.001 01:00"),
                arguments("time", "int64 %s (TIME(NANOS,false))", 1000L, 3_600_000_000_000L, "00:00:00.000001 01:00"),
                arguments("timestamptz", "int64 %s (TIMESTAMP(MILLIS,true))", -1L, JUNE * 1000, zoned),
                arguments("timestamp", "int64 %s (TIMESTAMP(MILLIS,false))", -1L, JUNE * 1000, local),
                arguments("timestamp", "int64 %s (TIMESTAMP(MICROS,true))", -1000L, JUNE * 1_000_000, local),
                arguments("timestamptz", "int64 %s (TIMESTAMP(MICROS,false))", -1000L, JUNE * 1_000_000, zoned),
                arguments("timestamptz", "int64 %s (TIMESTAMP(NANOS,true))", -1_000_000L, JUNE * 1_000_000_000, zoned),
                arguments("timestamp_ns", "int64 %s (TIMESTAMP(MILLIS,false))", -1L, JUNE * 1000, local),
                arguments("timestamptz_ns", "int64 %s (TIMESTAMP(MICROS,true))", -1000L, JUNE * 1_000_000, zoned),
                arguments("timestamp", "int96 %s", before, june, local),
                arguments("timestamptz", "int96 %s", int96(-719_162, 0), june, "0001-01-01T00:00Z 2024-06-01T12:00Z"),
                arguments(
                        "timestamptz_ns",
                        "int96 %s",
                        int96(0, 1),
                        june,
                        "1970-01-01T00:00:00.000000001Z 2024-06-01T12:00Z"));
    }

    private static Stream<Arguments> bytes() {
        Binary low = hex("00000000000000000000000000000001");
        Binary high = hex("f0000000000000000000000000000002");
        String uuids = "00000000-0000-0000-0000-000000000001 f0000000-0000-0000-0000-000000000002";
        return Stream.of(
                arguments("string", "binary %s", "a", "é\ufffd", "a é\ufffd"),
                arguments("string", "binary %s (ENUM)", "A", "B", "A B"),
                arguments("string", "binary %s (JSON)", "[]", "{}", "[] {}"),
                arguments("binary", "binary %s (STRING)", "a", "é", "0x61 0xc3a9"),
                arguments("binary", "binary %s (BSON)", hex("05"), hex("ff"), "0x05 0xff"),
                arguments("binary", FIXED + "(1) %s", hex("05"), hex("ff"), "0x05 0xff"),
                arguments("fixed(1)", "binary %s", hex("05"), hex("ff"), "0x05 0xff"),
                arguments("uuid", FIXED + "(16) %s", low, high, uuids),
                arguments(
                        "fixed(16)",
                        FIXED + "(16) %s (UUID)",
                        low,
                        high,
                        "0x00000000000000000000000000000001 0xf0000000000000000000000000000002"));
    }

    @ParameterizedTest(name = "{1} under {0}")
    @MethodSource("readable")
    void readsFiltersFindsAndCompacts(String column, String stored, Object low, Object high, String shown) {
        create(column);
        List<Object> values = Arrays.asList(low, high, null);
        file(stored, values, 1).rowsPerGroup(2).addTo(lake.table("ns.t"));
        file(stored, values, COPIES)
                .rowsPerGroup(COPIES)
                .withDictionariesAndBloomFilters()
                .addTo(lake.table("ns.t"));
        String[] texts = shown.split(" ");
        List<String> expected = List.of(row(1, texts[0]), row(2, texts[1]));

        List<Map<String, Object>> read = rows(lake.send(TABLE + "read&filter=id in (1, 2)", null));
        assertThat(read.stream().map(Tables::show).distinct()).containsExactlyInAnyOrderElementsOf(expected);
        Object first = valueOf(read, 1);
        Object second = valueOf(read, 2);
        assertMatches("v = :#x", first, 1);
        assertMatches("s.v in (:#x)", second, 2);
        assertMatches("v != :#x", first, 2);
        assertMatches("v is null and id > 0", first, 3);
        if (!column.equals("uuid")) {
            assertMatches("v > :#x", first, 2);
            assertMatches("s.v < :#x", second, 1);
        }

        lake.write(TABLE + "delete&keys=v", Map.of("v", second));
        lake.write(TABLE + "compact", null);
        assertThat(Tables.files(lake.table("ns.t"))).hasSize(1);
        assertThat(lake.rows("ns.t"))
                .hasSize(1 + 2 * (1 + COPIES))
                .containsOnly("{id=0}", expected.get(0), "{id=3, s={}, l=[null], m={k=null}}");
    }

    static Stream<Arguments> unreadable() {
        return Stream.of(
                arguments(
                        "int",
                        "int32 %s (INTEGER(32,false))",
                        -1,
                        "4294967295 as INT32 INTEGER(32,false). Widen v to long."),
                arguments("long", "int64 %s (INTEGER(64,false))", -1L, "18446744073709551615"),
                arguments("int", "int64 %s", 1L << 31, "2147483648"),
                arguments("float", "double %s", 0.1, "0.1"),
                arguments("decimal(3,1)", "int32 %s (DECIMAL(9,2))", 125, "1.25"),
                arguments("decimal(3,2)", "int32 %s (DECIMAL(9,2))", 1250, "12.50"),
                arguments("string", "binary %s", hex("61ff"), "UTF-8"),
                arguments("string", "binary %s (STRING)", hex("eda080"), "UTF-8"),
                arguments("fixed(2)", "binary %s", hex("61"), "length 1"),
                arguments("time", "int32 %s (TIME(MILLIS,true))", 86_400_000, "86400000"),
                arguments("timestamp", "int64 %s (TIMESTAMP(MILLIS,true))", Long.MAX_VALUE / 2, "out of range"),
                arguments("timestamp_ns", "int96 %s", int96(-719_162, 0), "out of range"),
                arguments("timestamp", "int64 %s", 5L, "INT64"),
                arguments("long", "int64 %s (TIMESTAMP(MILLIS,true))", 5L, "TIMESTAMP"),
                arguments("long", "binary %s (STRING)", "5", "STRING"),
                arguments("list<int>", "int32 %s", 5, "INT32"));
    }

    @ParameterizedTest(name = "{1} under {0}")
    @MethodSource("unreadable")
    void refusesAValueThatItsColumnCannotHoldAndNeverRewritesIt(
            String column, String stored, Object value, String why) {
        create(column);
        lake.write(CREATE, json("{'id':9}"));
        DataFile added = file(stored, Arrays.asList(value, null), 1).addTo(lake.table("ns.t"));

        for (String operation : List.of("read", "compact", "overwrite&allowEmpty=true&filter=id = 2")) {
            assertThat(lake.refuse(TABLE + operation, "[]", ErrorCode.UNREADABLE_FILE))
                    .contains(added.location() + " of ns.t:", "column v", why);
        }
        assertThat(ids(lake.send(TABLE + "read&select=id", null))).containsExactlyInAnyOrder(0L, 1L, 2L, 9L);
        assertThat(Tables.files(lake.table("ns.t")))
                .as("the other two files are merged")
                .map(DataFile::location)
                .hasSize(2)
                .contains(added.location());
    }

    private void create(String type) {
        lake.write(
                CREATE
                        + "&formatVersion=3&columns=id long, v %1$s, s struct<v %1$s>, l list<%1$s>, m map<string,%1$s>"
                                .formatted(type),
                json("{'id':0}"));
    }

    /** Each value at the top, in a struct, in a list and in a map. The ids count from 1. */
    private static AddedFile file(String type, List<Object> values, int copies) {
        AddedFile file = new AddedFile("""
                required int64 id;
                optional %s;
                optional group s { optional %s; }
                optional group l (LIST) { repeated group list { optional %s; } }
                optional group m (MAP) { repeated group key_value { required binary key (STRING); optional %s; } }
                """.formatted(type, type, type, type).formatted("v", "v", "item", "value"));
        for (int i = 0; i < values.size() * copies; i++) {
            Object value = values.get(i / copies);
            Group row = set(file.row().append("id", i / copies + 1L), "v", value);
            set(row.addGroup("s"), "v", value);
            set(row.addGroup("l").addGroup("list"), "item", value);
            set(row.addGroup("m").addGroup("key_value").append("key", "k"), "value", value);
        }
        return file;
    }

    private static String row(int id, String value) {
        return "{id=" + id + ", v=%1$s, s={v=%1$s}, l=[%1$s], m={k=%1$s}}".formatted(value);
    }

    private static Object valueOf(List<Map<String, Object>> rows, long id) {
        return rows.stream()
                .filter(row -> row.get("id").equals(id))
                .findAny()
                .orElseThrow()
                .get("v");
    }

    private void assertMatches(String filter, Object value, long id) {
        assertThat(ids(lake.send(TABLE + "read&select=id&filter=" + filter, null, Map.of("x", value))))
                .as(filter)
                .hasSize(1 + COPIES)
                .containsOnly(id);
    }

    private static Binary hex(String digits) {
        return Binary.fromConstantByteArray(HexFormat.of().parseHex(digits));
    }

    private static Binary int96(int epochDay, long nanoOfDay) {
        ByteBuffer bytes = ByteBuffer.allocate(12).order(ByteOrder.LITTLE_ENDIAN);
        return Binary.fromConstantByteArray(
                bytes.putLong(nanoOfDay).putInt(epochDay + 2_440_588).array());
    }
}
