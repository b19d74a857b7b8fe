package io.cameliceberg.internal.read;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code describe} says of partitions, and of where the snapshots came from. */
class DescribeTest extends LakeTest {
    private JsonNode describe() {
        return new ObjectMapper()
                .valueToTree(lake.write("iceberg:ns.t?operation=describe", null)
                        .getMessage()
                        .getBody());
    }

    private List<String> rowsByPartition() {
        List<String> rows = new ArrayList<>();
        describe().get("partitions").forEach(each -> rows.add(each.get("partition") + " " + each.get("rows")));
        return rows.stream().map(text -> text.replace('"', '\'')).toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"formatVersion=2", "formatVersion=3", "deleteMode=equality"})
    void countsTheRowsOfEachPartitionWithoutTheDeletedOnes(String option) {
        String upsert = CREATE + "&operation=upsert&keys=id&partitionSpec=day(ts) as d, bucket(1, id) as b&" + option;
        lake.write(upsert, json("{'id':1,'ts':'2026-03-02T00:00:00Z'} {'id':2,'ts':'2026-03-02T00:00:00Z'} {'id':3}"));
        lake.write(upsert, json("{'id':1,'ts':'2026-03-01T00:00:00Z'}"));

        assertThat(rowsByPartition())
                .containsExactly("{'d':null,'b':0} 1", "{'d':'2026-03-01','b':0} 1", "{'d':'2026-03-02','b':0} 1");
        assertThat(describe().get("partitions").findValues("bytes").stream()
                        .mapToLong(JsonNode::asLong)
                        .sum())
                .isEqualTo(Tables.files(lake.table("ns.t")).stream()
                        .mapToLong(DataFile::fileSizeInBytes)
                        .sum());
    }

    @Test
    void showsEachFileUnderTheSpecThatItWasWrittenWith() {
        lake.write(CREATE, json("{'id':1,'c':'7'}"));
        lake.table("ns.t").updateSpec().addField("c").commit();
        lake.write(CREATE, json("{'id':2,'c':'7'}"));

        assertThat(rowsByPartition()).containsExactly("{} 1", "{'c':'7'} 1");
    }

    @Test
    void leadsFromAPartitionToItsSourceFileAndMarksWhatWasUndone() throws Exception {
        lake.routes(routes -> routes.from("file:" + folder.resolve("in") + "?delay=20&initialDelay=0")
                .to(CREATE + "&partitionSpec=id"));
        Path file = Inbox.drop(folder.resolve("in/a,100%.json"), "{\"id\":1}");
        Awaitility.await().until(() -> lake.exists("ns.t") && lake.ids("ns.t").size() == 1);
        long first = lake.table("ns.t").currentSnapshot().snapshotId();
        lake.write(CREATE, json("{'id':2}"));
        lake.write("iceberg:ns.t?operation=rollback&snapshotId=" + first, null);

        JsonNode facts = describe();
        assertThat(facts.at("/partitions/0/snapshotIds")).hasToString("[" + first + "]");
        assertThat(facts.at("/snapshots/0/sourceFiles")).map(JsonNode::asText).containsExactly(file.toString());
        assertThat(facts.findValues("inHistory")).map(JsonNode::asBoolean).containsExactly(true, false);
    }

    @Test
    void leadsThroughCompactionsAndRetypesToTheLoadsThatStillCount() {
        String uri = EVOLVE + "&partitionSpec=id";
        lake.write(uri, json("{'id':1,'v':0}"));
        List<Long> loads = new ArrayList<>();
        for (String options : List.of("&operation=overwritePartitions", "")) {
            lake.write(uri + options, json("{'id':1,'v':1}"));
            loads.add(lake.table("ns.t").currentSnapshot().snapshotId());
        }
        lake.write("iceberg:ns.t?operation=compact", null);
        lake.write(uri, json("{'id':2,'v':1.5}"));

        assertThat(lake.table("ns.t").snapshots()).hasSize(6);
        assertThat(describe().at("/partitions/0/snapshotIds"))
                .map(JsonNode::asLong)
                .isEqualTo(loads);
    }

    @Test
    void namesOnlySoManyFilesButCountsAll() throws Exception {
        for (int id = 0; id < 30; id++) {
            Inbox.drop(folder.resolve("in/" + "x".repeat(200) + id), "{\"id\":" + id + "}");
        }
        lake.routes(routes -> routes.from("file:" + folder.resolve("in") + "?initialDelay=0")
                .to(CREATE + "&waitForCommit=false&batchCount=30"));
        Awaitility.await().until(() -> lake.exists("ns.t") && lake.ids("ns.t").size() == 30);

        JsonNode snapshot = describe().at("/snapshots/0");
        assertThat(snapshot.at("/summary/camel-iceberg.files").asText().length())
                .isBetween(3500, 4000);
        assertThat(snapshot.get("sourceFileCount").asInt()).isEqualTo(30);
    }
}
