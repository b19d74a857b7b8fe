package io.cameliceberg.internal.offsets;

import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.offsets.PartitionHistory.Generation;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The cursor of a Kafka partition. As it is read, it also compares the table with the group, to find lost records. */
final class OffsetCursor extends TableCursor {
    private static final Logger LOG = LoggerFactory.getLogger(OffsetCursor.class);

    private final PartitionHistory history;
    private final Generation generation;
    private final StoredOffset.Key key;
    private final StoredOffset stored;
    private final DataLoss loss;

    /** Records before this offset are skipped. It is the stored one, except in a replay and after a truncation. */
    volatile long skipsBefore;

    /** The table may be created after the cursor was read. */
    volatile @Nullable String tableUuid;

    /** What the table will hold once the batches so far are committed; {@code NONE} before the first. */
    private long pending = StoredOffset.NONE;

    private OffsetCursor(
            PartitionTracker tracker, Checkpoint.Target target, StoredOffset.Key key, StoredOffset stored) {
        super(tracker, target);
        this.history = tracker.history();
        this.generation = history.generation();
        this.key = key;
        this.stored = stored;
        this.loss = new DataLoss(tracker, target.table().toString(), target.rules());
        this.skipsBefore = stored.validBefore(generation, target.rules());
        this.tableUuid = stored.tableUuid();
    }

    static OffsetCursor read(
            PartitionTracker tracker,
            Checkpoint.Target target,
            String sinkId,
            Supplier<@Nullable TableMetadata> latest) {
        if (tracker.consumer().group() == null) {
            throw refuse(tracker, target, "it needs names that outlast a restart. Set groupId on the kafka endpoint.");
        }
        StoredOffset.Key key = StoredOffset.Key.of(sinkId, tracker);
        StoredOffset stored = StoredOffset.read(target.table().toString(), latest.get(), target.branch(), key);
        OffsetCursor cursor = new OffsetCursor(tracker, target, key, stored);
        cursor.compareWithGroup(target.rules());
        return cursor;
    }

    /** Logs a replay, and applies {@code onDataLoss} to records that neither the table nor the consumer has. */
    private void compareWithGroup(OffsetRules rules) {
        boolean isReplay = stored.isOlderThan(generation) && !generation.isTruncation() && rules.replays();
        if (isReplay && tracker.start() < stored.next()) {
            LOG.warn(
                    "The offset of group {} for {} was moved back to {}, so the records before offset {} are written"
                            + " to {} again. With delivery=exactlyOnce they would be skipped.",
                    key.group(),
                    tracker,
                    generation.from(),
                    stored.next(),
                    target.table());
        }
        long remembered = Math.min(tracker.start(), history.storedIn(nameInGroup(), stored.next()));
        if (stored.isRolledBack() && !isReplay) {
            loss.rolledBack(stored.next());
        } else if (Math.max(0, stored.next()) < remembered) {
            loss.wentBack(stored.next(), remembered);
        }
        loss.checkGap(skipsBefore);
        history.setSkipsLoss(rules.skipsLoss());
        // The adapter compares this offset with the log's end, to find a truncation. A route that goes on after one is
        // better served by leader epochs, where it has them: they show exactly which records are new.
        if (!rules.skipsLoss() || stored.leaderEpoch() < 0) {
            tracker.noteStored(skipsBefore);
        }
    }

    @Override
    boolean has(SourceRecord record) {
        long offset = record.offset();
        if (offset >= skipsBefore) {
            return false;
        }
        // Epochs never fall along a log. So a later leader has written this record over the one that the table has.
        if (stored.leaderEpoch() >= 0 && history.epochOf(offset) > stored.leaderEpoch()) {
            loss.truncated(offset, skipsBefore);
            skipsBefore = offset;
            return false;
        }
        return true;
    }

    @Override
    Advance newAdvance() {
        StoredOffset.Fence expected =
                pending == StoredOffset.NONE ? stored.fence() : new StoredOffset.Fence(pending, false, generation.id());
        return new Advance() {
            @Override
            public void add(OffsetRange range, @Nullable SourceRecord last) {
                pending = Math.max(pending, range.end());
            }

            @Override
            public OffsetUpdate toUpdate(OffsetRange range) {
                OffsetRange written = new OffsetRange(tracker, Math.max(skipsBefore, range.first()), range.end());
                return new StoredOffset.Update(
                        key, expected, written, history.epochOf(range.end() - 1), generation.id());
            }

            /** The group remembers the offset, to notice a table that later goes back together with its properties. */
            @Override
            public void committed(OffsetRange range) {
                history.noteStored(nameInGroup(), range.end());
            }
        };
    }

    private String nameInGroup() {
        return nameInGroup(tableUuid, target.branch(), key);
    }

    /** A short digest, for the group's metadata. A table that is dropped and created again gets another. */
    static String nameInGroup(@Nullable String tableUuid, String branch, StoredOffset.Key key) {
        byte[] name = (tableUuid + "/" + branch + "/" + key.sinkId()).getBytes(StandardCharsets.UTF_8);
        return Long.toUnsignedString(UUID.nameUUIDFromBytes(name).getMostSignificantBits(), Character.MAX_RADIX);
    }
}
