package io.cameliceberg.simulation;

import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Simulated time, and the order of all that happens in it.
 *
 * <p>The code under test blocks, in a request to the catalog or in a back-off, so each task that is under way needs a
 * stack of its own. Threads lend those stacks, but only one of them runs at any moment, and the queue of events alone
 * decides which. So a run depends on nothing but its seed, and the state of the simulation needs no locks.
 */
final class Scheduler {
    private static final long MILLI = 1_000_000;

    /** Later than the real time with which Iceberg stamps metadata, which would otherwise seem to be from the future. */
    private static final long EPOCH_MILLIS =
            Instant.parse("2200-01-01T00:00:00Z").toEpochMilli();

    private static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "simulation");
        thread.setDaemon(true);
        return thread;
    });

    /** Unwinds the stack of a task whose process has died. Nothing that the task does from then on has an effect. */
    static final class Killed extends Error {
        private static final long serialVersionUID = 1;

        Killed() {
            super("The process has died", null, false, false);
        }
    }

    /** Either starts a task, or wakes one that sleeps. */
    private record Event(long time, long order, Process process, Runnable task, Semaphore sleeper)
            implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
        }
    }

    /** The broker, the catalog and the operator, which never pause or crash. */
    final Process world = new Process("world");

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final Semaphore ended = new Semaphore(0);
    private final RandomGenerator random;
    private final List<String> trace;
    private long now;
    private long order;
    private boolean stopped;
    private Throwable failure;

    /** @param trace gets a line for all that happens; null if nobody reads it */
    Scheduler(RandomGenerator random, List<String> trace) {
        this.random = random;
        this.trace = trace;
    }

    long millis() {
        return now / MILLI;
    }

    void log(Object... words) {
        if (trace != null && !stopped) {
            trace.add(millis() + " " + Stream.of(words).map(String::valueOf).collect(Collectors.joining(" ")));
        }
    }

    /** Runs events until {@link #stop} or {@link #fail}, and returns the failure, if any. */
    Throwable run() throws InterruptedException {
        THREADS.execute(this::runEvents);
        if (!ended.tryAcquire(2, TimeUnit.MINUTES)) {
            return new AssertionError("A task waits for a real lock, or runs for ever, at " + millis() + " ms");
        }
        return failure;
    }

    /** Kills all processes. */
    void stop() {
        stopped = true;
    }

    /** A check reports here and does not throw, since the code under test would catch that. */
    void fail(Throwable why) {
        if (!stopped) {
            log("FAILED:", why);
            failure = why;
            stop();
        }
    }

    /** Runs tasks on this thread, until it is the turn of one that sleeps on another. */
    private void runEvents() {
        for (Event event = peek(); event != null; event = peek()) {
            take();
            if (event.sleeper != null) {
                event.sleeper.release();
                return;
            }
            try {
                event.task.run();
            } catch (RuntimeException | Error thrown) {
                if (event.process.isAlive()) {
                    fail(thrown);
                }
            }
        }
        ended.release();
    }

    /** The next event that can happen. It drops the tasks of dead processes, and postpones those of paused ones. */
    private Event peek() {
        for (Event event = events.peek(); event != null; event = events.peek()) {
            Process process = event.process;
            if (!process.isAlive() && event.sleeper == null) {
                events.remove();
            } else if (process.isAlive() && process.pausedUntil > event.time) {
                events.remove();
                events.add(new Event(process.pausedUntil, order++, process, event.task, event.sleeper));
            } else {
                return event;
            }
        }
        return null;
    }

    private void take() {
        now = events.remove().time;
    }

    /** A JVM: its clock and its threads. */
    final class Process implements Clock, Threads {
        private final String name;
        private boolean crashed;
        private long pausedUntil;

        Process(String name) {
            this.name = name;
        }

        boolean isAlive() {
            return !crashed && !stopped;
        }

        /** Every effect on the world outside the process is preceded by this. */
        void checkAlive() {
            if (!isAlive()) {
                throw new Killed();
            }
        }

        void crash() {
            crashed = true;
        }

        /** Stops all its threads, as a long garbage collection does. Its requests stay on their way. */
        void pause(long millis) {
            pausedUntil = now + millis * MILLI;
        }

        boolean isPaused() {
            return pausedUntil > now;
        }

        void after(long millis, Runnable task) {
            events.add(new Event(now + millis * MILLI, order++, this, task, null));
        }

        void sleep(long millis) {
            checkAlive();
            Semaphore wakeUp = new Semaphore(0);
            events.add(new Event(now + millis * MILLI, order++, this, null, wakeUp));
            Semaphore next = peek().sleeper;
            if (next == null) {
                THREADS.execute(Scheduler.this::runEvents);
            } else {
                take();
                next.release();
            }
            wakeUp.acquireUninterruptibly();
            checkAlive();
        }

        @Override
        public void sleep(Duration time) {
            sleep(time.toMillis());
        }

        @Override
        public long nanoTime() {
            return now;
        }

        @Override
        public long currentTimeMillis() {
            return EPOCH_MILLIS + millis();
        }

        /** A task starts after a random delay, so the tasks of a pool overtake each other. */
        private Executor pool(int longestDelay) {
            return task -> {
                if (isAlive()) {
                    after(random.nextInt(longestDelay), task);
                }
            };
        }

        @Override
        public Executor files() {
            return pool(60);
        }

        @Override
        public Executor commits() {
            return pool(5);
        }

        @Override
        public Executor blocking() {
            return pool(5);
        }

        @Override
        public Future<?> schedule(Duration delay, Runnable task) {
            CompletableFuture<?> handle = new CompletableFuture<Void>() {
                /** Without the cost of an exception. */
                @Override
                public boolean cancel(boolean interrupt) {
                    return complete(null);
                }
            };
            after(delay.plusNanos(MILLI - 1).toMillis(), () -> {
                if (handle.complete(null)) {
                    task.run();
                }
            });
            return handle;
        }

        @Override
        public String toString() {
            return name;
        }
    }
}
