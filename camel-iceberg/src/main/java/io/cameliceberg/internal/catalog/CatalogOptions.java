package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.LocalFileIO;
import io.cameliceberg.internal.storage.Secrets;
import io.cameliceberg.internal.storage.StorageOptions;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.iceberg.CatalogProperties;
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
    private static final Pattern HEADER_NAME = Pattern.compile("[A-Za-z0-9!#$%&'*+.^_`|~-]+");
    /** A password as a parameter, before a host, or in Oracle's {@code user/password@}. */
    private static final Pattern JDBC_PASSWORD =
            Pattern.compile("(?i)(password\\d?|passwd|pwd|secret|token)\\s*=|//[^/?;@]*:[^/?;@]*@|:[^:/?;]+/[^/?;]+@");

    private static final Pattern NESSIE_API = Pattern.compile(".*/v[12]/?");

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
        if (!headers.isEmpty() && !kind.usesOurHttp()) {
            throw invalid("catalogHeader.* does not apply to " + kind.title() + ". Remove it, or check catalogUri.");
        }
        if (kind == CatalogKind.EMBEDDED) {
            EmbeddedCatalog.check(warehouse, properties);
        }
        checkUriAndWarehouse(kind, catalogUri, warehouse);
        checkCredentials(access.credentials(), headers);
    }

    /** The storage options as properties, overridden by {@code catalogProperty.*}. */
    Map<String, String> allProperties() {
        return storage.with(properties);
    }

    /** The URI, the timeouts and the headers, as the properties of Iceberg's HTTP client. */
    Map<String, String> httpProperties() {
        Map<String, String> http = new HashMap<>();
        http.put(CatalogProperties.URI, catalogUri);
        http.put("rest.client.connection-timeout-ms", Integer.toString(requestTimeoutMillis()));
        http.put("rest.client.socket-timeout-ms", Integer.toString(requestTimeoutMillis()));
        // The fewest that the client accepts. Its default would wait half a minute inside each of our own retries.
        http.put("rest.client.max-retries", "1");
        headers.forEach((name, value) -> http.put("header." + name, value));
        return http;
    }

    Secrets secrets() {
        List<String> others = new ArrayList<>(headers.values());
        others.addAll(access.credentials().secrets());
        return new Secrets(allProperties(), others);
    }

    CatalogKind kind() {
        return CatalogKind.of(catalog != null, catalogUri, catalogType);
    }

    /** Whether it is known, with no I/O, not to be a REST catalog. */
    public boolean isNotRest() {
        return catalog == null ? kind() != CatalogKind.REST : !(catalog instanceof RESTCatalog);
    }

    /** For a library that takes zero to mean no wait at all. */
    int requestTimeoutMillisOrMax() {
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

    /** No message repeats a URI or a header, because until they pass these checks they may hold a secret. */
    private static void checkUriAndWarehouse(CatalogKind kind, @Nullable String uri, @Nullable String warehouse) {
        switch (kind) {
            case BEAN, EMBEDDED -> {}
            case REST -> checkHttp("catalogUri", required(kind, "catalogUri", uri), false);
            case JDBC -> {
                checkScheme(kind, required(kind, "catalogUri", uri), "jdbc:");
                if (JDBC_PASSWORD.matcher(Objects.requireNonNull(uri)).find()) {
                    throw invalid("catalogUri holds a password, and URIs get logged. Give it as catalogPassword, and"
                            + " other secrets as catalogProperty.jdbc.NAME.");
                }
                location(required(kind, "warehouse", warehouse));
            }
            case GLUE -> {
                if (uri != null) {
                    checkHttp("catalogUri", uri, false);
                }
            }
            case HADOOP -> {
                if (uri != null) {
                    throw invalid("a hadoop catalog is its warehouse, and has no catalogUri. Remove that.");
                }
                location(required(kind, "warehouse", warehouse));
            }
            case HIVE -> {
                for (String each : required(kind, "catalogUri", uri).split(",", -1)) {
                    checkScheme(kind, each.strip(), "thrift://");
                    checkAddress("catalogUri", each.strip(), false);
                }
            }
            case NESSIE -> {
                checkHttp("catalogUri", required(kind, "catalogUri", uri), false);
                if (!NESSIE_API.matcher(Objects.requireNonNull(uri)).matches()) {
                    throw invalid("catalogType=nessie needs a catalogUri that ends in /api/v2. For Nessie's Iceberg"
                            + " REST endpoint leave catalogType out, and end catalogUri in /iceberg/BRANCH.");
                }
                required(kind, "warehouse", warehouse);
            }
        }
        if (warehouse != null && (kind == CatalogKind.GLUE || kind == CatalogKind.HIVE || kind == CatalogKind.NESSIE)) {
            location(warehouse);
        }
    }

    private static void checkCredentials(CatalogCredentials credentials, Map<String, String> headers) {
        headers.forEach((name, value) -> {
            if (!HEADER_NAME.matcher(name).matches() || value.chars().anyMatch(Character::isISOControl)) {
                throw invalid("catalogHeader." + name + " has a character that an HTTP header cannot hold. Remove it.");
            }
            if (name.equalsIgnoreCase("Authorization") && !(credentials instanceof CatalogCredentials.None)) {
                throw invalid("catalogHeader." + name + " is set beside oauth2ClientId, bearerToken or sigv4Service."
                        + " Use one way to authenticate.");
            }
        });
        if (credentials instanceof CatalogCredentials.Bearer bearer
                && bearer.token().chars().anyMatch(c -> c < ' ' || c > '~')) {
            throw invalid("bearerToken has a character that an HTTP header cannot hold. Remove it.");
        }
        String tokenServer = credentials instanceof CatalogCredentials.OAuth2 client ? client.serverUri() : null;
        if (tokenServer != null) {
            checkHttp(
                    "oauth2ServerUri",
                    LocalFileIO.hasScheme(tokenServer) ? tokenServer : "http://catalog/" + tokenServer,
                    true);
        }
    }

    /** The warehouse of a catalog that makes locations from it. A local one becomes an absolute path. */
    static String location(String warehouse) {
        if (!LocalFileIO.isLocal(warehouse)) {
            return warehouse;
        }
        if (!LocalFileIO.hasFileScheme(warehouse) && !warehouse.matches("(?s)([./\\\\]|[A-Za-z]:).*")) {
            throw invalid("warehouse must be a location: a URI such as s3://bucket/lake, or a path that is absolute or"
                    + " starts with . or file:.");
        }
        return EmbeddedCatalog.folder(warehouse).toString();
    }

    private static String required(CatalogKind kind, String option, @Nullable String value) {
        if (value == null) {
            throw invalid(kind.title() + " needs " + option + ".");
        }
        return value;
    }

    private static void checkScheme(CatalogKind kind, String uri, String scheme) {
        if (!uri.startsWith(scheme)) {
            throw invalid("the catalogUri of " + kind.title() + " must start with " + scheme + ". Check catalogType.");
        }
    }

    private static void checkHttp(String option, String text, boolean takesQuery) {
        String lowerCase = text.toLowerCase(Locale.ROOT);
        if (!lowerCase.startsWith("http:") && !lowerCase.startsWith("https:")) {
            throw invalid(option + " must start with http: or https: for this catalogType.");
        }
        checkAddress(option, text, takesQuery);
    }

    private static void checkAddress(String option, String text, boolean takesQuery) {
        URI uri;
        try {
            uri = new URI(text);
        } catch (URISyntaxException e) {
            throw invalid(option + " is not a URI: " + e.getReason() + ".");
        }
        if (uri.getRawAuthority() == null) {
            throw invalid(option + " has no host. Write it as " + uri.getScheme() + "://host:port.");
        }
        if (uri.getRawAuthority().contains("@")
                || (uri.getRawQuery() != null && !takesQuery)
                || uri.getRawFragment() != null) {
            throw invalid(option + " must have no user, password" + (takesQuery ? "" : ", query")
                    + " or fragment. Credentials have options of their own.");
        }
    }

    /**
     * How to authenticate to a catalog, and how to get access to its tables' files from it.
     *
     * @param delegation null if the option is not set
     * @param tls null to use the JVM's trust store
     */
    public record CatalogAccess(
            CatalogCredentials credentials,
            @Nullable Delegation delegation,
            @Nullable TlsSettings tls) {

        /** The option {@code accessDelegation}. */
        public enum Delegation {
            VENDED_CREDENTIALS,
            REMOTE_SIGNING,
            NONE
        }
    }

    /** The ways to authenticate to a catalog. No {@code toString} shows a secret. */
    public sealed interface CatalogCredentials {
        default List<String> secrets() {
            return List.of();
        }

        record None() implements CatalogCredentials {}

        /** The login for a JDBC catalog's database. */
        record Password(@Nullable String username, @Nullable String password) implements CatalogCredentials {
            @Override
            public List<String> secrets() {
                return password == null ? List.of() : List.of(password);
            }

            @Override
            public String toString() {
                return "the user " + username;
            }
        }

        /** The client credentials flow. */
        record OAuth2(
                @Nullable String clientId,
                String clientSecret,
                @Nullable String scope,
                @Nullable String serverUri) implements CatalogCredentials {
            @Override
            public List<String> secrets() {
                return List.of(clientSecret);
            }

            @Override
            public String toString() {
                return "the client " + clientId;
            }
        }

        record Bearer(String token) implements CatalogCredentials {
            @Override
            public List<String> secrets() {
                return List.of(token);
            }

            @Override
            public String toString() {
                return "a bearer token";
            }
        }

        /** Signs with the {@code aws*} credentials of the storage options. */
        record SigV4(String service, @Nullable String region) implements CatalogCredentials {}
    }
}
