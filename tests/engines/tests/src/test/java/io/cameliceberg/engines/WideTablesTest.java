package io.cameliceberg.engines;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A table so wide that its metadata files are gzipped, and its manifests name only some of its columns. */
@WithEngines
class WideTablesTest {
    private static final String LONG_NAME = "n".repeat(900);

    private static String row(int id, int columns) {
        return IntStream.range(0, columns)
                .mapToObj(n -> "\"" + LONG_NAME + n + "\":" + id)
                .collect(Collectors.joining(",", "{", ",\"id\":" + id + ",\"last\":" + 10 * id + "}"));
    }

    @Test
    void readsAndFiltersByAColumnThatNoManifestNames(Lake lake) {
        String table = lake.newTable();
        Map<String, String> options = Map.of("partitionSpec", "bucket(2, id)");
        for (int id = 0; id < 11; id++) {
            lake.write("append", table, options, row(id, 240 + id));
        }

        assertThat(lake.metadata(table).metadataFileLocation()).endsWith(".gz.metadata.json");
        Lake.inEachEngine(engine -> {
            assertThat(lake.scan(engine, table, "true").rows()).as("%s", engine).hasSize(11);
            assertThat(lake.scan(engine, table, "last = 100 and id = 10").rows())
                    .as("%s", engine)
                    .isEqualTo(Rows.parse(row(10, 250)));
        });
    }
}
