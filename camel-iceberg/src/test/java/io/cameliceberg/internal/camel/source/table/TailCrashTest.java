package io.cameliceberg.internal.camel.source.table;

import static io.cameliceberg.testing.Replies.ids;
import static io.cameliceberg.testing.Replies.numbered;
import static io.cameliceberg.testing.Replies.range;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Rewrites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.processor.state.FileStateRepository;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A tail in a process of its own, which is killed in the middle of an exchange. */
@Tag("large")
class TailCrashTest extends LakeTest {
    /** Runs the tail until it has the exchange with this id in hand, and returns what it emitted before that. */
    private List<Long> runAndKillAt(long id) throws IOException {
        Path out = Files.writeString(folder.resolve("out"), "");
        try (ChildJvm child = new ChildJvm(
                folder, List.of("-XX:TieredStopAtLevel=1"), Route.class, folder.toString(), Long.toString(id))) {
            await().atMost(Duration.ofSeconds(60))
                    .untilAsserted(() -> assertThat(child.output()).contains("holding " + id));
        }
        return Files.readAllLines(out).stream().map(Long::valueOf).toList();
    }

    @Test
    void missesNoRowAndRepeatsNoneForACompaction() throws IOException {
        lake.write(CREATE, numbered(0, 1000));
        lake.write(CREATE, numbered(1000, 2000));

        List<Long> seen = new ArrayList<>(runAndKillAt(1250));
        assertThat(seen).as("inside the first snapshot").isEqualTo(range(0, 1200));
        lake.write(CREATE, numbered(2000, 3000));
        Rewrites.compact(lake.table("ns.t"));
        seen.addAll(runAndKillAt(2750));
        assertThat(seen).as("inside an append whose file was compacted").isEqualTo(range(0, 2700));
        lake.write(CREATE, numbered(3000, 3100));
        Rewrites.compact(lake.table("ns.t"));
        lake.write(CREATE, numbered(3100, 3101));
        seen.addAll(runAndKillAt(3100));

        assertThat(seen).isEqualTo(range(0, 3100));
    }

    static final class Route {
        private Route() {}

        public static void main(String[] args) throws Exception {
            Path folder = Path.of(args[0]);
            CamelContext camel = new DefaultCamelContext();
            camel.getRegistry()
                    .bind(
                            "positions",
                            FileStateRepository.fileStateRepository(
                                    folder.resolve("positions").toFile()));
            RouteBuilder.addRoutes(
                    camel,
                    routes -> routes.from("iceberg:ns.t?stateRepository=#positions"
                                    + "&initialDelay=0&maxRowsPerExchange=100&warehouse=" + folder.resolve("lake"))
                            .process(exchange -> {
                                if (ids(exchange).contains(Long.valueOf(args[1]))) {
                                    System.out.println("holding " + args[1]);
                                    new CountDownLatch(1).await();
                                }
                                Files.writeString(
                                        folder.resolve("out"),
                                        ids(exchange).stream()
                                                .map(id -> id + "\n")
                                                .collect(joining()),
                                        APPEND);
                            }));
            camel.start();
            new CountDownLatch(1).await();
        }
    }
}
