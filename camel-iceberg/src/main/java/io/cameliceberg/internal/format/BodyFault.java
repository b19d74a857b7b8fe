package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import org.jspecify.annotations.Nullable;

/** What is wrong with a whole body. Unlike after a {@link RowFault}, none of its rows may land. */
public final class BodyFault extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final ErrorCode code;
    private @Nullable String entry;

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

    /** Names the entry of a zip file that has the fault, unless the reader of an inner archive has done so. */
    public BodyFault inEntry(@Nullable String name) {
        entry = entry == null ? name : entry;
        return this;
    }

    /** For a record, which becomes one dead letter as if it were one row. */
    public RowFault toRowFault() {
        return new RowFault(code, "the body is refused whole: " + getMessage() + Excerpts.ofEntry(entry));
    }

    public IcebergException toException(String table) {
        return new IcebergException(
                code, "Cannot read the body for " + table + ": " + getMessage() + Excerpts.ofEntry(entry), getCause());
    }
}
