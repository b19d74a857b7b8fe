package io.cameliceberg.internal.operation;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.Failures;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The cause of a commit that was not sent, because a column was retyped, and some of its values do not fit the new type. */
public final class UnconvertedRows extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /**
     * Rows of which at least one does not convert.
     *
     * @param owner the exchange that sent them; null if it does not wait for the commit
     * @param reason names the column and the value
     */
    public record Refusal(BatchSegment segment, @Nullable RowOwner owner, IcebergException reason) {}

    private final transient List<Refusal> refusals;

    private UnconvertedRows(List<Refusal> refusals) {
        super(null, null, false, false);
        this.refusals = refusals;
    }

    /** Throws what ends the commit, unless the list is empty. */
    public static void throwIfAny(List<Refusal> refusals) {
        if (!refusals.isEmpty()) {
            throw new IcebergException(
                    ErrorCode.TYPE_MISMATCH, Failures.detail(refusals.get(0).reason()), new UnconvertedRows(refusals));
        }
    }

    /** The failure of an exchange whose own rows were refused. */
    public static IcebergException ofExchange(String message) {
        return new IcebergException(ErrorCode.TYPE_MISMATCH, message, new UnconvertedRows(List.of()));
    }

    /** Empty if the commit failed for another reason. */
    public static List<Refusal> in(IcebergException failure) {
        return failure.isRowError() && failure.getCause() instanceof UnconvertedRows rows ? rows.refusals : List.of();
    }
}
