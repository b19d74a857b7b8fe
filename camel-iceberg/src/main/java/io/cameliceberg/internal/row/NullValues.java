package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Applies {@code nullValues} and {@code skipEmptyRows}. This comes before inference, routing and writing. */
public final class NullValues {
    private final byte[][] spellings;
    private final boolean skipsEmptyRows;

    public NullValues(ValueOptions options) {
        this.spellings = options.nullValues().stream()
                .map(text -> text.getBytes(StandardCharsets.UTF_8))
                .toArray(byte[][]::new);
        this.skipsEmptyRows = options.skipsEmptyRows();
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
