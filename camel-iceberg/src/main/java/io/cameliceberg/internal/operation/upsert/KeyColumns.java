package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.operation.RetypedRows;
import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.table.RetypedColumns;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The field ids of the keys, the {@code orderField} and the {@code softDeleteField} in one schema. Immutable. */
final class KeyColumns {
    final Schema schema;
    final FileLayout layout;
    final List<Integer> keyIds;

    /**
     * The keys of a tailed table that are not among {@link #keyIds}. Its rows can pass a key from one to another, so a
     * delete removes only a row that is equal in these too.
     */
    final List<Integer> sourceKeyIds;

    final @Nullable Integer orderId;
    final @Nullable Integer softDeleteId;
    /** Whether changes may leave out values that the stored rows must then supply, as Debezium's do. */
    final boolean allowsPartialRows;

    /** The keys as required columns, and the source's keys and the {@code orderField} as optional ones. Without keys, all columns. */
    final Schema keySchema;

    /** Null unless the table has no keys, so that a change finds its row by the old values. */
    final @Nullable ComparedColumns compared;

    /**
     * @param sourceKeys empty unless the rows are from a change feed, and the schema has the keys of its table
     * @param compared null if there are keys
     * @param evolves whether a missing column for the order or the flag may yet be added
     * @throws IcebergException if the options do not suit the schema
     */
    KeyColumns(
            String table,
            Schema schema,
            FileLayout layout,
            List<List<String>> keys,
            List<List<String>> sourceKeys,
            @Nullable ComparedColumns compared,
            UpsertOptions rules,
            boolean evolves) {
        this.schema = schema;
        this.layout = layout;
        this.compared = compared;
        this.allowsPartialRows = rules.debezium() && !rules.equality();
        this.keyIds = keys.stream()
                .map(path -> KeyedSchemas.column(table, schema, "keys", path).fieldId())
                .distinct()
                .sorted()
                .toList();
        this.sourceKeyIds = sourceKeys.stream()
                .map(path -> KeyedSchemas.column(table, schema, "keys", path).fieldId())
                .filter(id -> !keyIds.contains(id))
                .toList();
        if (rules.equality() && !sourceKeyIds.isEmpty()) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot change rows of " + table + ": its keys are not those of the tailed table, so a delete must"
                            + " read the stored row. Set deleteMode=position.");
        }
        this.orderId = compared != null ? null : optional(table, "orderField", rules.order(), evolves);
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
        this.keySchema = compared != null ? schema : selectKeys();
    }

    /** The same columns, after the table has retyped or excluded some. It must still have them: see {@link #conflict}. */
    KeyColumns(KeyColumns written, RetypedRows table, FileLayout layout) {
        this.schema = table.schema();
        this.layout = layout;
        this.allowsPartialRows = written.allowsPartialRows;
        this.compared = written.compared;
        this.keyIds = written.keyIds.stream().map(table::currentId).sorted().toList();
        this.sourceKeyIds = written.sourceKeyIds.stream().map(table::currentId).toList();
        this.orderId = written.orderId == null ? null : table.currentId(written.orderId);
        this.softDeleteId = written.softDeleteId == null ? null : table.currentId(written.softDeleteId);
        this.keySchema = compared != null ? schema : selectKeys();
    }

    private Schema selectKeys() {
        Set<Integer> ids = new HashSet<>(keyIds);
        ids.addAll(sourceKeyIds);
        if (orderId != null) {
            ids.add(orderId);
        }
        return new Schema(KeyedSchemas.require(TypeUtil.select(schema.asStruct(), ids), Set.copyOf(keyIds), true)
                .fields());
    }

    /** Why changes with these columns cannot be applied to the table as it is now, as a sentence; null if they can. */
    @Nullable
    String conflict(TableMetadata table, boolean equality) {
        if (schema.sameSchema(table.schema())) {
            return null;
        }
        RetypedColumns retyped = RetypedColumns.of(table);
        return Stream.concat(
                        Stream.concat(keyIds.stream(), sourceKeyIds.stream()),
                        Stream.of(orderId, softDeleteId).filter(Objects::nonNull))
                .filter(id -> !suits(id, retyped.findIn(table.schema(), id), equality))
                .map(id -> "the column " + schema.findColumnName(id)
                        + " was dropped or changed after these rows were written.")
                .findFirst()
                .orElse(null);
    }

    private boolean suits(int id, Types.@Nullable NestedField now, boolean equality) {
        if (now == null || !now.type().isPrimitiveType()) {
            return false;
        } else if (Objects.equals(softDeleteId, id)) {
            return now.type().typeId() == Type.TypeID.BOOLEAN;
        }
        return !(equality && keyIds.contains(id) && KeyedSchemas.isFloating(now.type()));
    }

    private @Nullable Integer optional(String table, String option, List<String> path, boolean evolves) {
        if (path.isEmpty() || (evolves && !KeyedSchemas.has(schema, path))) {
            return null;
        }
        String cure = KeyedSchemas.has(schema, path) ? option : option + ", or set schemaEvolution=true";
        return KeyedSchemas.column(table, schema, cure, path).fieldId();
    }

    boolean isKeyless() {
        return compared != null;
    }

    boolean hasSoftDelete() {
        return softDeleteId != null;
    }

    /** Whether changes for both can share a buffer and be applied together. */
    boolean isCompatibleWith(KeyColumns other) {
        return equals(other)
                || (keyIds.equals(other.keyIds)
                        && sourceKeyIds.equals(other.sourceKeyIds)
                        && Objects.equals(compared, other.compared)
                        && Objects.equals(orderId, other.orderId)
                        && Objects.equals(softDeleteId, other.softDeleteId)
                        && allowsPartialRows == other.allowsPartialRows
                        && schema.sameSchema(other.schema));
    }
}
