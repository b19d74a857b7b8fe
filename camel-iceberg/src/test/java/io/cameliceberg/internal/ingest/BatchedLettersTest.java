package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** {@code deadLetterTable} with exchanges that do not wait for their commit. */
class BatchedLettersTest extends LakeTest {
    private static final String WAITING = CREATE + "&columns=id long&deadLetterTable=ns.dead";
    private static final String BATCHED = WAITING + "&waitForCommit=false&batchPeriod=1h";

    private final ManualClock clock = ManualClock.running();

    @Override
    protected Lake open() {
        return clock.installIn(Lake.rest(folder));
    }

    /** So that the next commit is that of the test's own rows. */
    private void createTables() {
        lake.write(WAITING, json("{'id':-1} {'id':'x'}"));
    }

    private Path splitFile(String content) throws IOException {
        Path file = Inbox.drop(folder.resolve("in/rows.json"), json(content));
        CountDownLatch split = new CountDownLatch(1);
        lake.routes(
                routes -> routes.from("file:" + file.getParent() + "?initialDelay=0&delay=3600000&moveFailed=../failed")
                        .split(routes.body().tokenize("\n"))
                        .to(BATCHED)
                        .end()
                        .process(any -> split.countDown()));
        await().until(() -> split.getCount() == 0);
        return file;
    }

    @Test
    void commitsTheLettersOfABatchTogether() throws InterruptedException {
        IntStream.range(0, 1252).forEach(id -> lake.write(BATCHED, json("{'id':" + id + "} {'id':'x'}")));

        lake.component.flush();

        assertThat(lake.table("ns.dead").snapshots()).hasSize(1);
        assertThat(lake.rows("ns.dead")).hasSize(1252);
        assertThat(lake.ids("ns.t")).hasSize(1252);
    }

    @Test
    void movesAFileOfBadRowsOnlyWhenThePeriodHasCommittedItsLetters() throws IOException {
        Path file = splitFile("{'id':'x'}\n{'id':'y'}");
        assertThat(lake.rows("ns.dead")).isEmpty();
        assertThat(file).exists();

        clock.advance(Duration.ofHours(1));

        await().until(() -> !Files.exists(file));
        assertThat(lake.rows("ns.dead")).hasSize(2);
        assertThat(folder.resolve("failed")).doesNotExist();
    }

    /** Otherwise the file's mark would make a retry skip the bad row, and its letter would be lost. */
    @Test
    void commitsNoGoodRowIfItsLettersFail() throws Exception {
        createTables();
        splitFile("{'id':1} {'id':'x'}");
        lake.server().commits().next(Fault.statusBefore(403));

        lake.component.flush();

        await().until(() -> Files.exists(folder.resolve("failed/rows.json")));
        assertThat(lake.ids("ns.t")).containsExactly(-1L);
        assertThat(lake.rows("ns.dead")).hasSize(1);
    }

    @Test
    void storesNoOffsetPastABadRecordBeforeItsLetterHasLanded() {
        createTables();
        lake.routes(routes -> routes.from("direct:in").routeId("in").to(BATCHED + "&sinkId=s&batchCount=1"));
        TrackedPartition partition = new TrackedPartition(lake);
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));

        partition.send(json("{'id':'x'}"));
        partition.send(json("{'id':1}"));

        gate.awaitArrivals(1);
        assertThat(partition.tracker.resumeOffset()).isZero();
        assertThat(lake.ids("ns.t")).containsExactly(-1L);
        gate.release();
        await().until(() -> partition.tracker.resumeOffset() == 2);
        assertThat(lake.table("ns.dead").currentSnapshot().timestampMillis())
                .isLessThanOrEqualTo(lake.table("ns.t").currentSnapshot().timestampMillis());
        assertThat(lake.rows("ns.dead")).hasSize(2);
    }

    @Test
    void readsABadRecordAndThoseAfterItAgainIfItsLetterFails() {
        createTables();
        lake.routes(routes -> routes.from("direct:in").routeId("in").to(BATCHED + "&sinkId=s&batchCount=1"));
        TrackedPartition partition = new TrackedPartition(lake);
        lake.server().commits().next(Fault.statusBefore(403));

        partition.send(json("{'id':'x'}"));
        partition.send(json("{'id':1}"));

        await().until(() -> partition.tracker.failure() != null && partition.tracker.isSettled());
        assertThat(partition.tracker.resumeOffset()).isZero();
        assertThat(lake.ids("ns.t")).containsExactly(-1L);
    }

    /** A table commits its batches in order, so one that waited for a later batch of letters would never end. */
    @Test
    void landsRowsThatPickTheTableOfTheLetters() {
        String routed = "iceberg:ns.*?tableField=t&schemaEvolution=true&deadLetterTable=ns.dead"
                + "&waitForCommit=false&batchPeriod=1h&batchCount=1";
        lake.write(routed, json("{'id':1}"));
        lake.write(routed, json("{'t':'dead','id':2} {'id':3}"));

        await().untilAsserted(() -> assertThat(lake.rows("ns.dead")).hasSize(3));
    }
}
