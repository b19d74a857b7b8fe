package io.cameliceberg.internal.format;

import org.jspecify.annotations.Nullable;

/** Recognises Kafka Connect's records without loading its classes, which may be absent. */
public final class Structs {
    private Structs() {}

    public static boolean isStruct(@Nullable Object value) {
        return value != null && value.getClass().getName().equals("org.apache.kafka.connect.data.Struct");
    }
}
