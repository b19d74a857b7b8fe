package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** An int or a long. Takes a number, or text that spells one, if it fits exactly. */
final class IntegerWriter extends NumberColumnWriter {
    private final boolean narrow;

    IntegerWriter(Site site) {
        super(site);
        this.narrow = field.type().typeId() == Type.TypeID.INTEGER;
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        long number = row.kind(value) == Kind.INTEGER
                ? ShortNumbers.integer(row.bytes(value), row.start(value), row.length(value))
                : ShortNumbers.NO_INTEGER;
        if (number == ShortNumbers.NO_INTEGER) {
            if (!isLong(row, value)) {
                return false;
            }
            number = state.numeral.toLong();
        }
        if (narrow && number != (int) number) {
            return false;
        }
        column.add(repetition, number);
        return true;
    }

    private boolean isLong(Tokens row, int value) {
        return state.numeral.read(row, value) && state.numeral.isLong() && !isCode(row, value);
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
