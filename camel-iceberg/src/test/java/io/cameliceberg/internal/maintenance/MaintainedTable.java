package io.cameliceberg.internal.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.rewrite.PositionDeletes;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.table.TableVersion;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.io.OutputFile;

/** What the tests of maintenance do to the table {@code ns.t}, as a route and as another engine. */
final class MaintainedTable {
    static final String TABLE = "iceberg:ns.t?";

    /** Writes with no maintenance beside it. */
    static final String PLAIN = TABLE + "autoCreate=true&autoCompact=false&maxSnapshotAge=0";

    static final String COMPACT = TABLE + "operation=compact";
    static final String EXPIRE = TABLE + "operation=expireSnapshots&maxSnapshotAge=1ms&minSnapshots=1";

    private MaintainedTable() {}

    static List<Map<String, Long>> rows(long from, long to) {
        return LongStream.range(from, to)
                .mapToObj(id -> Map.of("id", id, "part", id % 2))
                .toList();
    }

    static List<Long> ids(long from, long to, long... without) {
        return LongStream.range(from, to)
                .filter(id -> LongStream.of(without).noneMatch(other -> other == id))
                .boxed()
                .toList();
    }

    /** Commits the ids from zero on, so many at a time. */
    static Table fill(Lake lake, String uri, int commits, int rows) {
        for (long commit = 0; commit < commits; commit++) {
            lake.write(uri, rows(commit * rows, (commit + 1) * rows));
        }
        return lake.table("ns.t");
    }

    @SuppressWarnings("unchecked")
    static Map<String, Object> run(Lake lake, String uri) {
        return lake.write(uri, null).getMessage().getBody(Map.class);
    }

    static List<FileScanTask> tasks(Table table) {
        table.refresh();
        return Tables.list(table.newScan().planFiles());
    }

    static List<Snapshot> snapshots(Table table) {
        table.refresh();
        return StreamSupport.stream(table.snapshots().spliterator(), false).toList();
    }

    static long total(Table table, String what) {
        table.refresh();
        return Long.parseLong(table.currentSnapshot().summary().get("total-" + what));
    }

    static void deleteByPosition(Table table, LongPredicate ids) {
        List<FileScanTask> tasks = tasks(table);
        PositionDeletes deletes = new PositionDeletes(
                new TableVersion(((BaseTable) table).operations().current(), table.io(), table.locationProvider()));
        Schema idAndPosition = new Schema(table.schema().findField("id"), MetadataColumns.ROW_POSITION);
        for (FileScanTask task : tasks) {
            Tables.list(new DataFileReader(table).read(task, idAndPosition)).stream()
                    .filter(row -> ids.test((Long) row.get(0)))
                    .forEach(row -> deletes.in(task).delete((Long) row.get(1)));
        }
        PositionDeletes.Change change = deletes.write();
        RowDelta delta =
                table.newRowDelta().validateFromSnapshot(table.currentSnapshot().snapshotId());
        change.added().forEach(delta::addDeletes);
        change.replaced().forEach(delta::removeDeletes);
        delta.commit();
    }

    /** For a table with no partitions. */
    static void deleteByKey(Table table, long... ids) {
        Schema key = table.schema().select("id");
        OutputFile file = table.io().newOutputFile(table.location() + "/data/" + UUID.randomUUID() + ".parquet");
        EqualityDeleteWriter<Record> writer = new GenericFileWriterFactory.Builder(table)
                .equalityDeleteRowSchema(key)
                .equalityFieldIds(new int[] {key.findField("id").fieldId()})
                .build()
                .newEqualityDeleteWriter(EncryptedFiles.plainAsEncryptedOutput(file), table.spec(), null);
        try (writer) {
            LongStream.of(ids)
                    .forEach(id -> writer.write(GenericRecord.create(key).copy("id", id)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
    }

    static Path path(String location) {
        return Path.of(location.replaceFirst("^file:/+", "/"));
    }

    static List<Path> stored(Table table, String folder) {
        return Lake.filesUnder(path(table.location()).resolve(folder));
    }

    /** Every data file, delete file, manifest and manifest list in the table's location is held, and the reverse. */
    static void assertStoresExactlyWhatItHolds(Table table) {
        Set<Path> held = new HashSet<>();
        for (Snapshot snapshot : snapshots(table)) {
            held.add(path(snapshot.manifestListLocation()));
            snapshot.allManifests(table.io()).forEach(manifest -> held.add(path(manifest.path())));
            for (FileScanTask task : Tables.list(
                    table.newScan().useSnapshot(snapshot.snapshotId()).planFiles())) {
                held.add(path(task.file().location()));
                task.deletes().forEach(file -> held.add(path(file.location())));
            }
        }
        assertThat(stored(table, ""))
                .filteredOn(file -> !file.toString().endsWith(".json"))
                .containsExactlyInAnyOrderElementsOf(held);
    }
}
