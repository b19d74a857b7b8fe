package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.debezium.RouteTables.Place;
import io.cameliceberg.internal.camel.source.kafka.SinkIds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.Component;
import org.apache.camel.Endpoint;
import org.apache.camel.Route;
import org.apache.camel.spi.PropertyConfigurer;
import org.apache.camel.spi.PropertyConfigurerGetter;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Decides which of a route's offsets and schema history the catalog keeps, and opens their {@link StateTable}. */
public final class CatalogState {
    /** Debezium shows its history only the properties with this prefix. */
    private static final String HISTORY_PREFIX = "schema.history.internal";

    /** The property by which the history, which the connector makes from a class name, finds its route. */
    static final String HISTORY_TOKEN = HISTORY_PREFIX + ".camel-iceberg.stream";

    private static final String MOVE = "camel-iceberg.move-to-catalog";
    private static final String OFFSET_FILE = "offsetStorageFileName";
    private static final String OFFSET_FILE_PROPERTY = "offset.storage.file.filename";
    private static final String HISTORY = "schemaHistoryInternal";
    private static final String HISTORY_FILE = "schemaHistoryInternalFileFilename";

    /** By name, since the class needs Debezium to load. */
    private static final String OUR_HISTORY = CatalogState.class.getPackageName() + ".CatalogSchemaHistory";

    /** Stands in for the name of a file. No file system takes it, so no engine can store its offsets there. */
    private static final String NOT_SET = OFFSET_FILE + " is not set\0";

    private static final Namespace DEFAULT_NAMESPACE = Namespace.of("debezium");

    private static final Duration USUAL_PERIOD = Duration.ofSeconds(10);
    private static final Duration QUIET_PERIOD = Duration.ofMinutes(1);

    final boolean keepsOffsets;

    /** Whether a catalog that has no offsets yet takes over those of the user's store. */
    final boolean moves;

    private final boolean keepsHistory;
    private final Route route;
    private final String claimant = UUID.randomUUID().toString();
    private volatile boolean hasClaimed;

    /** That of the engine's latest run. */
    private volatile @Nullable StateTable opened;

    /** @param given the user's {@code additionalProperties} */
    CatalogState(Route route, Map<?, ?> given) {
        Endpoint source = route.getEndpoint();
        Object history = CamelReflection.option(source, HISTORY);
        boolean historyIsUnset = String.valueOf(history).endsWith(".KafkaSchemaHistory")
                && CamelReflection.option(source, HISTORY_FILE) == null
                && given.keySet().stream()
                        .map(String::valueOf)
                        .noneMatch(name -> name.equals(HISTORY_PREFIX) || name.startsWith(HISTORY_PREFIX + ".kafka."));
        this.route = route;
        this.moves = Boolean.parseBoolean(String.valueOf(given.get(MOVE)));
        this.keepsOffsets = moves || hasNoOffsetStore(source);
        this.keepsHistory = historyIsUnset
                || OUR_HISTORY.equals(history)
                || (moves && CamelReflection.option(source, HISTORY_FILE) != null);
    }

    /**
     * Lets one of Camel's Debezium components make endpoints with no offset file. It refuses those as it makes them, which
     * is before any route shows whether it leads to a table. So a route that does not is refused as it starts.
     */
    public static void allowNoOffsetFile(Component component) {
        PropertyConfigurer options = component.getComponentPropertyConfigurer();
        if (component.getClass().getName().startsWith("org.apache.camel.component.debezium.")
                && options instanceof PropertyConfigurerGetter values
                && values.getOptionValue(component, OFFSET_FILE, false) == null) {
            options.configure(
                    Objects.requireNonNull(component.getCamelContext()), component, OFFSET_FILE, NOT_SET, false);
        }
    }

    /** For a route that shows no table, and so no catalog. */
    public static void requireOffsetStore(Route route) {
        if (DebeziumExchanges.isDebezium(route.getEndpoint()) && hasNoOffsetStore(route.getEndpoint())) {
            throw noCatalog(route);
        }
    }

    private static IcebergException noCatalog(Route route) {
        return OptionValues.invalid("Route " + route.getRouteId() + " needs " + OFFSET_FILE + " or offsetStorage."
                + " Debezium's offsets go to a catalog only if the route reaches an iceberg: endpoint with to, toD,"
                + " direct: or a Kamelet.");
    }

    private static boolean hasNoOffsetStore(Endpoint source) {
        Map<?, ?> given = DebeziumRoute.additionalProperties(source);
        Object store = Stream.of(
                        given.get(DebeziumRoute.USERS_STORE),
                        given.get(DebeziumRoute.STORE),
                        CamelReflection.option(source, "offsetStorage"))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse("");
        Object file = given.containsKey(OFFSET_FILE_PROPERTY)
                ? given.get(OFFSET_FILE_PROPERTY)
                : CamelReflection.option(source, OFFSET_FILE);
        return store.toString().endsWith(".FileOffsetBackingStore") && (NOT_SET.equals(file) || "".equals(file));
    }

    boolean isUsed() {
        return keepsOffsets || keepsHistory;
    }

    /** Points the connector at our history, if the catalog is to keep it. */
    void configure(Map<String, Object> engineProperties, String token) {
        if (NOT_SET.equals(CamelReflection.option(route.getEndpoint(), OFFSET_FILE))) {
            // The connector logs its properties.
            engineProperties.putIfAbsent(OFFSET_FILE_PROPERTY, "");
        }
        if (keepsHistory) {
            CamelReflection.setOption(route.getEndpoint(), HISTORY, OUR_HISTORY);
            engineProperties.put(HISTORY_TOKEN, token);
        }
    }

