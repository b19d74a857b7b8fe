package io.cameliceberg.runtimes;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpringBootTest {
    private static final String PAGE = "spring-boot.md";

    private static FreshProject project;

    private final HttpClient http = HttpClient.newHttpClient();

    @TempDir
    Path folder;

    private String port;

    @BeforeAll
    static void build(@TempDir Path sources) throws Exception {
        project = new FreshProject(PAGE, sources).build();
    }

    @BeforeEach
    void pickAPort() throws Exception {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
            port = String.valueOf(free.getLocalPort());
        }
    }

    private HttpResponse<String> actuator(String path) throws Exception {
        URI uri = URI.create("http://127.0.0.1:" + port + "/actuator/" + path);
        return http.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
    }

    @Test
    void isTheExample() {
        assertThat(project.files)
                .hasSize(3)
                .allSatisfy((path, text) -> assertThat(Path.of("../../examples/spring-boot", path))
                        .content()
                        .isEqualToNormalizingNewlines(text));
    }

    @Test
    void landsRowsFromThePackagedJar() throws Exception {
        try (Lake lake = Lake.embedded(folder);
                Application application = project.start(folder, Jdk.of(17), Map.of("SERVER_PORT", port))) {
            application.assertLandsOrders(lake);
            application.assertStopsCleanly();
        }
    }

    @Test
    void showsMetricsAndAnOutageInActuator() throws Exception {
        assertShowsMetricsAndAnOutage(project, 25, "v4.");
    }

    @Test
    void doesSoOnSpringBoot3(@TempDir Path sources) throws Exception {
        FreshProject older = new FreshProject(PAGE, sources)
                .replaceInPom("4.1.3", "3.5.16")
                .replaceInPom("<dependencies>", project.snippets.get("xml") + "$0");

        assertShowsMetricsAndAnOutage(older.build(), 17, "v3.5");
    }

    private void assertShowsMetricsAndAnOutage(FreshProject built, int jdk, String banner) throws Exception {
        try (Lake lake = Lake.rest(folder);
                Application application = built.start(
                        folder,
                        Jdk.of(jdk),
                        Map.of(
                                "SERVER_PORT",
                                port,
                                "CAMEL_COMPONENT_ICEBERG_CATALOG_URI",
                                lake.server().uri()))) {
            application.assertLandsOrders(lake);
            assertThat(application.command().output()).contains("(" + banner);
            application.await(() -> assertThat(actuator("prometheus").body())
                    .containsPattern("iceberg_written_rows_total\\{.*table=\"shop.orders\".*} 2"));
            application.await(
                    () -> assertThat(actuator("health/readiness").statusCode()).isEqualTo(200));

            lake.server().goDown();
            application.await(
                    () -> assertThat(actuator("health/readiness").statusCode()).isEqualTo(503));
            assertThat(actuator("health").statusCode()).isEqualTo(503);
            assertThat(actuator("health/liveness").statusCode()).isEqualTo(200);

            lake.server().comeBack();
            application.await(
                    () -> assertThat(actuator("health/readiness").statusCode()).isEqualTo(200));
        }
    }
}
