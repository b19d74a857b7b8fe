package io.cameliceberg.internal.format.objects;

import org.jspecify.annotations.Nullable;

/** Recognises Kafka Connect's records without loading its classes, which may be absent. */
public final class ConnectStructs {
    private ConnectStructs() {}

    public static boolean isStruct(@Nullable Object value) {
        return value != null && value.getClass().getName().equals("org.apache.kafka.connect.data.Struct");
    }
}
