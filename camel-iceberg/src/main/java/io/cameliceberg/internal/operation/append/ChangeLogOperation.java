package io.cameliceberg.internal.operation.append;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.cdc.DebeziumEnvelopes;
import io.cameliceberg.internal.format.cdc.EventMetadata;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.format.cdc.UnloggedFields;
import io.cameliceberg.internal.operation.IncomingMessage;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.operation.RowSink;
import io.cameliceberg.internal.operation.WriteOperation;
import io.cameliceberg.internal.operation.WriteTarget;
import io.cameliceberg.internal.row.FieldLookup;
import io.cameliceberg.internal.syntax.ColumnDeclaration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An append with {@code cdcFormat}: each change event becomes one new row, and the struct {@code _cdc} says what the change
 * was. A delete and a truncate are rows like any other, so the rest of the write path sees a plain append.
 */
public final class ChangeLogOperation implements WriteOperation {
    /** They are declared, so that their types do not depend on what the first events hold. */
    public static final List<ColumnDeclaration> COLUMNS =
            ColumnDeclaration.parseAll("_cdc.op string, _cdc.ts timestamptz, _cdc.position string");

    static final String CDC = "_cdc";
    static final String OP = "op";

    /** Lists the columns whose values the source did not send. A table gets this field when a row first needs it. */
    static final String UNAVAILABLE = "unavailable";

    private final DebeziumEnvelopes envelopes;

    public ChangeLogOperation(ReadLimits limits) {
        this.envelopes = new DebeziumEnvelopes(limits);
    }

    @Override
    public String purpose() {
        return LOG;
    }

    @Override
    public RowSink open(OperationContext context, WriteTarget table) {
        return new ChangeLogSink(context, table);
    }

    @Override
    public ChangeReader newChangeReader() {
        return new Reader();
    }

    /** Adds {@code _cdc} only after the row is shaped, so that {@code rename} can move a source column of that name. */
    private final class Reader implements ChangeReader {
        private final FieldLookup cdc = new FieldLookup(List.of(CDC));

        /** Of the event that was last unwrapped. */
        private @Nullable EventMetadata event;

        @Override
        public @Nullable RowChange unwrap(Row row, IncomingMessage message) {
            if (row.fault() != null) {
                // A null row is a tombstone, which a dump of a topic has after each delete.
                return row.isNull() ? null : RowChange.UPSERT;
            }
            event = EventMetadata.of(row.tokens());
            return envelopes.unwrap(row, () -> message.headers().get(DebeziumEnvelopes.OLD_KEY_HEADER));
        }

        @Override
        public RowChange complete(Row row, RowChange unwrapped) {
            if (cdc.find(row.tokens()) != FieldLookup.ABSENT) {
                throw new RowFault(
                        ErrorCode.INVALID_ROW,
                        CDC,
                        "it has a field _cdc, which a log needs for the change itself. Set rename=_cdc as source_cdc,"
                                + " or exclude=_cdc.");
            }
            EventMetadata change = Objects.requireNonNull(event);
            Map<String, @Nullable Object> fields = new LinkedHashMap<>();
            fields.put(OP, change.op());
            fields.put("ts", change.time());
            fields.put("position", change.position());
            List<String> unavailable = unavailable(unwrapped.omitted(), change);
            if (!unavailable.isEmpty()) {
                fields.put(UNAVAILABLE, unavailable);
            }
            row.addField(CDC, fields);
            return RowChange.UPSERT;
        }

        /** The null fields that held the placeholder, or for whose type null takes the placeholder's place. */
        private static List<String> unavailable(@Nullable UnloggedFields omitted, EventMetadata change) {
            if (omitted == null) {
                return List.of();
            }
            List<String> names = new ArrayList<>(omitted.lacking());
            if (omitted.typed() && change.mayLackValues()) {
                names.addAll(omitted.doubtful());
            }
            return names;
        }
    }
}
