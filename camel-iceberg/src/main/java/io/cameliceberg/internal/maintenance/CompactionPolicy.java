package io.cameliceberg.internal.maintenance;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * Decides which files of a partition are worth rewriting. In the background it merges only files of similar size, so
 * that a row is rewritten a few times in its life and not in every round. With {@code operation=compact} it leaves no
 * small file and no delete file behind.
 */
final class CompactionPolicy {
    /** This many small files in a partition, or delete files on a data file, call for a compaction. */
    static final int MANY_FILES = 12;

    private static final int MOST_FILES_LEFT = 7;
    private static final int TOO_MANY_DELETE_FILES = 4 * MANY_FILES;
    private static final double MUCH_DELETED = 0.3;
    private static final double MANY_KEYS = 0.1;
    private static final long FEW_ROWS = 1000;

    /** Rewriting a file with fewer rows costs less than the commit, so putting it off saves nothing. */
    private static final long CHEAP_ROWS = 10_000;

    private static final long LARGE_FILE_BYTES = 64 << 20;
    private static final long ROUND_BYTES = 256 << 20;

    private final boolean onDemand;
    private final long targetBytes;
    private final long smallBytes;
    private final long rowGroupBytes;

    CompactionPolicy(MaintenanceContext context, TableMetadata table, boolean onDemand) {
        Long chosen = context.options().files().targetFileSize();
        this.onDemand = onDemand;
        this.targetBytes = Math.max(
                1,
                chosen != null
                        ? chosen
                        : table.propertyAsLong(
                                TableProperties.WRITE_TARGET_FILE_SIZE_BYTES,
                                TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT));
        this.smallBytes = Math.min(targetBytes / 4 * 3, onDemand ? Long.MAX_VALUE : LARGE_FILE_BYTES);
        this.rowGroupBytes =
                Math.max(context.memoryBytes() / 2, Runtime.getRuntime().maxMemory() / 6);
    }

    boolean isOnDemand() {
        return onDemand;
    }

    /** About the most input for one commit. */
    long roundBytes() {
        return onDemand ? Math.max(ROUND_BYTES, 4 * Math.min(targetBytes, Long.MAX_VALUE / 4)) : ROUND_BYTES;
    }

    int leastFiles() {
        return onDemand ? 2 : MANY_FILES;
    }

    boolean isSmall(FileScanTask task) {
        return task.file().fileSizeInBytes() < smallBytes;
    }

    /** Whether its deletes alone call for a rewrite. */
    boolean needsDeletesApplied(FileScanTask task) {
        int files = task.deletes().size();
        if (onDemand || files == 0) {
            return files > 0;
        }
        long keys = task.deletes().stream().mapToLong(DeleteFile::recordCount).sum();
        long rows = task.file().recordCount();
        return files >= TOO_MANY_DELETE_FILES
                || (files >= MANY_FILES && (rows < CHEAP_ROWS || keys >= MANY_KEYS * rows))
                || (isMuchDeleted(task) && deletedRows(task) >= FEW_ROWS);
    }

    /**
     * A file with huge row groups is never chosen: its reader holds a whole one, which would take the heap of the
     * writes.
     */
    boolean isCandidate(FileScanTask task) {
        return (isSmall(task) || needsDeletesApplied(task)) && largestRowGroup(task.file()) <= rowGroupBytes;
    }

    /** Chooses among the candidates of one partition, the smallest first. */
    List<FileScanTask> choose(Collection<FileScanTask> candidates) {
        List<FileScanTask> sorted = candidates.stream()
                .sorted(Comparator.comparingLong(CompactionPolicy::liveRows))
                .toList();
        List<FileScanTask> small = sorted.stream().filter(this::isSmall).toList();
        Set<FileScanTask> merged = new HashSet<>(small.subList(0, toMerge(small)));
        List<FileScanTask> chosen = new ArrayList<>();
        long bytes = 0;
        for (FileScanTask task : sorted) {
            boolean wanted =
                    merged.contains(task) || needsDeletesApplied(task) || (!merged.isEmpty() && isMuchDeleted(task));
            if (wanted && bytes < roundBytes()) {
                chosen.add(task);
                bytes += task.file().fileSizeInBytes();
            }
        }
        boolean fewerFiles = chosen.size() > (bytes - 1) / targetBytes + 1;
        return fewerFiles || chosen.stream().anyMatch(this::needsDeletesApplied) ? chosen : List.of();
    }

    private int toMerge(List<FileScanTask> small) {
        if (small.size() < leastFiles()) {
            return 0;
        }
        if (onDemand) {
            // Even on demand, a large file is not rewritten just to add a few rows to it.
            int count = small.size();
            while (count > 0 && small.get(count - 1).file().fileSizeInBytes() >= LARGE_FILE_BYTES) {
                count--;
            }
            return Math.max(count, growing(small, 1.25));
        }
        int least = small.size() - MOST_FILES_LEFT + 1;
        int quadrupling = growing(small, 4);
        return quadrupling >= least ? quadrupling : Math.max(least, growing(small, 2));
    }

    /** The most files from the start of the list that together have so many times the rows of the largest of them. */
    private static int growing(List<FileScanTask> files, double times) {
        int count = 0;
        long rows = 0;
        for (int i = 0; i < files.size(); i++) {
            rows += liveRows(files.get(i));
            if (rows >= times * liveRows(files.get(i))) {
                count = i + 1;
            }
        }
        return count;
    }

    private static boolean isMuchDeleted(FileScanTask task) {
        return deletedRows(task) >= MUCH_DELETED * task.file().recordCount();
    }

    private static long liveRows(FileScanTask task) {
        return Math.max(0, task.file().recordCount() - deletedRows(task));
    }

    /** The deleted rows that can be counted without reading a file. */
    private static long deletedRows(FileScanTask task) {
        return task.deletes().stream()
                .filter(ContentFileUtil::isFileScoped)
                .mapToLong(DeleteFile::recordCount)
                .sum();
    }

    private static long largestRowGroup(DataFile file) {
        if (file.format() != FileFormat.PARQUET) {
            return 0;
        }
        long largest = 0;
        long start = 0;
        for (long offset : Objects.requireNonNullElse(file.splitOffsets(), List.<Long>of())) {
            largest = Math.max(largest, offset - start);
            start = offset;
        }
        return Math.max(largest, file.fileSizeInBytes() - start);
    }
}
