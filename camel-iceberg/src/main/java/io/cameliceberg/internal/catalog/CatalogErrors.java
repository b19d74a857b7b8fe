package io.cameliceberg.internal.catalog;

import static io.cameliceberg.error.ErrorCode.ACCESS_DENIED;
import static io.cameliceberg.error.ErrorCode.CATALOG_UNAVAILABLE;
import static io.cameliceberg.error.ErrorCode.INVALID_OPTION;
import static io.cameliceberg.error.ErrorCode.MISSING_DEPENDENCY;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.storage.LibraryFailure;
import io.cameliceberg.internal.storage.LibraryFailure.Diagnosis;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.InvalidPathException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NoSuchWarehouseException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;

/**
 * Turns whatever a catalog or a FileIO throws into a coded error that names the action, the table and the cure. It first
 * looks for a particular fault in the user's set-up, and otherwise goes by the type of the exception.
 *
 * <p>Exception types, statuses and error codes decide wherever there is one. The patterns here are for the faults that
 * a server or the JDK reports only in words.
 */
final class CatalogErrors {
    /** The TLS alerts with which a server asks for a client certificate. */
    private static final Pattern WANTS_CERTIFICATE =
            Pattern.compile("bad_certificate|certificate_required|certificate_unknown|unknown_ca");

    private static final Pattern HUNG_UP = Pattern.compile("Broken pipe|Connection reset|failed to respond");
    private static final Pattern ABOUT_DELEGATION = Pattern.compile("(?i)\\bvend|access.delegation|remote.sign");
    private static final Pattern WRONG_AWS_KEY = Pattern.compile(
            "(?i)signature|security token|UnrecognizedClient|ExpiredToken|InvalidClientTokenId|load credentials");
    private static final Pattern WRONG_AWS_REGION = Pattern.compile("scoped to a valid region");
    private static final Pattern NO_GLUE_LOCATION = Pattern.compile("Cannot derive default warehouse location");
    private static final Pattern HDFS_DENIAL_FROM_HIVE = Pattern.compile("AccessControlException");
    private static final Pattern WRITE_TO_NESSIE_TAG = Pattern.compile("only mutate tables");

    // Nessie and SeaweedFS answer these three with a plain 400 or 500.
    private static final Pattern NO_NESSIE_REFERENCE = Pattern.compile("Named reference '.*' not found");
    private static final Pattern NO_NESSIE_WAREHOUSE = Pattern.compile("Warehouse '.*' is not known");
    private static final Pattern NO_TABLE_BUCKET = Pattern.compile("table bucket \\S+ not found");

    private static final Pattern ABOUT_A_NAME = Pattern.compile(
            "(?i)\\b(table|namespace|database|object)[ _](name|identifier)\\b|\\binvalid (namespace|identifier)\\b");
    private static final Pattern ABOUT_MORE_THAN_A_NAME =
            Pattern.compile("(?i)column|field|propert|location|codec|schema");

    private static final String AWS_KEYS = "awsAccessKeyId and awsSecretAccessKey, or the other aws* credentials";

    private final CatalogOptions options;
    private final CatalogAction action;
    private final LibraryFailure failure;

    private CatalogErrors(CatalogOptions options, CatalogAction action, LibraryFailure failure) {
        this.options = options;
        this.action = action;
        this.failure = failure;
    }

    /** @param subject the table, or what else the message is to name */
    static IcebergException explain(
            CatalogOptions options, CatalogAction action, String subject, LibraryFailure failure) {
        return failure.find(CatalogAuthentication.Failure.class)
                .map(unauthenticated -> unauthenticated.toException(action.cannot(subject)))
                .or(() -> failure.find(IcebergException.class))
                .orElseGet(() -> {
                    CatalogErrors errors = new CatalogErrors(options, action, failure);
                    return failure.toException(
                            action.cannot(subject),
                            Objects.requireNonNullElseGet(errors.diagnoseSetUp(), errors::diagnoseByType));
                });
    }

