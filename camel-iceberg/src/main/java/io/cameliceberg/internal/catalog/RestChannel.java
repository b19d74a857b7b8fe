package io.cameliceberg.internal.catalog;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.rest.BaseHTTPClient;
import org.apache.iceberg.rest.ErrorHandler;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.HTTPHeaders;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.ImmutableHTTPRequest;
import org.apache.iceberg.rest.ParserContext;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.auth.AuthSession;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.jspecify.annotations.Nullable;

/**
 * Wraps Iceberg's HTTP client for a REST catalog. Without it, the tests that are named here fail.
 *
 * <ul>
 *   <li>It adds our token, and resends a request once if the token is refused ({@code RestAuthenticationTest}).
 *   <li>It masks secrets in an error response before Iceberg can log it ({@code SecretsTest}).
 *   <li>It tells a gateway's 404 from the catalog's. To Iceberg both mean that the table is missing, and the table's
 *       rows would be dead-lettered ({@code UnclearAnswersTest}).
 * </ul>
 */
final class RestChannel extends BaseHTTPClient {
    /** The specification's status for a token that has expired. */
    private static final int AUTHENTICATION_TIMEOUT = 419;

    private static final ParserContext NO_CONTEXT = ParserContext.builder().build();

    private final RESTClient http;
    private final URI baseUri;
    private final CatalogAuthentication authentication;
    private final AtomicReference<RESTClient> lastUsed;

    private RestChannel(
            RESTClient http, URI baseUri, CatalogAuthentication authentication, AtomicReference<RESTClient> lastUsed) {
        this.http = http;
        this.baseUri = baseUri;
        this.authentication = authentication;
        this.lastUsed = lastUsed;
    }

    /**
     * Iceberg calls this twice: to ask for the server's configuration, and then with that among the properties.
     *
     * @param lastUsed always gets the channel with Iceberg's latest session, for the requests of the remote signer
     */
    static RESTClient open(
            CatalogFactory factory,
            Map<String, String> properties,
            CatalogAuthentication authentication,
            AtomicReference<RESTClient> lastUsed) {
        RESTClient http = newHttpClient(properties, factory.options.access().tls());
        URI baseUri = URI.create(Objects.requireNonNull(properties.get(CatalogProperties.URI)));
        RESTClient channel = new RestChannel(http, baseUri, authentication, lastUsed);
        lastUsed.set(channel.withAuthSession(AuthSession.EMPTY));
        return channel;
    }

    /** Iceberg's plain client, with the timeouts and headers of the properties. */
    static RESTClient newHttpClient(Map<String, String> properties, @Nullable TlsSettings tls) {
        return HTTPClient.builder(tls == null ? properties : tls.addTo(properties))
                .uri(properties.get(CatalogProperties.URI))
                .withHeaders(RESTUtil.configHeaders(properties))
                .withAuthSession(AuthSession.EMPTY)
                .build();
    }

    @Override
    public RESTClient withAuthSession(AuthSession session) {
        RESTClient channel = new RestChannel(
                http.withAuthSession(authentication.signerOr(session)), baseUri, authentication, lastUsed);
        if (session != AuthSession.EMPTY) {
            lastUsed.set(channel);
        }
        return channel;
    }

    @Override
    public void close() throws IOException {
        http.close();
    }

    @Override
    protected HTTPRequest buildRequest(
            HTTPRequest.HTTPMethod method,
            String path,
            @Nullable Map<String, String> query,
            @Nullable Map<String, String> headers,
            @Nullable Object body) {
        return ImmutableHTTPRequest.builder()
                .baseUri(baseUri)
                .method(method)
                .path(path)
                .queryParameters(Objects.requireNonNullElse(query, Map.of()))
                .headers(HTTPHeaders.of(Objects.requireNonNullElse(headers, Map.of())))
                .body(body)
                .build();
    }

    @Override
    protected <T extends RESTResponse> @Nullable T execute(
            HTTPRequest request, Class<T> type, Consumer<ErrorResponse> errors, Consumer<Map<String, String>> headers) {
        return execute(request, type, errors, headers, NO_CONTEXT);
    }

    @Override
    protected <T extends RESTResponse> @Nullable T execute(
            HTTPRequest request,
            Class<T> type,
            Consumer<ErrorResponse> errors,
            Consumer<Map<String, String>> responseHeaders,
            @Nullable ParserContext context) {
        Consumer<ErrorResponse> handler = errors instanceof ErrorHandler plain ? checking(request, plain) : errors;
        ParserContext parser = Objects.requireNonNullElse(context, NO_CONTEXT);
        String token = authentication.token();
        try {
            return send(request, token, type, handler, responseHeaders, parser);
        } catch (RESTException refusal) {
            boolean tokenRefused = refusal instanceof NotAuthorizedException
                    || RequestOutcome.clientErrorStatus(refusal) == AUTHENTICATION_TIMEOUT;
            String newToken = tokenRefused && token != null ? authentication.replaceToken(token) : null;
            if (newToken == null) {
                throw refusal;
            }
            return send(request, newToken, type, handler, responseHeaders, parser);
        }
    }

    /** The wrapped client's {@code execute} is protected, so the request is taken apart for its public methods. */
    private <T extends RESTResponse> @Nullable T send(
            HTTPRequest request,
            @Nullable String token,
            Class<T> type,
            Consumer<ErrorResponse> errors,
            Consumer<Map<String, String>> responseHeaders,
            ParserContext parser) {
        Map<String, String> headers = new HashMap<>();
        request.headers().entries().forEach(header -> headers.put(header.name(), header.value()));
        if (token != null) {
            headers.put("Authorization", "Bearer " + token);
        }
        String path = request.path();
        Map<String, String> query = request.queryParameters();
        if (request.body() instanceof Map<?, ?> fields) {
            Map<String, String> form = new HashMap<>();
            fields.forEach((name, value) -> form.put(name.toString(), value.toString()));
            return http.postForm(path, form, type, headers, errors);
        }
        return switch (request.method()) {
            case GET ->
                parser.isEmpty()
                        ? http.get(path, query, type, headers, errors, responseHeaders)
                        : http.get(path, query, type, headers, errors, parser);
            case POST -> http.post(path, (RESTRequest) request.body(), type, headers, errors, responseHeaders, parser);
            case DELETE -> http.delete(path, query, type, headers, errors);
            case HEAD -> {
                http.head(path, headers, errors);
                yield null;
            }
        };
    }

    private ErrorHandler checking(HTTPRequest request, ErrorHandler handler) {
        return new ErrorHandler() {
            @Override
            public ErrorResponse parseResponse(int status, String body) {
                return handler.parseResponse(status, authentication.secrets.mask(body));
            }

            @Override
            public void accept(ErrorResponse error) {
                // For a body that is empty or not a catalog's, Iceberg makes up an error with no type or with this one.
                if (error.code() == HttpURLConnection.HTTP_NOT_FOUND
                        && (error.type() == null || error.type().equals("RESTException"))
                        && request.method() != HTTPRequest.HTTPMethod.HEAD
                        && request.path().contains("/namespaces")) {
                    throw new GatewayNotFoundException();
                }
                handler.accept(error);
            }
        };
    }

    /** A 404 without a catalog's error in it. A gateway whose backend is away answers so for tables that exist. */
    static final class GatewayNotFoundException extends RESTException {
        private static final long serialVersionUID = 1L;

        GatewayNotFoundException() {
            super("The answer is 404, but it is not a catalog's: a gateway may have no route to it");
        }
    }
}
