package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.parquet.FileLayout;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;

/** The field ids of the keys, the {@code orderField} and the {@code softDeleteField} in one schema. Immutable. */
final class KeyColumns {
    final Schema schema;
    final FileLayout layout;
    final List<Integer> keyIds;
    final @Nullable Integer orderId;
    final @Nullable Integer softDeleteId;
    /** Whether changes may leave out values that the stored rows must then supply, as Debezium's do. */
    final boolean allowsPartialRows;

    /** The keys as required columns, and the {@code orderField} as an optional one. */
    final Schema keySchema;

    /**
     * @param evolves whether a missing column for the order or the flag may yet be added
     * @throws IcebergException if the options do not suit the schema
     */
    KeyColumns(
            String table,
            Schema schema,
            FileLayout layout,
            List<List<String>> keys,
            UpsertOptions rules,
            boolean evolves) {
        this.schema = schema;
        this.layout = layout;
        this.allowsPartialRows = rules.debezium() && !rules.equality();
        this.keyIds = keys.stream()
                .map(path -> KeyedSchemas.column(table, schema, "keys", path).fieldId())
                .distinct()
                .sorted()
                .toList();
        this.orderId = optional(table, "orderField", rules.order(), evolves);
        String flag = rules.softDelete();
        this.softDeleteId = optional(table, "softDeleteField", flag == null ? List.of() : List.of(flag), evolves);
        if (softDeleteId != null
                && (schema.findType(softDeleteId).typeId() != Type.TypeID.BOOLEAN || keyIds.contains(softDeleteId))) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot change rows of " + table + ": softDeleteField must be a boolean and no key, but " + flag
                            + " is not.");
        }
        if (rules.equality() && keyIds.stream().map(schema::findType).anyMatch(KeyedSchemas::isFloating)) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot change rows of " + table + ": Iceberg allows no equality deletes on a float or a double."
                            + " Set deleteMode=position.");
        }
        Set<Integer> ids = new HashSet<>(keyIds);
        if (orderId != null) {
            ids.add(orderId);
        }
        this.keySchema =
                new Schema(KeyedSchemas.require(TypeUtil.select(schema.asStruct(), ids), Set.copyOf(keyIds), true)
                        .fields());
    }

    private @Nullable Integer optional(String table, String option, List<String> path, boolean evolves) {
        if (path.isEmpty() || (evolves && !KeyedSchemas.has(schema, path))) {
            return null;
        }
        String cure = KeyedSchemas.has(schema, path) ? option : option + ", or set schemaEvolution=true";
        return KeyedSchemas.column(table, schema, cure, path).fieldId();
    }

    boolean hasSoftDelete() {
        return softDeleteId != null;
    }

    /** Whether changes for both can share a buffer and be applied together. */
    boolean isCompatibleWith(KeyColumns other) {
        return equals(other)
                || (keyIds.equals(other.keyIds)
                        && Objects.equals(orderId, other.orderId)
                        && Objects.equals(softDeleteId, other.softDeleteId)
                        && allowsPartialRows == other.allowsPartialRows
                        && schema.sameSchema(other.schema));
    }
}
