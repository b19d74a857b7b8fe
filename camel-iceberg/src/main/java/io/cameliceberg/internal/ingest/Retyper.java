package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.maintenance.Maintenance;
import io.cameliceberg.internal.row.NumberWidth;
import io.cameliceberg.internal.row.Retype;
import io.cameliceberg.internal.row.RetypeRules;
import io.cameliceberg.internal.row.ValueFormats;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.schema.SchemaDraft;
import io.cameliceberg.internal.table.TableVersion;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.EnvironmentContext;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Retypes the columns of one table of an exchange for the values that arrive, where that is safe to do unasked.
 *
 * <ul>
 *   <li>A table has one retype at a time. Other exchanges that need one wait for it, and then try their rows again.
 *   <li>An exchange waits no longer than its {@code writeTimeout}. The retype then goes on without it.
 *   <li>No row that this process has accepted is made to fail: a retype is refused if it would change a number that is
 *       not committed yet, and a row with such a number waits for a retype that has begun.
 * </ul>
 */
final class Retyper implements RetypeRules {
    private static final String OTHER_ENGINE = "another engine has written to the table";

    /** How we name data and delete files. Other engines put the numbers of their tasks, or a query's id, first. */
    private static final Pattern OUR_FILE = Pattern.compile(
            ".*/\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}(-\\d+|-\\d+-deletes|-deletes)\\.\\w+");

    private final TargetTable table;
    private final WriteSettings settings;
    private final Deadline deadline;
    private final Maintenance maintenance;

    /** Null without {@code schemaEvolution}, and once the exchange has left. */
    private Retypes.@Nullable OfTable shared;

    private @Nullable TableVersion judged;
    private @Nullable String tableRefusal;

    Retyper(TargetTable table, WriteSettings settings, Retypes retypes, Deadline deadline) {
        this.table = table;
        this.settings = settings;
        this.deadline = deadline;
        this.maintenance = retypes.maintenance;
        if (settings.tables().evolves() && !table.isReplacement()) {
            shared = retypes.of(table.handle());
            shared.enter(table::hasNoBatch);
        }
    }

    /** The exchange's rows are in their batch, or have failed. */
    void close() {
        if (shared != null) {
            shared.leave();
            shared = null;
        }
    }

    @Override
    public @Nullable String refusal(Retype retype) {
        TableVersion version = Objects.requireNonNull(table.version());
        if (!version.equals(judged)) {
            judged = version;
            tableRefusal = refusalOfTable(version.metadata());
        }
        String refusal = tableRefusal != null ? tableRefusal : refusalOfColumn(version.metadata(), retype);
        if (!settings.tables().evolves()) {
            return refusal == null ? NO_EVOLUTION : "";
        }
        return refusal != null || shared == null
                ? refusal
                : shared.refusal(version.metadata(), retype.column(), retype.type());
    }

    private @Nullable String refusalOfTable(TableMetadata metadata) {
        Snapshot head = metadata.currentSnapshot();
        if (table.isReplacement()) {
            return "the first rows decide the types of a table that is being replaced";
        } else if (!SchemaDraft.isManaged(metadata)) {
            return "the table is not managed";
        } else if (!settings.commit().branch().equals(SnapshotRef.MAIN_BRANCH)) {
            return "the endpoint writes to a branch";
        } else if (metadata.refs().entrySet().stream()
                .anyMatch(ref -> ref.getValue().isBranch() && !ref.getKey().equals(SnapshotRef.MAIN_BRANCH))) {
            return "the table has other branches than main, which operation=dropBranch removes";
        } else if (settings.tables().retypeLimit() == 0) {
            return "retypeLimit is 0";
        } else if (!metadata.snapshots().stream().allMatch(Retyper::mayBeOurs)) {
            return OTHER_ENGINE;
        }
        String bytes = head == null ? "0" : head.summary().getOrDefault(SnapshotSummary.TOTAL_FILE_SIZE_PROP, "");
        if (!bytes.matches("\\d{1,18}")) {
            return OTHER_ENGINE;
        }
        return Long.parseLong(bytes) > settings.tables().retypeLimit() ? "the table is larger than retypeLimit" : null;
    }

    /** Iceberg's Java library notes its version in each snapshot, and engines add their names. */
    private static boolean mayBeOurs(Snapshot snapshot) {
        Map<String, String> summary = snapshot.summary();
        String engine = summary == null ? null : summary.get(EnvironmentContext.ENGINE_NAME);
        return summary != null
                && summary.containsKey("iceberg-version")
                && (engine == null || engine.equals(EnvironmentContext.get().get(EnvironmentContext.ENGINE_NAME)));
    }

