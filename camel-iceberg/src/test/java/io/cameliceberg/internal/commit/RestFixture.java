package io.cameliceberg.internal.commit;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.commit.TableHandle.AppendResult;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.TableListener.Commit;
import io.cameliceberg.internal.table.TableVersion;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.PlainThreads;
import io.cameliceberg.testing.RestServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A REST server that holds an empty {@code shop.orders}, and a handle on it. */
abstract class RestFixture {
    @TempDir
    Path folder;

    RestServer server;
    TableHandle handle;
    TableVersion created;
    final ManualClock clock = ManualClock.running().skipSleeps();
    final List<String> events = new CopyOnWriteArrayList<>();
    private final List<CatalogClient> clients = new ArrayList<>();

    @BeforeEach
    void createTable() {
        server = new RestServer(folder);
        handle = newHandle(Orders.ID, Duration.ofSeconds(30));
        created = handle.create(Orders.definition(2, Map.of()));
        events.clear();
    }

    @AfterEach
    void stopServer() {
        clients.forEach(CatalogClient::close);
        server.close();
    }

    /** A handle with a client of its own, as in another process. */
    TableHandle newHandle(TableIdentifier id, Duration timeout) {
        CatalogClient client = PlainThreads.client(Orders.rest(server.uri(), timeout));
        clients.add(client);
        TableListener listener = new TableListener() {
            @Override
            public void tableCreated(String table, Schema schema) {
                events.add("created " + table);
            }

            @Override
            public void schemaChanged(String table, Schema before, Schema after) {
                events.add("changed " + table);
            }

            @Override
            public void committed(String table, Commit commit) {
                events.add("committed " + commit.rows());
            }

            @Override
            public void commitRetried(String table, int attempt, Throwable cause) {
                events.add("retried " + attempt);
            }

            @Override
            public void commitFailed(String table, IcebergException failure) {
                events.add("failed " + failure.code());
            }
        };
        return new TableHandle(client, id, listener, clock);
    }

    TableHandle newHandle(TableIdentifier id) {
        return newHandle(id, Duration.ofSeconds(30));
    }

    Table table() {
        return server.catalog().loadTable(Orders.ID);
    }

    AppendResult append(int retries, long id) {
        return Orders.commit(handle, Orders.retries(retries), List.of(Orders.row(created, id)));
    }
}
