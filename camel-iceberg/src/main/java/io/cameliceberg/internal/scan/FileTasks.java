package io.cameliceberg.internal.scan;

import io.cameliceberg.internal.table.ManifestWorkers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseFileScanTask;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.ResidualEvaluator;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Plans scans of exactly the version of a table that a commit is being prepared for, and makes tasks for single files.
 */
public final class FileTasks {
    private FileTasks() {}

    /** Scans the snapshot that a commit to the branch would follow. For a new branch, that is the head of main. */
    public static TableScan scan(Table table, String branch) {
        TableScan scan = table.newScan().planWith(ManifestWorkers.POOL);
        return table.refs().containsKey(branch) ? scan.useRef(branch) : scan;
    }

    public static TableScan scan(Table table, Snapshot snapshot) {
        return table.newScan().useSnapshot(snapshot.snapshotId()).planWith(ManifestWorkers.POOL);
    }

    public static void forEach(TableScan scan, Consumer<FileScanTask> action) {
        forEach(scan.planFiles(), action);
    }

    /** Passes each item to the action, and then closes the iterable. */
    public static <T> void forEach(CloseableIterable<T> items, Consumer<? super T> action) {
        try (items) {
            items.forEach(action);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Every row of a file, deleted or not. */
    public static FileScanTask whole(Table table, DataFile file) {
        return of(
                file,
                List.of(),
                table.schema(),
                Objects.requireNonNull(table.specs().get(file.specId())));
    }

    public static FileScanTask of(DataFile file, List<DeleteFile> deletes, Schema schema, PartitionSpec spec) {
        return new BaseFileScanTask(
                file,
                deletes.toArray(DeleteFile[]::new),
                SchemaParser.toJson(schema),
                PartitionSpecParser.toJson(spec),
                ResidualEvaluator.unpartitioned(Expressions.alwaysTrue()));
    }

    /** Identifies a set of delete files. The location is not enough, since several deletion vectors may share one. */
    public static Set<String> names(Collection<DeleteFile> deletes) {
        return deletes.stream()
                .map(file -> file.location() + "@" + file.contentOffset())
                .collect(Collectors.toSet());
    }
}
