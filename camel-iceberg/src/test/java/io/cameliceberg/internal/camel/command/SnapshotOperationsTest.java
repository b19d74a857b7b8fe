package io.cameliceberg.internal.camel.command;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.apache.iceberg.Table;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The operations {@code tag}, {@code rollback} and {@code publish}. A REST catalog checks the least, so they use one. */
class SnapshotOperationsTest extends LakeTest {
    private static final String TAG = "iceberg:ns.t?operation=tag&tag=good";
    private static final String ROLLBACK = "iceberg:ns.t?operation=rollback&tag=good";
    private static final String AUDIT = CREATE + "&branch=audit";
    private static final String PUBLISH = "iceberg:ns.t?operation=publish&branch=audit";

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    @SuppressWarnings("unchecked")
    private Map<String, Object> run(String uri) {
        return lake.write(uri, null).getMessage().getBody(Map.class);
    }

    private long land(String uri, long id) {
        return lake.write(uri, json("{'id':" + id + "}"))
                .getMessage()
                .getHeader(IcebergConstants.SNAPSHOT_ID, Long.class);
    }

    private long rivalCommit() {
        Table table = lake.table("ns.t");
        table.newAppend().commit();
        return table.currentSnapshot().snapshotId();
    }

    @Test
    void dropsAPublishedBranchSoThatTheTableCanBeRetypedAgain() {
        String drop = "iceberg:ns.t?operation=dropBranch&branch=audit";
        land(CREATE, 1);
        long published = land(AUDIT, 2);
        run(PUBLISH);
        assertThat(lake.refuse(EVOLVE, json("{'id':2.5}"), ErrorCode.TYPE_MISMATCH))
                .contains("operation=dropBranch");

        assertThat(run(drop)).isEqualTo(Map.of("branch", "audit", "snapshotId", published, "changed", true));
        assertThat(run(drop)).containsEntry("changed", false);
        lake.write(EVOLVE, json("{'id':2.5}"));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1.0}", "{id=2.0}", "{id=2.5}");
    }

    @Test
    void dropsATagButNoBranchInItsPlace() {
        land(CREATE, 1);
        land(AUDIT, 2);
        run(TAG);

        lake.refuse("iceberg:ns.t?operation=dropTag&tag=main", null, ErrorCode.INVALID_OPTION);
        lake.refuse("iceberg:ns.t?operation=dropBranch&branch=good", null, ErrorCode.INVALID_OPTION);
        assertThat(run("iceberg:ns.t?operation=dropTag&tag=good")).containsEntry("changed", true);

        assertThat(lake.table("ns.t").refs()).containsOnlyKeys("main", "audit");
    }

    @Test
    void restoresNoSchemaThatAPublishedBranchCannotBeReadUnder() {
        land(CREATE, 1);
        run(TAG);
        lake.write(EVOLVE, json("{'id':1.5}"));
        land(AUDIT, 2);
        run(PUBLISH);

        assertThat(lake.refuse(ROLLBACK, null, ErrorCode.INVALID_OPTION)).contains("audit", "operation=dropBranch");
        assertThat(lake.schema("ns.t")).isEqualTo("id double");
    }

    @Test
    void tagsOnceAndNeverMovesATag() {
        long first = land(CREATE, 1);
        assertThat(run(TAG)).isEqualTo(Map.of("tag", "good", "snapshotId", first, "changed", true));
        assertThat(run(TAG)).containsEntry("changed", false);
        land(CREATE, 2);

        assertThat(lake.refuse(TAG, null, ErrorCode.INVALID_OPTION)).contains("names the snapshot " + first);
        assertThat(lake.refuse("iceberg:ns.t?operation=tag&tag=main", null, ErrorCode.INVALID_OPTION))
                .contains("is a branch");
        Lake.succeeded(
                lake.send("iceberg:ns.t?operation=tag&tag=load-${header.n}&snapshotId=" + first, null, Map.of("n", 7)));
        assertThat(lake.table("ns.t").snapshot("load-7").snapshotId()).isEqualTo(first);
    }

    @Test
    void tagsTheSameSnapshotAfterALostRequest() {
        long first = land(CREATE, 1);
        lake.server().commits().next(Fault.dropBefore().precededBy(this::rivalCommit));
        lake.server().commits().next(Fault.dropAfter());

        assertThat(run(TAG)).containsEntry("snapshotId", first).containsEntry("changed", true);
        assertThat(lake.table("ns.t").snapshot("good").snapshotId()).isEqualTo(first);
    }

    @Test
    void goesBackToATagThatExpiryHasPassedAndForgetsTheUndoneKeys() {
        long first = land(CREATE + "&idempotencyKey=a", 1);
        run(TAG);
        land(CREATE + "&idempotencyKey=b", 2);
        lake.write("iceberg:ns.t?operation=overwrite", json("{'id':3}"));
        assertThat(run("iceberg:ns.t?operation=expireSnapshots&maxSnapshotAge=1ms&minSnapshots=1"))
                .containsEntry("snapshotsExpired", 1L);

        assertThat(run(ROLLBACK))
                .containsEntry("snapshotId", first)
                .containsEntry("changed", true)
                .hasEntrySatisfying(
                        "nextSteps",
                        steps -> assertThat((List<?>) steps)
                                .singleElement()
                                .asString()
                                .contains("deadLetterTable", "table = 'ns.t'"));
        assertThat(run(ROLLBACK)).containsEntry("changed", false);
        assertThat(lake.table("ns.t").properties().keySet())
                .filteredOn(name -> name.contains("idempotency"))
                .hasSize(1);
        lake.write(CREATE + "&idempotencyKey=a", json("{'id':1}"));
        land(CREATE + "&idempotencyKey=b", 2);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }

    @Test
    void keepsWhatWasCommittedOnTopOfARollbackWhoseReplyWasLost() {
        land(CREATE, 1);
        run(TAG);
        long bad = land(CREATE, 2);
        AtomicLong rival = new AtomicLong();
        lake.server().commits().next(Fault.resendAfter(() -> rival.set(rivalCommit())));

        assertThat(run(ROLLBACK)).containsEntry("previousSnapshotId", bad).containsEntry("changed", true);
        assertThat(lake.table("ns.t").currentSnapshot().snapshotId()).isEqualTo(rival.get());
        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void undoesARollbackAndKeepsAddedColumns() {
        land(EVOLVE, 1);
        run(TAG);
        lake.write(EVOLVE, json("{'id':2,'x':true}"));

        Map<String, Object> reply = run(ROLLBACK);
        assertThat(reply).containsEntry("schemaRestored", false);
        assertThat(lake.schema("ns.t")).isEqualTo("id long, x boolean");
        run("iceberg:ns.t?operation=rollback&snapshotId=" + reply.get("previousSnapshotId"));
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1}", "{id=2, x=true}");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void restoresTheDefinitionOfAReplacedTable(int format) {
        lake.write(CREATE + "&partitionSpec=c&sortOrder=id&formatVersion=" + format, json("{'id':1,'c':'a'}"));
        Table before = lake.table("ns.t");
        run(TAG);
        lake.write("iceberg:ns.t?operation=replace&partitionSpec=k&sortOrder=v", json("{'k':'b','v':1.5}"));

        assertThat(run(ROLLBACK)).containsEntry("schemaRestored", true);
        lake.write(CREATE, json("{'id':2,'c':'b'}"));
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, c=a}", "{id=2, c=b}");
        assertThat(lake.table("ns.t").spec()).isEqualTo(before.spec());
        assertThat(lake.table("ns.t").sortOrder()).isEqualTo(before.sortOrder());
        assertThat(run("iceberg:ns.t?operation=compact")).isNotEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "columns=id string, c long",
                "rename=c as d&exclude=v",
                "partitionSpec=v&sortOrder=c",
                "columns=v timestamptz&partitionSpec=day(v)&sortOrder=v"
            })
    void undoesAnAlter(String alter) {
        lake.write(CREATE + "&partitionSpec=c&sortOrder=id", json("{'id':1,'c':'7','v':'2026-03-01T00:00:00Z'}"));
        Table before = lake.table("ns.t");
        run(TAG);
        run("iceberg:ns.t?operation=alter&" + alter);
        run("iceberg:ns.t?operation=tag&tag=altered");
        List<String> altered = lake.rows("ns.t");

        run(ROLLBACK);
        lake.write(CREATE, json("{'id':2,'c':'7'}"));
        Table after = lake.table("ns.t");
        assertThat(after.schema().asStruct()).isEqualTo(before.schema().asStruct());
        assertThat(after.spec()).isEqualTo(before.spec());
        assertThat(after.sortOrder()).isEqualTo(before.sortOrder());
        run("iceberg:ns.t?operation=compact");
        assertThat(run("iceberg:ns.t?operation=describe")).containsEntry("rowCount", 2L);
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, c=7, v=2026-03-01T00:00:00Z}", "{id=2, c=7}");

        run("iceberg:ns.t?operation=rollback&tag=altered");
        assertThat(lake.rows("ns.t")).isEqualTo(altered);
    }

    @Test
    void restoresTheSchemaWhenTheAlterHasExpired() {
        lake.write(CREATE + "&partitionSpec=c&sortOrder=id", json("{'id':1,'c':'7'}"));
        Table before = lake.table("ns.t");
        run(TAG);
        run("iceberg:ns.t?operation=alter&columns=id double, c long");
        land(CREATE, 2);
        land(CREATE, 3);
        run("iceberg:ns.t?operation=expireSnapshots&maxSnapshotAge=1ms&minSnapshots=1");

        assertThat(run(ROLLBACK)).containsEntry("schemaRestored", true);
        assertThat(lake.rows("ns.t")).containsExactly("{id=1, c=7}");
        assertThat(lake.table("ns.t").spec()).isEqualTo(before.spec());
        assertThat(lake.table("ns.t").sortOrder()).isEqualTo(before.sortOrder());
    }

    @Test
    void letsAnUnmovedFileLandAgain() throws Exception {
        land(CREATE, 0);
        run(TAG);
        Inbox.drop(folder.resolve("in/a.json"), "{\"id\":1}");
        lake.routes(routes -> routes.from(
                        "file:" + folder.resolve("in") + "?noop=true&idempotent=false&delay=20&initialDelay=0")
                .to(CREATE));
        Awaitility.await().until(() -> lake.ids("ns.t").size() == 2);
        long loaded = lake.table("ns.t").currentSnapshot().snapshotId();

        assertThat(run(ROLLBACK)).containsEntry("previousSnapshotId", loaded);
        Awaitility.await().untilAsserted(() -> assertThat(lake.ids("ns.t")).containsExactly(0L, 1L));
    }

    @Test
    void saysThatATailFailsUntilTheRollbackIsUndone() throws Exception {
        String source = "iceberg:ns.source?autoCreate=true";
        land(CREATE, 0);
        run(TAG);
        land(source, 1);
        lake.routes(routes -> routes.from("iceberg:ns.source?delay=20&initialDelay=0")
                .routeId("tail")
                .to(CREATE + "&batchPeriod=10ms"));
        Awaitility.await().until(() -> lake.ids("ns.t").size() == 2);
        lake.camel.getRouteController().stopRoute("tail");

        Map<String, Object> reply = run(ROLLBACK);
        assertThat(reply.get("nextSteps")).asString().contains("position tail.", "HISTORY_CHANGED");
        assertThat(run("iceberg:ns.t?operation=rollback&snapshotId=" + reply.get("previousSnapshotId")))
                .containsEntry("nextSteps", List.of());
        rivalCommit();
        run("iceberg:ns.t?operation=expireSnapshots&maxSnapshotAge=1ms&minSnapshots=1");
        land(source, 2);
        lake.camel.getRouteController().startRoute("tail");
        Awaitility.await().untilAsserted(() -> assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L));
    }

    @Test
    void publishesABranchWithItsKeys() {
        long first = land(CREATE, 1);
        long audited = land(AUDIT + "&idempotencyKey=b", 2);
        lake.server().commits().next(Fault.dropAfter());

        assertThat(run(PUBLISH))
                .isEqualTo(
                        Map.of("branch", "audit", "snapshotId", audited, "previousSnapshotId", first, "changed", true));
        lake.write(CREATE + "&idempotencyKey=b", json("{'id':2}"));
        land(CREATE, 3);
        assertThat(run(PUBLISH)).containsEntry("changed", false);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L);
    }

    @Test
    void publishesABranchWhoseFirstSnapshotsHaveExpired() {
        land(CREATE, 1);
        LongStream.rangeClosed(2, 4).forEach(id -> land(AUDIT, id));
        run("iceberg:ns.t?operation=expireSnapshots&maxSnapshotAge=1ms&minSnapshots=1");

        run(PUBLISH);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L, 4L);
    }

    @Test
    void refusesToPublishIfMainMovesOnMeanwhile() {
        land(CREATE, 1);
        land(AUDIT, 2);
        lake.server().commits().next(Fault.none().precededBy(this::rivalCommit));

        assertThat(lake.refuse(PUBLISH, null, ErrorCode.HISTORY_CHANGED)).contains("main has moved on");
        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void refusesWhatNamesNothing() {
        lake.refuse(TAG, null, ErrorCode.NO_SUCH_TABLE);
        land(CREATE, 1);
        assertThat(lake.refuse(ROLLBACK, null, ErrorCode.INVALID_OPTION)).contains("no tag good");
        assertThat(lake.refuse(PUBLISH, null, ErrorCode.INVALID_OPTION)).contains("no branch audit");
        for (String operation : List.of("tag", "rollback", "publish")) {
            assertThatThrownBy(() -> lake.camel
                            .getEndpoint("iceberg:ns.t?operation=" + operation)
                            .createProducer())
                    .hasMessageContaining("operation=" + operation + " needs");
        }
    }
}
