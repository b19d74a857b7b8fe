package io.cameliceberg.internal.operation;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class KeyIndexTest {
    private static final long FILE_BYTES = 300_000;

    /** The index may take half of it, which is room for three files. */
    private final MemoryPool memory = new MemoryPool(2_000_000, () -> {});

    private final KeyIndex index = new KeyIndex(memory);

    /** Looks the files up as one commit does, and returns those that had to be read. */
    private List<String> commit(String... files) {
        List<String> read = new ArrayList<>();
        try (KeyIndex.Pass pass = index.startPass()) {
            for (String file : files) {
                KeyIndex.Subject keys = new KeyIndex.Subject(file, String.class, List.of());
                if (pass.get(keys, String.class) == null) {
                    read.add(file);
                    if (pass.reserve(keys, FILE_BYTES)) {
                        pass.fill(keys, file);
                    }
                }
            }
        }
        assertThat(memory.used(MemoryPart.KEY_INDEX)).isBetween(FILE_BYTES, memory.limit(MemoryPart.KEY_INDEX));
        return read;
    }

    @Test
    void keepsAPartOfATableThatOutgrowsIt() {
        commit("a", "b", "c", "d", "e");

        assertThat(commit("a", "b", "c", "d", "e")).containsExactly("d", "e");
    }

    @Test
    void makesRoomAtOnceForTheFilesThatReplacedOldOnes() {
        for (int i = 0; i < 20; i++) {
            commit("a", "b", "c");
        }
        commit("x", "y");

        assertThat(commit("x", "y")).isEmpty();
    }
}
