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
import java.util.Set;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The names of a file's cells, in their order. A cell with no heading has an empty name.
 *
 * <p>A cell whose heading is empty or repeats an earlier one also has a <i>place name</i>, such as {@code column1}. If
 * {@code rename} or {@code exclude} uses that, it is the cell's heading from then on, also in dead letters.
 */
public final class CsvHeadings {
    /** Unicode's spaces, and the byte order mark of a file that was saved with two. */
    private static final Pattern SPACE = Pattern.compile("[\\h\\v\\uFEFF]");

    private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(StandardCharsets.UTF_8);

    private static final int MAX_LISTED_PLACES = 30;

    private final List<String> names;
    private final char delimiter;
    private final boolean hasQuoting;
    private final boolean allowsMissingCells;

    /** By cell, the place names that no option uses. */
    private final SortedMap<Integer, String> unusedPlaces = new TreeMap<>();

    /** What stands above the record in a row's payload. */
    private final byte[] preamble;

    /** The line that a file would have if these headings came again. */
    private final byte[] line;

    private CsvHeadings(List<String> names, CsvLayout layout, String line) {
        this.names = names;
        this.delimiter = layout.delimiter();
        this.hasQuoting = layout.hasQuoting();
        this.allowsMissingCells = layout.allowsMissingCells();
        this.preamble = preamble(names, delimiter).getBytes(StandardCharsets.UTF_8);
        this.line = line.getBytes(StandardCharsets.UTF_8);
    }

    private static String preamble(List<String> names, char delimiter) {
        // A reader finds a usual delimiter between the headings.
        boolean isFound = delimiter == CsvRecords.NO_DELIMITER
                || (names.size() > 1 && CsvLayout.DELIMITERS.indexOf(delimiter) >= 0);
        return (isFound ? "" : "sep=" + delimiter + "\n") + join(names, delimiter) + "\n";
    }

    /** For a file that has no headings of its own. */
    public static CsvHeadings named(List<String> names, CsvLayout layout) {
        return new CsvHeadings(names, layout, join(names, layout.delimiter()));
    }

    /**
     * Takes the current record for the headings.
     *
     * @param isUsed whether an option uses a place name
     */
    public static CsvHeadings read(CsvText text, CsvRecords record, CsvLayout layout, Predicate<String> isUsed) {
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
        SortedMap<Integer, String> places = placeNames(names);
        places.forEach((cell, name) -> names.set(cell, isUsed.test(name) ? name : names.get(cell)));
        places.values().removeIf(isUsed);
        CsvHeadings headings = new CsvHeadings(names, layout, text.string(record.start(), record.end()));
        headings.unusedPlaces.putAll(places);
        return headings;
    }

    /** By cell. A cell has none if a real heading has that name. */
    private static SortedMap<Integer, String> placeNames(List<String> names) {
        SortedMap<Integer, String> places = new TreeMap<>();
        Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (int cell = 0; cell < names.size(); cell++) {
            if (names.get(cell).isEmpty() || !seen.add(names.get(cell))) {
                places.put(cell, placeName(cell));
            }
        }
        places.values().removeIf(seen::contains);
        return places;
    }

    static String placeName(int cell) {
        return "column" + (cell + 1);
    }

    /** What to do about a cell whose heading is empty or repeats an earlier one. */
    public String cureFor(int cell) {
        String place = unusedPlaces.get(cell);
        if (place == null) {
            return "Give it a heading of its own. Or pass over the headings with skipLines, set "
                    + CsvLayout.WITHOUT_HEADINGS + ".";
        }
        String others = unusedPlaces.values().stream()
                .filter(other -> !other.equals(place))
                .limit(MAX_LISTED_PLACES)
                .collect(Collectors.joining(", "));
        return "Name it by its place, as in rename=" + place + " as name, or leave it out with exclude=" + place + "."
                + (others.isEmpty() ? "" : " Others with no heading of their own include " + others + ".");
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
                || (record.cells() < names.size() && !allowsMissingCells)
                || record.filled() > names.size()) {
            return null;
        }
        // A replay finds a cell with no heading by its place, so the cells around it are then only emptied.
        boolean keepsPlaces = unusedPlaces.keySet().stream().anyMatch(record::hasText);
        List<String> keptNames = new ArrayList<>();
        StringJoiner keptCells = new StringJoiner(String.valueOf(delimiter));
        boolean hasChanged = false;
        for (int cell = 0; cell < names.size(); cell++) {
            boolean isMissing = cell >= record.cells();
            String written = isMissing ? "" : record.text(cell);
            String kept = filter.filter(names.get(cell), written);
            hasChanged |= !written.equals(kept);
            if (kept != null) {
                keptNames.add(names.get(cell));
                keptCells.add(!isMissing && (record.isQuoted(cell) || kept.startsWith("\"")) ? quoted(kept) : kept);
            } else if (keepsPlaces) {
                keptNames.add(names.get(cell));
                keptCells.add("");
            }
        }
        return hasChanged ? (preamble(keptNames, delimiter) + keptCells + "\n").getBytes(StandardCharsets.UTF_8) : null;
    }

    /** About the bytes that the headings add to a row. */
    public int size() {
        return preamble.length;
    }
}
