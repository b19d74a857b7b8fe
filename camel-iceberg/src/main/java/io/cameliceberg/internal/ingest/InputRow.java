package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.operation.IncomingRow;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** A row with its place in the exchange. Reused, like its row, unless it has been read ahead. */
public final class InputRow implements IncomingRow {
    public final Row row;
    public Message message;
    /** Counted from 1, over all the exchange's messages. */
    long number;
    /** Counted from 1, within its message. */
    public long numberInMessage;
    /** Null if the row has a fault and names no table. */
    @Nullable
    TableIdentifier table;
    /** Whether it has had its say in its table's schema, so that a field with no column now gets none. */
    boolean settled;

    /** What it does to the stored row of its key, where rows have keys. */
    public RowChange change = RowChange.UPSERT;

    @Override
    public Row row() {
        return row;
    }

    @Override
    public RowChange change() {
        return change;
    }

    @Override
    public long number() {
        return number;
    }

    @Override
    public Message message() {
        return message;
    }

    InputRow(Row row, Message message) {
        this.row = row;
        this.message = message;
    }

    InputRow copy() {
        InputRow copy = new InputRow(row.copy(), message);
        copy.number = number;
        copy.numberInMessage = numberInMessage;
        copy.table = table;
        copy.change = change;
        copy.settled = settled;
        return copy;
    }
}
