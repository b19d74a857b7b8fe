package io.cameliceberg.internal.format.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.AddedFile;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("large")
class ParquetHeapTest extends LakeTest {
    private static final int ROWS = 40_000;
    private static final long HEAP_BYTES = 128 << 20;

    @Test
    void loadsARowGroupThatIsLargerThanTheHeap() throws Exception {
        Binary text = Binary.fromString("a".repeat(4000));
        AddedFile rows = new AddedFile("required int64 id; required binary text (STRING);")
                .with(writer -> writer.withRowGroupSize(1L << 30));
        for (long id = 0; id < ROWS; id++) {
            rows.row().append("id", id).append("text", text);
        }
        Path file = rows.write(folder);
        assertThat(Files.size(file)).isGreaterThan(HEAP_BYTES);

        try (ChildJvm child =
                new ChildJvm(folder, List.of("-Xmx" + HEAP_BYTES), Loader.class, folder.toString(), file.toString())) {
            child.awaitSuccess(120);
        }

        assertThat(lake.ids("ns.t")).isEqualTo(LongStream.range(0, ROWS).boxed().toList());
    }

    static final class Loader {
        private Loader() {}

        public static void main(String[] args) {
            try (Lake lake = Lake.embedded(Path.of(args[0]))) {
                lake.write(CREATE, Path.of(args[1]));
            }
        }
    }
}
