package io.cameliceberg.engines;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables whose columns were retyped while another writer had rows under way, and their snapshots from before that. */
@WithEngines
class RetypesTest {
    private static void assertFinds(Lake lake, String table, String filter, String json) {
        Lake.inEachEngine(engine -> assertThat(lake.scan(engine, table, filter).rows())
                .as("%s where %s", engine, filter)
                .containsExactlyInAnyOrderElementsOf(Rows.parse(json)));
    }

    private static void assertFound(Lake lake, String table, long snapshotId, String filter, String json) {
        Lake.inEachEngine(engine -> assertThat(
                        lake.scan(engine, table, snapshotId, filter).rows())
                .as("%s before the retype, where %s", engine, filter)
                .containsExactlyInAnyOrderElementsOf(Rows.parse(json)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"2", "3"})
    void fractionsRetypeColumnsAtEveryDepth(String version, Lake lake) throws Exception {
        String table = lake.newTable();
        Map<String, String> options = Map.of("keys", "id", "formatVersion", version, "autoCompact", "false");
        lake.write("upsert", table, options, """
                {"id":1,"v":1,"o":{"n":1},"l":[1],"s":[{"p":1}]} {"id":2,"v":2} {"id":3,"v":3} {"id":4,"v":4,"s":[]}
                """);
        lake.write("upsert", table, options, """
                {"id":2,"v":20,"o":{"n":20},"l":[2,20],"s":[]}
                """);
        lake.write("delete", table, options, """
                {"id":3}
                """);
        long before = lake.metadata(table).currentSnapshot().snapshotId();

        try (AutoCloseable underWay = lake.holdInOtherWriter("upsert", table, options, """
                {"id":4,"v":40,"o":{"n":40},"l":[40],"s":[{"p":40}]}
                """)) {
            lake.write("upsert", table, options, """
                    {"id":5,"v":0.5,"o":{"n":1.5},"l":[2.5],"s":[{"p":3.5}]}
                    """);
        }

        String fourth = """
                {"id":4,"v":40.0,"o":{"n":40.0},"l":[40.0],"s":[{"p":40.0}]}
                """;
        String rows = fourth + """
                {"id":1,"v":1.0,"o":{"n":1.0},"l":[1.0],"s":[{"p":1.0}]}
                {"id":2,"v":20.0,"o":{"n":20.0},"l":[2.0,20.0],"s":[]}
                {"id":5,"v":0.5,"o":{"n":1.5},"l":[2.5],"s":[{"p":3.5}]}
                """;
        lake.assertHolds(table, rows);
        assertFinds(lake, table, "v > 20.5", fourth);
        lake.run("compact", table);
        lake.assertHolds(table, rows);
        assertFound(lake, table, before, "true", """
                {"id":1,"v":1,"o":{"n":1},"l":[1],"s":[{"p":1}]} {"id":2,"v":20,"o":{"n":20},"l":[2,20],"s":[]}
                {"id":4,"v":4,"s":[]}
                """);
        assertFound(lake, table, before, "id = 4", """
                {"id":4,"v":4,"s":[]}
                """);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2", "3"})
    void alterRetypesAKeyAndTheSourceOfAPartition(String version, Lake lake) throws Exception {
        String table = lake.newTable();
        Map<String, String> options = Map.of(
                "keys", "id", "partitionSpec", "shop, bucket(2, id)", "formatVersion", version, "autoCompact", "false");
        lake.write("upsert", table, options, """
                {"id":1,"shop":7} {"id":2,"shop":7} {"id":3,"shop":8} {"id":4,"shop":8}
                """);
        lake.write("delete", table, options, """
                {"id":4}
                """);
        long before = lake.metadata(table).currentSnapshot().snapshotId();

        try (AutoCloseable underWay = lake.holdInOtherWriter("append", table, Map.of(), """
                {"id":5,"shop":8}
                """)) {
            lake.run("alter", table, Map.of("columns", "id string, shop string"));
        }
        lake.write("upsert", table, options, """
                {"id":"2","shop":"08"}
                """);

        lake.assertHolds(table, """
                {"id":"1","shop":"7"} {"id":"2","shop":"08"} {"id":"3","shop":"8"} {"id":"5","shop":"8"}
                """);
        assertFinds(lake, table, "shop = '8' and id = '5'", """
                {"id":"5","shop":"8"}
                """);
        assertFound(lake, table, before, "true", """
                {"id":1,"shop":7} {"id":2,"shop":7} {"id":3,"shop":8}
                """);
        // PyIceberg would bind this filter to the newest schema.
        assertThat(lake.scan(Engine.SPARK, table, before, "shop = 8").rows()).isEqualTo(Rows.parse("""
                {"id":3,"shop":8}
                """));
    }
}
