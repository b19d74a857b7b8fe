package io.cameliceberg.internal.runtime;

import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.event.TableListener;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The threads of one component. They start on demand and end when idle. */
public final class ComponentThreads {
    private static final int MOST_COMMITS = 64;
    private static final int MOST_REPLY_THREADS_PER_COMMIT = 8;
    private static final int IDLE_SECONDS = 30;
    /** Enough for idle threads to end. */
    private static final Duration THREADS_END = Duration.ofSeconds(1);

    /** Encodes and stores files. Its tasks wait for nothing but storage. */
    public final ExecutorService files =
            pool("files", Math.max(4, Runtime.getRuntime().availableProcessors()), new LinkedBlockingQueue<>());

    /** Has one task at a time for each table. */
    public final ExecutorService commits = pool("commit", MOST_COMMITS, new LinkedBlockingQueue<>());

    /** Runs the rest of users' routes, which may block and may write again, so it has no bound and no queue. */
    public final ExecutorService replies = pool("reply", 0, new SynchronousQueue<>());

    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, named("timer"), new ThreadPoolExecutor.DiscardPolicy());

    private final TableListener listener;

    ComponentThreads(TableListener listener) {
        this.listener = listener;
        timer.setRemoveOnCancelPolicy(true);
    }

    /** A task that comes after the stop runs on its caller's thread, so that no exchange is left waiting. */
    private ExecutorService pool(String name, int threads, BlockingQueue<Runnable> queue) {
        int most = threads == 0 ? Integer.MAX_VALUE : threads;
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads, most, IDLE_SECONDS, TimeUnit.SECONDS, queue, named(name), (task, stopped) -> task.run());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    private ThreadFactory named(String name) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(task, "iceberg-" + name + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            thread.setUncaughtExceptionHandler((ended, failure) -> report(failure));
            return thread;
        };
    }

    /** Runs a short task after a while; never, if the component has stopped. */
    public Future<?> later(Duration delay, Runnable task) {
        return timer.schedule(() -> runAndReport(task), TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void every(Duration period, Runnable task) {
        timer.scheduleWithFixedDelay(
                () -> runAndReport(task), period.toNanos(), period.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** For a task whose failure nobody would look at, or which must not keep the next from running. */
    void runAndReport(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error failure) {
            report(failure);
        }
    }

    private void report(Throwable failure) {
        InternalErrors.report(
                listener,
                InternalErrors.of("finish a task on " + Thread.currentThread().getName(), failure));
    }

    /** Lets the exchanges of one commit go on: a few at a time, since they may be thousands. */
    public void reply(List<Runnable> tasks) {
        AtomicInteger next = new AtomicInteger();
        for (int i = 0; i < Math.min(tasks.size(), MOST_REPLY_THREADS_PER_COMMIT) && next.get() < tasks.size(); i++) {
            replies.execute(() -> {
                for (int task = next.getAndIncrement(); task < tasks.size(); task = next.getAndIncrement()) {
                    runAndReport(tasks.get(task));
                }
            });
        }
    }

    /**
     * Tasks under way run to their end: to interrupt a commit would only make its outcome unknown.
     *
     * @param afterCommits runs once no commit is under way: at once, or else later on a thread of its own
     */
    void stop(Runnable afterCommits) {
        timer.shutdownNow();
        files.shutdown();
        commits.shutdown();
        replies.shutdown();
        if (awaitCommits(THREADS_END)) {
            afterCommits.run();
        } else {
            named("stop")
                    .newThread(() -> {
                        awaitCommits(ChronoUnit.FOREVER.getDuration());
                        afterCommits.run();
                    })
                    .start();
        }
    }

    private boolean awaitCommits(Duration patience) {
        try {
            return commits.awaitTermination(TimeUnit.NANOSECONDS.convert(patience), TimeUnit.NANOSECONDS);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
