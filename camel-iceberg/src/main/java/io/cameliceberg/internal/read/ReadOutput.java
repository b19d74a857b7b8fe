package io.cameliceberg.internal.read;

import io.cameliceberg.error.ErrorCode;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/**
 * The form in which rows become a body.
 *
 * @param maxBytes of the heap, for rows that are held at once
 */
public record ReadOutput(Type type, boolean escapesFormulas, long maxBytes) {
    /** The values of {@code outputType}. */
    public enum Type {
        LIST,
        ITERATOR,
        JSON_LINES,
        CSV
    }

    /** Only a list reads the rows now. */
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

    /** Some of the rows, which outlast their file. */
    record Part(Object body, int rows) {}

    /**
     * Takes at least one row. The body is written downstream while it is held, so it gets an eighth of the heap's share.
     *
     * @param end the first row to leave, if any
     */
    Part take(ScanIterator rows, int maxRows, @Nullable RowPosition end) {
        List<Map<String, @Nullable Object>> maps = new ArrayList<>();
        List<Record> records = new ArrayList<>();
        int count = 0;
        for (long bytes = 0; count < maxRows && bytes <= maxBytes / 8 && hasRowBefore(rows, end); count++) {
            Record record = rows.next();
            Map<String, @Nullable Object> row = PlainValues.row(record, rows.source());
            bytes += PlainValues.heapBytes(row);
            if (type == Type.LIST) {
                maps.add(row);
            } else {
                records.add(record);
            }
        }
        return new Part(type == Type.LIST ? maps : lazy(records.iterator(), rows, () -> {}), count);
    }

    private static boolean hasRowBefore(ScanIterator rows, @Nullable RowPosition end) {
        return rows.hasNext()
                && (end == null || RowPosition.ROW_ORDER.compare(Objects.requireNonNull(rows.place()), end) < 0);
    }

    private Object lazy(Iterator<Record> rows, ScanIterator of, Runnable close) {
        return switch (type) {
            case JSON_LINES -> new RowStream(rows, of.source(), close, JsonLines::new);
            case CSV -> new RowStream(rows, of.source(), close, out -> new Csv(out, of.columns(), escapesFormulas));
            default -> new RowIterator(rows, of.source(), close);
        };
    }
}
