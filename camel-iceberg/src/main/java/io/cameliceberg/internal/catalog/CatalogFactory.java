package io.cameliceberg.internal.catalog;

import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials;
import io.cameliceberg.internal.catalog.folder.FolderCatalog;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.Threads;
import io.cameliceberg.internal.storage.AwsOptionCredentials;
import io.cameliceberg.internal.storage.FileIOFactory;
import io.cameliceberg.internal.storage.LocalFileIO;
import io.cameliceberg.internal.storage.Secrets;
import io.cameliceberg.internal.storage.StoreProperties;
import java.io.Closeable;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.aws.glue.GlueCatalog;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.jdbc.JdbcClientPool;

/** Opens a catalog of any kind, for one attempt to connect. A kind's optional library is loaded only for that kind. */
final class CatalogFactory {
    /** The warehouses for which a Hadoop catalog needs none of Hadoop's file systems, besides local ones. */
    private static final Pattern OBJECT_STORE = Pattern.compile("(s3[an]?|gs|abfss?|wasbs?)://.*");

    private static final String HADOOP_PREFIX = "hadoop.";
    private static final String HIVE_WAREHOUSE = "hive.metastore.warehouse.dir";

    final CatalogOptions options;
    final Secrets secrets;
    final Clock clock;
    final Threads threads;

    /** All that must be closed with the catalog, or when the attempt fails. */
    final CloseableGroup resources = new CloseableGroup();

    CatalogFactory(CatalogOptions options, Secrets secrets, Clock clock, Threads threads) {
        this.options = options;
        this.secrets = secrets;
        this.clock = clock;
        this.threads = threads;
        resources.setSuppressCloseFailure(true);
    }

    Catalog open() {
        Catalog catalog = switch (options.kind()) {
            case BEAN -> Objects.requireNonNull(options.catalog());
            case EMBEDDED -> EmbeddedCatalog.open(this);
            case REST -> RestCatalogFactory.open(this);
            case JDBC -> openJdbc();
            case GLUE -> Glue.open(this);
            case HADOOP -> openHadoop();
            case HIVE -> openHive();
            case NESSIE -> NessieCatalogFactory.open(this);
        };
        if (options.kind() != CatalogKind.BEAN && catalog instanceof Closeable closeable) {
            resources.addCloseable(closeable);
        }
        return catalog;
    }

    /** The properties for a catalog that chooses locations and writes metadata files in this process. */
    Map<String, String> properties() {
        Map<String, String> properties = new HashMap<>();
        if (options.catalogUri() != null) {
            properties.put(CatalogProperties.URI, options.catalogUri());
        }
        if (options.warehouse() != null) {
            properties.put(CatalogProperties.WAREHOUSE_LOCATION, CatalogOptions.location(options.warehouse()));
        }
        properties.putAll(options.allProperties());
        return properties;
    }

    /** The one FileIO of such a catalog. */
    MetastoreFileIO openFileIO(Map<String, String> properties) {
        Configuration hadoop = properties.containsKey(CatalogProperties.FILE_IO_IMPL) ? hadoopConfiguration() : null;
        FileIO io = new FileIOFactory(properties, clock, threads).create(properties, hadoop, null);
        resources.addCloseable(io);
        return new MetastoreFileIO(io);
    }

    /** Iceberg's catalog creates its two SQL tables if they are missing, and is never asked to migrate them. */
    private Catalog openJdbc() {
        Map<String, String> properties = properties();
        if (options.access().credentials() instanceof CatalogCredentials.Password login) {
            properties.computeIfAbsent("jdbc.user", unused -> login.username());
            properties.computeIfAbsent("jdbc.password", unused -> login.password());
        }
        String uri = Objects.requireNonNull(properties.get(CatalogProperties.URI));
        // JDBC's own timeouts do not reach a stalled socket, so each driver gets its own.
        if (uri.startsWith("jdbc:postgresql:")) {
            setJdbcTimeouts(
                    properties, options.requestTimeoutSeconds(), "connectTimeout", "loginTimeout", "socketTimeout");
            // The SQL states of a connection that the server has ended, as it does when it restarts.
            properties.putIfAbsent("retryable_status_codes", "57P01,57P02,57P05");
        } else if (uri.startsWith("jdbc:mysql:") || uri.startsWith("jdbc:mariadb:")) {
            setJdbcTimeouts(properties, options.requestTimeoutMillis(), "connectTimeout", "socketTimeout");
        } else if (uri.startsWith("jdbc:sqlite:")) {
            setJdbcTimeouts(properties, options.requestTimeoutMillisOrMax(), "busy_timeout");
        }
        FileIO io = openFileIO(properties);
        JdbcClientPool pool = new JdbcClientPool(uri, properties);
        resources.addCloseable(pool);
        JdbcCatalog catalog = new JdbcCatalog(unused -> io, unused -> pool, true);
        catalog.initialize(options.catalogName(), properties);
        return catalog;
    }

    private static void setJdbcTimeouts(Map<String, String> properties, int timeout, String... names) {
        for (String name : names) {
            properties.putIfAbsent(JdbcCatalog.PROPERTY_PREFIX + name, Integer.toString(timeout));
        }
    }

