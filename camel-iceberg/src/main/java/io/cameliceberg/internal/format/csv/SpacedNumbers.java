package io.cameliceberg.internal.format.csv;

import io.cameliceberg.internal.format.csv.FirstLines.Line;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Tells a table of numbers between spaces from one column whose values have spaces, in a file with no usual delimiter. */
final class SpacedNumbers {
    private static final int MAX_LINES = 50;

    /** Not with a leading zero or a plus, as the parts of phone numbers and dates have. */
    private static final String NUMBER = "(-?((0|[1-9]\\d*+)(\\.\\d*+)?|\\.\\d++)([eE][+-]?\\d++)?|NA|NaN|nan)";

    private static final Pattern NUMBERS = Pattern.compile(" *+" + NUMBER + "( ++" + NUMBER + ")++ *+");

    private static final String NUMBER_IN_GROUPS = "-?\\d{1,3}( \\d{3})++(\\.\\d+)?";

    /** Seven digits or more that do not start with a year, as in {@code 555 1234}. */
    private static final String PHONE_NUMBER = "(?=(\\d ?){7})(?!(19|20)\\d\\d )\\d+( \\d{2,}){0,3} \\d{3,}";

    private static final String POSTAL_CODE = "\\d{3} \\d{2}";
    private static final Pattern ONE_VALUE = Pattern.compile(NUMBER_IN_GROUPS + "|" + PHONE_NUMBER + "|" + POSTAL_CODE);

    private static final Pattern WORD = Pattern.compile("[^ ]+");

    private final List<String> lines = new ArrayList<>();

    SpacedNumbers(CsvText text, List<Line> first) throws IOException {
        for (Line line : first.stream()
                .filter(each -> !each.isComment())
                .limit(MAX_LINES)
                .toList()) {
            lines.add(text.string(line.offset(), text.endOfLine(line.offset(), line.number())));
        }
    }

    boolean areTable() {
        if (lines.size() < 2) {
            return false;
        }
        List<String> rows = lines.subList(1, lines.size());
        long width = words(rows.get(rows.size() / 2));
        if (!FirstLines.most(rows, row -> NUMBERS.matcher(row).matches() && words(row) == width)) {
            return false;
        } else if (startWithRow()) {
            return true;
        }
        long headings = words(lines.get(0));
        return headings > 1
                && !FirstLines.most(rows, ONE_VALUE.asMatchPredicate())
                && (headings == width || FirstLines.most(rows, row -> row.contains(".")));
    }

    boolean startWithRow() {
        return NUMBERS.matcher(lines.get(0)).matches();
    }

    /** Whether spaces pad the cells, so that a space as the delimiter would find empty ones. */
    boolean areLinedUp() {
        return lines.stream()
                .anyMatch(line -> line.startsWith(" ") || line.strip().contains("  "));
    }

    private static long words(String line) {
        return WORD.matcher(line).results().count();
    }
}
