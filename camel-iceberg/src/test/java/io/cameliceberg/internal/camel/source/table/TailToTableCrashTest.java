package io.cameliceberg.internal.camel.source.table;

import static io.cameliceberg.testing.Replies.numbered;
import static io.cameliceberg.testing.Replies.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.CrashPoint;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Rewrites;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.apache.camel.builder.Builder;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills a process with {@code kill -9} while it tails a table into three others, with no {@code stateRepository}: one
 * whose exchanges wait, one in batches, and one row by row. Each run cuts its exchanges at other rows.
 */
@Tag("large")
class TailToTableCrashTest {
    private static final long SEED = Long.getLong("seed", 11);
    private static final int KILLS = Integer.getInteger("kills", 30);
    private static final int ROWS_PER_SNAPSHOT = 100;

    enum Point {
        BEFORE_THE_WRITES,
        BETWEEN_THE_TABLES,
        AMONG_THE_ROWS,
        AFTER_THE_WRITES
    }

    @TempDir
    Path folder;

    @Test
    void landsEveryRowOnce() throws Exception {
        Random random = new Random(SEED);
        long rows = 0;
        try (Lake lake = Lake.embedded(folder)) {
            for (int kill = 0; kill < KILLS; kill++) {
                for (int snapshot = 0; snapshot < 3; snapshot++, rows += ROWS_PER_SNAPSHOT) {
                    lake.write("iceberg:ns.t?autoCreate=true", numbered(rows, rows + ROWS_PER_SNAPSHOT));
                }
                if (kill % 7 == 6) {
                    Rewrites.compact(lake.table("ns.t"));
                }
                Point point = Point.values()[kill % Point.values().length];
                int passes = random.nextInt(point == Point.AMONG_THE_ROWS ? 3 * ROWS_PER_SNAPSHOT : 7);
                CrashPoint.runAndKill(folder, TailToTableCrashTest.class, point, passes, random.nextBoolean(), random);
            }
            lake.write("iceberg:ns.t", numbered(rows, ++rows));

            long last = rows - 1;
            try (Lake run = start(folder, CrashPoint.NONE, 1000)) {
                for (String table : List.of("ns.waits", "ns.batches", "ns.rows")) {
                    await().atMost(Duration.ofMinutes(2))
                            .until(() -> lake.exists(table) && lake.ids(table).contains(last));
                    assertThat(lake.ids(table))
                            .as("%s, with seed %d", table, SEED)
                            .isEqualTo(range(0, rows));
                }
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        start(Path.of(arguments[0]), CrashPoint.of(arguments), 20 + Integer.parseInt(arguments[2]) * 7 % 23);
        CrashPoint.awaitKill();
    }

    private static Lake start(Path folder, CrashPoint crash, int rowsPerExchange) {
        Lake lake = Lake.embedded(folder);
        lake.routes(routes -> routes.from("iceberg:ns.t?initialDelay=0&delay=20&maxRowsPerExchange=" + rowsPerExchange)
                .process(exchange -> crash.pass(Point.BEFORE_THE_WRITES))
                .to("iceberg:ns.waits?autoCreate=true")
                .process(exchange -> crash.pass(Point.BETWEEN_THE_TABLES))
                .to("iceberg:ns.batches?autoCreate=true&waitForCommit=false&batchCount=70&batchPeriod=50ms")
                .split(Builder.body())
                .to("iceberg:ns.rows?autoCreate=true")
                .process(exchange -> crash.pass(Point.AMONG_THE_ROWS))
                .end()
                .process(exchange -> crash.pass(Point.AFTER_THE_WRITES)));
        return lake;
    }
}
