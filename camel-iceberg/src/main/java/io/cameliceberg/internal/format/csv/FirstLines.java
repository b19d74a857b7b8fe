package io.cameliceberg.internal.format.csv;

import io.cameliceberg.internal.format.BodyOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The first lines of a file as one delimiter splits them: how well it fits, and which lines are then a title.
 * {@link CsvLayout} compares these. Empty rows are left out.
 */
final class FirstLines {
    private static final int MAX_LINES = 1000;
    private static final int MAX_FLAWED_LINES = 20;

    /** More lines than these above an empty row are rows, not a title. Lines that start with {@code #} do not count. */
    private static final int MAX_TITLE_LINES = 20;

    // Headings are told from values by this corner of the file.
    private static final int SAMPLE_LINES = 100;
    private static final int SAMPLE_CELLS = 32;
    private static final int LONGEST_SAMPLE = 40;

    /** A shorter run of numbers such as 1, 2, 3 may well be a row. */
    private static final int FEWEST_NUMBERED_COLUMNS = 5;

    private static final Pattern WHOLE = Pattern.compile("\\d{1,4}");
    private static final Pattern FRACTION = Pattern.compile("-?\\d*[.,]\\d.*");
    private static final Pattern YEAR = Pattern.compile("(19|20)\\d\\d");
    private static final Pattern DATE = Pattern.compile("\\d{1,4}[-./]\\d{1,2}[-./]\\d{1,4}([ T].*)?");
    private static final Pattern NUMBER = Pattern.compile("[+-]?(\\.?\\d[\\d.,]*([eE][+-]?\\d+)?|[Ii]nf(inity)?)");

    /** What programs and people write for a missing value. It is no sign of headings or units. */
    private static final Pattern MISSING = Pattern.compile("(?i)|#?n/?a|n\\.a\\.|null|none|nan|\\\\N|[-.?]+");

    /** What starts a line of totals. */
    static final Pattern TOTAL = Pattern.compile("(?i)((grand |sub)?tota(l|ls|le|al)|sum|summe|gesamt(summe)?):?");

    private enum Look {
        EMPTY,
        TEXT,
        /** Apart from other numbers, since years are usual headings of columns of numbers. */
        YEAR,
        DATE,
        NUMBER
    }

    /**
     * A record, as {@link CsvRecords} describes it.
     *
     * @param hasLoneQuote whether a cell outside quotes has an odd number of them, as if it were half of a cell in quotes
     * @param sample its first cells
     */
    record Line(
            long number,
            int offset,
            int cells,
            int filled,
            boolean isFlawed,
            boolean hasLoneQuote,
            boolean isComment,
            boolean followsEmptyRow,
            List<String> sample) {
        /** Delimiters at the end of a line mean nothing, so it may fit several widths. */
        boolean fits(int width) {
            return !isFlawed && filled <= width && width <= cells;
        }

        boolean hasGap() {
            return sample.contains("");
        }

        private boolean isTotal(int cell) {
            return cell < sample.size() && TOTAL.matcher(sample.get(cell)).matches();
        }

        private String text(int cell) {
            return cell < sample.size() ? sample.get(cell) : "";
        }

        private Look look(int cell) {
            String text = text(cell);
            if (MISSING.matcher(text).matches()) {
                return Look.EMPTY;
            } else if (YEAR.matcher(text).matches()) {
                return Look.YEAR;
            } else if (DATE.matcher(text).matches()) {
                return Look.DATE;
            }
            return NUMBER.matcher(text).matches() ? Look.NUMBER : Look.TEXT;
        }
    }

    final char delimiter;
    final boolean hasQuoting;
    final List<Line> lines = new ArrayList<>();

    /** The index of the first line below the title. */
    final int top;

    /** The commonest width above 1, or 1 if no line is split. */
    final int width;

    /** The share of the lines that have that width. */
    final double fit;

    /** Whether some cell starts and ends with a quote that is no part of the quoting. */
    boolean hasCellInQuotes;

    /** How many cells {@code columns} names, or 0 if the file has headings. */
    private final int names;

    private final boolean allowsMissingCells;
    private final List<String> nullValues;

    FirstLines(CsvText text, long firstLine, char delimiter, boolean hasQuoting, BodyOptions.Csv options)
            throws IOException {
        this.delimiter = delimiter;
        this.hasQuoting = hasQuoting;
        this.names = options.hasHeader() ? 0 : options.columns().size();
        this.allowsMissingCells = options.allowsMissingCells();
        this.nullValues = options.spellings().nullValues();
        read(text, new CsvRecords(text, delimiter, hasQuoting, 0, firstLine, false));
        this.top = options.skipLines() == null ? findEndOfTitle() : 0;

        List<Line> counted = withoutComments(lines);
        int commonest = 1;
        long most = 0;
        for (int candidate : candidateWidths()) {
            long fitting = count(counted, line -> line.fits(candidate));
            if (fitting > most) {
                commonest = candidate;
                most = fitting;
            }
        }
        this.width = commonest;
        this.fit = most == 0 ? 0 : (double) most / counted.size();
    }

