package io.cameliceberg.internal.parquet;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The result of a transform for each row of a block, in a form that compares as the results do.
 *
 * <p>A result that is a number is one long. A result that is bytes is a span of the column, and the long holds its
 * first eight bytes, which settle most comparisons.
 */
final class TransformKeys {
    static final int HEAP_BYTES_PER_ROW = 1 + Long.BYTES + 2 * Integer.BYTES;

    private final boolean[] present;
    private final long[] numbers;
    private final byte @Nullable [] data;
    private final int[] starts;
    private final int[] ends;

    /** Every row starts as null. {@code data} is the array that the spans are in, or null for numbers. */
    TransformKeys(int rows, byte @Nullable [] data) {
        this.present = new boolean[rows];
        this.numbers = new long[rows];
        this.data = data;
        this.starts = new int[data == null ? 0 : rows];
        this.ends = new int[starts.length];
    }

    /** Keys of numbers. They reuse the arrays of {@code spare} if those are long enough. */
    static TransformKeys ofNumbers(int rows, @Nullable TransformKeys spare) {
        if (spare == null || spare.present.length < rows) {
            return new TransformKeys(spare == null ? rows : rows + rows / 8, null);
        }
        Arrays.fill(spare.present, 0, rows, false);
        Arrays.fill(spare.numbers, 0, rows, 0);
        return spare;
    }

    /** Only keys of numbers are independent of their block. */
    boolean areNumbers() {
        return data == null;
    }

    long heapBytes() {
        return (long) HEAP_BYTES_PER_ROW * present.length;
    }

    void set(int row, long number) {
        present[row] = true;
        numbers[row] = number;
    }

    void set(int row, long head, int start, int end) {
        set(row, head);
        starts[row] = start;
        ends[row] = end;
    }

    boolean isPresent(int row) {
        return present[row];
    }

    /** Compares two results that are not null. */
    int compare(int row, TransformKeys other, int otherRow) {
        int order = Long.compare(numbers[row], other.numbers[otherRow]);
        if (order != 0 || data == null) {
            return order;
        }
        return Arrays.compareUnsigned(
                data, starts[row], ends[row], other.data, other.starts[otherRow], other.ends[otherRow]);
    }

    boolean repeatsAt(int row) {
        return present[row] == present[row - 1] && (!present[row] || compare(row, this, row - 1) == 0);
    }

    /** Writes bytes that are equal exactly for equal results, and that show where they end. */
    void writeTo(int row, ByteSink out) {
        out.write(present[row] ? 1 : 0);
        if (data == null) {
            out.writeLong(numbers[row]);
        } else {
            out.writeInt(ends[row] - starts[row]);
            out.write(data, starts[row], ends[row] - starts[row]);
        }
    }
}
