package io.cameliceberg.compatibility;

import static org.apache.camel.builder.Builder.constant;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.IcebergComponent;
import io.cameliceberg.testing.SerializingRepository;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.spi.AggregationRepository;
import org.apache.camel.support.processor.state.FileStateRepository;

/** A user's program that stores data of every kind. It runs on a release's class path, and its routes also on today's. */
final class ReleasedWriter {
    static final String KEYED = "iceberg:shop.keyed?autoCreate=true&idempotencyKey=${header.key}";
    static final String CHECKED = "iceberg:shop.checked?autoCreate=true&columns=id long&deadLetterTable=shop.rejected";
    static final String SOURCE = "iceberg:shop.source?autoCreate=true";
    static final String FACTORY = "&kafkaClientFactory=#class:io.cameliceberg.kafka.IcebergKafkaClientFactory";

    /** Each table, with the options that choose its kind of delete files. */
    static final Map<String, String> UPSERTED =
            Map.of("positions", "formatVersion=2", "vectors", "formatVersion=3", "equalities", "deleteMode=equality");

    /** Each is the id of a route, its group and its table. */
    static final Map<String, String> CONSUMERS = Map.of(
            "named", "&delivery=exactlyOnce&sinkId=orders", "byroute", "&delivery=exactlyOnce", "atleastonce", "");

    private ReleasedWriter() {}

    /** Takes the folder, the broker's address, and a topic with three records. */
    public static void main(String[] arguments) throws Exception {
        System.out.println(
                IcebergComponent.class.getProtectionDomain().getCodeSource().getLocation());
        Path folder = Path.of(arguments[0]);
        SerializingRepository groups = new SerializingRepository();
        try (CamelContext camel = new DefaultCamelContext()) {
            camel.getComponent("iceberg", IcebergComponent.class)
                    .getConfiguration()
                    .setWarehouse(folder.resolve("lake").toString());
            camel.start();
            ProducerTemplate template = camel.createProducerTemplate();
            write(template);

            RouteBuilder.addRoutes(camel, routes -> {
                tail(routes, folder);
                aggregate(routes, groups);
                CONSUMERS.forEach((id, options) ->
                        consume(routes, id, arguments[2] + "?brokers=" + arguments[1] + FACTORY, options));
            });
            template.sendBodyAndHeader("direct:grouped", "{\"id\":1}", "table", "grouped");
            template.sendBodyAndHeader("direct:grouped", Map.of("id", 2L), "table", "grouped");
            // Now, since a route that stops completes its groups.
            try (ObjectOutputStream out = new ObjectOutputStream(Files.newOutputStream(folder.resolve("groups")))) {
                out.writeObject(groups);
            }
            template.sendBodyAndHeader("direct:grouped", "{\"id\":0}", "table", "other");
            awaitRows(template, "copy", 2);
            for (String table : CONSUMERS.keySet()) {
                awaitRows(template, table, 3);
            }
            template.sendBody("iceberg:shop.grouped?operation=dropTable&purge=true", null);
        }
    }

    private static void write(ProducerTemplate template) {
        template.sendBodyAndHeader(KEYED, "{\"id\":1}", "key", "first");
        template.sendBody(CHECKED, "{\"id\":1} {\"id\":\"one\"}");
        template.sendBody(SOURCE, "{\"id\":1} {\"id\":2}");
        for (String table : UPSERTED.keySet()) {
            template.sendBody(upsert(table), "{\"id\":1,\"n\":1} {\"id\":2,\"n\":1} {\"id\":3,\"n\":1}");
            template.sendBody(upsert(table), "{\"id\":1,\"n\":2}");
        }
    }

    static String upsert(String table) {
        return "iceberg:shop." + table + "?autoCreate=true&operation=upsert&keys=id&" + UPSERTED.get(table);
    }

    static void tail(RouteBuilder routes, Path folder) {
        routes.bindToRegistry(
                "positions",
                FileStateRepository.fileStateRepository(
                        folder.resolve("positions.txt").toFile()));
        routes.from("iceberg:shop.source?stateRepository=#positions&initialDelay=0")
                .routeId("copy")
                .to("iceberg:shop.copy?autoCreate=true");
    }

    static void aggregate(RouteBuilder routes, AggregationRepository groups) {
        routes.from("direct:grouped")
                .aggregate(constant(true), new IcebergAggregationStrategy())
                .aggregationRepository(groups)
                .completionSize(3)
                .to("iceberg:shop.${header.table}?autoCreate=true");
    }

    static void consume(RouteBuilder routes, String id, String source, String options) {
        routes.from("kafka:" + source + "&groupId=" + id + "&pollTimeoutMs=200")
                .routeId(id)
                .to("iceberg:shop." + id + "?autoCreate=true&batchPeriod=200ms" + options);
    }

    private static void awaitRows(ProducerTemplate template, String table, int rows) throws InterruptedException {
        while (!(template.request("iceberg:shop." + table + "?operation=read", exchange -> {})
                                .getMessage()
                                .getBody()
                        instanceof List<?> found
                && found.size() == rows)) {
            Thread.sleep(100);
        }
    }
}
