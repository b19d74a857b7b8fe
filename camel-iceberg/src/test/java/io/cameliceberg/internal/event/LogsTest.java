package io.cameliceberg.internal.event;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.TableListener.Commit;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Warnings;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LogsTest {
    private static final IcebergException DOWN = new IcebergException(ErrorCode.CATALOG_UNAVAILABLE, "Refused.");

    private final Warnings log = new Warnings();
    private final ManualClock clock = ManualClock.frozen();
    private final TableListener events = new EventLog(clock);

    @AfterEach
    void restoreLog() {
        log.close();
    }

    private static Commit of(long rows) {
        return new Commit(1, rows, 1, 1000, Duration.ofMillis(5));
    }

    @Test
    void givesAnOutageOneLineAtEachEndWhateverItHits() {
        events.commitRetried("ns.t0", 1, DOWN);
        assertThat(log.containing("")).isEmpty();

        for (int seconds = 0; seconds < 50; seconds++) {
            events.requestFailed("ns.t" + seconds, DOWN);
            events.commitRetried("ns.t" + seconds, 2, DOWN);
            events.commitFailed("ns.t" + seconds, DOWN);
            events.committed("elsewhere.t", of(1));
            clock.advance(Duration.ofSeconds(1));
        }
        events.committed("ns.t7", of(1));
        events.committed("ns.t8", of(1));

        assertThat(log.containing(""))
                .satisfiesExactly(
                        line -> assertThat(line)
                                .endsWith("An outage of the catalog has begun. CATALOG_UNAVAILABLE: Refused."),
                        line -> assertThat(line)
                                .endsWith("The outage of the catalog is over after 50 s. Commits that failed: 50"));
    }

    @Test
    void logsALaterOutageAndEveryUnknownOutcome() {
        events.requestFailed("ns.t", DOWN);
        events.commitFailed("ns.t", new IcebergException(ErrorCode.COMMIT_UNKNOWN, "Snapshot 1."));
        events.commitFailed("ns.t", new IcebergException(ErrorCode.COMMIT_UNKNOWN, "Snapshot 2."));
        clock.advance(Duration.ofHours(1));
        events.requestFailed("ns.t", DOWN);

        assertThat(log.containing("has begun")).hasSize(2);
        assertThat(log.containing("COMMIT_UNKNOWN")).hasSize(2);
    }

    @Test
    void showsTheProgressOfALoadButNotOfATrickle() {
        for (int seconds = 0; seconds < 620; seconds++) {
            events.committed("ns.t", of(10));
            clock.advance(Duration.ofSeconds(1));
        }
        assertThat(log.containing("")).isEmpty();

        for (int seconds = 0; seconds < 100; seconds++) {
            events.committed("ns.t", of(100_000));
            clock.advance(Duration.ofSeconds(1));
        }
        assertThat(log.containing(""))
                .hasSize(3)
                .allMatch(line ->
                        line.endsWith("Loading: 3100000 rows in 31 commits in the last 30 s, the latest to ns.t"));
    }
}
