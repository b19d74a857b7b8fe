package io.cameliceberg.internal.operation;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.RowFault;

/** A row that needs a value of the stored row with its key, where the commit has found none. */
public interface LateRow {
    String table();

    RowFault fault();

    /** The fault, with the row's number and its table. */
    IcebergException reason();

    /** The row as it arrived. Only if the exchange has dead letters; it may have to be read from a spill file. */
    Object payload();

    /** As {@link IncomingMessage#origin}. Only if the exchange has dead letters. */
    Object origin();

    LateRowHandler handler();

    /** Makes later attempts to commit skip the row. */
    void leaveOut();
}
