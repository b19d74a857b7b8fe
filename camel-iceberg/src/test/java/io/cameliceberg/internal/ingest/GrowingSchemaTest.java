package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Lake;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A table whose schema changes with every message, in a process of its own so that its live heap can be measured. */
public class GrowingSchemaTest {
    private static final int MESSAGES = 200;

    @TempDir
    Path folder;

    @Test
    void keepsNothingOfTheSchemasThatHaveBeenReplaced() throws Exception {
        List<String> options = List.of("-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");
        try (ChildJvm child = new ChildJvm(folder, options, GrowingSchemaTest.class, folder.toString())) {
            child.awaitSuccess(300);

            assertThat(measured(child, "growth")).isLessThan(12 << 20);
            // The one compiled writer of the last schema is counted, at about 1 KiB for each column.
            assertThat(measured(child, "schemas")).isBetween((long) MESSAGES << 10, (long) MESSAGES << 12);
        }
        try (Lake lake = Lake.embedded(folder)) {
            assertThat(lake.table("ns.t").schema().columns()).hasSize(MESSAGES + 1);
            assertThat(lake.ids("ns.t")).hasSize(MESSAGES);
        }
    }

    private static long measured(ChildJvm child, String name) throws IOException {
        Matcher line = Pattern.compile(name + "=(-?\\d+)").matcher(child.output());
        assertThat(line.find()).isTrue();
        return Long.parseLong(line.group(1));
    }

    public static void main(String[] arguments) {
        try (Lake lake = Lake.embedded(Path.of(arguments[0]))) {
            long early = 0;
            for (int id = 0; id < MESSAGES; id++) {
                lake.write(
                        "iceberg:ns.t?schemaEvolution=true&autoCompact=false",
                        json("{'id':" + id + ",'f" + id + "':1}"));
                early = id == 20 ? liveHeap() : early;
            }
            System.out.println("growth=" + (liveHeap() - early));
            System.out.println(
                    "schemas=" + lake.component.runtime().get().memory().used(MemoryPart.SCHEMAS));
        }
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
