package io.cameliceberg.servers;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** An HTTP server on 127.0.0.1, for the parts of a cloud that no emulator has. */
final class FakeService implements AutoCloseable {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final Set<String> NOT_PASSED_ON = Set.of(
            "host", "connection", "content-length", "content-range", "transfer-encoding", "expect", "authorization");

    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    FakeService(HttpHandler handler) {
        this(plain(), handler);
    }

    FakeService(HttpServer unbound, HttpHandler handler) {
        server = unbound;
        try {
            server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.createContext("/", call -> {
            try (call) {
                handler.handle(call);
            }
        });
        server.setExecutor(threads);
        server.start();
    }

    private static HttpServer plain() {
        try {
            return HttpServer.create();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    int port() {
        return server.getAddress().getPort();
    }

    String uri() {
        return "http://127.0.0.1:" + port();
    }

    /** @param json with single quotes in place of double ones */
    static void answer(HttpExchange call, int status, String json) throws IOException {
        call.getResponseHeaders().set("Content-Type", "application/json");
        answer(call, status, json.replace('\'', '"').getBytes(StandardCharsets.UTF_8));
    }

    private static void answer(HttpExchange call, int status, byte[] body) throws IOException {
        call.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        call.getResponseBody().write(body);
    }

    /** Answers as the server at the URI does to the same request, less its credentials and with this body. */
    static void passOn(HttpExchange call, String uri, byte[] body) throws IOException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(uri))
                .method(call.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
        call.getRequestHeaders().forEach((name, values) -> {
            if (!NOT_PASSED_ON.contains(name.toLowerCase(Locale.ROOT))) {
                request.header(name, values.get(0));
            }
        });
        HttpResponse<byte[]> response = CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray())
                .join();
        // Unlike put, putAll leaves the names in lower case, where nothing finds them.
        response.headers().map().forEach(call.getResponseHeaders()::put);
        call.getResponseHeaders().remove("Transfer-Encoding");
        // The client must come back the way it came.
        String host = call.getRequestHeaders().getFirst("Host");
        response.headers()
                .firstValue("Location")
                .ifPresent(to -> call.getResponseHeaders().set("Location", to.replaceFirst("//[^/]+", "//" + host)));
        answer(call, response.statusCode(), response.body());
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
