package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.row.Retype;
import io.cameliceberg.internal.row.RetypeRules;
import io.cameliceberg.internal.schema.CopiedColumns;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.schema.NestedTypes;
import io.cameliceberg.internal.syntax.ColumnPath;
import io.cameliceberg.internal.table.RetypedColumns;
import io.cameliceberg.internal.table.TableVersion;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Repeats in the target of a change feed those changes of the source's schema that give its old rows other values. The
 * feed sends no rows for them:
 *
 * <ul>
 *   <li>A new column with a default has that value in all older rows.
 *   <li>A retype converts the stored values. If the key {@code "007"} becomes 7, a later delete of 7 must find its row.
 * </ul>
 *
 * An instance looks at one version of the target, whose columns have been renamed after the source's already.
 */
final class FeedTarget {
    private static final int VERSION_WITH_DEFAULTS = 3;

    private final TargetTable table;
    private final WriteSettings.TableSettings options;
    private final SourceTable source;
    private final RetypedColumns sourceRetypes;
    private final TableVersion version;
    private final TableMetadata metadata;

    /** Whether the target was made from the source's rows, so that its types and keys are not its owner's choice. */
    private final boolean isCopy;

    private int lastId;

    /** The first column that is found to lack one of the source's retypes. */
    private @Nullable DueRetype due;

    private record DueRetype(NestedField column, RetypedColumns.Retype ofSource) {}

    FeedTarget(TargetTable table, WriteSettings.TableSettings options, SourceTable source) {
        this.table = table;
        this.options = options;
        this.source = source;
        this.sourceRetypes = RetypedColumns.of(source.properties());
        this.version = Objects.requireNonNull(table.version());
        this.metadata = version.metadata();
        this.isCopy = metadata.property(CopiedColumns.COPIED_FROM, "").equals(source.uuid());
        this.lastId = metadata.lastColumnId();
    }

    /**
     * Makes at most one change. If it returns true, the table must be looked at again.
     *
     * @param written those of the source's columns that the rows still have
     * @throws IcebergException if only the table's owner can make the change
     */
    boolean follow(StructType written) {
        Type columns = withDefaults(metadata.schema().asStruct(), written, options.declared());
        if (due != null) {
            retype(due.column(), due.ofSource());
        } else if (lastId > metadata.lastColumnId()) {
            addColumns(schemaOf(columns.asStructType().fields()));
        } else {
            return false;
        }
        return true;
    }

    /** Once the source's key has gained a column, two of its rows can have one key in the copy, which keeps one. */
    void checkKeys() {
        Schema schema = metadata.schema();
        for (List<String> key : source.keys()) {
            NestedField column = schema.caseInsensitiveFindField(String.join(".", key));
            boolean isKey = column != null && schema.identifierFieldIds().contains(column.fieldId());
            if (isCopy && !isKey && !schema.identifierFieldIds().isEmpty()) {
                throw refusal("its keys are " + new TreeSet<>(schema.identifierFieldNames())
                        + ", which need not be unique in the source. To use the source's, set keys="
                        + source.keys().stream().map(ColumnPath::format).collect(Collectors.joining(",")) + ".");
            }
        }
    }

    /** The type with the source's new fields that have a default. On its way, it notes a retype that is due. */
    private Type withDefaults(Type type, Type written, @Nullable Type declared) {
        if (!type.isNestedType() || type.typeId() != written.typeId()) {
            return type;
        }
        List<NestedField> columns = new ArrayList<>(type.asNestedType().fields());
        for (NestedField field : written.asNestedType().fields()) {
            NestedField column = Names.find(type, field.name());
            NestedField chosen = Names.find(declared, field.name());
            if (column != null) {
                // A declared struct may leave some of its fields to the source.
                if (isCopy && due == null && (chosen == null || chosen.type().isStructType())) {
                    due = dueRetype(column, field);
                }
                Type inner = withDefaults(column.type(), field.type(), chosen == null ? null : chosen.type());
                columns.set(columns.indexOf(column), NestedTypes.withType(column, inner));
            } else if (field.initialDefault() != null && options.evolves() && mayHaveRows()) {
                columns.add(NestedField.from(field)
                        .withId(++lastId)
                        .asOptional()
                        .withWriteDefault(null)
                        .build());
            }
        }
        return NestedTypes.withFields(type, columns);
    }

    private boolean mayHaveRows() {
        return isCopy || !metadata.snapshots().isEmpty();
    }

    /** The source's latest retype from the column's type. Null if there is none, or a step has changed the field. */
    private @Nullable DueRetype dueRetype(NestedField column, NestedField field) {
        if (field.type().typeId() == Type.TypeID.UNKNOWN || isOrWidensTo(column.type(), field.type())) {
            return null;
        }
        return sourceRetypes.between(source.firstIdOf(field), field.fieldId()).stream()
                .filter(retype -> isOrWidensTo(column.type(), retype.from().type()))
                .reduce((earlier, later) -> later)
                .map(retype -> new DueRetype(column, retype))
                .orElse(null);
    }

    /** The fields of a struct do not count, since each has its own retypes. */
    private static boolean isOrWidensTo(Type type, Type other) {
        if (other.isPrimitiveType()) {
            return TypeUtil.isPromotionAllowed(type, other.asPrimitiveType());
        } else if (type.isListType() && other.isListType()) {
            return isOrWidensTo(
                    type.asListType().elementType(), other.asListType().elementType());
        } else if (type.isMapType() && other.isMapType()) {
            return isOrWidensTo(type.asMapType().keyType(), other.asMapType().keyType())
                    && isOrWidensTo(
                            type.asMapType().valueType(), other.asMapType().valueType());
        }
        return type.typeId() == other.typeId();
    }

    private void retype(NestedField column, RetypedColumns.Retype ofSource) {
        String name = metadata.schema().findColumnName(column.fieldId());
        Type type = ofSource.to().type();
        String reason = !options.evolves()
                ? RetypeRules.NO_EVOLUTION
                : type.isPrimitiveType()
                        ? table.retypeRules().refusal(new Retype(column, name, type.asPrimitiveType(), true))
                        : "only operation=alter makes that type";
        if (reason != null) {
            throw refusal("the source has converted " + name + " to " + NestedTypes.nameOf(type)
                    + ", and the values here cannot be converted unasked, because " + reason
                    + ". Run the source's operation=alter here too, with columns=" + name + " "
                    + NestedTypes.nameOf(type) + ". To keep the old type, declare it in columns.");
        }
        Schema wanted = schemaOf(NestedTypes.retype(metadata.schema().asStruct(), Map.of(column.fieldId(), type)));
        table.retypeRules().retype(version, wanted, List.of(NestedTypes.withType(column, type)), ofSource.formats());
    }

    private void addColumns(Schema schema) {
        if (metadata.formatVersion() < VERSION_WITH_DEFAULTS) {
            throw refusal("the source has added " + schema.findColumnName(lastId) + " with a default, which the rows"
                    + " here can only get in format version 3. Run operation=alter with tableProperty.format-version=3"
                    + " or, to leave them null, with that column in columns.");
        }
        table.catalogRules().checkColumns(schema);
        table.retypeRules().awaitOthers();
        table.askCatalog(() -> table.definition().changeSchema(version, schema));
    }

    private Schema schemaOf(List<NestedField> columns) {
        return new Schema(columns, metadata.schema().identifierFieldIds());
    }

    private IcebergException refusal(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot write to " + table.name() + ": " + reason);
    }
}
