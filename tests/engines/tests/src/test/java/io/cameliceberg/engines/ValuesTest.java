package io.cameliceberg.engines;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The engines read the values that were sent. A type that one of them cannot read has a table of its own. */
@WithEngines
class ValuesTest {
    private static final String PRIMITIVE_COLUMNS = "id long not null, b boolean, i int, l long, f float, d double,"
            + " d9 decimal(9,2), d18 decimal(18,4), d38 decimal(38,10), day date, ts timestamp, tz timestamptz,"
            + " s string, u uuid, bin binary, fix fixed[3]";
    private static final String PRIMITIVES = """
            {"id":1,"b":true,"i":2147483647,"l":9223372036854775807,"f":3.4028234663852886E38,
             "d":1.7976931348623157E308,"d9":"9999999.99","d18":"99999999999999.9999",
             "d38":"9999999999999999999999999999.9999999999","day":"9999-12-31","ts":"9999-12-31T23:59:59.999999",
             "tz":"9999-12-31T23:59:59.999999Z","s":"東京 \\ud83d\\ude00 \\"\\\\\\n\\u0000",
             "u":"ffffffff-ffff-4fff-bfff-fffffffffffe","bin":"/wCA","fix":"////"}
            {"id":2,"b":false,"i":-2147483648,"l":-9223372036854775808,"f":-0.0,"d":4.9E-324,"d9":"-9999999.99",
             "d18":"-0.0001","d38":"-9999999999999999999999999999.9999999999","day":"0001-01-01",
             "ts":"1582-10-10T00:00:00.000000","tz":"1969-12-31T23:59:59.999999Z","s":"",
             "u":"00000000-0000-0000-0000-000000000001","bin":"","fix":"AAAA"}
            {"id":3}
            {"id":4,"f":"NaN","d":"-Infinity","d9":"0.00","d38":"-0.0000000001"}
            {"id":5,"f":"Infinity","d":"NaN"}
            """;

    @ParameterizedTest
    @ValueSource(strings = {"2", "3"})
    void primitivesKeepTheirExtremes(String version, Lake lake) {
        String table = lake.create(Map.of("columns", PRIMITIVE_COLUMNS, "formatVersion", version), PRIMITIVES);

        lake.assertHolds(table, PRIMITIVES);
        assertThat(lake.sql("show tblproperties " + table + " ('format-version')")
                        .rows())
                .map(row -> row.get("value").asText())
                .containsExactly(version);
    }

    @ParameterizedTest
    @ValueSource(strings = {"uncompressed", "snappy", "gzip", "lz4", "zstd"})
    void everyCodecIsRead(String codec, Lake lake) {
        // Repeated, so that the columns get dictionaries and there is something to compress.
        String rows = PRIMITIVES.repeat(40);

        lake.assertHolds(lake.create(Map.of("columns", PRIMITIVE_COLUMNS, "compression", codec), rows), rows);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2", "3"})
    void nestedValuesKeepNullsAndEmptiesApart(String version, Lake lake) {
        String columns = "id long, grid list<list<int>>, items list<struct<sku: string not null, tags: list<string>>>,"
                + " attrs map<string, list<decimal(5,1)>>, byDay map<date, int>, a struct<b: struct<at: timestamptz>>";
        String rows = """
                {"id":1,"grid":[[1,null],[],null,[2]],"items":[{"sku":"x","tags":["p",null]},null,{"sku":"y"}],
                 "attrs":{"k":["1.5",null],"":[],"none":null},"byDay":{"2026-03-01":1,"1969-12-31":null},
                 "a":{"b":{"at":"2026-03-01T00:00:00.000001Z"}}}
                {"id":2,"grid":[],"items":[],"attrs":{},"byDay":{},"a":{"b":{}}}
                {"id":3,"items":[{"sku":"z","tags":[]}],"a":{}}
                {"id":4,"items":[]}
                """;

        lake.assertHolds(lake.create(Map.of("columns", columns, "formatVersion", version), rows), rows);
    }

    @Test
    void rowsAreReadAcrossPagesDictionariesAndRowGroups(Lake lake) {
        StringBuilder rows = new StringBuilder();
        for (int id = 0; id < 6000; id++) {
            // At first few distinct values, then too many for a dictionary.
            int value = id % 3000 < 1000 ? id % 5 : id;
            rows.append("{\"id\":" + id + (id % 7 == 0 ? "" : ",\"s\":\"value " + value + "\"") + ",\"l\":["
                    + (value + ".5,").repeat(id % 4) + "0.25]}\n");
        }
        String table = lake.create(
                Map.of(
                        "tableProperty.write.parquet.page-size-bytes", "1024",
                        "tableProperty.write.parquet.dict-size-bytes", "1024",
                        "tableProperty.write.parquet.row-group-size-bytes", "32768"),
                rows.toString());

        Lake.inEachEngine(engine -> assertThat(lake.scan(engine, table).rows().stream()
                        .sorted(Comparator.comparingInt(row -> row.get("id").asInt()))
                        .toList())
                .isEqualTo(Rows.parse(rows.toString())));
    }

    @Test
    void oddColumnNamesAreKept(Lake lake) {
        String rows = """
                {"a.b":1,"with space":"x","größe":2.5,"名前":true,"1st":3,"a-b/c":4,"x`y":5,"select":6,"MixedCase":7,
                 "in ner":{"d.e":"f","%":[8]}}
                """;

        lake.assertHolds(lake.create(Map.of(), rows), rows);
    }

    /** PyIceberg reads such a list as empty, whoever wrote it. */
    @Test
    void sparkReadsANullListOfStructs(Lake lake) {
        String rows = "{\"id\":1} {\"id\":2,\"items\":[]} {\"id\":3,\"items\":[{\"n\":1}]}";

        lake.assertHolds(Engine.SPARK, lake.create(Map.of("columns", "items list<struct<n: int>>"), rows), rows);
    }

    @Test
    void sparkReadsVariants(Lake lake) {
        String rows = """
                {"id":1,"v":{"b":[1,2.5,"x",null,{"c":true}],"a":-9007199254740993,"é":{}}}
                {"id":2,"v":"%s"}
                {"id":3,"v":[]}
                {"id":4,"v":false}
                {"id":5}
                """.formatted("long text ".repeat(40));

        lake.assertHolds(Engine.SPARK, lake.create(Map.of("columns", "v variant", "formatVersion", "3"), rows), rows);
    }

    @Test
    void pyIcebergReadsTimesAndNanoseconds(Lake lake) {
        String columns = "t time, ts timestamp_ns, tz timestamptz_ns";
        String rows = """
                {"id":1,"t":"23:59:59.999999","ts":"2026-03-01T09:15:02.123456789","tz":"2262-01-01T00:00:00.000000001Z"}
                {"id":2,"t":"00:00:00.000000","ts":"1969-12-31T23:59:59.999999999","tz":"1678-01-01T00:00:00.999999999Z"}
                {"id":3}
                """;

        lake.assertHolds(Engine.PYICEBERG, lake.create(Map.of("columns", columns, "formatVersion", "3"), rows), rows);
    }
}
