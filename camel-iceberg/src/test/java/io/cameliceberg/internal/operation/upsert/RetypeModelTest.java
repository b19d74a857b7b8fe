package io.cameliceberg.internal.operation.upsert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.CrashPoint;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Two processes append, upsert, delete, compact and retype, and are killed now and then. Each does so in two tables, one
 * in format version 2 and one in 3, which must both end equal to a model.
 *
 * <p>The processes go through their steps side by side. In each step both open a batch, and one of them then changes the
 * tables, so the rows of both are under way across that change. After a kill, a process repeats its step. The result
 * does not depend on who commits first: a shared key goes to the highest {@code at}, and a process deletes only its own.
 */
@Tag("large")
class RetypeModelTest extends LakeTest {
    private static final long SEED = 13;
    private static final List<String> TABLES = List.of("ns.v2", "ns.v3");
    private static final int SHARED_KEYS = 6;
    private static final String OPEN_BATCH = "&batchPeriod=1h";
    private static final String UPSERT = "&operation=upsert&keys=id&cdcField=op&orderField=at";

    /** What happens in each step while the batches are open. The processes take turns. */
    private enum Change {
        FRACTION_IN_A_COLUMN(Map.of("v", 0.5)),
        COMPACTION_BEFORE("compact"),
        FRACTION_IN_A_STRUCT(Map.of("o", Map.of("n", 0.25))),
        PARTITION_SOURCE_TO_TEXT("alter&columns=p string&partitionSpec=p"),
        COMPACTION_BETWEEN("compact"),
        FRACTION_IN_A_LIST(Map.of("l", List.of(1.5))),
        KEY_TO_TEXT("alter&columns=id string"),
        ORDER_TO_DOUBLE("alter&columns=at double"),
        COMPACTION_AFTER("compact");

        final Map<String, Object> fields;
        final String operation;

        Change(Map<String, Object> fields) {
            this.fields = fields;
            this.operation = "";
        }

        Change(String operation) {
            this.fields = Map.of();
            this.operation = operation;
        }

        int process() {
            return ordinal() % 2;
        }

        /** The row whose fraction retypes a column. */
        Map<String, Object> row() {
            Map<String, Object> row = newRow(9000 + ordinal(), 0, new Random(SEED));
            row.putAll(fields);
            return row;
        }
    }

    /** What one process sends in one step: two exchanges before the change, and some rows during it. */
    private record Step(
            List<Map<String, Object>> appends,
            List<Map<String, Object>> changes,
            List<Map<String, Object>> lateChanges) {
        static Step of(int process, int step) {
            Random random = new Random(SEED * 1000 + step * 2L + process);
            int at = step * 2 + process + 1;
            int firstKey = 1000 * (process + 1);
            int keysBefore = 10 * step;
            List<Map<String, Object>> appends = IntStream.range(0, 5)
                    .mapToObj(i -> newRow(firstKey + keysBefore + i, at, random))
                    .toList();
            List<Map<String, Object>> changes = new ArrayList<>();
            IntStream.range(5, 10).forEach(i -> changes.add(newRow(firstKey + keysBefore + i, at, random)));
            IntStream.range(0, 3).forEach(i -> changes.add(newRow(random.nextInt(SHARED_KEYS), at, random)));
            for (int i = 0; i < 5 && step > 0; i++) {
                Map<String, Object> change = newRow(firstKey + random.nextInt(keysBefore), at, random);
                change.put("op", random.nextBoolean() ? "u" : "d");
                changes.add(change);
            }
            int early = changes.size() - 2;
            return new Step(appends, changes.subList(0, early), changes.subList(early, changes.size()));
        }
    }

    private static Map<String, Object> newRow(int id, int at, Random random) {
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("id", id);
        row.put("at", at);
        row.put("op", "c");
        row.put("p", random.nextInt(2));
        row.put("v", random.nextInt(1000));
        row.put("o", Map.of("n", random.nextInt(1000)));
        row.put("l", random.ints(1 + random.nextInt(2), 0, 1000).boxed().toList());
        return row;
    }

    private static List<String> model() {
        Map<Object, Map<String, Object>> rows = new HashMap<>();
        for (Change change : Change.values()) {
            if (!change.fields.isEmpty()) {
                rows.put(change.row().get("id"), change.row());
            }
            for (int process = 0; process < 2; process++) {
                Step step = Step.of(process, change.ordinal());
                step.appends().forEach(row -> rows.put(row.get("id"), row));
                step.changes().forEach(row -> rows.put(row.get("id"), row));
                step.lateChanges().forEach(row -> rows.put(row.get("id"), row));
            }
        }
        return rows.values().stream()
                .filter(row -> !row.get("op").equals("d"))
                .map(row -> "{id=%s, at=%s, op=%s, p=%s, v=%s, o={n=%s}, l=%s}"
                        .formatted(
                                row.get("id"),
                                asDouble(row.get("at")),
                                row.get("op"),
                                row.get("p"),
                                asDouble(row.get("v")),
                                asDouble(((Map<?, ?>) row.get("o")).get("n")),
                                ((List<?>) row.get("l"))
                                        .stream().map(RetypeModelTest::asDouble).toList()))
                .toList();
    }

    private static double asDouble(Object number) {
        return ((Number) number).doubleValue();
    }

