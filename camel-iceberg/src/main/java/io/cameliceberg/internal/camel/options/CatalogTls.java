package io.cameliceberg.internal.camel.options;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.TlsSettings;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedTrustManager;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.support.jsse.KeyManagersParameters;
import org.apache.camel.support.jsse.SSLContextParameters;
import org.jspecify.annotations.Nullable;

/** Reads the options {@code sslContextParameters} and {@code tlsSkipVerify}, and with them the key stores. */
final class CatalogTls {
    private CatalogTls() {}

    @SuppressWarnings("NullAway") // createSSLContext takes a null context, whatever its annotation says.
    static @Nullable TlsSettings read(@Nullable SSLContextParameters parameters, boolean skipVerify) {
        try {
            SSLContext context = parameters == null ? null : parameters.createSSLContext(parameters.getCamelContext());
            if (skipVerify) {
                KeyManagersParameters keys = parameters == null ? null : parameters.getKeyManagers();
                context = SSLContext.getInstance("TLS");
                context.init(
                        keys == null ? null : keys.createKeyManagers(),
                        new TrustManager[] {new TrustAllCertificates()},
                        null);
            }
            return context == null ? null : new TlsSettings(parameters, context, skipVerify);
        } catch (GeneralSecurityException | IOException | RuntimeCamelException e) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot use sslContextParameters: " + e.getMessage() + ". Check its stores and their passwords.",
                    e);
        }
    }

    /** For {@code tlsSkipVerify}. Around a plain {@code X509TrustManager}, the JDK would still check the host name. */
    private static final class TrustAllCertificates extends X509ExtendedTrustManager {
        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) {}

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket) {}

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine) {}

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) {}

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket) {}

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine) {}

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
