package io.cameliceberg.internal.camel.source;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.camel.options.Operation;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Channel;
import org.apache.camel.Endpoint;
import org.apache.camel.EndpointAware;
import org.apache.camel.Navigate;
import org.apache.camel.Route;
import org.apache.camel.processor.CatchProcessor;
import org.apache.camel.processor.Enricher;
import org.apache.camel.processor.OnCompletionProcessor;
import org.apache.camel.processor.RecipientList;
import org.apache.camel.processor.Resequencer;
import org.apache.camel.processor.RoutingSlip;
import org.apache.camel.processor.SendDynamicProcessor;
import org.apache.camel.processor.Splitter;
import org.apache.camel.processor.StreamResequencer;
import org.apache.camel.processor.WireTapProcessor;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.processor.errorhandler.RedeliveryErrorHandler;
import org.apache.camel.spi.InternalProcessor;
import org.apache.camel.support.processor.DelegateAsyncProcessor;
import org.jspecify.annotations.Nullable;

/**
 * Which writing {@code iceberg:} endpoints the exchanges of a route can reach, and whether the way is synchronous.
 *
 * <p>It follows every branch of the route, its error handlers, and its links to other routes: {@code direct:},
 * {@code seda:} and Kamelets. A way is <em>asynchronous</em> if the source's exchange can end before the endpoint has
 * seen its rows. {@code threads()} and parallel branches are synchronous in that sense, since the exchange waits for
 * them. What a Java processor sends with a {@code ProducerTemplate} cannot be seen.
 */
public final class RoutePaths {
    /** A scheme and a path in the text of an expression, such as {@code direct:${header.kind}}. */
    private static final Pattern URI = Pattern.compile("([a-zA-Z][\\w+-]*):(?://)?((?:\\$\\{[^}]*}|[^?,\\s)\\]])*)");

    private static final Pattern OPERATION = Pattern.compile("[?&]operation=(\\w+)");

    /**
     * A place where the route writes to a table.
     *
     * @param endpoint null if only its URI is known yet, as under {@code toD}
     * @param uri the whole URI of an endpoint that is not made yet, if the route shows it
     * @param table the endpoint's path, which may hold expressions
     */
    public record Write(
            @Nullable IcebergEndpoint endpoint, @Nullable String uri, String table, Way way) {}

    /** A step after which the source's exchange can end before the rows have reached the endpoint. */
    public record AsyncStep(String name) {
        public static final AsyncStep WIRE_TAP = new AsyncStep("wireTap");
        public static final AsyncStep AGGREGATOR = new AsyncStep("an aggregator without IcebergAggregationStrategy");
        public static final AsyncStep RESEQUENCER = new AsyncStep("a resequencer");
        public static final AsyncStep ON_COMPLETION = new AsyncStep("onCompletion");

        /** @param link such as {@code seda:orders} */
        public static AsyncStep queue(String link) {
            return new AsyncStep(link);
        }

        /** For an error message. */
        @Override
        public String toString() {
            return name;
        }
    }

    /**
     * The steps that an exchange has passed on its way from the source, as far as they matter to us.
     *
     * @param asyncStep the first step that makes the way asynchronous; null if none does
     * @param aggregated whether it passed an aggregator with {@link IcebergAggregationStrategy}, which is safe: that
     *     holds the source's records and completions until the group is written
     * @param split whether it passed a splitter
     * @param parallelSplit whether such a splitter has {@code parallelProcessing}, so that its pieces come in any order
     * @param afterError whether only an exchange that has failed goes this way
     */
    public record Way(
            @Nullable AsyncStep asyncStep,
            boolean aggregated,
            boolean split,
            boolean parallelSplit,
            boolean afterError) {
        public boolean isSynchronous() {
            return asyncStep == null;
        }

        private Way after(AsyncStep step) {
            return new Way(asyncStep == null ? step : asyncStep, aggregated, split, parallelSplit, afterError);
        }

        private Way onError() {
            return new Way(asyncStep, aggregated, split, parallelSplit, true);
        }
    }

