package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.rewrite.FileRewriter;
import io.cameliceberg.internal.scan.parquet.UnreadableParquet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.FileScanTask;
import org.jspecify.annotations.Nullable;

/** The files whose rows cannot be copied exactly. Compaction leaves them as they are, and goes on with the others. */
final class SkippedFiles {
    private final Set<String> locations = new HashSet<>();
    private @Nullable IcebergException unreported;

    boolean contains(FileScanTask task) {
        return locations.contains(task.file().location());
    }

    /** Reads each file through, since where one cannot be copied, those of the same writer often cannot either. */
    void findAmong(List<FileScanTask> tasks, FileRewriter rewriter) {
        for (FileScanTask task : tasks) {
            try {
                rewriter.check(task);
            } catch (IcebergException refusal) {
                if (refusal.code() != ErrorCode.UNREADABLE_FILE) {
                    throw refusal;
                }
                locations.add(task.file().location());
                // Nothing is wrong with a file that has finer times than its table.
                if (!(refusal.getCause() instanceof UnreadableParquet cause && cause.onlyNanoseconds())) {
                    unreported = refusal;
                }
            }
        }
    }

    /** The refusal of an unreadable file that has been found since the last call, if there is one. */
    Optional<IcebergException> takeRefusal() {
        Optional<IcebergException> refusal = Optional.ofNullable(unreported);
        unreported = null;
        return refusal;
    }
}
