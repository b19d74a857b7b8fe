package io.cameliceberg.internal.catalog;

import io.cameliceberg.internal.catalog.CatalogOptions.CatalogAccess.Delegation;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials;
import io.cameliceberg.internal.storage.FileIOFactory;
import io.cameliceberg.internal.storage.StoreProperties;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTCatalogProperties;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTSessionCatalog;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.auth.AuthProperties;
import org.apache.iceberg.util.EnvironmentUtil;

/** Opens Iceberg's REST catalog, with its requests going through a {@link RestChannel}, and with our FileIO. */
final class RestCatalogFactory {

    private RestCatalogFactory() {}

    static Catalog open(CatalogFactory factory) {
        CatalogOptions options = factory.options;
        Map<String, String> properties = new HashMap<>(EnvironmentUtil.resolveAll(properties(options)));
        CatalogAuthentication authentication = new CatalogAuthentication(factory, properties);
        if (authentication.replacesAuthManager()) {
            properties.put(AuthProperties.AUTH_TYPE, AuthProperties.AUTH_TYPE_NONE);
        }
        Delegation delegation = Objects.requireNonNullElse(
                options.access().delegation(),
                options.storage().hasCredentials(options.properties())
                        ? Delegation.NONE
                        : Delegation.VENDED_CREDENTIALS);
        if (delegation != Delegation.NONE
                && properties.keySet().stream().noneMatch(StoreProperties.DELEGATION_HEADER::equalsIgnoreCase)) {
            properties.put(
                    StoreProperties.DELEGATION_HEADER,
                    delegation == Delegation.REMOTE_SIGNING ? "remote-signing" : "vended-credentials");
        }
        AtomicReference<RESTClient> lastUsed = new AtomicReference<>();
        FileIOFactory fileIOs = new FileIOFactory(properties, factory.clock, factory.threads);
        RESTCatalog catalog = new RESTCatalog(merged -> RestChannel.open(factory, merged, authentication, lastUsed)) {
            /** Naming our FileIO in {@code io-impl} instead would overrule a default that the server gives. */
            @Override
            protected RESTSessionCatalog newSessionCatalog(Function<Map<String, String>, RESTClient> clients) {
                return new RESTSessionCatalog(
                        clients,
                        (session, table) -> fileIOs.create(
                                RESTUtil.merge(table, authentication.asIcebergProperties()), null, lastUsed::get));
            }
        };
        try {
            catalog.initialize(options.catalogName(), properties);
            return catalog;
        } catch (RuntimeException e) {
            factory.resources.addCloseable(catalog);
            throw e;
        }
    }

    static Map<String, String> properties(CatalogOptions options) {
        Map<String, String> properties = options.httpProperties();
        if (options.warehouse() != null) {
            properties.put(CatalogProperties.WAREHOUSE_LOCATION, options.warehouse());
        }
        if (options.access().credentials() instanceof CatalogCredentials.SigV4 sigV4) {
            properties.put(SigV4Session.SIGNING_NAME, sigV4.service());
        }
        // We keep each table's metadata ourselves, so Iceberg's cache would hold it twice.
        properties.put(RESTCatalogProperties.TABLE_CACHE_MAX_ENTRIES, "0");
        properties.put(RESTCatalogProperties.METRICS_REPORTING_ENABLED, "false");
        properties.putAll(options.allProperties());
        return properties;
    }
}
