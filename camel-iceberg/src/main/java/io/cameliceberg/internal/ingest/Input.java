package io.cameliceberg.internal.ingest;

import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.SourceTable;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.operation.ChangeReader;
import io.cameliceberg.internal.row.NullValues;
import io.cameliceberg.internal.row.SchemaProposer;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** The rows of an exchange's messages in order, each with its table. It can read ahead, for inference. */
final class Input {
    private final Iterator<Message> messages;
    private final BodyReader body;
    private final NullValues nullValues;
    private final TableRouter router;
    private final ChangeReader changes;
    private final Deque<InputRow> ahead = new ArrayDeque<>(0);
    private long aheadSize;
    private long aheadHeap;
    private @Nullable Message message;
    private @Nullable InputRow reused;
    private long rows;
    private long rowsBeforeMessage;

    /** @param changes null unless the rows have keys */
    Input(
            Iterator<Message> messages,
            BodyReader body,
            NullValues nullValues,
            TableRouter router,
            ChangeReader changes) {
        this.changes = changes;
        this.messages = messages;
        this.body = body;
        this.nullValues = nullValues;
        this.router = router;
    }

    @Nullable
    InputRow next() throws IOException {
        InputRow early = ahead.poll();
        if (early == null) {
            return read();
        }
        count(early, -1);
        return early;
    }

    /** Puts back the row that was just taken, and returns the first rows from it on. {@link #next} gives them again. */
    Collection<InputRow> firstRows(InputRow taken) throws IOException {
        ahead.push(taken.copy());
        count(ahead.getFirst(), 1);
        while (hasFewFirstRows()) {
            InputRow row = read();
            if (row == null) {
                break;
            }
            ahead.add(row.copy());
            count(ahead.getLast(), 1);
        }
        return ahead;
    }

    private void count(InputRow row, int sign) {
        aheadSize += (long) sign * row.row.size();
        aheadHeap += sign * row.row.heapBytes();
    }

    /** Whether the first rows are all the rows that are left, and are fewer than they may be. */
    boolean hasFewFirstRows() {
        return !SchemaProposer.areEnough(ahead.size(), aheadSize);
    }

    long heapBytes() {
        return aheadHeap;
    }

    @Nullable
    Message lastMessage() {
        return message;
    }

    /** The table that the last message named by itself, rows or no rows. */
    @Nullable
    TableIdentifier namedTable() {
        return message == null ? null : router.ofMessage();
    }

    private @Nullable InputRow read() throws IOException {
        while (true) {
            Row row = message == null ? null : body.next();
            if (message != null && row != null) {
                rows++;
                SourceTable.describe(row, message.details().sourceTable());
                RowChange change = row.fault() != null ? RowChange.UPSERT : unwrap(row, message, changes);
                if (change != null
                        && (row.fault() != null
                                || nullValues.apply(row.tokens())
                                || change.action() == RowChange.Action.TRUNCATE)) {
                    return routed(row, message, change);
                }
            } else if (messages.hasNext()) {
                message = messages.next();
                rowsBeforeMessage = rows;
                router.startMessage(message);
                SourceRecord record = message.record();
                body.open(record != null && record.isGivenUp() ? null : message.body());
            } else {
                return null;
            }
        }
    }

    private static @Nullable RowChange unwrap(Row row, Message of, ChangeReader reader) {
        try {
            return reader.unwrap(row, of);
        } catch (RowFault fault) {
            row.reject(fault);
            return RowChange.UPSERT;
        }
    }

    private InputRow routed(Row row, Message of, RowChange change) {
        InputRow input = reused == null ? new InputRow(row, of) : reused;
        reused = input;
        input.message = of;
        input.number = rows;
        input.numberInMessage = rows - rowsBeforeMessage;
        input.table = null;
        if (row.fault() != null) {
            input.table = router.ofMessage();
            return input;
        }
        try {
            if (!of.addedFields().isEmpty()) {
                of.addedFields().forEach(row::addField);
            }
            input.table = router.of(row.tokens());
            input.change = changes.complete(row, change);
        } catch (RowFault fault) {
            row.reject(fault);
        }
        return input;
    }
}
