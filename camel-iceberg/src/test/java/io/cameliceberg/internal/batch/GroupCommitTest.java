package io.cameliceberg.internal.batch;

import static io.cameliceberg.testing.Lake.failed;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.camel.Exchange;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** What exchanges do while a commit is under way. */
class GroupCommitTest extends LakeTest {
    private final Gate gate = new Gate();

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    private static byte[] row(long id) {
        return json("{'id':" + id + "}");
    }

    /** Lands row 0, and leaves the commit of row 1 waiting at the gate. */
    private CompletableFuture<Exchange> stallACommit(String uri) {
        lake.write(CREATE, row(0));
        lake.server().commits().next(Fault.holdBefore(gate));
        CompletableFuture<Exchange> stalled = lake.start(uri, row(1));
        gate.awaitArrivals(1);
        return stalled;
    }

    @Test
    void sharesTheNextCommitAndItsFileButNotABadRow() {
        CompletableFuture<Exchange> first = stallACommit(CREATE);

        List<CompletableFuture<Exchange>> later = LongStream.range(2, 50)
                .mapToObj(id -> lake.start(CREATE, row(id)))
                .toList();
        failed(lake.start(CREATE, json("{'id':99} {'id':'x'}")).join(), ErrorCode.TYPE_MISMATCH);
        assertThat(first).isNotDone();
        assertThat(later).noneMatch(CompletableFuture::isDone);
        gate.release();

        later.forEach(CompletableFuture::join);
        assertThat(later.stream()
                        .map(each -> succeeded(each.join()).getMessage().getHeader(IcebergConstants.SNAPSHOT_ID)))
                .containsOnly(lake.table("ns.t").currentSnapshot().snapshotId());
        assertThat(lake.ids("ns.t")).isEqualTo(LongStream.range(0, 50).boxed().toList());
        assertThat(lake.parquetFiles()).hasSize(3);
    }

