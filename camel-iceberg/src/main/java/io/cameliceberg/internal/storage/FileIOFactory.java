package io.cameliceberg.internal.storage;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.Threads;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * Makes the FileIOs of one catalog client. A REST catalog asks for one at each load of a table, so they are cheap:
 * those whose credentials are the user's own share their SDK clients.
 */
public final class FileIOFactory {
    private static final int MAX_SHARED_CLIENTS = 64;

    /** A catalog that names one of these as its {@code io-impl} is only saying which cloud it uses. */
    private static final Set<String> ICEBERG_FILE_IOS = Set.of(
            "org.apache.iceberg.io.ResolvingFileIO",
            "org.apache.iceberg.hadoop.HadoopFileIO",
            "org.apache.iceberg.aws.s3.S3FileIO",
            "org.apache.iceberg.gcp.gcs.GCSFileIO",
            "org.apache.iceberg.azure.adlsv2.ADLSFileIO");

    /** With one of these, an S3 client calls the catalog, and so depends on all of a table's properties. */
    private static final List<String> CALLING_THE_CATALOG =
            List.of("s3.remote-signing-enabled", "client.refresh-credentials-endpoint", "client.factory");

    private record ClientKey(Cloud cloud, Map<String, String> properties) {}

    final Map<String, String> userProperties;
    final Clock clock;
    final Threads threads;
    private final Cache<ClientKey, StoreClient> sharedClients = Caffeine.newBuilder()
            .maximumSize(MAX_SHARED_CLIENTS)
            .executor(Runnable::run)
            .build();

    /** @param userProperties from {@link StorageOptions#with}. They win over what a catalog sends. */
    public FileIOFactory(Map<String, String> userProperties, Clock clock, Threads threads) {
        this.userProperties = Map.copyOf(userProperties);
        this.clock = clock;
        this.threads = threads;
    }

    /**
     * Returns a {@link StoreFileIO}, unless the user names a FileIO in {@code io-impl}, or the catalog one of its own.
     *
     * @param properties the user's, with those of the catalog and the table
     * @param hadoopConf for a FileIO that is named
     * @param restCatalog gives the authenticated client of the catalog, for remote signing
     */
    public FileIO create(
            Map<String, String> properties,
            @Nullable Configuration hadoopConf,
            @Nullable Supplier<RESTClient> restCatalog) {
        String named = userProperties.get(CatalogProperties.FILE_IO_IMPL);
        if (named == null) {
            named = properties.get(CatalogProperties.FILE_IO_IMPL);
            if (named == null || ICEBERG_FILE_IOS.contains(named)) {
                return new StoreFileIO(this, properties, restCatalog);
            }
        }
        try {
            return CatalogUtil.loadFileIO(named, properties, hadoopConf);
        } catch (IllegalArgumentException e) {
            if (!(e.getCause() instanceof NoSuchMethodException || e.getCause() instanceof ClassCastException)) {
                throw e;
            }
            throw new IcebergException(
                    ErrorCode.MISSING_DEPENDENCY,
                    "Cannot load " + named + " as a FileIO. Add the library that holds this class, or correct"
                            + " catalogProperty.io-impl.",
                    e);
        }
    }

    StoreClient sharedClient(Cloud cloud, Map<String, String> properties, Supplier<StoreClient> open) {
        boolean callsCatalog = CALLING_THE_CATALOG.stream().anyMatch(properties::containsKey);
        Map<String, String> relevant =
                callsCatalog ? properties : PropertyUtil.filterProperties(properties, cloud::reads);
        return sharedClients.get(new ClientKey(cloud, relevant), unused -> open.get());
    }
}
