package io.cameliceberg.internal.table;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.event.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * Sends every request for one table, and caches the newest version that any reply has shown.
 *
 * <ul>
 *   <li>Several threads may have requests under way, and their replies can arrive in any order. A late reply never
 *       replaces a newer version.
 *   <li>Iceberg's operations are lent to one thread at a time. A thread that finds them lent out loads its own rather
 *       than wait, so no thread ever waits for another's request.
 *   <li>The cache may be stale. That is safe, since the catalog refuses a commit against stale metadata.
 * </ul>
 */
public final class TableClient {
    private static final long FIRST_BACKOFF_MILLIS = 50;
    private static final long MAX_BACKOFF_MILLIS = 8_000;

    /** Iceberg refuses metadata whose timestamps go back by a minute. This is less, since time passes until we look. */
    private static final Duration SUSPECT_CLOCK_SKEW = Duration.ofSeconds(55);

    /**
     * Iceberg's operations on a table, and the metadata that they hold. Operations are not thread-safe, and most accept a
     * commit only against that very metadata object, so they are lent to one thread at a time.
     */
    public record Loaded(TableOperations operations, TableVersion version) {
        public static Loaded of(TableOperations operations) {
            TableMetadata metadata = operations.current();
            LocationProvider locations = new Pinning(operations.locationProvider(), operations);
            return new Loaded(operations, new TableVersion(metadata, operations.io(), locations));
        }

        public TableMetadata metadata() {
            return version.metadata();
        }

        /** A REST catalog closes a table's FileIO once its operations are garbage, so a version in use holds on to them. */
        private record Pinning(LocationProvider locations, TableOperations pinned) implements LocationProvider {
            @Override
            public String newDataLocation(String filename) {
                return locations.newDataLocation(filename);
            }

            @Override
            public String newDataLocation(PartitionSpec spec, StructLike partition, String filename) {
                return locations.newDataLocation(spec, partition, filename);
            }
        }
    }

    private final CatalogClient catalog;
    private final TableIdentifier id;
    private final Clock clock;
    private final RandomGenerator random;
    private final AtomicReference<@Nullable Loaded> spare = new AtomicReference<>();
    private volatile @Nullable FileIO lastIo;

    /** Written under this object's lock, and read without it. */
    private volatile @Nullable TableVersion newest;

    @GuardedBy("this")
    private long replies;

    public TableClient(CatalogClient catalog, TableIdentifier id, Clock clock, RandomGenerator random) {
        this.catalog = catalog;
        this.id = id;
        this.clock = clock;
        this.random = random;
    }

    public TableIdentifier id() {
        return id;
    }

    public CatalogClient catalog() {
        return catalog;
    }

    public Clock clock() {
        return clock;
    }

    public long newSnapshotId() {
        return random.nextLong(1, Long.MAX_VALUE);
    }

    /** The longest wait after that many failures. It doubles up to a limit. */
    public static Duration maxBackoff(int failures) {
        return Duration.ofMillis(Math.min(MAX_BACKOFF_MILLIS, FIRST_BACKOFF_MILLIS << Math.min(failures - 1, 20)));
    }

