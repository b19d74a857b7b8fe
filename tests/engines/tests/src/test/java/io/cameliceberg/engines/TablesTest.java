package io.cameliceberg.engines;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that change, that are sorted, or that another engine made. */
@WithEngines
class TablesTest {
    @Test
    void oldFilesAreReadUnderAnEvolvedSchema(Lake lake) {
        Map<String, String> options = Map.of("columns", "n int, f float, price decimal(4,2)");
        String before = """
                {"n":1,"f":0.5,"price":"12.50","shop":{"id":1},"items":[{"sku":"a"}]}
                """;
        String after = """
                {"n":5000000000,"f":1.0E300,"price":"123456789012.25","shop":{"id":2,"city":"Łódź"},
                 "items":[{"sku":"b","qty":2}],"tags":["new"]}
                """;
        String table = lake.create(options, before);
        lake.append(table, options, after);

        lake.assertHolds(table, before + after);
    }

    @Test
    void aFileFollowsTheSortOrder(Lake lake) {
        String table = lake.create(Map.of("sortOrder", "city, n desc nulls first"), """
                {"city":"Łódź","n":1} {"city":"Leeds","n":-1} {"n":7} {"city":"Leeds"} {"city":"Leeds","n":10}
                """);

        Lake.inEachEngine(engine -> assertThat(lake.scan(engine, table).rows()).isEqualTo(Rows.parse("""
                {"n":7} {"city":"Leeds"} {"city":"Leeds","n":10} {"city":"Leeds","n":-1} {"city":"Łódź","n":1}
                """)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"2", "3"})
    void appendsToATableThatSparkMade(String version, Lake lake) {
        String table = lake.newTable();
        lake.sql("create table " + table + " (id bigint not null, ts timestamp not null, old string, gone int,"
                + " attrs map<string, int>, byId map<int, struct<price: decimal(7,2) not null>>)"
                + " using iceberg partitioned by (days(ts), bucket(2, id))"
                + " tblproperties ('format-version' = '" + version + "')");
        lake.sql("insert into " + table
                + " values (1, timestamp '2026-03-01 10:00:00', 'spark', 0, map('a', 1), map())");
        lake.sql("alter table " + table + " rename column old to writer");
        lake.sql("alter table " + table + " drop column gone");
        String ours = """
                {"id":2,"ts":"2026-03-01T11:00:00.000000Z","writer":"camel","attrs":{"b":2,"c":null},
                 "byId":{"7":{"price":"1.50"},"-8":null}}
                {"id":3,"ts":"2026-03-02T00:00:00.000000Z","byId":{}}
                """;

        lake.append(table, Map.of(), ours);
        lake.sql("insert into " + table + " values (4, timestamp '2026-03-03 00:00:00', 'spark', null, map())");

        lake.assertHolds(table, ours + """
                {"id":1,"ts":"2026-03-01T10:00:00.000000Z","writer":"spark","attrs":{"a":1},"byId":{}}
                {"id":4,"ts":"2026-03-03T00:00:00.000000Z","writer":"spark","byId":{}}
                """);
    }
}