    private @Nullable String refusalOfColumn(TableMetadata metadata, Retype retype) {
        Types.NestedField field = retype.field();
        // A struct that becomes text takes all that is in it along.
        Set<Integer> ids = TypeUtil.indexById(Types.StructType.of(field)).keySet();
        Type.TypeID type = retype.type().typeId();
        if (metadata.specs().stream()
                .flatMap(spec -> spec.fields().stream())
                .anyMatch(part -> ids.contains(part.sourceId()))) {
            return "the table is partitioned by it";
        } else if (metadata.sortOrder().fields().stream().anyMatch(part -> ids.contains(part.sourceId()))) {
            return "the table is sorted by it";
        } else if (field.initialDefault() != null || field.writeDefault() != null) {
            return "it has a default";
        } else if (type == Type.TypeID.STRING
                && holds(retype, table.sink.rules().orderField())) {
            return "it is the orderField, and text has another order";
        }
        boolean isKey = !Collections.disjoint(ids, metadata.schema().identifierFieldIds())
                || table.sink.rules().keys().stream().anyMatch(key -> holds(retype, key));
        // Iceberg has no identifier field of a floating type.
        boolean mayChangeKey = retype.bySource() && field.type().isPrimitiveType() && type != Type.TypeID.DOUBLE;
        return isKey && !mayChangeKey ? "it is a key" : null;
    }

    private static boolean holds(Retype retype, List<String> path) {
        return Names.fold(String.join(".", path) + ".").startsWith(Names.fold(retype.column() + "."));
    }

    @Override
    public void noteNumbers(Types.NestedField field, String column, NumberWidth width) {
        if (shared == null) {
            return;
        }
        while (!shared.note(column, width)) {
            awaitOthers();
        }
        TableVersion latest = table.handle().current();
        Type type = latest == null ? null : latest.metadata().schema().findType(column);
        if (type != null && !width.fits(type)) {
            // The exchange then looks at the table again, and tries the row under the new type.
            table.distrustVersion();
            throw new RowFault(
                    ErrorCode.TYPE_MISMATCH,
                    column,
                    column + " has just become " + type + ", which does not hold the value. Send the row again.");
        }
    }

    /** For first rows that are about to be written, so that an earlier one asks for no retype that a later one forbids. */
    void noteAhead(Map<String, NumberWidth> widths) {
        widths.forEach((column, width) -> {
            if (shared != null && !shared.note(column, width)) {
                awaitOthers();
                table.distrustVersion();
            }
        });
    }

    /** Call it before any change of the schema, which would make a retype that is under way start over. */
    void awaitOthers() {
        if (shared != null) {
            deadline.await(shared.ended());
        }
    }

    /**
     * Gives the table that schema, unless something has come in between: another writer's change, or a stored value that
     * does not fit. Either way the exchange goes on with the table as it then is.
     *
     * @param columns those of {@code wanted} that are retyped
     * @param formats by which their stored values are read
     */
    void retype(TableVersion planned, Schema wanted, List<Types.NestedField> columns, ValueFormats formats) {
        Retypes.OfTable turns = Objects.requireNonNull(shared);
        Map<String, Type> types = new LinkedHashMap<>();
        columns.forEach(column -> types.put(wanted.findColumnName(column.fieldId()), column.type()));
        awaitOthers();
        table.askCatalog(() -> {
            TableVersion base = table.handle().refresh();
            if (base == null
                    || !hasSameSchema(base.metadata(), planned.metadata())
                    || refusalOfTable(base.metadata()) != null
                    || !turns.start(base.metadata(), types)) {
                return base;
            }
            try {
                return rewrite(base, wanted, types, formats, turns);
            } finally {
                turns.end();
            }
        });
    }

    private static boolean hasSameSchema(TableMetadata one, TableMetadata other) {
        return Objects.equals(one.uuid(), other.uuid())
                && one.currentSchemaId() == other.currentSchemaId()
                && one.lastColumnId() == other.lastColumnId()
                && one.specs().size() == other.specs().size()
                && one.defaultSortOrderId() == other.defaultSortOrderId();
    }

    private TableVersion rewrite(
            TableVersion base, Schema wanted, Map<String, Type> types, ValueFormats formats, Retypes.OfTable turns) {
        if (hasForeignFiles(base)) {
            types.forEach((column, type) -> turns.refuse(base.metadata(), column, type, OTHER_ENGINE));
            return base;
        }
        try {
            return maintenance.retype(table.handle(), base.metadata(), wanted, formats, settings.maintenance());
        } catch (IcebergException failure) {
            if (failure.code() != ErrorCode.TYPE_MISMATCH) {
                throw failure;
            }
            String named = failure.getCause() instanceof RowFault fault ? fault.field() : null;
            types.forEach((column, type) -> {
                if (column.equals(named) || !types.containsKey(named)) {
                    turns.refuse(base.metadata(), column, type, LOSES_VALUES);
                }
            });
            return base;
        }
    }

    /** Files outlast the snapshots that added them, and a program on Iceberg's library leaves no name in those. */
    private boolean hasForeignFiles(TableVersion version) {
        Snapshot head = version.metadata().currentSnapshot();
        AtomicBoolean found = new AtomicBoolean();
        try {
            if (head != null) {
                FileTasks.forEach(FileTasks.scan(version.asTable(table.name()), head), task -> {
                    if (!isOurs(task.file()) || !task.deletes().stream().allMatch(Retyper::isOurs)) {
                        found.set(true);
                    }
                });
            }
        } catch (RuntimeException failure) {
            throw table.handle().client().explain(CatalogAction.CHANGE_SCHEMA, table.id, failure);
        }
        return found.get();
    }

    private static boolean isOurs(ContentFile<?> file) {
        return OUR_FILE.matcher(file.location()).matches();
    }
}
