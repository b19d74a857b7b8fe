package io.cameliceberg.internal.maintenance;

import static io.cameliceberg.internal.maintenance.MaintainedTable.COMPACT;
import static io.cameliceberg.internal.maintenance.MaintainedTable.EXPIRE;
import static io.cameliceberg.internal.maintenance.MaintainedTable.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.camel.Exchange;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompactTest extends LakeTest {
    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void leavesOneSortedFileInEachPartition(int format) {
        Table table = MaintainedTable.fill(
                lake, PLAIN + "&partitionSpec=part&sortOrder=id desc&formatVersion=" + format, 3, 4);

        Exchange reply = lake.write(COMPACT + "&snapshotProperty.job=nightly", null);

        assertThat(MaintainedTable.tasks(table))
                .map(task -> Tables.list(new DataFileReader(table)
                                .read(task, table.schema().select("id")))
                        .toString())
                .containsExactlyInAnyOrder(
                        "[Record(10), Record(8), Record(6), Record(4), Record(2), Record(0)]",
                        "[Record(11), Record(9), Record(7), Record(5), Record(3), Record(1)]");
        assertThat(reply.getMessage().getBody().toString())
                .startsWith(
                        "{dataFilesRemoved=6, dataFilesAdded=2, deleteFilesRemoved=0, deleteFilesAdded=0, rowsWritten=12");
        Snapshot compacted = table.currentSnapshot();
        assertThat(reply.getMessage().getHeader(IcebergConstants.SNAPSHOT_ID)).isEqualTo(compacted.snapshotId());
        assertThat(compacted.operation()).isEqualTo("replace");
        assertThat(compacted.summary()).containsEntry("job", "nightly");
        assertThat(table.properties().keySet()).noneMatch(name -> name.contains("compaction"));

        assertThat(MaintainedTable.run(lake, COMPACT).values()).containsOnly(0L);
        assertThat(MaintainedTable.snapshots(table)).last().isEqualTo(compacted);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void foldsEveryKindOfDelete(int format) {
        Table table = MaintainedTable.fill(lake, PLAIN + "&formatVersion=" + format, 2, 5);
        MaintainedTable.deleteByPosition(table, id -> id == 1 || id == 7);
        MaintainedTable.deleteByKey(table, 2, 3);
        lake.write(PLAIN, MaintainedTable.rows(3, 4));

        assertThat(MaintainedTable.run(lake, COMPACT)).containsEntry("deleteFilesRemoved", 3L);

        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 10, 1, 2, 7));
        assertThat(MaintainedTable.total(table, "records")).isEqualTo(7);
        assertThat(MaintainedTable.total(table, "delete-files")).isZero();
        MaintainedTable.run(lake, EXPIRE);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @Test
    void countsTheDeletesOfAFileOnlyWhileItIsOpen() throws IOException {
        Table table = MaintainedTable.fill(lake, PLAIN, 1, 100);
        MaintainedTable.deleteByKey(table, 1, 2, 3);
        MemoryPool memory = new MemoryPool(1 << 20, () -> {});
        DataFileReader reader = new DataFileReader(table).countingDeletesIn(memory);

        try (CloseableIterable<Record> rows =
                reader.read(MaintainedTable.tasks(table).get(0), table.schema())) {
            assertThat(rows).hasSize(97);
            assertThat(memory.used(MemoryPart.DELETES)).isPositive();
        }

        assertThat(memory.used(MemoryPart.DELETES)).isZero();
    }

    @Test
    void foldsMoreKeysThanItHoldsAtOnce() {
        Table table = MaintainedTable.fill(lake, PLAIN, 1, 90_000);
        for (long rest = 0; rest < 3; rest++) {
            long wanted = rest;
            MaintainedTable.deleteByKey(
                    table,
                    LongStream.range(3, 89_998).filter(id -> id % 3 == wanted).toArray());
        }

        MaintainedTable.run(lake, COMPACT);

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L, 89_998L, 89_999L);
        assertThat(MaintainedTable.total(table, "delete-files")).isZero();
    }

    @Test
    void removesFilesWithNoLiveRowAndDeletesThatApplyToNothing() {
        Table table = MaintainedTable.fill(lake, PLAIN, 1, 3);
        MaintainedTable.deleteByKey(table, 77);
        assertThat(MaintainedTable.run(lake, COMPACT))
                .containsEntry("dataFilesRemoved", 0L)
                .containsEntry("deleteFilesRemoved", 1L);

        MaintainedTable.deleteByPosition(table, id -> true);
        MaintainedTable.run(lake, COMPACT);

        assertThat(MaintainedTable.total(table, "data-files") + MaintainedTable.total(table, "delete-files"))
                .isZero();
    }

    @Test
    void movesRowsOfAnOldSpecIntoTheCurrentOne() {
        Table table = MaintainedTable.fill(lake, PLAIN, 3, 2);
        table.updateSpec().addField("part").commit();

        MaintainedTable.run(lake, COMPACT);

        assertThat(MaintainedTable.tasks(table))
                .map(task -> task.spec().partitionToPath(task.file().partition()))
                .containsExactlyInAnyOrder("part=0", "part=1");
        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 6));
    }

    @Test
    void keepsToTheTargetSizeAndLeavesFullFilesAlone() {
        String sized = "&targetFileSize=64KiB&compression=uncompressed";
        Table table = MaintainedTable.fill(lake, PLAIN + sized, 10, 2000);

        MaintainedTable.run(lake, COMPACT + sized);

        assertThat(MaintainedTable.tasks(table)).hasSizeBetween(3, 4).allMatch(task -> task.length() < 80 << 10);
        assertThat(MaintainedTable.run(lake, COMPACT + sized).values()).containsOnly(0L);
        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 20_000));
    }

    @Test
    void compactsATableOfVersionOne() {
        lake.create("ns.t", new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())), 1);
        Table table = MaintainedTable.fill(lake, MaintainedTable.TABLE + "unknownFields=ignore", 3, 2);

        MaintainedTable.run(lake, COMPACT);
        MaintainedTable.run(lake, EXPIRE);

        assertThat(MaintainedTable.tasks(table)).hasSize(1);
        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 6));
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @Test
    void keepsBothCopiesOfAFileThatWasAddedTwice() {
        Table table = MaintainedTable.fill(lake, PLAIN, 3, 1);
        table.newFastAppend().appendFile(Tables.files(table).get(0)).commit();
        List<Long> before = lake.ids("ns.t");

        MaintainedTable.run(lake, COMPACT);

        assertThat(lake.ids("ns.t")).hasSize(4).isEqualTo(before);
    }

    @Test
    void compactsOnlyItsBranch() {
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 1);
        lake.write(PLAIN + "&branch=audit", MaintainedTable.rows(2, 3));

        MaintainedTable.run(lake, COMPACT + "&branch=audit");

        assertThat(MaintainedTable.tasks(table)).hasSize(2);
        assertThat(table.snapshot("audit").summary())
                .containsEntry("total-data-files", "1")
                .containsEntry("total-records", "3");
        assertThat(lake.refuse(COMPACT + "&branch=adit", null, ErrorCode.INVALID_OPTION))
                .contains("no branch adit");
    }

    @Test
    void mergesManifests() {
        Table table =
                MaintainedTable.fill(lake, PLAIN + "&partitionSpec=id&manifestMerge=false&formatVersion=3", 10, 1);

        assertThat(MaintainedTable.run(lake, COMPACT)).containsEntry("manifestsMerged", 10L);

        table.refresh();
        assertThat(table.currentSnapshot().allManifests(table.io())).hasSize(1);
        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 10));
    }

    @ParameterizedTest
    @ValueSource(strings = {"compact", "expireSnapshots", "removeOrphans"})
    void needsATableButNoSnapshot(String operation) {
        String uri = "iceberg:ns.${header.name}?operation=" + operation;
        Lake.failed(lake.send(uri, null, Map.of("name", "t")), ErrorCode.NO_SUCH_TABLE);
        lake.create("ns.t", new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())), 2);

        Exchange reply = Lake.succeeded(lake.send(uri, null, Map.of("name", "t")));

        assertThat(reply.getMessage().getHeader(IcebergConstants.TABLE)).isEqualTo("ns.t");
        assertThat(reply.getMessage().getBody().toString()).contains("=0").doesNotContainPattern("[1-9]");
    }

    @ParameterizedTest
    @CsvSource({
        "maxSnapshotAge=7, maxSnapshotAge",
        "minSnapshots=0, minSnapshots",
        "minSnapshots=4h, minSnapshots",
        "maxSnapshots=-1, maxSnapshots",
        "minSnapshots=5&maxSnapshots=4, maxSnapshots",
        "autoCompact=maybe, autoCompact",
        "operation=removeOrphans&olderThan=soon, olderThan",
        "operation=expireSnapshots&olderThan=1h, olderThan",
        "operation=expireSnapshots&dryRun=true, dryRun"
    })
    void failsTheStartOnABadOption(String options, String name) {
        assertThatThrownBy(() -> lake.routes(routes -> routes.from("direct:in").to(MaintainedTable.TABLE + options)))
                .hasStackTraceContaining("INVALID_OPTION: " + name);
    }
}
