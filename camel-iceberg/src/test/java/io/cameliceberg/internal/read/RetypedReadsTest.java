package io.cameliceberg.internal.read;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Rewrites;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.support.processor.state.MemoryStateRepository;
import org.apache.iceberg.Snapshot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads and tails of a table that has files from before a retype. */
class RetypedReadsTest extends LakeTest {
    private static final String TABLE = "iceberg:ns.t?autoCompact=false";
    private static final String TAIL = "iceberg:ns.t?initialDelay=0&delay=20";

    private final List<String> emitted = new CopyOnWriteArrayList<>();
    private final List<String> positions = new CopyOnWriteArrayList<>();

    private void alter(String table, String options) {
        lake.write("iceberg:" + table + "?operation=alter&" + options, "");
    }

    private List<String> read(String options) {
        List<?> rows = lake.write("iceberg:ns.t?operation=read&" + options, "")
                .getMessage()
                .getBody(List.class);
        return rows.stream().map(String::valueOf).sorted().toList();
    }

    /** Starts a tail after a stored position, and returns once it has emitted so many rows. */
    private void tail(String id, String position, String options, int rows) throws Exception {
        MemoryStateRepository repository = new MemoryStateRepository();
        if (position != null) {
            repository.setState("iceberg/" + id + "/ns.t/main", position);
        }
        lake.camel.getRegistry().bind(id, repository);
        emitted.clear();
        lake.routes(routes -> routes.from(TAIL + "&stateRepository=#" + id + options)
                .routeId(id)
                .process(exchange -> {
                    positions.add(exchange.getIn().getHeader(IcebergConstants.POSITION, String.class));
                    ((List<?>) exchange.getIn().getBody()).forEach(row -> emitted.add(row.toString()));
                }));
        await().until(() -> emitted.size() >= rows);
    }

    private String afterCurrentSnapshot() {
        return "{\"version\":1,\"snapshot\":"
                + lake.table("ns.t").currentSnapshot().snapshotId() + "}";
    }

    @ParameterizedTest
    @ValueSource(strings = {"2", "3&deleteMode=equality"})
    void readsAnEarlierSnapshotUnderItsOwnSchema(String format) {
        String upsert = CREATE + "&operation=upsert&keys=id&autoCompact=false&partitionSpec=p&formatVersion=" + format;
        lake.write(upsert, json("{'id':1,'p':1,'o':{'n':1},'l':[1]} {'id':2,'p':2,'o':{'n':2}} {'id':3,'p':2}"));
        lake.write(upsert, json("{'id':2,'p':2,'o':{'n':20}}"));
        Snapshot before = lake.table("ns.t").currentSnapshot();
        lake.table("ns.t")
                .manageSnapshots()
                .createTag("old", before.snapshotId())
                .commit();
        await().until(() -> System.currentTimeMillis() > before.timestampMillis());

        alter("ns.t", "columns=id string, p string, o struct<n double>, l list<double>&partitionSpec=p");
        lake.write(TABLE, json("{'id':'x','p':'x','o':{'n':0.5}}"));

        for (String past : List.of(
                "snapshotId=" + before.snapshotId(),
                "tag=old",
                "asOf=" + Instant.ofEpochMilli(before.timestampMillis()))) {
            assertThat(read(past))
                    .containsExactly(
                            "{id=1, p=1, o={n=1}, l=[1]}",
                            "{id=2, p=2, o={n=20}, l=null}",
                            "{id=3, p=2, o=null, l=null}");
            assertThat(read(past + "&select=id&filter=p = 2 and o.n > 10")).containsExactly("{id=2}");
            assertThat(read(past + "&select=id&filter=o.n is null")).containsExactly("{id=3}");
            assertThat(read(past + "&select=id&filter=p is null")).isEmpty();
        }
        assertThat(read("select=id, o&filter=p = '2' and o.n > 10.5")).containsExactly("{id=2, o={n=20.0}}");
    }

