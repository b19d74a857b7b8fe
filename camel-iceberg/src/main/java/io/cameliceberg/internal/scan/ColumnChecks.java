package io.cameliceberg.internal.scan;

import static org.apache.iceberg.expressions.Expressions.alwaysFalse;
import static org.apache.iceberg.expressions.Expressions.alwaysTrue;
import static org.apache.iceberg.expressions.Expressions.and;
import static org.apache.iceberg.expressions.Expressions.isNaN;
import static org.apache.iceberg.expressions.Expressions.isNull;
import static org.apache.iceberg.expressions.Expressions.notNaN;
import static org.apache.iceberg.expressions.Expressions.notNull;
import static org.apache.iceberg.expressions.Expressions.or;

import io.cameliceberg.internal.format.Excerpts;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.NaNUtil;

/**
 * Spells out SQL's checks of one column. Iceberg takes null for the least value and -0.0 for less than 0.0, and leaves
 * NaN out of its bounds. Here, as in Spark and PostgreSQL, null satisfies no comparison, the zeros are equal, and NaN
 * equals itself and is above every number.
 */
record ColumnChecks(String name, Type type) {
    Expression of(Operation operation, List<Object> values) {
        return switch (operation) {
            case IS_NULL -> isNull(name);
            case NOT_NULL -> notNull(name);
            case IS_NAN -> isNaN(name);
            case NOT_NAN -> present(notNaN(name));
            case EQ, IN -> among(values);
            case NOT_EQ, NOT_IN -> notAmong(values);
            case STARTS_WITH, NOT_STARTS_WITH -> like(operation, (String) values.get(0));
            default -> ordered(operation, values.get(0));
        };
    }

    private Expression among(List<Object> values) {
        Expression nan = values.stream().anyMatch(NaNUtil::isNaN) ? isNaN(name) : alwaysFalse();
        List<Literal<?>> literals = literals(values);
        return literals.isEmpty() ? nan : or(nan, Expressions.predicate(Operation.IN, name, literals));
    }

    private Expression notAmong(List<Object> values) {
        if (values.isEmpty()) {
            return alwaysTrue();
        }
        Expression nan = values.stream().anyMatch(NaNUtil::isNaN) ? notNaN(name) : alwaysTrue();
        List<Literal<?>> literals = literals(values);
        return present(literals.isEmpty() ? nan : and(nan, Expressions.predicate(Operation.NOT_IN, name, literals)));
    }

    private Expression ordered(Operation operation, Object value) {
        if (NaNUtil.isNaN(value)) {
            return switch (operation) {
                case LT -> present(notNaN(name));
                case LT_EQ -> notNull(name);
                case GT_EQ -> isNaN(name);
                default -> alwaysFalse();
            };
        }
        boolean fromBelow = operation == Operation.LT || operation == Operation.GT_EQ;
        Object edge = isZero(value) ? zero(fromBelow) : value;
        Expression comparison = Expressions.predicate(operation, name, literal(edge));
        if (operation == Operation.LT || operation == Operation.LT_EQ) {
            return present(comparison);
        }
        return isFloating() ? or(comparison, isNaN(name)) : comparison;
    }

    private Expression like(Operation operation, String pattern) {
        boolean open = pattern.endsWith("%") && !pattern.endsWith("\\%");
        String fixed = open ? pattern.substring(0, pattern.length() - 1) : pattern;
        if (fixed.replace("\\%", "").contains("%")) {
            throw new IllegalArgumentException("'like' takes % only at the end, but the pattern is \""
                    + Excerpts.of(pattern) + "\". Write \\% for a percent sign");
        }
        String text = fixed.replace("\\%", "%");
        if (operation == Operation.STARTS_WITH) {
            return open ? present(Expressions.startsWith(name, text)) : among(List.of(text));
        }
        return open ? present(Expressions.notStartsWith(name, text)) : notAmong(List.of(text));
    }

    private Expression present(Expression check) {
        return and(notNull(name), check);
    }

    private List<Literal<?>> literals(List<Object> values) {
        return values.stream()
                .filter(value -> !NaNUtil.isNaN(value))
                .flatMap(value -> isZero(value) ? Stream.of(zero(true), zero(false)) : Stream.of(value))
                .<Literal<?>>map(this::literal)
                .toList();
    }

    /** Iceberg takes a plain long for microseconds. */
    private Literal<?> literal(Object value) {
        return type.typeId() == Type.TypeID.TIMESTAMP_NANO ? Expressions.nanos((Long) value) : Expressions.lit(value);
    }

    private boolean isFloating() {
        return type.typeId() == Type.TypeID.FLOAT || type.typeId() == Type.TypeID.DOUBLE;
    }

    private boolean isZero(Object value) {
        return isFloating() && ((Number) value).doubleValue() == 0;
    }

    /** A double will do for a float column too. */
    private static Object zero(boolean negative) {
        return negative ? -0.0 : 0.0;
    }
}
