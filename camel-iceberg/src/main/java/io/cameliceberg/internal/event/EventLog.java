package io.cameliceberg.internal.event;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.IcebergException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs the events that an operator would want to find later, and is otherwise quiet. What can happen thousands of times
 * is summed up: an outage gets one line as it begins and one as it ends, and dead letters and commits a line now and then.
 */
public final class EventLog implements TableListener {
    /** The manual names this logger. */
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");

    /** An outage with no failure for so long has ended unseen, and the next failure begins a new one. */
    private static final long OUTAGE_SILENCE_NANOS = TimeUnit.MINUTES.toNanos(5);

    private static final int MAX_OUTAGE_TABLES = 1000;
    private static final long PROGRESS_PERIOD_NANOS = TimeUnit.SECONDS.toNanos(30);
    private static final long MIN_PROGRESS_ROWS = 10_000;
    private static final Duration DEAD_LETTER_PERIOD = Duration.ofSeconds(10);
    private static final int MAX_NAMED_FILES = 100;

    private static final Duration RESCUE_PERIOD = Duration.ofMinutes(10);
    private static final int MAX_WARNED_TABLES = 100;

    private static final int MAX_LISTED_CHARACTERS = 300;

    private static final class OpenOutage {
        final long start;

        /** The outage is over once one of these commits. */
        final Set<String> tables = new HashSet<>();

        long lastFailure;
        long failedCommits;

        OpenOutage(long start) {
            this.start = start;
        }
    }

    private final Clock clock;

    @GuardedBy("this")
    private final Map<Outage, OpenOutage> outages = new EnumMap<>(Outage.class);

    @GuardedBy("this")
    private long progressStart;

    @GuardedBy("this")
    private long progressRows;

    @GuardedBy("this")
    private int progressCommits;

    /** The files whose dead letters have had a warning in the present period. */
    @GuardedBy("this")
    private final Set<String> namedFiles = new HashSet<>();

    @GuardedBy("this")
    private long unloggedDeadLetters;

    @GuardedBy("this")
    private long nextDeadLetterWarning;

    /** The tables whose rescued fields have had a warning in the present period. */
    @GuardedBy("this")
    private final Set<String> rescuingTables = new HashSet<>();

    @GuardedBy("this")
    private long rescuePeriodStart;

    public EventLog(Clock clock) {
        this.clock = clock;
        this.nextDeadLetterWarning = clock.nanoTime();
    }

    @Override
    public void tableCreated(String table, Schema schema) {
        LOG.info("Created table {} with {} columns", table, schema.columns().size());
    }

    /** A rename has a commit of its own, so one change is either renames or additions. */
    @Override
    public void schemaChanged(String table, Schema before, Schema after) {
        List<String> renamed = after.idToName().keySet().stream()
                .filter(id -> isRenamed(before.findField(id), after.findField(id)))
                .map(id -> before.findColumnName(id) + " to " + after.findColumnName(id))
                .sorted()
                .toList();
        if (!renamed.isEmpty()) {
            LOG.info("Renamed in {}, as in its source: {}", table, shortList(renamed));
            return;
        }
        List<String> added = after.idToName().keySet().stream()
                .filter(id -> !after.findType(id).isNestedType()
                        && !after.findType(id).equals(before.findType(id)))
                .map(id -> after.idToName().get(id) + " " + after.findType(id))
                .sorted()
                .toList();
        LOG.info("Added or widened in {}: {}", table, shortList(added));
    }

    /** One row can bring hundreds of columns, each with a long path. */
    private static String shortList(List<String> items) {
        String all = items.toString();
        return all.length() <= MAX_LISTED_CHARACTERS
                ? all
                : all.substring(0, MAX_LISTED_CHARACTERS) + "...] (" + items.size() + " in all)";
    }

    @Override
    public synchronized void fieldsRescued(String table, long rows, String example, boolean evolves) {
        long now = clock.nanoTime();
        if (rescuingTables.isEmpty() || now - rescuePeriodStart >= RESCUE_PERIOD.toNanos()) {
            rescuePeriodStart = now;
            rescuingTables.clear();
        }
        if (evolves && rescuingTables.size() < MAX_WARNED_TABLES && rescuingTables.add(table)) {
            LOG.warn(
                    "Fields that can get no column in {} are kept in _rescued, such as {}. The table has maxColumns"
                            + " columns, or no column can have that name. Raise maxColumns, or set inferDepth, exclude"
                            + " or rename.",
                    table,
                    example);
        }
    }

