package io.cameliceberg.internal.row;

import io.cameliceberg.internal.column.BytesColumn;
import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.column.NumberColumn;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.schema.ScalarTypes;
import java.math.BigDecimal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DecimalUtil;
import org.jspecify.annotations.Nullable;

/** Takes a number, or text that spells one, if it fits exactly. */
final class DecimalWriter extends FieldWriter {
    private final Column column;
    private final int precision;
    private final int scale;
    private final byte[] fixed;
    private final NumberParser numeral;

    DecimalWriter(Site site) {
        super(site);
        Types.DecimalType type = (Types.DecimalType) field.type();
        this.column = site.leaves()[0];
        this.precision = type.precision();
        this.scale = type.scale();
        this.fixed = new byte[TypeUtil.decimalRequiredBytes(precision)];
        this.numeral = state.numeral;
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        if (!fits(row, value, precision)) {
            return false;
        }
        if (column instanceof NumberColumn numbers) {
            numbers.add(repetition, numeral.unscaledLong(scale));
        } else if (numeral.precisionAt(scale) <= NumberParser.LONG_DIGITS) {
            long unscaled = numeral.unscaledLong(scale);
            for (int at = fixed.length - 1; at >= 0; at--, unscaled >>= Byte.SIZE) {
                fixed[at] = (byte) unscaled;
            }
            ((BytesColumn) column).add(repetition, fixed, 0, fixed.length);
        } else {
            writeDefault(numeral.toDecimal(), repetition);
        }
        return true;
    }

    private boolean fits(Tokens row, int value, int digits) {
        return numeral.read(row, value)
                && numeral.fitsScale(scale)
                && numeral.precisionAt(scale) <= digits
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
                ? Types.DecimalType.of((int) numeral.precisionAt(scale), scale)
                : null;
    }

    @Override
    String remedy(Tokens row, int value) {
        return numberRemedy(row, value);
    }
}
