package io.cameliceberg.internal.camel.command;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.camel.options.CatalogSettings;
import io.cameliceberg.internal.camel.options.Operation;
import io.cameliceberg.internal.camel.options.PathNames;
import io.cameliceberg.internal.camel.options.SettingsReader;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.maintenance.Maintenance;
import io.cameliceberg.internal.maintenance.MaintenanceOptions;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.camel.Exchange;
import org.apache.iceberg.catalog.TableIdentifier;

/** Compacts a table, expires its snapshots or removes its orphan files, and puts a report in the body. */
public final class MaintenanceProducer extends BlockingProducer {
    private static final int MAX_LISTED_ORPHANS = 1000;

    private final Operation operation;
    private final CatalogOptions catalog;
    private final PathNames names;
    private final MaintenanceOptions options;
    private final Duration olderThan;
    private final boolean dryRun;

    public MaintenanceProducer(IcebergEndpoint endpoint, IcebergComponent component) {
        super(endpoint, component);
        this.operation = endpoint.options().operation();
        IcebergConfiguration given = endpoint.options().forOperation(operation);
        SettingsReader reader = new SettingsReader(given);
        this.catalog = CatalogSettings.read(given);
        this.names = PathNames.ofTable(endpoint);
        this.options = reader.maintenance(component.runtime().spillPath());
        this.olderThan = reader.olderThan();
        this.dryRun = given.isDryRun();
    }

    @Override
    void run(Exchange exchange, ComponentRuntime runtime) {
        TableIdentifier id = names.of(exchange);
        Map<String, Object> reply = new LinkedHashMap<>();
        Long snapshotId = null;
        try (Loan<TableHandle> table = runtime.tables().borrowTable(catalog, id)) {
            switch (operation) {
                case COMPACT -> {
                    Maintenance.Compacted compacted = runtime.maintenance().compact(table.get(), options);
                    reply.putAll(compacted.report().counts());
                    snapshotId = compacted.snapshotId();
                }
                case EXPIRE_SNAPSHOTS ->
                    reply.putAll(runtime.maintenance()
                            .expireSnapshots(table.get(), options)
                            .counts());
                default -> removeOrphans(runtime.maintenance(), table.get(), reply);
            }
        }
        exchange.getMessage().setBody(reply);
        setHeader(exchange, IcebergConstants.TABLE, id.toString());
        setHeader(exchange, IcebergConstants.SNAPSHOT_ID, snapshotId);
    }

    private void removeOrphans(Maintenance maintenance, TableHandle table, Map<String, Object> reply) {
        List<String> orphans = new ArrayList<>();
        Consumer<String> list = location -> {
            if (orphans.size() < MAX_LISTED_ORPHANS) {
                orphans.add(location);
            }
        };
        reply.putAll(maintenance
                .removeOrphans(table, options, olderThan, dryRun, list)
                .counts());
        reply.put("orphans", orphans);
    }
}
