package io.cameliceberg.internal.camel.options;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the text of one option: a duration, a size, a choice or a map. Every refusal names the option. */
public final class OptionValues {
    private static final Pattern DURATION_PART = Pattern.compile("(\\d{1,9})(ms|s|m|h|d)");
    private static final Pattern DURATION = Pattern.compile("(" + DURATION_PART + "){1,5}");
    private static final Map<String, Long> MILLIS =
            Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
    private static final Pattern SIZE = Pattern.compile("(\\d{1,15}) ?(|b|kib|mib|gib)");
    private static final Map<String, Integer> SHIFTS = Map.of("", 0, "b", 0, "kib", 10, "mib", 20, "gib", 30);

    private OptionValues() {}

    public static IcebergException invalid(String message) {
        return new IcebergException(ErrorCode.INVALID_OPTION, message);
    }

    public static IcebergException invalid(String option, String wanted, @Nullable Object value) {
        return invalid(option + " must be " + wanted + ", but is '" + value + "'.");
    }

    /** An empty option counts as not set, since that is what a property placeholder with no value gives. */
    public static @Nullable String orNull(@Nullable String text) {
        return text == null || text.isEmpty() ? null : text;
    }

    public static boolean hasExpression(String text) {
        return text.contains("${") || text.contains("$simple{");
    }

    /** Zero if the option is empty. Any other number needs its unit: a window of 7 is not meant as milliseconds. */
    public static Duration duration(String option, @Nullable String text) {
        String value = text == null ? "" : text.strip().toLowerCase(Locale.ROOT);
        if (value.isEmpty() || value.equals("0")) {
            return Duration.ZERO;
        }
        if (!DURATION.matcher(value).matches()) {
            throw invalid(option, "a duration such as 500ms, 30s, 24h or 7d", text);
        }
        return Duration.ofMillis(DURATION_PART
                .matcher(value)
                .results()
                .mapToLong(part -> Long.parseLong(part.group(1)) * MILLIS.getOrDefault(part.group(2), 0L))
                .sum());
    }

    public static long size(String option, String text, long least, long most) {
        Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            throw invalid(option, "a size such as 1048576, 64KiB, 32MiB or 1GiB", text);
        }
        long count = Long.parseLong(size.group(1));
        int shift = SHIFTS.getOrDefault(size.group(2), 0);
        if (count > most >> shift || count << shift < least) {
            throw invalid(
                    option,
                    count > most >> shift ? "at most " + most + " bytes" : "at least " + least + " bytes",
                    text);
        }
        return count << shift;
    }

    public static int between(String option, int value, int least, int most) {
        if (value < least || value > most) {
            throw invalid(
                    option, most == Integer.MAX_VALUE ? "at least " + least : "from " + least + " to " + most, value);
        }
        return value;
    }

    /** The constant for a value that the option's {@code @UriParam} lists. Letter case and underscores do not count. */
    public static <E extends Enum<E>> E choice(String option, String text, Class<E> type) {
        List<String> choices = List.of(OptionTable.get(option).param().enums().split(",", -1));
        String given = text.strip();
        if (choices.stream().noneMatch(given::equalsIgnoreCase)) {
            throw invalid(option, (choices.size() == 1 ? "" : "one of ") + String.join(", ", choices), text);
        }
        return Arrays.stream(type.getEnumConstants())
                .filter(constant -> constant.name().replace("_", "").equalsIgnoreCase(given.replace("_", "")))
                .findAny()
                .orElseThrow(() -> new IllegalStateException(type + " has no constant for " + option + "=" + given));
    }

    /** Null if the option is not set. */
    static <E extends Enum<E>> @Nullable E choiceOrNull(String option, @Nullable String text, Class<E> type) {
        return text == null || text.isEmpty() ? null : choice(option, text, type);
    }

    /** The entries of a {@code prefix.*} option. */
    public static Map<String, String> entries(String option, Map<String, Object> entries) {
        Map<String, String> text = new LinkedHashMap<>();
        entries.forEach((name, value) -> {
            if (name.isEmpty() || value == null) {
                throw invalid(option + "." + name + " needs a name and a value.");
            }
            text.put(name, value.toString());
        });
        return Collections.unmodifiableMap(text);
    }
}
