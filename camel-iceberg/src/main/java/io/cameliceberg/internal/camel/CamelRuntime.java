package io.cameliceberg.internal.camel;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.IcebergComponent;
import io.cameliceberg.internal.batch.FlushScope;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.producer.WaitingExchanges;
import io.cameliceberg.internal.camel.source.RoutePaths;
import io.cameliceberg.internal.camel.source.file.FileMarkCleaner;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.EventLog;
import io.cameliceberg.internal.event.Listeners;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.Totals;
import io.cameliceberg.internal.memory.HeapLimits;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.metrics.MicrometerMetrics;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.CamelContext;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.util.ObjectHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ties a component's {@link ComponentRuntime} to Camel. It starts the runtime on first use, with Camel's thread pools and,
 * where they are present, Micrometer and the health checks. It flushes it when a route stops, and closes it.
 */
public final class CamelRuntime {
    private static final Logger LOG = LoggerFactory.getLogger(CamelRuntime.class);

    private static final String METER_REGISTRY = "io.micrometer.core.instrument.MeterRegistry";
    private static final long DEFAULT_BUFFER_BYTES = 256 << 20;
    private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(30);

    private final IcebergComponent component;

    /** Outlasts a restart of the component. */
    private final Totals totals = new Totals();

    /** One for each running producer. */
    private final Set<WaitingExchanges> waitingExchanges = ConcurrentHashMap.newKeySet();

    private final FileMarkCleaner fileMarkCleaner = new FileMarkCleaner(this::ifStarted);

    /** Set under the lock, so that only one is started. */
    private volatile @Nullable ComponentRuntime started;

    /** Undoes {@link #start}. */
    @GuardedBy("this")
    private Runnable onStop = () -> {};

    public CamelRuntime(IcebergComponent component) {
        this.component = component;
    }

    /** The system's clock, unless a test has given the context another. */
    public static Clock clock(CamelContext context) {
        return Objects.requireNonNullElse(
                context.getCamelContextExtension().getContextPlugin(Clock.class), Clock.SYSTEM);
    }

    /** The listener of the component that started last, for sources and aggregators, which belong to none. */
    public static TableListener listener(CamelContext context) {
        TableListener listener = context.getCamelContextExtension().getContextPlugin(TableListener.class);
        return listener == null ? new TableListener() {} : listener;
    }

    /**
     * Counts what a source or an aggregator keeps, in the pool of the component that started last.
     *
     * @return gives the bytes back
     */
    public static Runnable countWaiting(CamelContext context, long bytes) {
        MemoryPool pool = context.getCamelContextExtension().getContextPlugin(MemoryPool.class);
        if (pool == null) {
            return () -> {};
        }
        pool.add(MemoryPart.WAITING, bytes);
        return () -> pool.add(MemoryPart.WAITING, -bytes);
    }

    public static long defaultBufferBytes() {
        return Math.min(DEFAULT_BUFFER_BYTES, Runtime.getRuntime().maxMemory() / 4);
    }

    public long bufferBytes() {
        String size = OptionValues.orNull(component.getMaxBufferBytes());
        return size == null ? defaultBufferBytes() : OptionValues.size("maxBufferBytes", size, 1, Long.MAX_VALUE);
    }

    public Path spillPath() {
        String folder = OptionValues.orNull(component.getSpillDirectory());
        try {
            return Path.of(folder == null ? System.getProperty("java.io.tmpdir") : folder);
        } catch (InvalidPathException malformed) {
            throw OptionValues.invalid("spillDirectory", "a folder", folder);
        }
    }

    public Totals totals() {
        return totals;
    }

    public FileMarkCleaner fileMarkCleaner() {
        return fileMarkCleaner;
    }

    public void register(WaitingExchanges ofProducer) {
        waitingExchanges.add(ofProducer);
    }

    public void unregister(WaitingExchanges ofProducer) {
        waitingExchanges.remove(ofProducer);
    }

    public @Nullable ComponentRuntime ifStarted() {
        return started;
    }

    /** Starts it on first use, which is after all the component's options have been set. */
    public synchronized ComponentRuntime get() {
        ComponentRuntime runtime = started;
        if (runtime == null) {
            runtime = start();
            started = runtime;
        }
        return runtime;
    }

