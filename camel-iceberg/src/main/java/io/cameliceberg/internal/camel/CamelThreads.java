package io.cameliceberg.internal.camel;

import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;

/** The three thread pools and the timer of one component. A pool starts threads on demand, and ends those that idle. */
public final class CamelThreads implements Threads {
    private static final int MAX_COMMIT_THREADS = 64;

    /** Camel's {@code ExecutorServiceManager}, which this package may not import. A pool that is shut down must throw. */
    public interface PoolSource {
        /** Its queue has no bound. */
        ExecutorService newFixedPool(String name, int threads);

        ExecutorService newCachedPool(String name);

        ScheduledExecutorService newTimer(String name);

        /** Interrupts no task, and waits for none. */
        void shutdown(ExecutorService pool);
    }

    private final PoolSource source;
    private final Clock clock;
    private final TableListener listener;
    private final ExecutorService filePool;
    private final ExecutorService commitPool;
    private final ExecutorService blockingPool;
    private final ScheduledExecutorService timer;
    private final Executor files;
    private final Executor commits;
    private final Executor blocking;

    public CamelThreads(PoolSource source, Clock clock, TableListener listener) {
        this.source = source;
        this.clock = clock;
        this.listener = listener;
        this.filePool =
                source.newFixedPool("files", Math.max(4, Runtime.getRuntime().availableProcessors()));
        this.commitPool = source.newFixedPool("commit", MAX_COMMIT_THREADS);
        this.blockingPool = source.newCachedPool("blocking");
        this.timer = source.newTimer("timer");
        this.files = task -> execute(filePool, task);
        this.commits = task -> execute(commitPool, task);
        this.blocking = task -> execute(blockingPool, task);
    }

    @Override
    public Executor files() {
        return files;
    }

    @Override
    public Executor commits() {
        return commits;
    }

    @Override
    public Executor blocking() {
        return blocking;
    }

    private void execute(ExecutorService pool, Runnable task) {
        try {
            pool.execute(() -> runAndReport(task));
        } catch (RejectedExecutionException stopped) {
            runAndReport(task);
        }
    }

    @Override
    public Future<?> schedule(Duration delay, Runnable task) {
        try {
            return clock.schedule(timer, delay, () -> runAndReport(task));
        } catch (RejectedExecutionException stopped) {
            return new CompletableFuture<>();
        }
    }

    private void runAndReport(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error failure) {
            String action = "finish a task on " + Thread.currentThread().getName();
            InternalErrors.report(listener, InternalErrors.of(action, failure));
        }
    }

    /** Lets running tasks finish, because interrupting a commit would only make its outcome unknown. */
    public void stop() {
        timer.shutdownNow();
        List.of(timer, filePool, commitPool, blockingPool).forEach(source::shutdown);
    }
}
