package io.cameliceberg.internal.table;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import org.apache.iceberg.util.ThreadPools;

/**
 * Threads for Iceberg's work on manifests. Its own pool ends with a shutdown hook, which runs beside Camel's, so the
 * commits of a route that stops on a signal could not use it.
 */
public final class ManifestWorkers {
    /** Its threads are daemons, and end when idle. */
    public static final ExecutorService POOL = new ForkJoinPool(Math.max(2, ThreadPools.WORKER_THREAD_POOL_SIZE));

    private ManifestWorkers() {}

    /** Loads Iceberg's pools while that is possible: they register their hooks as they load, which fails in a shutdown. */
    public static void prepare() {
        ThreadPools.getWorkerPool();
    }
}
