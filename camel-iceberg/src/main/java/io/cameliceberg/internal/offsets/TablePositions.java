package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.PositionMove;
import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.ingest.TableView;
import io.cameliceberg.internal.ingest.WriteSettings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Exactly-once delivery of one exchange to one table, for records that have a {@link SourcePosition}: it tells which
 * records the table has, and which position its commit is to store. {@link Cursor} does the same for numeric offsets.
 */
public final class TablePositions {
    /** A lane may be dropped and made anew during a lease, so a table is known by its name. */
    private record Key(Object catalog, TableIdentifier table, String branch, String name) {}

    /** Where one lease stands in one table. */
    private static final class State {
        final String name;
        final Object endpoint;

        /** What the table held when the lease first wrote to it. Only this causes a skip. */
        final @Nullable String storedBefore;

        // What the table will hold once the batches so far have landed, and for which record. Guarded by the lane.
        @Nullable
        String promised;

        long promisedOffset = -1;

        State(String name, Object endpoint, @Nullable String stored) {
            this.name = name;
            this.endpoint = endpoint;
            this.storedBefore = stored;
            this.promised = stored;
        }
    }

    /** What one batch does to the positions of one table. The lane's lock guards it. */
    public static final class Moves {
        private final Map<State, PositionMove> moves = new LinkedHashMap<>(2);

        public void add(TablePositions exchange) {
            exchange.lastRecords.forEach((state, record) -> {
                PositionMove earlier = moves.get(state);
                String expected = earlier == null ? state.promised : earlier.expected();
                if (record.offset() > state.promisedOffset) {
                    state.promisedOffset = record.offset();
                    state.promised = position(record).textAfter(state.promised);
                }
                moves.put(state, new PositionMove(state.name, expected, Objects.requireNonNull(state.promised)));
            });
        }

        public List<PositionMove> all() {
            return new ArrayList<>(moves.values());
        }
    }

    private final TableIdentifier table;
    private final WriteSettings settings;
    private final Delivery delivery;
    private final TableView view;
    private final Map<State, SourceRecord> lastRecords = new LinkedHashMap<>(2);
    private @Nullable PartitionTracker lastLease;
    private @Nullable State lastState;

    public TablePositions(TableIdentifier table, WriteSettings settings, Delivery delivery, TableView view) {
        this.table = table;
        this.settings = settings;
        this.delivery = delivery;
        this.view = view;
    }

    /** Whether the exchange's records have positions, and the table is to store them. */
    public boolean areStored() {
        return delivery.style().exactlyOnce()
                && !delivery.records().isEmpty()
                && delivery.records().get(0).position() != null;
    }

    /** Whether the record's rows must be left out: the table has them, or the record will be read again. */
    public boolean has(SourceRecord record) {
        return isCovered(record) || record.isGivenUp();
    }

    private boolean isCovered(SourceRecord record) {
        String stored = state(record).storedBefore;
        return stored != null && position(record).isCoveredBy(stored);
    }

    /** Notes the last record of each lease that is new to the table. It may have to ask the catalog. */
    public void finish() {
        for (SourceRecord record : areStored() ? delivery.records() : List.<SourceRecord>of()) {
            if (!isCovered(record)) {
                lastRecords.merge(state(record), record, (one, other) -> one.offset() > other.offset() ? one : other);
            }
        }
    }

    private State state(SourceRecord record) {
        if (lastState == null || !record.lease().equals(lastLease)) {
            lastState = load(record.lease(), position(record));
            lastLease = record.lease();
        }
        return lastState;
    }

    private State load(PartitionTracker lease, SourcePosition position) {
        Object endpoint = Objects.requireNonNull(delivery.style().endpoint());
        String name = position.name(endpoint, delivery.style().sinkId());
        Key key = new Key(settings.catalog(), table, settings.commit().branch(), name);
        State state = lease.attachment(key, State.class, () -> {
            try {
                String stored = view.storedPosition(name);
                position.found(endpoint, table, stored);
                return new State(name, endpoint, stored);
            } catch (IcebergException failure) {
                throw failure.code() == ErrorCode.HISTORY_CHANGED ? lease.feed().stop(failure) : failure;
            }
        });
        if (!state.endpoint.equals(endpoint)) {
            throw lease.feed()
                    .stop(new IcebergException(
                            ErrorCode.INVALID_OPTION,
                            "Cannot write to " + table + " exactly once: two endpoints would store their source's"
                                    + " position under one name. Give each a sinkId of its own."));
        }
        return state;
    }

    private static SourcePosition position(SourceRecord record) {
        return Objects.requireNonNull(record.position());
    }
}
