package io.cameliceberg.internal.parquet;

import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.column.RowBlock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WriterResourcesTest {
    private static final Schema SCHEMA = new Schema(
            required(1, "id", Types.LongType.get()),
            required(2, "part", Types.IntegerType.get()),
            required(3, "text", Types.StringType.get()));

    @TempDir
    Path root;

    private TableFixture partitioned() {
        TableFixture table = new TableFixture(root, SCHEMA);
        table.spec = PartitionSpec.builderFor(table.schema).identity("part").build();
        return table;
    }

    /** Rows of a kilobyte each. */
    private static List<Record> rows(TableFixture table, int count, IntUnaryOperator partition) {
        return IntStream.range(0, count)
                .mapToObj(id -> table.row((long) id, partition.applyAsInt(id), "x".repeat(1000) + id))
                .toList();
    }

    private static void assertHoldsExactly(TableFixture table, List<DataFile> files, List<Record> rows) {
        List<Record> read = new ArrayList<>();
        for (DataFile file : files) {
            List<Record> inFile = table.read(file);
            assertThat(inFile)
                    .allMatch(row -> row.get(1).equals(file.partition().get(0, Integer.class)));
            read.addAll(inFile);
        }
        read.sort(Comparator.comparing(row -> row.get(0, Long.class)));
        assertThat(read).isEqualTo(rows);
    }

    @Test
    void writesPartitionsThatFollowEachOtherWithoutSpilling() throws IOException {
        TableFixture table = partitioned();
        table.budget = 16 << 20;
        List<Record> rows = rows(table, 30_000, id -> (id + id % 7 * 20) / 3000);

        List<DataFile> files = table.write(rows, 500);

        assertHoldsExactly(table, files, rows);
        assertThat(files).hasSize(11);
        assertThat(root.resolve("spill")).doesNotExist();
    }

    @Test
    void boundsOpenFilesAndMemoryWhenManyPartitionsAreLarge() {
        TableFixture table = partitioned();
        table.budget = 20 << 20;
        table.properties.put(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "200000");
        List<Record> rows = rows(table, 40_000, id -> id % 10);

        List<DataFile> files = table.write(rows, 500);

        assertHoldsExactly(table, files, rows);
        assertThat(files).hasSize(10);
        assertThat(root.resolve("spill")).isEmptyDirectory();
        assertThat(table.filesUnder("spill")).isEmpty();
        assertThat(table.io.mostOpen).isBetween(2, DataFileWriter.MAX_STREAMED + 1);
        assertThat(table.mostHeld).isLessThan(table.budget * 3 / 2);
        assertThat(table.held).isZero();
    }

    @Test
    void givesAPartitionThatKeepsComingBackTwoFilesAtMost() {
        TableFixture table = partitioned();
        List<Record> rows = rows(table, 36_000, id -> id / 1500 % 8);

        List<DataFile> files = table.write(rows, 500);

        assertHoldsExactly(table, files, rows);
        assertThat(files).hasSizeBetween(8, 16);
    }

    @Test
    void sortsOnePartitionFarLargerThanTheBudget() {
        TableFixture table = partitioned();
        table.budget = 1 << 20;
        table.order = SortOrder.builderFor(table.schema).desc("id").build();
        List<Record> rows = new ArrayList<>(rows(table, 20_000, id -> 0));
        Collections.shuffle(rows, new Random(1));

        List<DataFile> files = table.write(rows, 200);

        rows.sort(Comparator.comparing(row -> -row.get(0, Long.class)));
        assertThat(files).hasSize(1);
        assertThat(table.read(files)).isEqualTo(rows);
        assertThat(table.mostHeld).isLessThan(7 << 20);
    }

    @Test
    void freeingMemoryLeavesLittleHeapAndNoFileOpenForFewRows() {
        TableFixture table = partitioned();
        List<Record> rows = rows(table, 600, id -> id % 3);
        DataFileWriter writer = table.writer();
        table.feed(writer, rows.subList(0, 500), 100);
        assertThat(table.held).isGreaterThan(500_000);

        writer.freeMemory();

        assertThat(table.held).isLessThan(10_000);
        assertThat(table.io.open).isZero();
        table.feed(writer, rows.subList(500, 600), 100);
        assertHoldsExactly(table, writer.finish(), rows);
    }

    @Test
    void makesNoFileForNoRows() {
        TableFixture table = partitioned();
        DataFileWriter writer = table.writer();

        writer.write(RowBlock.of(table.schema));

        assertThat(writer.finish()).isEmpty();
        assertThat(root).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void abortDeletesEveryFile(boolean finished) throws IOException {
        TableFixture table = partitioned();
        DataFileWriter writer = table.writer();
        table.feed(writer, rows(table, 2000, id -> id < 1900 ? 0 : 1), 500);
        writer.freeMemory();
        assertThat(table.filesUnder("table")).isNotEmpty();
        assertThat(table.filesUnder("spill")).isNotEmpty();
        if (finished) {
            writer.finish();
        }

        writer.abort();
        writer.abort();

        assertThat(table.filesUnder("")).isEmpty();
        assertThat(table.io.open).isZero();
        assertThat(table.held).isZero();
    }

    @Test
    void reportsAFullDiskAsStorageUnavailable() throws IOException {
        TableFixture table = partitioned();
        table.io.bytesLeft = 3000;
        DataFileWriter writer = table.writer();
        table.feed(writer, rows(table, 100, id -> id % 10), 100);

        assertThatThrownBy(writer::finish)
                .isInstanceOf(IcebergException.class)
                .hasMessageStartingWith("STORAGE_UNAVAILABLE: Cannot write data files to shop.orders")
                .hasMessageContaining("The disk is full");
        writer.abort();
        assertThat(table.filesUnder("")).isEmpty();
        assertThat(table.io.open).isZero();
    }

    @Test
    void reportsAnUnusableSpillDirectoryAsStorageUnavailable() throws IOException {
        TableFixture table = partitioned();
        table.budget = 0;
        Files.createFile(root.resolve("spill"));

        assertThatThrownBy(() -> table.write(rows(table, 1, id -> 0), 1))
                .hasMessageStartingWith("STORAGE_UNAVAILABLE")
                .hasMessageContaining("spill");
    }
}
