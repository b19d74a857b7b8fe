package io.cameliceberg.internal.parquet;

import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;

/**
 * Iceberg's transforms, with the results that its specification gives. Before 1970 its Java puts the last tick of a
 * period's first second, such as {@code 1969-12-31T00:00:00.999999Z}, in the period before, where most filters miss it.
 * Every engine finds that row where the specification puts it.
 */
public final class PartitionTransforms {
    private static final Set<String> PERIODS = Set.of("year", "month", "day", "hour");

    private PartitionTransforms() {}

    /** For values in Iceberg's internal form. */
    public static Function<Object, Object> bind(Transform<?, ?> transform, Type type) {
        @SuppressWarnings("unchecked")
        Function<Object, Object> iceberg = ((Transform<Object, Object>) transform).bind(type);
        if (!isPeriodOfTimestamp(transform, type)) {
            return iceberg;
        }
        long second = type.typeId() == Type.TypeID.TIMESTAMP ? 1_000_000 : 1_000_000_000;
        return value -> iceberg.apply(
                value instanceof Long time && Math.floorMod(time, second) == second - 1 ? (Object) (time - 1) : value);
    }

    public static boolean isPeriodOfTimestamp(Transform<?, ?> transform, Type type) {
        return (type.typeId() == Type.TypeID.TIMESTAMP || type.typeId() == Type.TypeID.TIMESTAMP_NANO)
                && PERIODS.contains(transform.toString());
    }
}
