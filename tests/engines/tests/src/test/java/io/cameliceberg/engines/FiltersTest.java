package io.cameliceberg.engines;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Engines skip files by the partition values and column bounds that the writer recorded, so a wrong one loses rows
 * without a word. Each filter must give exactly its rows, from fewer files than the table has.
 */
@WithEngines
class FiltersTest {
    private static final String COLUMNS = "id long, b boolean, i int, l long, f float, d double, small decimal(9,2),"
            + " big decimal(30,2), day date, ts timestamp, tz timestamptz, s string, odd string, shop.city string";

    /** Most columns rise with the id, and cross zero, the epoch or the end of an hour, day, month and year. */
    private static final List<JsonNode> ROWS = Rows.parse("""
            {"id":0,"b":false,"i":-11,"l":-5000000000,"f":-2.5,"d":-1.0E300,"small":"-10.01",
             "big":"-100000000000000000000.00","day":"1968-12-31","ts":"1969-12-31T22:59:59.999999",
             "tz":"1969-12-31T22:59:59.999999Z","s":"Austin","odd":"../up","shop":{"city":"Austin"}}
            {"id":1,"b":false,"i":-1,"l":-1,"f":-0.5,"d":-0.5,"small":"-0.01","big":"-0.01","day":"1969-12-31",
             "ts":"1969-12-31T23:59:59.999999","tz":"1969-12-31T23:59:59.999999Z","s":"Leeds","odd":"a/b=c",
             "shop":{"city":"Leeds"}}
            {"id":2,"b":true,"i":0,"l":0,"f":0.0,"d":0.0,"small":"0.00","big":"0.00","day":"1970-01-01",
             "ts":"1970-01-01T00:00:00.000000","tz":"1970-01-01T00:00:00.000000Z",
             "s":"longer than sixteen characters 1","odd":"50% + more?#","shop":{"city":"München"}}
            {"id":3,"b":true,"i":9,"l":9,"f":0.5,"d":0.5,"small":"1.27","big":"1.28","day":"2025-12-31",
             "ts":"2025-12-31T23:59:59.999999","tz":"2025-12-31T23:59:59.999999Z",
             "s":"longer than sixteen characters 2","odd":"","shop":{"city":"Pune"}}
            {"id":4,"b":true,"i":10,"l":10,"f":1.5,"d":1.5,"small":"2.56","big":"2.56","day":"2026-01-01",
             "ts":"2026-01-01T00:00:00.000000","tz":"2026-01-01T00:00:00.000000Z","s":"Łódź","odd":"null",
             "shop":{"city":"Łódź"}}
            {"id":5,"b":true,"i":2147483647,"l":5000000000,"f":2.5,"d":1.0E300,"small":"9999999.99",
             "big":"100000000000000000000.00","day":"2026-02-01","ts":"2026-02-01T01:00:00.000000",
             "tz":"2026-02-01T01:00:00.000000Z","s":"😀😀 東京","odd":"東京 😀","shop":{"city":"東京"}}
            {"id":6,"shop":{}}
            {"id":7,"f":"NaN","d":"NaN","shop":{}}
            """);

    /** Four files of two rows each. The last has no bounds for f and d, so no filter on those can skip it. */
    private static String unpartitioned = "";

    @BeforeAll
    static void writeFiles(Lake lake) {
        unpartitioned = lake.newTable();
        for (int id = 0; id < ROWS.size(); id += 2) {
            lake.append(unpartitioned, Map.of("columns", COLUMNS), json(ROWS.subList(id, id + 2)));
        }
    }

