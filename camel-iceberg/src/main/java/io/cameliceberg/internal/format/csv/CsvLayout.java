package io.cameliceberg.internal.format.csv;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.BodyFault;
import io.cameliceberg.internal.format.BodyOptions;
import io.cameliceberg.internal.format.csv.FirstLines.Line;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How a CSV file is laid out: its delimiter, and the line on which its table starts. What the options leave open is found in
 * the first lines. Where those can be read in two ways, the body is refused with the option that decides.
 */
public final class CsvLayout {
    static final String DELIMITERS = ",;\t|";

    /** The end of a sentence that starts with "Set". */
    static final String WITHOUT_HEADINGS =
            "header=false, and give each cell a name and a type, as in columns=id long, name string";

    private static final Pattern SEP_LINE = Pattern.compile("(?i)\"?sep=([^\"])\"?[,;\t| ]*");
    private static final int LONGEST_SEP_LINE = 1024;

    /** A character that these first bytes lack is not tried as the delimiter. */
    private static final int SEARCHED_BYTES = 128 << 10;

    private final CsvText text;
    private final BodyOptions.Csv options;
    private final int names;

    /** The line at offset 0 of the text. */
    private long firstLine = 1;

    private final FirstLines first;

    /** Consumes the lines that {@code skipLines} names, and nothing of the table. */
    public CsvLayout(CsvText text, BodyOptions.Csv options) throws IOException {
        this.text = text;
        this.options = options;
        this.names = options.hasHeader() ? 0 : options.columns().size();
        for (int at = 0; at < 2 && text.available(at) > 0; at++) {
            if (text.at(at) == 0) {
                throw text.notInCharset("it starts with NUL bytes, as UTF-16 and binary files do");
            }
        }
        Character announced = readSepLine();
        skipLines();
        Character delimiter = options.delimiter() == null ? announced : options.delimiter();
        this.first = delimiter == null ? findDelimiter() : checked(splitAt(delimiter));
        if (!first.lines.isEmpty()) {
            checkFirstLine();
        }
    }

    /** Excel takes a first line such as {@code sep=;} for the delimiter. */
    private @Nullable Character readSepLine() throws IOException {
        int end = text.endOfLine(0, firstLine);
        Matcher line = SEP_LINE.matcher(end > LONGEST_SEP_LINE ? "" : text.string(0, end));
        if (!line.matches()) {
            return null;
        }
        skipLine();
        return line.group(1).charAt(0);
    }

    private void skipLines() throws IOException {
        Integer skipLines = options.skipLines();
        while (skipLines != null && firstLine <= skipLines) {
            if (text.available(0) > 0) {
                skipLine();
            } else if (firstLine == 1) {
                return;
            } else {
                throw refusal("it ends on line " + (firstLine - 1) + ", but skipLines is " + skipLines + ".");
            }
        }
    }

    private void skipLine() throws IOException {
        text.consume(text.nextLine(text.endOfLine(0, firstLine)));
        firstLine++;
    }

    private FirstLines splitAt(char delimiter) throws IOException {
        FirstLines quoted = new FirstLines(text, firstLine, delimiter, true, options);
        if (delimiter != '\t' || quoted.lines.stream().noneMatch(Line::isFlawed)) {
            return quoted;
        }
        // Many writers of TSV never quote, so a cell may start with a quote of its own: "Heroes" tour.
        FirstLines plain = new FirstLines(text, firstLine, delimiter, false, options);
        boolean isEven = plain.from(plain.top).stream().allMatch(line -> line.fits(plain.width));
        return isEven && !plain.hasCellInQuotes ? plain : quoted;
    }

    /** The delimiters that split most lines, the best fit first. */
    private List<FirstLines> candidates() throws IOException {
        int searched = 0;
        while (searched < SEARCHED_BYTES && text.available(searched) > 0) {
            searched = Math.min(SEARCHED_BYTES, searched + text.available(searched));
        }
        List<FirstLines> candidates = new ArrayList<>();
        for (int i = 0; i < DELIMITERS.length(); i++) {
            char delimiter = DELIMITERS.charAt(i);
            FirstLines lines = text.count(delimiter, 0, searched) == 0 ? null : splitAt(delimiter);
            if (lines != null && lines.splitsMostLines() && !isPadding(lines, candidates)) {
                candidates.add(lines);
            }
        }
        // In id;"total, net", the comma is no delimiter, however well it fits the rows.
        if (candidates.stream().anyMatch(CsvLayout::splitsHeadingsCleanly)) {
            candidates.removeIf(
                    lines -> lines.hasQuoting && lines.lines.get(lines.top).hasLoneQuote());
        }
        candidates.sort(Comparator.comparingDouble(lines -> -lines.fit));
        return candidates;
    }

