package io.cameliceberg.internal.format.registry;

import io.cameliceberg.internal.format.WriterSchema;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Builds Iceberg types for the Avro, Protobuf and JSON Schema converters. One instance serves one row type, and stops
 * its recursive definitions from unfolding without end.
 */
public final class ColumnTypes {
    static final Type STRING = Types.StringType.get();
    /** Leaves the type to the values. */
    public static final Type OPEN = Types.UnknownType.get();

    private static final int MAX_PRECISION = 38;
    /** For a decimal with no scale, or with more digits than Iceberg has. Its column then follows its values. */
    public static final Types.DecimalType ANY_DECIMAL = Types.DecimalType.of(MAX_PRECISION, 9);

    private static final int DEEPEST = 100;
    /** Types that each name the next one twice unfold to exponentially many fields. */
    private static final int MAX_UNFOLDED = 20_000;

    private final Set<Object> enclosing = Collections.newSetFromMap(new IdentityHashMap<>());
    private int unfolded;

    /** The type of a definition, or a string for its JSON where it recurs: a table's schema is a finite tree. */
    Type unfold(Object definition, Supplier<Type> type) {
        if (++unfolded > MAX_UNFOLDED || enclosing.size() >= DEEPEST || !enclosing.add(definition)) {
            return STRING;
        }
        Type result = type.get();
        enclosing.remove(definition);
        return result;
    }

    /** Parquet has no empty struct, so a string keeps whether one was there. */
    public static Type struct(Map<String, Type> fields) {
        return fields.isEmpty()
                ? STRING
                : Types.StructType.of(fields.entrySet().stream()
                        .map(field -> Types.NestedField.optional(0, field.getKey(), field.getValue()))
                        .toList());
    }

    public static Type list(Type element) {
        return Types.ListType.ofOptional(0, element);
    }

    public static Type map(Type key, Type value) {
        return Types.MapType.ofOptional(0, 1, key, value);
    }

    /** @param precision zero if it is not known */
    public static Type decimal(int precision, int scale) {
        if (precision > MAX_PRECISION || scale > MAX_PRECISION) {
            return ANY_DECIMAL;
        }
        int digits = precision <= 0 || scale < 0 ? MAX_PRECISION : Math.max(precision, scale);
        return Types.DecimalType.of(digits, Math.max(scale, 0));
    }

    static WriterSchema ofRow(Type type) {
        return new WriterSchema(type.isStructType() ? type.asStructType() : Types.StructType.of());
    }
}
