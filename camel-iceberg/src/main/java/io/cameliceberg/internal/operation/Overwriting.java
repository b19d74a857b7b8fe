package io.cameliceberg.internal.operation;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.TableWriter;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.ingest.Message;
import io.cameliceberg.internal.ingest.WriteSettings;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.operation.overwrite.LastRow;
import io.cameliceberg.internal.operation.overwrite.Overwrite;
import io.cameliceberg.internal.operation.overwrite.OverwriteRules;
import io.cameliceberg.internal.operation.overwrite.Replacement;
import io.cameliceberg.internal.scan.BoundFilter;
import io.cameliceberg.internal.syntax.Partitioning;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Evaluator;
import org.jspecify.annotations.Nullable;

/** One exchange's overwrite of one table: it checks the rows against what is removed, and makes the commit's edit. */
public final class Overwriting {
    /** Null unless the table itself is replaced. */
    public final @Nullable Replacement replacement;

    private final String table;
    private final OverwriteRules rules;
    private final WriteSettings settings;

    /** Copied, since the commit may come after the exchange has gone on. */
    private final Map<String, @Nullable Object> parameters = new HashMap<>();

    private @Nullable Message first;
    private @Nullable Shape checked;
    private @Nullable Evaluator filter;

    public Overwriting(TableWriter lane, OverwriteRules rules, WriteSettings settings) {
        this.table = lane.name;
        this.rules = rules;
        this.settings = settings;
        this.replacement = rules.kind() == OverwriteRules.Kind.TABLE ? new Replacement(lane.table) : null;
    }

    public void admit(Message message) {
        if (first == null) {
            first = message;
            Map<String, Object> headers = message.details().headers();
            for (String name :
                    rules.filter() == null ? Set.<String>of() : rules.filter().parameters()) {
                if (headers.containsKey(name)) {
                    parameters.put(name, headers.get(name));
                }
            }
        } else if (!Objects.equals(first.idempotencyKey(), message.idempotencyKey())) {
            throw invalid("its messages differ in their idempotencyKey, but land as a whole or not at all.");
        }
    }

    /** Before the table is created, so that an exchange which is bound to fail leaves none. */
    public void checkNewTable(Schema schema, Partitioning partitioning) {
        checkTable(schema, partitioning.bind(schema, table));
    }

    public void checkTable(Schema schema, PartitionSpec spec) {
        if (rules.kind() == OverwriteRules.Kind.PARTITIONS && spec.isUnpartitioned()) {
            throw invalid("it has no partitions, so overwritePartitions would remove every row. If that is meant, set"
                    + " operation=overwrite.");
        }
        filter = rules.filter() == null
                ? null
                : new Evaluator(schema.asStruct(), bind(schema).expression());
    }

    /** @throws RowFault if a later run of the same overwrite would not remove the row, which is then dropped */
    void checkLastRow(Shape shape, RowBlock block) {
        if (!shape.equals(checked)) {
            checkTable(shape.schema(), shape.spec);
            checked = shape;
        }
        if (filter != null && !filter.eval(new LastRow(block, shape.schema()))) {
            block.truncate(block.rows() - 1);
            throw new RowFault(
                    ErrorCode.INVALID_ROW, "it does not match filter, so it is not among the rows to overwrite.");
        }
    }

    private BoundFilter bind(Schema schema) {
        return Objects.requireNonNull(rules.filter())
                .bind(table, schema, parameters, settings.values(), rules.caseSensitive());
    }

    public Edit edit(MemoryShare memory) {
        String branch = settings.commit().branch();
        if (replacement != null) {
            return replacement;
        } else if (rules.kind() == OverwriteRules.Kind.PARTITIONS) {
            return Overwrite.ofPartitions(table, branch, settings.files(), memory);
        }
        return rules.filter() == null
                ? Overwrite.ofAll()
                : Overwrite.ofRows(table, this::bind, branch, settings.files(), memory);
    }

    private IcebergException invalid(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot overwrite " + table + ": " + reason);
    }
}