    private @Nullable Diagnosis diagnoseSetUp() {
        Diagnosis tls = options.kind().usesOurHttp() ? diagnoseTls(failure) : null;
        if (tls != null) {
            return tls;
        }
        if (action == CatalogAction.CONNECT
                && String.valueOf(options.catalogUri()).startsWith("https:")
                && failure.mentions(HUNG_UP)) {
            return new Diagnosis(
                    CATALOG_UNAVAILABLE,
                    "Check that " + options + " is up. It may also hang up for want of a client certificate: give one"
                            + " in sslContextParameters.");
        }
        boolean noClass = failure.has(ClassNotFoundException.class)
                || failure.has(NoClassDefFoundError.class)
                || failure.hasNamed("UnsupportedFileSystemException");
        if (noClass && !options.kind().libraries.isEmpty()) {
            return new Diagnosis(MISSING_DEPENDENCY, "Add " + options.kind().libraries + ".");
        }
        if (failure.has(NotAuthorizedException.class) || failure.hasNamed("NessieNotAuthorizedException")) {
            return wrongCredentials();
        }
        Diagnosis particular = switch (options.kind()) {
            case REST -> diagnoseRest();
            case JDBC ->
                failure.find(SQLException.class).map(CatalogErrors::diagnoseSql).orElse(null);
            case GLUE -> diagnoseGlue();
            case NESSIE ->
                failure.hasNamed("NessieReferenceNotFoundException") || failure.mentions(WRITE_TO_NESSIE_TAG)
                        ? new Diagnosis(INVALID_OPTION, "Set nessieReference to a branch that exists.")
                        : null;
            default -> null;
        };
        boolean forbidden = failure.has(ForbiddenException.class)
                || failure.hasNamed("NessieForbiddenException")
                || failure.hasNamed("AccessControlException")
                || failure.mentions(HDFS_DENIAL_FROM_HIVE);
        return particular == null && forbidden ? missingGrant() : particular;
    }

    static @Nullable Diagnosis diagnoseTls(LibraryFailure failure) {
        if (!failure.has(SSLException.class)) {
            return null;
        }
        if (failure.has(CertificateException.class) || failure.has(SSLPeerUnverifiedException.class)) {
            return new Diagnosis(
                    INVALID_OPTION,
                    "The server's certificate is not trusted for this host. Put its CA in the trust store of"
                            + " sslContextParameters and use the name in the certificate; or, in a test, set"
                            + " tlsSkipVerify=true.");
        }
        if (failure.mentions(WANTS_CERTIFICATE)) {
            return new Diagnosis(
                    ACCESS_DENIED,
                    "The server wants a client certificate that it trusts. Give one in sslContextParameters.");
        }
        return failure.isServerWithoutTls()
                ? new Diagnosis(INVALID_OPTION, "The server does not speak TLS on this port. Check catalogUri.")
                : null;
    }

    private Diagnosis missingGrant() {
        return new Diagnosis(ACCESS_DENIED, "Grant that right in " + options + " to the identity in use.");
    }

    private Diagnosis wrongCredentials() {
        CatalogCredentials credentials = options.access().credentials();
        String cure;
        if (credentials instanceof CatalogCredentials.OAuth2) {
            cure = "The catalog does not take the token. Check oauth2Scope and oauth2ServerUri.";
        } else if (credentials instanceof CatalogCredentials.Bearer) {
            cure = "Check bearerToken, which may have expired.";
        } else if (credentials instanceof CatalogCredentials.SigV4) {
            cure = "Check " + AWS_KEYS + ", and sigv4Service and sigv4Region.";
        } else if (options.kind() == CatalogKind.BEAN) {
            cure = "Check the credentials of " + options + ".";
        } else {
            cure = "Set oauth2ClientId and oauth2ClientSecret, bearerToken or sigv4Service; or check the credentials in"
                    + " catalogProperty.* and catalogHeader.*.";
        }
        return new Diagnosis(ACCESS_DENIED, cure);
    }

