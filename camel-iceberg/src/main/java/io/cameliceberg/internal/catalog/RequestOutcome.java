package io.cameliceberg.internal.catalog;

import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ValidationException;

/**
 * What a failed request to a catalog, such as a commit, is known to have done. This describes only its last sending:
 * the HTTP client may have sent it once before.
 */
public enum RequestOutcome {
    /** It got no token or signature, so it never reached the HTTP client. */
    NOT_AUTHENTICATED,
    /** No connection was made. */
    NOT_CONNECTED,
    /** The catalog turned the request down. */
    REFUSED,
    /**
     * The request has ended, but may have taken effect. A proxy may have resent it and got a conflict with its own
     * first sending. And Iceberg throws the same exception for a refusal as for a success that it cannot parse.
     */
    ENDED_UNCLEAR,
    /** No answer came. The request may have taken effect, or may still do so. */
    UNANSWERED;

    /** Iceberg's client has no exception type for most statuses. A user's catalog bean gives them only in this text. */
    private static final Pattern CLIENT_ERROR = Pattern.compile("Unable to process \\(code: (4\\d\\d)");

    private static final int REQUEST_TIMEOUT = 408;

    public static RequestOutcome of(Throwable failure) {
        if (failure instanceof CatalogAuthentication.Failure unauthenticated) {
            return unauthenticated.outcome;
        }
        if (failure instanceof CommitStateUnknownException) {
            return UNANSWERED;
        }
        if (failure instanceof CommitFailedException
                || failure instanceof ValidationException
                || failure instanceof IllegalArgumentException
                || failure instanceof UnsupportedOperationException) {
            return ENDED_UNCLEAR;
        }
        int status = clientErrorStatus(failure);
        if (failure instanceof CleanableFailure || (status != 0 && status != REQUEST_TIMEOUT)) {
            return REFUSED;
        }
        Throwable cause = failure.getCause();
        boolean unreachable = cause instanceof ConnectException
                || cause instanceof UnknownHostException
                || cause instanceof SSLHandshakeException
                || cause instanceof SSLPeerUnverifiedException
                || cause instanceof NoRouteToHostException;
        return failure instanceof RESTException && unreachable ? NOT_CONNECTED : UNANSWERED;
    }

    /** The 4xx status of a failure that has no exception type of its own, or else zero. */
    static int clientErrorStatus(Throwable failure) {
        Matcher status = CLIENT_ERROR.matcher(String.valueOf(failure.getMessage()));
        return failure instanceof RESTException && status.lookingAt() ? Integer.parseInt(status.group(1)) : 0;
    }
}
