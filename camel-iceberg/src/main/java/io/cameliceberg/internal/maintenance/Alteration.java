package io.cameliceberg.internal.maintenance;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.parquet.FileLayout;
import io.cameliceberg.internal.row.ValueFormats;
import io.cameliceberg.internal.schema.Names;
import io.cameliceberg.internal.schema.NestedTypes;
import io.cameliceberg.internal.syntax.Partitioning;
import io.cameliceberg.internal.syntax.Sorting;
import io.cameliceberg.internal.table.LowerCaseNames;
import io.cameliceberg.internal.table.TableCreation;
import io.cameliceberg.internal.table.TableVersion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One retype, or one run of {@code operation=alter}. {@link AlteredColumns} works out the schema that the options ask
 * for, {@link NewFieldIds} the ids of its retyped columns, and {@link NewDefinition} all that follows from those. Then
 * {@link TableRewrite} rewrites the files that {@link RowRepair} picks, and commits.
 */
final class Alteration {
    private static final Logger LOG = LoggerFactory.getLogger(Alteration.class);

    /** Each time, the rewritten files are lost, since another writer has taken their field ids. */
    private static final int MAX_OVERTAKEN = 5;

    private static final int MAX_LOGGED_CHANGES = 10;

    private final MaintenanceContext context;
    private final Map<String, Long> counts = new LinkedHashMap<>();
    private List<String> changes = List.of();
    private List<String> unmatched = List.of();
    private @Nullable Long snapshotId;

    /** @param unmatched see {@link AlteredColumns#unmatchedPaths} */
    private record Plan(
            NewDefinition definition, RowRepair repair, List<String> changes, Supplier<List<String>> unmatched) {}

    Alteration(MaintenanceContext context) {
        this.context = context;
        Stream.of(
                        "dataFilesRemoved",
                        "dataFilesAdded",
                        "deleteFilesRemoved",
                        "deleteFilesAdded",
                        "rowsWritten",
                        "bytesWritten",
                        "rescuedValuesMoved")
                .forEach(name -> counts.put(name, 0L));
    }

    List<String> changes() {
        return changes;
    }

    List<String> unmatched() {
        return unmatched;
    }

    @Nullable
    Long snapshotId() {
        return snapshotId;
    }

    /** See {@link Maintenance#retype}. */
    Map<String, Long> retype(TableMetadata base, Schema wanted, ValueFormats formats) {
        TableVersion table = context.load();
        TableMetadata now = table.metadata();
        boolean hasBaseSchema = Objects.equals(now.uuid(), base.uuid())
                && now.lastColumnId() == base.lastColumnId()
                && now.schema().sameSchema(base.schema());
        if (hasBaseSchema) {
            run(table, checked(() -> planRetype(now, wanted, formats)), false);
        }
        return counts;
    }

    Map<String, Long> alter(AlterOptions options) {
        for (int attempt = 1; attempt <= MAX_OVERTAKEN; attempt++) {
            TableVersion table = context.load();
            if (run(table, checked(() -> planAlter(table, options)), options.dryRun())) {
                return counts;
            }
        }
        throw context.failure(
                ErrorCode.COMMIT_CONFLICT,
                "other writers changed its definition each time. Alter it again, or stop them meanwhile.");
    }

    /** Returns false if another writer has changed the definition first. */
    private boolean run(TableVersion table, Plan plan, boolean dryRun) {
        long start = context.clock().nanoTime();
        TableRewrite rewrite = new TableRewrite(context, table, plan.definition(), plan.repair());
        TableRewrite.Outcome outcome = dryRun ? rewrite.dryRun() : rewrite.run();
        if (outcome.isOvertaken()) {
            return false;
        }
        changes = new ArrayList<>(plan.changes());
        snapshotId = outcome.snapshotId();
        counts.putAll(outcome.counts());
        if (changes.isEmpty() && counts.getOrDefault("dataFilesRemoved", 0L) > 0) {
            changes.add("rewrote the files with excluded or rescued values");
        }
        unmatched = plan.unmatched().get();
        if (!unmatched.isEmpty()) {
            LOG.warn(
                    "No column or stored field of {} matches exclude={}. Unless an earlier alter has removed it, check its"
                            + " spelling and its level.",
                    context.name(),
                    String.join(", ", unmatched));
        }
        if (!dryRun && !changes.isEmpty()) {
            LOG.info(
                    "Altered {} in {} ms, and rewrote {} rows: {}{}",
                    context.name(),
                    context.since(start).toMillis(),
                    counts.get("rowsWritten"),
                    changes.subList(0, Math.min(changes.size(), MAX_LOGGED_CHANGES)),
                    changes.size() > MAX_LOGGED_CHANGES ? " and more" : "");
        }
        return true;
    }

    private Plan planRetype(TableMetadata base, Schema wanted, ValueFormats formats) {
        NewFieldIds ids = newIds(base, base.schema(), wanted, formats);
        NewDefinition definition =
                new NewDefinition(context.name(), base, ids, Partitioning.parse(""), Sorting.parse(""), Map.of());
        ExcludedValues none = new ExcludedValues(context.name(), ids.schema(), List.of());
        RowRepair repair = new RowRepair(context.name(), base.schema(), definition, none, null);
        return new Plan(definition, repair, describe(base, wanted, definition.applyTo(base), Map.of()), List::of);
    }