    private static boolean splitsHeadingsCleanly(FirstLines lines) {
        Line headings = lines.lines.get(lines.top);
        return headings.filled() > 1 && !headings.isFlawed() && !headings.hasLoneQuote();
    }

    /** Whether tabs only line up the cells after a comma or semicolon. */
    private static boolean isPadding(FirstLines lines, List<FirstLines> others) {
        List<String> cells = lines.lines.get(lines.top).sample();
        return lines.delimiter == '\t'
                && !cells.isEmpty()
                && others.stream().anyMatch(other -> cells.get(0).endsWith(String.valueOf(other.delimiter)));
    }

    private FirstLines findDelimiter() throws IOException {
        List<FirstLines> candidates = candidates();
        if (candidates.isEmpty()) {
            return checkedForSpaces(splitAt(CsvRecords.NO_DELIMITER));
        }
        FirstLines best = candidates.get(0);
        List<FirstLines> tied = candidates.stream()
                .filter(lines -> lines.competesWith(best))
                .sorted(Comparator.comparingInt(lines -> lines.delimiter == '\t' ? Integer.MIN_VALUE : -lines.width))
                .toList();
        if (tied.size() < 2) {
            return tied.isEmpty() ? best : tied.get(0);
        }
        // Text seldom holds tabs, and often commas. So a comma does not win just by giving more cells.
        FirstLines one = tied.get(0);
        FirstLines other = tied.get(1);
        if (one.delimiter == '\t' || (one.delimiter != ',' && one.width > other.width)) {
            return one;
        }
        throw refusal("both " + name(one.delimiter) + " and " + name(other.delimiter)
                + " split its lines evenly. Set delimiter.");
    }

    /** Refuses a table of numbers between spaces, which would become one column of text. */
    private FirstLines checkedForSpaces(FirstLines unsplit) throws IOException {
        // A dead letter is a heading and one row, from a file that has passed this check.
        if (names == 1 || (options.header() != null && unsplit.lines.size() <= 2)) {
            return unsplit;
        }
        SpacedNumbers numbers = new SpacedNumbers(text, unsplit.from(unsplit.top));
        if (!numbers.areTable()) {
            return unsplit;
        }
        boolean lacksHeadings = names == 0 && numbers.startWithRow();
        throw refusal("its lines are several numbers between spaces. "
                + (numbers.areLinedUp() ? "Save it with just one space between cells, and none before them. " : "")
                + "Set delimiter=space" + (lacksHeadings ? " and " + WITHOUT_HEADINGS : "") + ". If it has one column, "
                + (numbers.startWithRow() ? "name only that in columns." : "set a delimiter that it does not hold."));
    }

    /** A wrong {@code delimiter} would make one column of the whole file. */
    private FirstLines checked(FirstLines given) throws IOException {
        if (names == 0 && !given.lines.isEmpty() && given.lines.get(given.top).cells() == 1) {
            for (FirstLines other : candidates()) {
                if (other.lines.get(other.top).filled() > 1 && other.fit > 0.5 && other.delimiter != given.delimiter) {
                    throw refusal("its headings hold no " + name(given.delimiter) + ", but are split by "
                            + name(other.delimiter) + ". Set delimiter to that.");
                }
            }
        }
        return given;
    }

    private void checkFirstLine() {
        Line line = first.lines.get(first.top);
        // If skipLines says where the table starts, a single wider row, as in a dead letter, is just a bad row.
        boolean isMeant =
                options.skipLines() != null && (first.lines.size() <= 2 || (names > 0 && allowsMissingCells()));
        if (first.isNarrow(first.top) && !isMeant) {
            throw narrowFirstLine(line);
        } else if (names > 0 || line.isFlawed()) {
            return;
        }
        if (options.skipLines() == null && 2 * first.top > first.lines.size() && !first.looksLikeHeadings(first.top)) {
            throw refusal("most of its lines may be a title above a table on line " + line.number()
                    + ", or may be rows. If they are rows, set skipLines=0. If not, set " + startAt(first.top) + ".");
        } else if (options.header() == null && first.looksLikeValues(first.top)) {
            throw refusal("line " + line.number() + " looks like a row, not like headings. Set " + startAt(first.top)
                    + ". If it does hold the headings, set header=true.");
        } else if (options.skipLines() == null) {
            checkLineBelowHeadings(line);
        }
    }

