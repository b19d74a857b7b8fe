package io.cameliceberg.internal.storage;

import io.cameliceberg.error.IcebergException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.io.BulkDeletionFailureException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * Local files, S3, GCS and ADLS, by the scheme of each location. A prefix is always a folder. A cloud's failures are
 * {@link IcebergException}s, except for a missing file, which is Iceberg's {@code NotFoundException}.
 *
 * <p>It owns no connection, so closing it does nothing. That matters because Iceberg's catalogs close a FileIO when its
 * table is garbage collected, even if a batch still writes through it.
 *
 * <p>It takes the place of Iceberg's {@code ResolvingFileIO}. That needs all of Hadoop for local files, and renews
 * vended credentials only through a catalog's optional refresh endpoint, so {@code VendedCredentialsTest} fails on it.
 */
public final class StoreFileIO implements DelegateFileIO, SupportsStorageCredentials {
    private static final long serialVersionUID = 1L;
    private static final int DELETE_BATCH = 1000;
    private static final LocalFileIO LOCAL = new LocalFileIO();

    /** For a catalog that gives no expiry: the shortest life that AWS gives to a session. */
    private static final Duration ASSUMED_LIFETIME = Duration.ofMinutes(15);

    /** If the clocks differ, credentials may seem to arrive expired. That must not cost a load for each request. */
    private static final long MIN_LIFETIME_MILLIS = 400;

    /** A catalog may vend other credentials for each prefix. */
    private record Scope(Cloud cloud, String prefix) {}

    private final FileIOFactory factory;
    private final @Nullable Supplier<RESTClient> restCatalog;
    private final Map<Scope, StoreClient> clients = new ConcurrentHashMap<>();
    private volatile TableConfig config;
    private volatile @Nullable CredentialCache<TableConfig> vended;

    StoreFileIO(FileIOFactory factory, Map<String, String> properties, @Nullable Supplier<RESTClient> restCatalog) {
        this.factory = factory;
        this.restCatalog = restCatalog;
        this.config = new TableConfig(Map.copyOf(properties), List.of());
    }

    @Override
    public void setCredentials(List<StorageCredential> credentials) {
        config = new TableConfig(config.properties(), List.copyOf(credentials));
        clients.clear();
    }

    /**
     * If the catalog has vended credentials, keeps them fresh, also for files that are open. Call it before the first use.
     *
     * @param reloadTable loads the table again and returns its FileIO
     */
    public void renewWith(Supplier<FileIO> reloadTable) {
        if (isVended()) {
            vended = new CredentialCache<>(
                    withLifetime(config),
                    () -> withLifetime(reloadTable.get() instanceof StoreFileIO fresh ? fresh.config : config),
                    factory.clock);
            clients.clear();
        }
    }

    /** Remote signing counts too, because the signer's address can expire. */
    private boolean isVended() {
        return !config.credentials().isEmpty()
                || config.properties().keySet().stream()
                        .filter(key -> !factory.userProperties.containsKey(key))
                        .anyMatch(key -> Stream.of(Cloud.values()).anyMatch(cloud -> cloud.isVendable(key)));
    }

    private CredentialCache.Issued<TableConfig> withLifetime(TableConfig loaded) {
        long now = factory.clock.currentTimeMillis();
        long lifetime = loaded.expiryMillis().orElse(now + ASSUMED_LIFETIME.toMillis()) - now;
        return new CredentialCache.Issued<>(loaded, Duration.ofMillis(Math.max(MIN_LIFETIME_MILLIS, lifetime)));
    }

    @Override
    public Map<String, String> properties() {
        return config.properties();
    }

    @Override
    public List<StorageCredential> credentials() {
        return config.credentials();
    }

