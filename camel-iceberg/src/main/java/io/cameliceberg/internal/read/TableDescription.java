package io.cameliceberg.internal.read;

import static java.util.stream.Collectors.joining;

import io.cameliceberg.internal.read.Query.Selection;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.Pruning;
import io.cameliceberg.internal.syntax.ColumnPath;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.SortField;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;

/** The result of {@code describe}: maps, lists, text and numbers. Types and transforms are spelt as the options spell them. */
public final class TableDescription {
    private TableDescription() {}

    public static Map<String, @Nullable Object> of(TableState state) {
        try {
            return describe(state);
        } catch (IOException | RuntimeException | LinkageError e) {
            throw state.loaded().failures().apply(e);
        }
    }

    private static Map<String, @Nullable Object> describe(TableState state) throws IOException {
        Table table = state.loaded().table();
        TableMetadata metadata = state.loaded().metadata();
        Totals totals = Totals.of(state);
        Snapshot snapshot = state.snapshot();
        Map<String, @Nullable Object> facts = new RowMap<>(17);
        facts.put("table", state.loaded().name());
        facts.put("uuid", metadata.uuid());
        facts.put("location", metadata.location());
        facts.put("metadataFile", metadata.metadataFileLocation());
        facts.put("formatVersion", metadata.formatVersion());
        facts.put(
                "schema",
                state.schema().columns().stream().map(TableDescription::column).toList());
        facts.put(
                "keys",
                state.schema().identifierFieldIds().stream()
                        .sorted()
                        .map(id -> path(state.schema(), id))
                        .toList());
        facts.put(
                "partitionSpec",
                table.spec().fields().stream()
                        .map(field -> partition(table, field))
                        .collect(joining(", ")));
        facts.put(
                "sortOrder",
                table.sortOrder().fields().stream()
                        .map(field -> sort(table, field))
                        .collect(joining(", ")));
        facts.put("properties", new TreeMap<>(metadata.properties()));
        facts.put("snapshotId", snapshot == null ? null : snapshot.snapshotId());
        facts.put("rowCount", totals.rows());
        facts.put("fileCount", totals.files());
        facts.put("fileBytes", totals.bytes());
        facts.put("branches", refs(table, false));
        facts.put("tags", refs(table, true));
        facts.put(
                "snapshots",
                metadata.snapshots().stream().map(TableDescription::snapshot).toList());
        return facts;
    }

    private static Map<String, @Nullable Object> column(NestedField field) {
        Map<String, @Nullable Object> column = new RowMap<>(5);
        column.put("id", field.fieldId());
        column.put("name", field.name());
        column.put("type", type(field.type()));
        column.put("required", field.isRequired());
        column.put("doc", field.doc());
        return column;
    }

    private static String type(Type type) {
        return switch (type.typeId()) {
            case STRUCT ->
                type.asStructType().fields().stream()
                        .map(field -> ColumnPath.format(List.of(field.name())) + ": " + type(field.type())
                                + (field.isRequired() ? " not null" : ""))
                        .collect(joining(", ", "struct<", ">"));
            case LIST -> "list<" + type(type.asListType().elementType()) + ">";
            case MAP ->
                "map<" + type(type.asMapType().keyType()) + ","
                        + type(type.asMapType().valueType()) + ">";
            case DECIMAL -> type.toString().replace(" ", "");
            default -> type.toString();
        };
    }

    private static String partition(Table table, PartitionField field) {
        String term = term(table.schema(), field.transform().toString(), field.sourceId());
        boolean hasColumnsName = field.name().equals(table.schema().findColumnName(field.sourceId()));
        return hasColumnsName ? term : term + " as " + ColumnPath.format(List.of(field.name()));
    }

    private static String sort(Table table, SortField field) {
        String order = field.direction() + " " + field.nullOrder();
        return term(table.schema(), field.transform().toString(), field.sourceId()) + " "
                + order.toLowerCase(Locale.ROOT);
    }

    /** Iceberg writes {@code bucket[4]}. */
    private static String term(Schema schema, String transform, int sourceId) {
        String column = path(schema, sourceId);
        if (transform.equals("identity")) {
            return column;
        }
        return (transform.endsWith("]") ? transform.replace("[", "(").replace("]", ", ") : transform + "(") + column
                + ")";
    }

