package io.cameliceberg.internal.camel.source.file;

import static io.cameliceberg.testing.Inbox.LONG_AGO;
import static io.cameliceberg.testing.Inbox.drop;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A file that its writer holds open is not finished, however long it has been unchanged. */
@EnabledOnOs(OS.LINUX)
class PausedWriterTest extends LakeTest {
    private static final String ROWS = "{\"id\":1}\n{\"id\":2}\n";

    /** Before the first byte, at the end of a row, and inside one. */
    @ParameterizedTest
    @ValueSource(ints = {0, 9, 12})
    void waitsUntilTheWriterClosesTheFile(int pauseAt) throws IOException {
        ManualClock.running().skipSleeps().installIn(lake.camel);
        Path inbox = Files.createDirectory(folder.resolve("inbox"));
        Path slow = inbox.resolve("slow.json");
        Path finished = Files.writeString(inbox.resolve("finished.json"), "{\"id\":0}");

        try (Writer writer = Files.newBufferedWriter(slow);
                BufferedReader reader = Files.newBufferedReader(finished)) {
            writer.append(ROWS, 0, pauseAt).flush();
            Files.setLastModifiedTime(slow, LONG_AGO);
            Files.setLastModifiedTime(finished, LONG_AGO);
            lake.routes(routes ->
                    routes.from("file:" + inbox + "?initialDelay=0&delay=20").to(EVOLVE + "&" + Lake.LETTERS));

            // A reader holds no file back. The second file shows that the first poll is over.
            await().until(() -> Files.notExists(finished));
            assertThat(reader.readLine()).isNotEmpty();
            drop(finished, "[]");
            await().until(() -> Files.notExists(finished));
            assertThat(slow).exists();

            writer.append(ROWS, pauseAt, ROWS.length());
        }

        await().until(() -> Files.notExists(slow));
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L);
        assertThat(lake.letters).isEmpty();
    }
}
