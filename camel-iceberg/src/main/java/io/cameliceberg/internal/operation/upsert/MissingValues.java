package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.RowFault;
import java.util.Map;

/** The cause of a commit that was not attempted, because the table cannot complete these rows. */
public final class MissingValues extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final transient Map<PartialRow, RowFault> rows;

    private MissingValues(Map<PartialRow, RowFault> rows) {
        super(null, null, false, false);
        this.rows = rows;
    }

    static IcebergException of(Map<PartialRow, RowFault> rows) {
        RowFault first = rows.values().iterator().next();
        return new IcebergException(first.code(), String.valueOf(first.getMessage()), new MissingValues(rows));
    }

    public Map<PartialRow, RowFault> rows() {
        return rows;
    }
}
