package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.parquet.ParquetSettings.Leaf;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.MetricsUtil;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * A table's schema as Parquet stores it.
 *
 * @param leaves in the order of a {@code RowBlock}'s columns
 * @param leavesWithMetrics how many of them have metrics in a manifest
 * @param metrics the table's modes under the file's column names, by which the footer's metrics look them up
 */
record FileSchema(
        MessageType message,
        List<Leaf> leaves,
        int leavesWithMetrics,
        MetricsConfig metrics,
        Map<String, String> footerProperties) {

    static FileSchema of(Schema schema, SortOrder order, ParquetSettings settings) {
        Schema stored = new Schema(storedFields(schema.columns(), settings));
        if (stored.columns().isEmpty()) {
            throw settings.refusal("it has no column that can hold a value");
        }
        MessageType message = ParquetSchemaUtil.convert(stored, "table");
        MetricsConfig tableModes = MetricsConfig.from(settings.properties, schema, order);
        Map<String, String> modes = new HashMap<>();
        modes.put(TableProperties.DEFAULT_WRITE_METRICS_MODE, "none");
        List<Leaf> leaves = new ArrayList<>();
        int withMetrics = 0;
        for (ColumnDescriptor column : message.getColumns()) {
            int id = fieldId(message, column);
            leaves.add(settings.leaf(column, schema.findField(id), schema.findColumnName(id)));
            String mode = MetricsUtil.metricsMode(schema, tableModes, id).toString();
            modes.put(TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + stored.findColumnName(id), mode);
            withMetrics += mode.equals("none") ? 0 : 1;
        }
        return new FileSchema(
                message,
                List.copyOf(leaves),
                withMetrics,
                MetricsConfig.from(modes, stored, SortOrder.unsorted()),
                Map.of("iceberg.schema", SchemaParser.toJson(schema)));
    }

    /** The halves of a variant have no id; their group has. */
    private static int fieldId(MessageType message, ColumnDescriptor column) {
        String[] path = column.getPath();
        int depth = column.getPrimitiveType().getId() != null ? path.length : path.length - 1;
        return message.getType(Arrays.copyOf(path, depth)).getId().intValue();
    }

    /** The fields that have columns, renamed where Parquet needs it. Readers go by the ids, not the names. */
    private static List<Types.NestedField> storedFields(List<Types.NestedField> fields, ParquetSettings settings) {
        Set<String> taken = fields.stream().map(Types.NestedField::name).collect(Collectors.toCollection(HashSet::new));
        List<Types.NestedField> stored = new ArrayList<>();
        for (Types.NestedField field : fields) {
            Type type = storedType(field, settings);
            if (type != null) {
                String name = field.name().isEmpty() ? "_" : AvroSchemaUtil.makeCompatibleName(field.name());
                while (!name.equals(field.name()) && !taken.add(name)) {
                    name += "_" + field.fieldId();
                }
                stored.add(
                        field.isOptional()
                                ? Types.NestedField.optional(field.fieldId(), name, type)
                                : Types.NestedField.required(field.fieldId(), name, type));
            }
        }
        return stored;
    }

    private static @Nullable Type storedType(Types.NestedField field, ParquetSettings settings) {
        Type type = field.type();
        if (type instanceof Types.StructType struct) {
            List<Types.NestedField> fields = storedFields(struct.fields(), settings);
            return fields.isEmpty() ? null : Types.StructType.of(fields);
        }
        if (type instanceof Types.ListType list) {
            Type element = member(field, list.elementId(), settings);
            return list.isElementOptional()
                    ? Types.ListType.ofOptional(list.elementId(), element)
                    : Types.ListType.ofRequired(list.elementId(), element);
        }
        if (type instanceof Types.MapType map) {
            Type key = member(field, map.keyId(), settings);
            Type value = member(field, map.valueId(), settings);
            return map.isValueOptional()
                    ? Types.MapType.ofOptional(map.keyId(), map.valueId(), key, value)
                    : Types.MapType.ofRequired(map.keyId(), map.valueId(), key, value);
        }
        return type.typeId() == Type.TypeID.UNKNOWN ? null : type;
    }

    private static Type member(Types.NestedField parent, int id, ParquetSettings settings) {
        Type type = storedType(parent.type().asNestedType().field(id), settings);
        if (type == null) {
            throw settings.refusal(parent.name() + " is " + parent.type() + ", which Parquet cannot store");
        }
        return type;
    }
}
