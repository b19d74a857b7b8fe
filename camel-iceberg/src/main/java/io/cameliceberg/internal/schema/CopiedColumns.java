package io.cameliceberg.internal.schema;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.copy.SourceTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * The columns of the table that the first rows were read from, when one table is copied into another. {@link
 * WriterColumns} takes their types and docs, as from any producer's schema. A new table also takes which of them are
 * required.
 */
public final class CopiedColumns {
    /** The table property that holds the UUID of the table whose rows a table was made from. */
    public static final String COPIED_FROM = "camel-iceberg.copied-from";

    private final SourceTable source;
    private final Types.StructType columns;

    /** Whether every row has these columns, so that none can lack a required one. */
    private final boolean describesAll;

    private CopiedColumns(SourceTable source, Types.StructType columns, boolean describesAll) {
        this.source = source;
        this.columns = columns;
        this.describesAll = describesAll;
    }

    /**
     * Gives the rows that came from tables one schema, so that a column which a step has changed in one row is inferred
     * from all of them. Returns null if none came from a table.
     */
    public static @Nullable CopiedColumns unify(List<Row> rows) {
        List<Row> copied = rows.stream()
                .filter(row -> row.writerSchema() != null && row.writerSchema().table() != null)
                .toList();
        List<WriterSchema> schemas =
                copied.stream().map(Row::writerSchema).distinct().toList();
        if (schemas.isEmpty()) {
            return null;
        }
        SourceTable source = Objects.requireNonNull(schemas.get(0).table());
        Types.StructType common = schemas.get(0).columns();
        if (schemas.size() > 1) {
            for (WriterSchema schema : schemas) {
                common = common(common, schema.columns()).asStructType();
            }
            WriterSchema shared = new WriterSchema(common, source);
            copied.forEach(row -> row.setWriterSchema(shared));
        }
        return new CopiedColumns(source, common, copied.size() == rows.size());
    }

    /** For a read that found no rows. */
    public static CopiedColumns of(SourceTable source) {
        return new CopiedColumns(source, source.columns(), true);
    }

    private static Type common(Type one, Type other) {
        if (!one.isNestedType() || one.typeId() != other.typeId()) {
            return one.equals(other) ? one : Types.UnknownType.get();
        }
        List<NestedField> fields = new ArrayList<>();
        for (NestedField field : one.asNestedType().fields()) {
            NestedField same = named(other, field.name());
            Type type = same == null ? field.type() : common(field.type(), same.type());
            boolean unknown = type.typeId() == Type.TypeID.UNKNOWN;
            if (unknown && one.isMapType()) {
                return type;
            }
            boolean optional = unknown || same == null || same.isOptional() || field.isOptional();
            fields.add(NestedField.builder()
                    .withId(field.fieldId())
                    .withName(field.name())
                    .ofType(type)
                    .isOptional(optional)
                    .withDoc(field.doc())
                    .build());
        }
        other.asNestedType().fields().stream()
                .filter(field -> named(one, field.name()) == null)
                .forEach(field -> fields.add(field.asOptional()));
        return NestedTypes.withFields(one, fields);
    }

    private static @Nullable NestedField named(Type nested, String name) {
        return nested.isStructType()
                ? nested.asStructType().field(name)
                : nested.asNestedType().fields().stream()
                        .filter(field -> field.name().equals(name))
                        .findAny()
                        .orElse(null);
    }

    /** The schema that the rows now share. */
    public WriterSchema schema() {
        return new WriterSchema(columns, source);
    }

    public SourceTable source() {
        return source;
    }

    /** The schema of a new table, with the source's required columns. Those that the user declared stay as they are. */
    public Schema withRequired(Schema proposed, Types.StructType declared) {
        return describesAll
                ? new Schema(
                        require(proposed.asStruct(), columns, declared)
                                .asStructType()
                                .fields(),
                        proposed.identifierFieldIds())
                : proposed;
    }

