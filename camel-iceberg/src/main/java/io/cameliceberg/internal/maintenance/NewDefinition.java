package io.cameliceberg.internal.maintenance;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.schema.ColumnOrigins;
import io.cameliceberg.internal.syntax.Partitioning;
import io.cameliceberg.internal.syntax.Sorting;
import io.cameliceberg.internal.table.NameMappings;
import io.cameliceberg.internal.table.RetypedColumns;
import io.cameliceberg.internal.table.RetypedColumns.Retype;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SortField;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.JsonUtil;

/**
 * The schema, partition spec, sort order and properties that a retype or an alter gives a table. Its ids are given out
 * for one version of the table, so it can be applied to a later one only while it {@link #fits}.
 *
 * <p>Whatever names a retyped column by its id follows it to the new one. A spec or a sort order cannot be changed, so
 * the table gets a new one. The old ones stay for the earlier snapshots, as they do when a column is dropped.
 */
final class NewDefinition {
    /** Such as {@code write.metadata.metrics.column.total}. */
    private static final Pattern COLUMN_PROPERTY = Pattern.compile("(write\\..*?\\.column\\.)(.+)");

    private static final String VOID = Transforms.alwaysNull().toString();

    /** A field of a spec that is being built. */
    private record Part(int sourceId, String transform, String name) {
        static Part of(PartitionField field) {
            return new Part(field.sourceId(), field.transform().toString(), field.name());
        }

        boolean hasValuesOf(PartitionField field) {
            return sourceId == field.sourceId()
                    && transform.equals(field.transform().toString());
        }
    }

    private final String tableName;
    private final TableMetadata base;
    private final NewFieldIds ids;
    private final Map<String, String> properties;
    private final int formatVersion;
    private final PartitionSpec spec;
    private final SortOrder order;

    /** @param properties to set, which may include {@code format-version} */
    NewDefinition(
            String tableName,
            TableMetadata base,
            NewFieldIds ids,
            Partitioning partitioning,
            Sorting sorting,
            Map<String, String> properties) {
        this.tableName = tableName;
        this.base = base;
        this.ids = ids;
        this.properties = new HashMap<>(properties);
        String version = this.properties.remove(TableProperties.FORMAT_VERSION);
        this.formatVersion = version == null ? base.formatVersion() : Integer.parseInt(version);
        if (retypes() && !otherBranches(base).isEmpty()) {
            throw refusal("it has the branches " + otherBranches(base) + ", whose files would read as null in a"
                    + " retyped column. Publish what you need of them, and remove each with operation=dropBranch.");
        }
        this.spec = numbered(partitioning.isSet() ? parts(partitioning.bind(schema(), tableName)) : keptPartitioning());
        this.order = sorting.isSet() ? sorting.bind(schema(), tableName) : keptSortOrder();
        ids.retypes().stream()
                .map(Retype::toProperty)
                .forEach(entry -> this.properties.put(entry.getKey(), entry.getValue()));
    }

    Schema schema() {
        return ids.schema();
    }

    boolean retypes() {
        return !ids.retypes().isEmpty();
    }

    boolean changesMoreThanProperties() {
        return !schema().sameSchema(base.schema())
                || !spec.compatibleWith(base.spec())
                || !order.sameOrder(base.sortOrder());
    }

    /** Whether the partitions of the new spec may cut across those of the old one. */
    boolean repartitions() {
        return !parts(spec).equals(renumbered(base.spec()));
    }