    private void read(CsvText text, CsvRecords records) throws IOException {
        boolean followsEmptyRow = false;
        int flawed = 0;
        while (lines.size() < MAX_LINES && flawed < MAX_FLAWED_LINES && records.next()) {
            boolean isFlawed = records.flaw() != null;
            boolean isSampled = !isFlawed && lines.size() < SAMPLE_LINES;
            if (names > 0 ? !records.isEmpty() : records.filled() > 0) {
                lines.add(new Line(
                        records.line(),
                        records.start(),
                        records.cells(),
                        records.filled(),
                        isFlawed,
                        isSampled && hasLoneQuote(text, records),
                        text.at(records.start()) == '#',
                        followsEmptyRow,
                        isSampled ? sample(records) : List.of()));
                hasCellInQuotes |= !hasQuoting && hasCellInQuotes(text, records);
            }
            followsEmptyRow = records.filled() == 0;
            flawed += isFlawed ? 1 : 0;
            if (records.end() >= CsvText.FIRST_BYTES && !lines.isEmpty()) {
                return;
            } else if (records.end() >= CsvText.FIRST_BYTES) {
                throw CsvLayout.refusal("its first " + (CsvText.FIRST_BYTES >> 20) + " MiB are empty rows.");
            }
        }
    }

    private List<String> sample(CsvRecords records) {
        return IntStream.range(0, Math.min(records.filled(), SAMPLE_CELLS))
                .mapToObj(cell -> records.length(cell) > LONGEST_SAMPLE ? "..." : records.text(cell))
                .map(cell -> nullValues.contains(cell) ? "" : cell)
                .toList();
    }

    private static boolean hasLoneQuote(CsvText text, CsvRecords records) {
        return IntStream.range(0, Math.min(records.filled(), CsvRecords.MAX_CELLS))
                .anyMatch(cell -> !records.isQuoted(cell)
                        && text.count('"', records.start(cell), records.start(cell) + records.length(cell)) % 2 == 1);
    }

    private static boolean hasCellInQuotes(CsvText text, CsvRecords records) {
        return IntStream.range(0, Math.min(records.filled(), CsvRecords.MAX_CELLS))
                .anyMatch(cell -> records.length(cell) > 1
                        && text.at(records.start(cell)) == '"'
                        && text.at(records.start(cell) + records.length(cell) - 1) == '"');
    }

    private int[] candidateWidths() {
        IntStream widths = names > 0
                ? IntStream.of(names)
                : from(top).stream().flatMapToInt(line -> IntStream.of(line.filled(), line.cells()));
        return widths.filter(each -> each > 1).distinct().toArray();
    }

    /** A title is one or more lines above an empty row, all narrower than the line below that row. */
    private int findEndOfTitle() {
        int mostFilled = 0;
        int mostCells = 0;
        int titleLines = 0;
        for (int i = 0; i < lines.size() && titleLines <= MAX_TITLE_LINES; i++) {
            Line line = lines.get(i);
            if (i > 0 && line.followsEmptyRow() && endsTitle(i, mostFilled, mostCells)) {
                return i;
            }
            mostFilled = Math.max(mostFilled, line.filled());
            mostCells = Math.max(mostCells, line.cells());
            titleLines += line.isComment() ? 0 : 1;
        }
        return 0;
    }

    private boolean endsTitle(int index, int titleFilled, int titleCells) {
        Line next = lines.get(index);
        if (names > 0) {
            // Without headings, a line that is padded with delimiters cannot be told from a row with empty cells.
            // Nor can any line, if rows may lack cells.
            return !allowsMissingCells && titleCells < names && next.cells() >= names;
        }
        return titleFilled < next.filled()
                && !isNarrow(index)
                && most(from(index), line -> line.cells() >= next.filled())
                && (titleFilled == 1
                        || most(from(index), line -> line.filled() > titleFilled || line.cells() > titleCells));
    }

    /** Whether a line is narrower than most rows below it. */
    boolean isNarrow(int index) {
        Line first = lines.get(index);
        List<Line> rows = withoutComments(from(index + 1));
        if (names > 0) {
            return first.cells() < names && most(rows, row -> row.cells() >= names);
        } else if (most(rows, row -> !row.isFlawed() && row.filled() > first.filled())) {
            return true;
        }
        if (first.filled() == 1 && hasTableBelowSingleCells(index)) {
            return true;
        }
        // The rows may end in empty cells. Their headings, on the next line, do not.
        int next = rows.isEmpty() ? 0 : rows.get(0).filled();
        return next > (first.filled() == 1 ? 1 : first.cells())
                && most(rows, row -> !row.isFlawed() && row.cells() >= next);
    }

    /** Whether lines of one cell are followed by headings and their rows, however few those are. */
    private boolean hasTableBelowSingleCells(int index) {
        int next = index;
        while (next < lines.size() && lines.get(next).filled() == 1) {
            next++;
        }
        return next < lines.size() && looksLikeHeadings(next) && most(from(next), line -> line.filled() > 1);
    }