    /**
     * Waits before the next attempt, with jitter so that rival writers fall out of step. Iceberg's {@code Tasks} would do
     * that by the system's clock and random numbers, which no test can replay, and log a stack trace for each retry.
     *
     * @return false, with the flag still set, if the thread is interrupted
     */
    public boolean backOff(int failures) {
        long most = maxBackoff(failures).toMillis();
        try {
            clock.sleep(Duration.ofMillis(random.nextLong(most / 2, most + 1)));
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /**
     * Makes attempts, counted from 1, until one succeeds or fails for good. Only for a request that may land twice.
     *
     * @param mayRetry is asked after each retryable failure, with the number of its attempt
     */
    <T> T retry(IntFunction<T> attempt, BiPredicate<Integer, IcebergException> mayRetry) {
        for (int number = 1; ; number++) {
            try {
                return attempt.apply(number);
            } catch (IcebergException failure) {
                if (!failure.retryable() || !mayRetry.test(number, failure) || !backOff(number)) {
                    throw failure;
                }
            }
        }
    }

    /** The newest version seen, with no I/O. Null before the first load, and while the table is missing. */
    public @Nullable TableVersion current() {
        return newest;
    }

    /** The FileIO of the last load. It outlasts the table, so that files written for a dropped one can be deleted. */
    public @Nullable FileIO lastIo() {
        return lastIo;
    }

    /** The table at its newest known version, with no request if that is cached. Null if it is missing. */
    public @Nullable Loaded borrow() {
        Loaded table = spare.getAndSet(null);
        return table != null && isNewest(table) ? table : reload(table);
    }

    /** The table as the catalog has it now. Null if it is missing. */
    public @Nullable Loaded borrowFresh() {
        return reload(spare.getAndSet(null));
    }

    /** Ends a loan. A table that is never given back costs the next borrower a request, and no more. */
    public void giveBack(Loaded table) {
        spare.updateAndGet(other -> other == null || isNewest(table) ? table : other);
    }

    /** Returns null if the name is taken. */
    @Nullable
    Loaded create(Schema schema, @Nullable String location, Consumer<Catalog.TableBuilder> definition) {
        long repliesBefore = replies();
        TableOperations operations = catalog.create(id, schema, location, definition);
        return operations == null ? null : accept(operations, repliesBefore);
    }

    /**
     * Sends one request, and throws whatever Iceberg throws. Once the commit has succeeded, nothing is thrown.
     *
     * @return the table as it is afterwards; null if that takes a request of its own, which failed
     */
    public @Nullable TableVersion commit(Loaded base, TableMetadata change) {
        long repliesBefore = replies();
        base.operations().commit(base.metadata(), change);
        return afterCommit(base, change, repliesBefore, () -> accept(base.operations(), repliesBefore));
    }

    /** As the result of {@link #commit}, for a transaction that has succeeded. Its reply does not hold the tables. */
    public @Nullable TableVersion afterTransaction(Loaded base, TableMetadata change) {
        return afterCommit(base, change, replies(), () -> reload(base));
    }

    private @Nullable TableVersion afterCommit(
            Loaded base, TableMetadata change, long repliesBefore, Supplier<@Nullable Loaded> load) {
        try {
            Loaded after = load.get();
            if (after == null) {
                return null;
            }
            giveBack(after);
            return after.version();
        } catch (IcebergException cannotLoad) {
            cache(base.version().with(change), repliesBefore);
            return null;
        }
    }

    /** Gives a failure to prepare or send a change its code and message. */
    public IcebergException explain(CatalogAction act, Throwable failure) {
        IcebergException skew = clockSkew(act, failure);
        return skew != null ? skew : catalog.explain(act, id, failure);
    }

    /** Null unless Iceberg has refused to build metadata on top of a commit from a clock that is ahead of ours. */
    @Nullable
    IcebergException clockSkew(CatalogAction act, Throwable failure) {
        TableVersion version = newest;
        if (version == null || !(failure instanceof IllegalArgumentException)) {
            return null;
        }
        long lastCommit = version.metadata().snapshotLog().stream()
                .mapToLong(HistoryEntry::timestampMillis)
                .reduce(version.metadata().lastUpdatedMillis(), Math::max);
        Duration ahead = Duration.ofMillis(lastCommit - clock.currentTimeMillis());
        if (ahead.compareTo(SUSPECT_CLOCK_SKEW) < 0) {
            return null;
        }
        return new IcebergException(
                ErrorCode.COMMIT_CONFLICT,
                act.cannot(id) + "its last commit is dated " + Instant.ofEpochMilli(lastCommit) + ", which is "
                        + ahead.toSeconds() + " s ahead of this machine's clock, and Iceberg allows 60 s. Correct the"
                        + " clock that is wrong, here or on the other writer, and send it again. Writes go on by"
                        + " themselves once this clock has caught up.",
                failure);
    }

    private @Nullable Loaded reload(@Nullable Loaded stale) {
        long repliesBefore = replies();
        TableOperations operations = stale == null ? catalog.load(id) : refreshed(stale.operations());
        if (operations == null) {
            cache(null, repliesBefore);
            return null;
        }
        return accept(operations, repliesBefore);
    }

    /** Cheaper than a load: it keeps the FileIO, and parses no metadata file that it has parsed before. */
    private @Nullable TableOperations refreshed(TableOperations operations) {
        try {
            return operations.refresh() == null ? null : operations;
        } catch (NoSuchTableException | NoSuchNamespaceException e) {
            return null;
        } catch (IllegalStateException | ValidationException e) {
            // Operations refuse a table that was dropped and created again.
            return catalog.load(id);
        } catch (RuntimeException | LinkageError e) {
            throw catalog.explain(CatalogAction.LOAD, id, e);
        }
    }

    private Loaded accept(TableOperations operations, long repliesBefore) {
        try {
            Loaded table = Loaded.of(operations);
            lastIo = table.version().io();
            cache(table.version(), repliesBefore);
            return table;
        } catch (RuntimeException | LinkageError e) {
            throw catalog.explain(CatalogAction.LOAD, id, e);
        }
    }

    private boolean isNewest(Loaded table) {
        TableVersion version = newest;
        if (version == null) {
            return false;
        }
        String file = version.metadata().metadataFileLocation();
        return version.equals(table.version())
                || (file != null && file.equals(table.metadata().metadataFileLocation()));
    }

    private synchronized long replies() {
        return replies;
    }

    /**
     * Caches a reply, null for no table, unless it is older than the cached version.
     *
     * @param repliesBefore the number of replies when the request was sent. If none has come since, this is the newest
     */
    private synchronized void cache(@Nullable TableVersion reply, long repliesBefore) {
        TableVersion known = newest;
        if (repliesBefore == replies
                || known == null
                || (reply != null && !isOlder(reply.metadata(), known.metadata()))) {
            newest = reply;
        }
        replies++;
    }

    /** The clocks of writers differ, so timestamps decide only when nothing else does. */
    private static boolean isOlder(TableMetadata one, TableMetadata other) {
        if (Objects.equals(one.uuid(), other.uuid())) {
            if (follows(one, other) || follows(other, one)) {
                return follows(other, one);
            }
            int order = Comparator.comparingLong(TableMetadata::lastSequenceNumber)
                    .thenComparingInt(TableMetadata::lastColumnId)
                    .compare(one, other);
            if (order != 0) {
                return order < 0;
            }
        }
        return one.lastUpdatedMillis() < other.lastUpdatedMillis();
    }

    private static boolean follows(TableMetadata later, TableMetadata earlier) {
        return later.previousFiles().stream().anyMatch(entry -> entry.file().equals(earlier.metadataFileLocation()));
    }
}