    private static boolean isRenamed(Types.@Nullable NestedField before, Types.NestedField after) {
        return before != null && !before.name().equals(after.name());
    }

    @Override
    public void stillReading(String table, long rows, long bytes) {
        LOG.info("Loading {}: {} rows ({} MiB) of the body read so far", table, rows, bytes >> 20);
    }

    /** Shows that a load of many commits is getting on. A trickle of rows gets no line. */
    @Override
    public synchronized void committed(String table, Commit commit) {
        LOG.debug("Committed to {}: {}", table, commit);
        recovered(table);
        long now = clock.nanoTime();
        if (progressCommits++ == 0) {
            progressStart = now;
        }
        progressRows += commit.rows();
        long elapsed = now - progressStart;
        if (elapsed >= PROGRESS_PERIOD_NANOS) {
            // After a long pause, the rows belong to a load that is over.
            if (progressRows >= MIN_PROGRESS_ROWS && elapsed < 4 * PROGRESS_PERIOD_NANOS) {
                LOG.info(
                        "Loading: {} rows in {} commits in the last {} s, the latest to {}",
                        progressRows,
                        progressCommits,
                        TimeUnit.NANOSECONDS.toSeconds(elapsed),
                        table);
            }
            progressRows = 0;
            progressCommits = 0;
        }
    }

    @Override
    public void commitRetried(String table, int attempt, Throwable cause) {
        LOG.debug("Attempt {} to commit to {} failed: {}", attempt, table, cause.toString());
        recordFailure(Outage.ofAttempt(attempt, cause), table, cause, 0);
    }

    @Override
    public void commitFailed(String table, IcebergException failure) {
        if (Outage.of(failure) == null) {
            LOG.warn("{}", failure.getMessage());
        }
        recordFailure(Outage.of(failure), table, failure, 1);
    }

    @Override
    public void requestFailed(String table, IcebergException failure) {
        recordFailure(Outage.of(failure), table, failure, 0);
    }

    private synchronized void recordFailure(@Nullable Outage kind, String table, Throwable failure, int failedCommits) {
        if (kind == null) {
            return;
        }
        long now = clock.nanoTime();
        OpenOutage outage = outages.get(kind);
        if (outage == null || now - outage.lastFailure > OUTAGE_SILENCE_NANOS) {
            outage = new OpenOutage(now);
            outages.put(kind, outage);
            LOG.warn("An outage of the {} has begun. {}", name(kind), failure.getMessage());
        }
        outage.lastFailure = now;
        outage.failedCommits += failedCommits;
        if (outage.tables.size() < MAX_OUTAGE_TABLES) {
            outage.tables.add(table);
        }
    }

    @Override
    public synchronized void recovered(String table) {
        for (Outage kind : List.copyOf(outages.keySet())) {
            OpenOutage outage = outages.get(kind);
            if (outage != null && outage.tables.contains(table)) {
                outages.remove(kind);
                LOG.info(
                        "The outage of the {} is over after {} s. Commits that failed: {}",
                        name(kind),
                        TimeUnit.NANOSECONDS.toSeconds(clock.nanoTime() - outage.start),
                        outage.failedCommits);
            }
        }
    }

    private static String name(Outage kind) {
        return kind.name().toLowerCase(Locale.ROOT);
    }

    /** Warns once a period, and in between once for each file, so that the log names every file with bad rows. */
    @Override
    public synchronized void rowRejected(
            String table, @Nullable String file, IcebergException reason, boolean deadLettered) {
        if (!deadLettered) {
            return;
        }
        unloggedDeadLetters++;
        long now = clock.nanoTime();
        boolean isDue = now - nextDeadLetterWarning >= 0;
        if (isDue) {
            nextDeadLetterWarning = now + DEAD_LETTER_PERIOD.toNanos();
            namedFiles.clear();
        }
        boolean isNewFile = file != null && namedFiles.size() < MAX_NAMED_FILES && namedFiles.add(file);
        if (isDue || isNewFile) {
            LOG.warn(
                    "Rows dead-lettered since the last such line: {}. The latest: {}",
                    unloggedDeadLetters,
                    reason.getMessage());
            unloggedDeadLetters = 0;
        }
    }

    @Override
    public void maintenanceDone(String table, MaintenanceReport report) {
        LOG.debug("Ran {} on {} in {}: {}", report.operation(), table, report.took(), report.counts());
    }

    @Override
    public void maintenanceFailed(String table, IcebergException failure) {
        LOG.warn("Maintenance will be tried again, and writes go on. {}", failure.getMessage());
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
}
