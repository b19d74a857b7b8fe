package io.cameliceberg.internal.maintenance;

import static io.cameliceberg.internal.maintenance.MaintainedTable.COMPACT;
import static io.cameliceberg.internal.maintenance.MaintainedTable.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.GenericStatisticsFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OrphansTest extends LakeTest {
    private static final String REMOVE = MaintainedTable.TABLE + "operation=removeOrphans";

    private static Path plant(Table table, String name) throws IOException {
        Path file = MaintainedTable.path(table.location()).resolve(name).normalize();
        Files.createDirectories(file.getParent());
        return Files.writeString(file, "junk");
    }

    private void ageAll(Duration age) throws IOException {
        for (Path file : Lake.filesUnder(folder)) {
            Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(age)));
        }
    }

    @Test
    void deletesOldFilesThatNothingHolds() throws IOException {
        Table table = MaintainedTable.fill(lake, PLAIN + "&partitionSpec=part&formatVersion=3", 2, 4);
        MaintainedTable.deleteByPosition(table, id -> id == 1);
        lake.write(PLAIN + "&branch=audit", MaintainedTable.rows(100, 101));
        MaintainedTable.run(lake, COMPACT);
        table.refresh();
        String statistics = plant(table, "metadata/1.stats").toString();
        table.updateStatistics()
                .setStatistics(
                        new GenericStatisticsFile(table.currentSnapshot().snapshotId(), statistics, 4, 4, List.of()))
                .commit();
        for (String name :
                List.of("_SUCCESS", "data/.a.crc", "metadata/version-hint.text", "../t_old/data/a.parquet")) {
            plant(table, name);
        }
        List<Path> kept = new ArrayList<>(Lake.filesUnder(folder));
        List<Path> orphans = List.of(
                plant(table, "data/part=0/lost.parquet"),
                plant(table, "data/_kafka.hour=1/lost.parquet"),
                plant(
                        table,
                        "data/part=9/"
                                + MaintainedTable.stored(table, "data/part=1")
                                        .get(0)
                                        .getFileName()),
                plant(table, "metadata/snap-1.avro"),
                plant(table, "metadata/00099-half.metadata.json"));
        ageAll(Duration.ofHours(73));
        kept.add(plant(table, "data/young.parquet"));

        Map<String, Object> dry = MaintainedTable.run(lake, REMOVE + "&dryRun=true");
        assertThat(dry).containsEntry("orphansFound", 5L).containsEntry("filesDeleted", 0L);
        assertThat((List<?>) dry.get("orphans"))
                .map(location -> MaintainedTable.path((String) location))
                .containsExactlyInAnyOrderElementsOf(orphans)
                .allMatch(Files::exists);
        assertThat(MaintainedTable.run(lake, REMOVE + "&olderThan=74h")).containsEntry("orphansFound", 0L);

        assertThat(MaintainedTable.run(lake, REMOVE + "&olderThan="))
                .containsEntry("filesDeleted", 5L)
                .containsEntry("orphanBytes", 20L);
        assertThat(Lake.filesUnder(folder)).containsExactlyInAnyOrderElementsOf(kept);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "/inner"})
    void refusesALocationWithAnotherTablesMetadata(String under) throws IOException {
        Table table = MaintainedTable.fill(lake, PLAIN, 1, 1);
        lake.catalog()
                .buildTable(TableIdentifier.of("ns", "other"), table.schema())
                .withLocation(table.location() + under)
                .withProperty("write.metadata.compression-codec", "gzip")
                .create();
        lake.write("iceberg:ns.other", MaintainedTable.rows(0, 1));
        plant(table, "data/lost.parquet");
        ageAll(Duration.ofDays(4));
        List<Path> before = MaintainedTable.stored(table, "");

        assertThat(lake.refuse(REMOVE, null, ErrorCode.INVALID_OPTION)).contains("another table's metadata");

        assertThat(MaintainedTable.stored(table, "")).isEqualTo(before);
    }

    @Test
    void leavesALinkToTheDataFolder() throws IOException {
        Table table = MaintainedTable.fill(lake, PLAIN, 1, 2);
        Path data = MaintainedTable.path(table.location()).resolve("data");
        Files.createSymbolicLink(data, Files.move(data, folder.resolve("disk")));

        assertThat(MaintainedTable.run(lake, REMOVE + "&olderThan=0")).containsEntry("orphansFound", 0L);

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
    }

    @Test
    void goesThroughMoreFilesThanItsMemoryHolds() throws IOException {
        lake.component.setMaxBufferBytes("4MiB");
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 2);
        for (int i = 0; i < 3000; i++) {
            plant(table, "data/" + i + ".parquet");
        }
        ageAll(Duration.ofDays(4));

        Map<String, Object> reply = MaintainedTable.run(lake, REMOVE);

        assertThat(reply).containsEntry("filesDeleted", 3000L);
        assertThat((List<?>) reply.get("orphans")).hasSize(1000);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }
}
