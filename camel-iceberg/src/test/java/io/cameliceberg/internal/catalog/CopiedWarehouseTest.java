package io.cameliceberg.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class CopiedWarehouseTest extends LakeTest {
    @Test
    void refusesACopyOfTheWarehouseButNotALinkToIt() throws IOException {
        lake.write(CREATE, Lake.json("{'id':1}"));
        Path original = folder.resolve("lake");
        for (Path file : Lake.filesUnder(original)) {
            Path copy = folder.resolve("copy").resolve(original.relativize(file));
            Files.createDirectories(copy.getParent());
            Files.copy(file, copy);
        }
        Path link = Files.createSymbolicLink(folder.resolve("link"), original);

        assertThat(lake.refuse(
                        "iceberg:ns.t?operation=dropTable&purge=true&warehouse=" + folder.resolve("copy"),
                        null,
                        ErrorCode.INVALID_OPTION))
                .contains("copied or moved", original.toString());
        lake.write("iceberg:ns.t?warehouse=" + link, Lake.json("{'id':2}"));
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }
}
