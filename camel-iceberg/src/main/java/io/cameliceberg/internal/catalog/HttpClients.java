package io.cameliceberg.internal.catalog;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.SSLContext;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.auth.AuthSession;
import org.apache.iceberg.rest.auth.TLSConfigurer;
import org.jspecify.annotations.Nullable;

/** Builds Iceberg's HTTP client with the catalog's timeout, headers and TLS. */
final class HttpClients {
    /** Iceberg takes TLS settings only as a class name, and makes the instance on the thread that builds the client. */
    private static final ThreadLocal<TlsSettings> BUILDING = new ThreadLocal<>();

    private HttpClients() {}

    /** Without {@code catalogProperty.*}. */
    static Map<String, String> properties(CatalogOptions options) {
        Map<String, String> properties = new HashMap<>();
        properties.put(CatalogProperties.URI, options.catalogUri());
        String timeout = Integer.toString(options.requestTimeoutMillis());
        properties.put("rest.client.connection-timeout-ms", timeout);
        properties.put("rest.client.socket-timeout-ms", timeout);
        // The least that the client takes. Its default would wait half a minute inside each of our own retries.
        properties.put("rest.client.max-retries", "1");
        options.headers().forEach((name, value) -> properties.put("header." + name, value));
        return properties;
    }

    static RESTClient open(Map<String, String> properties, @Nullable TlsSettings tls) {
        Map<String, String> withTls = new HashMap<>(properties);
        if (tls != null) {
            withTls.putIfAbsent("rest.client.tls.configurer-impl", Handover.class.getName());
            BUILDING.set(tls);
        }
        try {
            return HTTPClient.builder(withTls)
                    .uri(properties.get(CatalogProperties.URI))
                    .withHeaders(RESTUtil.configHeaders(properties))
                    .withAuthSession(AuthSession.EMPTY)
                    .build();
        } finally {
            BUILDING.remove();
        }
    }

    /** Public for Iceberg's reflection. */
    public static final class Handover implements TLSConfigurer {
        private final TlsSettings tls = Objects.requireNonNull(BUILDING.get());

        @Override
        public SSLContext sslContext() {
            return tls.context();
        }

        @Override
        public @Nullable HostnameVerifier hostnameVerifier() {
            return tls.skipVerify() ? (host, session) -> true : null;
        }
    }
}
