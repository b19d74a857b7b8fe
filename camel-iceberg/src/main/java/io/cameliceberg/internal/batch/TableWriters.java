package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.TableHandle;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.apache.iceberg.catalog.TableIdentifier;

/** The lanes and catalog clients of a component: one lane for each table, whatever endpoints write to it. */
public final class TableWriters {
    /** A lane that an exchange has borrowed while it reads its body. */
    public static final class LaneUse {
        public final TableWriter lane;
        private final Map<TableIdentifier, LaneUse> home;
        private final TableIdentifier id;
        private int borrowers;
        private boolean usedSinceSweep;

        private LaneUse(TableWriter lane, Map<TableIdentifier, LaneUse> home, TableIdentifier id) {
            this.lane = lane;
            this.home = home;
            this.id = id;
        }
    }

    private record Connection(CatalogClient client, Map<TableIdentifier, LaneUse> lanes, AtomicInteger borrowers) {}

    private final BiFunction<CatalogClient, TableIdentifier, TableWriter> newLane;
    private final Map<CatalogOptions, Connection> connections = new HashMap<>();

    public TableWriters(BiFunction<CatalogClient, TableIdentifier, TableWriter> newLane) {
        this.newLane = newLane;
    }

    private Connection connection(CatalogOptions catalog) {
        return connections.computeIfAbsent(
                catalog, any -> new Connection(new CatalogClient(catalog), new HashMap<>(), new AtomicInteger()));
    }

    public synchronized Loan<CatalogClient> borrow(CatalogOptions catalog) {
        Connection connection = connection(catalog);
        connection.borrowers().incrementAndGet();
        return new Loan<>(connection.client(), connection.borrowers()::decrementAndGet);
    }

    public synchronized LaneUse borrow(CatalogOptions catalog, TableIdentifier table) {
        Connection connection = connection(catalog);
        LaneUse loan = connection.lanes().get(table);
        if (loan == null) {
            loan = new LaneUse(newLane.apply(connection.client(), table), connection.lanes(), table);
            connection.lanes().put(table, loan);
        }
        loan.borrowers++;
        loan.usedSinceSweep = true;
        return loan;
    }

    /** The tables of that name that have a lane, in whatever catalog. */
    public synchronized List<Loan<TableHandle>> borrowNamed(String table) {
        List<LaneUse> named = connections.values().stream()
                .flatMap(connection -> connection.lanes().values().stream())
                .filter(use -> use.lane.name.equals(table))
                .toList();
        named.forEach(use -> use.borrowers++);
        return named.stream()
                .map(use -> new Loan<>(use.lane.table, () -> giveBack(use)))
                .toList();
    }

    /** Those whose client is lent, as it is to every running endpoint. */
    public synchronized List<CatalogOptions> borrowedCatalogs() {
        return connections.entrySet().stream()
                .filter(connection -> connection.getValue().borrowers().get() > 0)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** The lane of a table that does not exist goes at once, since messages can name any number of those. */
    public synchronized void giveBack(LaneUse loan) {
        if (--loan.borrowers == 0 && loan.lane.table.current() == null && loan.lane.isIdle()) {
            loan.home.remove(loan.id);
        }
    }

    public synchronized List<TableWriter> all() {
        return connections.values().stream()
                .flatMap(connection -> connection.lanes().values().stream())
                .map(loan -> loan.lane)
                .toList();
    }

    /** Drops the lanes that were not used since the last sweep, and closes the clients that have none left. */
    public void sweep() {
        List<CatalogClient> unused = new ArrayList<>();
        synchronized (this) {
            connections.values().removeIf(connection -> {
                connection
                        .lanes()
                        .values()
                        .removeIf(loan -> !loan.usedSinceSweep && loan.borrowers == 0 && loan.lane.isIdle());
                connection.lanes().values().forEach(loan -> loan.usedSinceSweep = false);
                return connection.lanes().isEmpty()
                        && connection.borrowers().get() == 0
                        && unused.add(connection.client());
            });
        }
        unused.forEach(CatalogClient::close);
    }

    public synchronized void close() {
        connections.values().forEach(connection -> connection.client().close());
        connections.clear();
    }
}
