package io.cameliceberg.internal.camel.source.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.CrashPoint;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Replies;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.camel.support.ScheduledPollConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A table gets random upserts, merges, deletes, overwrites, compactions and retypes. A second table is fed only by its
 * change feed, whose process is ended at random. After each round the two must have the same rows.
 */
class ChangeFeedModelTest extends LakeTest {
    private static final long SEED = Long.getLong("seed", 15);
    private static final int ROUNDS = Integer.getInteger("rounds", 2);
    private static final int KEYS = 16;
    private static final List<Source> KILLED = List.of(Source.DELETION_VECTORS, Source.NO_KEYS);

    /** One in each of the first rounds. The feed meets each while it still lacks changes from before it. */
    private static final List<String> ALTERS =
            List.of("columns=n double&partitionSpec=bucket(2,id)", "columns=id string");

    enum Point {
        BEFORE_THE_WRITE,
        AFTER_THE_WRITE
    }

    enum Source {
        POSITION_DELETES("&operation=upsert&keys=id&formatVersion=2", ""),
        DELETION_VECTORS("&operation=upsert&keys=id&formatVersion=3&partitionSpec=p", ""),
        EQUALITY_DELETES("&operation=upsert&keys=id&partitionSpec=p", ""),
        /** It has equal rows, and so has its copy. */
        NO_KEYS("&formatVersion=3", ""),
        KEYS_ONLY_IN_THE_COPY("&partitionSpec=p", "&keys=id");

        private final String creation;
        private final String copyOptions;

        Source(String creation, String copyOptions) {
            this.creation = creation;
            this.copyOptions = copyOptions;
        }

        String table() {
            return "ns." + name().toLowerCase(Locale.ROOT);
        }

        String copy() {
            return table() + "_copy";
        }
    }

    private final Random random = new Random(SEED);

    /** Few values, so that some updates change nothing and some rows are equal. */
    private Map<String, Object> row(int id) {
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("id", id);
        row.put("p", random.nextInt(2));
        row.put("n", random.nextInt(4) == 0 ? null : random.nextInt(2));
        row.put("o", Map.of("l", List.of("x" + random.nextInt(2))));
        return row;
    }

    private List<Map<String, Object>> rows(int count) {
        return random.ints(0, KEYS).distinct().limit(count).mapToObj(this::row).toList();
    }

    private void create(Source source) {
        lake.write(
                "iceberg:" + source.table()
                        + "?autoCreate=true&columns=id long, p int, n long, o struct<l list<string>>" + source.creation,
                rows(KEYS / 2));
    }

    private void change(Source source, int round) {
        String table = "iceberg:" + source.table() + "?operation=";
        String byKey = source == Source.EQUALITY_DELETES ? "&keys=id&deleteMode=equality" : "&keys=id";
        List<Runnable> steps = new ArrayList<>(List.of(
                () -> lake.write(table + "upsert" + byKey, rows(6)),
                () -> lake.write(table + "delete" + byKey, rows(3)),
                () -> lake.write(table + "merge&keys=id", partialRows()),
                () -> overwriteSome(source),
                () -> lake.write(table + "compact", "")));
        if (source == Source.NO_KEYS) {
            List<Map<String, Object>> twice = rows(3);
            steps.add(() -> lake.write(
                    table + "append",
                    Stream.concat(twice.stream(), twice.stream()).toList()));
        }
        if (source.creation.contains("keys=")) {
            steps.add(() -> appendAndRemoveDuplicates(source));
        }
        Collections.shuffle(steps, random);
        if (round < ALTERS.size()) {
            steps.add(2, () -> lake.write(table + "alter&" + ALTERS.get(round), ""));
        }
        steps.forEach(Runnable::run);
    }

    /** Some keys have a second row for a while. */
    private void appendAndRemoveDuplicates(Source source) {
        List<Map<String, Object>> rows = rows(3);
        rows.forEach(row -> row.put("p", 2));
        lake.write("iceberg:" + source.table(), rows);
        lake.write("iceberg:" + source.table() + "?operation=overwrite&allowEmpty=true&filter=p = 2", "");
    }

