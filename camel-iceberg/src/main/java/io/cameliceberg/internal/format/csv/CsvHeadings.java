package io.cameliceberg.internal.format.csv;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.BodyFault;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.RowMemory;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The names of a file's cells, in their order. A cell with no heading has an empty name. */
public final class CsvHeadings {
    /** Unicode's spaces, and the byte order mark of a file that was saved with two. */
    private static final Pattern SPACE = Pattern.compile("[\\h\\v\\uFEFF]");

    private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(StandardCharsets.UTF_8);

    private final List<String> names;
    private final char delimiter;
    private final boolean hasQuoting;

    /** What stands above the record in a row's payload. */
    private final byte[] preamble;

    /** The line that a file would have if these headings came again. */
    private final byte[] line;

    private CsvHeadings(List<String> names, char delimiter, boolean hasQuoting, String line) {
        this.names = names;
        this.delimiter = delimiter;
        this.hasQuoting = hasQuoting;
        // A reader finds a usual delimiter between the headings.
        boolean isFound = delimiter == CsvRecords.NO_DELIMITER
                || (names.size() > 1 && CsvLayout.DELIMITERS.indexOf(delimiter) >= 0);
        this.preamble = ((isFound ? "" : "sep=" + delimiter + "\n") + join(names, delimiter) + "\n")
                .getBytes(StandardCharsets.UTF_8);
        this.line = line.getBytes(StandardCharsets.UTF_8);
    }

    /** For a file that has no headings of its own. */
    public static CsvHeadings named(List<String> names, CsvLayout layout) {
        return new CsvHeadings(names, layout.delimiter(), layout.hasQuoting(), join(names, layout.delimiter()));
    }

    /** Takes the current record for the headings. */
    public static CsvHeadings read(CsvText text, CsvRecords record, CsvLayout layout) {
        ReadLimits limits = text.limits;
        String place = "the headings on line " + record.line();
        if (record.checkText() >= 0) {
            throw text.notInCharset(place + " hold NUL bytes");
        } else if (record.flaw() != null) {
            throw record.refusal("heading " + (record.flawedCell() + 1));
        } else if (record.end() - record.start() > limits.maxRowBytes()) {
            throw new BodyFault(
                    ErrorCode.LIMIT_EXCEEDED,
                    place + " are larger than " + limits.maxRowBytes() + " bytes. Raise maxRowBytes.");
        } else if (record.filled() > CsvRecords.MAX_CELLS) {
            throw new BodyFault(
                    ErrorCode.LIMIT_EXCEEDED,
                    place + " are more than " + CsvRecords.MAX_CELLS + ". Check that the file has line breaks.");
        }
        List<String> names = new ArrayList<>();
        for (int cell = 0; cell < record.filled(); cell++) {
            names.add(trim(record.text(cell)));
        }
        return new CsvHeadings(
                names, layout.delimiter(), layout.hasQuoting(), text.string(record.start(), record.end()));
    }

    private static String trim(String heading) {
        int from = 0;
        int to = heading.length();
        while (from < to && SPACE.matcher(heading).region(from, from + 1).matches()) {
            from++;
        }
        while (from < to && SPACE.matcher(heading).region(to - 1, to).matches()) {
            to--;
        }
        return heading.substring(from, to);
    }

    private static String join(List<String> names, char delimiter) {
        String special = CsvLayout.DELIMITERS + "\"\r\n" + delimiter;
        return names.stream()
                .map(name -> name.chars().anyMatch(c -> special.indexOf(c) >= 0) ? quoted(name) : name)
                .collect(Collectors.joining(String.valueOf(delimiter)));
    }

    private static String quoted(String text) {
        return '"' + text.replace("\"", "\"\"") + '"';
    }

    public List<String> names() {
        return names;
    }

    /** A cell as an error names it. */
    public String describe(int cell) {
        boolean hasHeading = cell < names.size() && !names.get(cell).isEmpty();
        return "cell " + (cell + 1) + (hasHeading ? ", under " + Excerpts.of(names.get(cell)) + "," : "");
    }

    /** Whether a record is these headings again, as in files that were put end to end. */
    public boolean areRepeatedBy(byte[] bytes, int from, int to) {
        int extra = to - from - line.length;
        return (extra == 0 || Arrays.equals(bytes, from, from + Math.max(0, extra), BYTE_ORDER_MARK, 0, 3))
                && Arrays.equals(bytes, from + extra, to, line, 0, line.length);
    }

    /** A CSV text of its own, in UTF-8: these headings, and one record as the file has it. */
    public byte[] above(byte[] bytes, int from, int to) {
        byte[] csv = Arrays.copyOf(preamble, preamble.length + to - from + 1);
        System.arraycopy(bytes, from, csv, preamble.length, to - from);
        csv[csv.length - 1] = '\n';
        return csv;
    }

    /** Changes the cells of a dead letter. */
    @FunctionalInterface
    public interface CellFilter {
        /** Null to leave the cell out, with its heading. */
        @Nullable
        String filter(String heading, String cell) throws IOException;
    }

    /**
     * Filters what {@link #above} has made. Returns null if that changes nothing, or if the record does not match these
     * headings, so that there is no telling which cell is which.
     */
    public byte @Nullable [] filter(byte[] csv, CellFilter filter) throws IOException {
        CsvText text =
                new CsvText(new ByteArrayInputStream(csv), StandardCharsets.UTF_8, ReadLimits.HIGHEST, new RowMemory());
        CsvRecords record = new CsvRecords(text, delimiter, hasQuoting, preamble.length, 1, false);
        if (!record.next()
                || record.flaw() != null
                || record.cells() < names.size()
                || record.filled() > names.size()) {
            return null;
        }
        List<String> keptNames = new ArrayList<>();
        StringJoiner keptCells = new StringJoiner(String.valueOf(delimiter));
        boolean hasChanged = false;
        for (int cell = 0; cell < names.size(); cell++) {
            String kept = filter.filter(names.get(cell), record.text(cell));
            hasChanged |= !record.text(cell).equals(kept);
            if (kept != null) {
                keptNames.add(names.get(cell));
                keptCells.add(record.isQuoted(cell) || kept.startsWith("\"") ? quoted(kept) : kept);
            }
        }
        byte[] cells = keptCells.toString().getBytes(StandardCharsets.UTF_8);
        return hasChanged ? new CsvHeadings(keptNames, delimiter, true, "").above(cells, 0, cells.length) : null;
    }

    /** About the bytes that the headings add to a row. */
    public int size() {
        return preamble.length;
    }
}
