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

/** What a failure says about the last time that a request was sent. The client may have sent it before. */
public enum RequestOutcome {
    /** It could not be signed, so it never reached the HTTP client. */
    NOT_BEGUN,
    /** No connection was made. */
    NOT_SENT,
    /** The catalog turned the request down. */
    REFUSED,
    /**
     * The request is over, but may have taken effect. Proxies and connection pools resend unseen, and then get a
     * conflict; and the client throws the same for a refusal as for a good answer that it cannot read.
     */
    OVER,
    /** The request may have taken effect, or may yet. */
    NONE;

    /** Iceberg's client has no exception for most statuses, and gives them only in this text. */
    private static final Pattern CLIENT_ERROR = Pattern.compile("Unable to process \\(code: (4\\d\\d)");

    private static final int REQUEST_TIMEOUT = 408;

    public static RequestOutcome of(Throwable failure) {
        if (failure instanceof SignInFailure unsigned) {
            return unsigned.answer();
        }
        if (failure instanceof CommitStateUnknownException) {
            return NONE;
        }
        if (failure instanceof CommitFailedException
                || failure instanceof ValidationException
                || failure instanceof IllegalArgumentException
                || failure instanceof UnsupportedOperationException) {
            return OVER;
        }
        int status = clientError(failure);
        if (failure instanceof CleanableFailure || (status != 0 && status != REQUEST_TIMEOUT)) {
            return REFUSED;
        }
        Throwable cause = failure.getCause();
        boolean unreachable = cause instanceof ConnectException
                || cause instanceof UnknownHostException
                || cause instanceof SSLHandshakeException
                || cause instanceof SSLPeerUnverifiedException
                || cause instanceof NoRouteToHostException;
        return failure instanceof RESTException && unreachable ? NOT_SENT : NONE;
    }

    /** The 4xx status of a failure that has no exception of its own, else zero. */
    static int clientError(Throwable failure) {
        Matcher status = CLIENT_ERROR.matcher(String.valueOf(failure.getMessage()));
        return failure instanceof RESTException && status.lookingAt() ? Integer.parseInt(status.group(1)) : 0;
    }
}
