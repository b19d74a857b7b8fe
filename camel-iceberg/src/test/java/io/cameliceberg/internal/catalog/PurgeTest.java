package io.cameliceberg.internal.catalog;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.storage.LocalFileIO;
import io.cameliceberg.testing.LakeTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.iceberg.BaseTable;
import org.junit.jupiter.api.Test;

/** A purge that succeeds has deleted the table's files. A folder in a file's place can be neither read nor deleted. */
class PurgeTest extends LakeTest {
    private static final String PURGE = "iceberg:ns.t?operation=dropTable&purge=true";

    @Test
    void keepsTheTableWhileItsMetadataCannotBeRead() throws IOException {
        lake.write(CREATE, json("{'id':1}"));
        Path metadata = LocalFileIO.toPath(
                ((BaseTable) lake.table("ns.t")).operations().current().metadataFileLocation());
        Path aside = Files.move(metadata, folder.resolve("aside"));
        block(metadata);

        lake.refuse(PURGE, null, ErrorCode.STORAGE_UNAVAILABLE);

        Files.move(metadata, folder.resolve("block"));
        Files.move(aside, metadata);
        assertThat(lake.ids("ns.t")).containsExactly(1L);
        lake.write(PURGE, null);
        assertThat(lake.parquetFiles()).isEmpty();
    }

    @Test
    void failsWhenFilesAreLeftAndSaysWhere() throws IOException {
        lake.write(CREATE, json("{'id':1}"));
        String location = lake.table("ns.t").location();
        Path data = lake.parquetFiles().get(0);
        Files.delete(data);
        block(data);

        assertThat(lake.refuse(PURGE, null, ErrorCode.STORAGE_UNAVAILABLE)).contains("is dropped", location);

        assertThat(lake.exists("ns.t")).isFalse();
    }

    private static void block(Path file) throws IOException {
        Files.createDirectories(file.resolve("inside"));
    }
}
