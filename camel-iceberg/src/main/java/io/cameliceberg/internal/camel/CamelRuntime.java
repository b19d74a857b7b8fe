package io.cameliceberg.internal.camel;

import io.cameliceberg.internal.event.OutageLog;
import io.cameliceberg.internal.event.ProgressLog;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.TableLog;
import io.cameliceberg.internal.event.Totals;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.metrics.MicrometerMetrics;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.util.ObjectHelper;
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

    public ComponentRuntime start(long bufferBytes) {
        CamelContext context = Objects.requireNonNull(component.getCamelContext());
        String name = context.getComponentNames().stream()
                .filter(each -> component.equals(context.hasComponent(each)))
                .findFirst()
                .orElse("iceberg");
        List<TableListener> listeners = new ArrayList<>(
                List.of(new TableLog(), new OutageLog(System::nanoTime), new ProgressLog(System::nanoTime), totals));
        if (ObjectHelper.loadClass(METER_REGISTRY, CamelRuntime.class.getClassLoader()) != null) {
            MicrometerMetrics.find(context.getRegistry(), name).ifPresent(listeners::add);
        }
        ComponentRuntime sink = new ComponentRuntime(bufferBytes, listeners);
        // For Kafka consumers and aggregators, which belong to no component.
        context.getCamelContextExtension().addContextPlugin(TableListener.class, sink.listener());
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
}
