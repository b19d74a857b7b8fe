package io.cameliceberg.internal.camel.source.table;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.ingest.WriteSettings;
import io.cameliceberg.internal.offsets.StoredPositions;
import io.cameliceberg.internal.table.TableVersion;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * The tables that a tail writes to, and the checkpoints that it has in them. Each is a stored position named
 * {@code tail.<digest>.<UUID of the tailed table>.<writer>}, where the writer is an endpoint of the route, or
 * {@code idle} for a checkpoint that came with no rows.
 */
final class TailCheckpoints {
    /** An endpoint that the tail's exchanges reach. */
    static final class Target {
        final WriteSettings settings;
        final String prefix;
        private final IcebergComponent component;
        private final String writer;
        private final Set<TableIdentifier> tables = ConcurrentHashMap.newKeySet();
        private final Set<TableIdentifier> written = ConcurrentHashMap.newKeySet();
        private volatile boolean isListed;

        /**
         * @param tail a digest of what tells the tail from all others that may write to these tables
         * @param writer tells the endpoint from the others of its route that may write to these tables
         */
        Target(IcebergEndpoint endpoint, String tail, String writer) {
            this.component = (IcebergComponent) endpoint.getComponent();
            this.settings = endpoint.options().producer().write();
            this.prefix = "tail." + tail + ".";
            this.writer = writer;
            if (!settings.names().isRouted()) {
                tables.add(settings.names().resolve(List.of(), null));
                isListed = true;
            }
        }

        /** The name of the checkpoints that this endpoint stores with its rows. */
        String name(@Nullable String sourceUuid) {
            return prefix + sourceUuid + "." + writer;
        }

        private Loan<TableHandle> borrow(TableIdentifier table) {
            return component.runtime().get().tables().borrowTable(settings.catalog(), table);
        }
    }

    private final List<Target> targets = new CopyOnWriteArrayList<>();

    /** What the latest {@link #load} found. The tail has taken no other checkpoint into account. */
    private volatile Set<String> known = Set.of();

    void add(Target target) {
        targets.add(target);
    }

    boolean isEmpty() {
        return targets.isEmpty();
    }

    /**
     * Reads the checkpoints from all target tables.
     *
     * @param lists whether to list the tables that rows or headers could pick, besides those that the tail has written
     *     to
     */
    Set<String> load(boolean lists) {
        Set<String> checkpoints = new HashSet<>();
        for (Target target : targets) {
            checkpoints.addAll(load(target, lists));
        }
        known = checkpoints;
        return checkpoints;
    }

    /** Whether the endpoint's tables hold a checkpoint that the latest {@link #load} did not find. */
    boolean hasUnknownCheckpoint(Target target, boolean lists) {
        return !known.containsAll(load(target, lists));
    }

    /** Notes a table that rows are about to go to, and returns whether the tail knows what it holds. */
    boolean noteTable(Target target, TableIdentifier table, @Nullable String stored) {
        target.tables.add(table);
        target.written.add(table);
        return stored == null || known.contains(stored);
    }

    private static List<String> load(Target target, boolean lists) {
        if (lists && !target.isListed) {
            try (Loan<CatalogClient> client =
                    target.component.runtime().get().tables().borrow(target.settings.catalog())) {
                target.tables.addAll(target.settings.names().tablesIn(client.get()));
            }
            target.isListed = true;
        }
        List<String> checkpoints = new ArrayList<>();
        for (TableIdentifier id : target.tables) {
            try (Loan<TableHandle> table = target.borrow(id)) {
                TableVersion version = table.get().refresh();
                if (version != null) {
                    checkpoints.addAll(read(target, id, version.metadata()));
                }
            }
        }
        return checkpoints;
    }

    private static List<String> read(Target target, TableIdentifier id, TableMetadata table) {
        String branch = target.settings.commit().branch();
        List<String> names = StoredPositions.names(table, branch, target.prefix);
        List<String> checkpoints = new ArrayList<>();
        for (String name : names) {
            try {
                checkpoints.add(StoredPositions.read(id.toString(), table, branch, name));
            } catch (IcebergException rolledBack) {
                // An idle checkpoint may rest on any writer's snapshot, so its loss proves nothing while a checkpoint
                // with rows can tell whether ours were rolled back.
                if (!name.endsWith(StoredPositions.IDLE) || names.size() == 1) {
                    throw rolledBack;
                }
            }
        }
        return checkpoints;
    }

    /**
     * Stores a checkpoint with no rows, in one table, since the tail goes on from the latest that any holds. It needs no
     * fence: an older one that replaces it only makes the tail read more rows again.
     *
     * @return false if no table exists yet
     */
    boolean storeIdle(@Nullable String sourceUuid, String checkpoint) {
        for (Target target : targets) {
            Map<String, String> texts = Map.of(target.prefix + sourceUuid + StoredPositions.IDLE, checkpoint);
            String branch = target.settings.commit().branch();
            for (TableIdentifier id : target.tables) {
                try (Loan<TableHandle> table = target.borrow(id)) {
                    TableVersion version = table.get().refresh();
                    // A table that only matches the endpoint's pattern is someone else's.
                    if (version != null
                            && (!target.settings.names().isRouted()
                                    || target.written.contains(id)
                                    || !StoredPositions.names(version.metadata(), branch, target.prefix)
                                            .isEmpty())) {
                        table.get().change(1, now -> StoredPositions.store(now.metadata(), branch, texts));
                        return true;
                    }
                }
            }
        }
        return false;
    }
}
