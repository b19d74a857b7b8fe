package io.cameliceberg.internal.camel.source.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.camel.source.debezium.RouteTables.Place;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.offsets.EndpointId;
import io.cameliceberg.internal.offsets.ProvisionalWrites;
import io.cameliceberg.internal.table.ProvisionalRows;
import io.cameliceberg.internal.table.TableVersion;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sees to it that an interrupted first snapshot leaves no row behind, for one run of the engine.
 *
 * <p>Until an offset past the snapshot is stored, Debezium would start it over. It then sends no delete for a row that went
 * meanwhile, and no event at all for a table that became empty. So all that a run upserts until then is marked in its table
 * as {@link ProvisionalRows}, also the changes that follow the snapshot. A run that starts the snapshot over first removes
 * those rows, and a run that has stored the offset removes the marks.
 *
 * <p>Appends are left alone, since a log is never rewritten. So are the rows of a try that selected other tables or rows,
 * since the new snapshot might not bring them back.
 */
final class FirstSnapshot implements ProvisionalWrites {
    private static final Logger LOG = LoggerFactory.getLogger(FirstSnapshot.class);
    private static final int RETRIES = 2;

    /** What outlasts a run. Its lock is held while rows are removed, so that an ended run cannot remove the next one's. */
    interface Mirror {
        /** Tells the route and its database from any other that may write to the same table. */
        String source();

        /** A text that changes with the options that pick the snapshot's tables and rows. */
        String selection();

        /** The writing endpoints that are known before any change. */
        List<IcebergEndpoint> endpoints();

        /** Whether the connector reads the rows of its tables when it has no offset. */
        boolean takesSnapshot();

        /** Whether that snapshot leaves out some tables or rows, so that a new one would not send all changed rows. */
        boolean takesPartialSnapshot();

        /** Called before any row is removed, with the route's tables that have no mark. It may refuse the snapshot. */
        void claimSnapshot(Map<Place, TableMetadata> tables);
    }

    /** A run passes these in order, or starts at {@link #UNMARKING}. */
    private enum Phase {
        /** The rows of an earlier try are to be removed. The engine waits. */
        REMOVING,
        MARKING,
        /** The engine waits until the marked rows are committed, since unmarked ones could overtake their batches. */
        DRAINING,
        UNMARKING,
        OVER
    }

    private final Mirror mirror;
    private final ProvisionalRows.Load load;

    /** How the names of all tries with this {@linkplain Mirror#selection selection} start. */
    private final String selection;

    /** The tables that hold no marked rows of an earlier try. */
    private final Set<Place> entered = ConcurrentHashMap.newKeySet();

    /** The tables that may hold a mark, of this try or of one with another selection. */
    private final Set<Place> toUnmark = ConcurrentHashMap.newKeySet();

    private volatile List<IcebergEndpoint> endpoints = List.of();
    private volatile Phase phase = Phase.OVER;
    private volatile boolean hasStarted;
    private volatile boolean startedAhead;
    private volatile boolean isOffsetPast = true;
    private volatile boolean hasEnded;
    private volatile boolean hasWritten;

    // Only the engine's thread uses these.
    private final Set<List<?>> begunTables = new HashSet<>();
    private final Set<List<?>> endedTables = new HashSet<>();
    private @Nullable Object transaction;

    FirstSnapshot(Mirror mirror) {
        this.mirror = mirror;
        this.selection = digest(mirror.selection()) + "/";
        this.load = new ProvisionalRows.Load(digest(mirror.source()), selection + UUID.randomUUID());
    }

