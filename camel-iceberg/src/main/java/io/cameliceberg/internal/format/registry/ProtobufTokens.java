package io.cameliceberg.internal.format.registry;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowBuilder;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.ChronoField;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns a parsed message into tokens. */
final class ProtobufTokens {
    private final RowBuilder row;

    ProtobufTokens(RowBuilder row) {
        this.row = row;
    }

    void message(Message message) throws IOException {
        refuseUnknownFields(message);
        Descriptor type = message.getDescriptorForType();
        switch (WellKnownType.of(type)) {
            case FIELDS -> fields(message);
            case TIMESTAMP ->
                row.add(Instant.ofEpochSecond(
                        (Long) part(message, 1), ChronoField.NANO_OF_SECOND.checkValidValue(number(message, 2))));
            case DATE -> row.add(date(number(message, 1), number(message, 2), number(message, 3)));
            case TIME ->
                row.add(LocalTime.of(number(message, 1), number(message, 2), number(message, 3), number(message, 4)));
            case DECIMAL ->
                row.add(Decimals.of(((ByteString) part(message, 1)).asReadOnlyByteBuffer(), number(message, 3)));
            case WRAPPER, JSON_CONTAINER -> field(message, type.findFieldByNumber(1));
            case JSON_VALUE -> jsonValue(message);
        }
    }

    /** The value names its own schema, so such a field is damage, or data that would be dropped unseen. */
    private static void refuseUnknownFields(Message message) throws IOException {
        if (!message.getUnknownFields().isEmpty()) {
            int number = message.getUnknownFields().asMap().keySet().iterator().next();
            throw new IOException("field " + number + " is unknown to "
                    + message.getDescriptorForType().getName() + ", or of another type");
        }
    }

    private static Object part(Message message, int number) {
        return message.getField(message.getDescriptorForType().findFieldByNumber(number));
    }

    private static int number(Message message, int number) {
        return (Integer) part(message, number);
    }

    /** Zero stands for a part that is not given. A date with only some parts stays text, for its column to judge. */
    private static @Nullable Object date(int year, int month, int day) {
        if (year != 0 && month != 0 && day != 0) {
            return LocalDate.of(year, month, day);
        }
        return (year | month | day) == 0 ? null : year + "-" + month + "-" + day;
    }

    private void jsonValue(Message message) throws IOException {
        FieldDescriptor kind = message.getOneofFieldDescriptor(
                message.getDescriptorForType().getOneofs().get(0));
        if (kind == null || kind.getType() == FieldDescriptor.Type.ENUM) {
            row.add(null);
        } else {
            field(message, kind);
        }
    }

    private void fields(Message message) throws IOException {
        int object = row.open(Kind.OBJECT);
        for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
            row.add(field.getName());
            boolean hasDefault = field.hasDefaultValue() && field.getContainingOneof() == null;
            if (field.hasPresence() && !hasDefault && !message.hasField(field)) {
                row.add(null);
            } else {
                field(message, field);
            }
        }
        row.close(object);
    }

    private void field(Message message, FieldDescriptor field) throws IOException {
        Object content = message.getField(field);
        if (field.isMapField()) {
            map(field.getMessageType(), (List<?>) content);
        } else if (field.isRepeated()) {
            int array = row.open(Kind.ARRAY);
            for (Object element : (List<?>) content) {
                value(field, element);
            }
            row.close(array);
        } else {
            value(field, content);
        }
    }

    /** Of the entries for one key, Protobuf says that the last counts. */
    private void map(Descriptor entryType, List<?> entries) throws IOException {
        Map<Object, Object> latest = new LinkedHashMap<>();
        for (Object entry : entries) {
            refuseUnknownFields((Message) entry);
            latest.put(part((Message) entry, 1), part((Message) entry, 2));
        }
        int object = row.open(Kind.OBJECT);
        for (Map.Entry<Object, Object> entry : latest.entrySet()) {
            value(entryType.findFieldByNumber(1), entry.getKey());
            value(entryType.findFieldByNumber(2), entry.getValue());
        }
        row.close(object);
    }

    private void value(FieldDescriptor field, Object value) throws IOException {
        switch (field.getType()) {
            case MESSAGE, GROUP -> message((Message) value);
            case ENUM -> row.add(symbol((EnumValueDescriptor) value));
            case BYTES -> row.add(((ByteString) value).asReadOnlyByteBuffer());
            case UINT32, FIXED32 -> row.add(Integer.toUnsignedLong((Integer) value));
            case UINT64, FIXED64 -> row.add(new BigInteger(Long.toUnsignedString((Long) value)));
            default -> row.add(value);
        }
    }

    /** A proto3 enum may hold a number that has no name. */
    private static String symbol(EnumValueDescriptor value) {
        boolean named = value.getType().findValueByNumber(value.getNumber()) != null;
        return named ? value.getName() : Integer.toString(value.getNumber());
    }
}
