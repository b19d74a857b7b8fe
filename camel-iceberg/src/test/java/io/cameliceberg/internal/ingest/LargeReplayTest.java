package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Replays more letters than the heap holds, in a process that is killed once the rows have landed, and then in another. */
@Tag("large")
class LargeReplayTest extends LakeTest {
    private static final int LETTERS = Integer.getInteger("letters", 110_000);
    private static final String PADDING = "p".repeat(1000);

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    @Test
    void landsEachLetterOnce() throws Exception {
        lake.write(CREATE + "&columns=id long", json("{'id':-1}"));
        lake.write(
                CREATE + "&deadLetterTable=ns.rejected",
                IntStream.range(0, LETTERS)
                        .mapToObj(id -> json("{'id':" + (id % 1000 == 0 ? "'bad'" : id) + ",'x':'" + PADDING + "'}"))
                        .iterator());
        lake.table("ns.t").updateSchema().addColumn("x", Types.StringType.get()).commit();
        // Its commits would take the faults that are meant for the replay.
        lake.camel.stop();

        Gate landed = new Gate();
        lake.server().commits().next(Fault.holdAfter(landed));
        try (ChildJvm child = replay()) {
            landed.awaitArrivals(1);
            child.signal("KILL");
        }
        try (ChildJvm child = replay()) {
            child.awaitSuccess(60);
        }

        assertThat(lake.ids("ns.t"))
                .isEqualTo(LongStream.range(-1, LETTERS)
                        .filter(id -> id % 1000 != 0)
                        .boxed()
                        .toList());
        assertThat(Tables.records(lake.table("ns.rejected"))).hasSize(LETTERS / 1000);
        assertThat(lake.table("ns.t").snapshots()).hasSize(2);
        assertThat(Lake.filesUnder(Path.of(lake.table("ns.rejected").location(), "_replay")))
                .hasSize(1);
    }

    private ChildJvm replay() throws IOException {
        return new ChildJvm(
                folder,
                List.of("-Xmx96m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                LargeReplayTest.class,
                folder.toString(),
                lake.server().uri());
    }

    public static void main(String[] arguments) {
        try (Lake lake = Lake.embedded(Path.of(arguments[0], "child"))) {
            lake.write("iceberg:ns.t?operation=replay&deadLetterTable=ns.rejected&catalogUri=" + arguments[1], null);
        }
    }
}
