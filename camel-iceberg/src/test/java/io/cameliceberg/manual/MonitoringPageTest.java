package io.cameliceberg.manual;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Page;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.StringReader;
import java.util.Properties;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.health.HealthCheckHelper;
import org.apache.camel.main.Main;
import org.junit.jupiter.api.Test;

/** The properties of monitoring.md, on camel-main. */
class MonitoringPageTest extends LakeTest {
    @Test
    void declaresARegistry() throws IOException {
        afterAWrite("camel.beans", camel -> {
            MeterRegistry meters = camel.getRegistry().findSingleByType(MeterRegistry.class);
            assertThat(meters.get("iceberg.written.rows").counter().count()).isEqualTo(1);
            assertThat(checks(camel)).contains("iceberg");
        });
    }

    @Test
    void leavesTheCheckOut() throws IOException {
        afterAWrite(
                "camel.health",
                camel -> assertThat(checks(camel)).contains("context").doesNotContain("iceberg"));
    }

    private static Stream<String> checks(CamelContext camel) {
        return HealthCheckHelper.invokeReadiness(camel, "full").stream()
                .map(result -> result.getCheck().getId());
    }

    private void afterAWrite(String snippetStart, Consumer<CamelContext> check) throws IOException {
        Properties properties = new Properties();
        properties.load(new StringReader(Page.of(Page.ROOT.resolve("src-docs/monitoring.md")).snippets().stream()
                .map(Page.Snippet::text)
                .filter(text -> text.startsWith(snippetStart))
                .findFirst()
                .orElseThrow()));
        Main main = new Main();
        main.setInitialProperties(properties);
        main.start();
        try {
            main.getCamelContext()
                    .createProducerTemplate()
                    .sendBody(CREATE + "&warehouse=" + folder.resolve("lake"), json("{'id':1}"));
            check.accept(main.getCamelContext());
        } finally {
            main.stop();
        }
    }
}
