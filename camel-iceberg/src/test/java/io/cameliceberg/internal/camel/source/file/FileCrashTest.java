package io.cameliceberg.internal.camel.source.file;

import static io.cameliceberg.internal.camel.source.file.FileSourceTest.ids;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.rows;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.until;
import static io.cameliceberg.testing.Inbox.drop;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.CrashPoint;
import io.cameliceberg.testing.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.builder.Builder;
import org.apache.camel.support.SynchronizationAdapter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills a process with {@code kill -9} while it loads files: whole into two tables, and line by line into a third. */
@Tag("large")
class FileCrashTest {
    private static final long SEED = Long.getLong("seed", 11);
    private static final int KILLS = Integer.getInteger("kills", 30);
    private static final int ROWS_PER_FILE = 200;
    private static final List<String> TABLES = List.of("ns.first", "ns.second", "ns.lines");

    /** Where the child waits to be killed. Its other threads go on, so their files are at any point. */
    enum Point {
        BEFORE_THE_WRITE,
        BETWEEN_THE_TABLES,
        AMONG_THE_LINES,
        BETWEEN_COMMIT_AND_MOVE,
        AFTER_THE_MOVE
    }

    @TempDir
    Path folder;

    @Test
    void landsEveryRowOnce() throws Exception {
        Path inbox = Files.createDirectory(folder.resolve("inbox"));
        Random random = new Random(SEED);
        long rows = 0;
        for (int kill = 0; kill < KILLS; kill++) {
            for (int file = 0; file < 3; file++, rows += ROWS_PER_FILE) {
                drop(inbox.resolve(rows + ".json"), rows(rows, rows + ROWS_PER_FILE));
            }
            Point point = Point.values()[kill % Point.values().length];
            int passes = random.nextInt(point == Point.AMONG_THE_LINES ? 3 * ROWS_PER_FILE : 3);
            CrashPoint.runAndKill(folder, FileCrashTest.class, point, passes, true, random);
        }

        drop(inbox.resolve("last.json"), rows(rows, rows + 1));
        SettleClock clock = new SettleClock();
        try (Lake lake = start(clock.installIn(Lake.embedded(folder)), folder, CrashPoint.NONE)) {
            until(() -> isDrained(inbox));
            for (String table : TABLES) {
                assertThat(lake.ids(table)).as("%s, with seed %d", table, SEED).isEqualTo(ids(rows + 1));
                clock.awaitNoMarks(lake, table);
            }
        }
    }

    private static boolean isDrained(Path inbox) throws IOException {
        try (Stream<Path> files = Files.list(inbox)) {
            return files.noneMatch(Files::isRegularFile);
        }
    }

    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[0]);
        start(Lake.embedded(folder), folder, CrashPoint.of(arguments));
        CrashPoint.awaitKill();
    }

    private static Lake start(Lake lake, Path folder, CrashPoint crash) {
        lake.routes(routes -> routes.from("file:" + folder.resolve("inbox") + "?initialDelay=0&delay=20")
                .process(exchange -> {
                    exchange.getUnitOfWork().addSynchronization(new AfterTheMove(crash));
                    crash.pass(Point.BEFORE_THE_WRITE);
                })
                .to("iceberg:ns.first?schemaEvolution=true")
                .process(exchange -> crash.pass(Point.BETWEEN_THE_TABLES))
                .to("iceberg:ns.second?schemaEvolution=true")
                .process(exchange -> crash.pass(Point.BETWEEN_COMMIT_AND_MOVE))
                .split(Builder.body().tokenize("\n"))
                .streaming()
                .to("iceberg:ns.lines?schemaEvolution=true&waitForCommit=false&batchCount=70&batchPeriod=50ms")
                .process(exchange -> crash.pass(Point.AMONG_THE_LINES)));
        return lake;
    }

    private static final class AfterTheMove extends SynchronizationAdapter {
        private final CrashPoint crash;

        AfterTheMove(CrashPoint crash) {
            this.crash = crash;
        }

        @Override
        public void onComplete(Exchange exchange) {
            crash.pass(Point.AFTER_THE_MOVE);
        }

        @Override
        public int getOrder() {
            return LOWEST;
        }
    }
}
