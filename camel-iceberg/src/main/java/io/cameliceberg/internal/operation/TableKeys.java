package io.cameliceberg.internal.operation;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.ingest.Destination;
import io.cameliceberg.internal.ingest.InputRow;
import io.cameliceberg.internal.ingest.Message;
import io.cameliceberg.internal.ingest.TableSettings;
import io.cameliceberg.internal.ingest.TableView;
import io.cameliceberg.internal.operation.upsert.ChangeRules;
import io.cameliceberg.internal.operation.upsert.KeyFields;
import io.cameliceberg.internal.operation.upsert.KeyedSchemas;
import io.cameliceberg.internal.operation.upsert.Keying;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/** The keys of one exchange's changes for one table, and what they ask of its schema. */
public final class TableKeys {
    final ChangeRules rules;

    private final String table;
    private final TableSettings settings;
    private final TableView view;
    private final Function<Message, List<String>> namesInMessageKey;

    // What the last row had, which the next most likely has too.
    private @Nullable Message message;
    private @Nullable Shape shape;
    private List<List<String>> paths = List.of();
    private KeyFields fields;
    private @Nullable Keying keying;

    public TableKeys(String table, Destination destination, ChangeRules rules, TableView view, Deadline deadline) {
        this.table = table;
        this.rules = rules;
        this.settings = destination.settings().tables();
        this.view = view;
        this.namesInMessageKey = from -> destination.namesInKey(from, deadline);
        this.fields = new KeyFields(paths, rules);
    }

    /** Those of the row that was last bound. */
    KeyFields fields() {
        return fields;
    }

    Keying bind(Shape to, InputRow row) {
        choose(to, row);
        if (keying == null) {
            if (view.formatVersion() < 2) {
                throw invalid("format version 1 has no delete files. Upgrade the table to version 2.");
            }
            view.rules().checkDeletes(view.formatVersion(), rules.equality());
            keying = to.keying(paths, rules, settings.evolves());
        }
        return keying;
    }

    @SuppressWarnings("ReferenceEquality")
    private void choose(@Nullable Shape of, InputRow row) {
        if (row.message != message || of != shape) {
            List<List<String>> chosen = choose(of, row.message);
            keying = of == shape ? keying : null;
            message = row.message;
            shape = of;
            if (!chosen.equals(paths)) {
                paths = chosen;
                fields = new KeyFields(chosen, rules);
                keying = null;
            }
        }
        if (paths.isEmpty() && row.change.action() != RowChange.Action.TRUNCATE) {
            throw noKeys(of);
        }
    }

    private IcebergException noKeys(@Nullable Shape of) {
        return invalid((of == null ? "it is yet to be created" : "it has no identifier fields")
                + (rules.debezium() ? ", and the message has no key with named fields" : "") + ". Set keys.");
    }

    private List<List<String>> choose(@Nullable Shape of, Message from) {
        List<List<String>> chosen = from.details().keys();
        if (chosen.isEmpty() && of != null) {
            chosen = of.identifierPaths();
        }
        if (chosen.isEmpty() && rules.debezium()) {
            chosen = namesInMessageKey.apply(from).stream().map(List::of).toList();
        }
        return chosen;
    }

    /** Rejects the first rows that lack a key, and returns those of the rest that have a say in the schema. */
    public List<InputRow> deciding(List<InputRow> firstRows) {
        List<InputRow> puts = new ArrayList<>();
        List<InputRow> deletes = new ArrayList<>();
        for (InputRow row : firstRows) {
            if (row.change.action() == RowChange.Action.TRUNCATE) {
                continue;
            }
            choose(view.shape(), row);
            try {
                fields.check(row.row.tokens(), row.change);
                (row.change.action() == RowChange.Action.UPSERT ? puts : deletes).add(row);
            } catch (RowFault fault) {
                row.row.reject(fault);
            }
        }
        rejectEmptyKeys(puts);
        // A soft delete leaves a row, but shows too few columns for a table that could never get more.
        boolean marksCreate = view.shape() == null && rules.softDelete() != null && settings.evolves();
        return puts.isEmpty() && marksCreate ? deletes : puts;
    }

    private void rejectEmptyKeys(List<InputRow> puts) {
        AtomicReference<@Nullable Schema> known = new AtomicReference<>();
        Supplier<Schema> schema = () -> Objects.requireNonNull(known.updateAndGet(proposed -> proposed != null
                ? proposed
                : view.propose(puts.stream().map(put -> put.row).toList(), puts.get(0).message, true)
                        .schema()));
        for (InputRow row : puts) {
            choose(view.shape(), row);
            try {
                fields.checkEmptyText(row.row.tokens(), schema);
            } catch (RowFault fault) {
                row.row.reject(fault);
            }
        }
        puts.removeIf(row -> row.row.fault() != null);
    }

    /** The schema that the first rows need, with what the keys and the flag add to it. */
    public Schema complete(Schema proposed, Message first) {
        if (view.shape() != null) {
            return settings.evolves() ? KeyedSchemas.withFlag(proposed, rules, view.lastColumnId()) : proposed;
        }
        List<List<String>> chosen = choose(null, first);
        if (chosen.isEmpty()) {
            throw noKeys(null);
        }
        return KeyedSchemas.forNewTable(table, proposed, chosen, settings.strict(), view.takesIdentifierFields());
    }

    private IcebergException invalid(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot change rows of " + table + ": " + reason);
    }
}
