package io.cameliceberg.internal.operation;

import io.cameliceberg.error.IcebergException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.apache.iceberg.data.Record;

/**
 * Rejects single rows that do not convert after a retype, for exchanges with {@code waitForCommit=false}. Those have left
 * their route, so they can neither fail nor be read again, and failing their batch could lose all its other rows. Where
 * they have no dead letters, a row is rejected only if its value cannot be kept in {@code _rescued}.
 *
 * <p>One instance serves one list of rows, which each attempt to commit may convert again. It rejects a row only once.
 */
public final class RowRejecter {
    private static final int ROWS_AT_ONCE = 1000;

    /** @param row under the schema that it was written with */
    public record Rejected(Record row, IcebergException reason) {}

    /** Sends rows to the dead letters, or logs them. Called on a commit thread. */
    public interface Handler {
        void reject(List<Rejected> rows);

        /** Whether a rejected row would be lost, so that its values must be rescued where they can be. */
        boolean rescues();

        /** Commits the column {@code _rescued} to the table, if it can. It throws nothing for a refusal. */
        void addRescueColumn();

        void reportRescue(IcebergException reason);
    }

    private final Handler handler;
    private final BitSet sent = new BitSet(0);
    private final BitSet pending = new BitSet(0);
    private final List<Rejected> pendingRows = new ArrayList<>(0);

    private boolean hasTriedToAddColumn;
    private boolean hasReportedRescue;

    public RowRejecter(Handler handler) {
        this.handler = handler;
    }

    boolean rescues() {
        return handler.rescues();
    }

    boolean mayAddRescueColumn() {
        return !hasTriedToAddColumn;
    }

    void addRescueColumn() {
        hasTriedToAddColumn = true;
        handler.addRescueColumn();
    }

    void noteRescued(IcebergException reason) {
        if (!hasReportedRescue) {
            hasReportedRescue = true;
            handler.reportRescue(reason);
        }
    }

    /** @param position of the row in its list */
    public void add(int position, Record row, IcebergException reason) {
        if (!sent.get(position) && !pending.get(position)) {
            pending.set(position);
            pendingRows.add(new Rejected(row, reason));
        }
        if (pendingRows.size() >= ROWS_AT_ONCE) {
            flush();
        }
    }

    /** Must be called before the other rows are committed. */
    public void flush() {
        if (!pendingRows.isEmpty()) {
            handler.reject(pendingRows);
            sent.or(pending);
            pending.clear();
            pendingRows.clear();
        }
    }
}
