package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriter;
import io.cameliceberg.internal.commit.OffsetKey;
import io.cameliceberg.internal.commit.OffsetMove;
import io.cameliceberg.internal.commit.StoredOffset;
import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.ingest.WriteSettings;
import io.cameliceberg.internal.offsets.PartitionHistory.Generation;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where one lease stands in one table, for exactly-once delivery. */
public final class Cursor {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");

    /** A lane may be dropped and made anew during a lease, so a table is known by its name. */
    private record Place(Object catalog, String table, String branch, String sinkId) {}

    private final PartitionTracker lease;
    private final PartitionHistory history;
    private final Generation generation;
    private final Place place;
    private final OffsetKey key;
    private final @Nullable Object endpoint;
    private final DataLoss loss;
    /** What the table held when the lease first wrote to it. */
    private final StoredOffset stored;

    /** Records before this are skipped. It is the stored offset, except in a replay and after a truncation. */
    private volatile long skipsBefore;
    /** What the table will hold once the batches so far have landed; null before the first. Guarded by the lane. */
    private @Nullable Long promised;

    private volatile @Nullable String tableUuid;

    private Cursor(
            PartitionTracker lease,
            Place place,
            OffsetKey key,
            @Nullable Object endpoint,
            StoredOffset stored,
            DataLoss loss) {
        this.lease = lease;
        this.history = PartitionHistory.of(lease);
        this.generation = history.generation();
        this.place = place;
        this.key = key;
        this.endpoint = endpoint;
        this.stored = stored;
        this.loss = loss;
        this.skipsBefore = stored.next();
        this.tableUuid = stored.tableUuid();
    }

    /** @param stored asks the catalog */
    public static Cursor of(
            PartitionTracker lease,
            TableWriter lane,
            WriteSettings settings,
            Delivery.Style style,
            Function<OffsetKey, StoredOffset> stored) {
        SourceConsumer feed = lease.feed();
        String sinkId = Objects.requireNonNull(style.sinkId());
        String group = feed.names().group();
        if (group == null) {
            throw stop(feed, lane, "it needs names that outlast a restart. Set groupId on the kafka endpoint.");
        }
        Place place = new Place(settings.catalog(), lane.name, settings.commit().branch(), sinkId);
        Cursor cursor = lease.attachment(place, Cursor.class, () -> {
            OffsetKey key = new OffsetKey(sinkId, group, lease.topicId(), lease.partition());
            OffsetRules rules = settings.offsets();
            try {
                DataLoss loss = new DataLoss(lease, lane.name, rules);
                Cursor made = new Cursor(lease, place, key, style.endpoint(), stored.apply(key), loss);
                made.compareWithGroup(rules);
                return made;
            } catch (IcebergException failure) {
                throw failure.code() == ErrorCode.HISTORY_CHANGED ? feed.stop(failure) : failure;
            }
        });
        if (!Objects.equals(cursor.endpoint, style.endpoint())) {
            throw stop(
                    feed,
                    lane,
                    "two endpoints write to it with the sinkId '" + sinkId + "'. Give each a sinkId of its own.");
        }
        return cursor;
    }

    /** Decides how far the stored offset holds, and reports the records that neither the table nor the consumer has. */
    private void compareWithGroup(OffsetRules rules) {
        boolean isReplay = isOfEarlierPass(stored, generation) && !generation.isTruncation() && rules.replays();
        skipsBefore = holdsBefore(stored, generation, rules);
        if (isReplay && lease.start() < stored.next()) {
            LOG.warn(
                    "The offset of group {} for {} was moved back to {}, so the records before offset {} are written"
                            + " to {} again. With delivery=exactlyOnce they would be skipped.",
                    key.group(),
                    lease,
                    generation.from(),
                    stored.next(),
                    place.table());
        }
        long landed = Math.min(lease.start(), history.landed().getOrDefault(tableKey(), stored.next()));
        if (stored.isRolledBack() && !isReplay) {
            loss.rolledBack(stored.next());
        } else if (Math.max(0, stored.next()) < landed) {
            loss.wentBack(stored.next(), landed);
        }
        loss.checkGap(skipsBefore);
        history.setSkipsLoss(rules.skipsLoss());
        // To go on after a truncation, leader epochs are the better guide: they show exactly which records are new.
        if (!rules.skipsLoss() || stored.leaderEpoch() < 0) {
            lease.noteStored(skipsBefore);
        }
    }

    /** The stored offset, or less if a replay or a truncation has begun since it was stored. */
    static long holdsBefore(StoredOffset stored, Generation generation, OffsetRules rules) {
        return isOfEarlierPass(stored, generation) && (generation.isTruncation() || rules.replays())
                ? Math.min(stored.next(), generation.from())
                : stored.next();
    }

    private static boolean isOfEarlierPass(StoredOffset stored, Generation generation) {
        return generation.id() != 0 && generation.id() != stored.generation();
    }

    /** Whether the table has the record at this offset. */
    public boolean has(long offset) {
        if (offset >= skipsBefore) {
            return false;
        }
        // Epochs never fall along a log, so a later leader wrote this record over one that the table has.
        if (stored.leaderEpoch() >= 0 && history.epochOf(offset) > stored.leaderEpoch()) {
            loss.truncated(offset, skipsBefore);
            skipsBefore = offset;
            return false;
        }
        return true;
    }

    public long skipsBefore() {
        return skipsBefore;
    }

    /** The table may have been created since the lease first looked. */
    public void setTableUuid(@Nullable String tableUuid) {
        this.tableUuid = tableUuid;
    }

    /** Adds records to a batch, and returns what the table must hold before them. Called under the lane's lock. */
    long promise(Claim records) {
        Long before = promised;
        promised = before == null ? records.after() : Math.max(before, records.after());
        return before == null ? stored.fence() : before;
    }

    /** @param expected what {@link #promise} returned for the first of the records */
    OffsetMove move(long expected, Claim records) {
        return new OffsetMove(
                key,
                lease.toString(),
                expected,
                Math.max(skipsBefore, records.first()),
                records.after(),
                history.epochOf(records.after() - 1),
                generation.id());
    }

    /** The group remembers it, so that a table which later goes back with its properties is noticed. */
    void landed(Claim records) {
        history.noteLanded(tableKey(), records.after());
    }

    /** Short, for the group's metadata. A table that is dropped and created again has a new one, and no past. */
    private String tableKey() {
        byte[] name = (tableUuid + "/" + place.branch() + "/" + place.sinkId()).getBytes(StandardCharsets.UTF_8);
        return Long.toUnsignedString(UUID.nameUUIDFromBytes(name).getMostSignificantBits(), Character.MAX_RADIX);
    }

    private static IcebergException stop(SourceConsumer feed, TableWriter lane, String reason) {
        return feed.stop(new IcebergException(
                ErrorCode.INVALID_OPTION, "Cannot write to " + lane.name + " exactly once: " + reason));
    }
}
