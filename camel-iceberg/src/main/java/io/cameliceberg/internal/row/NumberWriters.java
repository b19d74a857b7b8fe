package io.cameliceberg.internal.row;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.cameliceberg.internal.column.BytesColumn;
import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.column.NumberColumn;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.csv.CsvColumn;
import io.cameliceberg.internal.row.FieldWriter.NumberColumnWriter;
import io.cameliceberg.internal.schema.ScalarTypes;
import java.math.BigDecimal;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DecimalUtil;
import org.jspecify.annotations.Nullable;

/** The value rules of boolean, integer, floating-point and decimal columns. */
final class NumberWriters {
    private NumberWriters() {}

    /** Takes {@code true} and {@code false}, and that text in any letter case. */
    static final class BooleanWriter extends NumberColumnWriter {
        BooleanWriter(Placement placement) {
            super(placement);
        }

        @Override
        boolean write(Tokens row, int value, int repetition) {
            Kind kind = row.kind(value);
            if (kind != Kind.BOOLEAN && !(kind == Kind.TEXT && isBoolean(row, value))) {
                return false;
            }
            column.add(repetition, row.length(value) == "true".length() ? 1 : 0);
            return true;
        }

        static boolean isBoolean(Tokens row, int text) {
            return spells(row, text, "true") || spells(row, text, "false");
        }

        private static boolean spells(Tokens row, int text, String word) {
            boolean same = row.length(text) == word.length();
            byte[] bytes = row.bytes(text);
            int start = row.start(text);
            for (int i = 0; same && i < word.length(); i++) {
                same = (bytes[start + i] | 0x20) == word.charAt(i);
            }
            return same;
        }

        @Override
        void writeDefault(Object value, int repetition) {
            column.add(repetition, (Boolean) value ? 1 : 0);
        }
    }

    /** An int or a long. Takes a number, or text that spells one, if it fits exactly. */
    static final class IntegerWriter extends NumberColumnWriter {
        /** A double has every integer up to two to this power. */
        private static final int DOUBLE_BITS = 53;

        private final boolean narrow;

        IntegerWriter(Placement placement) {
            super(placement);
            this.narrow = field.type().typeId() == Type.TypeID.INTEGER;
        }

        @Override
        boolean write(Tokens row, int value, int repetition) {
            Kind kind = row.kind(value);
            long number = NumberParser.NO_INTEGER;
            if (kind == Kind.INTEGER) {
                number = NumberParser.shortInteger(row.bytes(value), row.start(value), row.length(value));
            } else if (kind == Kind.TEXT) {
                number = NumberParser.shortIntegerText(row.bytes(value), row.start(value), row.length(value));
            }
            if (number == NumberParser.NO_INTEGER) {
                if (!isLong(row, value)) {
                    return false;
                }
                number = context.numberParser.toLong();
            }
            if (narrow && number != (int) number) {
                return false;
            }
            if ((number + (1L << DOUBLE_BITS)) >>> (DOUBLE_BITS + 1) != 0 && !NumberWidth.isDouble(number)) {
                context.noteNumber(this, NumberWidth.INEXACT_LONG);
            }
            column.add(repetition, number);
            return true;
        }

        private boolean isLong(Tokens row, int value) {
            return context.numberParser.read(row, value) && context.numberParser.isLong() && !isCode(row, value);
        }

        @Override
        Type.@Nullable PrimitiveType widened(Tokens row, int value) {
            return narrow && isLong(row, value) ? Types.LongType.get() : null;
        }

        @Override
        String remedy(Tokens row, int value) {
            return numberRemedy(row, value);
        }
    }

    /** A float or a double. Takes a fraction to the nearest value, an integer only if it is exact, and no overflow. */
    static final class FloatingWriter extends NumberColumnWriter {
        private static final Map<String, Double> NOT_FINITE = Map.of(
                "NaN", Double.NaN,
                "Infinity", Double.POSITIVE_INFINITY,
                "+Infinity", Double.POSITIVE_INFINITY,
                "-Infinity", Double.NEGATIVE_INFINITY);
        /** As Python and R write them into CSV. */
        private static final Map<String, Double> NOT_FINITE_CELLS = Map.of(
                "nan", Double.NaN,
                "inf", Double.POSITIVE_INFINITY,
                "Inf", Double.POSITIVE_INFINITY,
                "-inf", Double.NEGATIVE_INFINITY,
                "-Inf", Double.NEGATIVE_INFINITY);

