package io.cameliceberg.manual;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.EnglishLocale;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.JavaSnippet;
import io.cameliceberg.testing.KafkaBroker;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Page;
import io.cameliceberg.testing.Page.Snippet;
import java.io.IOException;
import java.io.StringReader;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.camel.main.Main;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.ResourceHelper;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the snippets of the README and the manual, with their folders moved into a temporary one. */
@ExtendWith(EnglishLocale.class)
class ManualTest extends LakeTest {
    private static final String ORDER = "{'id':1,'kind':'click','ts':'2026-03-01T12:00:00Z','total':9.5}\n";

    /** Whether a test below runs it. */
    static boolean runs(Snippet snippet) {
        return snippet.testedBy().isEmpty()
                && List.of("java", "yaml", "properties", "uri").contains(kind(snippet));
    }

    private static String kind(Snippet snippet) {
        return snippet.language().isEmpty() && snippet.text().matches("iceberg:.*") ? "uri" : snippet.language();
    }

    private static Stream<Named<String>> find(String kind) {
        return Page.all()
                .flatMap(page -> page.snippets().stream())
                .filter(snippet -> runs(snippet) && kind(snippet).equals(kind))
                .map(snippet -> Named.of(snippet.toString(), snippet.text()));
    }

    static Stream<Named<String>> javaRoutes() {
        return find("java");
    }

    static Stream<Named<String>> yamlRoutes() {
        return find("yaml");
    }

    static Stream<Named<String>> properties() {
        return find("properties");
    }

    static Stream<Named<String>> uris() {
        return find("uri");
    }

    /** Skips the period of a batch, which a snippet leaves at its default or sets to a realistic time. */
    private final ManualClock clock = ManualClock.running();

    private String topic;

    @BeforeEach
    void installClock() {
        clock.installIn(lake.camel);
    }

    private String local(String snippet) {
        if (snippet.contains("kafka:orders")) {
            topic = KafkaBroker.shared().createTopic(1);
            return local(snippet.replace("kafka:orders", "kafka:" + topic)
                    .replace("localhost:9092", KafkaBroker.shared().bootstrap()));
        }
        return snippet.replace("./lake", folder.resolve("lake").toString()).replace("file:", "file:" + folder + "/");
    }

    private void assertLandsAnOrder() throws IOException {
        if (topic != null) {
            KafkaBroker.shared().send(topic, 0, null, ORDER.replace('\'', '"'));
        }
        Inbox.drop(folder.resolve("inbox/order.json"), json(ORDER));
        await().atMost(Duration.ofSeconds(40)).ignoreExceptions().untilAsserted(() -> {
            clock.advance(Duration.ofSeconds(1));
            assertThat(lake.rows("shop.orders")).singleElement().asString().contains("id=1");
        });
    }

    @ParameterizedTest
    @MethodSource("javaRoutes")
    void runsEachJavaRoute(String snippet) throws Exception {
        try (JavaSnippet route = new JavaSnippet(folder, local(snippet))) {
            lake.camel.addRoutes(route.routes());
            assertLandsAnOrder();
        }
    }

    @ParameterizedTest
    @MethodSource("yamlRoutes")
    void runsEachYamlRoute(String snippet) throws Exception {
        PluginHelper.getRoutesLoader(lake.camel).loadRoutes(ResourceHelper.fromString("snippet.yaml", local(snippet)));

        assertLandsAnOrder();
    }

    @ParameterizedTest
    @MethodSource("properties")
    void startsWithEachSetOfProperties(String snippet) throws Exception {
        Properties properties = new Properties();
        properties.load(new StringReader(local(snippet)));
        Main main = new Main();
        main.setInitialProperties(properties);
        main.start();
        try {
            main.getCamelTemplate()
                    .sendBody("iceberg:shop.orders?autoCreate=true&warehouse=" + folder.resolve("lake"), json(ORDER));
        } finally {
            main.stop();
        }
        assertThat(lake.ids("shop.orders")).containsExactly(1L);
    }

    @ParameterizedTest
    @MethodSource("uris")
    void startsARouteToEachUri(String uri) {
        lake.camel.getRegistry().bind("myCatalog", lake.catalog());

        lake.routes(routes -> routes.from("direct:in").routeId("snippet").to(local(uri)));

        assertThat(lake.camel.getRouteController().getRouteStatus("snippet").isStarted())
                .isTrue();
    }
}