    private static Type require(Type type, Type copied, @Nullable Type declared) {
        if (!type.isNestedType() || type.typeId() != copied.typeId()) {
            return type;
        }
        List<NestedField> fields = new ArrayList<>();
        for (NestedField field : type.asNestedType().fields()) {
            NestedField original = named(copied, field.name());
            NestedField chosen = Names.find(declared, field.name());
            if (original == null) {
                fields.add(field);
            } else {
                NestedField inner = NestedTypes.withType(
                        field, require(field.type(), original.type(), chosen == null ? null : chosen.type()));
                fields.add(chosen == null && original.isRequired() ? inner.asRequired() : inner);
            }
        }
        return NestedTypes.withFields(type, fields);
    }

    /**
     * The table, with those required columns made optional that its source no longer fills. They were required only
     * because the source's were, and would otherwise refuse all its later rows. Keys and declared columns stay required.
     * It is the same instance if nothing changes, or if the rows are not from the table that this one was made from.
     */
    public static TableMetadata relaxed(TableMetadata table, @Nullable WriterSchema rows, Types.StructType declared) {
        SourceTable source = rows == null ? null : rows.table();
        if (rows == null
                || source == null
                || source.uuid() == null
                || !source.uuid().equals(table.properties().get(COPIED_FROM))) {
            return table;
        }
        Schema schema = table.schema();
        Types.StructType columns = relax(schema.asStruct(), rows.columns(), declared, schema.identifierFieldIds())
                .asStructType();
        return columns.equals(schema.asStruct())
                ? table
                : TableMetadata.buildFrom(table)
                        .setCurrentSchema(
                                new Schema(columns.fields(), schema.identifierFieldIds()), table.lastColumnId())
                        .build();
    }

    private static Type relax(Type type, Type copied, @Nullable Type declared, Set<Integer> keys) {
        if (!type.isNestedType() || type.typeId() != copied.typeId()) {
            return type;
        }
        List<NestedField> fields = new ArrayList<>();
        for (NestedField field : type.asNestedType().fields()) {
            NestedField original = Names.find(copied, field.name());
            NestedField chosen = Names.find(declared, field.name());
            boolean holdsKey = !Collections.disjoint(
                    keys, TypeUtil.indexById(Types.StructType.of(field)).keySet());
            NestedField inner = original == null
                    ? field
                    : NestedTypes.withType(
                            field, relax(field.type(), original.type(), chosen == null ? null : chosen.type(), keys));
            boolean stays = holdsKey || chosen != null || (original != null && original.isRequired());
            fields.add(stays ? inner : inner.asOptional());
        }
        return NestedTypes.withFields(type, fields);
    }

    /**
     * Refuses columns that differ only in letter case, unless the table has each of them. None is created so, since
     * most engines could not read it.
     *
     * @param stored the table's columns, or null if it has none here
     */
    public static void checkLetterCase(String table, Type written, @Nullable Type stored, String path) {
        if (!written.isNestedType()) {
            return;
        }
        Map<String, String> seen = new HashMap<>();
        for (NestedField field : written.asNestedType().fields()) {
            String twin = seen.put(Names.fold(field.name()), field.name());
            if (twin != null
                    && !(stored instanceof Types.StructType struct
                            && struct.field(twin) != null
                            && struct.field(field.name()) != null)) {
                throw new IcebergException(
                        ErrorCode.INVALID_OPTION,
                        "Cannot write to " + table + ": the source's columns " + path + twin + " and " + path
                                + field.name() + " differ only in letter case, so they would share one column. Leave"
                                + " one out with select on the read, rename one, or create the table with both.");
            }
            if (field.type().isNestedType()) {
                NestedField column = Names.find(stored, field.name());
                checkLetterCase(table, field.type(), column == null ? null : column.type(), path + field.name() + ".");
            }
        }
    }

    /** The least format version, from the one asked for on, that has all the types of a schema. */
    public static int formatVersion(Schema schema, int asked) {
        try {
            Schema.checkCompatibility(schema, asked);
            return asked;
        } catch (IllegalStateException needsV3) {
            return 3;
        }
    }
}