        private static final int SAFE_FLOAT_DIGITS = 6;
        private static final int SAFE_DOUBLE_DIGITS = 15;
        /** No double's shortest spelling has more. */
        private static final int MAX_DOUBLE_DIGITS = 17;
        /** No float's exact value has more significant digits. */
        private static final int MAX_FLOAT_DIGITS = 112;

        private final boolean narrow;
        private final NumberParser parser;

        FloatingWriter(Placement placement) {
            super(placement);
            this.narrow = field.type().typeId() == Type.TypeID.FLOAT;
            this.parser = context.numberParser;
        }

        @Override
        boolean write(Tokens row, int value, int repetition) {
            if (TextRules.isExact(row)
                    && (row.kind(value) == Kind.FRACTION || row.kind(value) == Kind.DECIMAL)
                    && parser.read(row, value)) {
                return writeExactly(row, value, repetition);
            }
            double number = narrow ? Double.NaN : shortNumber(row, value);
            if (Double.isNaN(number)) {
                return writeAny(row, value, repetition);
            }
            column.add(repetition, Double.doubleToRawLongBits(number));
            return true;
        }

        /** The fast paths: a short fraction, and a short number in a plainly spelled CSV cell. NaN for anything else. */
        private static double shortNumber(Tokens row, int value) {
            if (row.kind(value) == Kind.FRACTION) {
                return NumberParser.shortFraction(row.bytes(value), row.start(value), row.length(value));
            }
            CsvColumn cells = row.column(value);
            if (cells == null) {
                return Double.NaN;
            }
            byte[] text = row.bytes(value);
            int start = row.start(value);
            int length = row.length(value);
            double fraction = cells.numbers().isPlain() ? NumberParser.shortFraction(text, start, length) : Double.NaN;
            if (!Double.isNaN(fraction)) {
                // With a leading zero, such as 038.9, it may be a code.
                int first = text[start] == '-' ? start + 1 : start;
                return text[first] == '0' && text[first + 1] != '.' ? Double.NaN : fraction;
            } else if (length > SAFE_DOUBLE_DIGITS) {
                return Double.NaN;
            }
            long whole = NumberParser.shortIntegerText(text, start, length);
            return whole == NumberParser.NO_INTEGER ? Double.NaN : (double) whole;
        }

        /** NaN or an infinity, if the value spells one. */
        static @Nullable Double notFinite(Tokens row, int value) {
            boolean word = (row.kind(value) == Kind.TEXT || row.kind(value) == Kind.FRACTION) && row.length(value) < 10;
            if (!word) {
                return null;
            }
            String text = row.text(value);
            return row.isCell(value) && !NOT_FINITE.containsKey(text)
                    ? NOT_FINITE_CELLS.get(text)
                    : NOT_FINITE.get(text);
        }

        private boolean writeAny(Tokens row, int value, int repetition) {
            double number;
            if (parser.read(row, value)) {
                number = narrow ? parser.toFloat() : parser.toDouble();
                if (!isCloseEnough(number, narrow, row.isCell(value))
                        || isCode(row, value)
                        || (narrow && mayWiden() && !isAsWritten((float) number))) {
                    return false;
                }
                if (!narrow && row.kind(value) == Kind.DECIMAL && !keepsDecimal(number)) {
                    // If the column must stay a double, the value is rounded like any fraction.
                    retypeFor(row, value);
                }
            } else {
                Double special = notFinite(row, value);
                if (special == null) {
                    return false;
                }
                number = special;
            }
            add(number, repetition);
            return true;
        }

        /** For a number from Parquet that the parser has read. A float is widened exactly, and nothing is rounded. */
        private boolean writeExactly(Tokens row, int value, int repetition) {
            boolean isFloat = textRules().sourceType(row) instanceof Types.FloatType;
            double number = isFloat ? parser.toFloat() : parser.toDouble();
            boolean isKept = row.kind(value) == Kind.DECIMAL
                    ? (narrow ? isAsWritten(parser.toFloat()) : keepsDecimal(number))
                    : (!narrow || (float) number == number);
            if (!isKept || !Double.isFinite(narrow ? (float) number : number)) {
                return false;
            }
            add(narrow ? parser.toFloat() : number, repetition);
            return true;
        }

        private void add(double number, int repetition) {
            column.add(repetition, narrow ? Float.floatToIntBits((float) number) : Double.doubleToLongBits(number));
        }

