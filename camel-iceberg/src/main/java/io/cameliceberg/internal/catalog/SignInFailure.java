package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import org.jspecify.annotations.Nullable;

/** A request has no token or signature. Its cause is coded, for those who meet it inside a store's failure. */
final class SignInFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final ErrorCode code;
    private final String reason;
    private final boolean afterRefusal;
    private final @Nullable Throwable origin;

    /** Neither the reason, which ends with the cure, nor the origin may hold a secret. */
    SignInFailure(ErrorCode code, String reason, @Nullable Throwable origin) {
        this(code, reason, origin, false);
    }

    private SignInFailure(ErrorCode code, String reason, @Nullable Throwable origin, boolean afterRefusal) {
        super(reason, new IcebergException(code, "Cannot sign in: " + reason, origin));
        this.code = code;
        this.reason = reason;
        this.origin = origin;
        this.afterRefusal = afterRefusal;
    }

    /** The same, for a request that had been sent with an older token, and refused. */
    SignInFailure afterRefusal() {
        return new SignInFailure(code, reason, origin, true);
    }

    RequestOutcome answer() {
        return afterRefusal ? RequestOutcome.REFUSED : RequestOutcome.NOT_BEGUN;
    }

    IcebergException explain(String start) {
        return new IcebergException(code, start + reason, origin);
    }
}
