package io.cameliceberg.internal.scan;

import static org.apache.iceberg.expressions.Expressions.alwaysTrue;
import static org.apache.iceberg.expressions.Expressions.and;
import static org.apache.iceberg.expressions.Expressions.or;

import java.util.List;
import java.util.LongSummaryStatistics;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.UnboundPredicate;
import org.apache.iceberg.types.Type;

/**
 * Keeps a scan from skipping a file whose manifest entry misstates its values. Iceberg's Java does that in two ways.
 *
 * <ul>
 *   <li>Before 1970, it puts the last tick of a period's first second in the period before. So under {@code day(ts)},
 *       {@code 1969-12-31T00:00:00.999999Z} may be in the partition of 30 December.
 *   <li>For a file that is added to a table, it copies the bounds from the footer in the file's type. So a file in
 *       milliseconds seems to be from January 1970, and one in nanoseconds from the far future. The size of a
 *       timestamp shows its unit, but that of a decimal does not show its scale.
 * </ul>
 */
public final class FilePruning {
    /** Just past the year 9999. */
    private static final long MOST_SECONDS = 260_000_000_000L;

    /** The year 2286 in microseconds, and April 1970 in nanoseconds. */
    private static final long LEAST_NANOS = 10_000_000_000_000_000L;

    private static final long SECONDS_PER_DAY = 86_400;
    private static final long MICROS = 1_000_000;
    private static final long NANOS = 1_000_000_000;

    private final String column;
    private final long perSecond;

    private FilePruning(String column, long perSecond) {
        this.column = column;
        this.perSecond = perSecond;
    }

    /** A filter for a scan, which keeps every file that may hold a match of the given one. */
    public static Expression widen(Expression pruning, Table table, Schema schema) {
        return Pruning.weakened(pruning, check -> {
            Type type = schema.findType(check.ref().name());
            if (perSecond(type) == 0) {
                return trustsBounds(table, type) ? check : alwaysTrue();
            }
            return new FilePruning(check.ref().name(), perSecond(type)).widen(check, hasAddedFiles(table));
        });
    }

    /** False where the bounds of an added file may be in another unit, scale or width, and nothing shows it. */
    public static boolean trustsBounds(Table table, Type type) {
        return switch (type.typeId()) {
            case TIME, DECIMAL, FLOAT, DOUBLE -> !hasAddedFiles(table);
            default -> true;
        };
    }

    /** Tools that import existing files, such as {@code add_files}, set a name mapping on the table. */
    private static boolean hasAddedFiles(Table table) {
        return table.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING);
    }

    /** Whether a bound of a column may be in another unit than the column's. */
    public static boolean isAmbiguous(Type type, Object bound) {
        long perSecond = perSecond(type);
        if (perSecond == 0) {
            return false;
        }
        long size = Math.abs((Long) bound);
        return size <= MOST_SECONDS * (perSecond / 1000) || (perSecond == MICROS && size >= LEAST_NANOS);
    }

    /** The ticks in a second; zero if the type is no timestamp. */
    private static long perSecond(Type type) {
        return switch (type.typeId()) {
            case TIMESTAMP -> MICROS;
            case TIMESTAMP_NANO -> NANOS;
            default -> 0;
        };
    }

    private Expression widen(UnboundPredicate<?> check, boolean hasAddedFiles) {
        boolean hasStart = List.of(Operation.GT, Operation.GT_EQ, Operation.EQ, Operation.IN)
                .contains(check.op());
        boolean hasEnd = List.of(Operation.LT, Operation.LT_EQ, Operation.EQ, Operation.IN)
                .contains(check.op());
        if (!hasStart && !hasEnd) {
            return check;
        }
        LongSummaryStatistics values = check.literals().stream()
                .mapToLong(literal -> (Long) literal.value())
                .summaryStatistics();
        long from = hasStart ? values.getMin() : Long.MIN_VALUE;
        long to = hasEnd ? values.getMax() : Long.MAX_VALUE;
        // For the other checks, Iceberg itself looks in both partitions.
        Expression wide =
                !hasEnd && from < 0 ? between(Math.max(from, Long.MIN_VALUE + perSecond) - perSecond, to) : check;
        return hasAddedFiles ? or(wide, inOtherUnits(from, to)) : wide;
    }

    /**
     * Matches the same range in other units. Each part is limited to the values that are plausible in its unit, or it
     * would match every file of the table.
     */
    private Expression inOtherUnits(long from, long to) {
        Expression any = coarser(from, to, SECONDS_PER_DAY * perSecond);
        for (long factor = 1000; factor < perSecond; factor *= 1000) {
            any = or(any, coarser(from, to, factor));
        }
        if (perSecond == MICROS) {
            Expression large = or(between(LEAST_NANOS, Long.MAX_VALUE), between(Long.MIN_VALUE, -LEAST_NANOS));
            any = or(any, and(large, between(nanos(from, 0), nanos(to, 999))));
        }
        return any;
    }

    /** For a unit that is {@code factor} times as long as that of the column. */
    private Expression coarser(long from, long to, long factor) {
        long most = (long) ((double) MOST_SECONDS * perSecond / factor);
        return between(Math.max(Math.floorDiv(from, factor), -most), Math.min(Math.floorDiv(to, factor), most));
    }

    private static long nanos(long micros, int more) {
        if (micros >= Long.MAX_VALUE / 1000) {
            return Long.MAX_VALUE;
        }
        return micros <= Long.MIN_VALUE / 1000 ? Long.MIN_VALUE : micros * 1000 + more;
    }

    private Expression between(long from, long to) {
        return and(
                from == Long.MIN_VALUE ? alwaysTrue() : compare(Operation.GT_EQ, from),
                to == Long.MAX_VALUE ? alwaysTrue() : compare(Operation.LT_EQ, to));
    }

    private Expression compare(Operation operation, long value) {
        return Expressions.predicate(
                operation, column, perSecond == NANOS ? Expressions.nanos(value) : Expressions.lit(value));
    }
}
