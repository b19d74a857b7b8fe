package io.cameliceberg.internal.storage;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.io.BulkDeletionFailureException;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.jspecify.annotations.Nullable;

/**
 * Local files, S3, GCS and ADLS, by the scheme of each location. A prefix is a folder. A cloud's failures are coded,
 * but for a missing file, which is Iceberg's {@code NotFoundException}.
 *
 * <p>It is cheap to make, and closing it harms nobody who still uses it. Name it as a catalog's {@code io-impl}, or
 * call {@link #of}; either way with the properties from {@link StorageOptions#with}.
 */
public final class StoreFileIO implements DelegateFileIO, SupportsStorageCredentials {
    private static final long serialVersionUID = 1L;
    private static final int DELETE_BATCH = 1000;
    private static final LocalFileIO LOCAL = new LocalFileIO();

    /** A catalog that names one of these is only saying which cloud it uses. */
    private static final Set<String> REPLACED = Set.of(
            "org.apache.iceberg.io.ResolvingFileIO",
            "org.apache.iceberg.hadoop.HadoopFileIO",
            "org.apache.iceberg.aws.s3.S3FileIO",
            "org.apache.iceberg.gcp.gcs.GCSFileIO",
            "org.apache.iceberg.azure.adlsv2.ADLSFileIO");

    private record Scope(Cloud cloud, String prefix) {}

    private final Map<Scope, StoreAccess> stores = new ConcurrentHashMap<>();
    private volatile Grant grant = new Grant(Map.of(), List.of());
    private volatile @Nullable Renewal renewal;

    public StoreFileIO() {}

    /** A {@code StoreFileIO}, unless the user names another as {@code io-impl}, or the catalog one of its own. */
    public static FileIO of(Map<String, String> properties) {
        String users = properties.get(StoreProperties.PINNED + CatalogProperties.FILE_IO_IMPL);
        String named = users != null ? users : properties.get(CatalogProperties.FILE_IO_IMPL);
        if (named != null && (users != null || !REPLACED.contains(named))) {
            return CatalogUtil.loadFileIO(named, properties, null);
        }
        StoreFileIO io = new StoreFileIO();
        io.initialize(properties);
        return io;
    }

    @Override
    public void initialize(Map<String, String> properties) {
        grant = new Grant(Map.copyOf(properties), grant.credentials());
        stores.clear();
    }

    @Override
    public void setCredentials(List<StorageCredential> credentials) {
        grant = new Grant(grant.properties(), List.copyOf(credentials));
        stores.clear();
    }

    /**
     * Renews the credentials that a catalog vended, if it did: halfway through their life, and after a refusal. Files
     * that are open go on with the new ones. Call it before the first use.
     *
     * @param reload loads the table again and returns its FileIO; what it throws reaches the caller only once the old
     *     credentials have expired
     */
    public void renewWith(Supplier<FileIO> reload) {
        if (grant.isVended()) {
            renewal = new Renewal(grant, () -> reload.get() instanceof StoreFileIO fresh ? fresh.grant : grant);
            stores.clear();
        }
    }

    @Override
    public Map<String, String> properties() {
        return grant.properties();
    }

    @Override
    public List<StorageCredential> credentials() {
        return grant.credentials();
    }

    @Override
    public InputFile newInputFile(String location) {
        return newInputFile(location, 0);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        StoreAccess store = store(location);
        return store == null ? LOCAL.newInputFile(location) : new StoreInputFile(store, location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        StoreAccess store = store(location);
        return store == null ? LOCAL.newOutputFile(location) : new StoreOutputFile(store, location);
    }

    @Override
    public void deleteFile(String location) {
        StoreAccess store = store(location);
        if (store == null) {
            LOCAL.deleteFile(location);
        } else {
            store.delete(location);
        }
    }

    @Override
    public void deleteFiles(Iterable<String> locations) {
        IdentityHashMap<@Nullable StoreAccess, List<String>> batches = new IdentityHashMap<>();
        int left = 0;
        for (String location : locations) {
            StoreAccess store = store(location);
            List<String> batch = batches.computeIfAbsent(store, unused -> new ArrayList<>());
            batch.add(location);
            if (batch.size() == DELETE_BATCH) {
                left += delete(store, batch);
                batches.remove(store);
            }
        }
        for (Map.Entry<@Nullable StoreAccess, List<String>> batch : batches.entrySet()) {
            left += delete(batch.getKey(), batch.getValue());
        }
        if (left > 0) {
            throw new BulkDeletionFailureException(left);
        }
    }

    /** Returns how many are left. */
    private static int delete(@Nullable StoreAccess store, List<String> batch) {
        try {
            if (store == null) {
                LOCAL.deleteFiles(batch);
            } else {
                store.run("delete", batch.get(0), client -> client.deleteAll(batch));
            }
            return 0;
        } catch (BulkDeletionFailureException e) {
            return e.numberFailedObjects();
        }
    }

    @Override
    public Iterable<FileInfo> listPrefix(String prefix) {
        StoreAccess store = store(folder(prefix));
        return store == null ? LOCAL.listPrefix(prefix) : () -> store.list(folder(prefix));
    }

    @Override
    public void deletePrefix(String prefix) {
        StoreAccess store = store(folder(prefix));
        if (store == null) {
            LOCAL.deletePrefix(prefix);
        } else {
            deleteFiles(() -> store.locations(folder(prefix)));
        }
    }

    @Override
    public void close() {
        stores.clear();
    }

    /** Without the slash, the prefix of the table {@code orders} would take in {@code orders_old}. */
    private static String folder(String prefix) {
        return prefix.endsWith("/") ? prefix : prefix + "/";
    }

    private @Nullable StoreAccess store(String location) {
        Cloud cloud = Cloud.of(location);
        if (cloud == null) {
            return null;
        }
        return stores.computeIfAbsent(
                new Scope(cloud, grant.prefixOf(location)), scope -> new StoreAccess(cloud, location, grant, renewal));
    }
}
