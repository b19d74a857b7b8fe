package io.cameliceberg.internal.read;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.copy.FromTable;
import io.cameliceberg.internal.format.copy.SourceTable;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/**
 * Turns rows into a message body, as {@code outputType} says.
 *
 * @param maxBytes the most heap for rows that are held at once
 */
public record ReadOutput(Type type, boolean escapesFormulas, long maxBytes) {
    /** The values of {@code outputType}. */
    public enum Type {
        LIST,
        ITERATOR,
        JSON_LINES,
        CSV
    }

    /** A list reads all rows now. The other types read them as the route consumes the body. */
    public Object body(LoadedTable loaded, ScanIterator rows) {
        if (type != Type.LIST) {
            return lazy(rows, rows, rows::close);
        }
        List<Map<String, @Nullable Object>> list = new ArrayList<>();
        try (rows) {
            for (long bytes = 0; rows.hasNext(); ) {
                Map<String, @Nullable Object> row = PlainValues.row(rows.next(), rows.source());
                bytes += PlainValues.heapBytes(row);
                if (bytes > maxBytes) {
                    throw loaded.refusal(
                            ErrorCode.LIMIT_EXCEEDED,
                            "a list of more than " + list.size() + " of its rows is past maxBufferBytes, " + maxBytes
                                    + ". Set outputType=iterator, jsonLines or csv; or filter, select or limit.");
                }
                list.add(row);
            }
        }
        return list.isEmpty() ? new NoRows(rows.source()) : list;
    }

    /** The body of one exchange of a tail. It stays valid after its file is closed. */
    record Part(Object body, int rows) {}

    /**
     * Takes at least one row, or both rows of an update. It stops at an eighth of {@link #maxBytes}, since the route may copy the body while
     * writing it.
     *
     * @param end the first row not to take, if any
     */
    Part take(TailRows rows, int maxRows, @Nullable RowPosition end) {
        List<Map<String, @Nullable Object>> maps = new ArrayList<>();
        List<Record> records = new ArrayList<>();
        int count = 0;
        long bytes = 0;
        while (bytes <= maxBytes / 8
                && hasRowBefore(rows, end)
                && (count == 0 || rows.rowsThatStayTogether() <= maxRows - count)) {
            for (int left = rows.rowsThatStayTogether(); left > 0; left--, count++) {
                Record record = rows.next();
                Map<String, @Nullable Object> row = PlainValues.row(record, rows.source());
                bytes += PlainValues.heapBytes(row);
                if (type == Type.LIST) {
                    maps.add(row);
                } else {
                    records.add(record);
                }
            }
        }
        return new Part(type == Type.LIST ? maps : lazy(records.iterator(), rows, () -> {}), count);
    }

    private static boolean hasRowBefore(TailRows rows, @Nullable RowPosition end) {
        return rows.hasNext()
                && (end == null || RowPosition.ROW_ORDER.compare(Objects.requireNonNull(rows.rowPosition()), end) < 0);
    }

    private Object lazy(Iterator<Record> rows, TailRows of, Runnable close) {
        return switch (type) {
            case JSON_LINES -> new RowStream(rows, of.source(), close, TextFormat.JsonLines::new);
            case CSV ->
                new RowStream(rows, of.source(), close, out -> new TextFormat.Csv(out, of.columns(), escapesFormulas));
            default -> new RowIterator(rows, of.source(), close);
        };
    }

    /** The body of a read that found nothing. Each row normally carries the schema of its table; here the list does. */
    private static final class NoRows extends ArrayList<Map<String, @Nullable Object>> implements FromTable {
        private static final long serialVersionUID = 1L;

        private final transient SourceTable source;

        NoRows(SourceTable source) {
            this.source = source;
        }

        @Override
        public SourceTable source() {
            return source;
        }

        /** Serializes as a plain list, so that the reader needs none of our classes. */
        private Object writeReplace() {
            return new ArrayList<>(this);
        }
    }

    /** Rows as maps, each made when it is asked for. */
    private static final class RowIterator implements Iterator<Map<String, @Nullable Object>>, Closeable, FromTable {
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
}
