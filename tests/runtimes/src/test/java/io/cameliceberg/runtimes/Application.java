package io.cameliceberg.runtimes;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import org.awaitility.core.TerminalFailureException;
import org.awaitility.core.ThrowingRunnable;

/** One of the manual's projects while it runs. They all write the files of {@code inbox} with the same options. */
record Application(Command command, Path folder) implements AutoCloseable {
    void await(ThrowingRunnable assertion) throws IOException {
        try {
            Awaitility.await()
                    .atMost(Duration.ofMinutes(2))
                    .failFast(() -> !command.isAlive())
                    .ignoreExceptions()
                    .untilAsserted(assertion);
        } catch (ConditionTimeoutException | TerminalFailureException failure) {
            throw new AssertionError(failure.getMessage() + "\n" + command.output(), failure);
        }
    }

    void assertLandsOrders(Lake lake) throws IOException {
        Inbox.drop(
                folder.resolve("inbox/a&b+c%.json"),
                json("{'id':1,'ts':'2026-03-01T12:00:00Z'}\n{'id':2,'ts':'2026-03-02T12:00:00'}\n"));

        await(() -> assertThat(folder.resolve("inbox/.camel/a&b+c%.json")).exists());

        assertThat(lake.rows("shop.orders"))
                .containsExactlyInAnyOrder(
                        "{id=1, ts=2026-03-01T12:00Z, source=a&b+c%.json}",
                        "{id=2, ts=2026-03-02T10:00Z, source=a&b+c%.json}");
        assertThat(lake.table("shop.orders").spec().fields()).hasSize(1);
        assertThat(lake.table("shop.orders").properties()).containsEntry("comment", "R&D, 100% of orders");
    }

    void assertStopsCleanly() throws IOException, InterruptedException {
        command.stop();
        assertThat(command.output()).doesNotContain("Exception", "NoSuchMethodError", "NoClassDefFoundError");
    }

    @Override
    public void close() {
        command.close();
    }
}
