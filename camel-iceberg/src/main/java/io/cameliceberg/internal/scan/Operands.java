package io.cameliceberg.internal.scan;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.row.SingleValues;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.syntax.Condition;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * Gives a filter's literals and headers the types of their columns. One that a column cannot hold is refused, since
 * rounding it would move the filter's edge.
 *
 * @param cannot the start of a message
 */
record Operands(String cannot, Map<String, ?> headers, ValueOptions options) {
    /** In Iceberg's internal form. For {@code in}, a header that is a collection gives each of its elements. */
    List<Object> of(Condition.Check check, Type.PrimitiveType type) {
        SingleValues column = new SingleValues(type, options);
        List<Object> values = new ArrayList<>();
        for (Condition.Operand operand : check.operands()) {
            Object given = given(operand);
            Collection<?> several = elements(given);
            if (several != null && check.operation() != Operation.IN) {
                throw mismatch(check, type, operand, "a collection. Compare with 'in'");
            }
            for (Object value : several == null ? Collections.singleton(given) : several) {
                Object stored = value == null ? null : column.stored(value);
                if (stored == null) {
                    throw mismatch(check, type, operand, shown(value) + ". " + remedy(type));
                }
                values.add(stored);
            }
        }
        return values;
    }

    IcebergException refusal(@Nullable String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, cannot + reason + ".");
    }

    private Object given(Condition.Operand operand) {
        if (!(operand instanceof Condition.Parameter parameter)) {
            return ((Condition.Literal) operand).value();
        }
        Object value = headers.get(parameter.header());
        if (value == null) {
            throw refusal("the message has no header " + parameter.header() + ". Set it before this endpoint");
        }
        return value;
    }

    private static @Nullable Collection<?> elements(Object value) {
        if (value instanceof long[] numbers) {
            return Arrays.stream(numbers).boxed().toList();
        } else if (value instanceof int[] numbers) {
            return Arrays.stream(numbers).boxed().toList();
        } else if (value instanceof Object[] array) {
            return Arrays.asList(array);
        }
        return value instanceof Collection<?> collection ? collection : null;
    }

    private IcebergException mismatch(Condition.Check check, Type type, Condition.Operand operand, String problem) {
        String start = check.column() + " is " + type + ", but ";
        return operand instanceof Condition.Parameter parameter
                ? new IcebergException(
                        ErrorCode.TYPE_MISMATCH,
                        cannot + start + "the header " + parameter.header() + " holds " + problem + ".")
                : refusal(start + "the value is " + problem);
    }

    private static String shown(@Nullable Object value) {
        if (value instanceof byte[] bytes) {
            return bytes.length + " bytes";
        }
        String text = Excerpts.of(String.valueOf(value));
        return value instanceof CharSequence ? '"' + text + '"' : text;
    }

    private static String remedy(Type type) {
        return switch (type.typeId()) {
            case TIMESTAMP, TIMESTAMP_NANO ->
                "Write it as 2026-03-01T00:00:00Z, or set timeZone, timestampFormat or epochUnit";
            case DATE -> "Write it as 2026-03-01, or set dateFormat";
            default -> "Give a value that the column can hold";
        };
    }
}
