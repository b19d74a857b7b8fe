package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies {@code nullValues} and {@code skipEmptyRows}. This comes before inference, routing and writing. */
public final class NullValues {
    /** What programs and people write into a cell that has no value. */
    private static final Set<String> MARKERS = Set.of(
            "na", "n/a", "n.a.", "#n/a", "<na>", "null", "(null)", "none", "nil", "nat", "\\n", "-", "--", ".", "?");

    private static final int LONGEST_MARKER = 6;

    private final byte[][] spellings;
    private final boolean skipsEmptyRows;

    public NullValues(ValueOptions options) {
        this.spellings = options.nullValues().stream()
                .map(text -> text.getBytes(StandardCharsets.UTF_8))
                .toArray(byte[][]::new);
        this.skipsEmptyRows = options.skipsEmptyRows();
    }

    /** The text of a CSV cell that looks as if it stood for null, such as {@code NA}. Null for any other value. */
    static @Nullable String markerIn(Tokens row, int value) {
        String text = row.isCell(value) && row.length(value) <= LONGEST_MARKER ? row.text(value) : "";
        return MARKERS.contains(text.toLowerCase(Locale.ROOT)) ? text : null;
    }

    /** The option as it would be with one more text, for a message. */
    static String optionWith(String marker, ValueOptions options) {
        return Stream.concat(Stream.of(marker), options.nullValues().stream())
                .collect(Collectors.joining(",", "nullValues=", ""));
    }

    public boolean changesRows() {
        return spellings.length > 0 || skipsEmptyRows;
    }

    /** Turns the text that stands for null into null, and tells whether the row is kept. */
    public boolean apply(Tokens row) {
        if (spellings.length > 0) {
            replaceIn(row, Tokens.ROOT);
        }
        return !(skipsEmptyRows && row.isBlank(Tokens.ROOT));
    }

    private void replaceIn(Tokens row, int container) {
        int nameTokens = row.kind(container) == Kind.OBJECT ? 1 : 0;
        for (int child = container + 1; child < row.next(container); child = row.next(child + nameTokens)) {
            int value = child + nameTokens;
            if (row.kind(value).isContainer()) {
                replaceIn(row, value);
            } else if (row.kind(value) == Kind.TEXT && standsForNull(row, value)) {
                row.setNull(value);
            }
        }
    }

    private boolean standsForNull(Tokens row, int text) {
        int start = row.start(text);
        for (byte[] spelling : spellings) {
            if (Arrays.equals(spelling, 0, spelling.length, row.bytes(text), start, start + row.length(text))) {
                return true;
            }
        }
        return false;
    }
}
