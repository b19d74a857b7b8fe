package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.EnglishLocale;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Warnings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.ServiceStatus;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;

/** A lake behind a REST catalog, and a database to mirror into it. */
@ExtendWith(EnglishLocale.class)
abstract class DatabaseLakeTest<D extends Database> extends LakeTest {
    final D database;
    final ManualClock clock = ManualClock.running();

    DatabaseLakeTest(D database) {
        this.database = database;
    }

    @Override
    protected Lake open() {
        Lake opened = Lake.rest(folder);
        clock.installIn(opened.camel);
        return opened;
    }

    void createTable() {
        database.run("create table t (id bigint primary key, v text)", "insert into t values (1, '1')");
    }

    static ConditionFactory soon() {
        return await().atMost(Duration.ofSeconds(60)).ignoreExceptions();
    }

    /**
     * Does something that makes the route fail, and skips the back-off after which it reads again. The clock jumps only
     * then, because a running engine would take the jump for the server's silence.
     */
    void failAndSkipBackOff(Executable cause) {
        try (Warnings log = new Warnings()) {
            assertDoesNotThrow(cause);
            soon().until(() -> !log.containing("goes back to its stored offset").isEmpty());
        }
        clock.advance(Duration.ofSeconds(1));
    }

    /** Waits until the route {@code in} has stopped, and returns why. */
    Throwable awaitStop() {
        soon().until(() -> lake.camel.getRouteController().getRouteStatus("in") == ServiceStatus.Stopped);
        return lake.camel.getRoute("in").getLastError().getException();
    }

    /** Starts a mirror whose server is out of reach for its first two tries. */
    void checkWaitsForServer(Servers server, String source, String mirror) throws IOException {
        createTable();
        try (Warnings log = new Warnings();
                Relay relay = new Relay(server.port())) {
            String relayed = source.replace("Port=" + server.port(), "Port=" + relay.port());
            lake.routes(routes -> routes.from(relayed).to(mirror));
            soon().untilAsserted(() ->
                    assertThat(log.containing("Debezium")).anyMatch(line -> line.contains("again in 1000 ms")));

            relay.open();

            awaitMirror("t");
        }
    }

    void awaitMirror(String table) {
        awaitMirror("mirror", table);
    }

    void awaitMirror(String namespace, String table) {
        soon().pollInterval(Duration.ofMillis(250))
                .untilAsserted(() -> assertThat(
                                lake.rows(namespace + "." + table).stream().sorted())
                        .isEqualTo(database.rows(table).stream().sorted().toList()));
    }

    /**
     * Runs, in a process of its own, the route that a page of the manual marks as tested by this class.
     *
     * @param more properties as {@code name=value}
     */
    ChildJvm startManualsRoute(String page, Servers server, String... more) throws IOException {
        Matcher snippet = Pattern.compile(
                        "tested by " + getClass().getSimpleName() + " -->\\R```yaml\\R(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("../../../src-docs", page)));
        assertThat(snippet.find()).isTrue();
        List<String> arguments = new ArrayList<>(List.of(
                Files.writeString(folder.resolve("mirror.yaml"), snippet.group(1))
                        .toString(),
                "db.host=127.0.0.1",
                "db.port=" + server.port(),
                "db.name=" + database.name,
                "db.user=" + Servers.USER,
                "db.password=" + Servers.SECRET,
                "catalog=" + lake.server().uri(),
                "period=300ms",
                "camel.component.iceberg.commit-retries=1"));
        arguments.addAll(List.of(more));
        return new ChildJvm(
                folder,
                List.of(
                        "-Xmx256m",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Dorg.slf4j.simpleLogger.log.io.debezium=info"),
                MirrorRoute.class,
                arguments.toArray(String[]::new));
    }
}
