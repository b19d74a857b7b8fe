package io.cameliceberg.internal.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.LakeTest;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("large")
class LargeAlterTest extends LakeTest {
    private static final long ROWS = 300_000;

    @Test
    void retypesSortsAndRepartitionsMoreRowsThanTheHeapHolds() throws Exception {
        String note = "leave at the door ".repeat(30);
        lake.write(
                MaintainedTable.PLAIN,
                LongStream.range(0, ROWS)
                        .mapToObj(id -> Map.of(
                                "id",
                                id,
                                "total",
                                id % 1000 + 0.25,
                                "ts",
                                Instant.ofEpochSecond(id).toString(),
                                "note",
                                note + id))
                        .iterator());
        String alter = AlterTest.ALTER + "columns=total decimal(12,2), ts timestamptz&partitionSpec=hour(ts)"
                + "&sortOrder=total&warehouse=" + folder.resolve("lake");

        try (ChildJvm child = new ChildJvm(folder, List.of("-Xmx128m"), Command.class, alter)) {
            child.awaitSuccess(80);
        }

        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, ROWS));
        assertThat(lake.schema("ns.t")).contains("ts timestamptz", "total decimal(12,2)");
    }

    static final class Command {
        private Command() {}

        public static void main(String[] args) throws Exception {
            try (CamelContext camel = new DefaultCamelContext()) {
                camel.start();
                camel.createProducerTemplate().requestBody(args[0], "");
            }
        }
    }
}
