package io.cameliceberg.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Page;
import io.cameliceberg.testing.Page.Snippet;
import io.cameliceberg.testing.Warnings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.ResourceHelper;
import org.junit.jupiter.api.Test;

class GettingStartedTest extends LakeTest {
    private final Page page = Page.of(Page.ROOT.resolve("src-docs/getting-started.md"));

    private List<String> blocks(String language) {
        return page.snippets().stream()
                .filter(snippet -> snippet.language().equals(language))
                .map(Snippet::text)
                .toList();
    }

    @Test
    void doesWhatThePageSays() throws Exception {
        String route =
                blocks("yaml").get(0).replace("./lake", folder + "/lake").replace("file:", "file:" + folder + "/");
        Path inbox = Files.createDirectory(folder.resolve("inbox"));
        PluginHelper.getRoutesLoader(lake.camel).loadRoutes(ResourceHelper.fromString("orders.yaml", route));

        try (Warnings log = new Warnings()) {
            for (int step = 0; step < 2; step++) {
                Path file = Inbox.drop(
                        inbox.resolve(step + ".jsonl"), blocks("json").get(step));
                await().atMost(Duration.ofSeconds(40)).until(() -> Files.notExists(file));

                assertThat(blocks("text").get(step).lines())
                        .allSatisfy(line -> assertThat(log.containing(line)).hasSize(1));
            }
        }

        assertThat(lake.ids("shop.orders")).containsExactly(1L, 2L, 3L);
        assertThat(Lake.filesUnder(folder.resolve("rejected")))
                .singleElement()
                .satisfies(letter -> assertThat(letter).content().contains("\"id\": \"n/a\""));
    }
}
