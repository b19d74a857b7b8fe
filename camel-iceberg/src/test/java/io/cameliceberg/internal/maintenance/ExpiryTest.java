package io.cameliceberg.internal.maintenance;

import static io.cameliceberg.internal.maintenance.MaintainedTable.COMPACT;
import static io.cameliceberg.internal.maintenance.MaintainedTable.EXPIRE;
import static io.cameliceberg.internal.maintenance.MaintainedTable.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExpiryTest extends LakeTest {
    private static final String DEFAULTS = MaintainedTable.TABLE + "operation=expireSnapshots";

    /** Edits the metadata file, as no clock can be set. */
    private static void age(Table table, Duration by) throws IOException {
        table.refresh();
        Path file =
                MaintainedTable.path(((BaseTable) table).operations().current().metadataFileLocation());
        Files.writeString(
                file,
                Pattern.compile("(\"timestamp-ms\" ?: ?)(\\d+)")
                        .matcher(Files.readString(file))
                        .replaceAll(time -> time.group(1) + (Long.parseLong(time.group(2)) - by.toMillis())));
        TableOperations fresh = ((BaseTable) table).operations();
        TableMetadata edited = TableMetadataParser.read(table.io(), file.toString());
        fresh.commit(
                fresh.current(),
                TableMetadata.buildFrom(edited)
                        .setProperties(Map.of("aged", "" + UUID.randomUUID()))
                        .build());
    }

    /** A change feed that was caught up needs it, and so does a query that began before those commits. */
    @Test
    void keepsTheHeadOfAQuietTableForAnotherDayAfterTheNextCommits() throws IOException {
        Table table = MaintainedTable.fill(lake, PLAIN, 3, 1);
        long head = table.currentSnapshot().snapshotId();
        age(table, Duration.ofDays(3));

        try (Lake later = lake.otherProcess()) {
            MaintainedTable.fill(later, CREATE + "&autoCompact=false", 11, 1);
        }

        assertThat(MaintainedTable.snapshots(table)).hasSize(12).anyMatch(kept -> kept.snapshotId() == head);
        assertThat(MaintainedTable.run(lake, DEFAULTS)).containsEntry("snapshotsExpired", 1L);
    }

    @Test
    void keepsTagsBranchesAndKeysAndDeletesTheRest() {
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 2);
        table.manageSnapshots()
                .createTag("release", table.currentSnapshot().snapshotId())
                .commit();
        lake.write(PLAIN + "&branch=audit", MaintainedTable.rows(100, 101));
        String keyed = PLAIN + "&idempotencyKey=${body.size()}";
        lake.write(keyed, MaintainedTable.rows(4, 6));
        MaintainedTable.run(lake, COMPACT);

        assertThat(MaintainedTable.run(lake, EXPIRE))
                .containsEntry("snapshotsExpired", 2L)
                .containsEntry("filesDeleted", 4L);

        MaintainedTable.assertStoresExactlyWhatItHolds(table);
        assertThat(table.refs()).containsOnlyKeys("main", "release", "audit");
        lake.write(keyed, MaintainedTable.rows(4, 6));
        assertThat(lake.ids("ns.t")).isEqualTo(MaintainedTable.ids(0, 6));
    }

    @ParameterizedTest
    @ValueSource(strings = {"file:%s", "file://%s", "%s"})
    void keepsAFileThatWasAddedAgainUnderAnotherSpelling(String spelling) throws IOException {
        Table table = MaintainedTable.fill(lake, PLAIN, 1, 2);
        DataFile file = Tables.files(table).get(0);
        Path path = MaintainedTable.path(file.location());
        Path link = Files.createSymbolicLink(folder.resolve("link"), path.getParent());
        String other = spelling.formatted(spelling.equals("%s") ? link.resolve(path.getFileName()) : path);
        table.newDelete().deleteFile(file).commit();
        table.newAppend()
                .appendFile(DataFiles.builder(table.spec())
                        .copy(file)
                        .withPath(other)
                        .build())
                .commit();

        assertThat(MaintainedTable.run(lake, EXPIRE)).containsEntry("snapshotsExpired", 2L);
        assertThat(MaintainedTable.run(lake, MaintainedTable.TABLE + "operation=removeOrphans&olderThan=0"))
                .containsEntry("orphansFound", 0L);

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
    }

    @Test
    void keepsAPuffinFileWhileOneOfItsVectorsIsHeld() {
        Table table = MaintainedTable.fill(lake, PLAIN + "&formatVersion=3", 2, 3);
        MaintainedTable.deleteByPosition(table, id -> id == 0 || id == 3);
        MaintainedTable.deleteByPosition(table, id -> id == 1);

        MaintainedTable.run(lake, EXPIRE);

        assertThat(lake.ids("ns.t")).containsExactly(2L, 4L, 5L);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @Test
    void deletesNothingIfAHeldManifestCannotBeRead() throws IOException {
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 2);
        MaintainedTable.run(lake, COMPACT);
        table.refresh();
        Files.writeString(MaintainedTable.path(table.currentSnapshot().manifestListLocation()), "damaged");
        List<Path> before = lake.parquetFiles();

        lake.refuse(EXPIRE, null, ErrorCode.STORAGE_UNAVAILABLE);
        lake.refuse(MaintainedTable.TABLE + "operation=removeOrphans&olderThan=0", null, ErrorCode.STORAGE_UNAVAILABLE);

        assertThat(lake.parquetFiles()).isEqualTo(before);
    }

    @Test
    void keepsADayAndTenSnapshotsOfAManagedTableUnlessItSaysOtherwise() throws IOException {
        Table table = MaintainedTable.fill(lake, PLAIN, 12, 1);
        age(table, Duration.ofHours(23));
        assertThat(MaintainedTable.run(lake, DEFAULTS)).containsEntry("snapshotsExpired", 0L);

        age(table, Duration.ofHours(2));
        assertThat(MaintainedTable.run(lake, DEFAULTS + "&maxSnapshotAge=0")).containsEntry("snapshotsExpired", 0L);
        assertThat(MaintainedTable.run(lake, DEFAULTS)).containsEntry("snapshotsExpired", 2L);

        table.updateProperties()
                .set(
                        "history.expire.max-snapshot-age-ms",
                        "" + Duration.ofDays(2).toMillis())
                .set("history.expire.min-snapshots-to-keep", "3")
                .commit();
        assertThat(MaintainedTable.run(lake, DEFAULTS)).containsEntry("snapshotsExpired", 0L);
        assertThat(MaintainedTable.run(lake, DEFAULTS + "&maxSnapshotAge=1h")).containsEntry("snapshotsExpired", 7L);
        assertThat(table.properties()).doesNotContainKey("camel-iceberg.expired.v1");
    }

    @Test
    void expiresEarlyPastTheCountButNothingYoung() throws IOException {
        String three = DEFAULTS + "&minSnapshots=1&maxSnapshots=3";
        Table table = MaintainedTable.fill(lake, PLAIN, 4, 1);
        assertThat(MaintainedTable.run(lake, three)).containsEntry("snapshotsExpired", 0L);

        age(table, Duration.ofMinutes(11));
        assertThat(MaintainedTable.run(lake, three)).containsEntry("snapshotsExpired", 1L);

        MaintainedTable.fill(lake, PLAIN, 4, 1);
        assertThat(MaintainedTable.run(lake, three)).containsEntry("snapshotsExpired", 3L);
    }

    @ParameterizedTest
    @ValueSource(strings = {EXPIRE, MaintainedTable.TABLE + "operation=removeOrphans"})
    void refusesATableWhoseFilesMayBeShared(String uri) {
        Table table = MaintainedTable.fill(lake, PLAIN + "&tableProperty.gc.enabled=false", 2, 1);

        assertThat(lake.refuse(uri, null, ErrorCode.INVALID_OPTION)).contains("gc.enabled");

        assertThat(MaintainedTable.snapshots(table)).hasSize(2);
    }
}
