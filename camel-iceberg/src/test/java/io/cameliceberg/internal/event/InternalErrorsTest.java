package io.cameliceberg.internal.event;

import static io.cameliceberg.testing.Health.readiness;
import static io.cameliceberg.testing.Lake.json;
import static org.apache.camel.health.HealthCheck.State.DOWN;
import static org.apache.camel.health.HealthCheck.State.UP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.FaultyFileIO;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Scrape;
import io.cameliceberg.testing.Warnings;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.stream.Stream;
import org.apache.camel.Processor;
import org.apache.camel.RuntimeCamelException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bugs, and the JVM's own errors, on each thread that works for an endpoint. */
class InternalErrorsTest extends LakeTest {
    private static final String URI = CREATE + FaultyFileIO.OPTION + "&" + Lake.LETTERS;
    private static final Runnable NO_MEMORY = () -> {
        throw new OutOfMemoryError("Injected");
    };

    private Scrape scrape;
    private Warnings log;

    @BeforeEach
    void writeOneRow() {
        scrape = new Scrape(lake.camel);
        log = new Warnings();
        lake.write(URI, json("{'id':1}"));
    }

    @AfterEach
    void stopListening() {
        log.close();
    }

    private void failOnce(String file, Runnable fault) {
        FaultyFileIO.once(location -> location.contains(folder.toString()) && location.contains(file), fault);
    }

    private static Iterator<Object> rowsThatRun(Runnable fault) {
        return Stream.<Object>generate(() -> {
                    fault.run();
                    return "";
                })
                .iterator();
    }

    private void assertReportedOnce() {
        await().until(() -> scrape.value("iceberg_internal_errors_total") == 1);
        assertThat(log.containing("INTERNAL_ERROR"))
                .filteredOn(line -> line.contains(" ERROR "))
                .hasSize(1);
        assertThat(lake.letters).isEmpty();
    }

    private void assertDownAndStillWriting() {
        assertReportedOnce();
        assertThat(readiness(lake.camel).getState()).isEqualTo(DOWN);
        lake.write(URI, json("{'id':3}"));
        assertThat(lake.ids("ns.t")).containsExactly(1L, 3L);
    }

    @Test
    void reportsAnErrorOnTheCallersThread() {
        lake.refuse(URI, rowsThatRun(NO_MEMORY), ErrorCode.INTERNAL_ERROR);

        assertDownAndStillWriting();
    }

    @ParameterizedTest
    @ValueSource(strings = {".parquet", "/snap-"})
    void reportsAnErrorOnTheThreadThatWritesOrCommitsAndLeavesNoFile(String file) {
        failOnce(file, NO_MEMORY);

        lake.refuse(URI, json("{'id':2}"), ErrorCode.INTERNAL_ERROR);

        assertDownAndStillWriting();
        assertThat(scrape.value("iceberg_commit_failures_total")).isEqualTo(1);
        await().until(() -> lake.parquetFiles().size() == 2);
    }

    @Test
    void callsTheOutcomeUnknownIfTheErrorCameWhileTheCommitWasSent() {
        failOnce("/00002-", NO_MEMORY);

        lake.refuse(URI, json("{'id':2}"), ErrorCode.COMMIT_UNKNOWN);

        assertDownAndStillWriting();
        assertThat(scrape.value("iceberg_commit_unknown_total")).isEqualTo(1);
    }

    @Test
    void reportsAnErrorInAStepThatRunsOnOurThreadAfterTheCommit() {
        lake.camel.getShutdownStrategy().setTimeout(1);
        lake.routes(routes ->
                routes.from("direct:in").to(URI + "&batchPeriod=200ms").process(any -> NO_MEMORY.run()));

        lake.start("direct:in", json("{'id':2}"));

        assertReportedOnce();
        assertThat(readiness(lake.camel).getState()).isEqualTo(DOWN);
    }

    @Test
    void reportsAnErrorInABatchProcessorThatTheTimerRuns() {
        lake.camel.getRegistry().bind("hungry", (Processor) batch -> NO_MEMORY.run());

        lake.refuse(URI + "&batchProcessor=#hungry&batchPeriod=50ms", json("{'id':2}"), ErrorCode.INTERNAL_ERROR);

        assertDownAndStillWriting();
    }

    @ParameterizedTest
    @ValueSource(strings = {"read", "compact"})
    void reportsAnErrorInAnOperationThatWritesNoRows(String operation) {
        failOnce("/snap-", NO_MEMORY);

        lake.refuse("iceberg:ns.t?operation=" + operation + FaultyFileIO.OPTION, "", ErrorCode.INTERNAL_ERROR);

        assertDownAndStillWriting();
    }

    @Test
    void reportsAnErrorInATailWhichThenGoesOn() {
        failOnce(".parquet", NO_MEMORY);

        lake.routes(routes -> routes.from("iceberg:ns.t?initialDelay=0&delay=50" + FaultyFileIO.OPTION)
                .to("iceberg:ns.copy?autoCreate=true&batchPeriod=50ms"));

        assertReportedOnce();
        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(lake.ids("ns.copy")).containsExactly(1L));
    }

    @Test
    void takesABugForNeitherABadRowNorAnOutage() {
        Runnable bug = () -> {
            throw new ClassCastException("Injected");
        };
        lake.refuse(URI, rowsThatRun(bug), ErrorCode.INTERNAL_ERROR);
        assertReportedOnce();

        failOnce("/snap-", bug);
        lake.refuse(URI + "&commitRetries=0", json("{'id':2}"), ErrorCode.INTERNAL_ERROR);

        assertThat(scrape.value("iceberg_internal_errors_total")).isEqualTo(2);
        assertThat(readiness(lake.camel).getState()).isEqualTo(UP);
    }

    @Test
    void tellsALazyBodyWhoseSourceFailsFromOneWithBadContent() {
        Runnable lost = () -> {
            throw new RuntimeCamelException(new SQLException("The connection was reset"));
        };
        Runnable malformed = () -> {
            throw new NumberFormatException("For input string: x");
        };

        lake.refuse(URI, rowsThatRun(lost), ErrorCode.STORAGE_UNAVAILABLE);
        lake.refuse(URI, rowsThatRun(malformed), ErrorCode.INVALID_ROW);
    }
}
