package io.cameliceberg.internal.event;

import io.cameliceberg.error.IcebergException;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Hears what happens to tables. The log, the metrics, JMX and the health check all implement it, so the code that reports
 * an event knows none of them. Any thread may call it, but never for each good row. It must not block.
 */
public interface TableListener {
    /** The component has stopped. A commit that was under way may still end after this. */
    default void stopped() {}

    /** An endpoint that writes to this fixed table has started. The table need not exist. */
    default void endpointStarted(String table) {}

    default void tableCreated(String table, Schema schema) {}

    default void schemaChanged(String table, Schema before, Schema after) {}

    /** Rows have started to wait for a commit. */
    default void batchOpened(String table) {}

    /** A large body is still being read. Comes every ten seconds, with the rows and bytes so far. */
    default void stillReading(String table, long rows, long bytes) {}

    default void committed(String table, Commit commit) {}

    /** An attempt, counted from 1, failed and another follows. */
    default void commitRetried(String table, int attempt, Throwable cause) {}

    default void commitFailed(String table, IcebergException failure) {}

    /** The table could not be loaded, created or changed, or an exchange could not write files of its own. */
    default void requestFailed(String table, IcebergException failure) {}

    /** A bug, or an error of the JVM. Comes once for each, and only through {@link InternalErrors#report}. */
    default void internalError(IcebergException failure) {}

    /** A probe has found that the table's outage is over. */
    default void recovered(String table) {}

    /** Maintenance that a route asked for has ended, or background maintenance has changed something. */
    default void maintenanceDone(String table, MaintenanceReport report) {}

    /** Background maintenance has failed, and will be tried again. */
    default void maintenanceFailed(String table, IcebergException failure) {}

    /** A table that nobody seems to expire has so many snapshots. Told once. */
    default void snapshotsPileUp(String table, int snapshots) {}

    /** A source sends one exchange and waits for it, so its batch cannot reach its limits. */
    default void batchCannotFill(String table) {}

    /** A bad row went to the dead letters or, if not, failed its exchange. {@code file} is its source, if it is one. */
    default void rowRejected(String table, @Nullable String file, IcebergException reason, boolean deadLettered) {}

    /**
     * Rows of one exchange had fields with no column, which were kept in {@code _rescued}.
     *
     * @param example the first such field
     * @param evolves whether the endpoint adds columns, so that the user expects one for each field
     */
    default void fieldsRescued(String table, long rows, String example, boolean evolves) {}

    /** Messages were left out because the table has their offset or their idempotency key. */
    default void replaysSkipped(String table, int messages) {}

    /** An exchange has waited for room in the buffer. A long wait is reported in several parts. */
    default void blocked(String table, Duration time) {}

    /** As {@link #blocked}, for a consumer or an aggregator, which cannot know the tables of what it holds back. */
    default void sourcePaused(Duration time) {}

    /** A partition of a log gets no further until a record that has failed lands. */
    default void partitionStuck(String partition, long offset) {}

    /** That record has landed, or the partition has gone to another consumer. */
    default void partitionFreed(String partition) {}

    /**
     * What one snapshot added.
     *
     * @param bytes of the data files
     * @param took from the first attempt on
     */
    record Commit(long snapshotId, long rows, int files, long bytes, Duration took) {}

    /**
     * What one run of maintenance did to a table.
     *
     * @param operation {@code compact}, {@code expireSnapshots} or {@code removeOrphans}
     * @param counts under the names that the operation's reply has, in its order
     */
    record MaintenanceReport(String operation, Map<String, Long> counts, Duration took) {
        public boolean didAnything() {
            return counts.values().stream().anyMatch(count -> count > 0);
        }
    }
}
