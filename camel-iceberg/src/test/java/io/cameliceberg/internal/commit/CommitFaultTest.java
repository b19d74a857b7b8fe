package io.cameliceberg.internal.commit;

import static io.cameliceberg.internal.commit.Orders.appendDirectly;
import static io.cameliceberg.internal.commit.Orders.assertFails;
import static io.cameliceberg.internal.commit.Orders.assertHoldsExactly;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.TableHandle.AppendResult;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommitFaultTest extends RestFixture {
    private static final Duration SHORT_TIMEOUT = Duration.ofMillis(1500);

    static Stream<Fault> passingFaults() {
        return Stream.of(
                Fault.conflict(),
                Fault.statusAfter(409),
                Fault.statusBefore(429),
                Fault.statusAfter(429),
                Fault.statusBefore(500),
                Fault.statusAfter(500),
                Fault.statusBefore(503),
                Fault.statusAfter(503),
                Fault.timeoutBefore(),
                Fault.timeoutAfter(),
                Fault.dropBefore(),
                Fault.dropAfter());
    }

    @ParameterizedTest
    @MethodSource("passingFaults")
    void landsOnceThrough(Fault fault) {
        append(0, 1);
        handle = newHandle(Orders.ID, SHORT_TIMEOUT);
        server.commits().next(fault);

        AppendResult result = append(5, 2);

        assertHoldsExactly(table(), 1L, 2L);
        assertThat(result.snapshotId()).isEqualTo(table().currentSnapshot().snapshotId());
        assertThat(handle.current().metadata().currentSnapshot().snapshotId()).isEqualTo(result.snapshotId());
    }

    @Test
    void takesConflictOfResendForEchoOfItsOwnCommit() {
        server.commits().next(Fault.resendAfter(() -> appendDirectly(table(), 2)));

        AppendResult result = append(0, 1);

        assertThat(server.commits().count()).isEqualTo(2);
        assertThat(result.snapshotId()).isEqualTo(table().currentSnapshot().parentId());
        assertHoldsExactly(table(), 1L, 2L);
    }

    @Test
    void doesNotTrustRefusalOfResend() {
        server.commits().next(Fault.resendAfter(() -> {})).next(Fault.statusBefore(401));

        append(3, 1);

        assertHoldsExactly(table(), 1L);
    }

    @Test
    void keepsFilesWhenResendFindsCatalogDown() {
        server.commits()
                .next(Fault.resendAfter(() -> CompletableFuture.runAsync(
                        server::goDown, CompletableFuture.delayedExecutor(300, TimeUnit.MILLISECONDS))));

        assertFails(ErrorCode.COMMIT_UNKNOWN, () -> append(1, 1));

        assertHoldsExactly(table(), 1L);
    }

    @Test
    void deletesFilesWhenEveryAttemptConflicts() {
        table().updateProperties().set(TableProperties.COMMIT_NUM_RETRIES, "20").commit();
        handle.refresh();
        server.commits().always(Fault.conflict());

        assertFails(ErrorCode.COMMIT_CONFLICT, () -> append(2, 1))
                .hasMessageContainingAll("shop.orders", "commitRetries");

        assertThat(server.commits().count()).isEqualTo(3);
        assertThat(events).containsExactly("retried 1", "retried 2", "failed COMMIT_CONFLICT");
        assertHoldsExactly(table());
    }

    @Test
    void deletesFilesWhenThrottledToTheEnd() {
        server.commits().always(Fault.statusBefore(429));

        assertFails(ErrorCode.CATALOG_UNAVAILABLE, () -> append(0, 1));

        assertHoldsExactly(table());
    }

    @ParameterizedTest
    @ValueSource(ints = {401, 403})
    void deletesFilesAtOnceWhenDenied(int status) {
        server.commits().always(Fault.statusBefore(status));
        server.loads().always(Fault.statusBefore(status));

        assertFails(ErrorCode.ACCESS_DENIED, () -> append(10, 1));

        assertThat(server.commits().count()).isEqualTo(1);
        assertHoldsExactly(table());
    }

    @Test
    void deletesFilesWhenConnectionIsRefused() {
        // With no connection left in the pool, the next commit has to make one.
        server.loads().next(Fault.lastOnConnection());
        handle.refresh();
        Append row = Orders.row(created, 1);
        server.goDown();

        assertFails(ErrorCode.CATALOG_UNAVAILABLE, () -> Orders.commit(handle, Orders.retries(1), List.of(row)));

        assertHoldsExactly(table());
        server.comeBack();
        append(0, 2);
        assertHoldsExactly(table(), 2L);
    }

    @Test
    void keepsFilesOfRequestThatLandsAfterWeGaveUp() {
        Gate late = new Gate();
        handle = newHandle(Orders.ID, SHORT_TIMEOUT);
        server.commits().next(Fault.holdBefore(late)).always(Fault.conflict());

        assertFails(ErrorCode.COMMIT_UNKNOWN, () -> append(2, 1))
                .hasMessageContaining("idempotencyKey")
                .satisfies(e -> assertThat(e.getCause()).isNotInstanceOf(IcebergException.class));
        late.release();

        await().until(() -> table().currentSnapshot() != null);
        assertHoldsExactly(table(), 1L);
    }

    @ParameterizedTest
    @ValueSource(ints = {409, 500})
    void landsOnceWhenLateRequestOvertakesRetry(int answerToRetry) {
        Gate late = new Gate();
        handle = newHandle(Orders.ID, SHORT_TIMEOUT);
        server.commits()
                .next(Fault.holdBefore(late))
                .next(Fault.statusBefore(answerToRetry).precededBy(() -> {
                    late.release();
                    await().pollInterval(Duration.ofMillis(5)).until(() -> table().currentSnapshot() != null);
                }));

        append(3, 1);

        assertHoldsExactly(table(), 1L);
    }

    @Test
    void knowsUnansweredRequestFailedOnceBranchHasMoved() {
        server.commits().next(Fault.statusBefore(500).precededBy(() -> appendDirectly(table(), 2)));

        assertFails(ErrorCode.CATALOG_UNAVAILABLE, () -> append(0, 1));

        assertHoldsExactly(table(), 2L);
    }

    @Test
    void looksBeforeDeletingWhenItCannotReadTheAnswer() {
        server.commits().next(Fault.answerAfter("{\"metadata\": {\"format-version\": 99}}"));

        append(0, 1);

        assertHoldsExactly(table(), 1L);
    }

    @Test
    void keepsFilesWhenItCannotLook() {
        server.commits().next(Fault.dropAfter());
        server.loads().always(Fault.statusBefore(403));

        assertFails(ErrorCode.COMMIT_UNKNOWN, () -> append(3, 1));

        assertHoldsExactly(table(), 1L);
    }

    @Test
    void findsItsFilesWhenItsSnapshotHasExpired() {
        append(0, 1);
        server.commits().next(Fault.dropAfter());
        server.loads().next(Fault.none().precededBy(() -> {
            appendDirectly(table(), 3);
            expireAllButLast();
        }));

        append(3, 2);

        assertHoldsExactly(table(), 1L, 2L, 3L);
    }

    /** Nessie shows every table so, and PyIceberg's expiry leaves it so. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void findsItsFilesWhenTheNextSnapshotHidesThatItHasAParent(boolean isFirstCommit) {
        if (!isFirstCommit) {
            long first = append(0, 1).snapshotId();
            table().manageSnapshots().createTag("kept", first).commit();
        }
        server.commits().next(Fault.dropAfter());
        server.loads().next(Fault.none().precededBy(() -> {
            appendDirectly(table(), 3);
            expireAllButLast();
            TableOperations operations = ((BaseTable) table()).operations();
            String json = TableMetadataParser.toJson(operations.current());
            operations.commit(
                    operations.current(),
                    TableMetadataParser.fromJson(json.replaceAll("\"parent-snapshot-id\":\\d+,", "")));
        }));

        append(3, 2);

        assertThat(Orders.ids(table())).containsOnlyOnce(2L, 3L);
    }

    @Test
    void reportsUnknownWhenItsSnapshotHasExpiredAndItsFilesAreRewritten() {
        Append row = Orders.row(created, 1);
        server.commits().next(Fault.dropAfter());
        server.loads().next(Fault.none().precededBy(() -> {
            table().newRewrite()
                    .deleteFile(row.files().get(0))
                    .addFile(Orders.file(created, 1))
                    .commit();
            expireAllButLast();
        }));

        assertFails(ErrorCode.COMMIT_UNKNOWN, () -> Orders.commit(handle, Orders.retries(3), List.of(row)))
                .hasMessageContaining("expired");

        assertThat(Orders.ids(table())).containsExactly(1L);
    }

    @Test
    void retriesWhenOnlyItsBaseHasExpired() {
        append(0, 1);
        server.commits().next(Fault.dropBefore().precededBy(() -> {
            appendDirectly(table(), 2);
            expireAllButLast();
        }));

        append(3, 3);

        assertHoldsExactly(table(), 1L, 2L, 3L);
    }

    @Test
    void reloadsWhenFilesOfCachedSnapshotAreGone() {
        append(0, 1);
        appendDirectly(table(), 2);
        appendDirectly(table(), 3);
        expireAllButLast();

        append(3, 4);

        assertHoldsExactly(table(), 1L, 2L, 3L, 4L);
    }

    @Test
    void doesNotSendFilesAgainThatExpiryHasDeletedAfterARollback() {
        long first = append(0, 1).snapshotId();
        server.commits().next(Fault.dropAfter());
        server.loads().next(Fault.none().precededBy(() -> {
            table().manageSnapshots().rollbackTo(first).commit();
            appendDirectly(table(), 3);
            expireAllButLast();
        }));

        assertFails(ErrorCode.COMMIT_CONFLICT, () -> append(3, 2)).hasMessageContaining("rolled back");

        assertHoldsExactly(table(), 1L, 3L);
    }

    @Test
    void retriesAfterRollback() {
        long first = append(0, 1).snapshotId();
        append(0, 2);
        table().manageSnapshots().rollbackTo(first).commit();

        append(3, 3);

        assertHoldsExactly(table(), 1L, 3L);
    }

    @Test
    void commitsNothingToTableThatWasCreatedAgain() {
        server.catalog().dropTable(Orders.ID, false);
        server.catalog().createTable(Orders.ID, Orders.SCHEMA);

        assertFails(ErrorCode.COMMIT_CONFLICT, () -> append(10, 1)).hasMessageContaining("created again");

        assertHoldsExactly(table());
        assertThat(handle.current().metadata().uuid()).isEqualTo(table().uuid().toString());
    }

    @Test
    void reportsDroppedTable() {
        server.catalog().dropTable(Orders.ID, false);

        assertFails(ErrorCode.NO_SUCH_TABLE, () -> append(10, 1));

        assertThat(Orders.filesOnDisk(created.metadata().location())).isEmpty();
        assertThat(handle.refresh()).isNull();
    }

    @Test
    void keepsFilesWhenTableIsRenamedAfterUnansweredCommit() {
        TableIdentifier renamed = TableIdentifier.of("shop", "renamed");
        server.commits().next(Fault.dropAfter());
        server.loads().next(Fault.none().precededBy(() -> server.catalog().renameTable(Orders.ID, renamed)));

        assertFails(ErrorCode.COMMIT_UNKNOWN, () -> append(3, 1));

        assertHoldsExactly(server.catalog().loadTable(renamed), 1L);
    }

    private void expireAllButLast() {
        table().expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
    }
}
