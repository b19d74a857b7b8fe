package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import org.jspecify.annotations.Nullable;

/** What is wrong with a whole body. Unlike after a {@link RowFault}, none of its rows may land. */
public final class BodyFault extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final ErrorCode code;

    public BodyFault(ErrorCode code, String detail) {
        this(code, detail, null);
    }

    public BodyFault(ErrorCode code, String detail, @Nullable Throwable cause) {
        super(detail, cause);
        this.code = code;
    }

    public ErrorCode code() {
        return code;
    }

    public IcebergException toException(String table) {
        return new IcebergException(code, "Cannot read the body for " + table + ": " + getMessage(), getCause());
    }
}
