package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.SortField;
import org.apache.iceberg.SortOrder;

/** A table's sort order, bound to the columns of a block. It compares and sorts rows by their numbers. */
final class RowOrder {
    private static final int INSERTION_SORT_ROWS = 8;

    private record Field(FieldTransform transform, boolean descending, boolean nullsFirst) {}

    private final Field[] fields;

    RowOrder(SortOrder order, Schema schema, RowBlock columns, ParquetSettings settings) {
        List<Field> bound = new ArrayList<>();
        for (SortField field : order.fields()) {
            FieldTransform transform =
                    FieldTransform.of(field.transform(), field.sourceId(), schema, columns, settings);
            if (transform != null) {
                bound.add(new Field(
                        transform,
                        field.direction() == SortDirection.DESC,
                        field.nullOrder() == NullOrder.NULLS_FIRST));
            }
        }
        this.fields = bound.toArray(Field[]::new);
    }

    boolean isSorted() {
        return fields.length > 0;
    }

    int keyHeapBytesPerRow() {
        return TransformKeys.HEAP_BYTES_PER_ROW * fields.length;
    }

    TransformKeys[] keys(RowBlock block) {
        TransformKeys[] keys = new TransformKeys[fields.length];
        Arrays.setAll(keys, i -> fields[i].transform().keys(block));
        return keys;
    }

    int compare(TransformKeys[] left, int leftRow, TransformKeys[] right, int rightRow) {
        for (int i = 0; i < fields.length; i++) {
            boolean present = left[i].isPresent(leftRow);
            if (present != right[i].isPresent(rightRow)) {
                return present == fields[i].nullsFirst() ? 1 : -1;
            }
            int order = present ? left[i].compare(leftRow, right[i], rightRow) : 0;
            if (order != 0) {
                return fields[i].descending() ? -order : order;
            }
        }
        return 0;
    }

    /** Sorts the row numbers {@code rows[from..to)}; equal rows keep their order. The JDK has no such sort of ints. */
    void sort(TransformKeys[] keys, int[] rows, int from, int to, int[] spare) {
        if (to - from <= INSERTION_SORT_ROWS) {
            insertionSort(keys, rows, from, to);
            return;
        }
        int middle = (from + to) >>> 1;
        sort(keys, rows, from, middle, spare);
        sort(keys, rows, middle, to, spare);
        if (compare(keys, rows[middle - 1], keys, rows[middle]) <= 0) {
            return;
        }
        System.arraycopy(rows, from, spare, from, middle - from);
        for (int left = from, right = middle, at = from; left < middle; at++) {
            boolean takeRight = right < to && compare(keys, spare[left], keys, rows[right]) > 0;
            rows[at] = takeRight ? rows[right++] : spare[left++];
        }
    }

    private void insertionSort(TransformKeys[] keys, int[] rows, int from, int to) {
        for (int i = from + 1; i < to; i++) {
            int row = rows[i];
            int at = i;
            for (; at > from && compare(keys, rows[at - 1], keys, row) > 0; at--) {
                rows[at] = rows[at - 1];
            }
            rows[at] = row;
        }
    }
}
