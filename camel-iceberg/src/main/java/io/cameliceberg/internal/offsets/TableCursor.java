package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.OffsetUpdate;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Where one tracker stands in one table, for exactly-once delivery.
 *
 * <p>The table is read once, when the tracker first writes to it, and only what it held then makes records be skipped.
 * From there on each batch expects what the batch before it stores. If another consumer has written meanwhile, or an
 * earlier batch has failed, the table holds something else, and the commit fences the batch; see {@link OffsetUpdate}.
 */
abstract sealed class TableCursor permits OffsetCursor, TableCursor.PositionCursor {
    /** @param name the sinkId, or the name of a position */
    record Key(CatalogOptions catalog, TableIdentifier table, String branch, String name) {}

    /** How far one batch moves the cursor. The lock of the table's writer orders the batches, and guards these. */
    interface Advance {
        /** @param last the last record of the range that is new to the table, if the source has positions */
        void add(OffsetRange range, @Nullable SourceRecord last);

        /** @param range all of the tracker's records in the batch */
        OffsetUpdate toUpdate(OffsetRange range);

        default void committed(OffsetRange range) {}
    }

    final PartitionTracker tracker;
    final Checkpoint.Target target;

    TableCursor(PartitionTracker tracker, Checkpoint.Target target) {
        this.tracker = tracker;
        this.target = target;
    }

    /**
     * Finds the tracker's cursor for the table, or reads a new one from it. No lock is held meanwhile, so two threads may
     * both read it, and one result is kept.
     *
     * @param position that of one of the tracker's records; null for Kafka
     * @param latest asks the catalog, and gives null if there is no table
     * @throws IcebergException if the table cannot be written exactly once; the route then stops
     */
    static TableCursor of(
            PartitionTracker tracker,
            @Nullable SourcePosition position,
            Checkpoint.Target target,
            Supplier<@Nullable TableMetadata> latest) {
        String name = position == null
                ? Objects.requireNonNull(target.sinkId())
                : position.name(Objects.requireNonNull(target.endpoint()), target.sinkId());
        Key key = new Key(target.catalog(), target.table(), target.branch(), name);
        TableCursor cursor = tracker.cursors.get(key);
        if (cursor == null) {
            try {
                TableCursor read = position == null
                        ? OffsetCursor.read(tracker, target, name, latest)
                        : new PositionCursor(tracker, target, name, position, latest.get());
                cursor = tracker.cursors.computeIfAbsent(key, any -> read);
            } catch (IcebergException failure) {
                throw failure.code() == ErrorCode.HISTORY_CHANGED
                        ? tracker.consumer().stop(failure)
                        : failure;
            }
        }
        if (!Objects.equals(cursor.target.endpoint(), target.endpoint())) {
            String clash = position == null
                    ? "two endpoints write to it with the sinkId '" + name + "'"
                    : "two endpoints would store their source's position under one name";
            throw refuse(tracker, target, clash + ". Give each a sinkId of its own.");
        }
        return cursor;
    }

    static IcebergException refuse(PartitionTracker tracker, Checkpoint.Target target, String reason) {
        String message = "Cannot write to " + target.table() + " exactly once: " + reason;
        return tracker.consumer().stop(new IcebergException(ErrorCode.INVALID_OPTION, message));
    }

    /** Whether the table had the record when it was read. */
    abstract boolean has(SourceRecord record);

    /** Called when a batch gets its first records of this cursor. */
    abstract Advance newAdvance();

    /** For a source with {@link SourcePosition}s. */
    static final class PositionCursor extends TableCursor {
        private final String name;
        private final @Nullable String stored;

        /** What the table will hold once the batches so far are committed, and the number of that record. */
        private @Nullable String pending;

        private long pendingOffset = -1;

        private PositionCursor(
                PartitionTracker tracker,
                Checkpoint.Target target,
                String name,
                SourcePosition first,
                @Nullable TableMetadata table) {
            super(tracker, target);
            this.name = name;
            this.stored = table == null
                    ? null
                    : StoredPositions.read(target.table().toString(), table, target.branch(), name);
            this.pending = stored;
            first.found(Objects.requireNonNull(target.endpoint()), target.table(), stored);
        }

        @Override
        boolean has(SourceRecord record) {
            return stored != null && Objects.requireNonNull(record.position()).isCoveredBy(stored);
        }

        @Override
        Advance newAdvance() {
            String expected = pending;
            return new Advance() {
                private @Nullable String next;

                @Override
                public void add(OffsetRange range, @Nullable SourceRecord last) {
                    if (last != null && last.offset() > pendingOffset) {
                        pendingOffset = last.offset();
                        pending = Objects.requireNonNull(last.position()).textAfter(pending);
                    }
                    next = pending;
                }

                @Override
                public OffsetUpdate toUpdate(OffsetRange range) {
                    return new StoredPositions.Update(name, expected, Objects.requireNonNull(next));
                }
            };
        }
    }
}
