package io.cameliceberg.internal.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.storage.LocalFileIO;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.iceberg.BaseFileScanTask;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OrderedFilesTest {
    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4, 9, 100})
    void givesEachFileFromThePlaceOnInOrderWhateverThePage(int pageSize) throws IOException {
        List<String> names = List.of("a", "b", "c", "d", "d", "e", "f", "g", "g", "h");
        Random random = new Random(pageSize);
        ScanPlan plan = new ScanPlan(
                () -> {
                    List<FileScanTask> tasks = new ArrayList<>();
                    names.forEach(name -> tasks.add(task(name)));
                    Collections.shuffle(tasks, random);
                    return CloseableIterable.withNoopClose(tasks);
                },
                LocalFileIO::new);
        List<String> given = new ArrayList<>();

        try (OrderedFiles files = new OrderedFiles(plan, new RowPosition(0, "b", 7), pageSize)) {
            while (files.hasNext()) {
                given.add(files.next().file().location());
            }
        }

        assertThat(given).isEqualTo(names.subList(1, names.size()));
    }

    private static FileScanTask task(String location) {
        return new BaseFileScanTask(
                DataFiles.builder(PartitionSpec.unpartitioned())
                        .withPath(location)
                        .withFormat("parquet")
                        .withFileSizeInBytes(1)
                        .withRecordCount(1)
                        .build(),
                null,
                null,
                null,
                null);
    }
}
