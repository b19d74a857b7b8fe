package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.table.TableVersion;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells other processes that this one is compacting a table, so that they do not rewrite the same files. The table
 * property {@code camel-iceberg.compaction.v1.<instance>} holds the time when the claim lapses, in milliseconds since
 * the epoch. A claim only saves work: two compactions at once are still correct.
 */
final class CompactionClaim {
    private static final Logger LOG = LoggerFactory.getLogger(CompactionClaim.class);
    private static final String PREFIX = "camel-iceberg.compaction.v1.";
    private static final Duration LONGEST = Duration.ofMinutes(30);

    private final MaintenanceContext context;
    private final String property;

    CompactionClaim(MaintenanceContext context) {
        this.context = context;
        this.property = PREFIX + context.instanceId();
    }

    boolean isHeldByAnother(TableMetadata table) {
        long now = context.clock().currentTimeMillis();
        return table.properties().entrySet().stream()
                .anyMatch(entry -> entry.getKey().startsWith(PREFIX)
                        && !entry.getKey().equals(property)
                        && isCurrent(entry.getValue(), now));
    }

    /** A claim from a clock that is far ahead counts as lapsed. */
    private static boolean isCurrent(String until, long now) {
        long left = until.matches("\\d{1,18}") ? Long.parseLong(until) - now : 0;
        return left > 0 && left < 2 * LONGEST.toMillis();
    }

    /**
     * Returns the table as it is with the claim, or null if another writer has one. A REST catalog takes the claims of
     * two writers at once, but then at least one of them sees both.
     */
    @Nullable
    TableVersion take(Duration work) {
        long millis = Math.min(work.toMillis(), LONGEST.toMillis());
        TableVersion after = change(context.options().commit().retries(), table -> {
            if (isHeldByAnother(table)) {
                return table;
            }
            return TableMetadata.buildFrom(table)
                    .removeProperties(table.properties().keySet().stream()
                            .filter(name -> name.startsWith(PREFIX) && !name.equals(property))
                            .collect(Collectors.toSet()))
                    .setProperties(
                            Map.of(property, Long.toString(context.clock().currentTimeMillis() + millis)))
                    .build();
        });
        return isHeldByAnother(after.metadata()) ? null : after;
    }

    /** Removes the claim in the commit that is being staged on this table. */
    void endIn(Table staged) {
        if (staged.properties().containsKey(property)) {
            staged.updateProperties().remove(property).commit();
        }
    }

    /**
     * Removes the claim if the table was last seen with it. A failure is only logged, since the claim lapses by itself.
     */
    void end() {
        TableVersion seen = context.table().current();
        if (seen == null || !seen.metadata().properties().containsKey(property)) {
            return;
        }
        boolean stopped = Thread.interrupted();
        try {
            change(
                    stopped ? 1 : context.options().commit().retries(),
                    table -> table.properties().containsKey(property)
                            ? TableMetadata.buildFrom(table)
                                    .removeProperties(Set.of(property))
                                    .build()
                            : table);
        } catch (IcebergException failure) {
            LOG.debug("Cannot end the claim on {}: {}", context.name(), failure.getMessage());
        } finally {
            if (stopped) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private TableVersion change(int retries, UnaryOperator<TableMetadata> change) {
        return context.table().change(retries, version -> change.apply(version.metadata()));
    }
}
