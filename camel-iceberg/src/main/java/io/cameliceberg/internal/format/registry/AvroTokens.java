package io.cameliceberg.internal.format.registry;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowBuilder;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;

/** Reads a payload straight into tokens. A datum reader would build all of it before any limit could apply. */
final class AvroTokens {
    private final AvroInput input;
    private final RowBuilder row;

    AvroTokens(AvroInput input, RowBuilder row) {
        this.input = input;
        this.row = row;
    }

    void value(Schema schema) throws IOException {
        switch (schema.getType()) {
            case RECORD -> record(schema);
            case ARRAY -> elements(Kind.ARRAY, schema.getElementType());
            case MAP -> elements(Kind.OBJECT, schema.getValueType());
            case UNION -> union(schema);
            case ENUM ->
                row.add(schema.getEnumSymbols()
                        .get(input.choice(schema.getEnumSymbols().size())));
            case STRING -> row.addUtf8(input.bytes());
            case BYTES, FIXED -> binary(schema);
            case INT -> row.addAvro(input.readInt(), schema);
            case LONG -> row.addAvro(input.decoder.readLong(), schema);
            case FLOAT -> row.add(input.decoder.readFloat());
            case DOUBLE -> row.add(input.decoder.readDouble());
            case BOOLEAN -> row.add(input.readBoolean());
            case NULL -> row.add(null);
        }
    }

    private void record(Schema schema) throws IOException {
        int object = row.open(Kind.OBJECT);
        for (Schema.Field field : schema.getFields()) {
            row.add(field.name());
            value(field.schema());
        }
        row.close(object);
    }

    private void elements(Kind kind, Schema element) throws IOException {
        int container = row.open(kind);
        for (long count = input.block(); count > 0; count = input.block()) {
            for (long i = 0; i < count; i++) {
                if (kind == Kind.OBJECT) {
                    row.addUtf8(input.bytes());
                }
                value(element);
            }
        }
        row.close(container);
    }

    private void union(Schema union) throws IOException {
        Schema branch = union.getTypes().get(input.choice(union.getTypes().size()));
        if (branch.getType() == Schema.Type.NULL || !AvroColumns.isStruct(union)) {
            value(branch);
            return;
        }
        int object = row.open(Kind.OBJECT);
        row.add(AvroColumns.branchName(union, branch));
        value(branch);
        row.close(object);
    }

    private void binary(Schema schema) throws IOException {
        if (schema.getLogicalType() instanceof LogicalTypes.BigDecimal) {
            AvroInput parts = input.nested();
            row.add(Decimals.of(parts.bytes(), parts.readInt()));
            return;
        }
        ByteBuffer bytes = schema.getType() == Schema.Type.FIXED ? input.fixed(schema.getFixedSize()) : input.bytes();
        if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
            row.add(Decimals.of(bytes, decimal.getScale()));
        } else if (schema.getLogicalType() instanceof LogicalTypes.Uuid) {
            GenericData.Fixed uuid = new GenericData.Fixed(schema);
            bytes.get(uuid.bytes());
            row.addAvro(uuid, schema);
        } else {
            row.add(bytes);
        }
    }
}
