package io.cameliceberg.internal.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.testing.LakeTest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.main.Main;
import org.junit.jupiter.api.Test;

/** On a signal, Camel stops in a shutdown hook, beside those of the libraries. */
class SignalTest extends LakeTest {
    @Test
    void commitsTheOpenGroupAsItsVeryFirstAct() throws Exception {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        Process process = new ProcessBuilder(
                        java.toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Application.class.getName(),
                        folder.toString())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
        try {
            await().atMost(Duration.ofSeconds(60)).until(() -> Files.exists(folder.resolve("sent")));

            process.destroy();
            process.waitFor();
        } finally {
            process.destroyForcibly();
        }

        assertThat(folder.resolve("log")).content().doesNotContain("Exception");
        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    static final class Application {
        private Application() {}

        public static void main(String[] args) throws Exception {
            Main main = new Main();
            main.configure().addRoutesBuilder(new RouteBuilder() {
                @Override
                public void configure() {
                    from("timer:once?repeatCount=1&delay=0")
                            .setBody(any -> Map.of("id", 1))
                            .aggregate(constant(true), new IcebergAggregationStrategy())
                            .completionSize(10)
                            .to(CREATE + "&warehouse=" + args[0] + "/lake")
                            .end()
                            .process(sent -> Files.createFile(Path.of(args[0], "sent")));
                }
            });
            main.run();
        }
    }
}
