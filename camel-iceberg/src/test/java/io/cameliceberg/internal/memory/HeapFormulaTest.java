package io.cameliceberg.internal.memory;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Lake;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fills all parts of the memory pool at once, in the heap that the manual's formula gives, and prints the peaks. */
@Tag("large")
public class HeapFormulaTest {
    private static final int LARGEST_ROW_MIB = 4;

    @ParameterizedTest
    @ValueSource(ints = {32, 128})
    void aMixedLoadFitsTheHeapOfTheFormula(int bufferMib, @TempDir Path folder) throws Exception {
        int heapMib = 96 + 2 * bufferMib + 6 * LARGEST_ROW_MIB;
        List<String> options = List.of("-Xmx" + heapMib + "m", "-XX:+UseG1GC");
        try (ChildJvm child = new ChildJvm(folder, options, Load.class, folder.toString(), "" + bufferMib)) {
            child.awaitSuccess(600);
            System.out.println("Heap of " + heapMib + " MiB: " + child.output().strip());
            assertThat(child.output()).contains("Buffer at the end: 0");
        }
    }

    /** The child process. Its bodies are made as they are read, so they take no heap. */
    public static final class Load {
        private Load() {}

        public static void main(String[] arguments) throws Exception {
            int mib = Integer.parseInt(arguments[1]);
            try (Lake lake = Lake.embedded(Path.of(arguments[0]))) {
                lake.component.setMaxBufferBytes(mib + "MiB");
                String columns = IntStream.range(0, 200)
                        .mapToObj(column -> ",\"c" + column + "\":1")
                        .collect(Collectors.joining());
                CompletableFuture<?> loads = CompletableFuture.allOf(
                        load(lake, 1, i -> "sorted?partitionSpec=bucket(id,100)&sortOrder=text", mib * 6000, 200, ""),
                        load(lake, 1, i -> "scattered?partitionSpec=bucket(id,500)", mib * 6000, 200, ""),
                        load(lake, 2, i -> "plain?", mib * 3000, 400, ""),
                        load(lake, 12, i -> "keyed?operation=upsert&keys=id", mib * 3000, 8, ""),
                        load(lake, mib, i -> "wide" + i + "?", 200, 8, columns),
                        load(lake, 60, i -> "compacted?", mib * 30, 200, ""),
                        load(lake, 4, i -> "large?", 5, LARGEST_ROW_MIB << 20, ""));
                Map<String, Long> peaks = new TreeMap<>();
                while (!isDoneSoon(loads)) {
                    System.gc();
                    long live = ManagementFactory.getMemoryPoolMXBeans().stream()
                            .filter(pool -> pool.getName().contains("Old Gen"))
                            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                            .sum();
                    Map<String, Long> parts = lake.component.getMemoryBytes();
                    parts.forEach((part, bytes) -> peaks.merge(part, bytes >> 20, Math::max));
                    peaks.merge(
                            "POOL",
                            parts.values().stream().mapToLong(bytes -> bytes).sum() >> 20,
                            Math::max);
                    peaks.merge("LIVE", live >> 20, Math::max);
                }
                System.out.println("Peaks in MiB: " + peaks);
                System.out.println("Buffer at the end: " + lake.component.getBufferedBytes());
            }
        }

        private static boolean isDoneSoon(CompletableFuture<?> loads) throws Exception {
            try {
                loads.get(500, TimeUnit.MILLISECONDS);
                return true;
            } catch (TimeoutException stillLoading) {
                return false;
            }
        }

        private static CompletableFuture<?> load(
                Lake lake, int exchanges, IntFunction<String> table, int rows, int textBytes, String moreFields) {
            Runnable send = () -> {
                Random random = new Random(rows);
                for (int i = 0; i < exchanges; i++) {
                    Stream<byte[]> body = Stream.generate(() -> row(random, textBytes, moreFields))
                            .limit(rows);
                    lake.write(
                            "iceberg:ns."
                                    + table.apply(i)
                                            .replace("?", "?autoCreate=true&")
                                            .replaceAll("&$", ""),
                            body.iterator());
                }
            };
            return CompletableFuture.runAsync(send, task -> new Thread(task).start());
        }

        private static byte[] row(Random random, int textBytes, String moreFields) {
            byte[] start = ("{\"id\":" + random.nextLong() + moreFields + ",\"text\":\"").getBytes(US_ASCII);
            byte[] row = Arrays.copyOf(start, start.length + textBytes + 2);
            for (int at = start.length; at < row.length - 2; at++) {
                row[at] = (byte) ('0' + random.nextInt(32));
            }
            row[row.length - 2] = '"';
            row[row.length - 1] = '}';
            return row;
        }
    }
}
