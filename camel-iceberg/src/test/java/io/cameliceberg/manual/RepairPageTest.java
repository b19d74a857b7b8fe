package io.cameliceberg.manual;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.JavaSnippet;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Page;
import java.util.Map;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.ResourceHelper;
import org.junit.jupiter.api.Test;

class RepairPageTest extends LakeTest {
    private static String block(String language) {
        return Page.of(Page.ROOT.resolve("src-docs/repair.md")).snippets().stream()
                .filter(snippet -> snippet.language().equals(language))
                .findFirst()
                .orElseThrow()
                .text();
    }

    @Test
    void undoesALoadByItsId() throws Exception {
        lake.write("iceberg:shop.orders?autoCreate=true", json("{'id':1}"));
        try (JavaSnippet routes = new JavaSnippet(folder, block("java"))) {
            lake.camel.addRoutes(routes.routes());

            Lake.succeeded(lake.send("direct:load", json("{'id':2}"), Map.of("loadId", "a")));
            Lake.succeeded(lake.send("direct:load", json("{'id':3}"), Map.of("loadId", "b")));
            assertThat(lake.ids("shop.orders")).containsExactly(1L, 2L, 3L);
            Lake.succeeded(lake.send("direct:undo", null, Map.of("loadId", "b")));
        }

        assertThat(lake.ids("shop.orders")).containsExactly(1L, 2L);
    }

    @Test
    void altersFromATimer() throws Exception {
        String warehouse = folder.resolve("lake").toString();
        lake.write("iceberg:shop.orders?autoCreate=true&warehouse=" + warehouse, json("{'total':9.5}"));

        PluginHelper.getRoutesLoader(lake.camel)
                .loadRoutes(
                        ResourceHelper.fromString("alter.yaml", block("yaml").replace("./lake", warehouse)));

        await().untilAsserted(() -> assertThat(lake.rows("shop.orders")).containsExactly("{total=9.50}"));
    }
}
