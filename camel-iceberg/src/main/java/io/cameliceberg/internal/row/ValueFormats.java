package io.cameliceberg.internal.row;

import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The options that say how text and numbers are read, as the user wrote them. Unlike {@link ValueOptions} they can be
 * stored, so that a later reader converts a value as a retype did.
 *
 * @param epochDigits see {@link TimeFormats}
 */
public record ValueFormats(
        @Nullable String timeZone,
        @Nullable Integer epochDigits,
        @Nullable String dateFormat,
        @Nullable String timestampFormat,
        @Nullable String decimalSeparator,
        @Nullable String groupingSeparator,
        List<String> nullValues) {
    public static final ValueFormats DEFAULTS = new ValueFormats(null, null, null, null, null, null, List.of());

    /** The rules under which a value either fits as a whole or is refused. */
    public ValueOptions strict() {
        TimeFormats times = new TimeFormats(
                timeZone == null ? null : ZoneId.of(timeZone),
                epochDigits,
                dateFormat == null ? null : TimeFormats.pattern("dateFormat", dateFormat, false),
                timestampFormat == null ? null : TimeFormats.pattern("timestampFormat", timestampFormat, true));
        NumberFormat numbers = NumberFormat.of(decimalSeparator, groupingSeparator);
        return new ValueOptions(ValueOptions.Unknown.REJECT, false, false, times, numbers, nullValues, false);
    }
}