    static List<String> otherBranches(TableMetadata table) {
        return table.refs().entrySet().stream()
                .filter(ref -> ref.getValue().isBranch() && !ref.getKey().equals(SnapshotRef.MAIN_BRANCH))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /** False once another writer has changed the table's definition, or made a branch that forbids the retype. */
    boolean fits(TableMetadata now) {
        return (base.uuid() == null || base.uuid().equals(now.uuid()))
                && now.formatVersion() == base.formatVersion()
                && now.lastColumnId() == base.lastColumnId()
                && now.schema().sameSchema(base.schema())
                && now.defaultSpecId() == base.defaultSpecId()
                && now.specsById().keySet().equals(base.specsById().keySet())
                && now.defaultSortOrderId() == base.defaultSortOrderId()
                && now.sortOrdersById().keySet().equals(base.sortOrdersById().keySet())
                && (!retypes() || otherBranches(now).isEmpty());
    }

    /** The result has no changes if the table agrees with this definition already. */
    TableMetadata applyTo(TableMetadata now) {
        TableMetadata.Builder next = TableMetadata.buildFrom(now).upgradeFormatVersion(formatVersion);
        Map<String, String> wanted = new HashMap<>(now.properties());
        if (!schema().sameSchema(now.schema())) {
            next.setCurrentSchema(schema(), Math.max(now.lastColumnId(), schema().highestFieldId()));
            followColumnNames(now.properties(), wanted);
            wanted.putAll(RetypedColumns.of(now).excluding(droppedIds()));
            wanted.putAll(ColumnOrigins.renumbered(now.properties(), ids.newIds()));
            wanted.putAll(properties);
            wanted.putAll(NameMappings.following(wanted, schema()));
        } else {
            wanted.putAll(properties);
        }
        Set<String> removed = new HashSet<>(now.properties().keySet());
        removed.removeAll(wanted.keySet());
        wanted.entrySet().removeAll(now.properties().entrySet());
        return next.setDefaultPartitionSpec(spec)
                .setDefaultSortOrder(order)
                .removeProperties(removed)
                .setProperties(wanted)
                .build();
    }

    private Set<Integer> droppedIds() {
        return TypeUtil.indexById(base.schema().asStruct()).keySet().stream()
                .filter(id -> schema().findField(ids.idOf(id)) == null)
                .collect(Collectors.toSet());
    }

    /** Moves the properties of renamed columns, and removes those of dropped ones. */
    private void followColumnNames(Map<String, String> stored, Map<String, String> wanted) {
        Map<String, String> moved = new HashMap<>();
        stored.forEach((key, value) -> {
            Matcher property = COLUMN_PROPERTY.matcher(key);
            NestedField column = property.matches() ? base.schema().findField(property.group(2)) : null;
            if (column != null) {
                wanted.remove(key);
                String name = schema().findColumnName(ids.idOf(column.fieldId()));
                if (name != null) {
                    moved.put(property.group(1) + name, value);
                }
            }
        });
        wanted.putAll(moved);
    }

    private static List<Part> parts(PartitionSpec spec) {
        return spec.fields().stream().map(Part::of).toList();
    }

    private List<Part> renumbered(PartitionSpec old) {
        return parts(old).stream()
                .map(part -> new Part(ids.idOf(part.sourceId()), part.transform(), part.name()))
                .toList();
    }

    private List<Part> keptPartitioning() {
        for (PartitionField field : base.spec().fields()) {
            if (!field.transform().isVoid()) {
                requireSource(field.sourceId(), field.transform(), "partitioned", "partitionSpec");
            }
        }
        return renumbered(base.spec());
    }

    /** Gives the fields their ids. A field has the same one in every spec, so that readers can line the specs up. */
    private PartitionSpec numbered(List<Part> wanted) {
        if (wanted.equals(parts(base.spec()))) {
            return base.spec();
        }
        ObjectNode json = JsonUtil.mapper().createObjectNode().put("spec-id", 0);
        ArrayNode fields = json.putArray("fields");
        List<Part> added = new ArrayList<>(wanted);
        if (formatVersion == 1) {
            keepEveryField(added, fields);
        }
        int lastId = base.lastAssignedPartitionId();
        for (Part part : added) {
            Optional<Integer> known = base.specs().stream()
                    .flatMap(old -> old.fields().stream())
                    .filter(field -> formatVersion > 1 && part.hasValuesOf(field))
                    .map(PartitionField::fieldId)
                    .findFirst();
            add(fields, part, known.isPresent() ? known.get() : ++lastId);
        }
        return PartitionSpecParser.fromJson(schema(), json);
    }

    /** In format version 1 a field cannot leave the spec, so it becomes void. Takes those that stay out of the list. */
    private void keepEveryField(List<Part> wanted, ArrayNode fields) {
        for (PartitionField field : base.spec().fields()) {
            Optional<Part> kept =
                    wanted.stream().filter(part -> part.hasValuesOf(field)).findFirst();
            kept.ifPresent(wanted::remove);
            String retired = field.transform().isVoid() ? field.name() : field.name() + "_" + field.fieldId();
            add(fields, kept.orElse(new Part(field.sourceId(), VOID, retired)), field.fieldId());
        }
    }

    private static void add(ArrayNode fields, Part part, int fieldId) {
        fields.addObject()
                .put("name", part.name())
                .put("transform", part.transform())
                .put("source-id", part.sourceId())
                .put("field-id", fieldId);
    }

    private SortOrder keptSortOrder() {
        SortOrder.Builder kept = SortOrder.builderFor(schema());
        for (SortField field : base.sortOrder().fields()) {
            Transform<?, ?> transform = requireSource(field.sourceId(), field.transform(), "sorted", "sortOrder");
            String name = Objects.requireNonNull(schema().findColumnName(ids.idOf(field.sourceId())));
            kept.sortBy(Expressions.transform(name, transform), field.direction(), field.nullOrder());
        }
        return kept.build();
    }

    /** Returns the transform, no longer bound to the column's old type. */
    private Transform<?, ?> requireSource(int oldId, Transform<?, ?> bound, String act, String option) {
        Transform<?, ?> transform = Transforms.fromString(bound.toString());
        NestedField source = schema().findField(ids.idOf(oldId));
        if (source == null || (source.fieldId() != oldId && !transform.canTransform(source.type()))) {
            throw refusal("it is " + act + " by " + transform + " of "
                    + base.schema().findColumnName(oldId) + ", which would be "
                    + (source == null ? "dropped" : source.type()) + ". With operation=alter, set " + option + " too.");
        }
        return transform;
    }

    private IcebergException refusal(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot alter " + tableName + ": " + reason);
    }
}
