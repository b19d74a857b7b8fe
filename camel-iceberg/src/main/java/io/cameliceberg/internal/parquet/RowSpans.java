package io.cameliceberg.internal.parquet;

/** Cuts rows of uneven size into spans of a given size. */
final class RowSpans {
    @FunctionalInterface
    interface Sizes {
        long of(int from, int to);
    }

    private RowSpans() {}

    /** The end of the shortest span that has a row and reaches the size; {@code to} if there is none. */
    static int reaching(long bytes, int from, int to, Sizes sizes) {
        if (sizes.of(from, to) < bytes) {
            return to;
        }
        int low = from + 1;
        int high = to;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (sizes.of(from, middle) < bytes) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
