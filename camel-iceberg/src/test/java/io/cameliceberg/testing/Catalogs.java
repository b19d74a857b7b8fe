package io.cameliceberg.testing;

import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogAccess;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials;
import io.cameliceberg.internal.storage.StorageOptions;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.catalog.Catalog;

/** For a test that uses a catalog with no component. */
public final class Catalogs {
    private Catalogs() {}

    /** With the default name, no credentials and no storage options. */
    public static CatalogOptions options(
            Catalog bean,
            String warehouse,
            String uri,
            String type,
            Map<String, String> properties,
            Map<String, String> headers,
            Duration timeout) {
        CatalogAccess open = new CatalogAccess(new CatalogCredentials.None(), null, null);
        return new CatalogOptions(
                bean, warehouse, uri, type, "default", properties, headers, timeout, open, StorageOptions.NONE);
    }
}
