package io.cameliceberg.internal.catalog;

import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of catalog. The options say which kinds they apply to, in their annotations. */
public enum CatalogKind {
    BEAN(""),
    EMBEDDED(""),
    REST(""),
    JDBC("the JDBC driver of the database"),
    GLUE("org.apache.iceberg:iceberg-aws, and glue, kms, s3 and sts of software.amazon.awssdk"),
    HADOOP("org.apache.hadoop:hadoop-common and the library of the file system, such as hadoop-hdfs-client"),
    HIVE("org.apache.iceberg:iceberg-hive-metastore, org.apache.hive:hive-metastore and"
            + " org.apache.hadoop:hadoop-common"),
    NESSIE("org.apache.iceberg:iceberg-nessie");

    /** What the user must add to the class path. Empty if the component brings all that is needed. */
    final String libraries;

    CatalogKind(String libraries) {
        this.libraries = libraries;
    }

    /** Throws {@code INVALID_OPTION} if the options name no kind. */
    public static CatalogKind of(boolean bean, @Nullable String catalogUri, @Nullable String catalogType) {
        if (bean) {
            return BEAN;
        }
        if (catalogType != null && !catalogType.isBlank()) {
            return Stream.of(REST, JDBC, GLUE, HADOOP, HIVE, NESSIE)
                    .filter(kind -> kind.name().equalsIgnoreCase(catalogType.strip()))
                    .findAny()
                    .orElseThrow(() -> CatalogOptions.invalid("catalogType must be one of rest, jdbc, glue, hadoop,"
                            + " hive and nessie, but is '" + catalogType + "'."));
        }
        if (catalogUri == null || catalogUri.isBlank()) {
            return EMBEDDED;
        }
        return switch (catalogUri.strip().toLowerCase(Locale.ROOT).split(":", 2)[0]) {
            case "http", "https" -> REST;
            case "jdbc" -> JDBC;
            case "thrift" -> HIVE;
            default ->
                throw CatalogOptions.invalid(
                        "catalogUri must start with http:, https:, jdbc: or thrift:. For a folder, set warehouse instead.");
        };
    }

    /** Whether it is reached with our HTTP headers, tokens and TLS settings. */
    boolean usesOurHttp() {
        return this == REST || this == NESSIE;
    }

    /** Names the kind in a message. */
    public String title() {
        return switch (this) {
            case BEAN -> "a catalog bean";
            case EMBEDDED -> "the embedded catalog";
            default -> "a " + name().toLowerCase(Locale.ROOT) + " catalog";
        };
    }
}