    private BodyFault narrowFirstLine(Line line) {
        int wide = IntStream.range(first.top + 1, first.lines.size())
                .filter(index -> mayStartTable(first.lines.get(index), line))
                .findFirst()
                .orElse(first.top + 1);
        String otherCure;
        if (names > 0) {
            otherCure = "If it is a row, set allowMissingCells=true and " + skipTo(line) + ".";
        } else if (line.cells() == 1) {
            otherCure = "If the file has one column, set a delimiter that it does not hold.";
        } else if (wide == first.top + 1 && first.looksLikeValues(wide)) {
            otherCure = "Do the same if it holds the headings, or give every column one.";
        } else {
            otherCure = "If it holds the headings, give every column one, or set "
                    + skipTo(first.lines.get(first.top + 1)) + " and " + WITHOUT_HEADINGS + ".";
        }
        return refusal("line " + line.number() + " has fewer cells than most rows. If it is a title or a comment, set "
                + startAt(wide) + ". " + otherCure);
    }

    private boolean mayStartTable(Line line, Line narrow) {
        // Below a line that is not padded, delimiters at the end of a line stand for the empty cells of a row.
        boolean isWider = line.filled() > narrow.filled() || (line.filled() > 1 && narrow.cells() < first.width);
        return isWider && line.fits(first.width) && !line.isComment();
    }

    /** All the options with which the table starts on one of the first lines. */
    private String startAt(int index) {
        Line line = first.lines.get(index);
        if (names > 0) {
            return skipTo(line);
        } else if (first.looksLikeValues(index)) {
            return (line.number() > 1 ? skipTo(line) + " and " : "") + WITHOUT_HEADINGS;
        }
        List<String> renames = first.cellsWithoutHeading(index)
                .mapToObj(cell -> CsvHeadings.placeName(cell) + " as name" + (cell + 1))
                .toList();
        return skipTo(line) + (renames.isEmpty() ? "" : " with rename=" + String.join(", ", renames));
    }

    /** Refuses a first line that is as wide as the table, if the next one looks like headings or units. */
    private void checkLineBelowHeadings(Line line) {
        int index = first.top + 1;
        while (line.isComment()
                && index < first.lines.size()
                && first.lines.get(index).isComment()) {
            index++;
        }
        if (index + 1 >= first.lines.size() || first.lines.get(index + 1).followsEmptyRow()) {
            return;
        }
        Line next = first.lines.get(index);
        // Such as a comment, "Orders, March" above two columns, or the names of groups of columns.
        boolean mayBeTitle = line.isComment() || next.followsEmptyRow() || (line.hasGap() && !next.hasGap());
        if (mayBeTitle && first.looksLikeHeadings(index)) {
            throw refusal("its headings may be on line " + line.number() + " or on line " + next.number() + ". Set "
                    + startAt(first.top) + ", or " + startAt(index) + ".");
        } else if (first.looksLikeUnits(index)) {
            throw refusal("line " + next.number()
                    + " looks like units or more headings, not like a row. Set skipLines=" + next.number() + " and "
                    + WITHOUT_HEADINGS + ". If it is a row, set " + startAt(first.top) + ".");
        }
    }

    private static String skipTo(Line line) {
        return "skipLines=" + (line.number() - 1);
    }

    private static String name(char delimiter) {
        return delimiter == '\t' ? "tab" : delimiter == ' ' ? "space" : "\"" + delimiter + "\"";
    }

    static BodyFault refusal(String problem) {
        return new BodyFault(ErrorCode.INVALID_ROW, problem);
    }

    /** {@link CsvRecords#NO_DELIMITER} for a file of one column. */
    public char delimiter() {
        return first.delimiter;
    }

    boolean hasQuoting() {
        return first.hasQuoting;
    }

    public boolean allowsMissingCells() {
        return options.allowsMissingCells();
    }

    public boolean isEmpty() {
        return first.lines.isEmpty();
    }

    /** Whether the first rows have only numbers or dates in a cell, apart from a word such as Total. */
    public boolean holdsNoText(int cell) {
        return first.hasNoTextBelow(first.top, cell);
    }

    /** How many lines were taken for a title, with the empty ones around it. */
    public long titleLines() {
        return first.top == 0 ? 0 : first.lines.get(first.top).number() - 1;
    }

    /** The records below the title, unless the file {@link #isEmpty is empty}. Once some consume the text, no others can be had. */
    public CsvRecords records(boolean consumes) {
        Line top = first.lines.get(first.top);
        return new CsvRecords(text, first.delimiter, first.hasQuoting, top.offset(), top.number(), consumes);
    }
}
