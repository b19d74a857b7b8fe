package io.cameliceberg.internal.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.cameliceberg.internal.batch.BatchPolicy.BatchLimits;
import io.cameliceberg.internal.batch.BatchPolicy.Size;
import io.cameliceberg.internal.batch.BatchScheduler.Actions;
import io.cameliceberg.internal.batch.BatchScheduler.State;
import io.cameliceberg.internal.batch.PendingWrite.BatchKey;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.maintenance.MaintenanceOptions;
import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.operation.Effect;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.testing.ManualClock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The scheduler's rules, one at a time. A batch here is only a name: b1 is the first that was opened. */
class BatchSchedulerTest {
    private static final long MAX_BATCH_BYTES = 1000;
    private static final Duration PERIOD = Duration.ofSeconds(5);
    private static final Duration BEHIND = BatchScheduler.MAX_COMMIT_LAG.plusNanos(1);
    private static final Effect UPSERT = new Effect("upsert", true, false, true);
    private static final Effect OVERWRITE = new Effect("overwrite", false, true, false);
    private static final BatchLimits TWO_ROWS = new BatchLimits(2, 0, PERIOD, false);
    private static final BatchKey PLAIN = key(BatchPolicy.GROUP_COMMIT, Effect.APPEND, "main");

    private final ManualClock clock = ManualClock.frozen();
    private int opened;
    private final BatchScheduler<String> scheduler =
            new BatchScheduler<>(clock, MAX_BATCH_BYTES, key -> ("b" + ++opened).intern());

    private static BatchKey key(BatchPolicy policy, Effect effect, String branch) {
        CommitOptions commit = new CommitOptions(branch, 0, false, Map.of());
        MaintenanceOptions maintenance =
                new MaintenanceOptions(new WriteOptions(null, null, Path.of("")), commit, null, null, null, null);
        return new BatchKey("uuid", commit, 2, Duration.ZERO, Duration.ZERO, maintenance, policy, effect);
    }

    /** The key of an endpoint of its own, whose exchanges do not wait. */
    private static BatchKey endpoint(BatchLimits limits, Effect effect) {
        return key(new BatchPolicy(new EndpointId() {}, limits, new AckMode.OnCompletion()), effect, "main");
    }

    private static BatchKey waiting(BatchLimits limits) {
        return key(new BatchPolicy(new EndpointId() {}, limits, new AckMode.OnReturn()), Effect.APPEND, "main");
    }

    private Actions<String> write(BatchKey key, long rows, long bytes) {
        scheduler.closeAheadOf(key);
        scheduler.added(scheduler.openBatch(key), rows, bytes, 0, false);
        return scheduler.nextActions();
    }

    private Actions<String> write(BatchKey key) {
        return write(key, 1, 10);
    }

    private Actions<String> written(String... batches) {
        List.of(batches).forEach(scheduler::written);
        return scheduler.nextActions();
    }

    private Actions<String> ended(String... batches) {
        List.of(batches).forEach(scheduler::remove);
        return scheduler.nextActions();
    }

    private Actions<String> after(Duration time) {
        clock.advance(time);
        return scheduler.nextActions();
    }

    /** Leaves the commit of b1 under way. */
    private void startACommit() {
        assertThat(write(PLAIN).write()).containsExactly("b1");
        assertThat(written("b1").commit()).containsExactly("b1");
    }

    @Test
    void gathersWhatArrivesDuringACommitIntoTheNext() {
        startACommit();

        assertThat(write(PLAIN).write()).isEmpty();
        assertThat(write(PLAIN).write()).isEmpty();
        assertThat(scheduler.openSize(BatchPolicy.GROUP_COMMIT)).isEqualTo(new Size(2, 20));

        assertThat(ended("b1").write()).containsExactly("b2");
        assertThat(written("b2").commit()).containsExactly("b2");
        ended("b2");
        assertThat(scheduler.isEmpty()).isTrue();
    }

    @Test
    void writesUpToMaxInFlightBatchesAheadAndCommitsThemInOrder() {
        BatchKey key = endpoint(TWO_ROWS, Effect.APPEND);

        assertThat(write(key, 2, 0).write()).containsExactly("b1");
        assertThat(write(key, 2, 0).write()).containsExactly("b2");
        assertThat(write(key, 2, 0).write()).isEmpty();

        assertThat(written("b2").commit()).isEmpty();
        assertThat(written("b1").commit()).containsExactly("b1");
        assertThat(scheduler.nextActions().commit()).isEmpty();
        Actions<String> next = ended("b1");
        assertThat(next.commit()).containsExactly("b2");
        assertThat(next.write()).containsExactly("b3");
    }

