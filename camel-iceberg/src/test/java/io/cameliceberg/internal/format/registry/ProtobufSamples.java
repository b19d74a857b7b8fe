package io.cameliceberg.internal.format.registry;

import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.StructProto;
import com.google.protobuf.TextFormat;
import com.google.protobuf.TimestampProto;
import com.google.protobuf.UnknownFieldSet;
import com.google.protobuf.WrappersProto;
import com.google.type.DateProto;
import com.google.type.TimeOfDayProto;
import java.util.Base64;

/** Protobuf schemas as a registry serializes them: all named "default", with type names left as they were written. */
final class ProtobufSamples {
    private static final String DECIMAL = """
            name: 'confluent/type/decimal.proto' package: 'confluent.type' syntax: 'proto3'
            message_type { name: 'Decimal'
              field { name: 'value' number: 1 type: TYPE_BYTES }
              field { name: 'precision' number: 2 type: TYPE_UINT32 }
              field { name: 'scale' number: 3 type: TYPE_INT32 } }""";

    private static final String CUSTOMER = """
            name: 'default' package: 'crm' syntax: 'proto2' dependency: 'google/protobuf/timestamp.proto'
            message_type { name: 'Customer'
              field { name: 'name' number: 1 type: TYPE_STRING }
              field { name: 'tier' number: 2 type: TYPE_INT32 default_value: '3' }
              field { name: 'since' number: 3 type_name: 'google.protobuf.Timestamp' } }""";

    private static final String SHOP = """
            name: 'default' package: 'shop' syntax: 'proto3'
            dependency: ['crm/customer.proto', 'confluent/type/decimal.proto', 'google/protobuf/timestamp.proto',
              'google/protobuf/wrappers.proto', 'google/protobuf/struct.proto', 'google/type/date.proto',
              'google/type/timeofday.proto']
            message_type { name: 'Order'
              field { name: 'total' number: 1 type_name: 'confluent.type.Decimal' }
              field { name: 'tax' number: 2 type_name: 'confluent.type.Decimal' }
              field { name: 'id' number: 3 type: TYPE_SINT32 }
              field { name: 'u32' number: 4 type: TYPE_UINT32 }
              field { name: 'u64' number: 5 type: TYPE_FIXED64 }
              field { name: 'note' number: 6 type: TYPE_STRING }
              field { name: 'raw' number: 7 type: TYPE_BYTES }
              field { name: 'state' number: 8 type_name: 'State' }
              field { name: 'ts' number: 9 type_name: 'google.protobuf.Timestamp' }
              field { name: 'weight' number: 10 type_name: 'google.protobuf.FloatValue' }
              field { name: 'extra' number: 11 type_name: 'google.protobuf.Struct' }
              field { name: 'due' number: 12 type_name: 'google.type.Date' }
              field { name: 'slot' number: 13 type_name: 'google.type.TimeOfDay' }
              field { name: 'customer' number: 14 type_name: 'crm.Customer' }
              field { name: 'names' number: 15 label: LABEL_REPEATED type_name: 'NamesEntry' }
              field { name: 'sizes' number: 16 label: LABEL_REPEATED type: TYPE_INT64 }
              field { name: 'card' number: 17 type: TYPE_INT32 oneof_index: 0 }
              field { name: 'cash' number: 18 type: TYPE_BOOL oneof_index: 0 }
              oneof_decl { name: 'payment' }
              nested_type { name: 'NamesEntry' options { map_entry: true }
                field { name: 'key' number: 1 type: TYPE_INT32 }
                field { name: 'value' number: 2 type: TYPE_STRING } } }
            message_type { name: 'Tree'
              field { name: 'child' number: 1 type_name: 'Tree' }
              field { name: 'n' number: 2 type: TYPE_INT32 }
              nested_type { name: 'Bud' field { name: 'bud' number: 1 type: TYPE_INT32 } }
              nested_type { name: 'Leaf' field { name: 'leaf' number: 1 type: TYPE_INT32 } } }
            enum_type { name: 'State' value { name: 'NEW' number: 0 } value { name: 'SENT' number: 1 } }""";

    static final String ORDER_VALUE = """
            total { value: '\\373.' scale: 2 } tax { value: '\\005' scale: 1 } id: -7 u32: 4294967295
            u64: 18446744073709551615 note: 'çay' raw: 'ab' state: SENT ts { seconds: 1700000000 nanos: 123000 }
            weight { value: 0.1 } due { year: 2026 month: 2 day: 3 } slot { hours: 4 minutes: 5 }
            extra { fields { key: 'a' value { list_value { values { bool_value: true } values { null_value: 0 } } } } }
            customer { name: 'Ada' } names { key: 1 value: 'one' } sizes: [1, 2] card: 0""";

    final int id;
    final Descriptor order;
    final Descriptor tree;

    ProtobufSamples(FakeRegistry registry) throws Exception {
        FileDescriptorProto.Builder shop = parse(SHOP);
        ByteString meta = message(2, param("precision", "12")).concat(message(2, param("scale", "2")));
        shop.getMessageTypeBuilder(0)
                .getFieldBuilder(0)
                .getOptionsBuilder()
                .setUnknownFields(UnknownFieldSet.parseFrom(message(1088, meta)));
        FileDescriptor file = link(
                shop,
                link(parse(CUSTOMER).setName("crm/customer.proto"), TimestampProto.getDescriptor()),
                link(parse(DECIMAL)),
                TimestampProto.getDescriptor(),
                WrappersProto.getDescriptor(),
                StructProto.getDescriptor(),
                DateProto.getDescriptor(),
                TimeOfDayProto.getDescriptor());
        this.order = file.findMessageTypeByName("Order");
        this.tree = file.findMessageTypeByName("Tree");
        registry.subject("crm/customer.proto", "PROTOBUF", serialize(parse(CUSTOMER)));
        this.id = registry.register(
                "PROTOBUF", serialize(shop.addDependency("confluent/meta.proto")), "crm/customer.proto");
    }

    /** @param indexes the bytes of the message indexes, as they are on the wire */
    byte[] value(Descriptor type, String text, int... indexes) throws Exception {
        DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
        TextFormat.merge(text, message);
        byte[] head = new byte[indexes.length];
        for (int i = 0; i < indexes.length; i++) {
            head[i] = (byte) indexes[i];
        }
        return FakeRegistry.frame(id, head, message.build().toByteArray());
    }

    private static ByteString param(String key, String value) {
        return message(1, ByteString.copyFromUtf8(key)).concat(message(2, ByteString.copyFromUtf8(value)));
    }

    private static ByteString message(int number, ByteString content) {
        return UnknownFieldSet.newBuilder()
                .mergeLengthDelimitedField(number, content)
                .build()
                .toByteString();
    }

    private static FileDescriptorProto.Builder parse(String text) throws TextFormat.ParseException {
        return TextFormat.parse(text, FileDescriptorProto.class).toBuilder();
    }

    private static FileDescriptor link(FileDescriptorProto.Builder file, FileDescriptor... imports) throws Exception {
        return FileDescriptor.buildFrom(file.build(), imports);
    }

    private static String serialize(FileDescriptorProto.Builder file) {
        return Base64.getEncoder().encodeToString(file.build().toByteArray());
    }
}
