package io.cameliceberg.internal.format.registry;

import io.cameliceberg.internal.format.WriterSchema;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The column types of an Avro schema. Iceberg's own conversion refuses recursion and unions of several types. */
public final class AvroColumns {
    private final ColumnTypes types = new ColumnTypes();

    private AvroColumns() {}

    public static WriterSchema of(Schema schema) {
        return new WriterSchema(
                ColumnTypes.ofRow(new AvroColumns().type(schema)).columns(), schema);
    }

    /** Whether a union has several types beside null, and so a field for each. */
    static boolean isStruct(Schema union) {
        int branches = union.getTypes().size();
        return branches > 2 || (branches == 2 && !union.isNullable());
    }

    static String branchName(Schema union, Schema branch) {
        long namesakes = union.getTypes().stream()
                .filter(other -> other.getName().equalsIgnoreCase(branch.getName()))
                .count();
        return namesakes == 1 ? branch.getName() : branch.getFullName().replace('.', '_');
    }

    private Type type(Schema schema) {
        LogicalType logical = schema.getLogicalType();
        if (logical instanceof LogicalTypes.Decimal decimal) {
            return ColumnTypes.decimal(decimal.getPrecision(), decimal.getScale());
        }
        return switch (logical == null ? "" : logical.getName()) {
            case "big-decimal" -> ColumnTypes.ANY_DECIMAL;
            case "uuid" -> Types.UUIDType.get();
            case "date" -> Types.DateType.get();
            case "time-millis", "time-micros" -> Types.TimeType.get();
            case "timestamp-millis", "timestamp-micros", "timestamp-nanos" -> Types.TimestampType.withZone();
            case "local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos" ->
                Types.TimestampType.withoutZone();
            default -> plain(schema);
        };
    }

    private Type plain(Schema schema) {
        return switch (schema.getType()) {
            case RECORD -> types.unfold(schema, () -> record(schema));
            case ARRAY -> ColumnTypes.list(type(schema.getElementType()));
            case MAP -> ColumnTypes.map(ColumnTypes.STRING, type(schema.getValueType()));
            case UNION -> union(schema);
            case ENUM, STRING -> ColumnTypes.STRING;
            case FIXED -> Types.FixedType.ofLength(schema.getFixedSize());
            case BYTES -> Types.BinaryType.get();
            case INT -> Types.IntegerType.get();
            case LONG -> Types.LongType.get();
            case FLOAT -> Types.FloatType.get();
            case DOUBLE -> Types.DoubleType.get();
            case BOOLEAN -> Types.BooleanType.get();
            case NULL -> ColumnTypes.OPEN;
        };
    }

    private Type record(Schema schema) {
        Map<String, Type> fields = new LinkedHashMap<>();
        schema.getFields().forEach(field -> fields.put(field.name(), type(field.schema())));
        return ColumnTypes.struct(fields);
    }

    private Type union(Schema union) {
        Map<String, Type> branches = new LinkedHashMap<>();
        for (Schema branch : union.getTypes()) {
            if (branch.getType() != Schema.Type.NULL) {
                branches.put(branchName(union, branch), type(branch));
            }
        }
        return isStruct(union)
                ? ColumnTypes.struct(branches)
                : branches.values().stream().findFirst().orElse(ColumnTypes.OPEN);
    }
}
