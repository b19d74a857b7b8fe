package io.cameliceberg.internal.read;

import java.util.Comparator;
import org.apache.iceberg.FileScanTask;

/**
 * Where a row is in a snapshot. It does not depend on the filter, or on the order in which a plan gives its files.
 *
 * @param sequence its file's data sequence number, which follows the order of commits; 0 if that is not known
 * @param row its position in the file, deleted rows included
 */
record RowPosition(long sequence, String file, long row) {
    static final RowPosition START = new RowPosition(0, "", 0);
    static final Comparator<RowPosition> FILE_ORDER =
            Comparator.comparingLong(RowPosition::sequence).thenComparing(RowPosition::file);

    static final Comparator<RowPosition> ROW_ORDER = FILE_ORDER.thenComparingLong(RowPosition::row);

    /** The place of a row in a snapshot's {@link ChangeList}, which belongs to no file. */
    static RowPosition ofChange(long number) {
        return new RowPosition(0, "", number);
    }

    static RowPosition of(FileScanTask task, long row) {
        Long sequence = task.file().dataSequenceNumber();
        return new RowPosition(sequence == null ? 0 : sequence, task.file().location(), row);
    }
}
