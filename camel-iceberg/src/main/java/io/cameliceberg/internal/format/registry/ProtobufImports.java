package io.cameliceberg.internal.format.registry;

import com.google.protobuf.AnyProto;
import com.google.protobuf.ApiProto;
import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DurationProto;
import com.google.protobuf.EmptyProto;
import com.google.protobuf.FieldMaskProto;
import com.google.protobuf.SourceContextProto;
import com.google.protobuf.StructProto;
import com.google.protobuf.TimestampProto;
import com.google.protobuf.TypeProto;
import com.google.protobuf.WrappersProto;
import com.google.type.CalendarPeriodProto;
import com.google.type.ColorProto;
import com.google.type.DateProto;
import com.google.type.DateTimeProto;
import com.google.type.DayOfWeekProto;
import com.google.type.DecimalProto;
import com.google.type.ExprProto;
import com.google.type.FractionProto;
import com.google.type.IntervalProto;
import com.google.type.LatLngProto;
import com.google.type.MoneyProto;
import com.google.type.MonthProto;
import com.google.type.PhoneNumberProto;
import com.google.type.PostalAddressProto;
import com.google.type.QuaternionProto;
import com.google.type.TimeOfDayProto;
import java.io.IOException;

/** The files that a registry knows by itself, so that a schema imports them with no reference. */
final class ProtobufImports {
    private ProtobufImports() {}

    /** Only the case that is taken loads its class, so {@code google/type} is needed only by those who import it. */
    static FileDescriptor builtIn(String path) throws IOException, DescriptorValidationException {
        return switch (path) {
            case "google/protobuf/any.proto" -> AnyProto.getDescriptor();
            case "google/protobuf/api.proto" -> ApiProto.getDescriptor();
            case "google/protobuf/descriptor.proto" -> DescriptorProtos.getDescriptor();
            case "google/protobuf/duration.proto" -> DurationProto.getDescriptor();
            case "google/protobuf/empty.proto" -> EmptyProto.getDescriptor();
            case "google/protobuf/field_mask.proto" -> FieldMaskProto.getDescriptor();
            case "google/protobuf/source_context.proto" -> SourceContextProto.getDescriptor();
            case "google/protobuf/struct.proto" -> StructProto.getDescriptor();
            case "google/protobuf/timestamp.proto" -> TimestampProto.getDescriptor();
            case "google/protobuf/type.proto" -> TypeProto.getDescriptor();
            case "google/protobuf/wrappers.proto" -> WrappersProto.getDescriptor();
            case "google/type/calendar_period.proto" -> CalendarPeriodProto.getDescriptor();
            case "google/type/color.proto" -> ColorProto.getDescriptor();
            case "google/type/date.proto" -> DateProto.getDescriptor();
            case "google/type/datetime.proto" -> DateTimeProto.getDescriptor();
            case "google/type/dayofweek.proto" -> DayOfWeekProto.getDescriptor();
            case "google/type/decimal.proto" -> DecimalProto.getDescriptor();
            case "google/type/expr.proto" -> ExprProto.getDescriptor();
            case "google/type/fraction.proto" -> FractionProto.getDescriptor();
            case "google/type/interval.proto" -> IntervalProto.getDescriptor();
            case "google/type/latlng.proto" -> LatLngProto.getDescriptor();
            case "google/type/money.proto" -> MoneyProto.getDescriptor();
            case "google/type/month.proto" -> MonthProto.getDescriptor();
            case "google/type/phone_number.proto" -> PhoneNumberProto.getDescriptor();
            case "google/type/postal_address.proto" -> PostalAddressProto.getDescriptor();
            case "google/type/quaternion.proto" -> QuaternionProto.getDescriptor();
            case "google/type/timeofday.proto" -> TimeOfDayProto.getDescriptor();
            // It declares only options, which are read by their numbers.
            case "confluent/meta.proto" -> link(FileDescriptorProto.newBuilder().setName(path));
            case "confluent/type/decimal.proto" -> link(confluentDecimal().setName(path));
            case "confluent/type/variant.proto" -> link(confluentVariant().setName(path));
            default -> throw new IOException("it imports " + path + " with no reference to it");
        };
    }

    private static FileDescriptorProto.Builder confluentDecimal() {
        return FileDescriptorProto.newBuilder()
                .setPackage("confluent.type")
                .addMessageType(DescriptorProto.newBuilder()
                        .setName("Decimal")
                        .addField(field(1, "value", FieldDescriptorProto.Type.TYPE_BYTES))
                        .addField(field(2, "precision", FieldDescriptorProto.Type.TYPE_UINT32))
                        .addField(field(3, "scale", FieldDescriptorProto.Type.TYPE_INT32)));
    }

    private static FileDescriptorProto.Builder confluentVariant() {
        return FileDescriptorProto.newBuilder()
                .setPackage("confluent.type")
                .addMessageType(DescriptorProto.newBuilder()
                        .setName("Variant")
                        .addField(field(1, "metadata", FieldDescriptorProto.Type.TYPE_BYTES))
                        .addField(field(2, "value", FieldDescriptorProto.Type.TYPE_BYTES)));
    }

    private static FieldDescriptorProto.Builder field(int number, String name, FieldDescriptorProto.Type type) {
        return FieldDescriptorProto.newBuilder().setNumber(number).setName(name).setType(type);
    }

    private static FileDescriptor link(FileDescriptorProto.Builder file) throws DescriptorValidationException {
        return FileDescriptor.buildFrom(file.setSyntax("proto3").build(), new FileDescriptor[0]);
    }
}
