package io.cameliceberg.internal.runtime;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriters;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * When each table last got a commit of rows, for the metrics and JMX. A process that has just started has made none, so
 * it reads the time from the tables that its endpoints name: once, in the background, and only if someone asks.
 */
public final class LastCommits implements TableListener {
    private static final Logger LOG = LoggerFactory.getLogger(LastCommits.class);

    /** Rows can name any number of tables. */
    private static final int MAX_TABLES = 1000;

    private static final Duration BETWEEN_TRIES = Duration.ofSeconds(30);

    private final TableWriters tables;
    private final Clock clock;
    private final Threads threads;
    private final Map<String, Long> millis = new ConcurrentHashMap<>();
    private final Map<TableIdentifier, CatalogOptions> unread = new ConcurrentHashMap<>();
    private final AtomicBoolean isReading = new AtomicBoolean();
    private volatile long nextTry;

    LastCommits(TableWriters tables, Clock clock, Threads threads) {
        this.tables = tables;
        this.clock = clock;
        this.threads = threads;
        this.nextTry = clock.nanoTime();
    }

    /** Called as an endpoint with a fixed table starts. */
    public void watch(CatalogOptions catalog, TableIdentifier table) {
        if (!millis.containsKey(table.toString()) && unread.size() < MAX_TABLES) {
            unread.put(table, catalog);
        }
    }

    @Override
    public void committed(String table, Commit commit) {
        note(table, clock.currentTimeMillis());
    }

    private void note(String table, long time) {
        if (millis.size() < MAX_TABLES || millis.containsKey(table)) {
            millis.merge(table, time, Math::max);
        }
    }

    /** In milliseconds since the epoch, by the table's name. It never waits, so the first call may lack some tables. */
    public Map<String, Long> byTable() {
        if (!unread.isEmpty() && clock.nanoTime() - nextTry >= 0 && isReading.compareAndSet(false, true)) {
            threads.blocking().execute(() -> {
                try {
                    unread.forEach(this::read);
                } finally {
                    isReading.set(false);
                }
            });
        }
        return Collections.unmodifiableMap(millis);
    }

    private void read(TableIdentifier id, CatalogOptions options) {
        try (Loan<CatalogClient> catalog = tables.borrow(options)) {
            TableOperations table =
                    millis.containsKey(id.toString()) ? null : catalog.get().load(id);
            List<Snapshot> snapshots =
                    table == null ? List.of() : table.current().snapshots();
            // If only compactions are left, the last rows came before the oldest of them.
            snapshots.stream()
                    .filter(each -> !DataOperations.REPLACE.equals(each.operation()) || each.equals(snapshots.get(0)))
                    .forEach(snapshot -> note(id.toString(), snapshot.timestampMillis()));
            unread.remove(id);
        } catch (IcebergException failure) {
            nextTry = clock.nanoTime() + BETWEEN_TRIES.toNanos();
            LOG.debug("Cannot read the time of the last commit to {}", id, failure);
        }
    }
}
