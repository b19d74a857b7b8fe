package io.cameliceberg.internal.format.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Random files give the same rows a column at a time, as tokens, and as a file that another engine has added. */
class ParquetPropertyTest extends LakeTest {
    private static final int SEEDS = Integer.getInteger("seeds", 150);

    @Test
    void storesAndRefusesTheSameByColumnsAsByTokens() throws IOException {
        int copiedRows = 0;
        int badRows = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            RandomParquet random = new RandomParquet(new Random(seed), 200, true);
            byte[] file = random.file.bytes(folder);
            BlockLoad tokens = new BlockLoad(file, random.schema(), false);
            BlockLoad columns = new BlockLoad(file, random.schema(), true);

            assertThat(columns.faults).as("seed %d", seed).isEqualTo(tokens.faults);
            assertThat(columns.stored).as("seed %d", seed).isEqualTo(tokens.stored);
            assertThat(columns.widths).as("seed %d", seed).isEqualTo(tokens.widths);
            copiedRows += columns.copiedRows;
            badRows += columns.faults.size();
        }
        assertThat(copiedRows).isGreaterThan(SEEDS * 100);
        assertThat(badRows).isGreaterThan(SEEDS * 10);
    }

    @Test
    void landsWhatTheSameFileReadsAsOnceItIsAddedToATable() throws IOException {
        for (int seed = 0; seed < SEEDS / 10; seed++) {
            RandomParquet random = new RandomParquet(new Random(seed), 100, false);
            random.file.addTo(lake.create("ns.added" + seed, random.schema(), 3));
            lake.create("ns.sent" + seed, random.schema(), 3);

            lake.write("iceberg:ns.sent" + seed, random.file.bytes(folder));

            assertThat(read("ns.sent" + seed)).as("seed %d", seed).hasSize(100).isEqualTo(read("ns.added" + seed));
        }
    }

    @Test
    void replaysDeadLettersAsTheValuesThatTheFileHas() throws IOException {
        for (int seed = 0; seed < SEEDS / 15; seed++) {
            RandomParquet random = new RandomParquet(new Random(-seed), 30, false);
            byte[] file = random.file.bytes(folder);
            lake.create("ns.direct" + seed, random.schema(), 3);
            lake.write("iceberg:ns.direct" + seed, file);
            lake.create("ns.t" + seed, RandomParquet.schemaOf(random.columns + ", missing long not null"), 3);
            lake.letters.clear();

            lake.write("iceberg:ns.t" + seed + "?" + Lake.LETTERS, file);
            lake.create("ns.replayed" + seed, random.schema(), 3);
            lake.write("iceberg:ns.replayed" + seed, List.copyOf(lake.letters));

            assertThat(read("ns.replayed" + seed))
                    .as("seed %d", seed)
                    .hasSize(30)
                    .isEqualTo(read("ns.direct" + seed));
        }
    }

    private String[] read(String table) {
        return lake.write("iceberg:" + table + "?operation=read&outputType=jsonLines", null)
                .getMessage()
                .getBody(String.class)
                .split("\n");
    }
}
