package io.cameliceberg.testing;

import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.Threads;
import io.cameliceberg.internal.storage.FileIOFactory;
import io.cameliceberg.internal.storage.StoreFileIO;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** The threads for a test that uses a catalog client or a FileIO with no component.  Each task gets a new thread. */
public final class PlainThreads implements Threads {
    private static final Executor EXECUTOR = task -> {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    };

    public static CatalogClient client(CatalogOptions options) {
        return new CatalogClient(options, Clock.SYSTEM, new PlainThreads());
    }

    /** The FileIO that a catalog client makes for a user who has set these properties. */
    public static StoreFileIO fileIO(Map<String, String> properties) {
        return fileIO(properties, Clock.SYSTEM);
    }

    public static StoreFileIO fileIO(Map<String, String> properties, Clock clock) {
        return (StoreFileIO) new FileIOFactory(properties, clock, new PlainThreads()).create(properties, null, null);
    }

    @Override
    public Executor files() {
        return EXECUTOR;
    }

    @Override
    public Executor commits() {
        return EXECUTOR;
    }

    @Override
    public Executor blocking() {
        return EXECUTOR;
    }

    @Override
    public Future<?> schedule(Duration delay, Runnable task) {
        return CompletableFuture.runAsync(
                task, CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS));
    }
}
