package io.cameliceberg.engines;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Holds {@code onChange=emit} to Spark's {@code create_changelog_view}. That cannot read a table with delete files, so there
 * the changes must be the difference between Spark's reads of successive snapshots.
 */
@WithEngines
class ChangeFeedTest {
    private static final String TYPE = "_change_type";
    private static final String SNAPSHOT = "_commit_snapshot_id";

    /** Each kind of statement, with rows that are carried over, written back unchanged, or moved to another partition. */
    private static final String SPARKS_CHANGES = """
            update $t set v = v + 1, tags = array('new', null) where id in (1, 4);
            delete from $t where id = 2;
            update $t set v = v where id = 3;
            merge into $t t using (select * from values (3, 'south'), (5, 'gone'), (8, 'west') v (id, region)) s
              on t.id = s.id
              when matched and s.region = 'gone' then delete
              when matched then update set region = s.region
              when not matched then insert (id, region) values (s.id, s.region);
            insert overwrite $t partition (region = 'south')
              select id, if(id = 4, 40, v), score, tags, shop from $t where region = 'south' and id != 3;
            delete from $t where region = 'west'
            """;

    /** Without keys, it also has equal rows, and commits that change only how many of them there are. */
    private static String createWithSpark(Lake lake, boolean hasKeys, int version, String mode) {
        String table = lake.newTable();
        lake.sql(table, """
                create table $t (id int not null, region string, v int, score double, tags array<string>,
                  shop struct<city: string, since: date>) using iceberg partitioned by (region)
                  tblproperties ('format-version' = '%d', 'write.delete.mode' = '$mode', 'write.update.mode' = '$mode',
                    'write.merge.mode' = '$mode');
                insert into $t values (1, 'north', 1, double('nan'), array('a'), struct('Oslo', date '2020-01-01')),
                  (2, 'north', 1, 0.5, array(), null), (3, 'north', null, null, null, struct(null, null)),
                  (4, 'south', 1, null, null, null), (5, 'south', 1, null, null, null), (6, null, 1, null, null, null),
                  (7, 'south', 1, double('nan'), array('b'), struct('Pune', null))
                """.formatted(version).replace("$mode", mode));
        lake.sql(table, hasKeys ? "alter table $t set identifier fields id" : """
                insert into $t select t.* from $t t cross join range(2) where t.id in (1, 2, 7);
                insert overwrite $t select * from $t except all select distinct * from $t where id = 7
                """);
        lake.sql(table, SPARKS_CHANGES);
        return table;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void hasTheChangelogOfSparksCopyOnWrite(boolean hasKeys, Lake lake) throws Exception {
        String table = createWithSpark(lake, hasKeys, 2, "copy-on-write");

        assertFeed(lake, table, hasKeys, Oracle.CHANGELOG);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void hasTheChangelogOfOurOverwrites(boolean hasKeys, Lake lake) throws Exception {
        String table = lake.newTable();
        Map<String, String> options = new HashMap<>(Map.of("partitionSpec", "region", "autoCompact", "false"));
        options.putAll(hasKeys ? Map.of("keys", "id") : Map.of());
        lake.write(hasKeys ? "upsert" : "append", table, options, """
                {"id":1,"region":"north","v":1} {"id":2,"region":"north","v":1} {"id":2,"region":"north","v":1}
                {"id":3,"region":"south","v":1} {"id":4,"region":"south"} {"id":5,"v":1}
                """);
        lake.append(table, Map.of(), """
                {"id":6,"region":"west","v":1} {"id":7,"region":"west","v":1}
                """);
        lake.write("overwritePartitions", table, Map.of(), """
                {"id":1,"region":"north","v":2} {"id":2,"region":"north","v":1} {"id":8,"region":"north"}
                """);
        lake.run("compact", table);
        lake.write("overwrite", table, Map.of("filter", "region = 'south'"), """
                {"id":4,"region":"south"}
                """);
        lake.write("overwrite", table, Map.of(), """
                {"id":5,"v":1} {"id":6,"region":"north","v":1} {"id":9,"region":"west"}
                """);

        assertFeed(lake, table, hasKeys, Oracle.CHANGELOG);
    }

    @ParameterizedTest
    @CsvSource({"true, 2", "false, 3"})
    void followsSparksMergeOnReadAndItsRewrites(boolean hasKeys, int version, Lake lake) throws Exception {
        String table = createWithSpark(lake, hasKeys, version, "merge-on-read");
        assertThat(lake.total(table, "position-deletes")).isPositive();
        lake.sql(table, """
                call system.rewrite_position_delete_files(table => '$t', options => map('rewrite-all', 'true'));
                update $t set v = 9 where id in (1, 7);
                call system.rewrite_manifests('$t');
                call system.rewrite_data_files(table => '$t', options => map('rewrite-all', 'true'));
                delete from $t where id = 4
                """);

        assertFeed(lake, table, hasKeys, Oracle.SNAPSHOTS);
    }

    @ParameterizedTest
    @CsvSource({"2, equality", "3, position"})
    void followsOurUpsertsBetweenSparksCommits(String version, String mode, Lake lake) throws Exception {
        String table = lake.newTable();
        Map<String, String> options = Map.of(
                "keys", "id",
                "partitionSpec", "region",
                "formatVersion", version,
                "deleteMode", mode,
                "autoCompact", "false");
        lake.write("upsert", table, options, """
                {"id":1,"region":"north","v":1} {"id":2,"region":"north","v":1} {"id":3,"region":"north","v":1}
                {"id":4,"region":"south","v":1} {"id":5,"region":"south","v":1} {"id":6,"v":1}
                """);
        lake.write("upsert", table, options, """
                {"id":1,"region":"south","v":1} {"id":4,"region":"south","v":1} {"id":7,"region":"north","v":1}
                """);
        lake.sql(table, "update $t set v = 2 where id = 2");
        lake.write("delete", table, options, """
                {"id":1} {"id":3} {"id":404}
                """);
        lake.sql(table, "call system.rewrite_data_files(table => '$t', options => map('rewrite-all', 'true'))");
        lake.write("upsert", table, options, """
                {"id":1,"v":3} {"id":5,"region":"south"}
                """);

        assertFeed(lake, table, true, Oracle.SNAPSHOTS);
    }

    private enum Oracle {
        CHANGELOG,
        SNAPSHOTS
    }

    private static void assertFeed(Lake lake, String table, boolean hasKeys, Oracle oracle) throws Exception {
        lake.append(table, Map.of("autoCompact", "false"), "{\"id\":100}");
        TableMetadata metadata = lake.metadata(table);
        Map<Long, List<JsonNode>> sparks = oracle == Oracle.CHANGELOG
                ? changelog(lake, table, hasKeys)
                : differences(lake, table, metadata.snapshots(), hasKeys);

        Map<Long, List<JsonNode>> ours = lake.changes(table);

        assertThat(ours).doesNotContainKey(metadata.snapshots().get(0).snapshotId());
        for (Snapshot snapshot :
                metadata.snapshots().subList(1, metadata.snapshots().size())) {
            assertThat(ours.getOrDefault(snapshot.snapshotId(), List.of()))
                    .as("%s %s", snapshot.operation(), snapshot.summary())
                    .containsExactlyInAnyOrderElementsOf(sparks.getOrDefault(snapshot.snapshotId(), List.of()));
        }
        assertThat(ours.values().stream()
                        .flatMap(List::stream)
                        .map(row -> row.get(TYPE).asText())
                        .distinct())
                .hasSize(hasKeys ? 4 : 2);
    }

    private static Map<Long, List<JsonNode>> changelog(Lake lake, String table, boolean hasKeys) {
        lake.sql(
                table,
                "call system.create_changelog_view(table => '$t', changelog_view => 'changes', compute_updates => "
                        + hasKeys + ")");
        return bySnapshot(lake.sql("select * except (_change_ordinal) from changes"));
    }

    private static Map<Long, List<JsonNode>> bySnapshot(Scan scan) {
        Map<Long, List<JsonNode>> rows = new HashMap<>();
        for (JsonNode row : scan.rows()) {
            rows.computeIfAbsent(((ObjectNode) row).remove(SNAPSHOT).asLong(), any -> new ArrayList<>())
                    .add(row);
        }
        return rows;
    }

    private static Map<Long, List<JsonNode>> differences(
            Lake lake, String table, List<Snapshot> snapshots, boolean hasKeys) {
        Map<Long, List<JsonNode>> changes = new HashMap<>();
        List<JsonNode> before = List.of();
        for (Snapshot snapshot : snapshots) {
            List<JsonNode> after = lake.scan(Engine.SPARK, table, snapshot.snapshotId(), "true")
                    .rows();
            List<JsonNode> removed = without(before, after);
            List<JsonNode> added = without(after, before);
            changes.put(
                    snapshot.snapshotId(),
                    Stream.concat(
                                    removed.stream()
                                            .map(row -> typed(
                                                    row, hasKeys && hasKeyOf(row, added) ? "UPDATE_BEFORE" : "DELETE")),
                                    added.stream()
                                            .map(row -> typed(
                                                    row,
                                                    hasKeys && hasKeyOf(row, removed) ? "UPDATE_AFTER" : "INSERT")))
                            .toList());
            before = after;
        }
        return changes;
    }

    /** Each of the others takes away one equal row. */
    private static List<JsonNode> without(List<JsonNode> rows, List<JsonNode> others) {
        List<JsonNode> rest = new ArrayList<>(rows);
        others.forEach(rest::remove);
        return rest;
    }

    private static boolean hasKeyOf(JsonNode row, List<JsonNode> rows) {
        return rows.stream().anyMatch(other -> other.get("id").equals(row.get("id")));
    }

    private static JsonNode typed(JsonNode row, String changeType) {
        return ((ObjectNode) row).deepCopy().put(TYPE, changeType);
    }
}
