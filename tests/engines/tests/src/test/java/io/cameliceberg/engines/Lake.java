package io.cameliceberg.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.cameliceberg.IcebergComponent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.camel.AsyncProducer;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.processor.state.MemoryStateRepository;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;

/** One warehouse, with the endpoint and the engines at work on it. It stays under {@code target} to be looked into. */
final class Lake implements AutoCloseable {
    private final Path warehouse;
    private final EngineProcess pyIceberg;
    private final EngineProcess spark;
    private final CamelContext camel = new DefaultCamelContext();
    private final ProducerTemplate template;
    private int tables;

    Lake() throws IOException {
        warehouse = Files.createTempDirectory(Path.of("target"), "lake").toAbsolutePath();
        pyIceberg = EngineProcess.pyIceberg(warehouse);
        spark = EngineProcess.spark(warehouse);
        camel.start();
        template = camel.createProducerTemplate();
        // So the endpoint makes the catalog and the namespace, whichever test comes first.
        append("shop.first", Map.of(), "{\"id\":1}");
    }

    /** A name that no other test uses. */
    String newTable() {
        return "shop.t" + ++tables;
    }

    /** Creates a table from these options and rows, and returns its name. */
    String create(Map<String, String> options, String json) {
        String table = newTable();
        append(table, options, json);
        return table;
    }

    /** Sends one exchange, with {@code schemaEvolution} on. */
    void append(String table, Map<String, String> options, String json) {
        template.sendBody(uri(table, options) + "&schemaEvolution=true", json.getBytes(UTF_8));
    }

    /** The same, for another way of writing. */
    void write(String operation, String table, Map<String, String> options, String json) {
        Map<String, String> all = new HashMap<>(options);
        all.put("operation", operation);
        append(table, all, json);
    }

    /** Has another component read these rows into a batch. Closing the result commits them. */
    AutoCloseable holdInOtherWriter(String operation, String table, Map<String, String> options, String json)
            throws Exception {
        CamelContext other = new DefaultCamelContext();
        other.start();
        Endpoint endpoint = other.getEndpoint(uri(table, options) + "&batchPeriod=1h&operation=" + operation);
        AsyncProducer producer = endpoint.createAsyncProducer();
        other.addService(producer);
        Exchange exchange = endpoint.createExchange();
        exchange.getIn().setBody(json.getBytes(UTF_8));
        CompletableFuture<Exchange> written = producer.processAsync(exchange);
        return () -> {
            try (other) {
                assertThat(written).isNotDone();
                other.getComponent("iceberg", IcebergComponent.class).flush();
                assertThat(written.join().getException()).isNull();
            }
        };
    }

    /** The reply of an operation that answers with a map. */
    Map<?, ?> run(String operation, String table) {
        return run(operation, table, Map.of());
    }

    Map<?, ?> run(String operation, String table, Map<String, String> options) {
        return template.requestBody(uri(table, options) + "&operation=" + operation, "", Map.class);
    }

    /** The rows of {@code operation=read}, spelt as the engines spell theirs. */
    List<JsonNode> read(String table, Map<String, String> options) {
        Exchange reply = template.request(uri(table, options) + "&operation=read", exchange -> {});
        if (reply.getException() != null) {
            throw new AssertionError("Cannot read " + table, reply.getException());
        }
        TableMetadata metadata = metadata(table);
        Schema schema = options.containsKey("snapshotId")
                ? metadata.schemasById()
                        .get(metadata.snapshot(Long.parseLong(options.get("snapshotId")))
                                .schemaId())
                : metadata.schema();
        List<?> rows = reply.getMessage().getBody(List.class);
        return rows.stream().map(row -> ReadValues.of(row, schema.asStruct())).toList();
    }

