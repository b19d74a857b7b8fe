package io.cameliceberg.internal.batch;

/** Some rows, and the bytes that they arrived as. */
public record Size(long rows, long bytes) {
    public static final Size ZERO = new Size(0, 0);

    public Size plus(Size other) {
        return new Size(rows + other.rows, bytes + other.bytes);
    }
}
