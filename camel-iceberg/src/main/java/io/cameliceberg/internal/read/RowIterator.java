package io.cameliceberg.internal.read;

import io.cameliceberg.internal.format.FromTable;
import io.cameliceberg.internal.format.SourceTable;
import java.io.Closeable;
import java.util.Iterator;
import java.util.Map;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/** Rows as maps, each made when it is asked for. */
final class RowIterator implements Iterator<Map<String, @Nullable Object>>, Closeable, FromTable {
    private final Iterator<Record> rows;
    private final SourceTable source;
    private final Runnable close;

    RowIterator(Iterator<Record> rows, SourceTable source, Runnable close) {
        this.source = source;
        this.rows = rows;
        this.close = close;
    }

    @Override
    public SourceTable source() {
        return source;
    }

    @Override
    public boolean hasNext() {
        return rows.hasNext();
    }

    @Override
    public Map<String, @Nullable Object> next() {
        return PlainValues.row(rows.next(), source);
    }

    @Override
    public void close() {
        close.run();
    }
}