        /**
         * Whether the nearest float or double will do. It must be finite, and must keep an integer. In a CSV cell {@code 7.0}
         * is an integer too, since pandas writes a column of ids that way if it has gaps.
         */
        private boolean isCloseEnough(double nearest, boolean asFloat, boolean isCell) {
            if (!Double.isFinite(nearest) || !(isCell ? parser.isPlainWholeNumber() : parser.hasIntegerForm())) {
                return Double.isFinite(nearest);
            } else if (!asFloat) {
                return parser.isKeptBy(nearest);
            }
            return parser.precisionAt(0) <= SAFE_FLOAT_DIGITS
                    || (parser.hasIntegerForm() ? isParsed(new BigDecimal(nearest)) : isAsWritten((float) nearest));
        }

        private boolean keepsDecimal(double nearest) {
            int digits = parser.significantDigits();
            return digits <= SAFE_DOUBLE_DIGITS
                    || (digits <= MAX_DOUBLE_DIGITS
                            && nearest != 0
                            && isParsed(new BigDecimal(NumberOutput.toString(nearest, true))));
        }

        private boolean isParsed(BigDecimal number) {
            return number.compareTo(parser.toDecimal()) == 0;
        }

        /** Whether the float is the parsed number exactly, or prints as it. */
        private boolean isAsWritten(float nearest) {
            int digits = parser.significantDigits();
            if (nearest == 0 || digits > MAX_FLOAT_DIGITS) {
                return digits == 0;
            }
            return (digits <= SAFE_FLOAT_DIGITS && Math.abs(nearest) >= Float.MIN_NORMAL)
                    || isParsed(new BigDecimal(NumberOutput.toString(nearest, true)))
                    || isParsed(new BigDecimal(nearest));
        }

        @Override
        Type.@Nullable PrimitiveType widened(Tokens row, int value) {
            return narrow
                            && parser.read(row, value)
                            && !isCode(row, value)
                            && isCloseEnough(parser.toDouble(), false, row.isCell(value))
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

    /** Takes a number, or text that spells one, if it fits exactly. */
    static final class DecimalWriter extends FieldWriter {
        private final Column column;
        private final int precision;
        private final int scale;
        private final byte[] fixed;
        private final NumberParser parser;

        DecimalWriter(Placement placement) {
            super(placement);
            Types.DecimalType type = (Types.DecimalType) field.type();
            this.column = placement.leaves()[0];
            this.precision = type.precision();
            this.scale = type.scale();
            this.fixed = new byte[TypeUtil.decimalRequiredBytes(precision)];
            this.parser = context.numberParser;
        }

        @Override
        boolean write(Tokens row, int value, int repetition) {
            if (!fits(row, value, precision)) {
                return false;
            }
            // Only a source's schema retypes a decimal, so plain JSON is spared this.
            if (row.origin() != null) {
                context.noteNumber(this, parser.width());
            }
            if (column instanceof NumberColumn numbers) {
                numbers.add(repetition, parser.unscaledLong(scale));
            } else if (parser.precisionAt(scale) <= NumberParser.LONG_DIGITS) {
                putUnscaled(parser.unscaledLong(scale), fixed);
                ((BytesColumn) column).add(repetition, fixed, 0, fixed.length);
            } else {
                writeDefault(parser.toDecimal(), repetition);
            }
            return true;
        }

        /** Fills the array with the number in big-endian two's complement, as a wide decimal is stored. */
        static void putUnscaled(long unscaled, byte[] fixed) {
            for (int at = fixed.length - 1; at >= 0; at--, unscaled >>= Byte.SIZE) {
                fixed[at] = (byte) unscaled;
            }
        }

        private boolean fits(Tokens row, int value, int digits) {
            return parser.read(row, value)
                    && parser.fitsScale(scale)
                    && parser.precisionAt(scale) <= digits
                    && !isCode(row, value);
        }

        @Override
        void writeDefault(Object value, int repetition) {
            BigDecimal scaled = ((BigDecimal) value).setScale(scale);
            if (column instanceof NumberColumn numbers) {
                numbers.add(repetition, scaled.unscaledValue().longValueExact());
            } else {
                byte[] bytes = DecimalUtil.toReusedFixLengthBytes(precision, scale, scaled, fixed);
                ((BytesColumn) column).add(repetition, bytes, 0, bytes.length);
            }
        }

        @Override
        Type.@Nullable PrimitiveType widened(Tokens row, int value) {
            return fits(row, value, ScalarTypes.MAX_PRECISION)
                    ? Types.DecimalType.of((int) parser.precisionAt(scale), scale)
                    : null;
        }

        @Override
        String remedy(Tokens row, int value) {
            return numberRemedy(row, value);
        }
    }
}
