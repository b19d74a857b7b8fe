package io.cameliceberg.internal.catalog;

import static io.cameliceberg.error.ErrorCode.ACCESS_DENIED;
import static io.cameliceberg.error.ErrorCode.INVALID_OPTION;
import static io.cameliceberg.error.ErrorCode.MISSING_DEPENDENCY;

import io.cameliceberg.error.ErrorCode;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchWarehouseException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.jspecify.annotations.Nullable;

/** A fault in the set-up of a catalog that its symptoms give away, and the cure. */
record Diagnosis(ErrorCode code, String cure) {
    private static final Pattern WANTS_CERTIFICATE =
            Pattern.compile("bad_certificate|certificate_required|certificate_unknown|unknown_ca");
    private static final Pattern HUNG_UP = Pattern.compile("Broken pipe|Connection reset|failed to respond");
    private static final Pattern NOT_TLS = Pattern.compile("(?i)plaintext|unrecognized SSL message");
    private static final Pattern NO_CLASS =
            Pattern.compile("ClassNotFoundException|NoClassDefFoundError|No FileSystem for scheme");
    private static final Pattern ABOUT_DELEGATION = Pattern.compile("(?i)\\bvend|access.delegation|remote.sign");
    private static final Pattern WRONG_AWS_KEY = Pattern.compile(
            "(?i)signature|security token|UnrecognizedClient|ExpiredToken|InvalidClientTokenId|load credentials");
    private static final Pattern NO_REGION = Pattern.compile("Unable to load region|scoped to a valid region");
    private static final Pattern NO_GRANT = Pattern.compile(
            "glue\\.model\\.AccessDenied|Service: Glue, Status Code: 40[13]|NessieForbidden|AccessControlException");
    private static final Pattern NESSIE_UNAUTHORIZED = Pattern.compile("NessieNotAuthorized");
    private static final Pattern NO_REFERENCE = Pattern.compile("NessieReferenceNotFound|only mutate tables");
    private static final Pattern NO_REST_REFERENCE = Pattern.compile("Named reference '.*' not found");
    /** Nessie answers 500 for this, and SeaweedFS for the next. */
    private static final Pattern NO_WAREHOUSE = Pattern.compile("Warehouse '.*' is not known");

    private static final Pattern NO_TABLE_BUCKET = Pattern.compile("table bucket \\S+ not found");
    private static final Pattern NO_GLUE_LOCATION = Pattern.compile("Cannot derive default warehouse location");
    private static final String AWS_KEYS = "awsAccessKeyId and awsSecretAccessKey, or the other aws* credentials";

    /** Null if the symptoms fit no particular fault. */
    static @Nullable Diagnosis of(CatalogOptions options, CatalogAction act, Causes causes) {
        Diagnosis tls = options.kind().takes("tls") ? ofTls(causes) : null;
        if (tls != null) {
            return tls;
        }
        if (act == CatalogAction.CONNECT
                && String.valueOf(options.catalogUri()).startsWith("https:")
                && causes.mention(HUNG_UP)) {
            return new Diagnosis(
                    ErrorCode.CATALOG_UNAVAILABLE,
                    "Check that " + options + " is up. It may also hang up for want of a client certificate: give one"
                            + " in sslContextParameters.");
        }
        if (causes.mention(NO_CLASS) && !options.kind().libraries().isEmpty()) {
            return new Diagnosis(MISSING_DEPENDENCY, "Add " + options.kind().libraries() + ".");
        }
        if (causes.has(NotAuthorizedException.class) || causes.mention(NESSIE_UNAUTHORIZED)) {
            return new Diagnosis(ACCESS_DENIED, signInCure(options));
        }
        Diagnosis particular = switch (options.kind()) {
            case REST -> ofRest(options, causes);
            case JDBC -> causes.first(SQLException.class).map(Diagnosis::ofSql).orElse(null);
            case GLUE -> ofGlue(options, causes);
            case NESSIE ->
                causes.mention(NO_REFERENCE)
                        ? new Diagnosis(INVALID_OPTION, "Set nessieReference to a branch that exists.")
                        : null;
            default -> null;
        };
        if (particular == null && (causes.has(ForbiddenException.class) || causes.mention(NO_GRANT))) {
            return noGrant(options);
        }
        return particular;
    }

    private static Diagnosis noGrant(CatalogOptions options) {
        return new Diagnosis(ACCESS_DENIED, "Grant that right in " + options + " to the identity in use.");
    }

    static @Nullable Diagnosis ofTls(Causes causes) {
        if (!causes.has(SSLException.class)) {
            return null;
        }
        if (causes.has(CertificateException.class) || causes.has(SSLPeerUnverifiedException.class)) {
            return new Diagnosis(
                    INVALID_OPTION,
                    "The server's certificate is not trusted for this host. Put its CA in the trust store of"
                            + " sslContextParameters and use the name in the certificate; or, in a test, set"
                            + " tlsSkipVerify=true.");
        }
        if (causes.mention(WANTS_CERTIFICATE)) {
            return new Diagnosis(
                    ACCESS_DENIED,
                    "The server wants a client certificate that it trusts. Give one in sslContextParameters.");
        }
        return causes.mention(NOT_TLS)
                ? new Diagnosis(INVALID_OPTION, "The server does not speak TLS on this port. Check catalogUri.")
                : null;
    }

