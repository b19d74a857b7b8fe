package io.cameliceberg.internal.commit;

import static io.cameliceberg.internal.commit.Orders.appendDirectly;
import static io.cameliceberg.internal.commit.Orders.assertFails;
import static io.cameliceberg.internal.commit.Orders.assertHoldsExactly;
import static io.cameliceberg.internal.commit.Orders.definition;
import static io.cameliceberg.internal.commit.Orders.onBranch;
import static io.cameliceberg.internal.commit.Orders.retries;
import static io.cameliceberg.internal.commit.Orders.row;
import static io.cameliceberg.internal.commit.Orders.withColumn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.commit.TableHandle.AppendResult;
import io.cameliceberg.internal.table.TableVersion;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AppendTest extends RestFixture {
    @Test
    void takesOneRequestAfterRefresh() {
        server.loads().reset();
        server.others().reset();

        handle.refresh();
        append(0, 1);
        append(0, 2);

        assertThat(List.of(
                        server.loads().count(),
                        server.commits().count(),
                        server.others().count()))
                .containsExactly(1, 2, 0);
        assertThat(events).containsExactly("committed 1", "committed 1");
        assertHoldsExactly(table(), 1L, 2L);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void retriesBehindAnotherWriterInFormatVersion(int version) {
        server.catalog().dropTable(Orders.ID);
        created = handle.create(definition(version, Map.of()));
        append(0, 1);
        server.commits().next(Fault.none().precededBy(() -> appendDirectly(table(), 2)));

        append(3, 3);

        assertThat(handle.current().metadata().formatVersion()).isEqualTo(version);
        assertHoldsExactly(table(), 1L, 2L, 3L);
        if (version == 3) {
            assertThat(table().snapshots()).extracting(Snapshot::firstRowId).containsExactly(0L, 1L, 2L);
        }
    }

    @Test
    void startsNewBranchFromMainAndLeavesMainAlone() {
        append(0, 1);
        server.commits().next(Fault.dropAfter());

        Orders.commit(handle, onBranch("audit"), List.of(row(created, 2)));
        append(3, 3);

        assertThat(Orders.ids(table(), "audit")).containsExactlyInAnyOrder(1L, 2L);
        assertHoldsExactly(table(), 1L, 3L);
    }

    @Test
    void joinsBranchThatAnotherWriterHasJustStarted() {
        server.commits()
                .next(Fault.none()
                        .precededBy(() -> table().newAppend()
                                .toBranch("audit")
                                .appendFile(Orders.file(created, 1))
                                .commit()));

        Orders.commit(handle, onBranch("audit"), List.of(row(created, 2)));

        assertThat(Orders.ids(table(), "audit")).containsExactlyInAnyOrder(1L, 2L);
        assertHoldsExactly(table());
    }

    @Test
    void refusesTag() {
        long snapshot = append(0, 1).snapshotId();
        table().manageSnapshots().createTag("v1", snapshot).commit();

        assertFails(ErrorCode.INVALID_OPTION, () -> Orders.commit(handle, onBranch("v1"), List.of(row(created, 2))))
                .hasMessageContaining("v1 is a tag");

        assertHoldsExactly(table(), 1L);
    }

    @Test
    void keepsTheSpecOfEachFile() {
        Append unpartitioned = row(created, 1);
        table().updateSpec().addField(Expressions.bucket("id", 4)).commit();

        Orders.commit(handle, retries(0), List.of(unpartitioned, row(handle.refresh(), 2)));

        assertThat(table().currentSnapshot().dataManifests(table().io()))
                .extracting(ManifestFile::partitionSpecId)
                .containsExactlyInAnyOrder(0, 1);
        assertHoldsExactly(table(), 1L, 2L);
    }

    @ParameterizedTest
    @CsvSource({"true, 1", "false, 2"})
    void mergesManifestsOnlyIfAsked(boolean merge, int manifests) {
        table().updateProperties()
                .set(TableProperties.MANIFEST_MIN_MERGE_COUNT, "2")
                .commit();
        append(0, 1);
        server.commits().next(Fault.conflict());

        Orders.commit(handle, new CommitOptions("main", 1, merge, Map.of("source", "till")), List.of(row(created, 2)));

        assertThat(table().currentSnapshot().dataManifests(table().io())).hasSize(manifests);
        assertThat(table().currentSnapshot().summary()).containsEntry("source", "till");
        assertHoldsExactly(table(), 1L, 2L);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"camel-iceberg.anything", "operation", "total-records", "added-data-files", "iceberg-version"})
    void refusesToForgeSummaryEntry(String name) {
        assertFails(ErrorCode.INVALID_OPTION, () -> new CommitOptions("main", 0, true, Map.of(name, "1")))
                .hasMessageContaining("snapshotProperty." + name);
    }

    @Test
    void servesOtherThreadsDuringAppendAndIgnoresItsOlderAnswer() {
        Gate answer = new Gate();
        server.commits().next(Fault.holdAfter(answer));
        CompletableFuture<AppendResult> appending = CompletableFuture.supplyAsync(() -> append(0, 1));
        answer.awaitArrivals(1);

        handle.changeSchema(handle.refresh(), withColumn(Orders.SCHEMA, 2, "note"));
        answer.release();
        appending.join();

        assertThat(handle.current().metadata().schema().findField("note")).isNotNull();
        assertHoldsExactly(table(), 1L);
    }

    @Test
    void ignoresLoadThatWasOvertakenByCommit() {
        Gate answer = new Gate();
        server.loads().next(Fault.holdAfter(answer));
        CompletableFuture<TableVersion> loading = CompletableFuture.supplyAsync(handle::refresh);
        answer.awaitArrivals(1);

        long snapshot = append(0, 1).snapshotId();
        answer.release();

        assertThat(loading.join().metadata().currentSnapshot().snapshotId()).isEqualTo(snapshot);
    }

    @Test
    void sharesOneNewRequestAmongRefreshesThatWait() throws InterruptedException {
        Gate answer = new Gate();
        server.loads().reset().next(Fault.holdAfter(answer));
        CompletableFuture.runAsync(handle::refresh);
        answer.awaitArrivals(1);
        appendDirectly(table(), 1);
        List<TableVersion> seen = new CopyOnWriteArrayList<>();
        List<Thread> waiting = Stream.generate(() -> new Thread(() -> seen.add(handle.refresh())))
                .limit(8)
                .toList();
        waiting.forEach(Thread::start);
        await().until(() -> waiting.stream().allMatch(thread -> thread.getState() == Thread.State.WAITING));

        answer.release();
        for (Thread thread : waiting) {
            thread.join();
        }

        assertThat(server.loads().count()).isEqualTo(2);
        assertThat(seen).hasSize(8).allMatch(version -> version.metadata().currentSnapshot() != null);
    }
}
