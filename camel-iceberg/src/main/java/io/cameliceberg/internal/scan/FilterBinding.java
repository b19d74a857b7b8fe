package io.cameliceberg.internal.scan;

import static org.apache.iceberg.expressions.Expressions.alwaysFalse;
import static org.apache.iceberg.expressions.Expressions.alwaysTrue;
import static org.apache.iceberg.expressions.Expressions.and;
import static org.apache.iceberg.expressions.Expressions.isNaN;
import static org.apache.iceberg.expressions.Expressions.isNull;
import static org.apache.iceberg.expressions.Expressions.notNaN;
import static org.apache.iceberg.expressions.Expressions.notNull;
import static org.apache.iceberg.expressions.Expressions.or;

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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.NaNUtil;
import org.jspecify.annotations.Nullable;

/**
 * Turns a parsed filter into Iceberg's expressions. SQL has three truth values and Iceberg two, so each {@code not} is
 * pushed down to the comparisons, where "unknown" can safely become false.
 */
final class FilterBinding {
    private record Forms(Expression exact, Expression pruning) {}

    private final Schema schema;
    private final Operands operands;
    private final boolean caseSensitive;
    private final Set<Integer> fieldIds = new HashSet<>();

    FilterBinding(Schema schema, Operands operands, boolean caseSensitive) {
        this.schema = schema;
        this.operands = operands;
        this.caseSensitive = caseSensitive;
    }

    BoundFilter bind(Condition condition) {
        Forms forms = bind(condition, false);
        return new BoundFilter(forms.exact(), forms.pruning(), Set.copyOf(fieldIds));
    }

    private Forms bind(Condition condition, boolean negated) {
        if (condition instanceof Condition.All all) {
            return join(all.parts(), negated, !negated);
        } else if (condition instanceof Condition.Any any) {
            return join(any.parts(), negated, negated);
        } else if (condition instanceof Condition.Not not) {
            return bind(not.inner(), !negated);
        }
        Condition.Check check = (Condition.Check) condition;
        try {
            return check(check, negated);
        } catch (IllegalArgumentException refused) {
            throw operands.refusal(refused.getMessage());
        }
    }

    /** Builds a balanced tree, because Iceberg's visitors recurse and a filter may have thousands of parts. */
    private Forms join(List<Condition> parts, boolean negated, boolean all) {
        if (parts.isEmpty()) {
            Expression constant = all ? Expressions.alwaysTrue() : Expressions.alwaysFalse();
            return new Forms(constant, constant);
        }
        if (parts.size() == 1) {
            return bind(parts.get(0), negated);
        }
        Forms left = join(parts.subList(0, parts.size() / 2), negated, all);
        Forms right = join(parts.subList(parts.size() / 2, parts.size()), negated, all);
        BinaryOperator<Expression> both = all ? Expressions::and : Expressions::or;
        return new Forms(both.apply(left.exact(), right.exact()), both.apply(left.pruning(), right.pruning()));
    }

    private Forms check(Condition.Check check, boolean negated) {
        Types.NestedField field = check.column().resolve(schema, caseSensitive);
        fieldIds.add(field.fieldId());
        Type type = field.type();
        if (!applies(check.operation(), type.typeId())) {
            String kind = type.isNestedType() ? "a struct, list or map" : type.toString();
            throw new IllegalArgumentException(check.column() + " is " + kind + ", and " + needs(check.operation()));
        }
        List<Object> values = check.operands().isEmpty() ? List.of() : operands.of(check, type.asPrimitiveType());
        Operation operation = negated ? check.operation().negate() : check.operation();
        Expression exact = new ColumnChecks(schema.findColumnName(field.fieldId()), type).of(operation, values);
        boolean misordered = type.typeId() == Type.TypeID.UUID && !values.isEmpty();
        return new Forms(exact, misordered ? Expressions.alwaysTrue() : exact);
    }

    private static boolean applies(Operation operation, Type.TypeID type) {
        boolean comparable = switch (type) {
            case STRUCT, LIST, MAP, VARIANT, GEOMETRY, GEOGRAPHY, UNKNOWN -> false;
            default -> true;
        };
        return switch (operation) {
            case IS_NULL -> true;
            case IS_NAN -> type == Type.TypeID.FLOAT || type == Type.TypeID.DOUBLE;
            case STARTS_WITH -> type == Type.TypeID.STRING;
            case EQ, NOT_EQ, IN -> comparable;
            default -> comparable && type != Type.TypeID.UUID;
        };
    }

    private static String needs(Operation operation) {
        return switch (operation) {
            case IS_NAN -> "'is nan' needs a float or a double";
            case STARTS_WITH -> "'like' needs a string";
            case EQ, NOT_EQ, IN -> "can only be tested with 'is null'";
            default -> "has no order";
        };
    }

    /**
     * Converts a filter's literals and headers to the types of their columns. A value that the column cannot hold is
     * refused, because rounding it would change which rows match.
     *
     * @param cannot the start of an error message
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
                            cannot + start + "the header " + parameter.header() + " holds " + problem
                                    + ". Change the header, or the column that filter compares it with.")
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

    /**
     * Expresses SQL's comparisons of one column in Iceberg's terms. Iceberg takes null for the least value and -0.0 for
     * less than 0.0, and leaves NaN out of its bounds. Here, as in Spark and PostgreSQL, null satisfies no comparison,
     * the zeros are equal, and NaN equals itself and is above every number.
     */
    private record ColumnChecks(String name, Type type) {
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
            return present(
                    literals.isEmpty() ? nan : and(nan, Expressions.predicate(Operation.NOT_IN, name, literals)));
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
            return type.typeId() == Type.TypeID.TIMESTAMP_NANO
                    ? Expressions.nanos((Long) value)
                    : Expressions.lit(value);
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
}
