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
 * Tells the other writers of a table that this one is compacting it, so that they do not rewrite the same files. The
 * table property {@code camel-iceberg.compaction.v1.<worker>} holds the time when the claim lapses, in milliseconds
 * since the epoch. This saves work; no promise depends on it.
 */
final class CompactionClaim {
    private static final Logger LOG = LoggerFactory.getLogger(CompactionClaim.class);
    private static final String PREFIX = "camel-iceberg.compaction.v1.";
    private static final Duration LONGEST = Duration.ofMinutes(30);

    private final MaintenanceContext job;
    private final String property;

    CompactionClaim(MaintenanceContext job) {
        this.job = job;
        this.property = PREFIX + job.worker();
    }

    boolean isAnothers(TableMetadata table) {
        long now = System.currentTimeMillis();
        return table.properties().entrySet().stream()
                .anyMatch(entry -> entry.getKey().startsWith(PREFIX)
                        && !entry.getKey().equals(property)
                        && lasts(entry.getValue(), now));
    }

    /** A claim from a clock that is far ahead counts as lapsed. */
    private static boolean lasts(String until, long now) {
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
        TableVersion after = change(job.options().commit().retries(), table -> {
            if (isAnothers(table)) {
                return table;
            }
            return TableMetadata.buildFrom(table)
                    .removeProperties(table.properties().keySet().stream()
                            .filter(name -> name.startsWith(PREFIX) && !name.equals(property))
                            .collect(Collectors.toSet()))
                    .setProperties(Map.of(property, Long.toString(System.currentTimeMillis() + millis)))
                    .build();
        });
        return isAnothers(after.metadata()) ? null : after;
    }

    /** Ends it as part of the commit that is being staged on this table. */
    void endIn(Table staged) {
        if (staged.properties().containsKey(property)) {
            staged.updateProperties().remove(property).commit();
        }
    }

    /** Ends it if the table was last seen with it. Never throws, as it would lapse anyway. */
    void end() {
        TableVersion seen = job.table().current();
        if (seen == null || !seen.metadata().properties().containsKey(property)) {
            return;
        }
        boolean stopped = Thread.interrupted();
        try {
            change(
                    stopped ? 1 : job.options().commit().retries(),
                    table -> table.properties().containsKey(property)
                            ? TableMetadata.buildFrom(table)
                                    .removeProperties(Set.of(property))
                                    .build()
                            : table);
        } catch (IcebergException failure) {
            LOG.debug("Cannot end the claim on {}: {}", job.name(), failure.getMessage());
        } finally {
            if (stopped) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private TableVersion change(int retries, UnaryOperator<TableMetadata> change) {
        return job.table().change(retries, version -> change.apply(version.metadata()));
    }
}
