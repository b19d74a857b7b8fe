package io.cameliceberg.internal.operation.upsert;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.format.cdc.ChangeTypes;
import io.cameliceberg.internal.format.cdc.DebeziumEnvelopes;
import io.cameliceberg.internal.format.cdc.EventMetadata;
import io.cameliceberg.internal.format.cdc.EventOrigin;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.operation.Effect;
import io.cameliceberg.internal.operation.IncomingMessage;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.operation.RowSink;
import io.cameliceberg.internal.operation.TableLayout;
import io.cameliceberg.internal.operation.WriteOperation;
import io.cameliceberg.internal.operation.WriteOperation.ChangeReader;
import io.cameliceberg.internal.operation.WriteTarget;
import io.cameliceberg.internal.row.FieldLookup;
import io.cameliceberg.internal.syntax.ColumnPath;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Upserts, merges and deletes by key, from plain rows or from change events.
 *
 * <p>Only the commit can tell which changes become rows: a later change of the same key wins, and with
 * {@code orderField} so may the stored row. So the changes stay in column buffers until {@link UpsertEdit} applies them.
 */
public final class UpsertOperation implements WriteOperation {
    /** For each layout. Messages can name their own keys, so there has to be a limit. */
    private static final int MAX_KEY_CHOICES = 64;

    final UpsertOptions options;
    final Effect effect;

    final ChangeTypes changeTypes = new ChangeTypes();

    /** See {@link UpdatePairs#checkAreComplete}. */
    volatile boolean getsUpdateBefore;

    /** The keys or, if there are none, the columns that are compared in their place. */
    private record Choice(
            List<List<String>> keys,
            List<List<String>> sourceKeys,
            @Nullable ComparedColumns compared) {}

    /** What has been looked up in the schema of a layout. It must not refer to the layout, which is a weak key. */
    private record LayoutKeys(
            List<List<String>> identifierPaths, ComparedColumns.Finder compared, Cache<Choice, KeyColumns> columns) {
        static LayoutKeys of(TableLayout layout) {
            return new LayoutKeys(
                    KeyedSchemas.identifierPaths(layout.schema()),
                    new ComparedColumns.Finder(layout.schema()),
                    Caffeine.newBuilder()
                            .maximumSize(MAX_KEY_CHOICES)
                            .executor(Runnable::run)
                            .build());
        }
    }

    private final DebeziumEnvelopes envelopes;
    private final Cache<TableLayout, LayoutKeys> byLayout =
            Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

    public UpsertOperation(UpsertOptions options, ReadLimits limits) {
        this.options = options;
        this.effect = new Effect(options.equality() ? "equality deletes" : "position deletes", true, false, true);
        this.envelopes = new DebeziumEnvelopes(limits);
    }

    @Override
    public String purpose() {
        return options.deletes() ? DELETE : options.merges() ? MERGE : UPSERT;
    }

    @Override
    public RowSink open(OperationContext context, WriteTarget table) {
        return new UpsertSink(context, table, this);
    }

    @Override
    public ChangeReader newChangeReader() {
        return new Reader();
    }

    @Override
    public @Nullable List<String> tombstoneKey() {
        return options.tombstoneKey();
    }

    /** Finds the keys among the columns of a layout, and keeps the result for later exchanges. */
    KeyColumns keyColumns(
            String table,
            TableLayout layout,
            List<List<String>> keys,
            List<List<String>> sourceKeys,
            @Nullable ComparedColumns compared,
            boolean evolves) {
        return byLayout.get(layout, LayoutKeys::of)
                .columns()
                .get(
                        new Choice(keys, sourceKeys, compared),
                        any -> new KeyColumns(
                                table, layout.schema(), layout.files(), keys, sourceKeys, compared, options, evolves));
    }

    ComparedColumns.Finder comparedColumns(TableLayout layout) {
        return byLayout.get(layout, LayoutKeys::of).compared();
    }

    List<List<String>> identifierPaths(TableLayout layout) {
        return byLayout.get(layout, LayoutKeys::of).identifierPaths();
    }

    private final class Reader implements ChangeReader {
        private final @Nullable FieldLookup cdcField =
                options.cdcField().isEmpty() ? null : new FieldLookup(options.cdcField());
        private final @Nullable FieldLookup softDeleteField =
                options.softDelete() == null ? null : new FieldLookup(List.of(options.softDelete()));

        @Override
        public @Nullable RowChange unwrap(Row row, IncomingMessage message) {
            if (row.fault() != null) {
                // A null row is a tombstone, which a dump of a topic has after each delete.
                return options.debezium() && row.isNull() ? null : RowChange.UPSERT;
            }
            row.tokens().isPartial = options.merges() || message.isMerge();
            if (message.isDelete()) {
                return RowChange.DELETE;
            }
            if (options.debezium()) {
                boolean mayBeKeyless =
                        message.messageKey() == null && message.keys().isEmpty();
                EventOrigin origin = mayBeKeyless ? EventMetadata.originOf(row.tokens()) : null;
                RowChange change = envelopes.unwrap(row, () -> message.headers().get(DebeziumEnvelopes.OLD_KEY_HEADER));
                return change == null ? null : change.from(origin);
            }
            if (options.deletes()) {
                return RowChange.DELETE;
            }
            return cdcField == null ? ChangeTypes.of(row.tokens()) : RowChange.UPSERT;
        }

        /** Reads {@code cdcField}, and sets {@code softDeleteField} unless the row has it. */
        @Override
        public RowChange complete(Row row, RowChange unwrapped) {
            RowChange change = cdcField == null ? unwrapped : parseCdcField(row.tokens(), cdcField.find(row.tokens()));
            String flag = options.softDelete();
            if (softDeleteField != null && flag != null && softDeleteField.find(row.tokens()) == FieldLookup.ABSENT) {
                row.addField(flag, change.action() == RowChange.Action.DELETE);
            }
            return change;
        }

        private RowChange parseCdcField(Tokens row, int value) {
            String field = ColumnPath.format(options.cdcField());
            if (value == FieldLookup.ABSENT || row.kind(value) == Kind.NULL || row.isEmptyText(value)) {
                throw new RowFault(ErrorCode.MISSING_VALUE, field, field + " is the cdcField, but it has no value.");
            }
            String text = row.kind(value) == Kind.TEXT ? row.text(value).strip().toLowerCase(Locale.ROOT) : "";
            return switch (text) {
                case "c", "r", "u", "i", "create", "read", "insert", "update" -> RowChange.UPSERT;
                case "d", "delete" -> RowChange.DELETE;
                default ->
                    throw new RowFault(
                            ErrorCode.INVALID_ROW,
                            field,
                            field + " is the cdcField, so it must be c, r, u, d, insert, update or delete, but it is "
                                    + Excerpts.of(row, value) + ".");
            };
        }
    }
}