    private static String signInCure(CatalogOptions options) {
        CatalogCredentials signIn = options.access().signIn();
        if (signIn instanceof CatalogCredentials.OAuth2) {
            return "The catalog does not take the token. Check oauth2Scope and oauth2ServerUri.";
        }
        if (signIn instanceof CatalogCredentials.Bearer) {
            return "Check bearerToken, which may have expired.";
        }
        if (signIn instanceof CatalogCredentials.SigV4) {
            return "Check " + AWS_KEYS + ", and sigv4Service and sigv4Region.";
        }
        return options.kind() == CatalogKind.BEAN
                ? "Check the credentials of " + options + "."
                : "Set oauth2ClientId and oauth2ClientSecret, bearerToken or sigv4Service; or check the credentials in"
                        + " catalogProperty.* and catalogHeader.*.";
    }

    private static @Nullable Diagnosis ofRest(CatalogOptions options, Causes causes) {
        if (causes.mention(NO_REST_REFERENCE)) {
            return new Diagnosis(INVALID_OPTION, "End catalogUri with a branch that exists.");
        }
        if (causes.mention(NO_TABLE_BUCKET)) {
            return new Diagnosis(INVALID_OPTION, "Set warehouse or catalogProperty.prefix to a table bucket.");
        }
        if (causes.has(NoSuchWarehouseException.class) || causes.mention(NO_WAREHOUSE)) {
            return new Diagnosis(
                    INVALID_OPTION,
                    "Check warehouse, now " + Objects.requireNonNullElse(options.warehouse(), "not set")
                            + ", and the path of catalogUri.");
        }
        Throwable failure = causes.all().get(0);
        if (!(failure instanceof ForbiddenException)) {
            return Failures.isRefusal(failure) && causes.mention(ABOUT_DELEGATION)
                    ? new Diagnosis(
                            INVALID_OPTION,
                            "Choose another accessDelegation, or set it to none and give storage credentials.")
                    : null;
        }
        boolean wrongKey =
                options.access().signIn() instanceof CatalogCredentials.SigV4 && causes.mention(WRONG_AWS_KEY);
        return wrongKey || causes.mention(NO_REGION) ? new Diagnosis(ACCESS_DENIED, signInCure(options)) : null;
    }

    /** By the states of the SQL standard, where it has one. */
    private static @Nullable Diagnosis ofSql(SQLException failure) {
        String state = Objects.requireNonNullElse(failure.getSQLState(), "");
        if (String.valueOf(failure.getMessage()).startsWith("No suitable driver")) {
            return new Diagnosis(
                    MISSING_DEPENDENCY,
                    "Add the JDBC driver for catalogUri, such as org.postgresql:postgresql; or correct that option.");
        }
        if (String.valueOf(failure.getMessage()).startsWith("Unable to parse URL")) {
            return new Diagnosis(INVALID_OPTION, "Write catalogUri as jdbc:postgresql://HOST:PORT/DATABASE.");
        }
        // PostgreSQL's driver gives 08004 if a password is wanted and none is set.
        if (state.startsWith("28") || state.equals("08004")) {
            return new Diagnosis(ACCESS_DENIED, "Check catalogUsername and catalogPassword.");
        }
        if (state.equals("42501")) {
            return new Diagnosis(
                    ACCESS_DENIED,
                    "Grant catalogUsername the right to create, read and change the tables iceberg_tables and"
                            + " iceberg_namespace_properties.");
        }
        return state.equals("3D000") || String.valueOf(failure.getMessage()).startsWith("Unknown database")
                ? new Diagnosis(INVALID_OPTION, "Create that database, or correct catalogUri.")
                : null;
    }

    private static @Nullable Diagnosis ofGlue(CatalogOptions options, Causes causes) {
        if (causes.mention(NO_REGION)) {
            return new Diagnosis(INVALID_OPTION, "Set awsRegion to the region of the Glue catalog.");
        }
        if (causes.mention(NO_GLUE_LOCATION)) {
            return new Diagnosis(INVALID_OPTION, "Set warehouse or tableLocation, or give the database a location.");
        }
        String error = GlueConnector.errorCode(causes);
        if (causes.mention(WRONG_AWS_KEY) || WRONG_AWS_KEY.matcher(error).find()) {
            return new Diagnosis(ACCESS_DENIED, "Check " + AWS_KEYS + ".");
        }
        return switch (error) {
            case "AccessDeniedException" -> noGrant(options);
            case "InvalidInputException", "ValidationException" ->
                new Diagnosis(INVALID_OPTION, "Check catalogProperty.glue.id, and the table against Glue's limits.");
            default -> null;
        };
    }
}