    /**
     * A processor of the route, or of a route that it links to.
     *
     * @param channel Camel's wrapper around the step, which takes advice
     */
    public record Step(Object processor, @Nullable InternalProcessor channel, Way way) {}

    private final CamelContext context;
    private final List<Write> writes = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private final Set<List<Object>> visited = new HashSet<>();
    private final Set<String> routeIds = new HashSet<>();
    private boolean hasUnknownDestination;

    private RoutePaths(CamelContext context) {
        this.context = context;
    }

    public static RoutePaths of(Route route) {
        RoutePaths paths = new RoutePaths(route.getCamelContext());
        paths.visitRoute(route, new Way(null, false, false, false, false));
        return paths;
    }

    /** In the order of the route. An endpoint can be listed more than once. */
    public List<Write> writes() {
        return writes;
    }

    public boolean reachesTable() {
        return !writes.isEmpty();
    }

    /** The writing endpoints that exist already. */
    public List<IcebergEndpoint> endpoints() {
        return writes.stream()
                .map(Write::endpoint)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    /** The first write that an exchange reaches asynchronously, if there is one. */
    public @Nullable Write asynchronousWrite() {
        return writes.stream()
                .filter(write -> !write.way().isSynchronous())
                .findFirst()
                .orElse(null);
    }

    /** Whether it also sends where only an exchange can tell, as with {@code toD("${header.to}")} or a recipient list. */
    public boolean hasUnknownDestination() {
        return hasUnknownDestination;
    }

    /** Whether it may write by a way that does not show. The user's own code can, with a {@code ProducerTemplate}. */
    public boolean mayHideWrite() {
        return hasUnknownDestination || steps.stream().map(Step::processor).anyMatch(RoutePaths::runsUsersCode);
    }

    private static boolean runsUsersCode(Object processor) {
        Object step = processor instanceof EndpointAware sender && sender.getEndpoint() != null
                ? sender.getEndpoint()
                : processor;
        // A wrapper, such as the one that we put around a Kafka route, is followed by the steps inside it.
        if (step instanceof IcebergEndpoint || step instanceof DelegateAsyncProcessor) {
            return false;
        }
        String name = step.getClass().getName();
        return !name.startsWith("org.apache.camel.") || name.startsWith("org.apache.camel.component.bean.");
    }

    /** The route itself, and those that it links to. */
    public Set<String> routeIds() {
        return routeIds;
    }

    public List<Step> steps() {
        return steps;
    }

    private void visitRoute(Route route, Way way) {
        if (visited.add(List.of(route, way))) {
            routeIds.add(route.getRouteId());
            visit(route.getProcessor(), null, way);
            route.getOnExceptions().forEach(handler -> visit(handler, null, way.onError()));
            route.getOnCompletions().forEach(completion -> visit(completion, null, way.after(AsyncStep.ON_COMPLETION)));
        }
    }

    private void visit(@Nullable Object processor, @Nullable InternalProcessor channel, Way way) {
        if (processor == null || !visited.add(List.of(processor, way))) {
            return;
        }
        steps.add(new Step(processor, channel, way));
        visitDestinations(processor, way);
        if (processor instanceof Channel wrapper
                && wrapper.getErrorHandler() instanceof RedeliveryErrorHandler errors) {
            visit(errors.getDeadLetter(), null, way.onError());
        }
        if (processor instanceof Navigate<?> parent && parent.hasNext()) {
            InternalProcessor nearest =
                    processor instanceof Channel && processor instanceof InternalProcessor inner ? inner : channel;
            Way below = wayBelow(processor, way);
            Objects.requireNonNullElse(parent.next(), List.of()).forEach(child -> visit(child, nearest, below));
        }
    }

    private static Way wayBelow(Object processor, Way way) {
        if (processor instanceof AggregateProcessor aggregator) {
            return aggregator.getAggregationStrategy() instanceof IcebergAggregationStrategy
                    ? new Way(way.asyncStep(), true, way.split(), way.parallelSplit(), way.afterError())
                    : way.after(AsyncStep.AGGREGATOR);
        } else if (processor instanceof Resequencer || processor instanceof StreamResequencer) {
            return way.after(AsyncStep.RESEQUENCER);
        } else if (processor instanceof OnCompletionProcessor) {
            return way.after(AsyncStep.ON_COMPLETION);
        } else if (processor instanceof CatchProcessor) {
            return way.onError();
        }
        return processor instanceof Splitter splitter
                ? new Way(
                        way.asyncStep(),
                        way.aggregated(),
                        true,
                        way.parallelSplit() || splitter.isParallelProcessing(),
                        way.afterError())
                : way;
    }

    private void visitDestinations(Object processor, Way way) {
        if (processor instanceof WireTapProcessor tap) {
            visitUri(tap.getUri(), true, way.after(AsyncStep.WIRE_TAP));
        } else if (processor instanceof SendDynamicProcessor sender) {
            visitUri(sender.getUri(), true, way);
        } else if (processor instanceof Enricher enricher) {
            visitExpression(enricher.getExpression(), way);
        } else if (processor instanceof RecipientList recipients) {
            hasUnknownDestination = true;
            visitExpression(recipients.getExpression(), way);
        } else if (processor instanceof RoutingSlip slip) {
            hasUnknownDestination = true;
            visitExpression(slip.getExpression(), way);
        } else {
            Endpoint endpoint = processor instanceof EndpointAware sender
                    ? sender.getEndpoint()
                    : RouteLinks.kameletOf(processor, context);
            if (endpoint != null) {
                visitEndpoint(RouteLinks.unwrap(endpoint), way);
            }
        }
    }

    private void visitEndpoint(Endpoint endpoint, Way way) {
        if (endpoint instanceof IcebergEndpoint iceberg) {
            if (iceberg.options().operation().writes()) {
                writes.add(new Write(iceberg, null, iceberg.getTable(), way));
            }
        } else {
            follow(
                    RouteLinks.from(endpoint),
                    RouteLinks.isQueue(endpoint) ? way.after(AsyncStep.queue(RouteLinks.name(endpoint))) : way);
        }
    }

    /** Camel's expressions show their text, so {@code constant("direct:a,direct:b")} gives both its URIs. */
    private void visitExpression(@Nullable Object expression, Way way) {
        String text = String.valueOf(expression);
        Matcher uris = URI.matcher(text);
        boolean found = false;
        while (uris.find()) {
            found = true;
            visitUri(text.substring(uris.start()), false, way);
        }
        hasUnknownDestination |= !found;
    }

    /** @param isWhole false if more may follow the URI in the text */
    private void visitUri(@Nullable String text, boolean isWhole, Way way) {
        Matcher uri = URI.matcher(RouteLinks.resolve(String.valueOf(text), context));
        if (!uri.lookingAt()) {
            hasUnknownDestination = true;
            return;
        }
        String scheme = uri.group(1);
        String path = uri.group(2);
        if (scheme.equals("iceberg")
                || context.hasComponent(scheme) instanceof IcebergComponent
                || (scheme.equals("kamelet") && path.startsWith("iceberg-sink"))) {
            Matcher operation = OPERATION.matcher(String.valueOf(text));
            if (!operation.find() || Operation.namesAWrite(operation.group(1))) {
                boolean isKamelet = scheme.equals("kamelet");
                writes.add(new Write(null, isWhole && !isKamelet ? text : null, isKamelet ? "*" : path, way));
            }
        } else if (scheme.equals("kamelet") || scheme.equals("ref")) {
            hasUnknownDestination = true;
        } else {
            follow(
                    RouteLinks.from(scheme, path, context),
                    RouteLinks.isQueue(scheme, String.valueOf(text))
                            ? way.after(AsyncStep.queue(scheme + ":" + path))
                            : way);
        }
    }

    private void follow(RouteLinks.Targets targets, Way way) {
        hasUnknownDestination |= targets.isMissing();
        targets.routes().forEach(route -> visitRoute(route, way));
        for (RouteLinks.Unbuilt route : targets.unbuilt()) {
            if (visited.add(List.of(route, way))) {
                route.destinations().forEach(uri -> visitUri(uri, true, way));
            }
        }
    }
}
