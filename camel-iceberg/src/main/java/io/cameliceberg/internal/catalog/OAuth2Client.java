package io.cameliceberg.internal.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.JsonProcessingException;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials;
import io.cameliceberg.internal.storage.CredentialCache;
import io.cameliceberg.internal.storage.LibraryFailure;
import io.cameliceberg.internal.storage.LibraryFailure.Diagnosis;
import io.cameliceberg.internal.storage.Secrets;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.rest.ErrorHandler;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.ResourcePaths;
import org.apache.iceberg.rest.auth.OAuth2Properties;
import org.apache.iceberg.rest.auth.OAuth2Util;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.jspecify.annotations.Nullable;

/**
 * Fetches access tokens by OAuth2's client credentials flow.
 *
 * <p>It replaces Iceberg's {@code OAuth2Manager}, on which {@code RestAuthenticationTest} fails. That class goes on
 * sending a token that has expired or was revoked, refuses a response that has no {@code token_type}, and cuts a client
 * id such as {@code urn:app} at its colon.
 */
final class OAuth2Client {
    /** Its {@code get} throws {@link CatalogAuthentication.Failure}. */
    final CredentialCache<String> tokens;

    private final CatalogCredentials.OAuth2 client;
    private final RESTClient http;
    private final String uri;
    private final Map<String, String> form = new HashMap<>();
    private final Secrets secrets;

    /** Iceberg's properties for the flow win over the options. */
    OAuth2Client(CatalogCredentials.OAuth2 client, Map<String, String> properties, CatalogFactory factory) {
        this.client = client;
        this.secrets = factory.secrets;
        String path = Objects.requireNonNullElse(client.serverUri(), ResourcePaths.tokens());
        this.uri = RESTUtil.resolveEndpoint(
                properties.get(CatalogProperties.URI),
                properties.getOrDefault(OAuth2Properties.OAUTH2_SERVER_URI, path));
        form.put("grant_type", "client_credentials");
        form.put("client_secret", client.clientSecret());
        form.computeIfAbsent("client_id", unused -> client.clientId());
        form.putAll(OAuth2Util.buildOptionalParam(
                properties, Objects.requireNonNullElse(client.scope(), OAuth2Properties.CATALOG_SCOPE)));
        this.http =
                RestChannel.newHttpClient(properties, factory.options.access().tls());
        factory.resources.addCloseable(http);
        this.tokens = new CredentialCache<>(this::fetchToken, factory.clock);
    }

    Map<String, String> asIcebergProperties() {
        return Map.of(
                OAuth2Properties.CREDENTIAL,
                (client.clientId() == null ? "" : client.clientId() + ":") + client.clientSecret(),
                OAuth2Properties.OAUTH2_SERVER_URI,
                uri,
                OAuth2Properties.SCOPE,
                form.getOrDefault("scope", ""));
    }

    private CredentialCache.Issued<String> fetchToken() {
        TokenResponse response = null;
        try {
            response = http.postForm(uri, form, TokenResponse.class, Map.of(), new TokenErrorHandler());
        } catch (RESTException | IllegalStateException e) {
            // A parser's failure counts as a response with no token. Its message is dropped, since it may quote one.
            if (!(e.getCause() instanceof JsonProcessingException)) {
                throw unreachable(e);
            }
        }
        String token = response == null ? null : response.token();
        if (response == null || token == null || token.isEmpty()) {
            throw failure(ErrorCode.INVALID_OPTION, "answers with no access_token. Check oauth2ServerUri.", null);
        }
        secrets.remember(token);
        long seconds = Math.min(Objects.requireNonNullElse(response.seconds(), 0L), Integer.MAX_VALUE);
        return new CredentialCache.Issued<>(token, seconds > 0 ? Duration.ofSeconds(seconds) : null);
    }

    private RuntimeException unreachable(RuntimeException thrown) {
        LibraryFailure cause = new LibraryFailure(thrown, secrets);
        Diagnosis diagnosis = Objects.requireNonNullElse(
                CatalogErrors.diagnoseTls(cause),
                new Diagnosis(ErrorCode.CATALOG_UNAVAILABLE, "Check that it is up, and oauth2ServerUri."));
        return failure(
                diagnosis.code(),
                "cannot be reached: " + cause.reason() + ". " + diagnosis.cure(),
                secrets.ifSafeToLog(thrown));
    }

    private RuntimeException failure(ErrorCode code, String what, @Nullable Throwable origin) {
        return new CatalogAuthentication.Failure(
                code, "the token server at " + uri.replaceFirst("\\?.*", "") + " " + what, origin);
    }

    /** Some servers give no token type, or give the lifetime as text. */
    record TokenResponse(
            @JsonProperty("access_token") @Nullable String token,
            @JsonProperty("expires_in") @Nullable Long seconds) implements RESTResponse {
        @Override
        public void validate() {}
    }

    private final class TokenErrorHandler extends ErrorHandler {
        @Override
        public ErrorResponse parseResponse(int status, String body) {
            return ErrorResponse.builder()
                    .responseCode(status)
                    .withMessage(body)
                    .build();
        }

        @Override
        public void accept(ErrorResponse error) {
            int status = error.code();
            String body = secrets.mask(String.valueOf(error.message()));
            String answer = "answers " + status + " (" + LibraryFailure.oneLine(body) + "). ";
            if ((status >= 500 && status != 501) || status == 408 || status == 429) {
                throw failure(ErrorCode.CATALOG_UNAVAILABLE, answer + "Check that it is up.", null);
            }
            if (body.contains("invalid_scope")) {
                throw failure(
                        ErrorCode.ACCESS_DENIED, answer + "Check oauth2Scope, now " + form.get("scope") + ".", null);
            }
            // Servers answer a wrong secret with any of these three.
            throw status == 400 || status == 401 || status == 403
                    ? failure(ErrorCode.ACCESS_DENIED, answer + "Check oauth2ClientId and oauth2ClientSecret.", null)
                    : failure(ErrorCode.INVALID_OPTION, answer + "Set oauth2ServerUri to its token endpoint.", null);
        }
    }
}
