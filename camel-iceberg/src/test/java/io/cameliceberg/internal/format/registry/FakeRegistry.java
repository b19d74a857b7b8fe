package io.cameliceberg.internal.format.registry;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;

/** The two look-ups of Confluent's REST API, on the loopback address. Every version counts as soft-deleted. */
public final class FakeRegistry implements AutoCloseable {
    /** As a failure: sends the headers of an answer, and never its body. */
    static final int STALL = -1;

    final List<String> requests = new CopyOnWriteArrayList<>();
    /** The statuses of the next answers. */
    final Queue<Integer> failures = new ConcurrentLinkedQueue<>();

    volatile String requiredAuthorization;
    volatile Headers lastHeaders;
    volatile boolean serializes = true;

    private final Map<String, ObjectNode> schemas = new ConcurrentHashMap<>();
    private final HttpServer server;
    private int lastId = 300;

    public FakeRegistry() throws IOException {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", this::answer);
        server.start();
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** Registers a schema, and returns its id. Each reference is the name of a {@link #subject}. */
    public int register(String type, String schema, String... references) {
        schemas.put("/schemas/ids/" + ++lastId, entry(type, schema, references));
        return lastId;
    }

    /** Registers a schema in a context, whose ids are its own. Only a request for its subject finds it. */
    public void registerIn(String context, String subject, int id, String schema, String... references) {
        ObjectNode entry = entry("AVRO", schema, references).put("subject", ":" + context + ":" + subject);
        schemas.put("/schemas/ids/" + id + "?subject=" + subject, entry);
    }

    void subject(String name, String type, String schema, String... references) {
        schemas.put("/subjects/" + name + "/versions/2", entry(type, schema, references));
    }

    private static ObjectNode entry(String type, String schema, String... references) {
        ObjectNode entry = JsonNodeFactory.instance.objectNode().put("schema", schema);
        if (!type.equals("AVRO")) {
            entry.put("schemaType", type);
        }
        for (String name : references) {
            entry.withArray("references")
                    .addObject()
                    .put("name", name)
                    .put("subject", name)
                    .put("version", 2);
        }
        return entry;
    }

    public static byte[] frame(int id, byte[]... parts) {
        int length = List.of(parts).stream().mapToInt(part -> part.length).sum();
        ByteBuffer value = ByteBuffer.allocate(5 + length).put((byte) 0).putInt(id);
        List.of(parts).forEach(value::put);
        return value.array();
    }

    public static byte[] frame(int id, String json) {
        return frame(id, json.getBytes(StandardCharsets.UTF_8));
    }

    private void answer(HttpExchange call) throws IOException {
        requests.add(call.getRequestURI().toString());
        String authorization = call.getRequestHeaders().getFirst("Authorization");
        String path = call.getRequestURI().getPath();
        String query = String.valueOf(call.getRequestURI().getQuery());
        int segments = call.getRequestURI().getRawPath().split("/").length;
        boolean byId = path.startsWith("/schemas/ids/");
        ObjectNode schema = schemas.getOrDefault(path + "?" + query, schemas.get(path));
        lastHeaders = call.getRequestHeaders();
        Integer failure = failures.poll();
        if (failure != null && failure == STALL) {
            call.sendResponseHeaders(200, 100);
            call.getResponseBody().flush();
        } else if (failure != null) {
            send(call, failure, "{\"error_code\":" + failure + "01}");
        } else if (requiredAuthorization != null && !requiredAuthorization.equals(authorization)) {
            send(call, 401, "{\"error_code\":401,\"message\":\"Refused " + authorization + "\"}");
        } else if (!byId && !(path.startsWith("/subjects/") && segments == 5)) {
            send(call, 404, "{\"error_code\":404}");
        } else if (schema == null || !(byId || query.contains("deleted=true"))) {
            send(call, 404, "{\"error_code\":" + (byId ? 40403 : 40401) + "}");
        } else if (schema.path("schemaType").asText().equals("PROTOBUF")
                && !(serializes && query.contains("format=serialized"))) {
            send(
                    call,
                    200,
                    schema.deepCopy().put("schema", "syntax = \"proto3\";").toString());
        } else {
            send(call, 200, schema.toString());
        }
    }

    private static void send(HttpExchange call, int status, String json) throws IOException {
        byte[] body = json.getBytes(StandardCharsets.UTF_8);
        call.getResponseHeaders().add("Content-Type", "application/vnd.schemaregistry.v1+json");
        // On a connection that is kept, each answer would wait 40 ms for a delayed acknowledgement.
        call.getResponseHeaders().add("Connection", "close");
        call.sendResponseHeaders(status, body.length);
        call.getResponseBody().write(body);
        call.close();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
