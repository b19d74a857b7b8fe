package io.cameliceberg.internal.schema;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** A schema that is not committed yet. Immutable; a draft equals only itself. */
public final class SchemaDraft {
    /** Marks a column that this draft has inferred, and whose type a later row may still change. */
    enum Provisional {
        /** It has had only empty text, so it is a string until text that spells a time comes. */
        BLANK,
        /** It may become a wider kind of number. */
        NUMBER
    }

    /**
     * What all drafts of one table share.
     *
     * @param lastId the highest field id that the table or the option {@code columns} has given out
     * @param reserved names of partition fields, which no top-level column may take
     */
    record Base(Schema schema, int lastId, Set<String> reserved, int maxColumns, boolean managed) {}

    final Base base;
    final int lastId;
    final Map<Integer, Provisional> open;
    private final Schema schema;
    private final int room;
    private @Nullable Set<String> paths;

    private SchemaDraft(Base base, Schema schema, int lastId, Map<Integer, Provisional> open) {
        this.base = base;
        this.schema = schema;
        this.lastId = lastId;
        this.open = open;
        this.room = base.maxColumns() - columnCount(schema.asStruct());
    }

    /** For a new table, which starts with its declared columns. */
    public static SchemaDraft ofNewTable(Types.StructType declared, int maxColumns) {
        AtomicInteger ids = new AtomicInteger();
        Schema schema = new Schema(TypeUtil.assignFreshIds(declared, ids::incrementAndGet)
                .asStructType()
                .fields());
        return new SchemaDraft(new Base(schema, ids.get(), Set.of(), maxColumns, true), schema, ids.get(), Map.of());
    }

    public static SchemaDraft of(TableMetadata table, int maxColumns) {
        Set<String> reserved = table.specs().stream()
                .flatMap(spec -> spec.fields().stream())
                .map(PartitionField::name)
                .collect(Collectors.toSet());
        Base base = new Base(table.schema(), table.lastColumnId(), reserved, maxColumns, isManaged(table));
        return new SchemaDraft(base, table.schema(), table.lastColumnId(), Map.of());
    }

    public Schema schema() {
        return schema;
    }

    /** The columns that count towards {@code maxColumns}. A full table can still get {@code _rescued}. */
    public static int columnCount(Types.StructType columns) {
        return NestedTypes.leaves(columns) - (columns.field(Names.RESCUED) == null ? 0 : 1);
    }

    /** How many more columns {@code maxColumns} allows. */
    int room() {
        return room;
    }

    /** @param path in lower case, with dots between its names */
    boolean hasPath(String path) {
        if (paths == null) {
            paths = TypeUtil.indexByName(schema.asStruct()).keySet().stream()
                    .map(Names::fold)
                    .collect(Collectors.toSet());
        }
        return paths.contains(path);
    }

    public static boolean isManaged(TableMetadata table) {
        return table.propertyAsBoolean("camel-iceberg.managed", false);
    }

    /** A table that is yet to be created counts as managed. */
    public boolean isManaged() {
        return base.managed();
    }

    public SchemaDraft applying(RequiredChange needs) {
        List<Types.NestedField> columns = new ArrayList<>(NestedTypes.retype(schema.asStruct(), needs.widenings()));
        if (needs.rescueColumn()) {
            columns.add(Types.NestedField.optional(lastId + 1, Names.RESCUED, Types.StringType.get()));
        }
        // Inference must not undo a retype, which has weighed all the values so far.
        Map<Integer, Provisional> stillOpen = new HashMap<>(open);
        stillOpen.keySet().removeIf(id -> needs.widenings().containsKey(id) && !isPromotion(schema, id, needs));
        return with(Types.StructType.of(columns), needs.rescueColumn() ? lastId + 1 : lastId, stillOpen);
    }

    private static boolean isPromotion(Schema schema, int id, RequiredChange needs) {
        return TypeUtil.isPromotionAllowed(
                schema.findType(id), needs.widenings().get(id));
    }

    /** The columns of {@code wanted} whose type in {@code stored} is one that Iceberg cannot promote to theirs. */
    public static List<Types.NestedField> retyped(Schema stored, Schema wanted) {
        return TypeUtil.indexById(wanted.asStruct()).values().stream()
                .filter(column -> {
                    Type before = stored.findType(column.fieldId());
                    return before != null
                            && column.type().isPrimitiveType()
                            && !TypeUtil.isPromotionAllowed(
                                    before, column.type().asPrimitiveType());
                })
                .toList();
    }

    /** @throws RowFault if Iceberg or {@code maxColumns} does not allow these columns */
    SchemaDraft with(Types.StructType columns, int newLastId, Map<Integer, Provisional> nowOpen) {
        if (newLastId > lastId && columnCount(columns) > Math.max(base.maxColumns(), base.maxColumns() - room)) {
            throw tooManyColumns();
        }
        try {
            Schema changed = new Schema(columns.fields(), base.schema().identifierFieldIds());
            TypeUtil.indexByLowerCaseName(columns);
            return new SchemaDraft(base, changed, newLastId, nowOpen);
        } catch (ValidationException | IllegalArgumentException clash) {
            throw new RowFault(
                    ErrorCode.INVALID_ROW,
                    "Iceberg cannot tell a name with a dot from a nested column of the same path ("
                            + Excerpts.of(String.valueOf(clash.getMessage())) + "). Rename one of them.");
        }
    }

    /** @throws RowFault if the columns that a new table starts with are too many already */
    public void checkDeclaredColumns() {
        if (room < 0) {
            throw tooManyColumns();
        }
    }

    RowFault tooManyColumns() {
        return new RowFault(
                ErrorCode.LIMIT_EXCEEDED,
                "it would give the table more than " + base.maxColumns()
                        + " columns. Set unknownFields=rescue, raise maxColumns, or declare a map in columns where names"
                        + " are data.");
    }

    /** The schema with its new columns in the order in which these rows first name them, with a value or without. */
    public Schema inOrderOf(List<Row> rows) {
        if (lastId == base.lastId()) {
            return schema;
        }
        FieldOrder order = new FieldOrder(base.lastId());
        rows.forEach(row -> order.note(schema.asStruct(), row));
        return new Schema(order.apply(schema.asStruct()), schema.identifierFieldIds());
    }
}
