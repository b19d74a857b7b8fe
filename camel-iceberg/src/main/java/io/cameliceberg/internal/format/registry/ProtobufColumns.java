package io.cameliceberg.internal.format.registry;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import io.cameliceberg.internal.format.WriterSchema;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The column types of a Protobuf message type. */
final class ProtobufColumns {
    /** The field option {@code confluent.field_meta}, and its map {@code params}. */
    private static final int FIELD_META = 1088;

    private static final int PARAMS = 2;
    private static final int UNSIGNED_LONG_DIGITS = 20;

    private final ColumnTypes types = new ColumnTypes();

    private ProtobufColumns() {}

    static WriterSchema of(Descriptor message) {
        boolean plain = WellKnownType.of(message) == WellKnownType.FIELDS;
        return ColumnTypes.ofRow(plain ? new ProtobufColumns().struct(message) : ColumnTypes.OPEN);
    }

    private Type struct(Descriptor message) {
        return types.unfold(message, () -> {
            Map<String, Type> fields = new LinkedHashMap<>();
            message.getFields().forEach(field -> fields.put(field.getName(), field(field)));
            return ColumnTypes.struct(fields);
        });
    }

    private Type field(FieldDescriptor field) {
        if (field.isMapField()) {
            Descriptor entry = field.getMessageType();
            return ColumnTypes.map(value(entry.findFieldByNumber(1)), value(entry.findFieldByNumber(2)));
        }
        return field.isRepeated() ? ColumnTypes.list(value(field)) : value(field);
    }

    private Type value(FieldDescriptor field) {
        return switch (field.getType()) {
            case INT32, SINT32, SFIXED32 -> Types.IntegerType.get();
            case INT64, SINT64, SFIXED64, UINT32, FIXED32 -> Types.LongType.get();
            case UINT64, FIXED64 -> Types.DecimalType.of(UNSIGNED_LONG_DIGITS, 0);
            case FLOAT -> Types.FloatType.get();
            case DOUBLE -> Types.DoubleType.get();
            case BOOL -> Types.BooleanType.get();
            case STRING, ENUM -> ColumnTypes.STRING;
            case BYTES -> Types.BinaryType.get();
            case MESSAGE, GROUP -> message(field);
        };
    }

    private Type message(FieldDescriptor field) {
        Descriptor type = field.getMessageType();
        return switch (WellKnownType.of(type)) {
            case FIELDS -> struct(type);
            case TIMESTAMP -> Types.TimestampType.withZone();
            case DATE -> Types.DateType.get();
            case TIME -> Types.TimeType.get();
            case DECIMAL -> decimal(field);
            case WRAPPER -> value(type.findFieldByNumber(1));
            case JSON_CONTAINER, JSON_VALUE -> ColumnTypes.STRING;
        };
    }

    private static Type decimal(FieldDescriptor field) {
        try {
            Map<String, String> params = params(field);
            String scale = params.get("scale");
            return scale == null
                    ? ColumnTypes.ANY_DECIMAL
                    : ColumnTypes.decimal(
                            Integer.parseInt(params.getOrDefault("precision", "0")), Integer.parseInt(scale));
        } catch (InvalidProtocolBufferException | NumberFormatException notConfluents) {
            return ColumnTypes.ANY_DECIMAL;
        }
    }

    private static Map<String, String> params(FieldDescriptor field) throws InvalidProtocolBufferException {
        Map<String, String> params = new HashMap<>();
        for (ByteString meta : parts(field.getOptions().toByteString(), FIELD_META)) {
            for (ByteString entry : parts(meta, PARAMS)) {
                params.put(
                        ByteString.copyFrom(parts(entry, 1)).toStringUtf8(),
                        ByteString.copyFrom(parts(entry, 2)).toStringUtf8());
            }
        }
        return params;
    }

    private static List<ByteString> parts(ByteString message, int number) throws InvalidProtocolBufferException {
        return UnknownFieldSet.parseFrom(message).getField(number).getLengthDelimitedList();
    }
}