    private static String path(Schema schema, int fieldId) {
        Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
        List<String> names = new ArrayList<>();
        for (Integer id = fieldId; id != null; id = parents.get(id)) {
            NestedField field = schema.findField(id);
            // A void field of a v1 table outlives its column.
            names.add(0, field == null ? "dropped column" : field.name());
        }
        return ColumnPath.format(names);
    }

    private static Map<String, Long> refs(Table table, boolean tags) {
        Map<String, Long> refs = new TreeMap<>();
        table.refs().forEach((name, ref) -> {
            if (ref.isTag() == tags) {
                refs.put(name, ref.snapshotId());
            }
        });
        return refs;
    }

    private static Map<String, @Nullable Object> snapshot(Snapshot snapshot) {
        Map<String, @Nullable Object> facts = new RowMap<>(5);
        facts.put("id", snapshot.snapshotId());
        facts.put("parentId", snapshot.parentId());
        facts.put(
                "committedAt", Instant.ofEpochMilli(snapshot.timestampMillis()).toString());
        facts.put("operation", snapshot.operation());
        facts.put("summary", snapshot.summary() == null ? Map.of() : new TreeMap<>(snapshot.summary()));
        return facts;
    }

    /**
     * What a snapshot holds.
     *
     * @param rows as many as a read returns
     * @param bytes of the data files
     */
    private record Totals(long rows, long files, long bytes) {
        private static final Schema POSITIONS = new Schema(MetadataColumns.ROW_POSITION);

        /**
         * Takes them from the snapshot's summary where that is exact. It counts deleted rows too, and may be missing.
         */
        static Totals of(TableState state) throws IOException {
            Snapshot snapshot = state.snapshot();
            Map<String, String> summary =
                    snapshot == null || snapshot.summary() == null ? Map.of() : snapshot.summary();
            long[] totals = Stream.of(
                            SnapshotSummary.TOTAL_RECORDS_PROP,
                            SnapshotSummary.TOTAL_DATA_FILES_PROP,
                            SnapshotSummary.TOTAL_FILE_SIZE_PROP)
                    .filter(summary::containsKey)
                    .mapToLong(name -> Long.parseLong(summary.get(name)))
                    .toArray();
            if (snapshot == null
                    || totals.length < 3
                    || !"0".equals(summary.get(SnapshotSummary.TOTAL_DELETE_FILES_PROP))) {
                return counted(state);
            }
            Totals stated = new Totals(totals[0], totals[1], totals[2]);
            LoadedTable loaded = state.loaded();
            return loaded.isPlannedByServer()
                            || stated.agreeWith(
                                    snapshot.allManifests(loaded.table().io()))
                    ? stated
                    : counted(state);
        }

        /**
         * Checks the summary against the manifests. When a commit creates its branch, Iceberg leaves the inherited
         * files out of all later totals.
         */
        private boolean agreeWith(List<ManifestFile> manifests) {
            long listed = 0;
            for (ManifestFile manifest : manifests) {
                if (manifest.addedFilesCount() == null || manifest.existingFilesCount() == null) {
                    return false;
                }
                listed += manifest.addedFilesCount() + manifest.existingFilesCount();
            }
            return listed == files;
        }

        private static Totals counted(TableState state) throws IOException {
            Selection all = new Selection(
                    Pruning.NO_FILTER, state.schema().asStruct(), state.schema().asStruct());
            Totals totals = new Totals(0, 0, 0);
            try (OrderedFiles files =
                    new OrderedFiles(ScanPlan.whole(state, all), RowPosition.START, OrderedFiles.PAGE)) {
                while (files.hasNext()) {
                    FileScanTask task = files.next();
                    totals = new Totals(
                            totals.rows + liveRows(task, state, files),
                            totals.files + 1,
                            totals.bytes + task.file().fileSizeInBytes());
                }
            }
            return totals;
        }

        private static long liveRows(FileScanTask task, TableState state, OrderedFiles files) throws IOException {
            if (task.deletes().isEmpty()) {
                return task.file().recordCount();
            }
            if (ContentFileUtil.containsSingleDV(task.deletes())) {
                return task.file().recordCount() - task.deletes().get(0).recordCount();
            }
            long count = 0;
            try (CloseableIterable<Record> rows = new DataFileReader(
                            state.loaded().name(), state.loaded().table(), files.io())
                    .read(task, POSITIONS)) {
                for (Iterator<Record> each = rows.iterator(); each.hasNext(); each.next()) {
                    count++;
                }
            }
            return count;
        }
    }
}
