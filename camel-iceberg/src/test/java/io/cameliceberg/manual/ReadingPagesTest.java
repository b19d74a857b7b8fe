package io.cameliceberg.manual;

import static io.cameliceberg.testing.Lake.failed;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.EnglishLocale;
import io.cameliceberg.testing.JavaSnippet;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Page;
import io.cameliceberg.testing.Replies;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Runs the snippets of the pages on reading, tailing and overwriting, on a table of three orders. */
@ExtendWith(EnglishLocale.class)
class ReadingPagesTest extends LakeTest {
    private static final String ORDERS = "iceberg:shop.orders?autoCreate=true&partitionSpec=day(ts)";

    @BeforeEach
    void writeOrders() {
        lake.write(ORDERS, json("""
                {'id':1,'ts':'2026-03-01T09:00:00Z','status':'open','total':120.5,'customer':{'name':'Ann'}}
                {'id':2,'ts':'2026-03-01T23:59:59Z','status':'paid','total':9.5,'customer':{'name':'Bo'}}
                {'id':3,'ts':'2026-03-02T00:00:00Z','status':'open','total':15.0}"""));
    }

    private List<String> snippets(String page, String language) {
        return Page.of(Page.ROOT.resolve("src-docs").resolve(page)).snippets().stream()
                .filter(snippet -> snippet.testedBy().equals("ReadingPagesTest")
                        && snippet.language().equals(language))
                .map(snippet -> snippet.text().replace("./", folder + "/"))
                .toList();
    }

    private JavaSnippet compile(String page) throws IOException {
        return new JavaSnippet(folder, String.join("\n", snippets(page, "java")));
    }

    @Test
    void readsExportsAndCopies() throws Exception {
        try (JavaSnippet snippet = compile("reading.md")) {
            lake.camel.addRoutes(snippet.routes());

            assertThat(Replies.rows(lake.send("direct:orders", null, Map.of("status", "open"))))
                    .containsExactly(Map.of("id", 1L, "customer", Map.of("name", "Ann")));
            lake.write("direct:export", null);
            lake.write("direct:copy", null);
        }

        assertThat(Files.readAllLines(folder.resolve("export/orders.csv")))
                .containsExactlyInAnyOrder("id,total", "1,120.5", "2,9.5", "3,15.0");
        assertThat(lake.rows("archive.orders")).containsExactlyInAnyOrderElementsOf(lake.rows("shop.orders"));
    }

    @Test
    void readsThePastAndABareMetadataFile() throws IOException {
        BaseTable table = (BaseTable) lake.table("shop.orders");
        Files.copy(
                Path.of(table.operations().current().metadataFileLocation().replaceFirst("^file:", "")),
                Files.createDirectories(folder.resolve("backup")).resolve("v3.metadata.json"));
        Map<String, Object> when = Map.of("when", table.currentSnapshot().timestampMillis());
        await().until(() -> System.currentTimeMillis() > table.currentSnapshot().timestampMillis());
        lake.write(ORDERS, json("{'id':4}"));

        assertThat(snippets("reading.md", ""))
                .hasSize(2)
                .allSatisfy(uri ->
                        assertThat(Replies.ids(lake.send(uri, null, when))).containsExactlyInAnyOrder(1L, 2L, 3L));
    }

    @Test
    void tailsFromAPositionThatAUserWrote() throws Exception {
        long snapshot = lake.table("shop.orders").currentSnapshot().snapshotId();
        String line = snippets("tailing.md", "text").get(0).replaceFirst("\\d{10,}", Long.toString(snapshot));
        Files.writeString(folder.resolve("positions.txt"), line);
        lake.write(ORDERS, json("{'id':4,'status':'open'} {'id':5,'status':'paid'}"));

        assertTailsEmit(List.of(2L, 5L), 2);
    }

    @Test
    void tailsFromTheStart() throws Exception {
        assertTailsEmit(List.of(2L), 3);
    }

    private void assertTailsEmit(List<Long> paid, int exported) throws Exception {
        try (JavaSnippet snippet = compile("tailing.md")) {
            lake.camel.addRoutes(snippet.routes());

            await().atMost(Duration.ofSeconds(40))
                    .ignoreExceptions()
                    .untilAsserted(() -> assertThat(lake.ids("shop.paid")).isEqualTo(paid));
            await().untilAsserted(() -> assertThat(folder.resolve("positions.txt"))
                    .content()
                    .endsWith(":" + lake.table("shop.orders").currentSnapshot().snapshotId() + "}\n"));
            assertThat(Files.readAllLines(folder.resolve("export/orders.json"))).hasSize(exported);
        }
    }

    @Test
    void keepsAMirrorByTheChangeFeed() throws Exception {
        try (JavaSnippet snippet = compile("change-feed.md")) {
            lake.camel.addRoutes(snippet.routes());
            await().until(() ->
                    lake.exists("mirror.orders") && lake.ids("mirror.orders").size() == 3);

            lake.write(ORDERS + "&operation=upsert&keys=id", json("{'id':1,'status':'paid'} {'id':4,'status':'open'}"));
            lake.write("iceberg:shop.orders?operation=delete&keys=id", json("{'id':2}"));

            await().untilAsserted(() -> assertThat(lake.rows("mirror.orders"))
                    .containsExactlyInAnyOrderElementsOf(lake.rows("shop.orders")));
        }
    }

    @Test
    void reloadsADay() throws Exception {
        Map<String, Object> day = Map.of("from", "2026-03-01T00:00:00Z", "to", "2026-03-02T00:00:00Z");
        try (JavaSnippet snippet = compile("overwrites.md")) {
            lake.camel.addRoutes(snippet.routes());

            succeeded(lake.send("direct:reload", json("{'id':4,'ts':'2026-03-01T12:00:00Z'}"), day));
            failed(
                    lake.send("direct:reload", json("{'id':5,'ts':'2026-03-02T12:00:00Z'}"), day),
                    ErrorCode.INVALID_ROW);
        }

        assertThat(lake.ids("shop.orders")).containsExactly(3L, 4L);
    }

    @Test
    void deletesByFilterAndReplaces() {
        List<String> uris = snippets("overwrites.md", "");
        assertThat(uris).hasSize(2);

        lake.write(uris.get(0), null);
        assertThat(lake.ids("shop.orders")).containsExactly(1L, 3L);

        lake.write(uris.get(1), json("{'id':7,'country':'DE'}"));
        assertThat(lake.rows("shop.orders")).containsExactly("{id=7, country=DE}");
        assertThat(lake.table("shop.orders").spec().fields()).singleElement().returns("country", field -> field.name());
    }
}
