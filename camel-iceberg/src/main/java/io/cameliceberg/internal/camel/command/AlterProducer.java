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
import io.cameliceberg.internal.maintenance.AlterOptions;
import io.cameliceberg.internal.maintenance.Maintenance;
import io.cameliceberg.internal.maintenance.MaintenanceOptions;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.iceberg.catalog.TableIdentifier;

/** Makes a table agree with the endpoint's options, and puts a report in the body. */
public final class AlterProducer extends BlockingProducer {
    private final CatalogOptions catalog;
    private final PathNames names;
    private final AlterOptions asked;
    private final MaintenanceOptions options;

    public AlterProducer(IcebergEndpoint endpoint, IcebergComponent component) {
        super(endpoint, component);
        IcebergConfiguration given = endpoint.options().forOperation(Operation.ALTER);
        SettingsReader reader = new SettingsReader(given);
        this.catalog = CatalogSettings.read(given);
        this.names = PathNames.ofTable(endpoint);
        this.asked = reader.alter();
        this.options = reader.maintenance(component.runtime().spillPath());
    }

    @Override
    void run(Exchange exchange, ComponentRuntime runtime) {
        TableIdentifier id = names.of(exchange);
        Maintenance.Altered altered;
        try (Loan<TableHandle> table = runtime.tables().borrowTable(catalog, id)) {
            altered = runtime.maintenance().alter(table.get(), asked, options);
        }
        Map<String, Object> reply = new LinkedHashMap<>();
        reply.put("changes", altered.changes());
        reply.put("unmatched", altered.unmatched());
        reply.putAll(altered.report().counts());
        exchange.getMessage().setBody(reply);
        setHeader(exchange, IcebergConstants.TABLE, id.toString());
        setHeader(exchange, IcebergConstants.SNAPSHOT_ID, altered.snapshotId());
    }
}