    private @Nullable Diagnosis diagnoseRest() {
        if (failure.mentions(NO_NESSIE_REFERENCE)) {
            return new Diagnosis(INVALID_OPTION, "End catalogUri with a branch that exists.");
        }
        if (failure.mentions(NO_TABLE_BUCKET)) {
            return new Diagnosis(INVALID_OPTION, "Set warehouse or catalogProperty.prefix to a table bucket.");
        }
        if (failure.has(NoSuchWarehouseException.class) || failure.mentions(NO_NESSIE_WAREHOUSE)) {
            String warehouse = Objects.requireNonNullElse(options.warehouse(), "not set");
            return new Diagnosis(INVALID_OPTION, "Check warehouse, now " + warehouse + ", and the path of catalogUri.");
        }
        if (failure.thrown() instanceof ForbiddenException) {
            // AWS answers 403 both to a wrong key and to a missing grant.
            boolean wrongKey = options.access().credentials() instanceof CatalogCredentials.SigV4
                    && failure.mentions(WRONG_AWS_KEY);
            return wrongKey || failure.mentions(WRONG_AWS_REGION) ? wrongCredentials() : null;
        }
        return isPermanentRefusal() && failure.mentions(ABOUT_DELEGATION)
                ? new Diagnosis(
                        INVALID_OPTION,
                        "Choose another accessDelegation, or set it to none and give storage credentials.")
                : null;
    }

    private static @Nullable Diagnosis diagnoseSql(SQLException failure) {
        String state = Objects.requireNonNullElse(failure.getSQLState(), "");
        String message = String.valueOf(failure.getMessage());
        if (message.startsWith("No suitable driver")) {
            return new Diagnosis(
                    MISSING_DEPENDENCY,
                    "Add the JDBC driver for catalogUri, such as org.postgresql:postgresql; or correct that option.");
        }
        if (message.startsWith("Unable to parse URL")) {
            return new Diagnosis(INVALID_OPTION, "Write catalogUri as jdbc:postgresql://HOST:PORT/DATABASE.");
        }
        // PostgreSQL's driver gives 08004 if the server wants a password and none is set.
        if (state.startsWith("28") || state.equals("08004")) {
            return new Diagnosis(ACCESS_DENIED, "Check catalogUsername and catalogPassword.");
        }
        if (state.equals("42501")) {
            return new Diagnosis(
                    ACCESS_DENIED,
                    "Grant catalogUsername the right to create, read and change the tables iceberg_tables and"
                            + " iceberg_namespace_properties.");
        }
        return state.equals("3D000") || message.startsWith("Unknown database")
                ? new Diagnosis(INVALID_OPTION, "Create that database, or correct catalogUri.")
                : null;
    }

    private @Nullable Diagnosis diagnoseGlue() {
        if (failure.mentions(WRONG_AWS_REGION)) {
            return new Diagnosis(INVALID_OPTION, "Set awsRegion to the region of the Glue catalog.");
        }
        if (failure.mentions(NO_GLUE_LOCATION)) {
            return new Diagnosis(INVALID_OPTION, "Set warehouse or tableLocation, or give the database a location.");
        }
        AwsServiceException response = failure.find(AwsServiceException.class).orElse(null);
        String code = response == null || response.awsErrorDetails() == null
                ? ""
                : String.valueOf(response.awsErrorDetails().errorCode());
        if (failure.mentions(WRONG_AWS_KEY) || WRONG_AWS_KEY.matcher(code).find()) {
            return new Diagnosis(ACCESS_DENIED, "Check " + AWS_KEYS + ".");
        }
        if (code.equals("InvalidInputException") || code.equals("ValidationException")) {
            return new Diagnosis(INVALID_OPTION, "Check catalogProperty.glue.id, and the table against Glue's limits.");
        }
        int status = response == null ? 0 : response.statusCode();
        return code.equals("AccessDeniedException") || status == 401 || status == 403 ? missingGrant() : null;
    }

