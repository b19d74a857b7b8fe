package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials.Bearer;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials.None;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials.OAuth2;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials.SigV4;
import io.cameliceberg.internal.storage.Secrets;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.rest.auth.AuthProperties;
import org.apache.iceberg.rest.auth.AuthSession;
import org.apache.iceberg.rest.auth.OAuth2Properties;
import org.jspecify.annotations.Nullable;

/**
 * Authenticates the requests of one REST or Nessie client: by an {@link OAuth2Client}, a fixed token or a {@link
 * SigV4Session}. Any other way that {@code catalogProperty.*} ask for is left to Iceberg's auth managers.
 */
final class CatalogAuthentication {
    final Secrets secrets;
    private final CatalogCredentials credentials;
    private final @Nullable OAuth2Client oauth2;
    private final @Nullable AuthSession signer;

    CatalogAuthentication(CatalogFactory factory, Map<String, String> properties) {
        this.secrets = factory.secrets;
        this.credentials = effective(factory.options.access().credentials(), properties);
        this.oauth2 = credentials instanceof OAuth2 client ? new OAuth2Client(client, properties, factory) : null;
        try {
            this.signer = credentials instanceof SigV4 sigV4 ? SigV4Session.open(sigV4, properties, secrets) : null;
        } catch (LinkageError e) {
            throw new Failure(
                    ErrorCode.MISSING_DEPENDENCY,
                    "sigv4Service needs the AWS SDK. Add org.apache.iceberg:iceberg-aws and software.amazon.awssdk:s3.",
                    e);
        }
    }

    /** Iceberg's properties win over the options. Its {@code credential} is renewed by our client too. */
    private static CatalogCredentials effective(CatalogCredentials option, Map<String, String> properties) {
        String type = properties.getOrDefault(AuthProperties.AUTH_TYPE, AuthProperties.AUTH_TYPE_OAUTH2);
        if (!type.equalsIgnoreCase(AuthProperties.AUTH_TYPE_OAUTH2)
                || Boolean.parseBoolean(properties.get("rest.sigv4-enabled"))) {
            return new None();
        }
        String credential = properties.getOrDefault(OAuth2Properties.CREDENTIAL, "");
        if (credential.isEmpty()) {
            return properties.containsKey(OAuth2Properties.TOKEN) ? new None() : option;
        }
        int colon = credential.indexOf(':');
        OAuth2 given = option instanceof OAuth2 client ? client : new OAuth2(null, "", null, null);
        return new OAuth2(
                colon < 0 ? given.clientId() : credential.substring(0, colon).strip(),
                credential.substring(colon + 1).strip(),
                given.scope(),
                given.serverUri());
    }

    boolean replacesAuthManager() {
        return !(credentials instanceof None);
    }

    /** The same credentials for Iceberg's auth managers, which a user's own FileIO needs in order to call the catalog. */
    Map<String, String> asIcebergProperties() {
        Map<String, String> properties = new HashMap<>();
        if (oauth2 != null) {
            properties.put(AuthProperties.AUTH_TYPE, AuthProperties.AUTH_TYPE_OAUTH2);
            properties.putAll(oauth2.asIcebergProperties());
        } else if (credentials instanceof Bearer bearer) {
            properties.put(AuthProperties.AUTH_TYPE, AuthProperties.AUTH_TYPE_OAUTH2);
            properties.put(OAuth2Properties.TOKEN, bearer.token());
        } else if (credentials instanceof SigV4 sigV4) {
            properties.put(AuthProperties.AUTH_TYPE, AuthProperties.AUTH_TYPE_SIGV4);
            properties.computeIfAbsent(SigV4Session.SIGNING_REGION, unused -> sigV4.region());
        }
        return properties;
    }

    AuthSession signerOr(AuthSession icebergSession) {
        return signer != null ? signer : icebergSession;
    }

    /** The bearer token for a request, or null if we add none. Throws {@link Failure}. */
    @Nullable
    String token() {
        if (oauth2 != null) {
            return oauth2.tokens.get();
        }
        return credentials instanceof Bearer bearer ? bearer.token() : null;
    }

    /** The catalog has refused the token, so the next request gets another, if there can be one. */
    void invalidateToken(String refused) {
        if (oauth2 != null) {
            oauth2.tokens.invalidate(refused);
        }
    }

    /** Returns a token in place of one that the catalog has refused, or null if there can be no other. */
    @Nullable
    String replaceToken(String refused) {
        invalidateToken(refused);
        try {
            return oauth2 == null ? null : token();
        } catch (Failure failure) {
            throw new Failure(failure.code, failure.reason, failure.origin, RequestOutcome.REFUSED);
        }
    }

    /**
     * A request could get no token or signature. Its cause is an {@link IcebergException}, so that it keeps its code when
     * it reaches the storage package from the remote signer.
     */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        /** What became of the request that needed the token: it was never sent, or was refused with an older token. */
        final RequestOutcome outcome;

        private final ErrorCode code;
        private final String reason;
        private final @Nullable Throwable origin;

        /** Neither the reason, which ends with the cure, nor the origin may hold a secret. */
        Failure(ErrorCode code, String reason, @Nullable Throwable origin) {
            this(code, reason, origin, RequestOutcome.NOT_AUTHENTICATED);
        }

        private Failure(ErrorCode code, String reason, @Nullable Throwable origin, RequestOutcome outcome) {
            super(reason, new IcebergException(code, "Cannot sign in: " + reason, origin));
            this.code = code;
            this.reason = reason;
            this.origin = origin;
            this.outcome = outcome;
        }

        IcebergException toException(String start) {
            return new IcebergException(code, start + reason, origin);
        }
    }
}
