package io.cameliceberg.internal.storage;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Threads that wait for the network. They end when idle, so nothing has to stop them. */
final class StoreThreads {
    private static final int IDLE_SECONDS = 10;

    /** With no bound here, a store that stalls holds up no other. Each writer bounds its own uploads. */
    static final ExecutorService UPLOADS = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, IDLE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(), named("upload"));

    static final ExecutorService DELETES = fixed(16, "delete");
    static final ExecutorService CLEANUPS = fixed(8, "cleanup");
    static final ScheduledThreadPoolExecutor TIMER = new ScheduledThreadPoolExecutor(1, named("store-timer"));

    static {
        TIMER.setRemoveOnCancelPolicy(true);
        TIMER.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
    }

    private StoreThreads() {}

    private static ExecutorService fixed(int threads, String job) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads, threads, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), named(job));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    private static ThreadFactory named(String job) {
        return task -> {
            Thread thread = Executors.defaultThreadFactory().newThread(task);
            thread.setName("camel-iceberg-" + job);
            thread.setDaemon(true);
            return thread;
        };
    }
}
