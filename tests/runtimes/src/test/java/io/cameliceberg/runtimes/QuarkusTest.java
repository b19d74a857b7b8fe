package io.cameliceberg.runtimes;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class QuarkusTest {
    private static FreshProject project;

    @TempDir
    Path folder;

    @BeforeAll
    static void build(@TempDir Path sources) throws Exception {
        project = new FreshProject("camel-k.md", sources).build();
    }

    @Test
    void landsAndTailsRowsThroughTheKamelets() throws Exception {
        try (Lake lake = Lake.embedded(folder)) {
            assertLandsAndTails(lake, 17, Map.of());
        }
    }

    /** Quarkus has its own versions of the HTTP client's libraries. */
    @Test
    void doesSoWithARestCatalog() throws Exception {
        try (Lake lake = Lake.rest(folder)) {
            assertLandsAndTails(
                    lake,
                    25,
                    Map.of(
                            "JDK_JAVA_OPTIONS",
                            "-Dcamel.component.iceberg.catalogUri="
                                    + lake.server().uri()));
        }
    }

    private void assertLandsAndTails(Lake lake, int jdk, Map<String, String> variables) throws Exception {
        try (Application application = project.start(folder, Jdk.of(jdk), variables)) {
            application.assertLandsOrders(lake);
            application.await(
                    () -> assertThat(application.command().output()).contains("Landed: ", "{\"id\":1}", "{\"id\":2}"));
            application.assertStopsCleanly();
        }
    }
}
