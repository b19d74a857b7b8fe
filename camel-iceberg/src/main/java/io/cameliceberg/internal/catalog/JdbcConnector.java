package io.cameliceberg.internal.catalog;

import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.jdbc.JdbcClientPool;

/** Opens Iceberg's JDBC catalog in the user's database. It creates missing tables there, but migrates none. */
final class JdbcConnector {
    private JdbcConnector() {}

    static Catalog connect(CatalogOptions options, Map<String, String> properties, CloseableGroup resources) {
        if (options.access().signIn() instanceof CatalogCredentials.Password account) {
            properties.computeIfAbsent("jdbc.user", unused -> account.username());
            properties.computeIfAbsent("jdbc.password", unused -> account.password());
        }
        String uri = Objects.requireNonNull(properties.get(CatalogProperties.URI));
        // JDBC has no timeouts of its own that reach a stalled socket.
        if (uri.startsWith("jdbc:postgresql:")) {
            setTimeouts(properties, options.requestTimeoutSeconds(), "connectTimeout", "loginTimeout", "socketTimeout");
            // The states of a connection that the server has ended, as it does when it restarts.
            properties.putIfAbsent("retryable_status_codes", "57P01,57P02,57P05");
        } else if (uri.startsWith("jdbc:mysql:") || uri.startsWith("jdbc:mariadb:")) {
            setTimeouts(properties, options.requestTimeoutMillis(), "connectTimeout", "socketTimeout");
        } else if (uri.startsWith("jdbc:sqlite:")) {
            setTimeouts(properties, options.requestTimeoutOrForEver(), "busy_timeout");
        }
        JdbcClientPool pool = new JdbcClientPool(uri, properties);
        resources.addCloseable(pool);
        JdbcCatalog catalog = new JdbcCatalog(null, unused -> pool, true);
        catalog.initialize(options.catalogName(), properties);
        return catalog;
    }

    private static void setTimeouts(Map<String, String> properties, int timeout, String... names) {
        for (String name : names) {
            properties.putIfAbsent(JdbcCatalog.PROPERTY_PREFIX + name, Integer.toString(timeout));
        }
    }
}