    @Test
    void aTailPassesOverARetypeAndGoesOnUnderTheNewType() throws Exception {
        lake.write(CREATE, json("{'id':1,'v':1}"));
        tail("live", null, "", 1);

        alter("ns.t", "columns=v double");
        lake.write(TABLE, json("{'id':2,'v':2.5}"));

        await().until(() -> emitted.size() >= 2);
        assertThat(emitted).containsExactly("{id=1, v=1}", "{id=2, v=2.5}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "v > 1.5 and v < 4.5",
                "v is not null and id > 1",
                "p in ('2', '3', '4')",
                "p like '%' and o.n != 5",
                "not (o.n is null or o.n = 5)"
            })
    void aTailThatLagsConvertsOlderFilesBeforeItFilters(String filter) throws Exception {
        lake.write(CREATE + "&partitionSpec=p", json("{'id':0,'p':0,'v':0,'o':{'n':0},'l':[0]}"));
        String position = afterCurrentSnapshot();
        lake.write(TABLE, json("{'id':1,'p':1}"));
        lake.write(TABLE, json("{'id':2,'p':2,'v':2,'o':{'n':2},'l':[2]}"));
        alter("ns.t", "columns=v double, l list<double>");
        lake.write(TABLE, json("{'id':3,'p':3,'v':3.5,'o':{'n':3},'l':[3.5]}"));
        alter("ns.t", "columns=p string, o struct<n double>&partitionSpec=p");
        lake.write(TABLE, json("{'id':4,'p':'4','v':4,'o':{'n':4.5}}"));

        tail("lagging", position, "&filter=RAW{" + filter + "}", 3);

        assertThat(emitted)
                .containsExactly(
                        "{id=2, p=2, v=2.0, o={n=2.0}, l=[2.0]}",
                        "{id=3, p=3, v=3.5, o={n=3.0}, l=[3.5]}",
                        "{id=4, p=4, v=4.0, o={n=4.5}, l=null}");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTailResumesInsideASnapshotFromBeforeTheRetype(boolean whole) throws Exception {
        lake.write(CREATE + "&partitionSpec=p", json("{'id':0,'p':0}"));
        String start = whole ? null : afterCurrentSnapshot();
        lake.write(TABLE, json("{'id':1,'p':1} {'id':2,'p':1} {'id':3,'p':1} {'id':4,'p':2}"));
        tail("first", start, "&maxRowsPerExchange=1", whole ? 5 : 4);
        lake.camel.getRouteController().stopRoute("first");
        String inside = positions.get(emitted.indexOf("{id=1, p=1}"));

        alter("ns.t", "columns=id double, p string&partitionSpec=p");
        lake.write(TABLE, json("{'id':5.5,'p':'x'}"));
        tail("resumed", inside, "", 4);

        assertThat(inside).contains("\"row\":1");
        assertThat(emitted).containsExactly("{id=2.0, p=1}", "{id=3.0, p=1}", "{id=4.0, p=2}", "{id=5.5, p=x}");
    }

    @Test
    void aTailCrossesARetypeInACatalogThatHidesHistory() throws Exception {
        lake.write(CREATE, json("{'id':1,'v':1}"));
        tail("first", null, "", 1);
        lake.camel.getRouteController().stopRoute("first");
        lake.write(TABLE, json("{'id':2,'v':2}"));
        Rewrites.hideHistory(lake.table("ns.t"));
        alter("ns.t", "columns=v double");
        lake.write(TABLE, json("{'id':3,'v':3.5}"));
        Rewrites.hideHistory(lake.table("ns.t"));

        tail("resumed", positions.get(0), "", 2);

        assertThat(emitted).containsExactly("{id=2, v=2.0}", "{id=3, v=3.5}");
    }

    @Test
    void aCopyTakesARetypedColumnForTheSameOneAlsoAfterARename() {
        lake.write(CREATE, json("{'id':1,'v':1,'o':{'n':1},'l':[1],'s':[{'n':1}]}"));
        lake.routes(routes -> routes.from(TAIL).to("iceberg:ns.copy?schemaEvolution=true"));
        await().until(() -> lake.exists("ns.copy") && lake.ids("ns.copy").size() == 1);

        alter("ns.t", "columns=v string, o struct<n string>, l list<string>, s list<struct<n string>>");
        lake.write(TABLE, json("{'id':2,'v':'b','o':{'n':'b'},'l':['b'],'s':[{'n':'b'}]}"));
        await().until(() -> lake.ids("ns.copy").size() == 2);
        alter("ns.t", "rename=v as code");
        lake.write(TABLE, json("{'id':3,'code':'c'}"));
        await().until(() -> lake.ids("ns.copy").size() == 3);

        assertThat(lake.schema("ns.copy")).isEqualTo(lake.schema("ns.t"));
        assertThat(lake.rows("ns.copy")).containsExactlyInAnyOrderElementsOf(lake.rows("ns.t"));
    }
}
