package io.cameliceberg.internal.operation;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.format.RowFault;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The cause of a commit that was not sent, because the table lacks values that some of its rows need. */
public final class MissingValues extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final transient List<LateRow> rows;

    private MissingValues(List<LateRow> rows) {
        super(null, null, false, false);
        this.rows = rows;
    }

    /** What an {@link Edit} throws for these rows. */
    public static IcebergException of(List<LateRow> rows) {
        RowFault first = rows.get(0).fault();
        return new IcebergException(first.code(), String.valueOf(first.getMessage()), new MissingValues(rows));
    }

    /** Null if the commit failed for another reason. */
    public static @Nullable MissingValues in(IcebergException failure) {
        return failure.isRowError() && failure.getCause() instanceof MissingValues missing ? missing : null;
    }

    /**
     * Sends the rows to the dead letters of their exchanges, and returns the exchanges that must fail instead. Once
     * those have been taken out, the commit can be tried again.
     */
    public Map<LateRowHandler, IcebergException> reject() {
        Map<LateRowHandler, List<LateRow>> byExchange = new LinkedHashMap<>();
        rows.forEach(row -> byExchange
                .computeIfAbsent(row.handler(), any -> new ArrayList<>())
                .add(row));
        Map<LateRowHandler, IcebergException> failed = new LinkedHashMap<>();
        byExchange.forEach((handler, own) -> {
            IcebergException failure = handler.reject(own);
            if (failure == null) {
                own.forEach(row -> row.leaveOut().run());
            } else {
                failed.put(handler, failure);
            }
        });
        return failed;
    }

    /** Rejects those rows of one exchange that only the commit could find to be bad. */
    public interface LateRowHandler {
        boolean hasDeadLetters();

        /**
         * Called on the commit thread, with rows of one table.
         *
         * @return null if the other rows can land without them, else the failure of the exchange
         */
        @Nullable
        IcebergException reject(List<LateRow> rows);
    }

    /**
     * A row that needs a value of the stored row with its key, where the commit has found none.
     *
     * @param number of the row in its exchange
     * @param payload reads the row as it arrived, perhaps from a spill file. Only if the exchange has dead letters
     * @param origin as {@link IncomingMessage#origin}; null unless the exchange has dead letters
     * @param leaveOut makes later attempts to commit skip the row
     */
    public record LateRow(
            LateRowHandler handler,
            String table,
            long number,
            RowFault fault,
            Supplier<Object> payload,
            @Nullable Object origin,
            Runnable leaveOut) {
        public IcebergException reason() {
            return fault.toException(number, table);
        }
    }
}
