package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.kafka.SinkIds;
import io.cameliceberg.internal.offsets.EndpointId;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.Route;
import org.jspecify.annotations.Nullable;

/**
 * The names under which tables store a Debezium route's position. A name that changes costs at worst a few repeated
 * changes, whereas one that two slots shared would skip changes. So a name is a digest of all that tells them apart.
 * Tables store it, so what goes into it must stay.
 */
final class DebeziumPositionNames {
    private final String slot;
    private final String routeId;
    private final List<IcebergEndpoint> endpoints;
    private final Map<EndpointId, String> names = new ConcurrentHashMap<>();

    /** @param endpoints in the order of the route */
    DebeziumPositionNames(Route route, List<IcebergEndpoint> endpoints) {
        // No two readers of one MySQL server can have the same id, so that stands for the slot.
        Stream<String> options = MySqlSettings.isMySql(route.getEndpoint())
                ? Stream.of("databaseHostname", "databasePort", "databaseServerId")
                : Stream.of("databaseHostname", "databasePort", "databaseDbname", "slotName");
        this.slot = options.map(option -> String.valueOf(CamelReflection.option(route.getEndpoint(), option)))
                .collect(Collectors.joining("\n"));
        this.routeId = SinkIds.routeName(route);
        this.endpoints = endpoints;
    }

    String of(EndpointId endpoint, @Nullable String sinkId) {
        return names.computeIfAbsent(endpoint, any -> {
            String sink = sinkId == null ? routeId : sinkId;
            String parts = slot + "\n" + sink + "\n" + describe((IcebergEndpoint) endpoint);
            return "debezium." + UUID.nameUUIDFromBytes(parts.getBytes(StandardCharsets.UTF_8));
        });
    }

    /** Leaves out the options, which users tune. Endpoints with the same table and operation are numbered in route order. */
    private String describe(IcebergEndpoint endpoint) {
        String kind = kind(endpoint);
        int index = endpoints.stream()
                .filter(other -> kind(other).equals(kind))
                .toList()
                .indexOf(endpoint);
        return kind + "\n" + index;
    }

    private static String kind(IcebergEndpoint endpoint) {
        return endpoint.getTable() + "\n" + endpoint.options().operation();
    }
}
