package io.cameliceberg.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.testing.ManualClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class MemoryPoolTest {
    private static final long LIMIT = 1000;
    private static final Deadline NEVER = new Deadline(Clock.SYSTEM, Duration.ZERO, "ns.t");

    private final AtomicInteger reclaims = new AtomicInteger();
    private final MemoryPool pool = new MemoryPool(LIMIT, reclaims::incrementAndGet);

    /** Starts the task on a thread of its own, and returns once it waits. */
    private static CompletableFuture<Void> blocked(Runnable task) {
        List<Thread> threads = new ArrayList<>();
        CompletableFuture<Void> done = CompletableFuture.runAsync(task, work -> threads.add(new Thread(work)));
        threads.get(0).start();
        await().until(() -> threads.get(0).getState() == Thread.State.TIMED_WAITING);
        return done;
    }

    @Test
    void onlyRowsOnTheirWayCountAsTheBuffer() {
        for (MemoryPart part : MemoryPart.values()) {
            pool.add(part, 10);
        }

        assertThat(pool.bufferedBytes()).isEqualTo(50);
        assertThat(pool.used(MemoryPart.KEY_INDEX)).isEqualTo(10);
    }

    @Test
    void aNewExchangeWaitsUntilABatchFreesItsMemory() {
        pool.add(MemoryPart.BATCHES, LIMIT);
        CompletableFuture<Void> admitted = blocked(() -> pool.awaitRoom(NEVER, waited -> {}));
        assertThat(reclaims).hasPositiveValue();

        pool.add(MemoryPart.BATCHES, -1);

        admitted.join();
    }

    @Test
    void whatOnlyARouteCanFreeNeverBlocksOrPausesThatRoute() {
        pool.add(MemoryPart.WAITING, 10 * LIMIT);
        pool.largeRows(NEVER).accept(10 * LIMIT);

        pool.awaitRoom(NEVER, waited -> {});

        assertThat(pool.shouldPause()).isFalse();
        assertThat(pool.isOverLimit(MemoryPart.WAITING)).isTrue();
        assertThat(pool.share(MemoryPart.ENCODERS).hold(LIMIT / 2)).isTrue();
        assertThat(pool.shouldPause()).isTrue();
    }

    @Test
    void aHolderIsToldToFlushWhenItOrTheBufferHasTooMuch() {
        MemoryShare reader = pool.share(MemoryPart.READING);
        assertThat(reader.hold(LIMIT / 4)).isTrue();
        assertThat(reader.hold(LIMIT / 4 + 1)).isFalse();

        pool.add(MemoryPart.BATCHES, LIMIT);

        assertThat(reader.hold(1)).isFalse();
        assertThat(reader.hold(0)).isTrue();
        assertThat(pool.shareOfCommit().hold(LIMIT / 4)).isTrue();
    }

    @Test
    void aLargeRowWaitsForItsTurnButADeadLetterDoesNot() {
        long all = pool.limit(MemoryPart.LARGE_ROWS);
        LongConsumer first = pool.largeRows(NEVER);
        first.accept(2 * all);
        CompletableFuture<Void> second = blocked(() -> pool.largeRows(NEVER).accept(3 * all));
        pool.largeRows(null).accept(1);

        first.accept(0);

        second.join();
        assertThat(pool.used(MemoryPart.LARGE_ROWS)).isEqualTo(3 * all + 1);
    }

    @Test
    void aLargeRowThatWaitsObservesTheWriteTimeout() {
        ManualClock clock = ManualClock.frozen();
        Deadline deadline = new Deadline(clock, Duration.ofMinutes(1), "ns.t");
        pool.add(MemoryPart.BATCHES, LIMIT);
        CompletableFuture<Void> waiting = blocked(() -> pool.largeRows(deadline).accept(1));

        clock.advance(Duration.ofMinutes(1));

        assertThatThrownBy(waiting::join).hasMessageContaining("TIMEOUT");
        assertThat(pool.used(MemoryPart.LARGE_ROWS)).isZero();
    }

    @Test
    void readersThatAskForMoreWhileTheyHoldSomeAllFinishWithinTheLimitAndOneRow() {
        long limit = pool.limit(MemoryPart.LARGE_ROWS);
        AtomicLong peak = new AtomicLong();
        List<CompletableFuture<Void>> readers = new ArrayList<>();
        for (int seed = 0; seed < 16; seed++) {
            Random random = new Random(seed);
            Runnable reader = () -> {
                for (int exchange = 0; exchange < 200; exchange++) {
                    LongConsumer row = pool.largeRows(NEVER);
                    for (long bytes = limit >> random.nextInt(6); bytes <= limit; bytes *= 2) {
                        row.accept(bytes);
                        peak.accumulateAndGet(pool.used(MemoryPart.LARGE_ROWS), Math::max);
                    }
                    row.accept(0);
                }
            };
            readers.add(CompletableFuture.runAsync(reader, work -> new Thread(work).start()));
        }

        readers.forEach(CompletableFuture::join);

        assertThat(peak).hasValueLessThanOrEqualTo(2 * limit);
        assertThat(pool.bufferedBytes()).isZero();
    }
}
