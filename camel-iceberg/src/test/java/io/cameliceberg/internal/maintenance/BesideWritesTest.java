package io.cameliceberg.internal.maintenance;

import static io.cameliceberg.internal.maintenance.MaintainedTable.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Warnings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.LongStream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A component that stops first does the maintenance that is due, so a table that it leaves untouched had none due. */
class BesideWritesTest extends LakeTest {
    private static final String SHORT = "&maxSnapshotAge=1ms&minSnapshots=2";

    private Table foreign() {
        return lake.create(
                "ns.t",
                new Schema(
                        Types.NestedField.optional(1, "id", Types.LongType.get()),
                        Types.NestedField.optional(2, "part", Types.LongType.get())),
                2);
    }

    @Test
    void compactsAndExpiresWithoutCostingAWriteARetry() {
        String uri = CREATE + SHORT + "&commitRetries=0&sortOrder=id desc&snapshotProperty.source=shop";
        Table table = MaintainedTable.fill(lake, uri, 40, 2);
        lake.camel.stop();

        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 80));
        assertThat(MaintainedTable.tasks(table)).hasSizeLessThan(12);
        assertThat(MaintainedTable.snapshots(table))
                .hasSize(2)
                .allMatch(snapshot -> snapshot.summary().containsKey("source")
                        == snapshot.operation().equals("append"));
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @Test
    void looksAgainAtTheLastCommitsOfAnIdleTable() {
        ManualClock clock = ManualClock.frozen().installIn(lake.camel);
        Table table = MaintainedTable.fill(lake, CREATE + "&partitionSpec=part", 12, 2);

        await().atMost(Duration.ofSeconds(60)).until(() -> {
            clock.advance(Duration.ofSeconds(2));
            return MaintainedTable.tasks(table).size() == 2;
        });
    }

    @Test
    void compactsAgainAfterTheBackoffOfAFailure() throws IOException {
        ManualClock clock = ManualClock.frozen().installIn(lake.camel);
        Table table = MaintainedTable.fill(lake, PLAIN, 11, 1);
        Path file =
                MaintainedTable.path(MaintainedTable.tasks(table).get(0).file().location());
        Path away = Files.move(file, folder.resolve("away"));
        try (Warnings log = new Warnings()) {
            lake.write(CREATE, MaintainedTable.rows(11, 12));
            await().until(() -> !log.containing("Cannot maintain ns.t").isEmpty());
        }
        Files.move(away, file);

        clock.advance(Duration.ofSeconds(2));
        lake.write(CREATE, MaintainedTable.rows(12, 13));
        lake.camel.stop();

        assertThat(MaintainedTable.tasks(table)).hasSize(1);
        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 13));
    }

    @Test
    void foldsTheDeletesOfAFileThatHasLostMuch() {
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 3000);
        MaintainedTable.deleteByPosition(table, id -> id < 1000 || id == 3000);

        lake.write(CREATE, MaintainedTable.rows(6000, 6001));
        lake.camel.stop();

        assertThat(MaintainedTable.tasks(table))
                .map(task -> task.file().recordCount() + "-" + task.deletes().size())
                .containsExactlyInAnyOrder("2000-0", "3000-1", "1-0");
    }

    @ParameterizedTest
    @CsvSource({"9999, 12, 0", "9999, 11, 11", "10000, 12, 12"})
    void foldsADozenSmallDeleteFilesIntoAFileOfFewRows(int rows, int deleteFiles, long left) {
        Table table = MaintainedTable.fill(lake, PLAIN, 1, rows);
        LongStream.range(0, deleteFiles).forEach(id -> MaintainedTable.deleteByKey(table, id));

        lake.write(CREATE, MaintainedTable.rows(rows, rows + 1));
        lake.camel.stop();

        assertThat(MaintainedTable.total(table, "delete-files")).isEqualTo(left);
        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(deleteFiles, rows + 1));
    }

    @Test
    void leavesAnothersTableAlone() {
        Table table = foreign();
        table.updateProperties().set("history.expire.max-snapshot-age-ms", "1").commit();
        MaintainedTable.fill(lake, CREATE, 13, 1);
        lake.camel.stop();

        assertThat(MaintainedTable.tasks(table)).hasSize(13);
        assertThat(MaintainedTable.snapshots(table)).hasSize(13);
    }

    @ParameterizedTest
    @CsvSource({"&autoCompact=true, 1, 13", SHORT + ", 12, 2"})
    void doesToAnothersTableOnlyWhatIsSet(String option, int files, int snapshots) {
        Table table = foreign();
        MaintainedTable.fill(lake, CREATE + option, 12, 1);
        lake.camel.stop();

        assertThat(MaintainedTable.tasks(table)).hasSize(files);
        assertThat(MaintainedTable.snapshots(table)).hasSize(snapshots);
    }

    @Test
    void expiresNothingWhereFilesMayBeShared() {
        Table table = MaintainedTable.fill(lake, CREATE + SHORT + "&tableProperty.gc.enabled=false", 4, 1);
        lake.camel.stop();

        assertThat(MaintainedTable.snapshots(table)).hasSize(4);
    }

    @Test
    void mergesTheManifestsOfFastAppends() {
        String uri =
                CREATE + "&partitionSpec=id&manifestMerge=false&tableProperty.commit.manifest.min-count-to-merge=12";
        Table table = MaintainedTable.fill(lake, uri, 12, 1);
        lake.camel.stop();

        table.refresh();
        assertThat(table.currentSnapshot().allManifests(table.io())).hasSize(1);
        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 12));
    }

    @Test
    void deletesTheMetadataOfCommitsThatLostARace() throws IOException {
        String uri = PLAIN + "&tableProperty.write.metadata.previous-versions-max=3";
        Table table = MaintainedTable.fill(lake, uri, 1, 1);
        Path current =
                MaintainedTable.path(((BaseTable) table).operations().current().metadataFileLocation());
        Path lost = Files.copy(current, current.resolveSibling("00001-lost.metadata.json"));
        Path others = Files.writeString(current.resolveSibling("00001-other.metadata.json"), "{\"table-uuid\":\"x\"}");

        MaintainedTable.fill(lake, uri, 49, 1);
        lake.camel.stop();

        assertThat(MaintainedTable.stored(table, "metadata"))
                .filteredOn(file -> file.toString().endsWith(".json"))
                .hasSize(5)
                .contains(others)
                .doesNotContain(lost);
    }

    @Test
    void warnsOfAFailureAndGoesOnWriting() throws IOException {
        ManualClock.frozen().installIn(lake.camel);
        Table table = MaintainedTable.fill(lake, PLAIN, 11, 1);
        Path file =
                MaintainedTable.path(MaintainedTable.tasks(table).get(0).file().location());
        Path away = Files.move(file, folder.resolve("away"));

        try (Warnings log = new Warnings()) {
            lake.write(CREATE, MaintainedTable.rows(11, 12));
            await().until(() -> !log.containing("Cannot maintain ns.t").isEmpty());
            lake.write(CREATE, MaintainedTable.rows(12, 13));
        }
        lake.camel.stop();
        Files.move(away, file);

        assertThat(MaintainedTable.tasks(table)).hasSize(13);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @Test
    void warnsOnceOfAnothersTableThatNobodyExpires() {
        Table table = foreign();
        lake.write(CREATE, MaintainedTable.rows(0, 1));
        TableOperations operations = ((BaseTable) table).operations();
        TableMetadata base = operations.refresh();
        TableMetadata.Builder many = TableMetadata.buildFrom(base);
        for (int i = 2; i <= 1000; i++) {
            many.addSnapshot(SnapshotParser.fromJson("""
                    {"snapshot-id":%d,"sequence-number":%d,"timestamp-ms":%d,"manifest-list":"%s"}""".formatted(
                    i, i, base.lastUpdatedMillis(), base.currentSnapshot().manifestListLocation())));
        }
        operations.commit(base, many.build());

        try (Warnings log = new Warnings()) {
            MaintainedTable.fill(lake, CREATE, 3, 1);
            lake.camel.stop();

            assertThat(log.containing("snapshots")).singleElement().asString().contains("ns.t", "maxSnapshotAge");
        }
    }
}
