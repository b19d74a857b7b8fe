package io.cameliceberg.internal.format.registry;

import com.google.protobuf.Descriptors.Descriptor;

/** What a message type stands for. It goes by name, since a registry may hold its own copy of a well-known file. */
enum WellKnownType {
    FIELDS,
    TIMESTAMP,
    DATE,
    TIME,
    DECIMAL,
    /** A scalar that can be null. */
    WRAPPER,
    /** A JSON object or array, whose content is its one field. */
    JSON_CONTAINER,
    JSON_VALUE;

    static WellKnownType of(Descriptor type) {
        return switch (type.getFullName()) {
            case "google.protobuf.Timestamp" -> TIMESTAMP;
            case "google.type.Date" -> DATE;
            case "google.type.TimeOfDay" -> TIME;
            case "confluent.type.Decimal" -> DECIMAL;
            case "google.protobuf.DoubleValue",
                    "google.protobuf.FloatValue",
                    "google.protobuf.Int64Value",
                    "google.protobuf.UInt64Value",
                    "google.protobuf.Int32Value",
                    "google.protobuf.UInt32Value",
                    "google.protobuf.BoolValue",
                    "google.protobuf.StringValue",
                    "google.protobuf.BytesValue" -> WRAPPER;
            case "google.protobuf.Struct", "google.protobuf.ListValue" -> JSON_CONTAINER;
            case "google.protobuf.Value" -> JSON_VALUE;
            default -> FIELDS;
        };
    }
}
