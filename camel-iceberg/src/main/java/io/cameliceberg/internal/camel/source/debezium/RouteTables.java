package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.camel.source.RouteLinks;
import io.cameliceberg.internal.camel.source.RoutePaths;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.ingest.WriteSettings;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import org.apache.camel.Route;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.util.ObjectHelper;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the tables that a route writes to, before any change has named one. */
final class RouteTables {
    private static final Logger LOG = LoggerFactory.getLogger(RouteTables.class);

    /** A table in the catalog of an endpoint. It need not exist. */
    record Place(IcebergEndpoint endpoint, TableIdentifier id) {
        WriteSettings settings() {
            return endpoint.options().producer().write();
        }

        ComponentRuntime runtime() {
            return runtimeOf(endpoint);
        }

        Loan<TableHandle> borrow() {
            return runtime().tables().borrowTable(settings().catalog(), id);
        }

        /** Null if it is missing. A table that a pattern matches may be anyone's, so one that we may not read is too. */
        @Nullable
        TableMetadata peek() {
            try (Loan<CatalogClient> catalog =
                    runtime().tables().borrow(settings().catalog())) {
                TableOperations table = unlessRefused(() -> catalog.get().load(id));
                return table == null ? null : table.current();
            }
        }
    }

    private RouteTables() {}

    /** The writing endpoints whose options are known, those behind {@code toD} too. Error handlers' come last. */
    static List<IcebergEndpoint> endpoints(Route route) {
        List<IcebergEndpoint> endpoints = new ArrayList<>();
        for (RoutePaths.Write write : RoutePaths.of(route).writes().stream()
                .sorted(Comparator.comparing(each -> each.way().afterError()))
                .toList()) {
            IcebergEndpoint endpoint = write.uri() == null ? write.endpoint() : make(write.uri(), route);
            if (endpoint != null && !endpoints.contains(endpoint)) {
                endpoints.add(endpoint);
            }
        }
        return endpoints;
    }

    /** False while a write shows no endpoint, as one through a Kamelet does until the route that uses it is built. */
    static boolean areKnown(Route route) {
        return RoutePaths.of(route).writes().stream()
                .allMatch(write -> write.endpoint() != null || write.uri() != null);
    }

    /** Null if the URI is of no use as it stands, as when {@code toD} is to fill in its options. */
    private static @Nullable IcebergEndpoint make(String uri, Route route) {
        try {
            return RouteLinks.unwrap(route.getCamelContext().getEndpoint(uri)) instanceof IcebergEndpoint endpoint
                            && endpoint.options().producer().operation().writes()
                    ? endpoint
                    : null;
        } catch (RuntimeCamelException | IcebergException unusable) {
            // Camel's own message holds the URI, and so perhaps a secret.
            IcebergException reason = ObjectHelper.getException(IcebergException.class, unusable);
            LOG.info(
                    "Route {} has an endpoint whose tables are unknown until it writes. {}",
                    route.getRouteId(),
                    reason == null ? "" : reason.getMessage());
            return null;
        }
    }

    /** The tables that the endpoint's path can name. Null if the catalog refuses to list them. */
    static @Nullable List<Place> matching(IcebergEndpoint endpoint) {
        WriteSettings settings = endpoint.options().producer().write();
        try (Loan<CatalogClient> catalog = runtimeOf(endpoint).tables().borrow(settings.catalog())) {
            return unlessRefused(() -> settings.names().tablesIn(catalog.get()).stream()
                    .map(id -> new Place(endpoint, id))
                    .toList());
        }
    }

    private static ComponentRuntime runtimeOf(IcebergEndpoint endpoint) {
        return ((IcebergComponent) endpoint.getComponent()).runtime().get();
    }

    /** An outage is thrown, since it says nothing of what the catalog has. */
    private static <T> @Nullable T unlessRefused(Supplier<@Nullable T> request) {
        try {
            return request.get();
        } catch (IcebergException failure) {
            if (failure.retryable()) {
                throw failure;
            }
            LOG.info("The search for a Debezium route's tables passes over this: {}", failure.getMessage());
            return null;
        }
    }
}
