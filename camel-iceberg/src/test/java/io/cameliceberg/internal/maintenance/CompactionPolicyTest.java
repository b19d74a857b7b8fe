package io.cameliceberg.internal.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.parquet.WriteOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.iceberg.BaseFileScanTask;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactionPolicyTest {
    private static final int COMMITS = 20_000;
    private static final String SCHEMA =
            SchemaParser.toJson(new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())));

    private static FileScanTask file(long rows) {
        DataFile file = DataFiles.builder(PartitionSpec.unpartitioned())
                .withPath("data.parquet")
                .withRecordCount(rows)
                .withFileSizeInBytes(2000 + 30 * rows)
                .build();
        return new BaseFileScanTask(file, null, SCHEMA, null, null);
    }

    /** Merging all small files each time would write a row about 900 times here. */
    @ParameterizedTest
    @ValueSource(ints = {1, 20, 5000})
    void keepsFewFilesAndRewritesARowOnlyAFewTimes(int mostRowsInACommit) {
        MaintenanceOptions options =
                new MaintenanceOptions(new WriteOptions(null, 512L << 20, Path.of("")), null, null, null, null, true);
        CompactionPolicy policy =
                new CompactionPolicy(new MaintenanceContext(null, options, 1 << 30, null, null), null, false);
        Random random = new Random(mostRowsInACommit);
        List<FileScanTask> small = new ArrayList<>();
        long rows = 0;
        long rewritten = 0;

        for (int commit = 0; commit < COMMITS; commit++) {
            long added = 1 + random.nextInt(mostRowsInACommit);
            rows += added;
            small.add(file(added));
            List<FileScanTask> chosen = policy.choose(small);
            if (!chosen.isEmpty()) {
                long merged = chosen.stream()
                        .mapToLong(task -> task.file().recordCount())
                        .sum();
                rewritten += merged;
                small.removeAll(chosen);
                Stream.of(file(merged)).filter(policy::isSmall).forEach(small::add);
            }
            assertThat(small.size()).isLessThan(12);
        }

        assertThat((double) rewritten / rows).isBetween(1.0, 9.0);
    }
}
