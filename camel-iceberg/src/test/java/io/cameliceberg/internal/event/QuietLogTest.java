package io.cameliceberg.internal.event;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Warnings;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QuietLogTest extends LakeTest {
    @Test
    void logsACreationAndASchemaChangeAndNoCommit() {
        try (Warnings log = new Warnings()) {
            lake.write(EVOLVE, json("{'id':1}"));
            lake.write(EVOLVE, json("{'id':2}"));
            lake.write(EVOLVE, json("{'id':3,'note':'new'}"));

            assertThat(log.containing(""))
                    .satisfiesExactly(
                            line -> assertThat(line).endsWith("Created table ns.t with 1 columns"),
                            line -> assertThat(line).endsWith("Added or widened in ns.t: [note string]"));
        }
    }

    @Test
    void showsTheProgressOfABodyThatTakesLong() {
        ManualClock clock = ManualClock.frozen().installIn(lake.camel);
        Map<String, String> row = Map.of("text", "x".repeat(200_000));
        lake.write(CREATE, row);
        try (Warnings log = new Warnings()) {
            Stream<Map<String, String>> slow = Stream.generate(() -> row)
                    .peek(any -> clock.advance(Duration.ofMillis(250)))
                    .limit(120)
                    .takeWhile(any -> log.containing("").isEmpty());

            lake.write(CREATE, slow);

            assertThat(log.containing(""))
                    .singleElement()
                    .asString()
                    .containsPattern("Loading ns.t: \\d+ rows \\(\\d+ MiB\\) of the body read so far");
        }
    }
}
