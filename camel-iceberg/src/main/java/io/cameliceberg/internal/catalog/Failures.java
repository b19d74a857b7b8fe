package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.InternalErrors;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.InvalidPathException;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NoSuchWarehouseException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ValidationException;

/** Turns whatever a catalog or a FileIO throws into a coded error that names the act, the table and the cure. */
final class Failures {
    private static final Pattern ABOUT_A_NAME = Pattern.compile(
            "(?i)\\b(table|namespace|database|object)[ _](name|identifier)\\b|\\binvalid (namespace|identifier)\\b");
    private static final Pattern ABOUT_THE_REST = Pattern.compile("(?i)column|field|propert|location|codec|schema");

    private final CatalogOptions options;
    private final Secrets secrets;

    Failures(CatalogOptions options, Secrets secrets) {
        this.options = options;
        this.secrets = secrets;
    }

    IcebergException explain(CatalogAction act, Object id, Throwable failure) {
        Causes causes = Causes.of(failure);
        IcebergException coded = causes.first(SignInFailure.class)
                .map(unsigned -> unsigned.explain(act.cannot(id)))
                .or(() -> causes.first(IcebergException.class))
                .orElse(null);
        if (coded != null) {
            return coded;
        }
        Diagnosis diagnosis = Diagnosis.of(options, act, causes);
        if (diagnosis == null) {
            ErrorCode code = code(act, failure, causes);
            diagnosis = new Diagnosis(
                    code, code == ErrorCode.INTERNAL_ERROR ? InternalErrors.cure(failure) : cure(code, act));
        }
        return new IcebergException(
                diagnosis.code(),
                act.cannot(id) + causes.reason(secrets) + ". " + diagnosis.cure(),
                secrets.appearIn(failure) ? null : failure);
    }

    private ErrorCode code(CatalogAction act, Throwable failure, Causes causes) {
        String message = String.valueOf(failure.getMessage());
        if (causes.has(AccessDeniedException.class)) {
            return ErrorCode.ACCESS_DENIED;
        }
        if (causes.has(LinkageError.class) || message.startsWith("Cannot initialize FileIO")) {
            return ErrorCode.MISSING_DEPENDENCY;
        }
        if (InternalErrors.isInternal(failure)) {
            return ErrorCode.INTERNAL_ERROR;
        }
        if (failure instanceof CommitFailedException) {
            return ErrorCode.COMMIT_CONFLICT;
        }
        if (failure instanceof NoSuchTableException || failure instanceof NoSuchNamespaceException) {
            return ErrorCode.NO_SUCH_TABLE;
        }
        // Polaris answers a load with 400 when its store fails.
        if (act == CatalogAction.LOAD && isBadRequest(failure)) {
            return ErrorCode.CATALOG_UNAVAILABLE;
        }
        if (isRefusal(failure)) {
            return refusesName(act, failure, message) ? ErrorCode.INVALID_TABLE_NAME : ErrorCode.INVALID_OPTION;
        }
        boolean inStore = act == CatalogAction.USE_MANIFESTS
                || act == CatalogAction.MAINTAIN
                || (act == CatalogAction.READ && !causes.has(RESTException.class))
                || failure instanceof NotFoundException
                || failure instanceof UncheckedIOException;
        return inStore ? ErrorCode.STORAGE_UNAVAILABLE : ErrorCode.CATALOG_UNAVAILABLE;
    }

    private boolean isBadRequest(Throwable failure) {
        return failure instanceof BadRequestException
                || (options.kind() == CatalogKind.REST && failure instanceof IllegalArgumentException);
    }

    /** Whether the same request would be turned down again. */
    static boolean isRefusal(Throwable failure) {
        int status = RequestOutcome.clientError(failure);
        return failure instanceof BadRequestException
                || failure instanceof IllegalArgumentException
                || failure instanceof ValidationException
                || failure instanceof UnsupportedOperationException
                || failure instanceof NoSuchWarehouseException
                || (status != 0 && status != 408 && status != 429);
    }

    /** Rows with a bad table name are dead-lettered, so a refusal that may be about something else is not one. */
    private static boolean refusesName(CatalogAction act, Throwable failure, String message) {
        boolean saysSo = failure instanceof InvalidPathException
                || (ABOUT_A_NAME.matcher(message).find()
                        && !ABOUT_THE_REST.matcher(message).find());
        return saysSo
                && (act == CatalogAction.LOAD || act == CatalogAction.CREATE_NAMESPACE || act == CatalogAction.CREATE);
    }

    private String cure(ErrorCode code, CatalogAction act) {
        return switch (code) {
            case ACCESS_DENIED -> "Check the credentials, and their rights in " + options + " and its store.";
            case MISSING_DEPENDENCY -> "Add the library that holds this class, or correct catalogProperty.io-impl.";
            case COMMIT_CONFLICT -> "Other writers were first each time. Send it again, or raise commitRetries.";
            case NO_SUCH_TABLE -> "Create it in " + options + ", or set autoCreate=true.";
            case INVALID_TABLE_NAME -> "Use a name that " + options + " takes, or set tableNames=normalize.";
            case STORAGE_UNAVAILABLE -> "Check that the table's location can be reached and has room.";
            case INVALID_OPTION ->
                switch (act) {
                    case CONNECT -> "Check catalogUri, warehouse and catalogProperty.* for " + options + ".";
                    case CREATE -> "Check tableProperty.*, tableLocation, formatVersion and columns.";
                    default -> "Check the table's properties and format version, and the rules of " + options + ".";
                };
            default -> "Check that " + options + " is up, or raise requestTimeout.";
        };
    }
}
