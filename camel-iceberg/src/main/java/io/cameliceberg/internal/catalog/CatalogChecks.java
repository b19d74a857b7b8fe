package io.cameliceberg.internal.catalog;

import static io.cameliceberg.internal.catalog.CatalogOptions.invalid;

import io.cameliceberg.internal.storage.LocalPaths;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Whether options can name a catalog. No message repeats a URI or a header: until they pass, they may hold anything. */
final class CatalogChecks {
    private static final Pattern HEADER_NAME = Pattern.compile("[A-Za-z0-9!#$%&'*+.^_`|~-]+");
    /** As a parameter, before a host, and in Oracle's {@code user/password@}. */
    private static final Pattern JDBC_PASSWORD =
            Pattern.compile("(?i)(password\\d?|passwd|pwd|secret|token)\\s*=|//[^/?;@]*:[^/?;@]*@|:[^:/?;]+/[^/?;]+@");

    private static final Pattern NESSIE_API = Pattern.compile(".*/v[12]/?");

    private CatalogChecks() {}

    static void check(CatalogKind kind, @Nullable String uri, @Nullable String warehouse) {
        switch (kind) {
            case BEAN, EMBEDDED -> {}
            case REST -> checkHttp("catalogUri", need(kind, "catalogUri", uri), false);
            case JDBC -> {
                checkScheme(kind, need(kind, "catalogUri", uri), "jdbc:");
                if (JDBC_PASSWORD.matcher(Objects.requireNonNull(uri)).find()) {
                    throw invalid("catalogUri holds a password, and URIs get logged. Give it as catalogPassword, and"
                            + " other secrets as catalogProperty.jdbc.NAME.");
                }
                location(need(kind, "warehouse", warehouse));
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
                location(need(kind, "warehouse", warehouse));
            }
            case HIVE -> {
                for (String each : need(kind, "catalogUri", uri).split(",", -1)) {
                    checkScheme(kind, each.strip(), "thrift://");
                    checkAddress("catalogUri", each.strip(), false);
                }
            }
            case NESSIE -> {
                checkHttp("catalogUri", need(kind, "catalogUri", uri), false);
                if (!NESSIE_API.matcher(Objects.requireNonNull(uri)).matches()) {
                    throw invalid("catalogType=nessie needs a catalogUri that ends in /api/v2. For Nessie's Iceberg"
                            + " REST endpoint leave catalogType out, and end catalogUri in /iceberg/BRANCH.");
                }
                need(kind, "warehouse", warehouse);
            }
        }
        if (warehouse != null && (kind == CatalogKind.GLUE || kind == CatalogKind.HIVE || kind == CatalogKind.NESSIE)) {
            location(warehouse);
        }
    }

    static void checkSignIn(CatalogCredentials signIn, Map<String, String> headers) {
        headers.forEach((name, value) -> {
            if (!HEADER_NAME.matcher(name).matches() || value.chars().anyMatch(Character::isISOControl)) {
                throw invalid("catalogHeader." + name + " has a character that an HTTP header cannot hold. Remove it.");
            }
            if (name.equalsIgnoreCase("Authorization") && !(signIn instanceof CatalogCredentials.None)) {
                throw invalid("catalogHeader." + name + " is set beside oauth2ClientId, bearerToken or sigv4Service."
                        + " Use one way to authenticate.");
            }
        });
        if (signIn instanceof CatalogCredentials.Bearer bearer
                && bearer.token().chars().anyMatch(c -> c < ' ' || c > '~')) {
            throw invalid("bearerToken has a character that an HTTP header cannot hold. Remove it.");
        }
        String tokenServer = signIn instanceof CatalogCredentials.OAuth2 client ? client.serverUri() : null;
        if (tokenServer != null) {
            checkHttp(
                    "oauth2ServerUri",
                    LocalPaths.hasScheme(tokenServer) ? tokenServer : "http://catalog/" + tokenServer,
                    true);
        }
    }

    /** The warehouse of a catalog that makes locations from it. A local one becomes an absolute path. */
    static String location(String warehouse) {
        if (!LocalPaths.isLocal(warehouse)) {
            return warehouse;
        }
        if (!LocalPaths.hasFileScheme(warehouse) && !warehouse.matches("(?s)([./\\\\]|[A-Za-z]:).*")) {
            throw invalid("warehouse must be a location: a URI such as s3://bucket/lake, or a path that is absolute or"
                    + " starts with . or file:.");
        }
        return EmbeddedConnector.folder(warehouse).toString();
    }

    private static String need(CatalogKind kind, String option, @Nullable String value) {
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
}
