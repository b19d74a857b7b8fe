package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The map of a CSV row whose cells do not match the headings. To other code it is an ordinary map, but no table takes it. */
public final class MalformedCsvRow extends LinkedHashMap<String, String> {
    private static final long serialVersionUID = 1L;

    private final transient List<String> cells;
    private final String problem;

    private MalformedCsvRow(Map<String, String> kept, List<String> cells, String problem) {
        super(kept);
        this.cells = cells;
        this.problem = problem;
    }

    /** @param lost the index of a cell that has no heading of its own */
    public static MalformedCsvRow withLostCell(Map<String, String> kept, List<String> cells, int lost) {
        return new MalformedCsvRow(
                kept,
                cells,
                "its cell " + (lost + 1) + " (" + Excerpts.of(String.valueOf(cells.get(lost)))
                        + ") has no heading of its own. Check the format's delimiter, give each column one heading,"
                        + " and put quotes around text that holds the delimiter.");
    }

    /** For a file that was read with another delimiter than its own. */
    public static MalformedCsvRow unsplit(
            Map<String, String> kept, List<String> cells, String heading, char delimiter) {
        return new MalformedCsvRow(
                kept,
                cells,
                "it was read under the one heading " + Excerpts.of(heading) + ". Set the CSV format's "
                        + delimiterTo(delimiter) + ".");
    }

    static String delimiterTo(char delimiter) {
        return "delimiter to "
                + switch (delimiter) {
                    case '\t' -> "a tab";
                    case ',' -> "a comma";
                    case ';' -> "a semicolon";
                    default -> "the character " + delimiter;
                };
    }

    List<String> cells() {
        return cells;
    }

    public RowFault fault() {
        return new RowFault(ErrorCode.INVALID_ROW, problem);
    }

    private Object writeReplace() {
        return new LinkedHashMap<>(this);
    }
}
