package io.cameliceberg.internal.catalog;

import io.cameliceberg.internal.catalog.folder.FolderCatalog;
import io.cameliceberg.internal.storage.LocalPaths;
import java.io.Closeable;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.io.CloseableGroup;

/** Opens a catalog of any kind. A class that needs an optional library is loaded only for its own kind. */
final class Connectors {
    /** The warehouses that Hadoop's own libraries are not needed for. */
    private static final Pattern OBJECT_STORE = Pattern.compile("(s3[an]?|gs|abfss?|wasbs?)://.*");

    private static final String HADOOP_PREFIX = "hadoop.";
    private static final String HIVE_WAREHOUSE = "hive.metastore.warehouse.dir";

    private final CatalogOptions options;
    private final Secrets secrets;
    private final CloseableGroup resources;

    /** @param resources gets all that must be closed, also if the attempt fails */
    Connectors(CatalogOptions options, Secrets secrets, CloseableGroup resources) {
        this.options = options;
        this.secrets = secrets;
        this.resources = resources;
    }

    Catalog connect() {
        Catalog catalog = switch (options.kind()) {
            case BEAN -> Objects.requireNonNull(options.catalog());
            case EMBEDDED -> EmbeddedConnector.connect(options, resources);
            case REST -> RestConnector.connect(options, secrets, resources);
            case JDBC -> JdbcConnector.connect(options, properties(), resources);
            case GLUE -> GlueConnector.connect(options, properties());
            case HADOOP -> hadoop();
            case HIVE -> hive();
            case NESSIE -> NessieConnector.connect(options, properties(), secrets, resources);
        };
        if (options.kind() != CatalogKind.BEAN && catalog instanceof Closeable closeable) {
            resources.addCloseable(closeable);
        }
        return catalog;
    }

    /** For a catalog that writes the metadata files itself. */
    private Map<String, String> properties() {
        return properties(Map.of());
    }

    private Map<String, String> properties(Map<String, String> defaults) {
        Map<String, String> properties = new HashMap<>(defaults);
        if (options.catalogUri() != null) {
            properties.put(CatalogProperties.URI, options.catalogUri());
        }
        if (options.warehouse() != null) {
            properties.put(CatalogProperties.WAREHOUSE_LOCATION, CatalogChecks.location(options.warehouse()));
        }
        properties.putAll(options.allProperties());
        MetastoreFiles.lend(options, properties, resources);
        return properties;
    }

    private Catalog hadoop() {
        String warehouse = options.properties()
                .getOrDefault(
                        CatalogProperties.WAREHOUSE_LOCATION,
                        CatalogChecks.location(Objects.requireNonNull(options.warehouse())));
        if (LocalPaths.isLocal(warehouse) || OBJECT_STORE.matcher(warehouse).matches()) {
            Map<String, String> properties = properties();
            return new FolderCatalog(options.catalogName(), warehouse, properties, MetastoreFiles.of(properties));
        }
        Map<String, String> properties =
                properties(Map.of(CatalogProperties.FILE_IO_IMPL, "org.apache.iceberg.hadoop.HadoopFileIO"));
        return CatalogUtil.loadCatalog(
                CatalogUtil.ICEBERG_CATALOG_HADOOP, options.catalogName(), properties, hadoopConfiguration(options));
    }

    private Catalog hive() {
        Configuration hadoop = hadoopConfiguration(options);
        setUnlessGiven(hadoop, "hive.metastore.client.socket.timeout", options.requestTimeoutSeconds() + "s");
        // The client would wait through three rounds of three attempts inside each of our own retries.
        setUnlessGiven(hadoop, "hive.metastore.connect.retries", "1");
        setUnlessGiven(hadoop, "hive.metastore.client.connect.retry.delay", "0s");
        // Iceberg wants one even for a database whose location it is then told to leave out.
        setUnlessGiven(hadoop, HIVE_WAREHOUSE, "/unused");
        // Iceberg shares one pool among all clients of a metastore, with the settings of the first.
        hadoop.set("camel-iceberg.client", UUID.randomUUID().toString());
        Map<String, String> properties = properties();
        properties.putIfAbsent(CatalogProperties.CLIENT_POOL_CACHE_KEYS, "conf:camel-iceberg.client");
        return CatalogUtil.loadCatalog(CatalogUtil.ICEBERG_CATALOG_HIVE, options.catalogName(), properties, hadoop);
    }

    /** The properties of a new namespace. With no warehouse, a metastore is to put it in its own. */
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

    /** The site files on the class path, then the properties {@code hive.*}, and {@code hadoop.*} less that prefix. */
    static Configuration hadoopConfiguration(CatalogOptions options) {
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
}
