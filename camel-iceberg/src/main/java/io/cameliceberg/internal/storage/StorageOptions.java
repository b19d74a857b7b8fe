package io.cameliceberg.internal.storage;

import static io.cameliceberg.internal.storage.StoreProperties.PINNED;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.CatalogProperties;
import org.jspecify.annotations.Nullable;

/** @param values the storage options that are set, checked, by their {@link StoreProperties} */
public record StorageOptions(Map<String, String> values) {
    public static final StorageOptions NONE = new StorageOptions(Map.of());

    public StorageOptions {
        values = Map.copyOf(values);
    }

    /**
     * The properties for a catalog or a {@link StoreFileIO}: these options, and over them {@code catalogProperty.*}.
     * They also give Iceberg's clients for Glue and SigV4 the region and the {@code aws*} credentials.
     */
    public Map<String, String> with(Map<String, String> catalogProperties) {
        Map<String, String> own = new HashMap<>(values);
        if (values.keySet().stream().anyMatch(key -> key.startsWith(StoreProperties.AWS_PROVIDER))) {
            // By name, since the class cannot be loaded without the SDK.
            own.put(StoreProperties.AWS_PROVIDER, getClass().getPackageName() + ".AwsOptionCredentials");
        }
        own.putAll(catalogProperties);
        for (String key : List.of(StoreProperties.AWS_REGION, StoreProperties.S3_ENDPOINT)) {
            if (own.containsKey(StoreProperties.AWS_ROLE_ARN) && own.containsKey(key)) {
                own.put(StoreProperties.AWS_PROVIDER + "." + key, own.get(key));
            }
        }
        Map<String, String> all = new HashMap<>(own);
        own.forEach((key, value) -> {
            if (key.equals(CatalogProperties.FILE_IO_IMPL)
                    || Arrays.stream(Cloud.values()).anyMatch(cloud -> cloud.reads(key))) {
                all.put(PINNED + key, value);
            }
        });
        return all;
    }

    public @Nullable String awsRegion() {
        return values.get(StoreProperties.AWS_REGION);
    }

    /** Whether an option or a property gives credentials for any store. */
    public boolean hasCredentials(Map<String, String> catalogProperties) {
        return with(catalogProperties).keySet().stream()
                .anyMatch(
                        key -> Arrays.stream(Cloud.values()).anyMatch(cloud -> cloud.signsIn(key) || cloud.vends(key)));
    }

    /** What no message may show. */
    public List<String> secrets() {
        return StoreSecrets.in(values);
    }

    @Override
    public String toString() {
        return "StorageOptions" + values.keySet();
    }
}
