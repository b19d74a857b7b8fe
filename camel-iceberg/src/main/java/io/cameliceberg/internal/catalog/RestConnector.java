package io.cameliceberg.internal.catalog;

import io.cameliceberg.internal.catalog.CatalogAccess.Delegation;
import io.cameliceberg.internal.storage.SigningCatalogs;
import io.cameliceberg.internal.storage.StoreFileIO;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTCatalogProperties;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTSessionCatalog;
import org.apache.iceberg.rest.auth.AuthProperties;
import org.apache.iceberg.util.EnvironmentUtil;

/** Opens a REST catalog. */
final class RestConnector {
    private static final String DELEGATION_HEADER = "header.X-Iceberg-Access-Delegation";

    private final CatalogOptions options;
    private final Authentication authentication;
    private final CloseableGroup resources;
    /** What each FileIO gets over the properties of the client and the server. Complete before the first is made. */
    private final Map<String, String> forFiles;

    private RestConnector(CatalogOptions options, Authentication authentication, CloseableGroup resources) {
        this.options = options;
        this.authentication = authentication;
        this.resources = resources;
        this.forFiles = new HashMap<>(authentication.asProperties());
    }

    static Catalog connect(CatalogOptions options, Secrets secrets, CloseableGroup resources) {
        Map<String, String> properties = new HashMap<>(EnvironmentUtil.resolveAll(properties(options)));
        Authentication authentication = new Authentication(options, properties, secrets);
        resources.addCloseable(authentication);
        if (authentication.isOurs()) {
            properties.put(AuthProperties.AUTH_TYPE, AuthProperties.AUTH_TYPE_NONE);
        }
        Delegation delegation = delegation(options);
        if (delegation != Delegation.NONE
                && properties.keySet().stream().noneMatch(DELEGATION_HEADER::equalsIgnoreCase)) {
            properties.put(
                    DELEGATION_HEADER,
                    delegation == Delegation.REMOTE_SIGNING ? "remote-signing" : "vended-credentials");
        }
        RESTCatalog catalog = new RestConnector(options, authentication, resources).catalog();
        try {
            catalog.initialize(options.catalogName(), properties);
            return catalog;
        } catch (RuntimeException e) {
            CatalogClient.closeQuietly(catalog);
            throw e;
        }
    }

    static Map<String, String> properties(CatalogOptions options) {
        Map<String, String> properties = HttpClients.properties(options);
        if (options.warehouse() != null) {
            properties.put(CatalogProperties.WAREHOUSE_LOCATION, options.warehouse());
        }
        if (options.access().signIn() instanceof CatalogCredentials.SigV4 sigV4) {
            properties.put(Service.SIGNING_NAME, sigV4.service());
        }
        // Each table's metadata is cached once, by its handle.
        properties.put(RESTCatalogProperties.TABLE_CACHE_MAX_ENTRIES, "0");
        properties.put(RESTCatalogProperties.METRICS_REPORTING_ENABLED, "false");
        properties.putAll(options.allProperties());
        return properties;
    }

    private static Delegation delegation(CatalogOptions options) {
        return Objects.requireNonNullElse(
                options.access().delegation(),
                options.storage().hasCredentials(options.properties())
                        ? Delegation.NONE
                        : Delegation.VENDED_CREDENTIALS);
    }

    /** Setting {@code io-impl} among the client's properties would overrule the server's default. */
    private RESTCatalog catalog() {
        Function<Map<String, String>, FileIO> files = this::files;
        return new RESTCatalog(this::channel) {
            @Override
            protected RESTSessionCatalog newSessionCatalog(Function<Map<String, String>, RESTClient> channels) {
                return new RESTSessionCatalog(channels, (session, properties) -> files.apply(properties));
            }
        };
    }

    /** Called twice: to ask for the server's configuration, and with it. */
    private RESTClient channel(Map<String, String> properties) {
        RESTClient channel = new RestChannel(
                HttpClients.open(properties, options.access().tls()),
                URI.create(Objects.requireNonNull(properties.get(CatalogProperties.URI))),
                authentication);
        resources.addCloseable(SigningCatalogs.register(forFiles, channel.withAuthSession(authentication.latest())));
        return channel;
    }

    private FileIO files(Map<String, String> properties) {
        Map<String, String> all = new HashMap<>(properties);
        all.putAll(forFiles);
        return StoreFileIO.of(all);
    }
}
