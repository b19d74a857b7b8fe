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

    /** Set if its rows can land once the table has the column {@code _rescued}. */
    private final transient @Nullable RowRejecter lacksRescueColumn;

    private UnconvertedRows(List<Refusal> refusals, @Nullable RowRejecter lacksRescueColumn) {
        super(null, null, false, false);
        this.lacksRescueColumn = lacksRescueColumn;
        this.refusals = refusals;
    }

    /** Throws what ends the commit, unless the list is empty. */
    public static void throwIfAny(List<Refusal> refusals) {
        if (!refusals.isEmpty()) {
            throw new IcebergException(
                    ErrorCode.TYPE_MISMATCH,
                    Failures.detail(refusals.get(0).reason()),
                    new UnconvertedRows(refusals, null));
        }
    }

    /** The failure of an exchange whose own rows were refused. */
    public static IcebergException ofExchange(String message) {
        return new IcebergException(ErrorCode.TYPE_MISMATCH, message, new UnconvertedRows(List.of(), null));
    }

    /** Ends a commit whose table has no {@code _rescued} for a value. A schema cannot change in the middle of one. */
    static IcebergException lackingRescueColumn(RowRejecter rows, IcebergException reason) {
        return new IcebergException(
                ErrorCode.TYPE_MISMATCH, Failures.detail(reason), new UnconvertedRows(List.of(), rows));
    }

    /** If that is why the commit has ended, this tries to add the column, and returns true: commit the same rows again. */
    public static boolean addRescueColumnFor(IcebergException failure) {
        if (failure.getCause() instanceof UnconvertedRows rows && rows.lacksRescueColumn != null) {
            rows.lacksRescueColumn.addRescueColumn();
            return true;
        }
        return false;
    }

    /** Empty if the commit failed for another reason. */
    public static List<Refusal> in(IcebergException failure) {
        return failure.isRowError() && failure.getCause() instanceof UnconvertedRows rows ? rows.refusals : List.of();
    }
}
