package io.cameliceberg.internal.camel.command;

import static io.cameliceberg.internal.camel.options.OptionValues.invalid;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.camel.options.CatalogSettings;
import io.cameliceberg.internal.camel.options.EndpointOptions;
import io.cameliceberg.internal.camel.options.Operation;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.options.PathNames;
import io.cameliceberg.internal.camel.options.ReadSettings;
import io.cameliceberg.internal.camel.options.SettingsReader;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.maintenance.References;
import io.cameliceberg.internal.maintenance.Rollback;
import io.cameliceberg.internal.read.LoadedTable;
import io.cameliceberg.internal.read.TimeTravel;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Tags a snapshot, rolls a table back, publishes a branch or drops a branch or tag, and puts a report in the body. */
public final class SnapshotProducer extends BlockingProducer {
    private final Operation operation;
    private final CatalogOptions catalog;
    private final PathNames names;
    private final CommitOptions commit;
    private final Function<Exchange, TimeTravel> snapshot;
    private final Function<Exchange, String> tag;

    public SnapshotProducer(IcebergEndpoint endpoint, IcebergComponent component) {
        super(endpoint, component);
        this.operation = endpoint.options().operation();
        IcebergConfiguration options = endpoint.options().forOperation(operation);
        this.catalog = CatalogSettings.read(options);
        this.names = PathNames.ofTable(endpoint);
        this.commit = new SettingsReader(options).commit();
        checkOptions(endpoint.options(), options);
        ReadSettings settings = new ReadSettings(endpoint, options);
        this.tag = settings.tag(names);
        if (operation == Operation.TAG) {
            // Here the option names the result, and picks no snapshot.
            options.setTag(null);
        }
        this.snapshot = settings.timeTravel(names);
    }

    /** A rollback or a drop must not take its target from a default of the component, which is meant for reads. */
    private void checkOptions(EndpointOptions endpoint, IcebergConfiguration options) {
        boolean picksSnapshot = Stream.of("tag", "snapshotId", "asOf").anyMatch(endpoint::isSetHere);
        boolean isOnMain = commit.branch().equals(SnapshotRef.MAIN_BRANCH);
        if (operation == Operation.TAG && OptionValues.orNull(options.getTag()) == null) {
            throw invalid("operation=tag needs tag, the name to give.");
        } else if (operation == Operation.ROLLBACK && !picksSnapshot) {
            throw invalid("operation=rollback needs tag, snapshotId or asOf, the snapshot to go back to.");
        } else if (operation == Operation.ROLLBACK && !isOnMain) {
            throw invalid("operation=rollback moves main, so it cannot go with branch.");
        } else if (operation == Operation.PUBLISH && isOnMain) {
            throw invalid("operation=publish needs branch, the branch to move main to.");
        } else if (operation == Operation.DROP_BRANCH && (isOnMain || !endpoint.isSetHere("branch"))) {
            throw invalid("operation=dropBranch needs branch, the name of one other than main.");
        } else if (operation == Operation.DROP_TAG && !endpoint.isSetHere("tag")) {
            throw invalid("operation=dropTag needs tag, the name of the one to drop.");
        }
    }

    @Override
    void run(Exchange exchange, ComponentRuntime runtime) {
        TableIdentifier id = names.of(exchange);
        Map<String, @Nullable Object> reply;
        try (Loan<TableHandle> loan = runtime.tables().borrowTable(catalog, id)) {
            TableHandle table = loan.get();
            References references = new References(table, commit.retries(), runtime.clock());
            reply = switch (operation) {
                case TAG -> references.tag(tag.apply(exchange), snapshotId(exchange, table));
                case PUBLISH -> references.publish(commit.branch());
                case DROP_BRANCH -> references.drop(commit.branch(), false);
                case DROP_TAG -> references.drop(tag.apply(exchange), true);
                default -> new Rollback(table, snapshotId(exchange, table), runtime.clock()).run(commit.retries());
            };
        }
        exchange.getMessage().setBody(reply);
        setHeader(exchange, IcebergConstants.TABLE, id.toString());
        setHeader(exchange, IcebergConstants.SNAPSHOT_ID, reply.get("snapshotId"));
    }

    /** Picked once, so that every attempt to commit means the same snapshot. */
    private long snapshotId(Exchange exchange, TableHandle table) {
        Snapshot picked = snapshot.apply(exchange)
                .in(LoadedTable.from(table.client(), table.id()))
                .snapshot();
        if (picked == null) {
            throw invalid("Cannot tag " + table.id() + ": it has no snapshot yet.");
        }
        return picked.snapshotId();
    }
}
