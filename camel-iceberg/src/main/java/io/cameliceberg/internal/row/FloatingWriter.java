package io.cameliceberg.internal.row;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.math.BigDecimal;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** A float or a double. Takes a fraction to the nearest value, an integer only if it is exact, and no overflow. */
final class FloatingWriter extends NumberColumnWriter {
    private static final Map<String, Double> NOT_FINITE = Map.of(
            "NaN", Double.NaN,
            "Infinity", Double.POSITIVE_INFINITY,
            "+Infinity", Double.POSITIVE_INFINITY,
            "-Infinity", Double.NEGATIVE_INFINITY);
    private static final int SAFE_FLOAT_DIGITS = 6;
    private static final int SAFE_DOUBLE_DIGITS = 15;
    /** No float's exact value has more significant digits. */
    private static final int MOST_FLOAT_DIGITS = 112;

    private final boolean narrow;
    private final NumberParser numeral;

    FloatingWriter(Site site) {
        super(site);
        this.narrow = field.type().typeId() == Type.TypeID.FLOAT;
        this.numeral = state.numeral;
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        double number = !narrow && row.kind(value) == Kind.FRACTION
                ? ShortNumbers.fraction(row.bytes(value), row.start(value), row.length(value))
                : Double.NaN;
        if (Double.isNaN(number)) {
            return writeAny(row, value, repetition);
        }
        column.add(repetition, Double.doubleToRawLongBits(number));
        return true;
    }

    private boolean writeAny(Tokens row, int value, int repetition) {
        double number;
        if (numeral.read(row, value)) {
            number = narrow ? numeral.toFloat() : numeral.toDouble();
            if (!stands(number, narrow)
                    || isCode(row, value)
                    || (narrow && mayWiden() && !isAsWritten((float) number))) {
                return false;
            }
        } else {
            boolean word = (row.kind(value) == Kind.TEXT || row.kind(value) == Kind.FRACTION) && row.length(value) < 10;
            Double special = word ? NOT_FINITE.get(row.text(value)) : null;
            if (special == null) {
                return false;
            }
            number = special;
        }
        add(number, repetition);
        return true;
    }

    private void add(double number, int repetition) {
        column.add(repetition, narrow ? Float.floatToIntBits((float) number) : Double.doubleToLongBits(number));
    }

    /** Whether the nearest value may stand for the numeral. */
    private boolean stands(double nearest, boolean asFloat) {
        return Double.isFinite(nearest)
                && (!numeral.hasIntegerForm()
                        || numeral.precisionAt(0) <= (asFloat ? SAFE_FLOAT_DIGITS : SAFE_DOUBLE_DIGITS)
                        || new BigDecimal(nearest).compareTo(numeral.toDecimal()) == 0);
    }

    /** Whether the float is the numeral exactly, or prints as it. */
    private boolean isAsWritten(float nearest) {
        int digits = numeral.significantDigits();
        if (nearest == 0 || digits > MOST_FLOAT_DIGITS) {
            return digits == 0;
        }
        return (digits <= SAFE_FLOAT_DIGITS && Math.abs(nearest) >= Float.MIN_NORMAL)
                || new BigDecimal(NumberOutput.toString(nearest, true)).compareTo(numeral.toDecimal()) == 0
                || new BigDecimal(nearest).compareTo(numeral.toDecimal()) == 0;
    }

    @Override
    Type.@Nullable PrimitiveType widened(Tokens row, int value) {
        return narrow && numeral.read(row, value) && !isCode(row, value) && stands(numeral.toDouble(), false)
                ? Types.DoubleType.get()
                : null;
    }

    @Override
    void writeDefault(Object value, int repetition) {
        add(((Number) value).doubleValue(), repetition);
    }

    @Override
    String remedy(Tokens row, int value) {
        return numberRemedy(row, value);
    }
}
