package io.cameliceberg.internal.operation.overwrite;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortField;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * The keys, partitioning and sort order of a table that is replaced with its own rows. Columns are matched by name, and
 * what rests on a column that the new schema lacks is left out.
 *
 * @param names the path that each old column has after {@code rename}, by its id
 */
public record KeptLayout(TableMetadata old, Map<Integer, String> names) {
    /** Keeps the keys whole or not at all, since a part of them would not identify a row. */
    public Schema withKeys(Schema schema) {
        Set<Types.NestedField> keys = old.schema().identifierFieldIds().stream()
                .map(id -> column(schema, id))
                .collect(Collectors.toSet());
        boolean hold = keys.stream()
                .allMatch(key -> key != null
                        && key.isRequired()
                        && key.type().isPrimitiveType()
                        && !(key.type() instanceof Types.FloatType || key.type() instanceof Types.DoubleType));
        return hold
                ? new Schema(
                        schema.columns(),
                        keys.stream().map(Types.NestedField::fieldId).collect(Collectors.toSet()))
                : schema;
    }

    /** By way of JSON, since Iceberg's builder takes no {@link Transform}. */
    public PartitionSpec spec(Schema schema) {
        ObjectNode spec = JsonUtil.mapper().createObjectNode().put("spec-id", 0);
        ArrayNode fields = spec.putArray("fields");
        for (PartitionField field : old.spec().fields()) {
            Types.NestedField column = column(schema, field.sourceId(), field.transform());
            if (column != null && !field.transform().isVoid()) {
                fields.addObject()
                        .put("name", field.name())
                        .put("transform", field.transform().toString())
                        .put("source-id", column.fieldId());
            }
        }
        return PartitionSpecParser.fromJson(schema, spec);
    }

    public SortOrder sortOrder(Schema schema) {
        SortOrder.Builder order = SortOrder.builderFor(schema);
        for (SortField field : old.sortOrder().fields()) {
            Types.NestedField column = column(schema, field.sourceId(), field.transform());
            if (column != null) {
                String name = Objects.requireNonNull(schema.findColumnName(column.fieldId()));
                order.sortBy(
                        Expressions.transform(name, unbound(field.transform())), field.direction(), field.nullOrder());
            }
        }
        return order.build();
    }

    private Types.@Nullable NestedField column(Schema schema, int oldId, Transform<?, ?> transform) {
        Types.NestedField column = column(schema, oldId);
        return column != null && unbound(transform).canTransform(column.type()) ? column : null;
    }

    private Types.@Nullable NestedField column(Schema schema, int oldId) {
        String name = names.get(oldId);
        return name == null ? null : schema.findField(name);
    }

    /** A table's own transform may be tied to the type that its column had. */
    private static Transform<?, ?> unbound(Transform<?, ?> transform) {
        return Transforms.fromString(transform.toString());
    }
}