    @GuardedBy("this")
    private ComponentRuntime start() {
        long bufferBytes = bufferBytes();
        if (bufferBytes > HeapLimits.HEAP_BYTES / 2) {
            LOG.warn(
                    "maxBufferBytes is {} MiB, which is more than half of the heap of {} MiB. A large load will run out of"
                            + " memory. Lower it, or raise -Xmx.",
                    bufferBytes >> 20,
                    HeapLimits.HEAP_BYTES >> 20);
        }
        CamelContext context = Objects.requireNonNull(component.getCamelContext());
        String name = context.getComponentNames().stream()
                .filter(each -> component.equals(context.hasComponent(each)))
                .findFirst()
                .orElse("iceberg");
        Clock clock = clock(context);
        List<TableListener> listeners = new CopyOnWriteArrayList<>(List.of(new EventLog(clock), totals));
        TableListener listener = Listeners.of(listeners);
        CamelThreads threads = new CamelThreads(context.getExecutorServiceManager(), name, clock, listener);
        ComponentRuntime runtime = ComponentRuntime.start(bufferBytes, clock, threads, listener);
        listeners.add(runtime.readiness());
        listeners.add(runtime.lastCommits());
        if (ObjectHelper.loadClass(METER_REGISTRY, CamelRuntime.class.getClassLoader()) != null) {
            MicrometerMetrics.find(context.getRegistry(), name, runtime).ifPresent(listeners::add);
        }
        // For Kafka consumers and aggregators, which belong to no component.
        context.getCamelContextExtension().addContextPlugin(TableListener.class, listener);
        context.getCamelContextExtension().addContextPlugin(MemoryPool.class, runtime.memory());
        HealthCheckRegistry checks = HealthCheckRegistry.get(context);
        HealthCheck check = new IcebergHealthCheck(name, runtime.readiness());
        if (checks != null) {
            checks.register(check);
        }
        onStop = () -> {
            if (checks != null) {
                checks.unregister(check);
            }
            try {
                runtime.stop();
            } finally {
                threads.stop();
            }
        };
        return runtime;
    }

    /** Closes the batches of a route that is stopping, waits for them, and returns how many have not ended in time. */
    public int drain(String routeId, Duration timeout) {
        ComponentRuntime runtime = started;
        if (runtime == null) {
            return 0;
        }
        waitingExchanges.forEach(waiting -> waiting.flush(kept -> kept.routes().contains(routeId)));
        FlushScope own = FlushScope.route(routeId);
        runtime.tables().flush(own);
        try {
            return runtime.tables().await(own, timeout);
        } catch (InterruptedException gaveUp) {
            Thread.currentThread().interrupt();
            return 0;
        }
    }

    /** Closes the batches in which the exchanges of a route may wait: all, if its steps do not show where they write. */
    public void flushWaitingExchanges(RoutePaths paths) {
        boolean anywhere = paths.mayHideWrite();
        waitingExchanges.forEach(waiting -> waiting.flush(
                kept -> kept.ack().waits() && (anywhere || !Collections.disjoint(kept.routes(), paths.routeIds()))));
        ComponentRuntime runtime = started;
        if (runtime != null) {
            runtime.tables().flush(anywhere ? FlushScope.WAITING_EXCHANGES : FlushScope.waitingIn(paths.routeIds()));
        }
    }

    /** As {@link IcebergComponent#flush}. */
    public int flush() throws InterruptedException {
        waitingExchanges.forEach(waiting -> waiting.flush(any -> true));
        ComponentRuntime runtime = started;
        if (runtime == null) {
            return 0;
        }
        runtime.ingestResources().gate().review();
        runtime.tables().flush(FlushScope.ALL);
        return runtime.tables().await(FlushScope.ALL, FLUSH_TIMEOUT);
    }

    public void stop() {
        waitingExchanges.forEach(waiting -> waiting.flush(any -> true));
        fileMarkCleaner.removeNow();
        Runnable stop;
        synchronized (this) {
            stop = onStop;
            onStop = () -> {};
            started = null;
        }
        stop.run();
    }
}
