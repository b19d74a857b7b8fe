package io.cameliceberg.internal.camel.source;

import io.cameliceberg.internal.camel.source.file.SplitPath;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Route;
import org.apache.camel.Service;
import org.apache.camel.spi.ContextServicePlugin;
import org.apache.camel.spi.LifecycleStrategy;
import org.apache.camel.support.LifecycleStrategySupport;
import org.jspecify.annotations.Nullable;

/**
 * Has Camel make the component before a consumer starts whose route leads to it. Camel would wait until it builds an
 * endpoint, which in a later route, or under a recipient list, is too late for {@link RouteHooks}.
 */
public final class ComponentLoader extends LifecycleStrategySupport implements ContextServicePlugin {
    /** Camel finds this class by its service file, and calls this as each context starts. */
    @Override
    public void load(CamelContext context) {
        context.addLifecycleStrategy(this);
    }

    @Override
    public void onServiceAdd(CamelContext context, Service service, @Nullable Route route) {
        if (route == null || !(service instanceof Consumer) || !hooksOf(context).isEmpty()) {
            return;
        }
        RoutePaths paths = RoutePaths.of(route);
        // A message may yet name an endpoint, and a splitter that is running takes no advice.
        SplitPath.track(paths);
        if (paths.reachesTable()) {
            context.getComponent("iceberg");
            hooksOf(context).forEach(hooks -> hooks.onServiceAdd(context, service, route));
        }
    }

    private static List<LifecycleStrategy> hooksOf(CamelContext context) {
        return context.getLifecycleStrategies().stream()
                .filter(RouteHooks.class::isInstance)
                .toList();
    }
}
