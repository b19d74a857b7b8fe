package io.cameliceberg.internal.camel;

import static io.cameliceberg.testing.Health.awaitState;
import static io.cameliceberg.testing.Health.readiness;
import static io.cameliceberg.testing.Lake.json;
import static org.apache.camel.health.HealthCheck.State.DOWN;
import static org.apache.camel.health.HealthCheck.State.UP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Warnings;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.Exchange;
import org.apache.camel.health.HealthCheckHelper;
import org.apache.camel.health.HealthCheckRegistry;
import org.junit.jupiter.api.Test;

class HealthTest extends LakeTest {
    private static final String ONCE = CREATE + "&commitRetries=0";

    private final ManualClock clock = ManualClock.frozen();

    @Override
    protected Lake open() {
        return clock.installIn(Lake.rest(folder));
    }

    @Test
    void goesDownInACatalogOutageAndComesBackWithNoMessage() {
        lake.write(ONCE, json("{'id':1}"));
        assertThat(readiness(lake.camel).getState()).isEqualTo(UP);

        try (Warnings log = new Warnings()) {
            lake.server().goDown();
            lake.refuse(ONCE, json("{'id':2}"), ErrorCode.CATALOG_UNAVAILABLE);
            lake.refuse(ONCE, json("{'id':2}"), ErrorCode.CATALOG_UNAVAILABLE);

            assertThat(readiness(lake.camel).getState()).isEqualTo(DOWN);
            assertThat(readiness(lake.camel).getMessage().orElseThrow()).startsWith("CATALOG_UNAVAILABLE: ");
            assertThat(HealthCheckHelper.invokeLiveness(lake.camel, "full"))
                    .noneMatch(result -> result.getState() == DOWN);
            assertThat(log.containing("CATALOG_UNAVAILABLE")).hasSize(1);
        }
        lake.server().comeBack();

        awaitState(lake.camel, UP);
        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void seesACatalogThatIsDownBeforeAnyMessage() {
        lake.server().goDown();
        lake.routes(routes -> routes.from("direct:in").to("iceberg:ns.${header.kind}?autoCreate=true"));

        awaitState(lake.camel, DOWN);
        lake.server().comeBack();
        awaitState(lake.camel, UP);

        assertThat(lake.server().catalog().listNamespaces()).isEmpty();
    }

    @Test
    void goesDownWhileACommitIsRetriedAndComesBackAsItLands() {
        lake.write(CREATE, json("{'id':1}"));
        lake.server().commits().always(Fault.statusBefore(500));

        CompletableFuture<Exchange> write = lake.start(CREATE, json("{'id':2}"));
        // Each look ends one back-off, so that the commit does not run out of retries.
        await().conditionEvaluationListener(look -> clock.advance(Duration.ofSeconds(clock.sleepers())))
                .until(() -> readiness(lake.camel).getState() == DOWN);
        lake.server().commits().reset();
        clock.skipSleeps();

        Lake.succeeded(write.join());
        assertThat(readiness(lake.camel).getState()).isEqualTo(UP);
    }

    @Test
    void staysDownUntilTheStoreTakesFilesAgain() throws IOException {
        lake.write(ONCE, json("{'id':1}"));
        Path data = lake.parquetFiles().get(0).getParent();
        Path away = Files.move(data, folder.resolve("away"));
        Files.createFile(data);

        lake.refuse(ONCE, json("{'id':2}"), ErrorCode.STORAGE_UNAVAILABLE);
        clock.advance(Duration.ofMinutes(1));
        lake.component.runtime().get().readiness().probe().join();
        assertThat(readiness(lake.camel).getState()).isEqualTo(DOWN);
        Files.delete(data);
        Files.move(away, data);

        awaitState(lake.camel, UP);
        assertThat(Lake.filesUnder(data)).isEqualTo(lake.parquetFiles());
    }

    @Test
    void staysUpWhenOnlyAMessageOrARaceIsAtFault() {
        lake.write(ONCE, json("{'id':1}"));
        lake.server().loads().always(Fault.statusBefore(403));
        assertThat(readiness(lake.camel).getState()).isEqualTo(UP);
        lake.server().loads().reset();

        lake.refuse(ONCE, json("{'id':'x'}"), ErrorCode.TYPE_MISMATCH);
        lake.refuse("iceberg:ns.missing", json("{'id':1}"), ErrorCode.NO_SUCH_TABLE);
        lake.server().commits().next(Fault.conflict());
        lake.refuse(ONCE, json("{'id':2}"), ErrorCode.COMMIT_CONFLICT);
        InputStream broken = new InputStream() {
            @Override
            public int read() throws IOException {
                throw new IOException("The client has gone");
            }
        };
        lake.refuse(ONCE, broken, ErrorCode.STORAGE_UNAVAILABLE);

        assertThat(readiness(lake.camel).getState()).isEqualTo(UP);
    }

    @Test
    void leavesTheRegistryWithItsComponent() {
        lake.write(CREATE, json("{'id':1}"));
        HealthCheckRegistry checks = HealthCheckRegistry.get(lake.camel);
        assertThat(checks.getCheckIDs()).contains("iceberg");

        lake.component.stop();

        assertThat(checks.getCheckIDs()).doesNotContain("iceberg");
    }
}
