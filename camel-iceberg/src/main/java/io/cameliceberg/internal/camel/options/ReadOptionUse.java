package io.cameliceberg.internal.camel.options;

import io.cameliceberg.IcebergEndpoint;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Refuses an option of a URI that its operation would ignore: a read with no {@code operation} would write, and a drop
 * with a {@code filter} would take every row. What the endpoint inherits from the component is just ignored.
 */
public final class ReadOptionUse {
    private static final String TAIL = "from()";
    private static final List<String> READ = List.of("read");
    private static final List<String> ROWS = List.of("read", TAIL);
    private static final List<String> PAST = List.of("read", "describe");
    private static final Map<String, List<String>> USES = new TreeMap<>(Map.ofEntries(
            Map.entry("select", ROWS),
            Map.entry("limit", READ),
            Map.entry("snapshotId", PAST),
            Map.entry("asOf", PAST),
            Map.entry("tag", PAST),
            Map.entry("metadataFile", PAST),
            Map.entry("outputType", ROWS),
            Map.entry("escapeFormulas", ROWS),
            Map.entry("startFrom", List.of(TAIL)),
            Map.entry("maxRowsPerExchange", List.of(TAIL)),
            Map.entry("stateRepository", List.of(TAIL)),
            Map.entry("onChange", List.of(TAIL)),
            Map.entry("purge", List.of("dropTable"))));

    private ReadOptionUse() {}

    public static void checkProducer(IcebergEndpoint endpoint) {
        Operation operation = Operation.of(endpoint.getConfiguration());
        check(endpoint, operation.toString());
        List<String> unused = switch (operation) {
            case READ -> List.of("tableField");
            case DESCRIBE -> List.of("tableField", "filter");
            case DROP_TABLE -> List.of("tableField", "filter", "branch");
            case LIST_NAMESPACES, LIST_TABLES, DROP_NAMESPACE ->
                List.of("tableField", "filter", "branch", "allowedTables");
            case COMPACT -> List.of("tableField", "filter", "maxSnapshotAge", "minSnapshots", "maxSnapshots");
            case EXPIRE_SNAPSHOTS -> List.of("tableField", "filter", "branch");
            case REMOVE_ORPHANS ->
                List.of("tableField", "filter", "branch", "maxSnapshotAge", "minSnapshots", "maxSnapshots");
            default -> List.of();
        };
        for (String option : unused) {
            if (endpoint.sets(option)) {
                throw OptionValues.invalid(option + " does not apply to operation=" + operation + ". Remove it.");
            }
        }
    }

    public static void checkConsumer(IcebergEndpoint endpoint) {
        if (endpoint.sets("operation") && Operation.of(endpoint.getConfiguration()) != Operation.READ) {
            throw OptionValues.invalid("from() tails a table, and takes no operation. Use operation="
                    + Operation.of(endpoint.getConfiguration()) + " in to(), after a timer.");
        }
        check(endpoint, TAIL);
    }

    private static void check(IcebergEndpoint endpoint, String use) {
        USES.forEach((option, uses) -> {
            if (endpoint.sets(option) && !uses.contains(use)) {
                List<String> names = uses.stream().map(ReadOptionUse::name).toList();
                throw OptionValues.invalid(
                        option + " is for " + String.join(" or ", names) + ", and not for " + name(use) + ".");
            }
        });
    }

    private static String name(String use) {
        return use.equals(TAIL) ? TAIL : "operation=" + use;
    }
}
