package io.cameliceberg.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RouteRunnerTest {
    @TempDir
    Path directory;

    @Test
    void runsARouteWithItsProperties() throws Exception {
        Files.writeString(directory.resolve("my route.yaml"), """
                - from:
                    uri: timer:once?repeatCount=1&delay=0
                    steps:
                      - setBody:
                          simple: "{{text}}"
                      - to: file:.?fileName=result.txt
                """);

        Launch launch = Launch.of(
                directory, RouteRunner.class, "my route.yaml", "text=a=b", "camel.main.durationMaxMessages=1");

        assertThat(launch.status()).as(launch.err()).isZero();
        assertThat(directory.resolve("result.txt")).hasContent("a=b");
    }

    @Test
    void failsWhenARouteDoesNotStart() throws Exception {
        Files.writeString(directory.resolve("route.yaml"), """
                - from:
                    uri: direct:in
                    steps:
                      - to: nowhere:out
                """);

        Launch launch = Launch.of(directory, RouteRunner.class, "route.yaml");

        assertThat(launch.status()).isEqualTo(1);
        assertThat(launch.err()).contains("The routes did not start", "nowhere");
    }

    @Test
    void refusesAMissingFileAndAnArgumentThatIsNoPair() throws Exception {
        assertThat(Launch.of(directory, RouteRunner.class, "route.yaml"))
                .matches(launch -> launch.status() == 2 && launch.err().contains("No such route file: route.yaml"));

        Files.writeString(directory.resolve("route.yaml"), "[]");
        assertThat(Launch.of(directory, RouteRunner.class, "route.yaml", "warehouse"))
                .matches(launch -> launch.status() == 2 && launch.err().contains("key=value"));
    }
}
