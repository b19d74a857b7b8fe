package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.choice;
import static io.cameliceberg.internal.camel.options.OptionValues.invalid;
import static io.cameliceberg.internal.camel.options.OptionValues.orNull;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.internal.camel.producer.Deliveries;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.offsets.OffsetRules;
import io.cameliceberg.internal.operation.WriteMode;
import io.cameliceberg.internal.operation.overwrite.OverwriteRules;
import io.cameliceberg.internal.operation.upsert.ChangeRules;
import io.cameliceberg.internal.scan.RowFilter;
import io.cameliceberg.internal.syntax.ColumnPath;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.SnapshotRef;
import org.jspecify.annotations.Nullable;

/** Parses and checks the options of upserts, overwrites and transactions, with no I/O. */
final class ModeSettings {
    private ModeSettings() {}

    static WriteMode read(IcebergConfiguration options, CatalogOptions catalog, CommitOptions commit) {
        Operation operation = Operation.of(options);
        if (options.isAtomicTables() && catalog.isNotRest()) {
            throw invalid("atomicTables needs a REST catalog that offers commits to several tables.");
        }
        if (operation == Operation.REPLACE && !commit.branch().equals(SnapshotRef.MAIN_BRANCH)) {
            throw invalid("operation=replace changes the whole table, so it cannot go with branch. Use overwrite.");
        }
        return new WriteMode(
                operation.hasKeys() ? changes(options, operation) : null,
                operation.overwrites() ? overwrite(options, operation) : null,
                options.isAtomicTables(),
                new OffsetRules(
                        Deliveries.isUnset(options),
                        choice("onDataLoss", options.getOnDataLoss(), "fail", "skip") == 1));
    }

    private static OverwriteRules overwrite(IcebergConfiguration options, Operation operation) {
        // An empty filter is refused, where other empty options are taken as unset: that would remove every row.
        String filter = options.getFilter();
        return new OverwriteRules(
                switch (operation) {
                    case REPLACE -> OverwriteRules.Kind.TABLE;
                    case OVERWRITE_PARTITIONS -> OverwriteRules.Kind.PARTITIONS;
                    default -> OverwriteRules.Kind.ROWS;
                },
                filter == null ? null : RowFilter.parse("filter", filter),
                options.isCaseSensitive(),
                options.isAllowEmpty());
    }

    private static ChangeRules changes(IcebergConfiguration options, Operation operation) {
        boolean equality = choice("deleteMode", options.getDeleteMode(), "position", "equality") == 1;
        List<String> order = path("orderField", options.getOrderField());
        List<String> flag = path("softDeleteField", options.getSoftDeleteField());
        List<String> cdcField = path("cdcField", options.getCdcField());
        String format = orNull(options.getCdcFormat());
        boolean debezium = format != null && choice("cdcFormat", format, "debezium") == 0;
        if (debezium && !cdcField.isEmpty()) {
            throw invalid("Set cdcFormat for envelopes or cdcField for flat records, not both.");
        }
        if (flag.size() > 1) {
            throw invalid("softDeleteField", "a column at the top level", options.getSoftDeleteField());
        }
        if (equality && !(order.isEmpty() && flag.isEmpty())) {
            throw invalid((order.isEmpty() ? "softDeleteField" : "orderField")
                    + " needs the stored row, which deleteMode=equality never reads. Set deleteMode=position.");
        }
        return new ChangeRules(
                operation == Operation.DELETE,
                equality,
                order,
                flag.isEmpty() ? null : flag.get(0),
                cdcField,
                debezium);
    }

    private static List<String> path(String option, @Nullable String text) {
        return ColumnPath.parse(option, Objects.requireNonNullElse(orNull(text), ""));
    }
}
