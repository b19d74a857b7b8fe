package io.cameliceberg.internal.camel.source.kafka;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.camel.options.UriOptions;
import io.cameliceberg.internal.camel.source.RouteLinks;
import io.cameliceberg.internal.camel.source.RoutePaths;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.camel.Route;
import org.apache.camel.util.URISupport;

/**
 * The name under which an endpoint without a {@code sinkId} stores the offsets of a Kafka route. Tables hold these names,
 * so a route must get the same one from every release.
 */
public final class SinkIds {
    private static final String UNNAMED = "default";

    private SinkIds() {}

    /**
     * The route's name, with a digest of the endpoint's URI if another endpoint may store offsets in the same table.
     * Their order in the route would not do: after a swap, each would skip what only the other has written.
     */
    public static String defaultFor(KafkaRoute kafka, RoutePaths paths, IcebergEndpoint endpoint) {
        boolean fenced = endpoint.options().producer().delivery().fence() != null;
        String name = fenced && kafka.hasOurFactory() && kafka.route.isCustomId()
                ? kafka.route.getRouteId()
                : routeName(kafka.route);
        List<IcebergEndpoint> known = paths.endpoints();
        boolean shared =
                fenced ? known.stream().anyMatch(other -> clashes(other, endpoint)) : mayShareTable(paths, endpoint);
        if (!shared) {
            return name;
        }
        String digest = digest(endpoint);
        long twinsBefore = known.subList(0, Math.max(0, known.indexOf(endpoint))).stream()
                .filter(other -> digest(other).equals(digest))
                .count();
        return name + "-" + digest + (twinsBefore == 0 ? "" : "-" + twinsBefore);
    }

    /**
     * The id that the user gave the route or, for a source Kamelet, the route that uses it. An id that Camel has generated,
     * such as "route3", is of no use: it changes with the order in which routes are built.
     */
    public static String routeName(Route route) {
        Route user = RouteLinks.userOfKamelet(route);
        Route named = user == null || user.getEndpoint().getEndpointUri().contains(route.getRouteId()) ? route : user;
        return named.isCustomId() ? named.getRouteId() : UNNAMED;
    }

    /**
     * Endpoints that require stored offsets have always stored them under the bare route name. So they get a digest only
     * where two of them would surely use that name in the same table.
     */
    private static boolean clashes(IcebergEndpoint other, IcebergEndpoint endpoint) {
        return isRival(other, endpoint)
                && other.options().producer().delivery().fence() != null
                && !isRouted(endpoint.getTable())
                && place(other).equals(place(endpoint));
    }

    private static List<?> place(IcebergEndpoint endpoint) {
        IcebergConfiguration options = endpoint.getConfiguration();
        return Arrays.asList(
                endpoint.getTable(),
                options.getBranch(),
                options.getCatalog(),
                options.getCatalogName(),
                options.getCatalogUri(),
                options.getCatalogProperty(),
                options.getWarehouse());
    }

    private static boolean mayShareTable(RoutePaths paths, IcebergEndpoint endpoint) {
        long others = paths.writes().stream()
                .filter(write -> write.endpoint() == null || isRival(write.endpoint(), endpoint))
                .filter(write -> isRouted(write.table())
                        || isRouted(endpoint.getTable())
                        || write.table().equalsIgnoreCase(endpoint.getTable()))
                .count();
        if (paths.endpoints().contains(endpoint)) {
            return others > 0;
        }
        // One write that shows only as a URI is this very endpoint. With none, nothing is known of the way here.
        return others != 1 || paths.writes().stream().allMatch(write -> write.endpoint() != null);
    }

    private static boolean isRival(IcebergEndpoint other, IcebergEndpoint endpoint) {
        return !other.equals(endpoint) && other.options().producer().delivery().sinkId() == null;
    }

    private static boolean isRouted(String table) {
        return table.contains("$") || table.contains("*") || table.contains("{{");
    }

    /** Leaves out secrets, which are rotated, and the number that Camel gives a Kamelet's route. */
    private static String digest(IcebergEndpoint endpoint) {
        CRC32 digest = new CRC32();
        digest.update(URISupport.sanitizeUri(endpoint.getEndpointUri())
                .replaceFirst(UriOptions.KAMELET_ROUTE + "=[^&]*", "")
                .getBytes(StandardCharsets.UTF_8));
        return Long.toHexString(digest.getValue());
    }
}