    @Test
    void sharesNoCommitBetweenOtherBranchesOrProperties() {
        stallACommit(CREATE);
        List<CompletableFuture<Exchange>> later = List.of(
                lake.start(CREATE + "&snapshotProperty.job=a", row(2)),
                lake.start(CREATE + "&branch=b", row(3)),
                lake.start(CREATE + "&snapshotProperty.job=a&compression=gzip", row(4)));
        gate.release();
        later.forEach(each -> succeeded(each.join()));

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L, 4L);
        assertThat(lake.table("ns.t").snapshots())
                .filteredOn(snapshot -> "a".equals(snapshot.summary().get("job")))
                .map(snapshot -> snapshot.summary().get("added-records"))
                .containsExactly("2");
    }

    @Test
    void seesAColumnThatAnotherEngineAddedDuringACommit() {
        stallACommit(CREATE);
        lake.table("ns.t").updateSchema().addColumn("x", Types.LongType.get()).commit();

        CompletableFuture<Exchange> later = lake.start(CREATE, json("{'id':2,'x':1}"));
        gate.release();

        succeeded(later.join());
        assertThat(lake.rows("ns.t")).contains("{id=2, x=1}");
    }

    @Test
    void commitsNoFileToATableThatWasCreatedAgain() {
        CompletableFuture<Exchange> first = stallACommit(CREATE);
        CompletableFuture<Exchange> second = lake.start(CREATE, row(2));
        Schema schema = lake.table("ns.t").schema();
        lake.catalog().dropTable(TableIdentifier.parse("ns.t"), false);
        lake.create("ns.t", schema, 2);
        gate.release();

        assertThat(first.join().getException()).isNotNull();
        failed(second.join(), ErrorCode.COMMIT_CONFLICT);
        lake.write(CREATE, row(3));
        assertThat(lake.ids("ns.t")).containsExactly(3L);
    }

    @Test
    void withdrawsAnExchangeThatTimesOutBeforeItsCommitStarts() {
        ManualClock clock = ManualClock.frozen().installIn(lake.camel);
        String hasty = CREATE + "&writeTimeout=3s";
        CompletableFuture<Exchange> started = stallACommit(hasty);
        CompletableFuture<Exchange> waiting = lake.start(hasty, row(2));

        clock.advance(Duration.ofSeconds(3));
        failed(waiting.join(), ErrorCode.TIMEOUT);
        failed(started.join(), ErrorCode.COMMIT_UNKNOWN);
        CompletableFuture<Exchange> patient = lake.start(CREATE, row(3));
        gate.release();

        succeeded(patient.join());
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 3L);
        assertThat(lake.component.getBufferedBytes()).isZero();
    }

    @Test
    void leavesAWithdrawnExchangeOutOfTheFileThatItShared() {
        ManualClock clock = ManualClock.frozen().installIn(lake.camel);
        stallACommit(CREATE);
        String hasty = CREATE + "&writeTimeout=3s";
        CompletableFuture<Exchange> early = lake.start(hasty, row(2));
        clock.advance(Duration.ofSeconds(2));
        CompletableFuture<Exchange> late = lake.start(hasty, row(3));

        clock.advance(Duration.ofSeconds(1));
        failed(early.join(), ErrorCode.TIMEOUT);
        gate.release();

        succeeded(late.join());
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 3L);
    }

    @Test
    void deletesTheFilesOfALargeExchangeThatTimesOut() {
        stallACommit(CREATE);

        failed(
                lake.start(CREATE + "&writeTimeout=2s", json("{'id':2}\n".repeat(400_000)))
                        .join(),
                ErrorCode.TIMEOUT);

        await().untilAsserted(() -> assertThat(lake.parquetFiles()).hasSize(2));
        gate.release();
    }

    @Test
    void timesOutWhileTheCatalogIsSlowToAnswer() {
        lake.server().loads().always(Fault.holdBefore(gate));

        lake.refuse(CREATE + "&writeTimeout=200ms", row(1), ErrorCode.TIMEOUT);

        gate.release();
    }

    @Test
    void blocksTheCallerOnceTheBufferIsFullAndThenGoesOn() throws InterruptedException {
        lake.component.setMaxBufferBytes("256KiB");
        String uri = CREATE + "&maxInFlight=2";
        stallACommit(uri);
        List<CompletableFuture<Exchange>> sent = new CopyOnWriteArrayList<>();
        Thread source = new Thread(() -> LongStream.range(2, 1000).forEach(id -> sent.add(lake.start(uri, row(id)))));
        source.start();

        await().until(() ->
                lake.component.getBufferedBytes() >= 256 << 10 && source.getState() == Thread.State.TIMED_WAITING);
        assertThat(sent).hasSizeLessThan(300);
        assertThat(lake.parquetFiles()).as("the first, and two in flight").hasSizeLessThanOrEqualTo(3);
        lake.refuse(uri + "&writeTimeout=100ms", row(-1), ErrorCode.TIMEOUT);
        gate.release();
        source.join();

        sent.forEach(each -> succeeded(each.join()));
        assertThat(lake.ids("ns.t")).isEqualTo(LongStream.range(0, 1000).boxed().toList());
        assertThat(lake.component.getBufferedBytes()).isZero();
    }

    @Test
    void leavesNothingBehindWhenALargeBodyEndsInABadRow() {
        lake.component.setMaxBufferBytes("4MiB");
        String rows = String.join(
                "\n",
                IntStream.range(0, 300_000).mapToObj(id -> "{'id':" + id + "}").toList());

        lake.refuse(CREATE + "&partitionSpec=bucket(3, id)", json(rows + "{'id':'x'}"), ErrorCode.TYPE_MISMATCH);

        await().untilAsserted(() -> {
            assertThat(lake.parquetFiles()).isEmpty();
            assertThat(lake.spillFiles()).isEmpty();
            assertThat(lake.component.getBufferedBytes()).isZero();
        });
    }

    @Test
    void failsWithNothingLandedWhenFilesCannotBeWritten() throws IOException {
        Path blocked = Files.createFile(folder.resolve("not-a-folder"));
        lake.write(CREATE, row(0));
        lake.table("ns.t")
                .updateProperties()
                .set("write.data.path", blocked + "/data")
                .commit();

        lake.refuse(CREATE, row(1), ErrorCode.STORAGE_UNAVAILABLE);
        lake.table("ns.t").updateProperties().remove("write.data.path").commit();
        lake.write(CREATE, row(2));

        assertThat(lake.ids("ns.t")).containsExactly(0L, 2L);
    }

    @Test
    void landsAKeyOnceThoughItArrivesTwiceDuringACommitOrAfterExpiry() {
        String keyed = CREATE + "&idempotencyKey=k";
        stallACommit(CREATE);
        List<CompletableFuture<Exchange>> twins = List.of(lake.start(keyed, row(2)), lake.start(keyed, row(2)));
        gate.release();
        assertThat(twins.stream()
                        .map(each -> succeeded(each.join()).getMessage().getHeader(IcebergConstants.DUPLICATE)))
                .containsExactly(false, true);

        lake.write(CREATE, row(3));
        lake.table("ns.t").expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
        Exchange again = lake.write(keyed + "&" + Lake.LETTERS, json("{'id':2}\nbad"));

        assertThat(again.getMessage().getHeaders())
                .containsAllEntriesOf(Map.of(IcebergConstants.DUPLICATE, true, IcebergConstants.ROW_COUNT, 0L));
        assertThat(lake.letters).isEmpty();
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L, 3L);
        assertThat(lake.parquetFiles()).hasSameSizeAs(Tables.files(lake.table("ns.t")));
        lake.refuse(CREATE + "&idempotencyKey=${header.missing}", row(4), ErrorCode.INVALID_OPTION);
    }

    @Test
    void runsTheRestOfTheRouteOffTheLanesThreads() {
        lake.routes(routes -> routes.from("direct:in").to(CREATE).process(exchange -> lake.write(CREATE, row(2))));

        lake.write("direct:in", row(1));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }

    @Test
    void commitsWhatWaitsWhenTheContextStops() {
        stallACommit(CREATE);
        CompletableFuture<Exchange> waiting = lake.start(CREATE, row(2));

        CompletableFuture<Void> stop = CompletableFuture.runAsync(lake.camel::stop);
        await().until(lake.camel::isStopping);
        gate.release();
        stop.join();

        succeeded(waiting.join());
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L);
    }
}
