package io.cameliceberg.internal.scan.parquet;

import io.cameliceberg.internal.scan.parquet.RecordReaders.Leaf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.parquet.ColumnIterator;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.internal.filter2.columnindex.ColumnIndexStore;
import org.apache.parquet.internal.filter2.columnindex.RowRanges;
import org.jspecify.annotations.Nullable;

/**
 * Reads a few rows of a row group. If the file has offset indexes, only the pages that hold them are fetched. Iceberg's
 * readers cannot skip, so before each row this moves their columns past the values in between.
 */
final class SparseRowGroup {
    private final ParquetValueReader<Record> root;
    private final BitSet rows;
    private final long rowCount;
    private final RowRanges ranges;
    private final List<Column> columns = new ArrayList<>();

    /** Null if rows cannot be skipped in the columns, and must be read. */
    private final @Nullable List<Leaf> leaves;

    private int row = -1;

    /** @param rows counted from the start of the row group; at least one */
    SparseRowGroup(ParquetFileReader file, int group, RecordReaders readers, BitSet rows) throws IOException {
        BlockMetaData block = file.getRowGroups().get(group);
        this.root = readers.root();
        this.rows = rows;
        this.rowCount = block.getRowCount();
        this.leaves = readers.leaves();
        List<Leaf> skippable = leaves == null ? List.of() : leaves;
        boolean byPage = !skippable.isEmpty()
                && rows.cardinality() < rowCount
                && block.getColumns().stream().allMatch(chunk -> chunk.getOffsetIndexReference() != null);
        ColumnIndexStore indexes = byPage ? file.getColumnIndexStore(group) : null;
        for (Leaf leaf : skippable) {
            ColumnPath path = ColumnPath.get(leaf.descriptor().getPath());
            columns.add(new Column(leaf, indexes == null ? null : indexes.getOffsetIndex(path)));
        }
        OffsetIndex first = columns.isEmpty() ? null : columns.get(0).pages;
        this.ranges = first == null ? RowRanges.createSingle(rowCount) : pagesWithRows(first);
        root.setPageSource(first == null ? file.readRowGroup(group) : file.readFilteredRowGroup(group, ranges));
    }

    private RowRanges pagesWithRows(OffsetIndex pages) {
        IntStream wanted = IntStream.range(0, pages.getPageCount()).filter(page -> {
            int next = rows.nextSetBit(Math.toIntExact(pages.getFirstRowIndex(page)));
            return next >= 0 && next <= pages.getLastRowIndex(page, rowCount);
        });
        return RowRanges.create(rowCount, wanted.iterator(), pages);
    }

    /** Of the row that was read last, from the start of the row group. */
    int position() {
        return row;
    }

    Record next() {
        int from = row + 1;
        row = rows.nextSetBit(from);
        if (leaves == null) {
            for (int i = from; i < row; i++) {
                root.read(null);
            }
        } else if (row > from) {
            columns.forEach(column -> column.skip(from, row));
        }
        return root.read(null);
    }

    private final class Column {
        private final ColumnIterator<?> values;
        private final int maxDefinition;
        private final @Nullable OffsetIndex pages;

        /** No page before this one has a row that is still to be read or skipped. */
        private int page;

        Column(Leaf leaf, @Nullable OffsetIndex pages) {
            this.values = leaf.values();
            this.maxDefinition = leaf.descriptor().getMaxDefinitionLevel();
            this.pages = pages;
        }

        /** Skips the rows {@code [from, to)}. Each column has its own pages, so each has fetched other rows of them. */
        void skip(long from, long to) {
            if (pages == null) {
                skipFetched(to - from);
                return;
            }
            for (; ; page++) {
                long first = pages.getFirstRowIndex(page);
                long last = pages.getLastRowIndex(page, rowCount);
                if (ranges.isOverlapping(first, last)) {
                    skipFetched(Math.min(to, last + 1) - Math.max(from, first));
                }
                if (to <= last) {
                    return;
                }
            }
        }

        /** A column whose value comes from the partition has no values here. */
        private void skipFetched(long count) {
            for (long i = 0; i < count && values.hasNext(); i++) {
                do {
                    if (values.currentDefinitionLevel() == maxDefinition) {
                        values.next();
                    } else {
                        values.nextNull();
                    }
                } while (values.currentRepetitionLevel() > 0);
            }
        }
    }
}
