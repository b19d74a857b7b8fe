package io.cameliceberg.internal.operation;

import io.cameliceberg.error.IcebergException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.apache.iceberg.data.Record;

/**
 * Rejects single rows that do not convert after a retype, for exchanges with {@code waitForCommit=false}. Those have left
 * their route, so they can neither fail nor be read again, and failing their batch could lose all its other rows.
 *
 * <p>One instance serves one list of rows, which each attempt to commit may convert again. It rejects a row only once.
 */
public final class RowRejecter {
    private static final int ROWS_AT_ONCE = 1000;

    /** @param row under the schema that it was written with */
    public record Rejected(Record row, IcebergException reason) {}

    /** Sends rows to the dead letters, or logs them. Called on a commit thread. */
    @FunctionalInterface
    public interface Handler {
        void reject(List<Rejected> rows);
    }

    private final Handler handler;
    private final BitSet sent = new BitSet(0);
    private final BitSet pending = new BitSet(0);
    private final List<Rejected> pendingRows = new ArrayList<>(0);

    public RowRejecter(Handler handler) {
        this.handler = handler;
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
