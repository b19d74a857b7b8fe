package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.offsets.OffsetRange;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** The tables of one exchange. A table that cannot be written fails the exchange or, if a row picked it, that row. */
final class Targets implements AutoCloseable {
    private static final int MOST_REFUSED = 1024;

    private final ComponentRuntime sink;
    private final Destination destination;
    private final TablePattern names;
    private final Delivery delivery;
    private final Deadline deadline;
    private final PartialRows late;
    private final Map<TableIdentifier, Target> open = new LinkedHashMap<>(2);
    /** Saves asking the catalog again for each row. */
    private final Map<TableIdentifier, RowFault> refused = new HashMap<>();

    private @Nullable Target last;

    Targets(ComponentRuntime sink, Destination destination, Delivery delivery, Deadline deadline, PartialRows late) {
        this.late = late;
        this.delivery = delivery;
        this.sink = sink;
        this.destination = destination;
        this.names = destination.settings().names();
        this.deadline = deadline;
    }

    Collection<Target> all() {
        return open.values();
    }

    /** @throws RowFault if a row picked the table and it cannot be written */
    Target get(TableIdentifier id) {
        if (last == null || !last.id.equals(id)) {
            Target known = open.get(id);
            last = known == null ? load(id) : known;
        }
        return last;
    }

    private Target load(TableIdentifier id) {
        RowFault fault = refused.get(id);
        if (fault != null) {
            throw fault;
        }
        if (!destination.admit(id)) {
            throw names.fault("the endpoint has written to "
                    + destination.settings().maxTables() + " other tables. Raise maxTables.");
        }
        Target target = new Target(sink, destination, id, delivery, deadline, late);
        open.put(id, target);
        try {
            destination.checkCatalog(target.lane().table().client(), deadline);
            target.view.load(delivery.style().hasRecords(), target.queue());
            target.view.rules().checkBranch(destination.settings().commit().branch());
            checkExists(target);
            return target;
        } catch (IcebergException failure) {
            throw refuse(target, failure);
        }
    }

    void checkExists(Target target) {
        if (target.view.shape() == null && !destination.settings().tables().creates()) {
            throw new IcebergException(
                    names.isRouted() ? ErrorCode.INVALID_TABLE_NAME : ErrorCode.NO_SUCH_TABLE,
                    "The table " + Excerpts.of(target.id.toString())
                            + " does not exist. Create it, or set autoCreate=true.");
        }
    }

    /** What to throw for a failure to load or create a table. */
    RuntimeException refuse(Target target, IcebergException failure) {
        if (failure.code() != ErrorCode.INVALID_TABLE_NAME || !names.isRouted() || target.hasRows) {
            return failure;
        }
        RowFault fault = names.fault(Failures.detail(failure));
        if (refused.size() == MOST_REFUSED) {
            refused.clear();
        }
        refused.put(target.id, fault);
        open.remove(target.id);
        last = null;
        close(target);
        return fault;
    }

    void submit(List<OffsetRange> ranges, Outcomes outcomes) {
        List<Staging.Parcel> parcels = new ArrayList<>(open.size());
        for (Iterator<Target> each = open.values().iterator(); each.hasNext(); ) {
            Target target = each.next();
            each.remove();
            destination.leave(target.id, target.view.shape() != null);
            Staging.Parcel parcel = target.pack(ranges, outcomes);
            if (parcel != null) {
                parcels.add(parcel);
            }
        }
        if (!parcels.isEmpty() && !sink.staging.offer(parcels)) {
            Staging.Parcel.submit(parcels);
        }
    }

    @Override
    public void close() {
        open.values().forEach(this::close);
    }

    private void close(Target target) {
        destination.leave(target.id, target.view.shape() != null);
        target.close(false);
    }
}
