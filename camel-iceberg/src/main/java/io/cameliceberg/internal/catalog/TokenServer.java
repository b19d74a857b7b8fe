package io.cameliceberg.internal.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.JsonProcessingException;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.storage.CredentialCache;
import java.io.Closeable;
import java.io.IOException;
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

/** Access tokens by OAuth2's client credentials flow. Iceberg's own session gives up for good after an outage. */
final class TokenServer implements Closeable {
    private static final Duration LONGEST_USE = Duration.ofHours(1);
    private static final int MAX_ANSWER_LENGTH = 300;

    private final RESTClient http;
    private final String uri;
    private final Map<String, String> form = new HashMap<>();
    private final Secrets secrets;
    private final CredentialCache<String> tokens =
            new CredentialCache<>(this::fetch, LONGEST_USE, System::currentTimeMillis);

    /** Iceberg's properties for the flow win over the options. */
    TokenServer(
            CatalogCredentials.OAuth2 client,
            Map<String, String> properties,
            @Nullable TlsSettings tls,
            Secrets secrets) {
        this.secrets = secrets;
        this.uri = RESTUtil.resolveEndpoint(
                properties.get(CatalogProperties.URI),
                properties.getOrDefault(
                        OAuth2Properties.OAUTH2_SERVER_URI,
                        Objects.requireNonNullElse(client.serverUri(), ResourcePaths.tokens())));
        form.put("grant_type", "client_credentials");
        form.put("client_secret", client.clientSecret());
        if (client.clientId() != null) {
            form.put("client_id", client.clientId());
        }
        form.putAll(OAuth2Util.buildOptionalParam(
                properties, Objects.requireNonNullElse(client.scope(), OAuth2Properties.CATALOG_SCOPE)));
        this.http = HttpClients.open(properties, tls);
    }

    /** Throws {@link SignInFailure}. */
    String token() {
        return tokens.get();
    }

    Map<String, String> asProperties() {
        return Map.of(OAuth2Properties.OAUTH2_SERVER_URI, uri, OAuth2Properties.SCOPE, form.getOrDefault("scope", ""));
    }

    void reject(String token) {
        tokens.reject(token);
    }

    @Override
    public void close() throws IOException {
        http.close();
    }

    private CredentialCache.Issued<String> fetch() {
        Token answer;
        try {
            answer = http.postForm(uri, form, Token.class, Map.of(), new Refusals());
        } catch (RESTException | IllegalStateException e) {
            // A parser's message may quote the token.
            throw e.getCause() instanceof JsonProcessingException ? noToken() : unreachable(e);
        }
        String token = answer == null ? null : answer.token();
        if (answer == null || token == null || token.isEmpty()) {
            throw noToken();
        }
        secrets.remember(token);
        long seconds = Math.min(Objects.requireNonNullElse(answer.seconds(), 0L), Integer.MAX_VALUE);
        return new CredentialCache.Issued<>(token, seconds > 0 ? Duration.ofSeconds(seconds) : null);
    }

    private SignInFailure noToken() {
        return failure(ErrorCode.INVALID_OPTION, "answers with no access_token. Check oauth2ServerUri.", null);
    }

    private SignInFailure unreachable(RuntimeException e) {
        Diagnosis known = Diagnosis.ofTls(Causes.of(e));
        Diagnosis diagnosis = known != null
                ? known
                : new Diagnosis(ErrorCode.CATALOG_UNAVAILABLE, "Check that it is up, and oauth2ServerUri.");
        return failure(
                diagnosis.code(),
                "cannot be reached: " + Causes.of(e).reason(secrets) + ". " + diagnosis.cure(),
                secrets.appearIn(e) ? null : e);
    }

    private SignInFailure failure(ErrorCode code, String what, @Nullable Throwable origin) {
        return new SignInFailure(code, "the token server at " + uri.replaceFirst("\\?.*", "") + " " + what, origin);
    }

    /** More lenient than Iceberg's: some servers give no type, or the lifetime as text. */
    record Token(
            @JsonProperty("access_token") @Nullable String token,
            @JsonProperty("expires_in") @Nullable Long seconds) implements RESTResponse {
        @Override
        public void validate() {}
    }

    private final class Refusals extends ErrorHandler {
        @Override
        public ErrorResponse parseResponse(int code, String body) {
            return ErrorResponse.builder().responseCode(code).withMessage(body).build();
        }

        /** Servers differ on the status for a wrong secret: 400, 401 and 403 are all in use. */
        @Override
        public void accept(ErrorResponse error) {
            int status = error.code();
            String body = secrets.hide(String.valueOf(error.message())).replaceAll("\\s+", " ");
            String said = "answers " + status + " (" + Causes.shortened(body, MAX_ANSWER_LENGTH) + "). ";
            if ((status >= 500 && status != 501) || status == 408 || status == 429) {
                throw failure(ErrorCode.CATALOG_UNAVAILABLE, said + "Check that it is up.", null);
            }
            if (body.contains("invalid_scope")) {
                throw failure(
                        ErrorCode.ACCESS_DENIED, said + "Check oauth2Scope, now " + form.get("scope") + ".", null);
            }
            throw status == 400 || status == 401 || status == 403
                    ? failure(ErrorCode.ACCESS_DENIED, said + "Check oauth2ClientId and oauth2ClientSecret.", null)
                    : failure(ErrorCode.INVALID_OPTION, said + "Set oauth2ServerUri to its token endpoint.", null);
        }
    }
}