    private Catalog openHadoop() {
        Map<String, String> properties = properties();
        String warehouse = Objects.requireNonNull(properties.get(CatalogProperties.WAREHOUSE_LOCATION));
        if (LocalFileIO.isLocal(warehouse) || OBJECT_STORE.matcher(warehouse).matches()) {
            return new FolderCatalog(options.catalogName(), warehouse, properties, openFileIO(properties));
        }
        HadoopCatalog catalog = new HadoopCatalog();
        catalog.setConf(hadoopConfiguration());
        catalog.initialize(options.catalogName(), properties);
        return catalog;
    }

    /** By reflection, because we compile without Hive. */
    private Catalog openHive() {
        Configuration hadoop = hadoopConfiguration();
        setUnlessGiven(hadoop, "hive.metastore.client.socket.timeout", options.requestTimeoutSeconds() + "s");
        // The client would wait through three rounds of three attempts inside each of our own retries.
        setUnlessGiven(hadoop, "hive.metastore.connect.retries", "1");
        setUnlessGiven(hadoop, "hive.metastore.client.connect.retry.delay", "0s");
        // Iceberg wants a warehouse even for a database whose location it leaves to the metastore.
        setUnlessGiven(hadoop, HIVE_WAREHOUSE, "/unused");
        // Without a key of our own, Iceberg gives all clients of a metastore one pool, with the settings of the first.
        hadoop.set("camel-iceberg.client", UUID.randomUUID().toString());
        Map<String, String> properties = properties();
        properties.putIfAbsent(CatalogProperties.CLIENT_POOL_CACHE_KEYS, "conf:camel-iceberg.client");
        MetastoreFileIO io = openFileIO(properties);
        try {
            Class<? extends Catalog> hive =
                    Class.forName(CatalogUtil.ICEBERG_CATALOG_HIVE).asSubclass(Catalog.class);
            Catalog catalog = hive.getConstructor().newInstance();
            CatalogUtil.configureHadoopConf(catalog, hadoop);
            catalog.initialize(options.catalogName(), MetastoreFileIO.nameIn(properties));
            // All of its tables share one FileIO, and making a table's operations sends no request.
            Object anyTable = hive.getMethod("newTableOps", TableIdentifier.class)
                    .invoke(catalog, TableIdentifier.of("any", "any"));
            io.serve((TableOperations) anyTable);
            return catalog;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot load Iceberg's Hive catalog", e);
        }
    }

    /** The properties of a new namespace. If no warehouse is set, a Hive metastore is to put it in its own. */
    static Map<String, String> namespaceProperties(CatalogOptions options) {
        boolean leftToMetastore = options.kind() == CatalogKind.HIVE
                && options.warehouse() == null
                && !options.properties().containsKey(CatalogProperties.WAREHOUSE_LOCATION)
                && !isGiven(options, HIVE_WAREHOUSE);
        return leftToMetastore ? Collections.singletonMap("location", null) : Map.of();
    }

    private void setUnlessGiven(Configuration hadoop, String name, String value) {
        if (!isGiven(options, name)) {
            hadoop.set(name, value);
        }
    }

    private static boolean isGiven(CatalogOptions options, String name) {
        return options.properties().containsKey(name) || options.properties().containsKey(HADOOP_PREFIX + name);
    }

    /** The site files on the class path, and over them {@code catalogProperty.hive.*} and {@code hadoop.NAME} as NAME. */
    private Configuration hadoopConfiguration() {
        Configuration hadoop = new Configuration();
        options.properties().forEach((name, value) -> {
            if (name.startsWith(HADOOP_PREFIX)) {
                hadoop.set(name.substring(HADOOP_PREFIX.length()), value);
            } else if (name.startsWith("hive.") || name.startsWith("iceberg.")) {
                hadoop.set(name, value);
            }
        });
        return hadoop;
    }

    /** Glue through its own API, with the {@code aws*} credentials. A class of its own, because it needs the AWS SDK. */
    private static final class Glue {
        private static final String ENDPOINT = "glue.endpoint";

        static Catalog open(CatalogFactory factory) {
            CatalogOptions options = factory.options;
            MetastoreFileIO io = factory.openFileIO(factory.properties());
            Map<String, String> properties = MetastoreFileIO.nameIn(factory.properties());
            properties.computeIfAbsent(ENDPOINT, unused -> options.catalogUri());
            properties.remove(CatalogProperties.URI);
            String region = properties.get(StoreProperties.AWS_REGION);
            properties.put(
                    StoreProperties.AWS_REGION,
                    AwsOptionCredentials.region(region, properties, properties.get(ENDPOINT))
                            .id());
            properties.putIfAbsent(StoreProperties.AWS_PROVIDER, StoreProperties.OUR_AWS_PROVIDER);
            // Glue's client reads the same properties as S3's, but is to follow requestTimeout.
            for (String timeout : List.of(StoreProperties.S3_CONNECT_TIMEOUT, StoreProperties.S3_SOCKET_TIMEOUT)) {
                properties.put(
                        timeout,
                        options.properties()
                                .getOrDefault(timeout, Integer.toString(options.requestTimeoutMillisOrMax())));
            }
            Catalog catalog = new GlueCatalog() {
                @Override
                protected TableOperations newTableOps(TableIdentifier id) {
                    return io.serve(super.newTableOps(id));
                }
            };
            catalog.initialize(options.catalogName(), properties);
            return catalog;
        }
    }
}
