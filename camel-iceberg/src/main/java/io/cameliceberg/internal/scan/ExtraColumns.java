package io.cameliceberg.internal.scan;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;

/**
 * Adds columns that must be read although the caller did not ask for them, such as those of a filter, and removes them
 * from the rows again. They go last in their structs, so that no other field moves.
 */
public final class ExtraColumns {
    private ExtraColumns() {}

    /** The fields of {@code wanted}, then those of {@code more} that it lacks, at every depth of structs. */
    public static StructType widen(StructType wanted, StructType more) {
        List<NestedField> fields = new ArrayList<>();
        for (NestedField field : wanted.fields()) {
            NestedField other = more.field(field.fieldId());
            fields.add(
                    other != null && field.type().isStructType()
                            ? NestedField.from(field)
                                    .ofType(widen(
                                            field.type().asStructType(),
                                            other.type().asStructType()))
                                    .build()
                            : field);
        }
        for (NestedField field : more.fields()) {
            if (wanted.field(field.fieldId()) == null) {
                // A dropped column may have left its name to another, and a column may be named like _pos.
                boolean taken = wanted.field(field.name()) != null;
                fields.add(
                        taken
                                ? NestedField.from(field)
                                        .withName(field.name() + "#" + field.fieldId())
                                        .build()
                                : field);
            }
        }
        return StructType.of(fields);
    }

    /** Adds each row's position in its file as the last column, unless the schema has it. */
    public static Schema withPositions(Schema schema) {
        return schema.findField(MetadataColumns.ROW_POSITION.fieldId()) != null
                ? schema
                : new Schema(widen(schema.asStruct(), StructType.of(MetadataColumns.ROW_POSITION))
                        .fields());
    }

    /** Turns a record of a struct that was widened from {@code wanted} into one of {@code wanted}. */
    public static UnaryOperator<Record> narrowing(StructType wide, StructType wanted) {
        if (wide.equals(wanted)) {
            return UnaryOperator.identity();
        }
        List<UnaryOperator<Record>> inner = new ArrayList<>();
        for (NestedField field : wanted.fields()) {
            inner.add(
                    field.type().isStructType()
                            ? narrowing(
                                    wide.field(field.fieldId()).type().asStructType(),
                                    field.type().asStructType())
                            : UnaryOperator.identity());
        }
        Record empty = GenericRecord.create(wanted);
        return row -> {
            Record narrow = empty.copy();
            for (int i = 0; i < inner.size(); i++) {
                Object value = row.get(i);
                narrow.set(i, value instanceof Record struct ? inner.get(i).apply(struct) : value);
            }
            return narrow;
        };
    }
}
