package io.cameliceberg.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.impl.DefaultCamelContext;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TwoProcessesTest {
    private static final int THREADS = 8;
    private static final int EXCHANGES = 15;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void losesNothingOfEightThreadsInEach(boolean rest, @TempDir Path folder) throws Exception {
        try (Lake lake = rest ? Lake.rest(folder) : Lake.embedded(folder)) {
            String uri = "iceberg:ns.t?schemaEvolution=true&"
                    + (rest ? "catalogUri=" + lake.server().uri() : "warehouse=" + folder.resolve("lake"));
            List<String> quick = List.of("-Xmx256m", "-XX:TieredStopAtLevel=1");
            try (ChildJvm one = new ChildJvm(folder, quick, Writer.class, uri, "0", folder.toString());
                    ChildJvm two = new ChildJvm(folder, quick, Writer.class, uri, "1", folder.toString())) {
                one.awaitSuccess(180);
                two.awaitSuccess(180);
            }

            assertThat(lake.ids("ns.t"))
                    .isEqualTo(
                            LongStream.range(0, 2 * THREADS * EXCHANGES).boxed().toList());
            Tables.assertEverySnapshotHasItsFiles(lake.table("ns.t"));
        }
    }

    static final class Writer {
        private Writer() {}

        public static void main(String[] args) throws Exception {
            int process = Integer.parseInt(args[1]);
            CamelContext camel = new DefaultCamelContext();
            camel.start();
            ProducerTemplate template = camel.createProducerTemplate();
            Files.createFile(Path.of(args[2], "ready" + process));
            Awaitility.await().forever().until(() -> Files.exists(Path.of(args[2], "ready" + (1 - process))));

            List<Callable<Void>> threads = new ArrayList<>();
            for (int thread = 0; thread < THREADS; thread++) {
                int first = (process * THREADS + thread) * EXCHANGES;
                threads.add(() -> {
                    for (int id = first; id < first + EXCHANGES; id++) {
                        template.sendBody(args[0], Map.of("id", id, "of" + process, true));
                    }
                    return null;
                });
            }
            int status = 1;
            try {
                for (Future<Void> thread : Executors.newCachedThreadPool().invokeAll(threads)) {
                    thread.get();
                }
                status = 0;
            } catch (Exception failure) {
                failure.printStackTrace();
            }
            System.exit(status);
        }
    }
}
