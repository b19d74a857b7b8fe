package io.cameliceberg.testing;

import io.cameliceberg.internal.event.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.camel.CamelContext;

/** A clock that a test moves forward, in place of waiting for a timeout, a period or a back-off. */
public final class ManualClock implements Clock {
    private record Alarm(long due, ScheduledExecutorService timer, Runnable task, CompletableFuture<?> ended) {}

    private final boolean runs;
    private final long startNanos = System.nanoTime();
    private final long startMillis = System.currentTimeMillis();
    private final List<Alarm> alarms = new ArrayList<>();
    private Future<?> wakeUp;
    private volatile long skippedNanos;
    private volatile int sleepers;
    private boolean skipsSleeps;

    private ManualClock(boolean runs) {
        this.runs = runs;
    }

    /** Follows real time, and jumps ahead at each {@link #advance}. */
    public static ManualClock running() {
        return new ManualClock(true);
    }

    /** Moves only at {@link #advance}, so no period ends and no sleep returns by itself. */
    public static ManualClock frozen() {
        return new ManualClock(false);
    }

    /**
     * From now on a sleep moves the clock to its end and returns, also one that has begun. Not for a thread that sleeps
     * until another has done real work, since it would reach its timeout at once.
     */
    public synchronized ManualClock skipSleeps() {
        skipsSleeps = true;
        notifyAll();
        return this;
    }

    /** Gives it to the context's Iceberg components. Call it before their first endpoint starts. */
    public ManualClock installIn(CamelContext context) {
        context.getCamelContextExtension().addContextPlugin(Clock.class, this);
        return this;
    }

    /** As {@link #installIn(CamelContext)}, for a lake that is being opened. */
    public Lake installIn(Lake lake) {
        installIn(lake.camel);
        return lake;
    }

    /** Wakes the sleepers that are due, and hands the due tasks to their timers without waiting for them. */
    public synchronized void advance(Duration time) {
        skippedNanos += time.toNanos();
        notifyAll();
        fireDueAlarms();
    }

    /** How many threads are in {@link #sleep}. */
    public int sleepers() {
        return sleepers;
    }

    @Override
    public long nanoTime() {
        return (runs ? System.nanoTime() : startNanos) + skippedNanos;
    }

    @Override
    public long currentTimeMillis() {
        return (runs ? System.currentTimeMillis() : startMillis) + TimeUnit.NANOSECONDS.toMillis(skippedNanos);
    }

    @Override
    public synchronized void sleep(Duration time) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        long due = nanoTime() + time.toNanos();
        sleepers++;
        try {
            for (long left = time.toNanos(); left > 0; left = due - nanoTime()) {
                if (skipsSleeps) {
                    advance(Duration.ofNanos(left));
                } else {
                    TimeUnit.NANOSECONDS.timedWait(this, left);
                }
            }
        } finally {
            sleepers--;
        }
    }

    @Override
    public synchronized Future<?> schedule(ScheduledExecutorService timer, Duration delay, Runnable task) {
        long nanos = Math.min(TimeUnit.NANOSECONDS.convert(delay), Long.MAX_VALUE / 4);
        Alarm alarm = new Alarm(nanoTime() + nanos, timer, task, new CompletableFuture<>());
        alarms.add(alarm);
        alarms.sort(Comparator.comparingLong(each -> each.due() - startNanos));
        fireDueAlarms();
        return alarm.ended();
    }

    /** While the clock runs, the timer of the earliest alarm also calls this once real time has reached that alarm. */
    private synchronized void fireDueAlarms() {
        alarms.removeIf(alarm -> alarm.ended().isCancelled() || alarm.timer().isShutdown());
        try {
            while (!alarms.isEmpty() && alarms.get(0).due() - nanoTime() <= 0) {
                Alarm due = alarms.remove(0);
                due.timer().execute(() -> {
                    if (!due.ended().isCancelled()) {
                        due.task().run();
                        due.ended().complete(null);
                    }
                });
            }
            if (wakeUp != null) {
                wakeUp.cancel(false);
            }
            if (runs && !alarms.isEmpty()) {
                Alarm next = alarms.get(0);
                wakeUp = next.timer().schedule(this::fireDueAlarms, next.due() - nanoTime(), TimeUnit.NANOSECONDS);
            }
        } catch (RejectedExecutionException stoppedMeanwhile) {
            fireDueAlarms();
        }
    }
}
