package io.cameliceberg.internal.catalog;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.rest.BaseHTTPClient;
import org.apache.iceberg.rest.ErrorHandler;
import org.apache.iceberg.rest.HTTPHeaders;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.ImmutableHTTPRequest;
import org.apache.iceberg.rest.ParserContext;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.auth.AuthSession;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.jspecify.annotations.Nullable;

/**
 * The way of every request to a REST catalog. It adds the token, sends the request again with a new one if that is
 * refused, takes secrets out of refusals before the library can log them, and tells a gateway's 404 from the catalog's.
 */
final class RestChannel extends BaseHTTPClient {
    /** The specification's status for a token that has expired. */
    private static final int AUTHENTICATION_TIMEOUT = 419;

    private static final ParserContext PLAIN = ParserContext.builder().build();

    private final RESTClient http;
    private final URI base;
    private final Authentication authentication;

    RestChannel(RESTClient http, URI base, Authentication authentication) {
        this.http = http;
        this.base = base;
        this.authentication = authentication;
    }

    @Override
    public RESTClient withAuthSession(AuthSession session) {
        return new RestChannel(http.withAuthSession(authentication.sessionOr(session)), base, authentication);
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
                .baseUri(base)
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
        return execute(request, type, errors, headers, PLAIN);
    }

    @Override
    protected <T extends RESTResponse> @Nullable T execute(
            HTTPRequest request,
            Class<T> type,
            Consumer<ErrorResponse> errors,
            Consumer<Map<String, String>> headers,
            @Nullable ParserContext parser) {
        Call<T> call =
                new Call<>(request, type, checked(request, errors), headers, Objects.requireNonNullElse(parser, PLAIN));
        String token = authentication.token();
        try {
            return send(call, token);
        } catch (RESTException refusal) {
            boolean aboutToken = refusal instanceof NotAuthorizedException
                    || RequestOutcome.clientError(refusal) == AUTHENTICATION_TIMEOUT;
            String next = aboutToken && token != null ? authentication.tokenAfter(token) : null;
            if (next == null) {
                throw refusal;
            }
            return send(call, next);
        }
    }

    private record Call<T>(
            HTTPRequest request,
            Class<T> type,
            Consumer<ErrorResponse> errors,
            Consumer<Map<String, String>> answerHeaders,
            ParserContext parser) {}

    private <T extends RESTResponse> @Nullable T send(Call<T> call, @Nullable String token) {
        Map<String, String> headers = new HashMap<>();
        call.request().headers().entries().forEach(header -> headers.put(header.name(), header.value()));
        if (token != null) {
            headers.put("Authorization", "Bearer " + token);
        }
        String path = call.request().path();
        Map<String, String> query = call.request().queryParameters();
        return switch (call.request().method()) {
            case GET ->
                call.parser().isEmpty()
                        ? http.get(path, query, call.type(), headers, call.errors(), call.answerHeaders())
                        : http.get(path, query, call.type(), headers, call.errors(), call.parser());
            case POST -> post(call, headers);
            case DELETE -> http.delete(path, query, call.type(), headers, call.errors());
            case HEAD -> {
                http.head(path, headers, call.errors());
                yield null;
            }
        };
    }

    private <T extends RESTResponse> T post(Call<T> call, Map<String, String> headers) {
        String path = call.request().path();
        if (call.request().body() instanceof Map<?, ?> fields) {
            Map<String, String> form = new HashMap<>();
            fields.forEach((name, value) -> form.put(name.toString(), value.toString()));
            return http.postForm(path, form, call.type(), headers, call.errors());
        }
        RESTRequest body = (RESTRequest) call.request().body();
        return http.post(path, body, call.type(), headers, call.errors(), call.answerHeaders(), call.parser());
    }

    private Consumer<ErrorResponse> checked(HTTPRequest request, Consumer<ErrorResponse> errors) {
        if (!(errors instanceof ErrorHandler handler)) {
            return errors;
        }
        return new ErrorHandler() {
            @Override
            public ErrorResponse parseResponse(int status, String body) {
                return handler.parseResponse(status, authentication.secrets().hide(body));
            }

            @Override
            public void accept(ErrorResponse error) {
                if (isBareNotFound(request, error)) {
                    throw new BareNotFound();
                }
                handler.accept(error);
            }
        };
    }

    /** Where the body is empty or in another form, the library makes up an error, with no type or with this one. */
    private static boolean isBareNotFound(HTTPRequest request, ErrorResponse error) {
        return error.code() == HttpURLConnection.HTTP_NOT_FOUND
                && (error.type() == null || error.type().equals("RESTException"))
                && request.method() != HTTPRequest.HTTPMethod.HEAD
                && request.path().contains("/namespaces");
    }
}
