package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import org.jspecify.annotations.Nullable;

/** What is wrong with one row, before its number and table are added. It has no stack trace: bad rows may be many. */
public final class RowFault extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final ErrorCode code;
    private final @Nullable String field;
    private final boolean condemnsBody;

    public RowFault(ErrorCode code, String detail) {
        this(code, null, detail);
    }

    public RowFault(ErrorCode code, @Nullable String field, String detail) {
        this(code, field, detail, false);
    }

    private RowFault(ErrorCode code, @Nullable String field, String detail, boolean condemnsBody) {
        super(detail, null, false, false);
        this.condemnsBody = condemnsBody;
        this.code = code;
        this.field = field;
    }

    /**
     * For a row that shows its whole body to be unreadable. Rows of several bodies are tried together, so this acts as a
     * {@link BodyFault} only once its own exchange rejects the row.
     */
    public static RowFault ofBody(ErrorCode code, String field, String detail) {
        return new RowFault(code, field, detail, true);
    }

    public boolean condemnsBody() {
        return condemnsBody;
    }

    public ErrorCode code() {
        return code;
    }

    /** The path of the field at fault, if it is one field. */
    public @Nullable String field() {
        return field;
    }

    /** Names the entry of a zip file that has the fault, if one has. */
    RowFault inEntry(@Nullable String entry) {
        return entry == null ? this : new RowFault(code, field, getMessage() + Excerpts.ofEntry(entry));
    }

    public IcebergException toException(long rowNumber, String table) {
        return new IcebergException(code, "Cannot write row " + rowNumber + " to " + table + ": " + getMessage());
    }
}
