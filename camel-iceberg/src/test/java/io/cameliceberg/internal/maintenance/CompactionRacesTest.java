package io.cameliceberg.internal.maintenance;

import static io.cameliceberg.internal.maintenance.MaintainedTable.COMPACT;
import static io.cameliceberg.internal.maintenance.MaintainedTable.EXPIRE;
import static io.cameliceberg.internal.maintenance.MaintainedTable.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Requests;
import io.cameliceberg.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Things that happen to a table between the reading of its files and the commit of the new ones. */
class CompactionRacesTest extends LakeTest {
    private final ManualClock clock = ManualClock.running().skipSleeps();

    @Override
    protected Lake open() {
        return clock.installIn(Lake.rest(folder));
    }

    /** The first request is the claim. */
    private void onCommit(Fault... faults) {
        Requests commits = lake.server().commits().next(Fault.none());
        Stream.of(faults).forEach(commits::next);
    }

    private static Fault after(Runnable rival) {
        return Fault.none().precededBy(rival);
    }

    @ParameterizedTest
    @CsvSource({"2, ''", "3, ''", "2, id desc", "3, id desc"})
    void carriesOverThePositionsThatAreDeletedMeanwhile(int format, String order) {
        Table table = MaintainedTable.fill(
                lake, PLAIN + "&partitionSpec=part&formatVersion=" + format + "&sortOrder=" + order, 3, 10);
        MaintainedTable.deleteByPosition(table, id -> id == 2 || id == 13);
        onCommit(
                after(() -> MaintainedTable.deleteByPosition(table, id -> id == 4 || id == 29)),
                after(() -> MaintainedTable.deleteByPosition(table, id -> id == 0 || id == 15)));

        assertThat(MaintainedTable.run(lake, COMPACT))
                .containsEntry("rowsWritten", 28L)
                .containsEntry("deleteFilesAdded", 2L);

        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 30, 0, 2, 4, 13, 15, 29));
        assertThat(MaintainedTable.tasks(table))
                .hasSize(2)
                .allMatch(task -> task.deletes().size() == 1);
        assertThat(MaintainedTable.total(table, "delete-files")).isEqualTo(2);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    /** Only the last file has the column, so the exclusion leaves the others where the compaction expects them. */
    @ParameterizedTest
    @ValueSource(strings = {"columns=late double", "exclude=late"})
    void commitsNoCopyThatHoldsARetiredColumn(String alteration) {
        MaintainedTable.fill(lake, PLAIN, 3, 10);
        lake.write(PLAIN + "&schemaEvolution=true", Map.of("id", 30, "late", 1));
        MaintainedTable.deleteByPosition(lake.table("ns.t"), id -> id < 8);
        try (Lake other = lake.otherProcess()) {
            onCommit(after(() -> other.write("iceberg:ns.t?operation=alter&" + alteration, "")));

            MaintainedTable.run(lake, COMPACT);
        }

        Table table = lake.table("ns.t");
        assertThat(table.schema().findField(3)).isNull();
        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(8, 31));
        assertThat(MaintainedTable.tasks(table)).hasSize(1);
        Tables.assertNoSnapshotHasRetiredColumns(table);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @Test
    void leavesLaterEqualityDeletesInForce() {
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 5);
        MaintainedTable.deleteByKey(table, 1);
        lake.write(PLAIN, MaintainedTable.rows(1, 2));
        onCommit(after(() -> MaintainedTable.deleteByKey(table, 3, 8)));

        MaintainedTable.run(lake, COMPACT);

        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 10, 3, 8));
        assertThat(MaintainedTable.tasks(table)).hasSize(1);
        assertThat(MaintainedTable.total(table, "delete-files")).isOne();
    }

    /** The first two start again, and write only what is left. The last keeps its file, with five rows deleted. */
    @ParameterizedTest
    @CsvSource({"20, 15", "19, 14", "14, 14"})
    void bringsBackNoRowOfAFileThatIsRemovedMeanwhile(long deletedFrom, long rowsWritten) {
        Table table = MaintainedTable.fill(lake, PLAIN, 4, 5);
        if (deletedFrom < 20) {
            MaintainedTable.deleteByPosition(table, id -> id >= deletedFrom);
        }
        onCommit(after(() -> table.newDelete()
                .deleteFromRowFilter(Expressions.lessThan("id", 5))
                .commit()));

        assertThat(MaintainedTable.run(lake, COMPACT)).containsEntry("rowsWritten", rowsWritten);

        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(5, deletedFrom));
        assertThat(MaintainedTable.tasks(table)).hasSize(1);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void losesNoRowThatARollbackRestores(boolean byKey) {
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 5);
        long whole = table.currentSnapshot().snapshotId();
        if (byKey) {
            MaintainedTable.deleteByKey(table, 3);
        } else {
            MaintainedTable.deleteByPosition(table, id -> id == 3);
        }
        onCommit(after(() -> table.manageSnapshots().rollbackTo(whole).commit()));

        MaintainedTable.run(lake, COMPACT);

        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 10));
        assertThat(MaintainedTable.tasks(table)).hasSize(1);
    }

    @Test
    void findsItsCommitWhenTheAnswerIsLost() {
        Table table = MaintainedTable.fill(lake, PLAIN, 3, 2);
        onCommit(Fault.dropAfter());

        assertThat(MaintainedTable.run(lake, COMPACT)).containsEntry("dataFilesRemoved", 3L);

        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 6));
        assertThat(MaintainedTable.snapshots(table)).hasSize(4);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @Test
    void deletesItsFilesAndEndsItsClaimWhenItIsRefused() {
        Table table = MaintainedTable.fill(lake, PLAIN, 3, 2);
        onCommit(Fault.statusBefore(403));

        lake.refuse(COMPACT, null, ErrorCode.ACCESS_DENIED);

        MaintainedTable.assertStoresExactlyWhatItHolds(table);
        assertThat(table.properties().keySet()).noneMatch(name -> name.contains("compaction"));
    }

    @Test
    void letsWritesPassWhileItsCommitHangs() {
        Table table = MaintainedTable.fill(lake, PLAIN, 3, 2);
        Gate gate = new Gate();
        onCommit(Fault.holdBefore(gate));
        CompletableFuture<?> compaction = CompletableFuture.runAsync(() -> MaintainedTable.run(lake, COMPACT));
        gate.awaitArrivals(1);
        // Rows wait for a commit of maintenance for a second at most.
        clock.advance(Duration.ofSeconds(1));

        lake.write(PLAIN + "&commitRetries=0", MaintainedTable.rows(6, 8));
        gate.release();
        compaction.join();

        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 8));
        assertThat(MaintainedTable.tasks(table)).hasSize(2);
    }

    @Test
    void letsOneOfTwoCopiesDoTheWork() {
        // The loser must sleep while the winner works, or the winner's claim would lapse at once.
        ManualClock shared = ManualClock.running().installIn(lake.camel);
        Table table = MaintainedTable.fill(lake, PLAIN, 3, 2);
        Gate claims = new Gate();
        lake.server().commits().next(2, Fault.holdBefore(claims));
        try (Lake copy = Lake.embedded(folder.resolve("copy"))) {
            shared.installIn(copy.camel);
            String uri = COMPACT + "&catalogUri=" + lake.server().uri();
            List<CompletableFuture<Object>> runs = Stream.of(lake, copy)
                    .map(each -> CompletableFuture.supplyAsync(
                            () -> MaintainedTable.run(each, uri).get("rowsWritten"), task -> new Thread(task).start()))
                    .toList();
            claims.awaitArrivals(2);
            claims.release();
            CompletableFuture.anyOf(runs.get(0), runs.get(1)).join();
            shared.skipSleeps();

            assertThat(runs).map(CompletableFuture::join).containsExactlyInAnyOrder(0L, 6L);
        }
        assertThat(MaintainedTable.tasks(table)).hasSize(1);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @Test
    void writesNothingUntilAnothersClaimLapses() {
        Table table = MaintainedTable.fill(lake, PLAIN, 3, 2);
        long until = clock.currentTimeMillis() + 10_000;
        table.updateProperties()
                .set("camel-iceberg.compaction.v1.dead", "" + until)
                .commit();
        List<Path> before = lake.parquetFiles();
        AtomicLong claimedAt = new AtomicLong();
        AtomicReference<List<Path>> filesAtTheClaim = new AtomicReference<>();
        lake.server().commits().next(after(() -> {
            claimedAt.set(clock.currentTimeMillis());
            filesAtTheClaim.set(lake.parquetFiles());
        }));

        MaintainedTable.run(lake, COMPACT);

        assertThat(claimedAt).hasValueGreaterThanOrEqualTo(until);
        assertThat(filesAtTheClaim).hasValue(before);
        assertThat(MaintainedTable.tasks(table)).hasSize(1);
        assertThat(table.properties().keySet()).noneMatch(name -> name.contains("compaction"));
    }

    /** Its snapshot has expired and its file has been merged, so only the record of the expiry can tell. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void letsAWriterInDoubtLearnItsOutcomeAfterMaintenance(boolean landed) {
        MaintainedTable.fill(lake, PLAIN, 1, 2);
        Gate gate = new Gate();
        // A write may load the table before its commit too.
        Runnable holdTheNextLoad = () -> lake.server().loads().next(Fault.holdBefore(gate));
        lake.server().commits().next((landed ? Fault.dropAfter() : Fault.dropBefore()).precededBy(holdTheNextLoad));
        CompletableFuture<Exchange> write = lake.start(PLAIN, MaintainedTable.rows(2, 4));
        gate.awaitArrivals(1);
        try (Lake copy = Lake.embedded(folder.resolve("copy"))) {
            String catalog = "&catalogUri=" + lake.server().uri();
            copy.write(PLAIN + catalog, MaintainedTable.rows(4, 6));
            MaintainedTable.run(copy, COMPACT + catalog);
            assertThat(MaintainedTable.run(copy, EXPIRE + catalog)).containsEntry("snapshotsExpired", landed ? 3L : 2L);
        }
        gate.release();

        Lake.succeeded(write.join());
        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 6));
    }

    @Test
    void deletesTheFilesOfAnExpiryWhoseAnswerIsLostAndNoneOfOneThatIsRefused() {
        Table table = MaintainedTable.fill(lake, PLAIN, 3, 2);
        MaintainedTable.run(lake, COMPACT);
        lake.server().commits().next(Fault.statusBefore(403)).next(Fault.dropAfter());

        lake.refuse(EXPIRE, null, ErrorCode.ACCESS_DENIED);
        assertThat(MaintainedTable.snapshots(table)).hasSize(4);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);

        assertThat(MaintainedTable.run(lake, EXPIRE)).containsEntry("snapshotsExpired", 3L);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }
}
