package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.batch.Batch.State;
import io.cameliceberg.internal.operation.Effect;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The batches of one table in commit order, and the rules for when each closes, is written and is committed. Its lane's
 * lock guards it.
 *
 * <p>While the catalog keeps up, a batch with limits is one snapshot. Once it lags, the batches that are ready share a
 * commit and the open one goes on filling, so throughput does not hang on the catalog's latency.
 */
final class BatchScheduler {
    private static final long LAG_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Few, so each exchange finds its own sooner by a search than by the hash of its terms. */
    private final List<Batch> open = new ArrayList<>();

    private final Deque<Batch> closed = new ArrayDeque<>();

    boolean isEmpty() {
        return open.isEmpty() && closed.isEmpty();
    }

    boolean hasClosed() {
        return !closed.isEmpty();
    }

    Batch openFor(Batch.Terms terms, Function<Batch.Terms, Batch> create) {
        Batch batch = find(terms);
        if (batch == null) {
            batch = create.apply(terms);
            open.add(batch);
        }
        return batch;
    }

    private @Nullable Batch find(Batch.Terms terms) {
        for (Batch batch : open) {
            if (batch.terms.equals(terms)) {
                return batch;
            }
        }
        return null;
    }

    Collection<Batch> open() {
        return List.copyOf(open);
    }

    Stream<Batch> all() {
        return Stream.concat(closed.stream(), open.stream());
    }

    void remove(Batch batch) {
        open.remove(batch);
        closed.remove(batch);
    }

    /**
     * Batches with no limits close and land together, as one wave. So do changes by key, which may have arrived in turns
     * through several endpoints.
     */
    void close(Batch batch) {
        if (batch.state != State.OPEN) {
            return;
        }
        boolean keyed = batch.terms.effect().ordered();
        for (Batch each : keyed || !batch.limits().isSet() ? open() : List.of(batch)) {
            if (each.terms.sharesCommitWith(batch.terms)
                    && (keyed || each.limits().isSet() == batch.limits().isSet())) {
                open.remove(each);
                each.state = State.CLOSED;
                each.closedAt = System.nanoTime();
                each.wave = batch;
                closed.add(each);
            }
        }
    }

    /** Closes the batches that the rows of such a batch must not overtake, since the order decides what is left. */
    boolean closeAheadOf(Batch.Terms terms) {
        if (terms.effect().equals(Effect.APPEND) && (open.isEmpty() || find(terms) != null)) {
            return false;
        }
        List<Batch> ahead = open.stream()
                .filter(batch -> !terms.effect().equals(Effect.APPEND)
                        ? !batch.terms.sharesCommitWith(terms)
                        : batch.terms.effect().ordered())
                .filter(batch ->
                        batch.terms.commit().branch().equals(terms.commit().branch()))
                .toList();
        ahead.forEach(this::close);
        return !ahead.isEmpty();
    }

    /** Whether an open batch is to close now. One with no limits closes as soon as nothing is ahead of it. */
    boolean mayClose(Batch batch) {
        if (batch.terms.effect().exclusive()) {
            return true;
        }
        if (!batch.limits().isSet()) {
            return batch.due || closed.isEmpty();
        }
        return batch.due && !(closed.size() >= batch.terms.maxInFlight() && lags());
    }

    private boolean lags() {
        return !closed.isEmpty() && System.nanoTime() - closed.getFirst().closedAt > LAG_NANOS;
    }

    /** Marks and returns the batches to write now. */
    List<Batch> startWriting() {
        List<Batch> started = new ArrayList<>();
        int position = 0;
        int writing = 0;
        Object wave = null;
        for (Batch batch : closed) {
            int most = batch.terms.maxInFlight();
            // Those that closed before the lag showed must not wait for a commit each few.
            boolean waits =
                    writing >= most || (position++ >= most && !(batch.limits().isSet() && lags()));
            if (waits && !batch.terms.effect().ordered() && !batch.wave.equals(wave)) {
                break;
            }
            wave = batch.wave;
            if (batch.state == State.CLOSED) {
                batch.state = State.WRITING;
                started.add(batch);
            }
            writing += batch.state == State.WRITING ? 1 : 0;
        }
        return started;
    }

    /** Marks and returns the batches of the next commit, if none is under way. */
    List<Batch> startCommit() {
        List<Batch> started = new ArrayList<>();
        boolean lags = lags();
        for (Batch batch : closed) {
            Batch first = closed.getFirst();
            boolean shares = batch.terms.sharesCommitWith(first.terms)
                    && (lags
                            || batch.wave.equals(first.wave)
                            || !(batch.limits().isSet() || first.limits().isSet()));
            if (batch.state != State.WRITTEN || !shares) {
                started.removeIf(other -> other.wave.equals(batch.wave));
                break;
            }
            started.add(batch);
        }
        started.forEach(batch -> batch.state = State.COMMITTING);
        return started;
    }
}
