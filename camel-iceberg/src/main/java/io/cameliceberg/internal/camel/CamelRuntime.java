package io.cameliceberg.internal.camel;

import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.EventLog;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.Totals;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.internal.runtime.ComponentThreads;
import io.cameliceberg.metrics.MicrometerMetrics;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.spi.ExecutorServiceManager;
import org.apache.camel.spi.ThreadPoolProfile;
import org.apache.camel.util.ObjectHelper;
import org.apache.camel.util.concurrent.ThreadPoolRejectedPolicy;
import org.jspecify.annotations.Nullable;

/** Connects a component's sink to the logs, and to Micrometer and Camel's health checks where those are present. */
public final class CamelRuntime {
    private static final String METER_REGISTRY = "io.micrometer.core.instrument.MeterRegistry";

    public final Totals totals = new Totals();

    private final Component component;
    private @Nullable HealthCheck check;

    public CamelRuntime(Component component) {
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

    public ComponentRuntime start(long bufferBytes) {
        CamelContext context = Objects.requireNonNull(component.getCamelContext());
        String name = context.getComponentNames().stream()
                .filter(each -> component.equals(context.hasComponent(each)))
                .findFirst()
                .orElse("iceberg");
        Clock clock = clock(context);
        List<TableListener> listeners = new ArrayList<>(List.of(new EventLog(clock), totals));
        if (ObjectHelper.loadClass(METER_REGISTRY, CamelRuntime.class.getClassLoader()) != null) {
            MicrometerMetrics.find(context.getRegistry(), name).ifPresent(listeners::add);
        }
        ComponentRuntime sink = new ComponentRuntime(
                bufferBytes, listeners, clock, new CamelPools(context.getExecutorServiceManager(), name));
        // For Kafka consumers and aggregators, which belong to no component.
        context.getCamelContextExtension().addContextPlugin(TableListener.class, sink.listener());
        context.getCamelContextExtension().addContextPlugin(MemoryPool.class, sink.memory());
        HealthCheckRegistry checks = HealthCheckRegistry.get(context);
        if (checks != null) {
            check = new IcebergHealthCheck(name, sink.readiness());
            checks.register(check);
        }
        return sink;
    }

    public void stop() {
        HealthCheckRegistry checks = HealthCheckRegistry.get(component.getCamelContext());
        if (checks != null && check != null) {
            checks.unregister(check);
        }
    }

    /** Sets every part of a profile, since Camel's default one has a bounded queue and runs tasks on their caller. */
    private record CamelPools(ExecutorServiceManager manager, String component) implements ComponentThreads.PoolSource {
        private static final long IDLE_SECONDS = 30;

        @Override
        public ExecutorService newFixedPool(String name, int threads) {
            return manager.newThreadPool(id(name), id(name), profile(name, threads));
        }

        @Override
        public ExecutorService newCachedPool(String name) {
            return manager.newCachedThreadPool(id(name), id(name));
        }

        @Override
        public ScheduledExecutorService newTimer(String name) {
            return manager.newScheduledThreadPool(id(name), id(name), profile(name, 1));
        }

        @Override
        public void shutdown(ExecutorService pool) {
            manager.shutdown(pool);
        }

        private String id(String name) {
            return component + "-" + name;
        }

        private ThreadPoolProfile profile(String name, int threads) {
            ThreadPoolProfile profile = new ThreadPoolProfile(id(name));
            profile.setPoolSize(threads);
            profile.setMaxPoolSize(threads);
            profile.setMaxQueueSize(Integer.MAX_VALUE);
            profile.setKeepAliveTime(IDLE_SECONDS);
            profile.setTimeUnit(TimeUnit.SECONDS);
            profile.setAllowCoreThreadTimeOut(true);
            profile.setRejectedPolicy(ThreadPoolRejectedPolicy.Abort);
            return profile;
        }
    }
}
