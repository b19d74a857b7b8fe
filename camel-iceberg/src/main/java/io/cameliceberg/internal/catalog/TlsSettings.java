package io.cameliceberg.internal.catalog;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.SSLContext;
import org.apache.iceberg.rest.auth.TLSConfigurer;
import org.jspecify.annotations.Nullable;

/**
 * The TLS settings for a catalog. Each endpoint makes its own context, so two settings are equal if their sources are.
 *
 * @param source the bean that the context was made from, which is one of Camel's
 * @param skipVerify whether the context trusts any certificate, in which case the host's name is not checked either
 */
public record TlsSettings(@Nullable Object source, SSLContext context, boolean skipVerify) {
    /** Returns the properties with which Iceberg's HTTP client uses these settings. */
    Map<String, String> addTo(Map<String, String> properties) {
        PropertiesWithTls withTls = new PropertiesWithTls(this);
        withTls.put("rest.client.tls.configurer-impl", Configurer.class.getName());
        withTls.putAll(properties);
        return withTls;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TlsSettings tls && Objects.equals(source, tls.source) && skipVerify == tls.skipVerify;
    }

    @Override
    public int hashCode() {
        return Objects.hash(source, skipVerify);
    }

    @Override
    public String toString() {
        return skipVerify ? "unverified TLS" : "TLS";
    }

    /** Iceberg takes a configurer only by its class name, and hands it nothing but the map of properties. */
    private static final class PropertiesWithTls extends HashMap<String, String> {
        private static final long serialVersionUID = 1L;

        final transient TlsSettings tls;

        PropertiesWithTls(TlsSettings tls) {
            this.tls = tls;
        }
    }

    /** Public for Iceberg's reflection. */
    public static final class Configurer implements TLSConfigurer {
        private @Nullable TlsSettings tls;

        @Override
        public void initialize(Map<String, String> properties) {
            tls = ((PropertiesWithTls) properties).tls;
        }

        @Override
        public SSLContext sslContext() {
            return Objects.requireNonNull(tls).context();
        }

        @Override
        public @Nullable HostnameVerifier hostnameVerifier() {
            return Objects.requireNonNull(tls).skipVerify() ? (host, session) -> true : null;
        }
    }
}
