package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * A service with rules of its own. Each is known by something that its protocol demands, and never by its host, so a
 * proxy or a private endpoint in front of it changes nothing.
 */
enum Service {
    /** Through its own API. */
    GLUE,
    GLUE_REST,
    HIVE,
    /** Through its own endpoint or through Glue's. */
    S3_TABLES,
    UNITY,
    NESSIE,
    OTHER;

    static final String SIGNING_NAME = "rest.signing-name";

    private static final Pattern TABLE_BUCKET = Pattern.compile("^arn:[\\w-]+:s3tables:|(^|:)s3tablescatalog[/:]");
    /** S3 reserves this suffix. */
    private static final Pattern IN_TABLE_BUCKET = Pattern.compile("s3a?://[^/]+--table-s3(/|$)");

    /** @param catalog null before it is connected */
    static Service of(CatalogOptions options, @Nullable Catalog catalog) {
        if (catalog instanceof RESTCatalog rest) {
            return of(rest.properties());
        }
        return switch (options.kind()) {
            case REST -> of(RestConnector.properties(options));
            case GLUE -> GLUE;
            case HIVE -> HIVE;
            case NESSIE -> NESSIE;
            default -> catalog != null && catalog.getClass().getName().endsWith(".NessieCatalog") ? NESSIE : OTHER;
        };
    }

    /** From a REST client's properties, with or without those of its server. */
    private static Service of(Map<String, String> properties) {
        String signingName = properties.getOrDefault(SIGNING_NAME, "");
        String warehouse = properties.getOrDefault(CatalogProperties.WAREHOUSE_LOCATION, "");
        if (signingName.equals("s3tables") || TABLE_BUCKET.matcher(warehouse).find()) {
            return S3_TABLES;
        }
        if (signingName.equals("glue")) {
            return GLUE_REST;
        }
        if (properties.getOrDefault(CatalogProperties.URI, "").contains("/unity-catalog/iceberg")) {
            return UNITY;
        }
        return properties.containsKey("nessie.is-nessie-catalog") ? NESSIE : OTHER;
    }

    /** A table can give its service away where the catalog does not, as behind a bean. */
    static Service of(TableMetadata table) {
        if (table.properties().containsKey("nessie.commit.id")) {
            return NESSIE;
        }
        return IN_TABLE_BUCKET.matcher(table.location()).lookingAt() ? S3_TABLES : OTHER;
    }

    /** Throws {@code INVALID_TABLE_NAME} for a name that would mean another table here, or half create one. */
    void checkName(TableIdentifier id) {
        if (id.namespace().length() > 1 && this != NESSIE && this != OTHER) {
            throw TableNames.invalid(id, "this catalog has one level of namespaces. Write it as namespace.table.");
        }
        if (this == NESSIE && (id.name().contains("@") || id.name().contains("#"))) {
            throw TableNames.invalid(id, "Nessie takes what follows @ or # for a reference. Remove it.");
        }
    }

    /** The location to ask for a new table, given that of {@code tableLocation}. Null leaves it to the catalog. */
    @Nullable
    String location(Catalog catalog, TableIdentifier id, @Nullable String given) {
        if (this == S3_TABLES && given != null) {
            throw invalid(id, "S3 Tables chooses the location of each table. Remove tableLocation.");
        }
        if (this != GLUE_REST || given != null) {
            return given;
        }
        String database = catalog instanceof SupportsNamespaces namespaces && namespaces.namespaceExists(id.namespace())
                ? namespaces.loadNamespaceMetadata(id.namespace()).getOrDefault("location", "")
                : "";
        if (database.isEmpty()) {
            throw invalid(
                    id,
                    "Glue needs a location for it. Set tableLocation=s3://BUCKET/, or give the database a location.");
        }
        return LocationUtil.stripTrailingSlash(database) + "/" + id.name();
    }

    private static IcebergException invalid(TableIdentifier id, String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, CatalogAction.CREATE.cannot(id) + reason);
    }

    boolean maintainsTables() {
        return this == S3_TABLES || this == UNITY || this == NESSIE;
    }
}
