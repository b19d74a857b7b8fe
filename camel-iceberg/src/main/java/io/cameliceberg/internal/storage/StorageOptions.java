package io.cameliceberg.internal.storage;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** @param values the storage options that are set, already checked, under their names in {@link StoreProperties} */
public record StorageOptions(Map<String, String> values) {
    public static final StorageOptions NONE = new StorageOptions(Map.of());

    public StorageOptions {
        values = Map.copyOf(values);
    }

    /** These options as catalog properties, overridden by the user's {@code catalogProperty.*}. */
    public Map<String, String> with(Map<String, String> catalogProperties) {
        Map<String, String> properties = new HashMap<>(values);
        if (values.keySet().stream().anyMatch(key -> key.startsWith(StoreProperties.AWS_PROVIDER))) {
            properties.put(StoreProperties.AWS_PROVIDER, StoreProperties.OUR_AWS_PROVIDER);
        }
        properties.putAll(catalogProperties);
        // Iceberg's SigV4 auth manager gives a provider only the properties under its prefix. A role needs these too.
        for (String key : List.of(StoreProperties.AWS_REGION, StoreProperties.S3_ENDPOINT)) {
            if (properties.containsKey(StoreProperties.AWS_ROLE_ARN) && properties.containsKey(key)) {
                properties.put(StoreProperties.AWS_PROVIDER + "." + key, properties.get(key));
            }
        }
        return properties;
    }

    /** Whether an option or a property gives credentials for any store. */
    public boolean hasCredentials(Map<String, String> catalogProperties) {
        return with(catalogProperties).keySet().stream()
                .anyMatch(key -> Stream.of(Cloud.values())
                        .anyMatch(cloud -> cloud.isUserCredential(key) || cloud.isVendable(key)));
    }

    /** Shows no value, because some are secrets. */
    @Override
    public String toString() {
        return "StorageOptions" + values.keySet();
    }
}
