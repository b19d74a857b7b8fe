package io.cameliceberg.internal.storage;

import static io.cameliceberg.internal.storage.StoreProperties.PINNED;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.util.PropertyUtil;

/** What a FileIO was given at one load of its table: the user's properties mixed with the catalog's. */
record Grant(Map<String, String> properties, List<StorageCredential> credentials) {
    private static final String DELEGATION = "header.X-Iceberg-Access-Delegation";

    /** The longest prefix of the location that has credentials of its own, or the empty one. */
    String prefixOf(String location) {
        return credentials.stream()
                .map(StorageCredential::prefix)
                .filter(prefix -> asS3(location).startsWith(asS3(prefix)))
                .max(Comparator.comparingInt(String::length))
                .orElse("");
    }

    private static String asS3(String location) {
        return location.replaceFirst("^s3[an]:", "s3:");
    }

    /** What the user set wins. Credentials come whole from one side: the catalog's if they were asked for. */
    Map<String, String> propertiesFor(Cloud cloud, String location) {
        Map<String, String> merged = new HashMap<>(properties);
        String prefix = prefixOf(location);
        credentials.stream()
                .filter(credential -> credential.prefix().equals(prefix))
                .forEach(credential -> merged.putAll(credential.config()));
        Map<String, String> own = PropertyUtil.propertiesWithPrefix(properties, PINNED);
        boolean asked = properties.keySet().stream().anyMatch(DELEGATION::equalsIgnoreCase);
        if (own.keySet().stream().anyMatch(key -> cloud.vends(key) || (cloud.signsIn(key) && !asked))) {
            merged.keySet().removeIf(cloud::vends);
        }
        merged.putAll(own);
        return merged;
    }

    /** Whether the catalog sent credentials, or a signer: its address can expire too. */
    boolean isVended() {
        return !credentials.isEmpty()
                || properties.keySet().stream()
                        .filter(key -> !properties.containsKey(PINNED + key))
                        .anyMatch(key -> Stream.of(Cloud.values()).anyMatch(cloud -> cloud.vends(key)));
    }

    /** In milliseconds since the epoch, if the catalog says. */
    OptionalLong expiry() {
        return Stream.concat(Stream.of(properties), credentials.stream().map(StorageCredential::config))
                .flatMap(config -> config.entrySet().stream())
                .filter(entry -> entry.getKey().contains("token-expires-at")
                        && entry.getValue().matches("\\d{1,18}"))
                .mapToLong(entry -> Long.parseLong(entry.getValue()))
                .min();
    }

    @Override
    public String toString() {
        return "Grant" + properties.keySet();
    }
}
