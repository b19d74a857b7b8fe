package io.cameliceberg.internal.camel.source;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.DelegateEndpoint;
import org.apache.camel.Endpoint;
import org.apache.camel.Route;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.model.ProcessorDefinitionHelper;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.SendDefinition;
import org.apache.camel.model.ToDynamicDefinition;
import org.apache.camel.spi.InterceptSendToEndpoint;
import org.jspecify.annotations.Nullable;

/** Finds the routes that an exchange enters through {@code direct:}, a queue in memory or a Kamelet. */
public final class RouteLinks {
    private static final Set<String> QUEUES = Set.of("seda", "disruptor", "disruptor-vm", "stub");

    /**
     * The URIs that a route sends to which is defined but not built yet. A running context, and a supervised one,
     * starts each route before it builds the next.
     */
    record Unbuilt(List<String> destinations) {}

    /**
     * The routes at the other end of a link.
     *
     * @param isMissing whether there is none yet, so that the link may lead anywhere
     */
    record Targets(List<Route> routes, List<Unbuilt> unbuilt, boolean isMissing) {
        private static final Targets NONE = new Targets(List.of(), List.of(), false);
    }

    private RouteLinks() {}

    /** The endpoint behind {@code ref:}, {@code master:} or an interceptor. */
    public static Endpoint unwrap(Endpoint endpoint) {
        if (endpoint instanceof InterceptSendToEndpoint intercepted) {
            return unwrap(intercepted.getOriginalEndpoint());
        }
        return endpoint instanceof DelegateEndpoint outer && outer.getEndpoint() != null
                ? unwrap(outer.getEndpoint())
                : endpoint;
    }

    /** The scheme and the path, such as {@code seda:orders}. */
    public static String name(Endpoint endpoint) {
        return name(endpoint.getEndpointUri());
    }

    private static String name(String uri) {
        int options = uri.indexOf('?');
        return (options < 0 ? uri : uri.substring(0, options)).replaceFirst("://", ":");
    }

    private static String scheme(Endpoint endpoint) {
        String uri = endpoint.getEndpointUri();
        return uri.substring(0, Math.max(0, uri.indexOf(':')));
    }

    /** Whether the sender goes on without waiting for the route at the other end. */
    public static boolean isQueue(Endpoint endpoint) {
        return isQueue(scheme(endpoint), endpoint.getEndpointUri());
    }

    static boolean isQueue(String scheme, String uri) {
        return QUEUES.contains(scheme) && !uri.contains("waitForTaskToComplete=Always");
    }

    static Targets from(Endpoint endpoint) {
        CamelContext context = endpoint.getCamelContext();
        String scheme = scheme(endpoint);
        if (!isKamelet(endpoint)) {
            return scheme.isEmpty()
                    ? Targets.NONE
                    : from(scheme, name(endpoint).substring(scheme.length() + 1), context);
        }
        Object routeId = CamelReflection.call(endpoint, "getRouteId");
        String template = "kamelet:" + CamelReflection.call(endpoint, "getTemplateId");
        if (name(endpoint).equals("kamelet:sink")) {
            // It leads to the route that has this Kamelet as its source, if there is one.
            Targets users = find(
                    context,
                    route -> isUserOfKamelet(route, routeId),
                    route -> input(route, context).matches(Pattern.quote(template) + "(/.*)?"));
            return new Targets(users.routes(), users.unbuilt(), false);
        }
        return find(context, route -> route.getRouteId().equals(routeId), route -> routeId.equals(route.getId()));
    }

    /**
     * The routes behind a URI that is not an endpoint yet.
     *
     * @param path may hold expressions, and then stands for every path that starts as it does
     */
    static Targets from(String scheme, String path, CamelContext context) {
        if (!scheme.equals("direct") && !QUEUES.contains(scheme)) {
            return Targets.NONE;
        }
        String link = scheme + ":" + path;
        int expression = link.indexOf('$');
        Predicate<String> matches =
                expression < 0 ? link::equals : name -> name.startsWith(link.substring(0, expression));
        return find(
                context,
                route -> matches.test(name(unwrap(route.getEndpoint()))),
                route -> matches.test(input(route, context)));
    }

    private static Targets find(CamelContext context, Predicate<Route> built, Predicate<RouteDefinition> defined) {
        List<Route> routes = context.getRoutes().stream().filter(built).toList();
        List<Unbuilt> unbuilt = definitions(context).stream()
                .filter(route ->
                        (route.getId() == null || context.getRoute(route.getId()) == null) && defined.test(route))
                .map(RouteLinks::unbuilt)
                .toList();
        return new Targets(routes, unbuilt, routes.isEmpty() && unbuilt.isEmpty());
    }

    private static List<RouteDefinition> definitions(CamelContext context) {
        return context instanceof ModelCamelContext model ? List.copyOf(model.getRouteDefinitions()) : List.of();
    }

    private static String input(RouteDefinition route, CamelContext context) {
        return route.getInput() == null
                ? ""
                : name(resolve(String.valueOf(route.getInput().getEndpointUri()), context));
    }

    private static Unbuilt unbuilt(RouteDefinition route) {
        List<String> uris = new ArrayList<>();
        for (SendDefinition<?> step :
                ProcessorDefinitionHelper.filterTypeInOutputs(route.getOutputs(), SendDefinition.class)) {
            uris.add(String.valueOf(step.getEndpointUri()));
        }
        for (ToDynamicDefinition step :
                ProcessorDefinitionHelper.filterTypeInOutputs(route.getOutputs(), ToDynamicDefinition.class)) {
            uris.add(String.valueOf(step.getUri()));
        }
        return new Unbuilt(uris);
    }

    /**
     * Resolves the placeholders of a URI. One with a route template's parameters stays as it is, since those are known
     * only while the route is built.
     */
    static String resolve(String uri, CamelContext context) {
        try {
            return String.valueOf(context.resolvePropertyPlaceholders(uri));
        } catch (IllegalArgumentException unknownPlaceholder) {
            return uri;
        }
    }

    /** The route that has this route's Kamelet as its source; null if the route is no source Kamelet. */
    public static @Nullable Route userOfKamelet(Route kamelet) {
        return kamelet.getCamelContext().getRoutes().stream()
                .filter(route -> isUserOfKamelet(route, kamelet.getRouteId()))
                .findFirst()
                .orElse(null);
    }

    private static boolean isUserOfKamelet(Route route, Object kameletRouteId) {
        Endpoint source = route.getEndpoint();
        return isKamelet(source)
                && !name(source).equals("kamelet:source")
                && kameletRouteId.equals(CamelReflection.call(source, "getRouteId"));
    }

    /** The endpoint of a {@code kamelet} step; null for any other processor. */
    static @Nullable Endpoint kameletOf(Object processor, CamelContext context) {
        return processor.getClass().getName().equals("org.apache.camel.component.kamelet.KameletProcessor")
                ? context.hasEndpoint("kamelet://" + CamelReflection.call(processor, "getName"))
                : null;
    }

    static boolean isKamelet(Endpoint endpoint) {
        return endpoint.getClass().getName().startsWith("org.apache.camel.component.kamelet.");
    }
}
