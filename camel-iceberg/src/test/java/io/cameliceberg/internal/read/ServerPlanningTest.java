package io.cameliceberg.internal.read;

import static io.cameliceberg.testing.OpenedFiles.WATCH;
import static io.cameliceberg.testing.Replies.ids;
import static io.cameliceberg.testing.Replies.numbered;
import static io.cameliceberg.testing.Replies.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.OpenedFiles;
import io.cameliceberg.testing.Replies;
import io.cameliceberg.testing.Rewrites;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A catalog that asks to plan the scans gets to, and the client opens no manifest. */
public class ServerPlanningTest extends LakeTest {
    private static final String READ = "iceberg:ns.t?operation=read&" + WATCH;

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    /** The writes have a client already, so only that of the reads gets this configuration. */
    @BeforeEach
    void askForServerPlanning() {
        lake.write(CREATE, numbered(0, 2));
        lake.write(CREATE, numbered(2, 4));
        lake.server().others().next(Fault.answerAfter("""
                {"defaults": {}, "overrides": {"scan-planning-mode": "server"}, "endpoints": [
                 "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}",
                 "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/plan",
                 "DELETE /v1/{prefix}/namespaces/{namespace}/tables/{table}/plan/{plan-id}",
                 "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/tasks"]}"""));
        OpenedFiles.reset();
    }

    @Test
    void readsWhatTheServerPlans() {
        long first = lake.table("ns.t").currentSnapshot().parentId();

        assertThat(ids(lake.send(READ + "&filter=id > 2", null))).containsExactly(3L);
        assertThat(OpenedFiles.DATA).hasSize(1);
        assertThat(ids(lake.send(READ + "&snapshotId=" + first, null))).containsExactly(0L, 1L);
        assertThat(OpenedFiles.MANIFESTS).isEmpty();

        lake.server().others().always(Fault.statusBefore(500));
        lake.refuse(READ, null, ErrorCode.CATALOG_UNAVAILABLE);
        lake.server().others().always(Fault.statusBefore(403));
        lake.refuse(READ, null, ErrorCode.ACCESS_DENIED);
    }

    /** The protocol's JSON has no such number. */
    @Test
    void failsOnAnInfinitePartitionUnlessTheFilterLeavesItOut() {
        Lake.succeeded(lake.send("iceberg:ns.t?schemaEvolution=true&columns=d double", Lake.json("{'id':4,'d':0.5}")));
        lake.table("ns.t").updateSpec().addField("d").commit();
        lake.write(CREATE + "&operation=overwrite", Lake.json("{'id':5,'d':0.5} {'id':6,'d':'Infinity'}"));

        assertThat(lake.refuse(READ, null, ErrorCode.INVALID_OPTION)).contains("Infinity");
        assertThat(ids(lake.send(READ + "&filter=d < 1", null))).containsExactly(5L);
    }

    @Test
    void feedsTheChangesBetweenTwoPlansOfTheServer() {
        List<Map<String, Object>> seen = new CopyOnWriteArrayList<>();
        lake.routes(routes -> routes.from("iceberg:ns.t?initialDelay=0&delay=10&onChange=emit&" + WATCH)
                .process(exchange -> seen.addAll(Replies.rows(exchange))));
        await().until(() -> seen.size() == 4);

        lake.write("iceberg:ns.t?operation=delete&keys=id", numbered(0, 1));
        lake.write("iceberg:ns.t?operation=delete&keys=id&deleteMode=equality", numbered(0, 2));
        lake.write("iceberg:ns.t?operation=overwrite", numbered(3, 5));

        await().until(() -> seen.size() >= 8);
        assertThat(seen.subList(4, seen.size()))
                .map(row -> row.get("_change_type") + " " + row.get("id"))
                .containsExactly("DELETE 0", "DELETE 1", "DELETE 2", "INSERT 4");
        assertThat(OpenedFiles.MANIFESTS).isEmpty();
    }

    @Test
    void tailsWhatTheServerPlans() {
        List<Long> seen = new CopyOnWriteArrayList<>();
        lake.routes(routes -> routes.from("iceberg:ns.t?initialDelay=0&delay=10&filter=id != 5&" + WATCH)
                .process(exchange -> seen.addAll(ids(exchange))));
        await().until(() -> seen.size() == 4);

        lake.write(CREATE, numbered(4, 6));
        Rewrites.compact(lake.table("ns.t"));
        lake.write(EVOLVE + "&column.n=1", numbered(6, 7));

        await().until(() -> seen.contains(6L));
        assertThat(seen.subList(0, 4)).containsExactlyInAnyOrderElementsOf(range(0, 4));
        assertThat(seen.subList(4, seen.size())).containsExactly(4L, 6L);
        assertThat(OpenedFiles.MANIFESTS).isEmpty();
    }
}
