package io.cameliceberg.internal.memory;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Warnings;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MemoryOptionsTest extends LakeTest {
    @Test
    void warnsOfABufferThatTheHeapCannotHold() {
        lake.component.setMaxBufferBytes("500GiB");
        try (Warnings log = new Warnings()) {
            lake.write(CREATE, json("{'id':1}"));

            assertThat(log.containing("more than half of the heap")).hasSize(1);
        }
    }

    @Test
    void namesTheOptionWhenRowsCannotBeSpilled() throws IOException {
        lake.component.setMaxBufferBytes("1MiB");
        lake.component.setSpillDirectory(
                Files.createFile(folder.resolve("a-file")).toString());
        Object rows = IntStream.range(0, 20_000)
                .mapToObj(id -> Map.of("id", id, "text", "x".repeat(200)))
                .toList();

        assertThat(lake.refuse(CREATE + "&sortOrder=id", rows, ErrorCode.STORAGE_UNAVAILABLE))
                .contains("a-file", "Set spillDirectory");
    }
}
