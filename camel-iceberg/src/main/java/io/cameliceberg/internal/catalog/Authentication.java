package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import java.io.Closeable;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.auth.AuthProperties;
import org.apache.iceberg.rest.auth.AuthSession;
import org.apache.iceberg.rest.auth.OAuth2Properties;
import org.jspecify.annotations.Nullable;

/** The sign-in of one catalog client over HTTP. It holds nothing where {@code catalogProperty.*} leave it to Iceberg. */
final class Authentication implements Closeable {
    private final CatalogCredentials signIn;
    private final Secrets secrets;
    private final @Nullable TokenServer tokens;
    private final @Nullable AuthSession signer;
    private volatile AuthSession lastUsed = AuthSession.EMPTY;
    private final AuthSession latest = new AuthSession() {
        @Override
        public HTTPRequest authenticate(HTTPRequest request) {
            return lastUsed.authenticate(request);
        }

        @Override
        public void close() {}
    };

    Authentication(CatalogOptions options, Map<String, String> properties, Secrets secrets) {
        this.secrets = secrets;
        this.signIn = chosen(options.access().signIn(), properties);
        this.tokens = signIn instanceof CatalogCredentials.OAuth2 client
                ? new TokenServer(client, properties, options.access().tls(), secrets)
                : null;
        this.signer = signIn instanceof CatalogCredentials.SigV4 sigV4 ? signer(sigV4, properties) : null;
    }

    private AuthSession signer(CatalogCredentials.SigV4 sigV4, Map<String, String> properties) {
        try {
            return SigV4Session.open(sigV4, properties, secrets);
        } catch (LinkageError e) {
            throw new SignInFailure(
                    ErrorCode.MISSING_DEPENDENCY,
                    "sigv4Service needs the AWS SDK. Add org.apache.iceberg:iceberg-aws and software.amazon.awssdk:s3.",
                    e);
        }
    }

    private static CatalogCredentials chosen(CatalogCredentials option, Map<String, String> properties) {
        String type = properties.getOrDefault(AuthProperties.AUTH_TYPE, AuthProperties.AUTH_TYPE_OAUTH2);
        if (!type.equalsIgnoreCase(AuthProperties.AUTH_TYPE_OAUTH2)
                || Boolean.parseBoolean(properties.get("rest.sigv4-enabled"))) {
            return new CatalogCredentials.None();
        }
        String credential = properties.getOrDefault(OAuth2Properties.CREDENTIAL, "");
        if (credential.isEmpty()) {
            return properties.containsKey(OAuth2Properties.TOKEN) ? new CatalogCredentials.None() : option;
        }
        int colon = credential.indexOf(':');
        CatalogCredentials.OAuth2 given = option instanceof CatalogCredentials.OAuth2 client
                ? client
                : new CatalogCredentials.OAuth2(null, "", null, null);
        return new CatalogCredentials.OAuth2(
                colon < 0 ? given.clientId() : credential.substring(0, colon).strip(),
                credential.substring(colon + 1).strip(),
                given.scope(),
                given.serverUri());
    }

    /** Whether Iceberg is to do no sign-in of its own. */
    boolean isOurs() {
        return !(signIn instanceof CatalogCredentials.None);
    }

    /** The same sign-in as Iceberg's properties, for a FileIO of the user's that calls the catalog by itself. */
    Map<String, String> asProperties() {
        Map<String, String> properties = new HashMap<>();
        properties.put(AuthProperties.AUTH_TYPE, AuthProperties.AUTH_TYPE_OAUTH2);
        if (signIn instanceof CatalogCredentials.OAuth2 client) {
            String id = client.clientId() == null ? "" : client.clientId() + ":";
            properties.put(OAuth2Properties.CREDENTIAL, id + client.clientSecret());
            properties.putAll(Objects.requireNonNull(tokens).asProperties());
        } else if (signIn instanceof CatalogCredentials.Bearer bearer) {
            properties.put(OAuth2Properties.TOKEN, bearer.token());
        } else if (signIn instanceof CatalogCredentials.SigV4 sigV4) {
            properties.put(AuthProperties.AUTH_TYPE, AuthProperties.AUTH_TYPE_SIGV4);
            properties.computeIfAbsent("rest.signing-region", unused -> sigV4.region());
        } else {
            return Map.of();
        }
        return properties;
    }

    Secrets secrets() {
        return secrets;
    }

    AuthSession sessionOr(AuthSession icebergs) {
        if (icebergs != latest && icebergs != AuthSession.EMPTY) {
            lastUsed = icebergs;
        }
        return signer != null ? signer : icebergs;
    }

    /** For requests that Iceberg does not make: signs them as it signed its last one. */
    AuthSession latest() {
        return latest;
    }

    /** Null if requests carry none. Throws {@link SignInFailure}. */
    @Nullable
    String token() {
        if (tokens != null) {
            return tokens.token();
        }
        return signIn instanceof CatalogCredentials.Bearer bearer ? bearer.token() : null;
    }

    /** The next request gets another token, if there can be one. */
    void reject(String refused) {
        if (tokens != null) {
            tokens.reject(refused);
        }
    }

    /** A token in place of one that the catalog has refused, or null if there can be no other. */
    @Nullable
    String tokenAfter(String refused) {
        if (tokens == null) {
            return null;
        }
        tokens.reject(refused);
        try {
            return tokens.token();
        } catch (SignInFailure failure) {
            throw failure.afterRefusal();
        }
    }

    @Override
    public void close() {
        if (tokens != null) {
            CatalogClient.closeQuietly(tokens);
        }
        if (signer != null) {
            signer.close();
        }
    }
}
