package io.cameliceberg.internal.format.registry;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.LocalFileIO;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A route from {@code direct:in} to a table of the embedded catalog, which Iceberg's own reader reads back. */
abstract class RegistryRoute {
    static final String LETTERS = "&deadLetterUri=direct:letters";

    final List<Message> letters = new CopyOnWriteArrayList<>();
    final CamelContext camel = new DefaultCamelContext();
    FakeRegistry registry;

    @TempDir
    Path warehouse;

    private ProducerTemplate template;

    @BeforeEach
    void startRegistry() throws IOException {
        registry = new FakeRegistry();
    }

    @AfterEach
    void stop() {
        camel.stop();
        registry.close();
    }

    void start(String options) throws Exception {
        start(registry.url(), options);
    }

    void start(String url, String options) throws Exception {
        RouteBuilder.addRoutes(camel, routes -> {
            routes.from("direct:in").to(uri("schemaRegistryUrl=" + url + "&" + options));
            routes.from("direct:letters").process(letter -> letters.add(letter.getMessage()));
        });
        camel.start();
        template = camel.createProducerTemplate();
    }

    String uri(String options) {
        return "iceberg:shop.orders?warehouse=" + warehouse + "&" + options;
    }

    void send(Object body) {
        IcebergException failure = failureOf(body);
        if (failure != null) {
            throw failure;
        }
    }

    IcebergException failureOf(Object body) {
        Exchange sent =
                template.send("direct:in", exchange -> exchange.getMessage().setBody(body));
        return (IcebergException) sent.getException();
    }

    /** Each column as {@code name type}. */
    List<String> columns() {
        try (JdbcCatalog catalog = catalog()) {
            return columns(table(catalog).schema().asStruct());
        }
    }

    private static List<String> columns(Types.StructType struct) {
        return struct.fields().stream()
                .map(field -> field.name() + " " + describe(field.type()))
                .toList();
    }

    private static String describe(Type type) {
        if (type.isStructType()) {
            return "struct<" + String.join(", ", columns(type.asStructType())) + ">";
        }
        return type.isNestedType()
                ? type.asNestedType().fields().stream()
                        .map(field -> describe(field.type()))
                        .collect(Collectors.joining(", ", type.isListType() ? "list<" : "map<", ">"))
                : type.toString();
    }

    /** The rows, with each struct as a map of its fields that are not null. */
    List<Map<String, Object>> rows() throws IOException {
        List<Map<String, Object>> rows = new ArrayList<>();
        try (JdbcCatalog catalog = catalog();
                CloseableIterable<Record> records =
                        IcebergGenerics.read(table(catalog)).build()) {
            records.forEach(record -> rows.add(fields(record)));
        }
        return rows;
    }

    private static Map<String, Object> fields(Record record) {
        Map<String, Object> fields = new LinkedHashMap<>();
        for (Types.NestedField field : record.struct().fields()) {
            fields.compute(field.name(), (name, none) -> plain(record.getField(name)));
        }
        return fields;
    }

    private static Object plain(Object value) {
        if (value instanceof List<?> list) {
            return list.stream().map(RegistryRoute::plain).toList();
        }
        return value instanceof Record record ? fields(record) : value;
    }

    private static Table table(JdbcCatalog catalog) {
        return catalog.loadTable(TableIdentifier.of("shop", "orders"));
    }

    private JdbcCatalog catalog() {
        JdbcCatalog catalog = new JdbcCatalog();
        catalog.initialize(
                "default",
                Map.of(
                        "uri", "jdbc:sqlite:" + warehouse.resolve("catalog.db"),
                        "warehouse", warehouse.toString(),
                        "io-impl", LocalFileIO.class.getName()));
        return catalog;
    }
}