    @Test
    void closesABatchWithNoLimitsOnceItIsLargeOrItsExchangesAre() {
        startACommit();

        assertThat(write(PLAIN, 1, MAX_BATCH_BYTES - 1).write()).isEmpty();
        assertThat(write(PLAIN, 1, 1).write()).containsExactly("b2");

        assertThat(scheduler.added(scheduler.openBatch(PLAIN), 1, 1, MAX_BATCH_BYTES, false))
                .isTrue();
        scheduler.nextActions();
        assertThat(scheduler.stateOf("b3")).isEqualTo(State.CLOSED);
    }

    @Test
    void asksToBeWokenAtTheEndOfTheEarliestPeriod() {
        long start = clock.nanoTime();
        assertThat(write(endpoint(TWO_ROWS, Effect.APPEND)).wakeAt()).hasValue(start + PERIOD.toNanos());
        clock.advance(Duration.ofSeconds(1));
        assertThat(write(endpoint(TWO_ROWS, Effect.APPEND)).wakeAt()).hasValue(start + PERIOD.toNanos());

        assertThat(after(Duration.ofSeconds(4).minusNanos(1)).write()).isEmpty();
        Actions<String> due = after(Duration.ofNanos(1));

        assertThat(due.write()).containsExactly("b1");
        assertThat(due.wakeAt()).hasValue(start + Duration.ofSeconds(6).toNanos());
        assertThat(scheduler.oldestAgeNanos()).isEqualTo(PERIOD.toNanos());
        assertThat(after(Duration.ofSeconds(1)).wakeAt()).isEmpty();
    }

    @Test
    void hasNoActionsForAWriteThatOnlyGrowsItsBatch() {
        BatchKey key = endpoint(new BatchLimits(3, 0, PERIOD, false), Effect.APPEND);
        String batch = scheduler.openBatch(key);

        assertThat(scheduler.added(batch, 1, 0, 0, false)).as("a timer").isTrue();
        assertThat(scheduler.closeAheadOf(key)).isFalse();
        assertThat(scheduler.added(batch, 1, 0, 0, false)).isFalse();
        assertThat(scheduler.added(batch, 0, 0, 0, true)).as("batchCheck").isTrue();
    }

    @Test
    void mergesCommitsAndLetsAFullBatchGrowWhileCommitsAreBehind() {
        BatchKey key = endpoint(TWO_ROWS, Effect.APPEND);
        for (int i = 0; i < 4; i++) {
            write(key, 2, 0);
        }
        written("b1", "b2");

        assertThat(after(BEHIND).write()).containsExactly("b3", "b4");
        write(key, 2, 0);
        write(key, 2, 0);
        written("b3", "b4");

        assertThat(scheduler.openSize(key.policy()).rows()).isEqualTo(4);
        assertThat(ended("b1").commit()).containsExactly("b2", "b3", "b4");
        assertThat(ended("b2", "b3", "b4").write()).containsExactly("b5");
    }

    @Test
    void flushesOneBatchAndLeavesThoseOfOtherEndpointsOpen() {
        write(endpoint(TWO_ROWS, Effect.APPEND));
        write(endpoint(TWO_ROWS, Effect.APPEND));

        scheduler.flush("b2");

        assertThat(scheduler.nextActions().write()).containsExactly("b2");
        assertThat(scheduler.stateOf("b1")).isEqualTo(State.OPEN);
    }

    @Test
    void sharesNoCommitBetweenBranches() {
        startACommit();
        write(PLAIN);
        write(key(BatchPolicy.GROUP_COMMIT, Effect.APPEND, "audit"));

        assertThat(ended("b1").write()).containsExactly("b2", "b3");
        assertThat(written("b2", "b3").commit()).containsExactly("b2");
    }

    @Test
    void commitsTheUpsertsOfSeveralEndpointsTogetherOrNotYet() {
        BatchKey first = endpoint(TWO_ROWS, UPSERT);
        write(first);
        write(endpoint(TWO_ROWS, UPSERT));

        assertThat(write(first).write()).containsExactly("b1", "b2");
        assertThat(written("b1").commit()).isEmpty();
        assertThat(written("b2").commit()).containsExactly("b1", "b2");
    }

    @Test
    void letsNeitherAnAppendNorAnUpsertOvertakeTheOther() {
        BatchKey appends = endpoint(TWO_ROWS, Effect.APPEND);
        write(appends);

        assertThat(write(endpoint(TWO_ROWS, UPSERT)).write()).containsExactly("b1");
        assertThat(write(appends).write()).containsExactly("b2");
        assertThat(scheduler.stateOf("b3")).isEqualTo(State.OPEN);
    }

    @Test
    void closesAnUpsertThatHoldsTooMuchWhateverItsLimits() {
        BatchKey key = endpoint(new BatchLimits(1_000_000, 0, PERIOD, false), UPSERT);

        assertThat(write(key, 1, 2 * MAX_BATCH_BYTES - 1).write()).isEmpty();
        assertThat(write(key, 1, 1).write()).containsExactly("b1");
    }

