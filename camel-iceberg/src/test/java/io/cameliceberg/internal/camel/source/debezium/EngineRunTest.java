package io.cameliceberg.internal.camel.source.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceProgress;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.testing.ManualClock;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.iceberg.TableMetadata;
import org.junit.jupiter.api.Test;

/** When the offsets that Debezium's engine offers reach the user's store. */
class EngineRunTest implements EngineRun.Owner, FirstSnapshot.Mirror {
    private static final ByteBuffer SLOT = UTF_8.encode("slot");

    private final ManualClock clock = ManualClock.frozen();
    private final List<String> stored = new ArrayList<>();
    private final EngineRun run = new EngineRun(
            this,
            SourceConsumer.numbered("in", (route, reason) -> {}),
            new PostgresChanges((endpoint, sinkId) -> "name", true),
            this::store,
            new FirstSnapshot(this),
            clock);
    private boolean isStoreDown;
    private int key;
    private boolean isCatalog;

    private Future<?> store(Map<ByteBuffer, ByteBuffer> offsets) {
        if (isStoreDown) {
            return CompletableFuture.failedFuture(new IllegalStateException("down"));
        }
        stored.add(UTF_8.decode(offsets.get(SLOT)).toString());
        return CompletableFuture.completedFuture(null);
    }

    /** Sends a change through the route, and offers its offset. Its rows stay uncommitted. */
    private SourceProgress change(String operation, long lsn) {
        List<SourceRecord> record = List.of(run.enter(operation, Map.of("lsn", lsn, "txId", 1L, "ts_us", 1L), key++));
        SourceProgress rows = SourceProgress.hold(record);
        SourceRecord.release(record, null);
        run.leave();
        run.offer(Map.of(SLOT, UTF_8.encode("lsn " + lsn)));
        return rows;
    }

    private List<String> storeCommitted() {
        run.storeCommitted(true);
        return stored;
    }

    @Test
    void storesAnOffsetOnlyAfterAllChangesBeforeItAndNoneAfterAFailure() {
        SourceProgress first = change("u", 10);
        change("u", 20).release();
        SourceProgress third = change("u", 30);
        change("u", 40).release();
        assertThat(storeCommitted()).isEmpty();

        first.release();
        third.discard(new Exception("The commit has failed"));
        assertThat(storeCommitted()).containsExactly("lsn 20");
    }

    @Test
    void waitsForAllChangesOfOneLsnUntilTheEngineHasBeenSilent() {
        change("c", 10).release();
        assertThat(storeCommitted()).isEmpty();
        SourceProgress sameLsn = change("c", 10);
        clock.advance(Duration.ofMinutes(1));
        assertThat(storeCommitted()).isEmpty();

        sameLsn.release();
        assertThat(storeCommitted()).containsExactly("lsn 10");
    }

    @Test
    void triesTheUsersStoreAgain() {
        change("u", 10).release();
        isStoreDown = true;
        assertThat(storeCommitted()).isEmpty();

        isStoreDown = false;
        assertThat(storeCommitted()).containsExactly("lsn 10");
    }

    @Test
    void storesHeartbeatsMoreSeldomThanChanges() {
        isCatalog = true;
        change("u", 10).release();
        assertThat(storeCommitted()).isEmpty();
        clock.advance(Duration.ofSeconds(10));
        assertThat(storeCommitted()).containsExactly("lsn 10");

        for (int second = 1; second <= 60; second++) {
            SourceRecord.release(List.of(run.enter(null, null, null)), null);
            run.leave();
            run.offer(Map.of(SLOT, UTF_8.encode("beat " + second)));
            clock.advance(Duration.ofSeconds(1));
            storeCommitted();
        }
        assertThat(stored).containsExactly("lsn 10", "beat 60");
    }

    @Override
    public Duration betweenStores(boolean passesChanges) {
        return Duration.ofSeconds(!isCatalog ? 0 : passesChanges ? 10 : 60);
    }

    @Override
    public String source() {
        return "shop";
    }

    @Override
    public String selection() {
        return "all";
    }

    @Override
    public List<IcebergEndpoint> endpoints() {
        return List.of();
    }

    @Override
    public boolean takesSnapshot() {
        return false;
    }

    @Override
    public boolean takesPartialSnapshot() {
        return false;
    }

    @Override
    public void claimSnapshot(Map<RouteTables.Place, TableMetadata> tables) {}

    @Override
    public boolean writes() {
        return true;
    }

    @Override
    public boolean isStopping() {
        return false;
    }

    @Override
    public Duration pollInterval() {
        return Duration.ZERO;
    }

    @Override
    public void failed(EngineRun failed, Throwable cause) {}
}