    @Override
    public InputFile newInputFile(String location) {
        return newInputFile(location, 0);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        StoreClient client = clientFor(location);
        return client == null ? LOCAL.newInputFile(location) : client.newInputFile(location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        StoreClient client = clientFor(location);
        return client == null ? LOCAL.newOutputFile(location) : new StoreOutputFile(client, location);
    }

    @Override
    public void deleteFile(String location) {
        StoreClient client = clientFor(location);
        if (client == null) {
            LOCAL.deleteFile(location);
        } else {
            client.delete(location);
        }
    }

    @Override
    public void deleteFiles(Iterable<String> locations) {
        // The key null stands for the local disk.
        Map<@Nullable StoreClient, List<String>> batches = new HashMap<>();
        int failures = 0;
        for (String location : locations) {
            StoreClient client = clientFor(location);
            List<String> batch = batches.computeIfAbsent(client, unused -> new ArrayList<>());
            batch.add(location);
            if (batch.size() == DELETE_BATCH) {
                failures += deleteAndCountFailures(client, batch);
                batches.remove(client);
            }
        }
        for (Map.Entry<@Nullable StoreClient, List<String>> batch : batches.entrySet()) {
            failures += deleteAndCountFailures(batch.getKey(), batch.getValue());
        }
        if (failures > 0) {
            throw new BulkDeletionFailureException(failures);
        }
    }

    private static int deleteAndCountFailures(@Nullable StoreClient client, List<String> batch) {
        try {
            if (client == null) {
                LOCAL.deleteFiles(batch);
            } else {
                client.run("delete", batch.get(0), () -> client.store.deleteAll(batch));
            }
            return 0;
        } catch (BulkDeletionFailureException e) {
            return e.numberFailedObjects();
        }
    }

    @Override
    public Iterable<FileInfo> listPrefix(String prefix) {
        // Without the slash, the prefix of the table "orders" would take in "orders_old".
        String folder = prefix.endsWith("/") ? prefix : prefix + "/";
        StoreClient client = clientFor(folder);
        return client == null ? LOCAL.listPrefix(prefix) : () -> client.list(folder);
    }

    @Override
    public void deletePrefix(String prefix) {
        if (Cloud.of(prefix) == null) {
            LOCAL.deletePrefix(prefix);
        } else {
            deleteFiles(CloseableIterable.transform(
                    CloseableIterable.withNoopClose(listPrefix(prefix)), FileInfo::location));
        }
    }

    /** Null for a local file. */
    private @Nullable StoreClient clientFor(String location) {
        Cloud cloud = Cloud.of(location);
        if (cloud == null) {
            return null;
        }
        return clients.computeIfAbsent(new Scope(cloud, config.prefixOf(location)), scope -> {
            Supplier<StoreClient> open = () -> new StoreClient(cloud, location, factory, config, vended, restCatalog);
            return vended != null
                    ? open.get()
                    : factory.sharedClient(cloud, config.propertiesFor(cloud, location, factory.userProperties), open);
        });
    }

    /** What one load of a table gave: the user's properties overridden by the catalog's, and any vended credentials. */
    record TableConfig(Map<String, String> properties, List<StorageCredential> credentials) {
        /** The longest prefix of the location that has credentials of its own, or the empty one. */
        String prefixOf(String location) {
            return credentials.stream()
                    .map(StorageCredential::prefix)
                    .filter(prefix -> withS3Scheme(location).startsWith(withS3Scheme(prefix)))
                    .max(Comparator.comparingInt(String::length))
                    .orElse("");
        }

        private static String withS3Scheme(String location) {
            return location.replaceFirst("^s3[an]:", "s3:");
        }

        /**
         * The properties for a client of that location, in which the user's win again. The two sides' credentials are
         * never mixed: the catalog's count only if the user has none, or has asked for them by {@code accessDelegation}.
         */
        Map<String, String> propertiesFor(Cloud cloud, String location, Map<String, String> userProperties) {
            Map<String, String> merged = new HashMap<>(properties);
            String prefix = prefixOf(location);
            credentials.stream()
                    .filter(credential -> credential.prefix().equals(prefix))
                    .forEach(credential -> merged.putAll(credential.config()));
            boolean asked = properties.keySet().stream().anyMatch(StoreProperties.DELEGATION_HEADER::equalsIgnoreCase);
            Map<String, String> users = PropertyUtil.filterProperties(userProperties, cloud::reads);
            if (users.keySet().stream()
                    .anyMatch(key -> cloud.isVendable(key) || (cloud.isUserCredential(key) && !asked))) {
                merged.keySet().removeIf(cloud::isVendable);
            }
            merged.putAll(users);
            return merged;
        }

        /** When the first of the credentials expires, since the epoch, if the catalog says. */
        OptionalLong expiryMillis() {
            return Stream.concat(Stream.of(properties), credentials.stream().map(StorageCredential::config))
                    .flatMap(config -> config.entrySet().stream())
                    .filter(entry -> entry.getKey().contains("token-expires-at")
                            && entry.getValue().matches("\\d{1,18}"))
                    .mapToLong(entry -> Long.parseLong(entry.getValue()))
                    .min();
        }

        /** Shows no value, because some are secrets. */
        @Override
        public String toString() {
            return "TableConfig" + properties.keySet();
        }
    }
}