    /**
     * What {@code onChange=emit} gives after the table's first snapshot, by snapshot id and in order. The last snapshot must
     * change one row, whose arrival shows that all have come.
     */
    Map<Long, List<JsonNode>> changes(String table) throws Exception {
        TableMetadata metadata = metadata(table);
        MemoryStateRepository positions = new MemoryStateRepository();
        positions.setState(
                "iceberg/feed/" + table + "/main",
                "{\"version\":1,\"snapshot\":" + metadata.snapshots().get(0).snapshotId() + "}");
        Map<Long, List<JsonNode>> changes = new ConcurrentHashMap<>();
        CompletableFuture<Map<Long, List<JsonNode>>> all = new CompletableFuture<>();
        Processor collector = exchange -> {
            long snapshot = exchange.getIn().getHeader("CamelIcebergSnapshotId", Long.class);
            for (Object row : exchange.getIn().getBody(List.class)) {
                Map<?, ?> columns = new LinkedHashMap<>((Map<?, ?>) row);
                String type = (String) columns.remove("_change_type");
                ObjectNode change =
                        (ObjectNode) ReadValues.of(columns, metadata.schema().asStruct());
                change.put("_change_type", type);
                changes.computeIfAbsent(snapshot, any -> new ArrayList<>()).add(change);
            }
            if (snapshot == metadata.currentSnapshot().snapshotId()) {
                all.complete(changes);
            }
        };
        try (CamelContext tail = new DefaultCamelContext()) {
            tail.getRegistry().bind("positions", positions);
            RouteBuilder.addRoutes(tail, routes -> {
                routes.onException(Exception.class)
                        .process(failed -> all.completeExceptionally(
                                failed.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class)));
                routes.from(uri(table, Map.of())
                                + "&onChange=emit&stateRepository=#positions&initialDelay=0&bridgeErrorHandler=true")
                        .routeId("feed")
                        .process(collector);
            });
            tail.start();
            return all.get(1, TimeUnit.MINUTES);
        }
    }

    TableMetadata metadata(String table) {
        String file = (String) run("describe", table).get("metadataFile");
        return TableMetadataParser.read(org.apache.iceberg.Files.localInput(file.replaceFirst("^file:/+", "/")));
    }

    /** From the summary of the current snapshot. */
    long total(String table, String what) {
        return Long.parseLong(metadata(table).currentSnapshot().summary().get("total-" + what));
    }

    private String uri(String table, Map<String, String> options) {
        StringBuilder uri =
                new StringBuilder("iceberg:" + table + "?warehouse=RAW{" + warehouse + "}&catalogName=lake");
        options.forEach((name, value) -> uri.append("&" + name + "=RAW{" + value + "}"));
        return uri.toString();
    }

    /** Runs a function of {@code pyiceberg_steps.py}, and returns what PyIceberg then reads. */
    Scan python(String step, String table) {
        return pyIceberg.ask(Map.of("step", step, "table", table, "filter", "true"));
    }

    /** The filter must be in the syntax that Spark's SQL and PyIceberg share. */
    Scan scan(Engine engine, String table, String filter) {
        return switch (engine) {
            case PYICEBERG -> pyIceberg.ask(Map.of("table", table, "filter", filter));
            case SPARK -> sql("select * from " + table + " where " + filter);
        };
    }

    Scan scan(Engine engine, String table, long snapshotId, String filter) {
        return switch (engine) {
            case PYICEBERG -> pyIceberg.ask(Map.of("table", table, "filter", filter, "snapshot", "" + snapshotId));
            case SPARK -> sql("select * from " + table + " version as of " + snapshotId + " where " + filter);
        };
    }

    Scan scan(Engine engine, String table) {
        return scan(engine, table, "true");
    }

    Scan sql(String statement) {
        return spark.ask(Map.of("sql", statement));
    }

    /** Runs statements that each end a line with a semicolon, and that name the table as {@code $t}. */
    void sql(String table, String statements) {
        List.of(statements.strip().split(";\n")).forEach(statement -> sql(statement.replace("$t", table)));
    }

    void assertHolds(Engine engine, String table, String json) {
        assertThat(scan(engine, table).rows()).as(engine.name()).containsExactlyInAnyOrderElementsOf(Rows.parse(json));
    }

    void assertHolds(String table, String json) {
        inEachEngine(engine -> assertHolds(engine, table, json));
    }

    /** Goes on after one engine has failed, since it tells much whether the other agrees. */
    static void inEachEngine(Consumer<Engine> check) {
        assertAll(Stream.of(Engine.values()).map(engine -> () -> check.accept(engine)));
    }

    @Override
    public void close() throws Exception {
        try (pyIceberg;
                spark) {
            camel.close();
        }
    }
}
