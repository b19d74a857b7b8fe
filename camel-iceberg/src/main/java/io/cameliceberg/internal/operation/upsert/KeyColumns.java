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

/** The keys, the order and the flag of some changes, as columns of one schema. Immutable. */
public final class KeyColumns {
    final Schema schema;
    final FileLayout layout;
    final List<Integer> keyIds;
    final @Nullable Integer orderId;
    final @Nullable Integer flagId;
    /** Whether changes may leave values out, as Debezium's do, for the stored rows to supply. */
    final boolean completesRows;

    /** The keys, required, and the order, optional. */
    final Schema keySchema;

    /**
     * @param evolves whether a missing column for the order or the flag may yet be added
     * @throws IcebergException if the options do not suit the schema
     */
    public KeyColumns(
            String table,
            Schema schema,
            FileLayout layout,
            List<List<String>> keys,
            UpsertOptions rules,
            boolean evolves) {
        this.schema = schema;
        this.layout = layout;
        this.completesRows = rules.debezium() && !rules.equality();
        this.keyIds = keys.stream()
                .map(path -> KeyedSchemas.column(table, schema, "keys", path).fieldId())
                .distinct()
                .sorted()
                .toList();
        this.orderId = optional(table, "orderField", rules.order(), evolves);
        String flag = rules.softDelete();
        this.flagId = optional(table, "softDeleteField", flag == null ? List.of() : List.of(flag), evolves);
        if (flagId != null && (schema.findType(flagId).typeId() != Type.TypeID.BOOLEAN || keyIds.contains(flagId))) {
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

    public boolean hasFlag() {
        return flagId != null;
    }

    /** Whether changes of both can stand in one block and follow the same rules. */
    boolean goesWith(KeyColumns other) {
        return equals(other)
                || (keyIds.equals(other.keyIds)
                        && Objects.equals(orderId, other.orderId)
                        && Objects.equals(flagId, other.flagId)
                        && completesRows == other.completesRows
                        && schema.sameSchema(other.schema));
    }
}