    private Diagnosis diagnoseByType() {
        Throwable thrown = failure.thrown();
        if (failure.has(AccessDeniedException.class)) {
            return new Diagnosis(
                    ACCESS_DENIED, "Check the credentials, and their rights in " + options + " and its store.");
        }
        if (failure.has(LinkageError.class)) {
            return new Diagnosis(
                    MISSING_DEPENDENCY, "Add the library that holds this class, or correct catalogProperty.io-impl.");
        }
        if (InternalErrors.isInternal(thrown)) {
            return new Diagnosis(ErrorCode.INTERNAL_ERROR, InternalErrors.cure(thrown));
        }
        if (thrown instanceof CommitFailedException) {
            return new Diagnosis(
                    ErrorCode.COMMIT_CONFLICT,
                    "Other writers were first each time. Send it again, or raise commitRetries.");
        }
        if (thrown instanceof NoSuchTableException || thrown instanceof NoSuchNamespaceException) {
            return new Diagnosis(ErrorCode.NO_SUCH_TABLE, "Create it in " + options + ", or set autoCreate=true.");
        }
        // Polaris answers a load with 400 when its store fails, so there a 400 is an outage.
        boolean badRequest = thrown instanceof BadRequestException
                || (options.kind() == CatalogKind.REST && thrown instanceof IllegalArgumentException);
        if (isPermanentRefusal() && !(action == CatalogAction.LOAD && badRequest)) {
            return diagnoseRefusal();
        }
        boolean inStore = action == CatalogAction.USE_MANIFESTS
                || action == CatalogAction.MAINTAIN
                || (action == CatalogAction.READ && !failure.has(RESTException.class))
                || thrown instanceof NotFoundException
                || thrown instanceof UncheckedIOException;
        return inStore
                ? new Diagnosis(
                        ErrorCode.STORAGE_UNAVAILABLE, "Check that the table's location can be reached and has room.")
                : new Diagnosis(CATALOG_UNAVAILABLE, "Check that " + options + " is up, or raise requestTimeout.");
    }

    /** Whether the same request would be turned down again. */
    private boolean isPermanentRefusal() {
        Throwable thrown = failure.thrown();
        int status = RequestOutcome.clientErrorStatus(thrown);
        return thrown instanceof BadRequestException
                || thrown instanceof IllegalArgumentException
                || thrown instanceof ValidationException
                || thrown instanceof UnsupportedOperationException
                || thrown instanceof NoSuchWarehouseException
                || (status != 0 && status != 408 && status != 429);
    }

    /** Rows with a bad table name are dead-lettered, so the name is blamed only if the refusal can mean nothing else. */
    private Diagnosis diagnoseRefusal() {
        String message = String.valueOf(failure.thrown().getMessage());
        boolean aboutName = failure.thrown() instanceof InvalidPathException
                || (ABOUT_A_NAME.matcher(message).find()
                        && !ABOUT_MORE_THAN_A_NAME.matcher(message).find());
        if (aboutName
                && (action == CatalogAction.LOAD
                        || action == CatalogAction.CREATE_NAMESPACE
                        || action == CatalogAction.CREATE)) {
            return new Diagnosis(
                    ErrorCode.INVALID_TABLE_NAME,
                    "Use a name that " + options + " takes, or set tableNames=normalize.");
        }
        return new Diagnosis(
                INVALID_OPTION,
                switch (action) {
                    case CONNECT -> "Check catalogUri, warehouse and catalogProperty.* for " + options + ".";
                    case CREATE -> "Check tableProperty.*, tableLocation, formatVersion and columns.";
                    default -> "Check the table's properties and format version, and the rules of " + options + ".";
                });
    }
}