    @ParameterizedTest(name = "{0}: {1}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            b                    | b = false                                   | 0 1
            i                    | i = -1                                      | 1
            small                | small = -0.01                               | 1
            day                  | day = '1969-12-31'                          | 1
            ts                   | ts = '1969-12-31T23:59:59.999999'           | 1
            tz                   | tz = '2026-01-01T00:00:00+00:00'            | 4
            shop.city            | shop.city = 'Łódź'                          | 4
            odd                  | odd in ('../up', 'a/b=c', '50% + more?#')   | 0 1 2
            odd                  | odd in ('', 'null', '東京 😀')              | 3 4 5
            odd                  | odd is null                                 | 6 7
            year(tz)             | tz >= '2026-01-01T00:00:00+00:00'           | 4 5
            year(day)            | day <= '1969-12-31'                         | 0 1
            month(ts)            | ts = '2025-12-31T23:59:59.999999'           | 3
            month(day)           | day >= '2026-02-01'                         | 5
            day(tz)              | tz < '1970-01-01T00:00:00+00:00'            | 0 1
            day(ts)              | ts = '2026-01-01T00:00:00'                  | 4
            day(day)             | day = '1970-01-01'                          | 2
            hour(tz)             | tz = '1969-12-31T22:59:59.999999+00:00'     | 0
            hour(ts)             | ts >= '2026-01-01T00:00:00'                 | 4 5
            bucket(64, i)        | i in (-11, 0, 2147483647)                   | 0 2 5
            bucket(64, l)        | l in (-5000000000, 9)                       | 0 3
            bucket(64, big)      | big in (-0.01, 1.28)                        | 1 3
            bucket(64, small)    | small in (-10.01, 1.27, 2.56)               | 0 3 4
            bucket(64, day)      | day = '1968-12-31'                          | 0
            bucket(64, tz)       | tz = '1969-12-31T23:59:59.999999+00:00'     | 1
            bucket(64, s)        | s in ('Leeds', '😀😀 東京')                 | 1 5
            truncate(10, i)      | i >= -1 and i <= 9                          | 1 2 3
            truncate(10, l)      | l = -1                                      | 1
            truncate(100, small) | small <= -0.01                              | 0 1
            truncate(1, s)       | s in ('Łódź', '😀😀 東京')                  | 4 5
            truncate(3, s)       | s like 'longer%'                            | 2 3
            void(i), b           | i = 9 and b = true                          | 3
            """)
    void partitionValuesLeadToTheMatchingRows(String spec, String filter, String ids, Lake lake) {
        // Without column metrics, only the partition values can rule a file out.
        String table = lake.create(
                Map.of(
                        "columns", COLUMNS,
                        "partitionSpec", spec,
                        "tableProperty.write.metadata.metrics.default", "none"),
                json(ROWS));
        int files = lake.scan(Engine.PYICEBERG, table).files();

        Lake.inEachEngine(engine -> {
            Scan scan = lake.scan(engine, table, filter);
            assertThat(scan.rows()).as(engine.name()).containsExactlyInAnyOrderElementsOf(rows(ids));
            assertThat(scan.files()).as("files in " + engine).isBetween(1, files - 1);
        });
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            b = false                                   | 0 1   | 1
            i <= -11                                    | 0     | 1
            i >= 9 and i <= 10                          | 3 4   | 2
            l >= 5000000000                             | 5     | 1
            l < 0                                       | 0 1   | 1
            f <= -0.5                                   | 0 1   | 2
            d >= 0.5 and d <= 1.5                       | 3 4   | 3
            small = 1.27                                | 3     | 1
            small < 0.00                                | 0 1   | 1
            big >= 1.28                                 | 3 4 5 | 2
            big <= -0.01                                | 0 1   | 1
            day = '1969-12-31'                          | 1     | 1
            ts >= '2026-01-01T00:00:00'                 | 4 5   | 1
            tz <= '1969-12-31T23:59:59.999999+00:00'    | 0 1   | 1
            s = 'longer than sixteen characters 2'      | 3     | 1
            s >= 'Łódź'                                 | 4 5   | 1
            s = '😀😀 東京'                             | 5     | 1
            shop.city = 'Pune'                          | 3     | 1
            i is null                                   | 6 7   | 1
            """)
    void columnBoundsLeadToTheMatchingRows(String filter, String ids, int files, Lake lake) {
        Lake.inEachEngine(engine -> {
            Scan scan = lake.scan(engine, unpartitioned, filter);
            assertThat(scan.rows()).as(engine.name()).containsExactlyInAnyOrderElementsOf(rows(ids));
            assertThat(scan.files()).as("files in " + engine).isEqualTo(files);
        });
    }

    private static List<JsonNode> rows(String ids) {
        return Stream.of(ids.split(" "))
                .map(id -> ROWS.get(Integer.parseInt(id)))
                .toList();
    }

    private static String json(List<JsonNode> rows) {
        return rows.stream().map(JsonNode::toString).collect(joining("\n"));
    }
}
