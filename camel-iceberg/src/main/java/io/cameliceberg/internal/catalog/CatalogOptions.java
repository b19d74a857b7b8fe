package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.StorageOptions;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.rest.RESTCatalog;
import org.jspecify.annotations.Nullable;

/**
 * Which catalog to use, and how. Equal options share one client.
 *
 * @param catalog the user's bean
 * @param properties the options {@code catalogProperty.*}
 * @param headers the options {@code catalogHeader.*}
 * @param requestTimeout zero is off
 */
public record CatalogOptions(
        @Nullable Catalog catalog,
        @Nullable String warehouse,
        @Nullable String catalogUri,
        @Nullable String catalogType,
        String catalogName,
        Map<String, String> properties,
        Map<String, String> headers,
        Duration requestTimeout,
        CatalogAccess access,
        StorageOptions storage) {

    /** Does no I/O. Throws {@code INVALID_OPTION} for bad or conflicting options. */
    public CatalogOptions {
        warehouse = emptyAsNull(warehouse);
        catalogUri = emptyAsNull(catalogUri == null ? null : catalogUri.strip());
        catalogType = emptyAsNull(catalogType);
        properties = Map.copyOf(properties);
        headers = Map.copyOf(headers);
        if (catalogName.isBlank()) {
            throw invalid("catalogName is empty. Leave it out, or give a name.");
        }
        if (requestTimeout.isNegative()) {
            throw invalid("requestTimeout is negative. Give a duration such as 60s, or 0 for none.");
        }
        if (catalog != null) {
            refuseBesideBean("warehouse", warehouse != null);
            refuseBesideBean("catalogUri", catalogUri != null);
            refuseBesideBean("catalogType", catalogType != null);
            refuseBesideBean("catalogProperty.*", !properties.isEmpty());
            refuseBesideBean("a storage option", !storage.equals(StorageOptions.NONE));
        }
        CatalogKind kind = CatalogKind.of(catalog != null, catalogUri, catalogType);
        if (!headers.isEmpty() && !kind.takes("catalogHeader")) {
            throw invalid("catalogHeader.* does not apply to " + kind.title() + ". Remove it, or check catalogUri.");
        }
        if (kind == CatalogKind.EMBEDDED) {
            EmbeddedConnector.check(warehouse, properties);
        }
        CatalogChecks.check(kind, catalogUri, warehouse);
        CatalogChecks.checkSignIn(access.signIn(), headers);
    }

    /** With no sign-in. */
    public CatalogOptions(
            @Nullable Catalog catalog,
            @Nullable String warehouse,
            @Nullable String catalogUri,
            @Nullable String catalogType,
            String catalogName,
            Map<String, String> properties,
            Map<String, String> headers,
            Duration requestTimeout) {
        this(
                catalog,
                warehouse,
                catalogUri,
                catalogType,
                catalogName,
                properties,
                headers,
                requestTimeout,
                CatalogAccess.OPEN,
                StorageOptions.NONE);
    }

    /** The storage options as properties, and over them {@code catalogProperty.*}. */
    public Map<String, String> allProperties() {
        return storage.with(properties);
    }

    CatalogKind kind() {
        return CatalogKind.of(catalog != null, catalogUri, catalogType);
    }

    /** Whether it is known, with no I/O, not to be a REST catalog. */
    public boolean isNotRest() {
        return catalog == null ? kind() != CatalogKind.REST : !(catalog instanceof RESTCatalog);
    }

    /** In milliseconds, for a library to which zero means no wait at all. */
    int requestTimeoutOrForEver() {
        return requestTimeout.isZero() ? Integer.MAX_VALUE : requestTimeoutMillis();
    }

    /** Rounded up. Zero is off. */
    int requestTimeoutSeconds() {
        return (int) Math.min((requestTimeoutMillis() + 999L) / 1000, Integer.MAX_VALUE / 1000);
    }

    /** Zero is off. */
    int requestTimeoutMillis() {
        if (requestTimeout.compareTo(Duration.ofMillis(Integer.MAX_VALUE)) > 0) {
            return Integer.MAX_VALUE;
        }
        return requestTimeout.isZero() ? 0 : (int) Math.max(1, requestTimeout.toMillis());
    }

    /** Names the catalog for a message, with no secret. */
    @Override
    public String toString() {
        if (catalog != null) {
            return "the catalog bean (" + catalog.getClass().getName() + ")";
        }
        if (catalogUri != null) {
            return "the catalog at " + catalogUri.replaceFirst("[?;].*", "");
        }
        return kind() == CatalogKind.GLUE ? "the Glue catalog" : "the catalog in " + warehouse;
    }

    static IcebergException invalid(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot choose a catalog: " + reason);
    }

    private static void refuseBesideBean(String option, boolean isSet) {
        if (isSet) {
            throw invalid("catalog and " + option + " are both set, but a catalog bean is used as it is. Remove one.");
        }
    }

    private static @Nullable String emptyAsNull(@Nullable String value) {
        return value == null || value.isBlank() ? null : value;
    }
}
