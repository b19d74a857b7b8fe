package io.cameliceberg.internal.format.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.iceberg.util.Tasks;
import org.jspecify.annotations.Nullable;

/** Sends a request, with retries, and gives each failure its code. No error quotes an answer: it may echo a secret. */
final class RegistryHttp {
    private static final int MIN_ATTEMPTS = 3;
    private static final long PAUSE_MILLIS = 100;
    /** No such subject, version or schema. A 404 without one of these is from a wrong URL, and says nothing of ids. */
    private static final Set<Integer> NOT_FOUND = Set.of(40401, 40402, 40403);

    private static final ObjectMapper JSON = new ObjectMapper();

    /** Made on first need, and shared because it cannot be closed. It follows no redirect, so credentials stay put. */
    private static final class Shared {
        static final HttpClient CLIENT =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    }

    private final RegistryOptions options;
    private final String errorPrefix;

    RegistryHttp(RegistryOptions options, String errorPrefix) {
        this.options = options;
        this.errorPrefix = errorPrefix;
    }

    /** The answer that holds a schema; empty if the registry says that it has none there. */
    Optional<JsonNode> get(String path) {
        List<String> nodes = options.urls();
        AtomicInteger attempts = new AtomicInteger();
        AtomicReference<@Nullable JsonNode> schema = new AtomicReference<>();
        try {
            Tasks.foreach(path)
                    .retry(Math.max(MIN_ATTEMPTS, nodes.size()) - 1)
                    .exponentialBackoff(PAUSE_MILLIS, 2 * PAUSE_MILLIS, Long.MAX_VALUE, 2)
                    .shouldRetryTest(e -> e instanceof IcebergException coded && coded.retryable())
                    .run(
                            unused -> {
                                String node = nodes.get(attempts.getAndIncrement() % nodes.size());
                                schema.set(read(node, send(node, path)));
                            },
                            InterruptedException.class);
        } catch (InterruptedException | RuntimeException e) {
            // After an interrupt, in a request or in a pause, Tasks has set the thread's flag again.
            if (e instanceof RuntimeException failure && !Thread.currentThread().isInterrupted()) {
                throw failure;
            }
            throw failure(ErrorCode.REGISTRY_UNAVAILABLE, options.toString(), "had not answered at an interrupt.", e);
        }
        return Optional.ofNullable(schema.get());
    }

    private HttpResponse<byte[]> send(String node, String path) throws InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(node + path))
                .header("Accept", "application/vnd.schemaregistry.v1+json, application/json");
        options.headers().forEach(request::setHeader);
        // A request's own timeout ends with the headers, so a stalled body would hang.
        Future<HttpResponse<byte[]>> answer =
                Shared.CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray());
        long millis = options.timeout().toMillis();
        try {
            return answer.get(millis, TimeUnit.MILLISECONDS);
        } catch (TimeoutException late) {
            throw failure(ErrorCode.REGISTRY_UNAVAILABLE, node, "did not answer within " + millis + " ms.", null);
        } catch (ExecutionException failed) {
            throw failure(
                    ErrorCode.REGISTRY_UNAVAILABLE, node, "cannot be reached: " + failed.getCause(), failed.getCause());
        } finally {
            answer.cancel(true);
        }
    }

    private @Nullable JsonNode read(String node, HttpResponse<byte[]> answer) {
        int status = answer.statusCode();
        JsonNode body = parse(answer.body());
        if (status == 200 && body.path("schema").isTextual()) {
            return body;
        } else if (status == 404 && NOT_FOUND.contains(body.path("error_code").asInt())) {
            return null;
        }
        String answered = "answered " + status;
        if (status == 401 || status == 403) {
            String remedy =
                    ". Check schemaRegistryUsername and schemaRegistryPassword, or schemaRegistryToken and schemaRegistryHeader.*.";
            throw failure(ErrorCode.ACCESS_DENIED, node, answered + remedy, null);
        } else if (status == 200 || status == 408 || status == 429 || status >= 500) {
            throw failure(ErrorCode.REGISTRY_UNAVAILABLE, node, answered + " and gave no schema.", null);
        }
        throw failure(
                ErrorCode.INVALID_OPTION, node, answered + ", which no registry does. Check schemaRegistryUrl.", null);
    }

    private static JsonNode parse(byte[] body) {
        try {
            return JSON.readTree(body);
        } catch (IOException notJson) {
            return MissingNode.getInstance();
        }
    }

    private IcebergException failure(ErrorCode code, String node, String what, @Nullable Throwable cause) {
        return new IcebergException(code, errorPrefix + "the registry at " + node + " " + what, cause);
    }
}
