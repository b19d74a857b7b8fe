package io.cameliceberg.internal.camel.source.file;

import static io.cameliceberg.internal.camel.source.file.FileSourceTest.append;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.ids;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.rows;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.until;
import static io.cameliceberg.testing.Inbox.drop;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.camel.Processor;
import org.apache.sshd.common.file.virtualfs.VirtualFileSystemFactory;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.keyprovider.SimpleGeneratorHostKeyProvider;
import org.apache.sshd.sftp.server.SftpSubsystemFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The promises of {@link FileSourceTest}, for files on a real SFTP server. */
class SftpSourceTest {
    @TempDir
    Path folder;

    private final SettleClock clock = new SettleClock();

    private final AtomicInteger writes = new AtomicInteger();
    private SshServer server;
    private Path file;
    private Lake lake;

    @BeforeEach
    void start() throws IOException {
        file = Files.createDirectories(folder.resolve("server/inbox")).resolve("a.json");
        server = SshServer.setUpDefaultServer();
        server.setHost("127.0.0.1");
        server.setKeyPairProvider(new SimpleGeneratorHostKeyProvider());
        server.setPasswordAuthenticator((user, password, session) -> password.equals("secret"));
        server.setSubsystemFactories(List.of(new SftpSubsystemFactory()));
        server.setFileSystemFactory(new VirtualFileSystemFactory(folder.resolve("server")));
        server.start();
        lake = clock.installIn(Lake.embedded(folder));
    }

    @AfterEach
    void stop() throws IOException {
        lake.close();
        server.stop(true);
    }

    private String inbox(String options) {
        return "sftp://me@127.0.0.1:" + server.getPort()
                + "/inbox?password=secret&useUserKnownHostsFile=false&preferredAuthentications=password"
                + "&initialDelay=0&delay=50" + options;
    }

    private void route(String options, Processor afterTheCommit) {
        lake.routes(routes -> routes.from(inbox(options))
                .to("iceberg:ns.t?schemaEvolution=true")
                .process(afterTheCommit)
                .process(exchange -> writes.incrementAndGet()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"&move=.done", "&delete=true&streamDownload=true&stepwise=false"})
    void waitsForAFileThatIsUploadedInPieces(String options) throws Exception {
        clock.writeSlowly(
                file,
                rows(0, 100),
                IntStream.range(1, 10)
                        .mapToObj(piece -> rows(piece * 100, piece * 100 + 100))
                        .toArray(String[]::new));

        route(options, exchange -> {});
        until(() -> Files.notExists(file));

        assertThat(lake.ids("ns.t")).isEqualTo(ids(1000));
        assertThat(lake.table("ns.t").snapshots()).hasSize(1);
        clock.awaitNoMarks(lake, "ns.t");
    }

    @Test
    void landsOnlyTheRestOfAFileThatGrowsAfterItsCommit() throws Exception {
        drop(file, rows(0, 2));
        route("&move=.done", exchange -> {
            if (writes.get() == 0) {
                append(file, rows(2, 4));
            }
        });
        until(() -> Files.notExists(file));

        assertThat(lake.ids("ns.t")).isEqualTo(ids(4));
    }

    @Test
    void landsAFileOnceThatWasNotMovedAndAgainWhenItComesAgain() throws Exception {
        drop(file, rows(0, 2));
        route("&move=.done&repeatCount=1", exchange -> {
            writes.incrementAndGet();
            throw new IOException("the route fails after the commit");
        });
        until(() -> writes.get() == 1);
        lake.close();
        lake = clock.installIn(Lake.embedded(folder));
        route("&move=.done", exchange -> {});
        until(() -> Files.notExists(file));
        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));

        drop(file, rows(0, 2));
        until(() -> Files.notExists(file));
        assertThat(lake.ids("ns.t")).containsExactly(0L, 0L, 1L, 1L);
    }

    @Test
    void landsAFileFromPollEnrichOnce() throws Exception {
        drop(file, rows(0, 2));
        lake.routes(routes -> routes.from("timer:load?delay=0&period=50&repeatCount=2&synchronous=true")
                .pollEnrich(inbox("&move=.done"), 30_000)
                .to("iceberg:ns.t?schemaEvolution=true")
                .process(exchange -> {
                    if (writes.incrementAndGet() == 1) {
                        throw new IOException("the route fails after the commit");
                    }
                }));
        until(() -> Files.notExists(file));

        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));
    }
}
