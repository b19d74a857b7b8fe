package io.cameliceberg.engines;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables whose rows the endpoint has changed, deleted or overwritten. */
@WithEngines
class ChangesTest {
    private static void assertAllRead(Lake lake, String table, String json) {
        lake.assertHolds(table, json);
        assertThat(lake.read(table, Map.of())).containsExactlyInAnyOrderElementsOf(Rows.parse(json));
    }

    @ParameterizedTest
    @CsvSource({"2, position", "3, position", "2, equality", "3, equality"})
    void upsertsAndDeletesAreReadBeforeAndAfterACompaction(String version, String mode, Lake lake) {
        String table = lake.newTable();
        Map<String, String> options = Map.of(
                "keys", "id",
                "partitionSpec", "region",
                "formatVersion", version,
                "deleteMode", mode,
                "autoCompact", "false");
        lake.write("upsert", table, options, """
                {"id":1,"region":"north","v":1} {"id":2,"region":"north","v":1} {"id":3,"region":"north","v":1}
                {"id":4,"region":"north","v":1} {"id":5,"region":"south","v":1} {"id":6,"region":"south","v":1}
                {"id":7,"v":1} {"id":8,"v":1} {"id":1,"region":"north","v":2}
                """);
        lake.write("upsert", table, options, """
                {"id":2,"region":"south","v":2} {"id":7,"region":"north","v":2} {"id":9,"region":"west","v":1}
                {"id":9,"region":"south","v":2}
                """);
        lake.write("delete", table, options, """
                {"id":3} {"id":5} {"id":404}
                """);
        lake.write("upsert", table, options, """
                {"id":2,"v":3,"note":"moved twice"} {"id":5,"region":"west","v":2}
                """);
        String rows = """
                {"id":1,"region":"north","v":2} {"id":2,"v":3,"note":"moved twice"} {"id":4,"region":"north","v":1}
                {"id":5,"region":"west","v":2} {"id":6,"region":"south","v":1} {"id":7,"region":"north","v":2}
                {"id":8,"v":1} {"id":9,"region":"south","v":2}
                """;

        assertThat(lake.total(table, mode + "-deletes")).isPositive();
        if (mode.equals("position")) {
            assertAllRead(lake, table, rows);
        } else {
            // PyIceberg refuses equality deletes.
            lake.assertHolds(Engine.SPARK, table, rows);
            assertThat(lake.read(table, Map.of())).containsExactlyInAnyOrderElementsOf(Rows.parse(rows));
        }

        lake.run("compact", table);

        assertThat(lake.total(table, "delete-files")).isZero();
        assertThat(lake.total(table, "data-files")).isEqualTo(4);
        assertAllRead(lake, table, rows);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2", "3"})
    void eachOverwriteIsRead(String version, Lake lake) {
        String table = lake.create(Map.of("partitionSpec", "region", "formatVersion", version), """
                {"id":1,"region":"north"} {"id":2,"region":"north"} {"id":3,"region":"north"}
                {"id":4,"region":"south"} {"id":5,"region":"south"} {"id":6}
                """);
        lake.write("delete", table, Map.of("keys", "id", "autoCompact", "false"), """
                {"id":1} {"id":5}
                """);

        lake.write("overwrite", table, Map.of("filter", "id = 2 or id > 10"), """
                {"id":11,"region":"west"}
                """);
        assertAllRead(lake, table, """
                {"id":3,"region":"north"} {"id":4,"region":"south"} {"id":6} {"id":11,"region":"west"}
                """);

        lake.write("overwritePartitions", table, Map.of(), """
                {"id":12,"region":"south"} {"id":13}
                """);
        assertAllRead(lake, table, """
                {"id":3,"region":"north"} {"id":12,"region":"south"} {"id":13} {"id":11,"region":"west"}
                """);

        String all = """
                {"id":14,"region":"north"}
                """;
        lake.write("overwrite", table, Map.of(), all);
        assertAllRead(lake, table, all);

        String other = """
                {"id":"a","kind":1} {"id":"b","kind":2}
                """;
        lake.write("replace", table, Map.of("partitionSpec", "kind"), other);
        assertAllRead(lake, table, other);
    }
}
