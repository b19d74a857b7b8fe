package io.cameliceberg.internal.event;

import io.cameliceberg.error.IcebergException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs what an operator would want to find later, and is otherwise quiet. */
public final class TableLog implements TableListener {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");
    private static final long REPORT_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int MOST_NAMED_FILES = 100;

    /** The files whose dead letters have had a warning in the present period. */
    private final Set<String> namedFiles = ConcurrentHashMap.newKeySet();

    private final AtomicLong rejected = new AtomicLong();
    private final AtomicLong nextReport = new AtomicLong(System.nanoTime());

    @Override
    public void tableCreated(String table, Schema schema) {
        LOG.info("Created table {} with {} columns", table, schema.columns().size());
    }

    @Override
    public void schemaChanged(String table, Schema before, Schema after) {
        List<String> renamed = after.idToName().keySet().stream()
                .filter(id -> before.findField(id) != null
                        && !before.findField(id)
                                .name()
                                .equals(after.findField(id).name()))
                .map(id -> before.findColumnName(id) + " to " + after.findColumnName(id))
                .sorted()
                .toList();
        if (!renamed.isEmpty()) {
            // A rename is committed by itself.
            LOG.info("Renamed in {}, as in its source: {}", table, renamed);
            return;
        }
        LOG.info(
                "Added or widened in {}: {}",
                table,
                after.idToName().entrySet().stream()
                        .filter(column -> isNewOrWider(column.getKey(), before, after))
                        .map(column -> column.getValue() + " " + after.findType(column.getKey()))
                        .sorted()
                        .toList());
    }

    private static boolean isNewOrWider(int id, Schema before, Schema after) {
        return !after.findType(id).isNestedType() && !after.findType(id).equals(before.findType(id));
    }

    @Override
    public void upkeepDone(String table, MaintenanceReport report) {
        LOG.debug("Ran {} on {} in {}: {}", report.operation(), table, report.took(), report.counts());
    }

    @Override
    public void upkeepFailed(String table, IcebergException failure) {
        LOG.warn("Upkeep will be tried again, and writes go on. {}", failure.getMessage());
    }

    @Override
    public void internalError(IcebergException failure) {
        LOG.error("{}", failure.getMessage(), failure.getCause());
    }

    @Override
    public void snapshotsPileUp(String table, int snapshots) {
        LOG.warn(
                "{} has {} snapshots, which slow every commit. Set maxSnapshotAge, or expire them with another engine.",
                table,
                snapshots);
    }

    @Override
    public void batchCannotFill(String table) {
        LOG.warn(
                "The batch for {} cannot fill: its source sends one exchange and waits for the commit, so each exchange"
                        + " is a snapshot. Send many exchanges at once or, if the source waits for completions as a file"
                        + " consumer does, set waitForCommit=false.",
                table);
    }

    @Override
    public void rowRejected(String table, @Nullable String file, IcebergException reason, boolean deadLettered) {
        if (!deadLettered) {
            return;
        }
        rejected.incrementAndGet();
        long now = System.nanoTime();
        long due = nextReport.get();
        boolean isDue = now - due >= 0 && nextReport.compareAndSet(due, now + REPORT_NANOS);
        if (isDue) {
            namedFiles.clear();
        }
        boolean isNewFile = file != null && namedFiles.size() < MOST_NAMED_FILES && namedFiles.add(file);
        if (isDue || isNewFile) {
            long unreported = rejected.getAndSet(0);
            LOG.warn(
                    "Rows dead-lettered since the last such line: {}. The latest: {}", unreported, reason.getMessage());
        }
    }
}