    /**
     * Whether it may be the file's delimiter although another fits a share of the lines that is as large or larger. A few rows
     * with a cell too many must not hand a file to the commas in its text or its numbers.
     */
    boolean competesWith(FirstLines best) {
        if (fit == 0 || isNarrow(top)) {
            return false;
        }
        List<Line> counted = withoutComments(lines);
        double wideEnough = (double) count(counted, line -> !line.isFlawed() && line.cells() >= width) / counted.size();
        return fit == best.fit || (best.delimiter == ',' && fit > 0.5 && wideEnough >= best.fit);
    }

    /** Whether this is a delimiter of the file at all, and not just a character of its text. */
    boolean splitsMostLines() {
        List<Line> counted = withoutComments(from(top));
        long split = count(counted, line -> line.cells() > 1);
        if (split == 0) {
            return false;
        } else if (2 * split > counted.size() || names > 0) {
            return 2 * split > counted.size() || names > 1;
        }
        // In a short file, the lines of a title or a footer may be the greater part.
        Line first = lines.get(top);
        if (first.cells() == 1) {
            return hasTableBelowSingleCells(top);
        }
        return allowsMissingCells
                || 2 * split == counted.size()
                || (top + 1 < lines.size() && lines.get(top + 1).fits(first.filled()));
    }

    /** Whether a line has text above a column of numbers or dates, and no value like those below it. */
    boolean looksLikeHeadings(int index) {
        return anyCell(index, this::standsOut) && !anyCell(index, this::blendsIn);
    }

    /** Whether a line has a number or date like those below it, and nothing that a heading would be known by. */
    boolean looksLikeValues(int index) {
        return anyCell(index, this::blendsIn) && !anyCell(index, this::standsOut) && !numbersItsColumns(index);
    }

    /** Whether the numbers of a line count up, as in {@code team,0,1,2,3,4}, and the rows below have fractions there. */
    private boolean numbersItsColumns(int index) {
        Line line = lines.get(index);
        int[] cells = IntStream.range(0, line.sample().size())
                .filter(cell -> blendsIn(line.look(cell), below(index, cell)))
                .toArray();
        if (cells.length < FEWEST_NUMBERED_COLUMNS
                || !WHOLE.matcher(line.text(cells[0])).matches()) {
            return false;
        }
        int start = Integer.parseInt(line.text(cells[0]));
        List<Line> rows = from(index + 1).stream().limit(SAMPLE_LINES - 1).toList();
        return IntStream.range(0, cells.length)
                .allMatch(i -> line.text(cells[i]).equals(String.valueOf(start + i))
                        && most(
                                rows,
                                row -> FRACTION.matcher(row.text(cells[i])).matches()));
    }

    /** The first cells that are empty in a line of headings, but not in all rows below it. */
    IntStream cellsWithoutHeading(int index) {
        List<String> headings = lines.get(index).sample();
        return IntStream.range(0, headings.size())
                .filter(cell ->
                        headings.get(cell).isEmpty() && !below(index, cell).isEmpty());
    }

    /** Whether a line has a word above numbers or dates, as {@code kg}, in a file that has two such columns, and nothing else. */
    boolean looksLikeUnits(int index) {
        return lines.size() > index + 2
                && looksLikeHeadings(index)
                && !anyCell(index, (cell, below) -> cell != Look.EMPTY && !standsOut(cell, below))
                && IntStream.range(0, Math.min(width, SAMPLE_CELLS))
                                .filter(cell -> hasNoTextBelow(index, cell))
                                .count()
                        > 1;
    }

    /** Whether a column has numbers or dates below a line, and nothing else. */
    boolean hasNoTextBelow(int index, int cell) {
        return standsOut(Look.TEXT, below(index, cell));
    }

    private boolean anyCell(int index, BiPredicate<Look, List<Look>> test) {
        Line line = lines.get(index);
        return IntStream.range(0, line.sample().size())
                .anyMatch(cell -> test.test(line.look(cell), below(index, cell)));
    }

    private List<Look> below(int index, int cell) {
        return from(index + 1).stream()
                .limit(SAMPLE_LINES)
                .filter(line -> !line.isTotal(cell))
                .map(line -> line.look(cell))
                .filter(look -> look != Look.EMPTY)
                .toList();
    }

    private boolean standsOut(Look cell, List<Look> below) {
        return cell == Look.TEXT && !below.isEmpty() && !below.contains(Look.TEXT);
    }

    private boolean blendsIn(Look cell, List<Look> below) {
        if (cell == Look.EMPTY || cell == Look.TEXT) {
            return false;
        }
        return below.isEmpty()
                ? cell != Look.YEAR
                : most(below, look -> look == cell || (cell == Look.NUMBER && look == Look.YEAR));
    }

    List<Line> from(int index) {
        return lines.subList(index, lines.size());
    }

    /** Without the comments at the start, unless there is nothing else. */
    private static List<Line> withoutComments(List<Line> lines) {
        List<Line> rest = lines.stream().dropWhile(Line::isComment).toList();
        return rest.isEmpty() ? lines : rest;
    }

    private static <T> long count(List<T> items, Predicate<T> test) {
        return items.stream().filter(test).count();
    }

    static <T> boolean most(List<T> items, Predicate<T> test) {
        return 2 * count(items, test) > items.size();
    }
}
