package io.cameliceberg.internal.row;

import java.util.List;

/**
 * The options that decide what becomes of a value.
 *
 * @param widens whether a column may be widened for a value
 * @param nullValues text that stands for null, in any column
 */
public record ValueOptions(
        Unknown unknownFields,
        boolean rescuesMismatches,
        boolean widens,
        TimeFormats times,
        NumberFormat numbers,
        List<String> nullValues,
        boolean skipsEmptyRows) {

    /** What becomes of a field that has no column and gets none. */
    public enum Unknown {
        REJECT,
        IGNORE,
        RESCUE
    }

    /** These options, but with {@code _rescued} for every field and value that they would reject. */
    public ValueOptions rescuingAll() {
        Unknown unknown = unknownFields == Unknown.REJECT ? Unknown.RESCUE : unknownFields;
        return new ValueOptions(unknown, true, widens, times, numbers, nullValues, skipsEmptyRows);
    }

    public boolean rescues() {
        return rescuesMismatches || unknownFields == Unknown.RESCUE;
    }
}
