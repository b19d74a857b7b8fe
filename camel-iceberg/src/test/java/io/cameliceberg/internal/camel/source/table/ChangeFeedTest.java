package io.cameliceberg.internal.camel.source.table;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import java.util.List;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChangeFeedTest extends LakeTest {
    private static final String UPSERT = EVOLVE + "&operation=upsert&keys=id";
    private static final String DELETE = "iceberg:ns.t?operation=delete&keys=id";
    private static final String OVERWRITE = "iceberg:ns.t?operation=overwrite";

    private FeedRoute feed;

    @BeforeEach
    void makeFeed() {
        feed = new FeedRoute(lake);
    }

    /** Writes rows such as {@code 1a}, which stands for the id 1 and the value a. */
    private void write(String uri, String... rows) {
        StringBuilder body = new StringBuilder();
        for (String row : rows) {
            body.append(row.replaceFirst("(\\d+)(.*)", "{'id':$1,'v':'$2'}\n"));
        }
        lake.write(uri, json(body.toString()));
    }

    private Table table() {
        return lake.table("ns.t");
    }

    private void assertStuck(String code, String... words) {
        String stored = feed.positions.getState(FeedRoute.KEY);
        assertThat(feed.poll()).isEmpty();
        assertThat(feed.failures).singleElement().asString().startsWith(code).contains(words);
        assertThat(feed.positions.getState(FeedRoute.KEY)).isEqualTo(stored);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "&formatVersion=2",
                "&formatVersion=3&partitionSpec=v",
                "&deleteMode=equality",
                "&deleteMode=equality&partitionSpec=v"
            })
    void emitsEachChangeOfUpsertsAndDeletesOnce(String options) throws Exception {
        String delete = DELETE + (options.contains("equality") ? "&deleteMode=equality" : "");
        write(UPSERT + options, "1a", "2a", "3a", "4a");
        assertThat(feed.start("").poll()).containsExactly("INSERT 1 a", "INSERT 2 a", "INSERT 3 a", "INSERT 4 a");

        write(UPSERT + options, "5a", "2b", "3a");
        write(delete, "1", "9");
        write(UPSERT + options, "1c", "2c");
        assertThat(feed.poll())
                .containsExactly(
                        "UPDATE_BEFORE 2 a",
                        "UPDATE_AFTER 2 b",
                        "INSERT 5 a",
                        "DELETE 1 a",
                        "UPDATE_BEFORE 2 b",
                        "UPDATE_AFTER 2 c",
                        "INSERT 1 c");

        write(delete, "4");
        lake.write("iceberg:ns.t?operation=compact", "");
        write(OVERWRITE, "2d", "3a", "0a");
        assertThat(feed.poll())
                .containsExactly(
                        "DELETE 4 a",
                        "DELETE 1 c",
                        "DELETE 5 a",
                        "UPDATE_BEFORE 2 c",
                        "UPDATE_AFTER 2 d",
                        "INSERT 0 a");
        assertThat(feed.poll()).isEmpty();
        assertThat(feed.failures).isEmpty();
    }

    @Test
    void countsEqualRowsOfATableWithoutKeys() throws Exception {
        write(CREATE, "1a", "1a", "1a", "2a", "3a");
        feed.start("&startFrom=latest");

        write(OVERWRITE, "0a", "1a", "2a", "2a", "3b");

        assertThat(feed.poll())
                .containsExactly("DELETE 1 a", "DELETE 1 a", "DELETE 3 a", "INSERT 0 a", "INSERT 2 a", "INSERT 3 b");
    }

    @Test
    void endsAKeyThatHadSeveralRowsWithTheRowThatItKeeps() throws Exception {
        write(UPSERT, "1a", "2a", "3a");
        write(CREATE, "1a", "2b", "3b");
        feed.start("&startFrom=latest");

        write(UPSERT, "1a", "2c");

        assertThat(feed.poll())
                .containsExactly(
                        "DELETE 1 a",
                        "DELETE 2 b",
                        "UPDATE_BEFORE 1 a",
                        "UPDATE_AFTER 1 a",
                        "UPDATE_BEFORE 2 a",
                        "UPDATE_AFTER 2 c");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&formatVersion=3&partitionSpec=v"})
    void endsAKeyWithItsRowInAFileThatTheSnapshotLeftAlone(String options) throws Exception {
        write(UPSERT + options, "1a", "2a", "3a", "4a");
        write(DELETE + "&deleteMode=equality", "2");
        write(DELETE, "3");
        write(CREATE, "1x", "2x", "3x", "4y", "5x");
        feed.start("&startFrom=latest");

        write(OVERWRITE + "&allowEmpty=true&filter=v = 'x'");
        write("iceberg:ns.t?operation=delete&keys=id,v", "4a");

        assertThat(feed.poll())
                .containsExactly(
                        "DELETE 1 x",
                        "DELETE 2 x",
                        "DELETE 3 x",
                        "DELETE 5 x",
                        "UPDATE_BEFORE 1 a",
                        "UPDATE_AFTER 1 a",
                        "DELETE 4 a",
                        "UPDATE_BEFORE 4 y",
                        "UPDATE_AFTER 4 y");
    }

    @Test
    void deletesARowThatLeavesTheFilterAndInsertsOneThatEntersIt() throws Exception {
        write(UPSERT, "1in", "2out", "3in", "4out", "5out");
        assertThat(feed.start("&filter=v like 'in%25'&select=id,_change_type").poll())
                .containsExactly("INSERT 1", "INSERT 3");

        write(UPSERT, "1out", "2in", "3inside", "4outside");
        write(DELETE, "5");

        assertThat(feed.poll()).containsExactly("DELETE 1", "INSERT 2", "UPDATE_BEFORE 3", "UPDATE_AFTER 3");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void keepsBothRowsOfAnUpdateInOneExchange(int maxRows) throws Exception {
        write(UPSERT, "1a", "2a", "3a");
        feed.start("&startFrom=latest&outputType=iterator&maxRowsPerExchange=" + maxRows);
        write(OVERWRITE, "2b", "3b", "4b");

        assertThat(feed.poll()).hasSize(6);
        assertThat(feed.bodies)
                .map(body -> ((List<?>) body).size())
                .isEqualTo(maxRows == 3 ? List.of(3, 3) : List.of(1, 2, 2, 1));
    }

    @Test
    void addsTheChangeTypeToJsonAndCsv() throws Exception {
        write(UPSERT, "1a");
        feed.start("&outputType=csv").poll();
        assertThat(feed.bodies).containsExactly("id,v,_change_type\n1,a,INSERT\n");

        write(DELETE, "1");
        feed.start("&outputType=jsonLines").poll();
        assertThat(feed.bodies).containsExactly("{\"id\":1,\"v\":\"a\",\"_change_type\":\"DELETE\"}\n");
    }

    @Test
    void resumesAtTheSameChangeUnderAnotherSchemaAndSelect() throws Exception {
        write(UPSERT, "1a", "2a", "9a", "10a", "11a");
        feed.start("&startFrom=latest&maxRowsPerExchange=2");
        write(OVERWRITE, "2b", "9b", "10b", "11a", "12b");
        assertThat(feed.poll(2)).containsExactly("DELETE 1 a", "UPDATE_BEFORE 2 a", "UPDATE_AFTER 2 b");
        assertThat(feed.positions.getState(FeedRoute.KEY))
                .startsWith("{\"version\":2,")
                .endsWith("\"next\":{\"change\":3}}");

        // As text, 10 sorts before 9. Without v, the rows of an update are equal.
        lake.write("iceberg:ns.t?operation=alter&columns=id string, n int&exclude=v", "");

        assertThat(feed.start("&select=n,id").poll())
                .containsExactly(
                        "UPDATE_BEFORE null 9",
                        "UPDATE_AFTER null 9",
                        "UPDATE_BEFORE null 10",
                        "UPDATE_AFTER null 10",
                        "INSERT null 12");
        assertThat(feed.rows()).allMatch(row -> row.get("id") instanceof String);
    }

    @Test
    void goesOnRightlyWhenOnChangeIsChanged() throws Exception {
        write(UPSERT, "1a", "2a", "3a");
        assertThat(feed.start("&onChange=fail&maxRowsPerExchange=1").poll(1)).containsExactly("null 1 a");
        write(DELETE, "1", "2");
        write(UPSERT, "4a");
        assertThat(feed.start("&maxRowsPerExchange=1").poll(3))
                .containsExactly("INSERT 2 a", "INSERT 3 a", "DELETE 1 a");

        feed.start("&onChange=fail");
        assertStuck("HISTORY_CHANGED", "onChange=emit", "onChange=skip");
        assertThat(feed.start("&onChange=skip").poll()).containsExactly("null 4 a");
    }

    @Test
    void followsABranch() throws Exception {
        write(UPSERT, "1a");
        write(UPSERT + "&branch=audit", "2a");
        feed.start("&branch=audit&startFrom=latest");
        write(UPSERT, "1main");
        write(UPSERT + "&branch=audit", "1b");

        assertThat(feed.poll()).containsExactly("UPDATE_BEFORE 1 a", "UPDATE_AFTER 1 b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"position", "equality"})
    void findsRowsOfEarlierPartitionSpecs(String deleteMode) throws Exception {
        write(UPSERT, "1a");
        lake.write("iceberg:ns.t?operation=alter&partitionSpec=v", "");
        write(UPSERT, "2a");
        lake.write("iceberg:ns.t?operation=alter&partitionSpec=bucket(4,id)", "");
        write(UPSERT, "3a");
        feed.start("&startFrom=latest");

        write(DELETE + "&deleteMode=" + deleteMode, "1", "2", "3");
        lake.write("iceberg:ns.t?operation=alter&columns=id string", "");

        assertThat(feed.poll()).containsExactly("DELETE 1 a", "DELETE 2 a", "DELETE 3 a");
    }

    @Test
    void emitsTheRowsWhoseValuesAnAlterHasMended() throws Exception {
        lake.write(UPSERT, json("{'id':1,'n':7}"));
        lake.write(
                "iceberg:ns.t?operation=upsert&schemaEvolution=true&onTypeMismatch=rescue", json("{'id':2,'n':'x'}"));
        feed.start("&startFrom=latest&select=id,n");

        lake.write("iceberg:ns.t?operation=alter&columns=n string", "");

        assertThat(feed.poll()).containsExactly("UPDATE_BEFORE 2 null", "UPDATE_AFTER 2 x");
    }

    @Test
    void refusesATableWithAColumnOfItsNameUnlessThatIsLeftOut() throws Exception {
        lake.write(CREATE, json("{'id':1,'_change_type':'DELETE'}"));

        assertThat(feed.start("").poll()).isEmpty();
        assertThat(feed.failures).singleElement().asString().contains("INVALID_OPTION", "_change_type", "select");
        assertThat(feed.start("&select=id").poll()).containsExactly("INSERT 1");
    }

    @Test
    void failsIfTheParentHasExpired() throws Exception {
        write(UPSERT, "1a");
        long parent = table().currentSnapshot().snapshotId();
        feed.start("&startFrom=latest");
        write(UPSERT, "1b");

        table().expireSnapshots().expireSnapshotId(parent).commit();

        assertStuck("HISTORY_CHANGED", "expired", "minSnapshots");
    }

    @Test
    void failsAfterAReplaceAlsoOnceTheOldSnapshotsHaveExpired() throws Exception {
        write(UPSERT, "1a");
        long first = table().currentSnapshot().snapshotId();
        feed.start("").poll();

        write("iceberg:ns.t?operation=replace", "2a");
        assertStuck("HISTORY_CHANGED", "replaced");

        table().expireSnapshots().expireSnapshotId(first).commit();
        assertStuck("HISTORY_CHANGED", "replaced");
    }
}
