package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.batch.BatchPolicy.Size;
import io.cameliceberg.internal.batch.PendingWrite.BatchKey;
import io.cameliceberg.internal.event.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides when each batch of one table closes, is written and is committed. It has no threads, locks or I/O:
 * {@link TableWriter} tells it of events, asks for the {@link #nextActions}, and carries them out.
 *
 * <ul>
 *   <li>Batches commit in the order in which they closed, one commit at a time. Meanwhile the files of up to
 *       {@code maxInFlight} batches are written.
 *   <li>A batch with no limits closes as soon as no other is ahead of it. So the exchanges that arrive during one
 *       commit share the next (group commit).
 *   <li>A batch with limits closes when it reaches one, and is a snapshot of its own.
 *   <li>When commits fall behind, all written batches share the next commit, and a full batch stays open and keeps
 *       growing. So throughput does not depend on the catalog's latency.
 *   <li>Writes whose order matters, such as an upsert and an overwrite, commit in the order of their arrival.
 * </ul>
 *
 * @param <B> the contents of a batch, which the scheduler never looks at
 */
final class BatchScheduler<B> {
    /** Commits have fallen behind once the oldest closed batch has waited longer than this. */
    static final Duration MAX_COMMIT_LAG = Duration.ofSeconds(1);

    /** How long one exchange may wait alone, in a batch that has no period, before the user is warned. */
    static final Duration MAX_WAIT_ALONE = Duration.ofSeconds(10);

    /** A source that sends one exchange at a time sends the next within this time after the last has returned. */
    static final Duration SYNCHRONOUS_SOURCE_GAP = Duration.ofMillis(200);

    /** A batch passes these in order. It can be {@linkplain #remove removed} in any. */
    enum State {
        OPEN,
        CLOSED,
        WRITING,
        WRITTEN,
        COMMITTING
    }

    /**
     * @param write the batches whose files are to be written; call {@link #written} for each
     * @param commit the batches of one commit; {@link #remove} them when it has ended
     * @param wakeAt when to ask again if nothing happens before, as {@link Clock#nanoTime} counts
     * @param warnCannotFill true once, when a source turns out to send one exchange and wait for it
     */
    record Actions<B>(List<B> write, List<B> commit, OptionalLong wakeAt, boolean warnCannotFill) {}

    private final class Entry {
        final B batch;
        final BatchKey key;
        final long openedAt = clock.nanoTime();
        State state = State.OPEN;
        long closedAt;
        int writes;
        long rows;
        long inputBytes;

        /** Whether it has reached a limit. It may still stay open while commits are behind. */
        boolean full;

        boolean filledByPeriod;
        boolean hasTimer;

        /** The same for the batches that closed together, and must be committed together. */
        long closeNumber;

        Entry(B batch, BatchKey key) {
            this.batch = batch;
            this.key = key;
        }

        boolean hasLimits() {
            return key.policy().limits().isSet();
        }

        boolean sharesCommitWith(Entry other) {
            return equals(other) || key.sharesCommitWith(other.key);
        }

        boolean hasOneWaitingExchange() {
            return writes == 1 && key.policy().ack().waits();
        }
    }

    private final Clock clock;
    private final long maxBatchBytes;
    private final Function<BatchKey, B> newBatch;
    private final IdentityHashMap<B, Entry> entries = new IdentityHashMap<>(4);

    /** One for each key. There are few, so a search finds one sooner than hashing its key would. */
    private final List<Entry> open = new ArrayList<>();

    /** In commit order. */
    private final Deque<Entry> closed = new ArrayDeque<>();

    private long closes;

    // Set when a batch has ended that held one waiting exchange for its whole period.
    private @Nullable BatchKey lastUnfilled;
    private long lastUnfilledEnd;

    private boolean sawSynchronousSource;
    private boolean warned;

    /** @param maxBatchBytes the size at which a batch with no limits closes, even if others are ahead of it */
    BatchScheduler(Clock clock, long maxBatchBytes, Function<BatchKey, B> newBatch) {
        this.clock = clock;
        this.maxBatchBytes = maxBatchBytes;
        this.newBatch = newBatch;
    }

    // Events

    /**
     * An exchange arrives. Closes the open batches that its rows must not overtake: appends commute with each other,
     * but not with an upsert or an overwrite of the same branch.
     *
     * @return whether there may be new actions
     */
    boolean closeAheadOf(BatchKey key) {
        boolean appends = !key.effect().ordered() && !key.effect().exclusive();
        if (open.isEmpty() || (appends && findOpen(key) != null)) {
            return false;
        }
        List<Entry> ahead = new ArrayList<>(0);
        for (Entry entry : open) {
            boolean conflicts = appends ? entry.key.effect().ordered() : !entry.key.sharesCommitWith(key);
            // All keyed writes of a load name it, so these are of two sources, which have no order. They cannot share a
            // commit, and would else close each other's batches at every turn.
            boolean isOtherSource = entry.key.effect().equals(key.effect())
                    && !Objects.equals(
                            entry.key.commit().provisional(), key.commit().provisional());
            if (conflicts
                    && !isOtherSource
                    && entry.key.commit().branch().equals(key.commit().branch())) {
                ahead.add(entry);
            }
        }
        ahead.forEach(this::close);
        return !ahead.isEmpty();
    }

    /** The open batch for this key, which is opened now if there is none. */
    B openBatch(BatchKey key) {
        Entry entry = findOpen(key);
        if (entry == null) {
            entry = new Entry(newBatch.apply(key), key);
            // A splitter that waits for each piece can never fill a batch, so each piece would take a whole period.
            if (key.equals(lastUnfilled) && entry.openedAt - lastUnfilledEnd < SYNCHRONOUS_SOURCE_GAP.toNanos()) {
                entry.full = true;
                entry.filledByPeriod = true;
                sawSynchronousSource = true;
            }
            lastUnfilled = null;
            entry.hasTimer = entry.hasLimits() && !entry.full;
            entries.put(entry.batch, entry);
            open.add(entry);
        }
        return entry.batch;
    }

    /**
     * A write has joined an open batch.
     *
     * @param pinnedBytes all the heap that only the batch's end will free, such as that of its waiting exchanges
     * @param endsBatch whether the write asks to be the batch's last
     * @return whether there may be new actions
     */
    boolean added(B batch, long rows, long inputBytes, long pinnedBytes, boolean endsBatch) {
        Entry entry = require(batch, State.OPEN);
        entry.writes++;
        entry.rows += rows;
        entry.inputBytes += inputBytes;
        boolean reachedLimit = entry.hasLimits()
                ? entry.key.policy().limits().areReachedBy(entry.rows, entry.inputBytes)
                : Math.max(entry.inputBytes, pinnedBytes) >= maxBatchBytes;
        // Rows that stay on the heap until their commit must leave room for the next batch, whatever the limits say.
        boolean holdsTooMuch = entry.key.effect().holdsRows() && entry.inputBytes >= 2 * maxBatchBytes;
        entry.full |= endsBatch || reachedLimit || holdsTooMuch;
        return entry.writes == 1 || isReadyToClose(entry);
    }

    /** Closes the batch if it is open, however many are ahead of it. */
    void flush(B batch) {
        close(entry(batch));
    }

    void written(B batch) {
        require(batch, State.WRITING).state = State.WRITTEN;
    }

    /** The batch has been committed, or has failed. */
    void remove(B batch) {
        Entry entry = entry(batch);
        entries.remove(batch);
        open.remove(entry);
        closed.remove(entry);
        lastUnfilled = entry.filledByPeriod && entry.hasOneWaitingExchange() ? entry.key : null;
        lastUnfilledEnd = clock.nanoTime();
    }

    // Actions

    /** Moves every batch on as far as it can go now. Each action is returned once. */
    Actions<B> nextActions() {
        OptionalLong wakeAt = fireTimers();
        open.stream().filter(this::isReadyToClose).toList().forEach(this::close);
        boolean warn = sawSynchronousSource && !warned;
        warned |= warn;
        return new Actions<>(startWriting(), startCommit(), open.isEmpty() ? OptionalLong.empty() : wakeAt, warn);
    }

    /** Ends the periods that are over, and returns when the next one will be. */
    private OptionalLong fireTimers() {
        long now = clock.nanoTime();
        OptionalLong wakeAt = OptionalLong.empty();
        for (Entry entry : open) {
            if (!entry.hasTimer) {
                continue;
            }
            Duration period = entry.key.policy().limits().period();
            long left =
                    TimeUnit.NANOSECONDS.convert(period.isZero() ? MAX_WAIT_ALONE : period) - (now - entry.openedAt);
            entry.hasTimer = left > 0;
            if (left > 0) {
                wakeAt = wakeAt.isPresent() && wakeAt.getAsLong() - now < left ? wakeAt : OptionalLong.of(now + left);
            } else if (period.isZero()) {
                sawSynchronousSource |= entry.hasOneWaitingExchange();
            } else {
                entry.filledByPeriod = !entry.full;
                entry.full = true;
            }
        }
        return wakeAt;
    }

    private boolean isReadyToClose(Entry entry) {
        if (entry.key.effect().exclusive()) {
            return true;
        }
        if (!entry.hasLimits()) {
            return entry.full || closed.isEmpty();
        }
        return entry.full && !(closed.size() >= entry.key.maxInFlight() && commitsAreBehind());
    }

    private boolean commitsAreBehind() {
        return !closed.isEmpty() && clock.nanoTime() - closed.getFirst().closedAt > MAX_COMMIT_LAG.toNanos();
    }

    /**
     * Closes a batch, and with it the others that must land in the same commit. Those with no limits do, since they all
     * wait for the next commit. Upserts do, since changes to one key may have come in turns through several endpoints.
     */
    private void close(Entry first) {
        if (first.state != State.OPEN) {
            return;
        }
        long now = clock.nanoTime();
        closes++;
        for (Entry entry : List.copyOf(open)) {
            boolean together = first.key.effect().ordered() || (!first.hasLimits() && !entry.hasLimits());
            if (entry.equals(first) || (together && entry.sharesCommitWith(first))) {
                entry.state = State.CLOSED;
                entry.closedAt = now;
                entry.closeNumber = closes;
                open.remove(entry);
                closed.add(entry);
            }
        }
    }

    private List<B> startWriting() {
        List<B> started = new ArrayList<>();
        boolean behind = commitsAreBehind();
        int ahead = 0;
        int writing = 0;
        long lastCloseNumber = 0;
        for (Entry entry : closed) {
            int maxInFlight = entry.key.maxInFlight();
            // When commits are behind, every closed batch is written, so that the next commit can take them all.
            boolean mustWait = writing >= maxInFlight || (ahead >= maxInFlight && !(behind && entry.hasLimits()));
            // Rows that are held until their commit have no files to write yet, so they need no turn.
            if (mustWait && !entry.key.effect().holdsRows() && entry.closeNumber != lastCloseNumber) {
                break;
            }
            if (entry.state == State.CLOSED) {
                entry.state = State.WRITING;
                started.add(entry.batch);
            }
            ahead++;
            writing += entry.state == State.WRITING ? 1 : 0;
            lastCloseNumber = entry.closeNumber;
        }
        return started;
    }

    /** Empty while a commit is under way, since its batches are still first in the queue. */
    private List<B> startCommit() {
        List<Entry> started = new ArrayList<>();
        boolean behind = commitsAreBehind();
        for (Entry entry : closed) {
            Entry first = closed.getFirst();
            boolean joins =
                    behind || entry.closeNumber == first.closeNumber || (!entry.hasLimits() && !first.hasLimits());
            if (entry.state != State.WRITTEN || !joins || !entry.sharesCommitWith(first)) {
                started.removeIf(other -> other.closeNumber == entry.closeNumber);
                break;
            }
            started.add(entry);
        }
        started.forEach(entry -> entry.state = State.COMMITTING);
        return started.stream().map(entry -> entry.batch).toList();
    }

    // Questions

    boolean isEmpty() {
        return entries.isEmpty();
    }

    /** A copy, with the closed ones first and in commit order. */
    List<B> batches() {
        return Stream.concat(closed.stream(), open.stream())
                .map(entry -> entry.batch)
                .toList();
    }

    /** Null once it has been removed. */
    @Nullable
    State stateOf(B batch) {
        Entry entry = entries.get(batch);
        return entry == null ? null : entry.state;
    }

    /** What the open batch of this policy holds so far. */
    Size openSize(BatchPolicy policy) {
        return open.stream()
                .filter(entry -> entry.key.policy().equals(policy))
                .map(entry -> new Size(entry.rows, entry.inputBytes))
                .findFirst()
                .orElse(Size.ZERO);
    }

    /** Zero if there is no batch. */
    long oldestAgeNanos() {
        long now = clock.nanoTime();
        return entries.values().stream()
                .mapToLong(entry -> now - entry.openedAt)
                .max()
                .orElse(0);
    }

    private @Nullable Entry findOpen(BatchKey key) {
        for (Entry entry : open) {
            if (entry.key.equals(key)) {
                return entry;
            }
        }
        return null;
    }

    private Entry entry(B batch) {
        return Objects.requireNonNull(entries.get(batch), "The batch has been removed");
    }

    private Entry require(B batch, State state) {
        Entry entry = entry(batch);
        if (entry.state != state) {
            throw new IllegalStateException("The batch is " + entry.state + ", not " + state);
        }
        return entry;
    }
}