    @Test
    @Timeout(300)
    void endsEqualToItsModel() throws Exception {
        for (String table : TABLES) {
            String uri = "iceberg:" + table + "?keys=id&formatVersion=" + table.charAt(table.length() - 1);
            lake.write(uri + "&operation=upsert&autoCreate=true&partitionSpec=p", newRow(-1, 0, new Random(SEED)));
            lake.write(uri + "&operation=delete", Map.of("id", -1));
        }
        Random random = new Random(SEED);
        ChildJvm[] writers = {start(0), start(1)};
        try {
            // Twice the process that retypes, and twice the one whose rows are under way.
            killDuring(Change.FRACTION_IN_A_STRUCT, 0, writers, random);
            killDuring(Change.PARTITION_SOURCE_TO_TEXT, 1, writers, random);
            killDuring(Change.FRACTION_IN_A_LIST, 0, writers, random);
            killDuring(Change.KEY_TO_TEXT, 1, writers, random);
            awaitSignal("done-" + Change.COMPACTION_AFTER + 0, writers);
            awaitSignal("done-" + Change.COMPACTION_AFTER + 1, writers);
        } finally {
            writers[0].close();
            writers[1].close();
        }

        for (String name : TABLES) {
            Table table = lake.table(name);
            assertThat(Tables.schema(table))
                    .isEqualTo("id string not null, at double, op string, p string, v double, o struct<n double>,"
                            + " l list<double>");
            assertThat(Tables.rows(table)).as(name).containsExactlyInAnyOrderElementsOf(model());
            Tables.assertNoSnapshotHasRetiredColumns(table);
            Tables.assertEverySnapshotHasItsFiles(table);
            assertThat(table.snapshots())
                    .as("six retypes, and compactions")
                    .filteredOn(snapshot -> snapshot.operation().equals(DataOperations.REPLACE))
                    .hasSizeGreaterThan(6);
        }
    }

    private ChildJvm start(int process) throws IOException {
        return new ChildJvm(
                folder,
                List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                Writer.class,
                folder.toString(),
                Integer.toString(process));
    }

    /** Kills a process at a random time after the change has begun, and starts it again. */
    private void killDuring(Change change, int process, ChildJvm[] writers, Random random) throws Exception {
        awaitSignal("begun-" + change, writers);
        Thread.sleep(random.nextInt(400));
        writers[process].signal("KILL");
        writers[process].close();
        writers[process] = start(process);
    }

    private void awaitSignal(String name, ChildJvm[] writers) throws IOException {
        await().pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofMinutes(2))
                .until(() -> Files.exists(folder.resolve(name)) || !writers[0].isAlive() || !writers[1].isAlive());
        for (ChildJvm writer : writers) {
            assertThat(writer.isAlive()).as("alive; %s", writer.output()).isTrue();
        }
    }

    /** One process. Empty files signal how far it has come: to the test, to the other one, and to itself after a kill. */
    static final class Writer {
        private final Path folder;
        private final int process;
        private final Lake lake;

        private Writer(Path folder, int process) {
            this.folder = folder;
            this.process = process;
            this.lake = Lake.embedded(folder);
        }

        public static void main(String[] arguments) throws IOException {
            Thread steps = new Thread(() -> {
                try {
                    new Writer(Path.of(arguments[0]), Integer.parseInt(arguments[1])).run();
                } catch (Exception | AssertionError failure) {
                    failure.printStackTrace();
                    Runtime.getRuntime().halt(1);
                }
            });
            steps.start();
            CrashPoint.awaitKill();
        }

        private void run() throws IOException, InterruptedException {
            for (Change change : Change.values()) {
                if (!Files.exists(folder.resolve("done-" + change + process))) {
                    runStep(change, Step.of(process, change.ordinal()));
                    signal("done-" + change + process);
                }
            }
        }

        private void runStep(Change change, Step step) throws IOException, InterruptedException {
            List<CompletableFuture<Exchange>> underWay = new ArrayList<>();
            for (String table : TABLES) {
                underWay.add(
                        lake.start(uri(table) + OPEN_BATCH + "&idempotencyKey=" + change + process, step.appends()));
                underWay.add(lake.start(uri(table) + OPEN_BATCH + UPSERT, step.changes()));
            }
            signal("open-" + change + process);
            // In one table the other process commits against the change, and in the other table only after it.
            String raced = TABLES.get(change.ordinal() / 2 % 2);
            String held = TABLES.get(1 - TABLES.indexOf(raced));
            if (change.process() == process) {
                awaitSignal("open-" + change + (1 - process));
                signal("begun-" + change);
                make(change, raced);
                make(change, held);
                signal("made-" + change);
            } else {
                awaitSignal("begun-" + change);
            }
            step.lateChanges().forEach(row -> lake.write(uri(raced) + UPSERT, row));
            awaitSignal("made-" + change);
            lake.component.flush();
            lake.write(uri(held) + UPSERT, step.lateChanges());
            underWay.forEach(exchange -> Lake.succeeded(exchange.join()));
        }

        private void make(Change change, String table) {
            if (change.fields.isEmpty()) {
                lake.write("iceberg:" + table + "?operation=" + change.operation, "");
            } else {
                lake.write(uri(table) + UPSERT + "&schemaEvolution=true", change.row());
            }
        }

        /** A compaction of its own accord could be killed, and its claim would then hold up the next for 30 seconds. */
        private static String uri(String table) {
            return "iceberg:" + table + "?autoCompact=false";
        }

        private void signal(String name) throws IOException {
            Files.write(folder.resolve(name), new byte[0]);
        }

        private void awaitSignal(String name) {
            await().forever().pollInterval(Duration.ofMillis(5)).until(() -> Files.exists(folder.resolve(name)));
        }
    }
}
