package io.cameliceberg.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExternalSorterTest {
    @TempDir
    Path folder;

    /** In the heap, with one merge, and with entries so long that only a few runs can be merged at once. */
    @ParameterizedTest
    @CsvSource({"0, 1", "100, 10", "100000, 20", "100, 300000"})
    void sortsWithinItsPartOfThePool(int count, int longest) {
        Random random = new Random(count);
        MemoryPool memory = new MemoryPool(1 << 20, () -> {});
        List<byte[]> entries = new ArrayList<>();
        List<ByteBuffer> sorted = new ArrayList<>();
        try (ExternalSorter sorter = new ExternalSorter(memory, folder)) {
            for (int i = 0; i < count; i++) {
                byte[] entry = new byte[random.nextInt(longest)];
                random.nextBytes(entry);
                entries.add(entry);
                sorter.add(entry);
                assertThat(memory.isOverLimit(MemoryPart.CHANGES)).isFalse();
            }
            sorter.drain(entry -> sorted.add(ByteBuffer.wrap(entry)));
            assertThat(memory.used(MemoryPart.CHANGES)).isLessThanOrEqualTo(memory.limit(MemoryPart.CHANGES));
        }

        entries.sort(Arrays::compareUnsigned);
        assertThat(sorted).isEqualTo(entries.stream().map(ByteBuffer::wrap).toList());
        assertThat(memory.used(MemoryPart.CHANGES)).isZero();
        assertThat(Lake.temporaryFiles(folder, ProcessHandle.current().pid())).isEmpty();
    }
}