    @Test
    void givesEachOverwriteACommitOfItsOwnAfterTheRowsBeforeIt() {
        BatchKey overwrite = key(BatchPolicy.GROUP_COMMIT, OVERWRITE, "main");
        write(endpoint(TWO_ROWS, Effect.APPEND));

        assertThat(write(overwrite).write()).containsExactly("b1", "b2");
        write(overwrite);
        clock.advance(BEHIND);

        assertThat(written("b1", "b2").commit()).containsExactly("b1");
        assertThat(ended("b1").commit()).containsExactly("b2");
        assertThat(written("b3").commit()).isEmpty();
        assertThat(ended("b2").commit()).containsExactly("b3");
    }

    @Test
    void stopsMakingASourceWaitThatSendsOneExchangeAtATime() {
        BatchKey key = waiting(TWO_ROWS);
        write(key);
        after(PERIOD);
        written("b1");
        ended("b1");

        Actions<String> second = write(key);
        written("b2");
        ended("b2");
        Actions<String> third = write(key);

        assertThat(second.write()).containsExactly("b2");
        assertThat(second.warnCannotFill()).isTrue();
        assertThat(third.write()).containsExactly("b3");
        assertThat(third.warnCannotFill()).isFalse();
    }

    @Test
    void takesASlowTrickleForNoSuchSource() {
        BatchKey key = waiting(TWO_ROWS);
        write(key);
        after(PERIOD);
        written("b1");
        ended("b1");
        clock.advance(BatchScheduler.SYNCHRONOUS_SOURCE_GAP);

        Actions<String> next = write(key);

        assertThat(next.write()).isEmpty();
        assertThat(next.warnCannotFill()).isFalse();
    }

    @Test
    void warnsOfAnExchangeThatWaitsAloneWithNoPeriodButKeepsItsBatchOpen() {
        write(waiting(new BatchLimits(2, 0, Duration.ZERO, false)));

        assertThat(after(BatchScheduler.MAX_WAIT_ALONE.minusNanos(1)).warnCannotFill())
                .isFalse();
        assertThat(after(Duration.ofNanos(1)).warnCannotFill()).isTrue();
        assertThat(scheduler.stateOf("b1")).isEqualTo(State.OPEN);
    }

    @Test
    void refusesRowsForABatchThatHasClosed() {
        startACommit();

        assertThatIllegalStateException().isThrownBy(() -> scheduler.added("b1", 1, 1, 0, false));
    }

    /** Events in any order, failures included: one commit at a time, in the order of closing, and nothing is left. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void keepsItsOrderAndFinishesUnderRandomEvents(long seed) {
        Random random = new Random(seed);
        List<BatchKey> keys = List.of(
                PLAIN,
                key(BatchPolicy.GROUP_COMMIT, Effect.APPEND, "audit"),
                key(BatchPolicy.GROUP_COMMIT, OVERWRITE, "main"),
                waiting(TWO_ROWS),
                endpoint(TWO_ROWS, Effect.APPEND),
                endpoint(TWO_ROWS, UPSERT),
                endpoint(BatchLimits.NONE, UPSERT));
        Map<String, BatchKey> keyOf = new HashMap<>();
        List<String> writing = new ArrayList<>();
        List<String> committing = List.of();
        int committed = 0;

        for (int step = 0; step < 6000; step++) {
            int event = random.nextInt(10);
            if (event < 3 && step < 3000) {
                BatchKey key = keys.get(random.nextInt(keys.size()));
                scheduler.closeAheadOf(key);
                keyOf.put(scheduler.openBatch(key), key);
                scheduler.added(scheduler.openBatch(key), 1, random.nextInt(600), 0, false);
            } else if (event < 7 && !writing.isEmpty()) {
                String batch = writing.remove(random.nextInt(writing.size()));
                scheduler.written(batch);
                if (random.nextInt(20) == 0) {
                    scheduler.remove(batch);
                }
            } else if (event < 9) {
                committing.forEach(scheduler::remove);
                committed += committing.size();
                committing = List.of();
            } else {
                clock.advance(Duration.ofMillis(random.nextInt(700)));
            }

            Actions<String> actions = scheduler.nextActions();
            writing.addAll(actions.write());
            if (!actions.commit().isEmpty()) {
                assertThat(committing).isEmpty();
                committing = actions.commit();
                BatchKey first = keyOf.get(committing.get(0));
                assertThat(scheduler.batches().subList(0, committing.size())).isEqualTo(committing);
                assertThat(committing)
                        .doesNotContainAnyElementsOf(writing.isEmpty() ? List.of("") : writing)
                        .allMatch(batch -> actions.commit().size() == 1 || first.sharesCommitWith(keyOf.get(batch)));
            }
        }

        assertThat(scheduler.batches()).isEmpty();
        assertThat(committed).isGreaterThan(500);
    }
}
