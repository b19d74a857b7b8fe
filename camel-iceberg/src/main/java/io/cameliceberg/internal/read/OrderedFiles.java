package io.cameliceberg.internal.read;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.PriorityQueue;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.CloseableIterator;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * The files of a plan, in the order of {@link RowPosition}. To bound the memory, it holds one page of them, and plans
 * the scan again for the next page.
 */
final class OrderedFiles implements Closeable {
    /** About 20 MB. Reading so many files takes far longer than planning a million. */
    static final int PAGE = 20_000;

    private record PlannedFile(RowPosition rowPosition, FileScanTask task) {}

    private final ScanPlan plan;
    private final int pageSize;
    private final Deque<FileScanTask> page = new ArrayDeque<>();
    private @Nullable RowPosition nextPage;
    /** Kept open, because closing a server's plan also ends the right to renew its credentials. */
    private CloseableIterable<FileScanTask> planned = CloseableIterable.empty();

    /** @param from a position in the first file that is wanted */
    OrderedFiles(ScanPlan plan, RowPosition from, int pageSize) {
        this.plan = plan;
        this.pageSize = pageSize;
        this.nextPage = from;
    }

    /** Plans if need be. */
    boolean hasNext() throws IOException {
        if (page.isEmpty() && nextPage != null) {
            planFrom(nextPage);
        }
        return !page.isEmpty();
    }

    FileScanTask peek() {
        return page.getFirst();
    }

    FileScanTask next() {
        return page.removeFirst();
    }

    /** For the file that {@link #next} returned last. */
    FileIO io() {
        return plan.io().get();
    }

    private void planFrom(RowPosition from) throws IOException {
        close();
        planned = plan.files().get();
        PriorityQueue<PlannedFile> lastFirst =
                new PriorityQueue<>(Comparator.comparing(PlannedFile::rowPosition, RowPosition.FILE_ORDER.reversed()));
        RowPosition firstLeftOut = null;
        try (CloseableIterator<FileScanTask> tasks = planned.iterator()) {
            while (tasks.hasNext()) {
                FileScanTask task = tasks.next();
                RowPosition rowPosition = RowPosition.of(task, 0);
                if (RowPosition.FILE_ORDER.compare(rowPosition, from) >= 0 && isBefore(rowPosition, firstLeftOut)) {
                    lastFirst.add(new PlannedFile(rowPosition, task));
                }
                if (lastFirst.size() > pageSize) {
                    firstLeftOut = lastFirst.remove().rowPosition();
                }
            }
        }
        // A server's plan ends early, and quietly, when its reader is interrupted.
        if (Thread.currentThread().isInterrupted()) {
            throw new IOException("Interrupted while planning");
        }
        while (!lastFirst.isEmpty()) {
            PlannedFile file = lastFirst.remove();
            // A table may list one file twice. Both entries then go to the next page.
            if (isBefore(file.rowPosition(), firstLeftOut)) {
                page.addFirst(file.task());
            }
        }
        nextPage = firstLeftOut;
    }

    private static boolean isBefore(RowPosition rowPosition, @Nullable RowPosition end) {
        return end == null || RowPosition.FILE_ORDER.compare(rowPosition, end) < 0;
    }

    @Override
    public void close() throws IOException {
        page.clear();
        CloseableIterable<FileScanTask> ended = planned;
        planned = CloseableIterable.empty();
        ended.close();
    }
}