    /** Tells this route and its database from any other. Tables store it, so it holds no secret and must stay as it is. */
    String source() {
        return Stream.of("topicPrefix", "databaseHostname", "databasePort", "databaseDbname", "slotName")
                .filter(option -> CamelReflection.option(route.getEndpoint(), option) != null)
                .map(option -> " " + option + "=" + CamelReflection.option(route.getEndpoint(), option))
                .collect(Collectors.joining("", "route=" + SinkIds.routeName(route) + " name=" + connectorName(), ""));
    }

    private Object connectorName() {
        return CamelReflection.call(CamelReflection.call(route.getEndpoint(), "getConfiguration"), "getName");
    }

    /**
     * Loads the state, and checks that the route may go on from it.
     *
     * @throws IcebergException also if the catalog cannot say whether there is any
     */
    StateTable open() {
        List<IcebergEndpoint> endpoints = RouteTables.endpoints(route);
        if (endpoints.isEmpty()) {
            throw noCatalog(route);
        }
        StateTable table =
                StateTable.open(endpoints.stream().map(this::placeFor).toList(), source());
        try {
            if (moves && table.offsets().isEmpty()) {
                copyHistoryFile(table);
            } else if (keepsOffsets && FirstSnapshot.isAhead(table.offsets().values())) {
                checkNotTakenOver(table);
                table.forgetHistory();
            } else if (table.hasWritten()) {
                checkHasTables(endpoints, table);
            }
        } catch (RuntimeException failure) {
            table.close();
            throw failure;
        }
        opened = table;
        return table;
    }

    /** Each store is a commit, so the offsets keep the pace of the endpoint's batches, and a slower one without changes. */
    Duration betweenStores(boolean passesChanges) {
        if (!keepsOffsets) {
            return Duration.ZERO;
        }
        Duration period = table().place
                .endpoint()
                .options()
                .producer()
                .batchWhenNotWaiting()
                .period();
        Duration usual = period.isZero() ? USUAL_PERIOD : period;
        return passesChanges && usual.compareTo(QUIET_PERIOD) < 0 ? usual : QUIET_PERIOD;
    }

    StateTable table() {
        return Objects.requireNonNull(opened, "The engine has not started its offset store");
    }

    /** Beside the endpoint's tables, under a name that every catalog takes. */
    private Place placeFor(IcebergEndpoint endpoint) {
        Namespace known = endpoint.options().producer().write().names().knownNamespace();
        String name = "debezium_" + connectorName() + "_" + SinkIds.routeName(route);
        return new Place(
                endpoint,
                TableIdentifier.of(
                        known.isEmpty() ? DEFAULT_NAMESPACE : known,
                        name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9_]", "_")));
    }

    private void copyHistoryFile(StateTable table) {
        Object file = CamelReflection.option(route.getEndpoint(), HISTORY_FILE);
        if (file != null) {
            try {
                List<String> lines = Files.readAllLines(Path.of(file.toString()));
                table.forgetHistory();
                lines.stream().filter(line -> !line.isBlank()).forEach(line -> CatalogSchemaHistory.copy(line, table));
            } catch (IOException failure) {
                throw new IcebergException(
                        ErrorCode.INVALID_OPTION,
                        "Cannot read " + HISTORY_FILE + " for " + MOVE + ": " + failure,
                        failure);
            }
        }
    }

    /** Each of two processes would otherwise remove the rows of the other's snapshot, again and again. */
    private void checkNotTakenOver(StateTable table) {
        if (hasClaimed && !table.claimant().isEmpty() && !table.claimant().equals(claimant)) {
            hasClaimed = false;
            throw new IcebergException(
                    ErrorCode.HISTORY_CHANGED,
                    "Another process has started this route, and has taken over its first snapshot in " + table.name()
                            + ". Run the route in one process at a time.");
        }
    }

    private static void checkHasTables(List<IcebergEndpoint> endpoints, StateTable table) {
        for (IcebergEndpoint endpoint : endpoints) {
            List<Place> places = RouteTables.matching(endpoint);
            if (places == null
                    || places.stream()
                            .anyMatch(place -> !place.id().equals(table.place.id()) && place.peek() != null)) {
                return;
            }
        }
        throw new IcebergException(
                ErrorCode.HISTORY_CHANGED,
                "None of the route's tables exists, but " + table.name() + " holds an offset, so new tables would get"
                        + " only the changes after it. To take a new snapshot, drop that table too. To go on without one,"
                        + " create one of the tables.");
    }

    /**
     * Makes this process the one that takes the first snapshot.
     *
     * @param mirrored a table that has changes from this route already, if there is one
     */
    void claim(@Nullable Place mirrored) {
        StateTable table = table();
        if (mirrored != null && table.claimant().isEmpty() && table.offsets().isEmpty()) {
            throw new IcebergException(
                    ErrorCode.HISTORY_CHANGED,
                    mirrored.id() + " has changes from this route, but " + table.name() + " holds no offset. A new"
                            + " snapshot would miss the deletes since then, and double rows that have no key. If the"
                            + " offsets are in a file, set it again, with additionalProperties." + MOVE + "=true. To"
                            + " start over, drop the route's tables, or give the endpoint a new sinkId to keep them.");
        }
        table.claim(claimant);
        hasClaimed = true;
    }
}
