package io.cameliceberg.internal.storage;

import java.io.Closeable;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.rest.RESTClient;
import org.jspecify.annotations.Nullable;

/** Leads from a FileIO's properties, which are only text, to the client of the catalog that signs its requests. */
public final class SigningCatalogs {
    static final String KEY = "camel-iceberg.signing-catalog";

    private static final Map<String, RESTClient> OPEN = new ConcurrentHashMap<>();

    private SigningCatalogs() {}

    /** Marks the properties as those of this catalog, until the result is closed. */
    public static Closeable register(Map<String, String> properties, RESTClient catalog) {
        String key = UUID.randomUUID().toString();
        OPEN.put(key, catalog);
        properties.put(KEY, key);
        return () -> OPEN.remove(key);
    }

    static @Nullable RESTClient of(Map<String, String> properties) {
        return OPEN.get(properties.getOrDefault(KEY, ""));
    }
}
