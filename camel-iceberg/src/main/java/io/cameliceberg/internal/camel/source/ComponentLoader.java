package io.cameliceberg.internal.camel.source;

import io.cameliceberg.internal.camel.source.debezium.CatalogState;
import io.cameliceberg.internal.camel.source.file.SplitPath;
import io.cameliceberg.internal.camel.source.kafka.KafkaRoute;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.Consumer;
import org.apache.camel.Route;
import org.apache.camel.Service;
import org.apache.camel.spi.ContextServicePlugin;
import org.apache.camel.spi.LifecycleStrategy;
import org.apache.camel.support.LifecycleStrategySupport;
import org.jspecify.annotations.Nullable;

/**
 * Makes Camel create the component before the consumer of a route that leads to a table starts. Left alone, Camel
 * creates it with the first {@code iceberg:} endpoint. If that is in a later route or behind a recipient list, the
 * consumer is running by then, and {@link RouteHooks} comes too late.
 */
public final class ComponentLoader extends LifecycleStrategySupport implements ContextServicePlugin {
    /** Camel finds this class by its service file, and calls this as each context starts. */
    @Override
    public void load(CamelContext context) {
        context.addLifecycleStrategy(this);
        context.getComponentNames().forEach(name -> onComponentAdd(name, context.hasComponent(name)));
    }

    @Override
    public void onComponentAdd(String name, @Nullable Component component) {
        if (component != null) {
            CatalogState.allowNoOffsetFile(component);
        }
    }

    @Override
    public void onServiceAdd(CamelContext context, Service service, @Nullable Route route) {
        if (route == null || !(service instanceof Consumer) || !hooksOf(context).isEmpty()) {
            return;
        }
        RoutePaths paths = RoutePaths.of(route);
        // Even a route that shows no table may reach one, and a splitter cannot be tracked once it runs.
        SplitPath.track(paths);
        MessageFiles.track(paths);
        if (paths.reachesTable() || KafkaRoute.asksForTakeover(route, paths)) {
            context.getComponent("iceberg");
            hooksOf(context).forEach(hooks -> hooks.onServiceAdd(context, service, route));
        } else {
            CatalogState.requireOffsetStore(route);
        }
    }

    private static List<LifecycleStrategy> hooksOf(CamelContext context) {
        return context.getLifecycleStrategies().stream()
                .filter(RouteHooks.class::isInstance)
                .toList();
    }
}
