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

    /** The same, but it quotes no cell. */
    private final String problemWithoutExcerpt;

    private MalformedCsvRow(
            Map<String, String> kept, List<String> cells, String problem, String problemWithoutExcerpt) {
        super(kept);
        this.cells = cells;
        this.problem = problem;
        this.problemWithoutExcerpt = problemWithoutExcerpt;
    }

    /** @param lost the index of a cell that has no heading of its own */
    public static MalformedCsvRow withLostCell(Map<String, String> kept, List<String> cells, int lost) {
        String cell = "its cell " + (lost + 1);
        String rest = " has no heading of its own. Check the format's delimiter, give each column one heading,"
                + " and put quotes around text that holds the delimiter.";
        return new MalformedCsvRow(
                kept, cells, cell + " (" + Excerpts.of(String.valueOf(cells.get(lost))) + ")" + rest, cell + rest);
    }

    /** For a file that was read with another delimiter than its own. */
    public static MalformedCsvRow unsplit(
            Map<String, String> kept, List<String> cells, String heading, char delimiter) {
        String problem = "it was read under the one heading " + Excerpts.of(heading) + ". Set the CSV format's "
                + delimiterTo(delimiter) + ".";
        return new MalformedCsvRow(kept, cells, problem, problem);
    }

    private static String delimiterTo(char delimiter) {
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

    /** @param allowsExcerpts false if a cell could be an excluded value */
    public RowFault fault(boolean allowsExcerpts) {
        return new RowFault(ErrorCode.INVALID_ROW, allowsExcerpts ? problem : problemWithoutExcerpt);
    }

    private Object writeReplace() {
        return new LinkedHashMap<>(this);
    }
}
