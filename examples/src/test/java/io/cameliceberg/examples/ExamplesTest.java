package io.cameliceberg.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExamplesTest {
    private static final String HEADINGS = "Order ID;Order Date;Customer;Unit Price;Quantity\n";

    @TempDir
    Path directory;

    @Test
    void landsRecordsInBatchesAndTheLastAsItStops() throws Exception {
        try (Example example = new Example(directory, "aggregator", "period=1", "count=200")) {
            example.awaitLine("100 rows landed");
            await().atMost(Duration.ofMinutes(2))
                    .ignoreExceptions()
                    .until(() -> example.rows("ops.heap").size() == 200);
            example.stop();

            assertThat(example.rows("ops.heap")).hasSize(200).allMatch(row -> row.matches("20.*Z\\|[1-9]\\d+"));
            assertThat(example.console())
                    .filteredOn(line -> line.contains("rows landed"))
                    .hasSize(2);
            assertThat(example.console())
                    .as("Iceberg's and Parquet's lines")
                    .noneMatch(line -> line.matches(".* (WARN|ERROR) .*|.*(Catalog|Snapshot|Metrics|Codec)\\w* - .*"));
        }
    }

    @Test
    void landsSpreadsheetExportsWholeOrNotAtAll() throws Exception {
        Path inbox = inboxWith("sales.csv");
        Path later = Files.createDirectory(directory.resolve("later"));
        Files.writeString(
                later.resolve("quoted.CSV"),
                "\uFEFF\"order id\";\"Order Date\"; Customer ;Unit Price;Quantity;\r\n7;14.4.2026;Shop;3;4;\r\n");
        Files.writeString(later.resolve("commas.csv"), HEADINGS.replace(';', ',') + "11,2026-04-01,A,1.5,1\n");
        Files.createFile(later.resolve("empty.csv"));
        Files.writeString(later.resolve("word.csv"), HEADINGS + "8;14.4.2026;A;1,00;1\n9;14.4.2026;B;1,50;many\n");
        Files.writeString(later.resolve("date.csv"), HEADINGS + "15;1.4.2026;A;1,00;1\n");
        Files.writeString(later.resolve("latin.csv"), HEADINGS + "10;14.4.2026;Café;1,00;1\n", ISO_8859_1);
        Files.writeString(
                later.resolve("note.csv"), HEADINGS + "12;14.4.2026;A;1,00;1\n13;14.4.2026;A;1,00;1;a note\n");
        Files.writeString(later.resolve("twice.csv"), "Order ID;Quantity;Quantity\n13;1;2\n");
        Files.writeString(later.resolve("quote.csv"), HEADINGS + "14;14.4.2026;\"Big;1,00;2\n");

        try (Example example = new Example(directory, Example.route("csv.yaml"))) {
            example.awaitLine("sales.csv: 3 rows");
            for (String name : later.toFile().list()) {
                Files.move(later.resolve(name), inbox.resolve(name));
            }
            example.awaitLine("quoted.CSV: 1 rows");
            example.awaitLine("commas.csv: 1 rows");
            example.awaitLine("empty.csv: 0 rows");
            assertThat(errorOf("word.csv", example)).contains("TYPE_MISMATCH", "line 3", "many");
            assertThat(errorOf("date.csv", example)).contains("TYPE_MISMATCH", "dateFormat");
            assertThat(errorOf("latin.csv", example)).contains("INVALID_ROW", "charset");
            assertThat(errorOf("note.csv", example)).contains("INVALID_ROW", "line 3", "cell 6");
            assertThat(errorOf("twice.csv", example)).contains("INVALID_ROW", "same heading");
            assertThat(errorOf("quote.csv", example)).contains("INVALID_ROW");
            example.stop();

            assertThat(example.rows("shop.sales"))
                    .containsExactlyInAnyOrder(
                            "1001|2026-03-01|Café Nord|12.5|2",
                            "1002|2026-03-02|Tea; Cups \"Ltd\"|1234.56|1",
                            "1003|2026-03-13|Harbour Stores|6.9|null",
                            "7|2026-04-14|Shop|3.0|4",
                            "11|2026-04-01|A|1.5|1");
            assertThat(directory.resolve("done").toFile().list())
                    .containsOnly("sales.csv", "quoted.CSV", "commas.csv", "empty.csv");
            assertThat(directory.resolve("failed").toFile().list())
                    .containsOnly("word.csv", "date.csv", "latin.csv", "note.csv", "twice.csv", "quote.csv");
        }
    }

    private static String errorOf(String file, Example example) throws IOException {
        return example.awaitLine("/inbox/" + file + ".");
    }

    @Test
    void landsEachTypeOfEventInItsOwnTable() throws Exception {
        inboxWith("events.jsonl");

        try (Example example = new Example(directory, Example.route("event-types.yaml"))) {
            example.awaitLine("events.jsonl: 11 rows, 1 rejected");

            assertThat(ids(example.rows("shop.events_view"))).containsExactly(1, 4, 5, 9, 10);
            assertThat(ids(example.rows("shop.events_cart"))).containsExactly(2, 7, 11);
            assertThat(ids(example.rows("shop.events_order"))).containsExactly(3, 8, 12);
            assertThat(example.rows("shop.rejected")).singleElement().asString().contains("|INVALID_ROW|");
        }
    }

    @Test
    void keepsTheNewestChangeOfEachCustomer() throws Exception {
        inboxWith("changes.jsonl");

        try (Example example = new Example(directory, Example.route("upsert.yaml"))) {
            example.awaitLine("changes.jsonl: 5 changes");
            String late = "{\"id\":2,\"version\":2,\"op\":\"u\",\"city\":\"Leeds\"}";
            example.drop("late.jsonl", late);
            example.awaitLine("late.jsonl: 1 changes");

            assertThat(example.rows("shop.customers"))
                    .satisfiesExactlyInAnyOrder(
                            kept -> assertThat(kept)
                                    .startsWith("1|3|")
                                    .contains("Austin")
                                    .doesNotContain("true"),
                            gone -> assertThat(gone).startsWith("2|3|").contains("Pune", "true"));
        }
    }

    @Test
    void keepsThePaidOrdersInSilverAlsoAfterAKill() throws Exception {
        inboxWith("orders.jsonl");
        try (Example example = new Example(directory, Example.route("bronze-silver.yaml"))) {
            example.awaitLine("changes to silver.paid_orders");

            assertThat(example.rows("silver.paid_orders")).containsExactlyInAnyOrder("1|25.0", "3|34.0");
        }

        try (Example example = new Example(directory, Example.route("bronze-silver.yaml"))) {
            example.drop("later.jsonl", """
                    {"id": 1, "status": "refunded", "total": 25.0}
                    {"id": 2, "status": "paid", "total": 20.7}
                    {"id": 3, "status": "paid", "total": 30.0}
                    """);

            await().atMost(Duration.ofMinutes(1))
                    .ignoreExceptions()
                    .untilAsserted(() -> assertThat(example.rows("silver.paid_orders"))
                            .containsExactlyInAnyOrder("2|20.7", "3|30.0"));
        }
    }

    private Path inboxWith(String sample) throws IOException {
        Path inbox = Files.createDirectory(directory.resolve("inbox"));
        Files.copy(Path.of("routes", sample), inbox.resolve(sample));
        return inbox;
    }

    private static Stream<Integer> ids(List<String> rows) {
        return rows.stream().map(row -> Integer.valueOf(row.split("\\|")[0])).sorted();
    }

    @Test
    void answersAWebhookAfterTheCommitAndTellsABadRowFromAnOutage() throws Exception {
        int port = freePort();
        try (Example example = new Example(directory, Example.route("webhook.yaml"), "port=" + port)) {
            example.awaitLine("Routes startup");

            assertThat(post(port, "{\"id\":1}\n{\"id\":2}")).isEqualTo("200 {\"rows\":2}");
            assertThat(example.rows("shop.events")).containsExactly("1", "2");
            assertThat(post(port, "{\"id\":3}\n{\"id\":\"${body} é\"}"))
                    .startsWith("400 TYPE_MISMATCH: Cannot write row 2")
                    .contains("${body} é");
            assertThat(post(port, "{\"id\":")).startsWith("400 INVALID_ROW");

            Path data = directory.resolve("lake/shop/events/data");
            Path away = Files.move(data, directory.resolve("away"));
            Files.createFile(data);
            assertThat(post(port, "{\"id\":4}")).isEqualTo("503 STORAGE_UNAVAILABLE");
            Files.delete(data);
            Files.move(away, data);

            assertThat(post(port, "{\"id\":4}")).isEqualTo("200 {\"rows\":1}");
            assertThat(example.rows("shop.events")).containsExactlyInAnyOrder("1", "2", "4");
        }
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    /** With the content type that {@code curl --data} sends. */
    private static String post(int port, String body) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/events"))
                .version(HttpClient.Version.HTTP_1_1)
                .header("Content-Type", "application/x-www-form-urlencoded")
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
        HttpResponse<String> response = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body();
    }

    /** Appends to {@code shop.events} from this process. */
    private void append(String... bodies) throws Exception {
        try (CamelContext camel = new DefaultCamelContext()) {
            camel.start();
            String uri =
                    "iceberg:shop.events?autoCreate=true&inferTimestamps=true&warehouse=" + directory.resolve("lake");
            for (String body : bodies) {
                camel.createProducerTemplate().sendBody(uri, body);
            }
        }
    }

    private static String goodEvents() throws IOException {
        return Files.readString(Path.of("routes", "events.jsonl")).replaceFirst(".*\"price\":}.*\n", "");
    }

    @Test
    void exportsTheEventsOfOneType() throws Exception {
        append(goodEvents());

        Launch launch = Launch.of(
                directory,
                RouteRunner.class,
                Example.route("read.yaml"),
                "type=cart",
                "camel.main.durationMaxMessages=1");

        assertThat(launch.status()).as(launch.err()).isZero();
        assertThat(Files.readAllLines(directory.resolve("export/events.csv")))
                .containsExactly(
                        "id,ts,item,qty",
                        "2,2026-03-01T09:16:40Z,\"{\"\"sku\"\":\"\"MUG-01\"\",\"\"price\"\":12.5}\",2",
                        "7,2026-03-02T11:30:54Z,\"{\"\"sku\"\":\"\"TEA-07\"\",\"\"price\"\":6.9}\",3",
                        "11,2026-03-03T13:08:12Z,\"{\"\"sku\"\":\"\"POT-02\"\",\"\"price\"\":34.0}\",1");
    }

    @Test
    void tailsTheOrdersAndGoesOnAfterARestart() throws Exception {
        String order = "{\"id\":%d,\"type\":\"order\",\"item\":{\"sku\":\"NEW\"},\"qty\":1}";
        append(goodEvents());
        try (Example example = new Example(directory, Example.route("tail.yaml"))) {
            example.awaitLine("Order 12");
            append(order.formatted(13));
            example.awaitLine("Order 13");
            example.stop();

            assertThat(orders(example))
                    .containsExactly("3: 2 x MUG-01", "8: 3 x TEA-07", "12: 1 x POT-02", "13: 1 x NEW");
        }
        append(order.formatted(14));

        try (Example example = new Example(directory, Example.route("tail.yaml"))) {
            example.awaitLine("Order 14");

            assertThat(orders(example)).containsExactly("14: 1 x NEW");
        }
    }

    private static Stream<String> orders(Example example) throws IOException {
        return example.console().stream()
                .filter(line -> line.contains("Order "))
                .map(line -> line.replaceFirst(".*Order ", ""));
    }

    @Test
    void compactsAndExpiresFromATimer() throws Exception {
        append("{\"id\":1}", "{\"id\":2}", "{\"id\":3}");

        try (Example example = new Example(
                directory, Example.route("upkeep.yaml"), "table=shop.events", "history=1ms", "snapshots=1")) {
            example.awaitLine("Compacted 3 files into 1");
            example.awaitLine("Expired 3 snapshots");
            example.awaitLine("Removed 0 orphans");

            assertThat(example.rows("shop.events")).containsExactly("1", "2", "3");
            assertThat(directory.resolve("lake/shop/events/data").toFile().list())
                    .hasSize(1);
        }
    }

    @Test
    void listsEveryRouteInTheIndex() throws IOException {
        assertThat(Path.of("routes").toFile().list((folder, name) -> name.endsWith(".yaml")))
                .allSatisfy(name -> assertThat(Path.of("README.md")).content().contains("(routes/" + name + ")"));
    }
}