    private List<Map<String, Object>> partialRows() {
        List<Map<String, Object>> rows = rows(3);
        rows.forEach(row -> row.remove(random.nextBoolean() ? "n" : "o"));
        return rows;
    }

    /** Rewrites the files of half the rows, of which most are carried over. */
    private void overwriteSome(Source source) {
        String half = "iceberg:" + source.table() + "?filter=p = " + random.nextInt(2) + "&operation=";
        List<Map<String, Object>> rows = new ArrayList<>(Replies.rows(lake.write(half + "read", "")));
        rows.removeIf(row -> random.nextInt(4) == 0);
        rows.stream().filter(row -> random.nextInt(3) == 0).forEach(row -> row.put("n", random.nextInt(3)));
        lake.write(half + "overwrite&allowEmpty=true", rows);
    }

    /** As a new process, which knows only what the copies have stored. */
    private static Lake startFeeds(Path folder, List<Source> sources, String options, Consumer<Point> pass) {
        Lake process = Lake.embedded(folder);
        process.routes(routes ->
                sources.forEach(source -> routes.from("iceberg:" + source.table() + "?onChange=emit" + options)
                        .routeId(source.name())
                        .process(exchange -> pass.accept(Point.BEFORE_THE_WRITE))
                        .to("iceberg:" + source.copy() + "?operation=upsert&schemaEvolution=true" + source.copyOptions)
                        .process(exchange -> pass.accept(Point.AFTER_THE_WRITE))));
        return process;
    }

    /** Polls once, and fails the exchange that passes a point for the given time. Returns whether one did. */
    private boolean feed(Source source, int rowsPerExchange, int passes) {
        AtomicInteger left = new AtomicInteger(passes);
        String options = "&startScheduler=false&maxRowsPerExchange=" + rowsPerExchange;
        try (Lake process = startFeeds(folder, List.of(source), options, point -> {
            if (left.decrementAndGet() < 0) {
                throw new IllegalStateException("The process ends " + point);
            }
        })) {
            ((ScheduledPollConsumer) process.camel.getRoute(source.name()).getConsumer()).run();
        }
        return left.get() < 0;
    }

    private void assertCopied(Source source, int round) {
        assertThat(lake.rows(source.copy()))
                .as("%s after round %d, with seed %d", source, round, SEED)
                .containsExactlyInAnyOrderElementsOf(lake.rows(source.table()));
        assertThat(lake.schema(source.copy()).replace(" not null", ""))
                .isEqualTo(lake.schema(source.table()).replace(" not null", ""));
    }

    @ParameterizedTest
    @EnumSource
    @Timeout(600)
    void equalsItsSourceAfterEachRound(Source source) {
        create(source);
        feed(source, 6, 2);
        for (int round = 0; round < ROUNDS; round++) {
            change(source, round);
            assertThat(feed(source, 1 + random.nextInt(4), random.nextInt(6))).isTrue();
            assertThat(feed(source, 100, Integer.MAX_VALUE)).isFalse();
            assertCopied(source, round);
        }
    }

    @Test
    @Tag("large")
    @Timeout(600)
    void equalsItsSourceAfterEachKill() throws Exception {
        for (Source source : KILLED) {
            create(source);
            feed(source, 100, Integer.MAX_VALUE);
        }
        for (int round = 0; round < Integer.getInteger("kills", 2); round++) {
            for (Source source : KILLED) {
                change(source, round);
            }
            Point point = Point.values()[round % 2];
            CrashPoint.runAndKill(folder, ChangeFeedModelTest.class, point, 2 + random.nextInt(6), false, random);
            for (Source source : KILLED) {
                feed(source, 100, Integer.MAX_VALUE);
                assertCopied(source, round);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        CrashPoint crash = CrashPoint.of(arguments);
        startFeeds(Path.of(arguments[0]), KILLED, "&initialDelay=0&maxRowsPerExchange=1", crash::pass);
        CrashPoint.awaitKill();
    }
}
