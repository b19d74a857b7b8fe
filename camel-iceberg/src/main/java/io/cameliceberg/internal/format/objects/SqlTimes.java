package io.cameliceberg.internal.format.objects;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalTime;
import java.util.Locale;

/** SQL's {@code TIME}, which may lie outside a day: PostgreSQL has 24:00, and MySQL runs from -838:59:59 up. */
public final class SqlTimes {
    private SqlTimes() {}

    /** A {@link LocalTime} if there is one, else text in the same form: {@code [-]HH:MM:SS[.fraction]}. */
    public static Object of(Duration sinceMidnight) {
        if (!sinceMidnight.isNegative() && sinceMidnight.toDays() == 0) {
            return LocalTime.MIDNIGHT.plus(sinceMidnight);
        }
        Duration time = sinceMidnight.abs();
        String fraction =
                BigDecimal.valueOf(time.toNanosPart(), 9).stripTrailingZeros().toPlainString();
        return String.format(
                Locale.ROOT,
                "%s%02d:%02d:%02d%s",
                sinceMidnight.isNegative() ? "-" : "",
                time.toHours(),
                time.toMinutesPart(),
                time.toSecondsPart(),
                fraction.substring(1));
    }
}
