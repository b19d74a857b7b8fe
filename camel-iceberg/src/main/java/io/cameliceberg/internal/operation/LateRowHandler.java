package io.cameliceberg.internal.operation;

import io.cameliceberg.error.IcebergException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rejects those rows of one exchange that only the commit could find to be bad. */
public interface LateRowHandler {
    boolean hasDeadLetters();

    /**
     * Called on the commit thread, with rows of one table.
     *
     * @return null if they went to the dead letters, else the failure of the exchange
     */
    @Nullable
    IcebergException reject(List<LateRow> rows);
}
