package io.cameliceberg.internal.format.csv;

import io.cameliceberg.internal.format.BodyOptions;

/** One column of a CSV file: its heading, and what the file's first rows say about its cells. */
public final class CsvColumn {
    private final String heading;

    public CsvColumn(String heading, char delimiter, BodyOptions options) {
        this.heading = heading;
    }

    /** As the file has it, whatever {@code rename} makes of it. */
    public String heading() {
        return heading;
    }

    /** Called for each cell of the first rows that is not empty, before any row is written. */
    public void observe(byte[] utf8, int start, int length) {}
}