    private static String digest(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8)).toString();
    }

    /** Whether a connector with these offsets has yet to finish its first snapshot. It decides by the same two fields. */
    static boolean isAhead(Collection<ByteBuffer> offsets) {
        return offsets.stream().filter(Objects::nonNull).allMatch(offset -> {
            JsonNode fields = JsonUtil.parse(
                    StandardCharsets.UTF_8.decode(offset.duplicate()).toString(), json -> json);
            return Set.of("INITIAL", "true").contains(fields.path("snapshot").asText())
                    && !fields.path("snapshot_completed").asBoolean();
        });
    }

    /**
     * The connector has read its offsets. One with several databases starts over only some, and their rows cannot be told
     * apart, so it is left alone.
     */
    void started(int partitions, Collection<ByteBuffer> offsets) {
        if (!hasStarted) {
            hasStarted = true;
            endpoints = mirror.endpoints();
            startedAhead = mirror.takesSnapshot() && partitions == 1 && isAhead(offsets);
            isOffsetPast = !startedAhead;
            phase = startedAhead ? Phase.REMOVING : Phase.UNMARKING;
        }
    }

    /** Whether these offsets are the first past the snapshot, which should be stored without delay. */
    boolean isEndedBy(Collection<ByteBuffer> offsets) {
        return !isOffsetPast && !isAhead(offsets);
    }

    void stored(Collection<ByteBuffer> offsets) {
        if (isEndedBy(offsets)) {
            isOffsetPast = true;
            stopMarking();
        }
    }

    private synchronized void stopMarking() {
        phase = phase == Phase.MARKING ? Phase.DRAINING : phase;
    }

    /** Whether no offset may be stored yet, since the next run would then keep the rows of the earlier try. */
    boolean holdsOffsets() {
        return phase == Phase.REMOVING;
    }

    boolean holdsEngine() {
        return phase == Phase.REMOVING || phase == Phase.DRAINING;
    }

    boolean isDraining() {
        return phase == Phase.DRAINING;
    }

    synchronized void drained() {
        phase = Phase.UNMARKING;
    }

    /**
     * Notes the next event, and returns whether it shows that the snapshot has started over. A connector that loses its
     * database does that by itself, within a run.
     *
     * @param source the event's {@code source} block
     */
    boolean startsOver(@Nullable Object operation, @Nullable Map<?, ?> source) {
        if (phase != Phase.MARKING || operation == null || source == null) {
            return false;
        }
        String marker = String.valueOf(source.get("snapshot"));
        if (!"r".equals(operation) || marker.equals("incremental")) {
            if (mirror.takesPartialSnapshot()) {
                stopMarking();
            }
            return false;
        }
        List<?> table = Arrays.asList(source.get("db"), source.get("schema"), source.get("table"));
        // PostgreSQL's rows name the transaction that has read them.
        boolean isRepeat =
                !begunTables.isEmpty() && (marker.equals("first") || !Objects.equals(transaction, source.get("txId")));
        transaction = source.get("txId");
        isRepeat |= !begunTables.add(table) && marker.equals("first_in_data_collection");
        return isRepeat || (marker.startsWith("last") && !endedTables.add(table));
    }

    /** Does the work on the tables that is due. After a failure it can be called again. */
    void updateTables() {
        if (phase == Phase.REMOVING) {
            Map<Place, TableMetadata> tables = findTables();
            List<Place> marked = withMarks(tables);
            marked.forEach(tables::remove);
            if (!hasEnded) {
                mirror.claimSnapshot(tables);
                marked.forEach(place -> enter(place, false));
            }
            // A run that has ended may have left some out, and must store no offset.
            phase = hasEnded ? Phase.REMOVING : Phase.MARKING;
        } else if (phase == Phase.UNMARKING && isOffsetPast) {
            // A run that starts past the snapshot looks for marks that a crash has left.
            (startedAhead ? List.copyOf(toUnmark) : withMarks(findTables())).forEach(this::unmark);
            phase = Phase.OVER;
        }
    }

    private Map<Place, TableMetadata> findTables() {
        Map<Place, TableMetadata> tables = new LinkedHashMap<>();
        for (IcebergEndpoint endpoint : endpoints) {
            List<Place> places = startedAhead || upserts(endpoint) ? RouteTables.matching(endpoint) : null;
            for (Place place : Objects.requireNonNullElse(places, List.<Place>of())) {
                TableMetadata table = hasEnded ? null : place.peek();
                if (table != null) {
                    tables.put(place, table);
                }
            }
        }
        return tables;
    }

    private List<Place> withMarks(Map<Place, TableMetadata> tables) {
        List<Place> marked = new ArrayList<>();
        tables.forEach((place, table) -> {
            if (upserts(place.endpoint()) && load.markIn(table, branch(place)) != null) {
                marked.add(place);
            }
        });
        return marked;
    }

    /** Deletes count too, so that they share the batches of the upserts, and keep their order with them. */
    private static boolean upserts(IcebergEndpoint endpoint) {
        return endpoint.options().producer().operation().hasKeys();
    }

    private static String branch(Place place) {
        return place.settings().commit().branch();
    }

    /** This also finds the tables that the route's own code writes to, and those that the catalog would not list. */
    @Override
    public ProvisionalRows.@Nullable Load beforeWrite(EndpointId endpoint, TableHandle table) {
        if (!hasWritten && endpoints.contains((IcebergEndpoint) endpoint)) {
            hasWritten = true;
        }
        if (!upserts((IcebergEndpoint) endpoint)) {
            return null;
        }
        Place place = new Place((IcebergEndpoint) endpoint, table.id());
        if (phase == Phase.MARKING || phase == Phase.DRAINING) {
            if (!entered.contains(place)) {
                enter(place, true);
            }
            return load;
        }
        TableVersion cached = table.current();
        if (!startedAhead
                && cached != null
                && entered.add(place)
                && load.markIn(cached.metadata(), branch(place)) != null) {
            unmark(place);
        }
        return null;
    }

    /** Whether one of the endpoints that are known beforehand has had rows in this run. */
    boolean hasWritten() {
        return hasWritten;
    }

    /**
     * Deals with the rows that an earlier try has left in the table.
     *
     * @param writes whether this run is about to write to it
     */
    private void enter(Place place, boolean writes) {
        synchronized (mirror) {
            try (Loan<TableHandle> table = place.borrow()) {
                TableVersion found =
                        hasEnded || entered.contains(place) ? null : table.get().refresh();
                ProvisionalRows mark = found == null ? null : load.markIn(found.metadata(), branch(place));
                toUnmark.add(place);
                if (found == null || mark == null || mark.attempt().equals(load.attempt())) {
                    entered.add(place);
                } else if (mark.attempt().startsWith(selection)) {
                    place.runtime()
                            .maintenance()
                            .removeProvisionalRows(table.get(), place.settings().maintenance(), load);
                    LOG.info("Debezium starts its snapshot over, so the rows that it wrote have left {}.", place.id());
                    entered.add(place);
                } else if (writes) {
                    checkHasKeys(place, found.metadata());
                    table.get().change(RETRIES, base -> load.startedIn(base.metadata(), branch(place)));
                    entered.add(place);
                } else {
                    LOG.warn(
                            "{} keeps the rows of an interrupted snapshot, since the new one selects other tables or"
                                    + " rows. Those that the source has deleted meanwhile stay too.",
                            place.id());
                }
            }
        }
    }

    private void checkHasKeys(Place place, TableMetadata table) {
        if (place.endpoint().getConfiguration().getKeys() == null
                && table.schema().identifierFieldIds().isEmpty()) {
            throw new IcebergException(
                    ErrorCode.HISTORY_CHANGED,
                    place.id() + " has rows of an interrupted snapshot, and the new one selects other tables or rows."
                            + " The table names no keys, so it could get rows twice. Drop it, or to keep its rows,"
                            + " remove its property " + load.property(branch(place)) + ". Then start the route again.");
        }
    }

    private void unmark(Place place) {
        try (Loan<TableHandle> table = place.borrow()) {
            table.get().change(RETRIES, base -> load.finishedIn(base.metadata(), branch(place)));
        } catch (IcebergException failure) {
            if (failure.code() != ErrorCode.NO_SUCH_TABLE) {
                throw failure;
            }
        }
        toUnmark.remove(place);
    }

    /** For a run whose rows are all committed. A failure leaves the marks to the next run. */
    void unmarkAtStop() {
        try {
            if (startedAhead && isOffsetPast) {
                List.copyOf(toUnmark).forEach(this::unmark);
            }
        } catch (IcebergException failure) {
            LOG.debug("Cannot remove the marks of a finished snapshot: {}", failure.getMessage());
        }
    }

    /** After this it removes no more rows. */
    void end() {
        hasEnded = true;
    }
}
