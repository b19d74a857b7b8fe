package io.cameliceberg.internal.operation.upsert;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * As {@link ModelTest}, for a table without keys: two components change it at random, and it must equal a list of rows.
 * There are so few values that most rows have duplicates.
 */
@Timeout(600)
class KeylessModelTest {
    private static final String COMPACT = "iceberg:ns.t?operation=compact";

    private final Random random = new Random(Long.getLong("model.seed", 6));

    /** For each writer, the rows that it has put. It removes no others, so the result of a race is known. */
    private final List<List<Map<String, Object>>> model = List.of(new ArrayList<>(), new ArrayList<>());

    private final List<String> columns = new ArrayList<>(List.of("v"));
    private final Lake[] writers = new Lake[2];
    private String uri;

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        Stream.of(writers).forEach(Lake::close);
    }

    @ParameterizedTest
    @CsvSource({"2,position", "3,equality"})
    void equalsAListAfterEachCommit(int version, String mode) {
        uri = "iceberg:ns.t?schemaEvolution=true&operation=upsert&cdcFormat=debezium&partitionSpec=region"
                + "&formatVersion=" + version + "&deleteMode=" + mode;
        writers[0] = Lake.embedded(folder);
        writers[1] = Lake.embedded(folder);
        model.get(0).add(Map.of("region", "r0", "v", 0L));
        writers[0].write(uri, Map.of("op", "r", "after", model.get(0).get(0)));

        int steps = Integer.getInteger("model.steps", 40);
        for (int step = 1; step <= steps; step++) {
            int writer = random.nextInt(2);
            switch (step == steps / 2 ? -1 : random.nextInt(24)) {
                case -1 -> retypeDuringARace();
                case 0, 1 -> restart(writer);
                case 2, 3 -> writers[writer].write(COMPACT, null);
                case 4, 5 -> columns.add("added" + step);
                case 6 -> truncate(writer);
                case 7, 8, 9, 10, 11, 12, 13, 14 -> race(random.nextBoolean() ? COMPACT : null);
                default -> writers[writer].write(uri, changes(writer));
            }
            assertThat(Tables.records(writers[0].table("ns.t")).stream().map(KeylessModelTest::values))
                    .as("after step %d", step)
                    .containsExactlyInAnyOrderElementsOf(
                            model.stream().flatMap(List::stream).toList());
        }
    }

    private void restart(int writer) {
        writers[writer].close();
        writers[writer] = Lake.embedded(folder);
    }

    private void truncate(int writer) {
        model.forEach(List::clear);
        writers[writer].write(
                uri,
                Stream.concat(Stream.of(Map.of("op", "t")), changes(writer).stream())
                        .toList());
    }

    private void retypeDuringARace() {
        race("iceberg:ns.t?operation=alter&columns=v double");
    }

    /** Both writers look for equal rows at once, and may pick the same one. */
    private void race(String beside) {
        List<CompletableFuture<Exchange>> writes =
                List.of(writers[0].start(uri, changes(0)), writers[1].start(uri, changes(1)));
        if (beside != null) {
            writers[random.nextInt(2)].write(beside, null);
        }
        writes.forEach(write -> Lake.succeeded(write.join()));
    }

    private List<Map<String, Object>> changes(int writer) {
        List<Map<String, Object>> rows = model.get(writer);
        List<Map<String, Object>> events = new ArrayList<>();
        for (int left = random.nextInt(15); left >= 0; left--) {
            String op = rows.isEmpty() ? "c" : List.of("c", "c", "u", "d").get(random.nextInt(4));
            Map<String, Object> event = new HashMap<>(Map.of("op", op));
            if (!op.equals("c")) {
                event.put("before", rows.remove(random.nextInt(rows.size())));
            }
            if (!op.equals("d")) {
                rows.add(newRow());
                event.put("after", rows.get(rows.size() - 1));
            }
            events.add(event);
        }
        return events;
    }

    private Map<String, Object> newRow() {
        Map<String, Object> row = new HashMap<>(Map.of("region", "r" + random.nextInt(2)));
        columns.stream().filter(column -> random.nextBoolean()).forEach(column -> row.put(column, random.nextLong(2)));
        return row;
    }

    private static Map<String, Object> values(Record row) {
        Map<String, Object> values = new HashMap<>();
        row.struct().fields().stream()
                .filter(field -> !field.name().equals("_pos"))
                .forEach(field -> values.compute(field.name(), (name, none) -> row.getField(name)));
        values.computeIfPresent("v", (name, number) -> ((Number) number).longValue());
        return values;
    }
}