    private Plan planAlter(TableVersion table, AlterOptions options) {
        TableMetadata base = table.metadata();
        AlteredColumns columns = new AlteredColumns(context.name(), base, options);
        NewFieldIds ids = newIds(base, columns.undeclared(), columns.wanted(), options.formats());
        TableCreation.checkProperties(options.properties(), this::refusal);
        Map<String, String> properties = new HashMap<>(options.properties());
        properties.putAll(columns.properties());
        NewDefinition definition =
                new NewDefinition(context.name(), base, ids, options.partitioning(), options.sorting(), properties);
        TableMetadata after = definition.applyTo(base);
        if (!options.properties().isEmpty()) {
            // Refuses a property under which no file could be written.
            FileLayout.of(
                    context.name(),
                    after,
                    table.io(),
                    table.locations(),
                    context.options().files());
        }
        ExcludedValues excluded = new ExcludedValues(context.name(), ids.schema(), columns.excludedPaths());
        RowRepair repair = new RowRepair(
                context.name(),
                base.schema(),
                definition,
                excluded,
                options.columns().isEmpty() ? null : rescuedValues(columns, ids, options.formats()));
        return new Plan(
                definition,
                repair,
                describe(base, columns.wanted(), after, options.properties()),
                () -> columns.unmatchedPaths(excluded));
    }

    private NewFieldIds newIds(TableMetadata base, Schema before, Schema wanted, ValueFormats formats) {
        Schema named = context.table().client().wantsLowerCase() ? LowerCaseNames.of(wanted, before) : wanted;
        return new NewFieldIds(context.name(), before, named, base.lastColumnId(), formats);
    }

    /** Null if the table has rescued nothing. */
    private @Nullable RescuedValues rescuedValues(AlteredColumns columns, NewFieldIds ids, ValueFormats formats) {
        NestedField column = Names.find(ids.schema().asStruct(), Names.RESCUED);
        if (column == null || column.type().typeId() != Type.TypeID.STRING || column.isRequired()) {
            return null;
        }
        Map<Integer, Integer> oldIds = new HashMap<>();
        ids.newIds().forEach((oldId, newId) -> oldIds.put(newId, oldId));
        Set<Integer> declared = columns.declared().stream().map(ids::idOf).collect(Collectors.toSet());
        return new RescuedValues(
                ids.schema(),
                formats.strict(),
                struct -> columns.positionsByRescuedName(struct, id -> oldIds.getOrDefault(id, id)),
                declared);
    }

    /** Iceberg checks much of a definition itself. */
    private Plan checked(Supplier<Plan> planning) {
        try {
            return planning.get();
        } catch (IllegalArgumentException | IllegalStateException | ValidationException refused) {
            throw refusal(refused.getMessage() + ". Check columns, rename, partitionSpec, sortOrder and"
                    + " tableProperty.* against the table's keys, partitions and format version.");
        }
    }

    private IcebergException refusal(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot alter " + context.name() + ": " + reason);
    }

    /** @param wanted the new schema with the old ids */
    private static List<String> describe(
            TableMetadata base, Schema wanted, TableMetadata after, Map<String, String> properties) {
        List<String> changes = new ArrayList<>();
        describe(base.schema().asStruct(), wanted.asStruct(), "", changes);
        if (after.defaultSpecId() != base.defaultSpecId()) {
            changes.add("partitioned by "
                    + terms(after.spec().fields().stream()
                            .filter(field -> !field.transform().isVoid())
                            .map(field ->
                                    field.transform() + "(" + after.schema().findColumnName(field.sourceId()) + ")")));
        }
        if (after.defaultSortOrderId() != base.defaultSortOrderId()) {
            changes.add("sorted by "
                    + terms(after.sortOrder().fields().stream()
                            .map(field ->
                                    field.transform() + "(" + after.schema().findColumnName(field.sourceId()) + ")")));
        }
        if (after.formatVersion() != base.formatVersion()) {
            changes.add("upgraded to format version " + after.formatVersion());
        }
        // Only the names, since a value may be a secret.
        new TreeSet<>(properties.keySet())
                .stream()
                        .filter(name -> !Objects.equals(
                                base.properties().get(name), after.properties().get(name)))
                        .forEach(name -> changes.add("set the property " + name));
        return changes;
    }

    private static String terms(Stream<String> terms) {
        return terms.map(term -> term.replaceFirst("^identity\\((.*)\\)$", "$1"))
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private static void describe(Type.NestedType before, Type.NestedType wanted, String parent, List<String> changes) {
        before.fields().stream()
                .filter(old -> wanted.field(old.fieldId()) == null)
                .forEach(old -> changes.add("dropped " + parent + old.name()));
        for (NestedField field : wanted.fields()) {
            NestedField old = before.field(field.fieldId());
            String name = parent + field.name();
            if (old == null) {
                changes.add("added " + name + " " + NestedTypes.nameOf(field.type()));
                continue;
            }
            if (!old.name().equals(field.name())) {
                changes.add("renamed " + parent + old.name() + " to " + field.name());
            }
            if (old.isOptional() != field.isOptional()) {
                changes.add("made " + name + (field.isOptional() ? " optional" : " required"));
            }
            if (old.type().isNestedType() && old.type().typeId() == field.type().typeId()) {
                describe(old.type().asNestedType(), field.type().asNestedType(), name + ".", changes);
            } else if (!old.type().equals(field.type())) {
                changes.add((NewFieldIds.isRetype(old.type(), field.type()) ? "retyped " : "widened ") + name + " from "
                        + NestedTypes.nameOf(old.type()) + " to " + NestedTypes.nameOf(field.type()));
            }
        }
    }
}
