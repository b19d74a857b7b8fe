package io.cameliceberg.internal.scan;

import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.iceberg.expressions.And;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.expressions.Or;
import org.apache.iceberg.expressions.UnboundPredicate;

/**
 * A pruning expression lets a scan skip files or row groups. Where one of its predicates could skip a matching row,
 * these methods weaken it, so that more is read and the exact filter decides.
 */
public final class Pruning {
    public static final BoundFilter NO_FILTER =
            new BoundFilter(Expressions.alwaysTrue(), Expressions.alwaysTrue(), Set.of());

    private Pruning() {}

    /** Replaces the predicates that are not trusted, and anything under a {@code not}, with true. */
    public static Expression only(Expression pruning, Predicate<UnboundPredicate<?>> trusted) {
        return weakened(pruning, check -> trusted.test(check) ? check : Expressions.alwaysTrue());
    }

    /**
     * Replaces each {@code startsWith} with a range, because Iceberg's residual of a prefix fails on a null partition.
     */
    public static Expression withoutPrefixes(Expression pruning) {
        return weakened(pruning, check -> switch (check.op()) {
            case STARTS_WITH ->
                range(check.ref().name(), check.literal().value().toString());
            case NOT_STARTS_WITH -> Expressions.alwaysTrue();
            default -> check;
        });
    }

    private static Expression range(String column, String prefix) {
        Expression from = Expressions.greaterThanOrEqual(column, prefix);
        int last = prefix.length() - 1;
        if (last < 0 || prefix.charAt(last) + 1 >= Character.MIN_SURROGATE) {
            return from;
        }
        String end = prefix.substring(0, last) + (char) (prefix.charAt(last) + 1);
        return Expressions.and(from, Expressions.lessThan(column, end));
    }

    static Expression weakened(Expression pruning, Function<UnboundPredicate<?>, Expression> weaker) {
        if (pruning instanceof And and) {
            return Expressions.and(weakened(and.left(), weaker), weakened(and.right(), weaker));
        } else if (pruning instanceof Or or) {
            return Expressions.or(weakened(or.left(), weaker), weakened(or.right(), weaker));
        } else if (pruning instanceof UnboundPredicate<?> check) {
            return weaker.apply(check);
        }
        return pruning.op() == Expression.Operation.FALSE ? pruning : Expressions.alwaysTrue();
    }

    public static boolean isFinite(UnboundPredicate<?> check) {
        List<? extends Literal<?>> literals = check.literals();
        return literals == null
                || literals.stream()
                        .noneMatch(literal ->
                                literal.value() instanceof Number number && Double.isInfinite(number.doubleValue()));
    }
}
