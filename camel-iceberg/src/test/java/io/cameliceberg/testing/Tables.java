package io.cameliceberg.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantValue;

/** Reads tables back with Iceberg's own reader, and shows schemas and rows as short text. */
public final class Tables {
    private Tables() {}

    public static List<Record> records(Table table) {
        return list(IcebergGenerics.read(table).build());
    }

    /** Each row as {@code {id=1, tags=[a, b]}}, without its null fields. */
    public static List<String> rows(Table table) {
        return records(table).stream().map(Tables::show).toList();
    }

    public static List<Long> longs(Table table, String column) {
        return list(IcebergGenerics.read(table).select(column).build()).stream()
                .map(row -> (Long) row.getField(column))
                .sorted()
                .toList();
    }

    public static List<DataFile> files(Table table) {
        return list(table.newScan().includeColumnStats().planFiles()).stream()
                .map(FileScanTask::file)
                .toList();
    }

    public static void assertEverySnapshotHasItsFiles(Table table) {
        for (Snapshot snapshot : table.snapshots()) {
            for (FileScanTask task :
                    list(table.newScan().useSnapshot(snapshot.snapshotId()).planFiles())) {
                assertThat(table.io().newInputFile(task.file().location()).exists())
                        .as(task.file().location())
                        .isTrue();
            }
        }
    }

    /** Other engines would read a retyped column of such a file as null. */
    public static void assertNoSnapshotHasRetiredColumns(Table table) {
        for (Snapshot snapshot : table.snapshots()) {
            Set<Integer> columns = TypeUtil.indexById(
                            table.schemas().get(snapshot.schemaId()).asStruct())
                    .keySet();
            for (DataFile file :
                    SnapshotChanges.builderFor(table).snapshot(snapshot).build().addedDataFiles()) {
                assertThat(file.columnSizes().keySet())
                        .as("the field ids in %s of snapshot %d", file.location(), snapshot.sequenceNumber())
                        .isNotEmpty()
                        .allMatch(id -> columns.contains(id) || MetadataColumns.isMetadataColumn(id));
            }
        }
    }

    public static <T> List<T> list(CloseableIterable<T> items) {
        try (items) {
            List<T> all = new ArrayList<>();
            items.forEach(all::add);
            return all;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** As the option {@code columns} writes it. */
    public static String schema(Table table) {
        return fields(table.schema().asStruct());
    }

    private static String fields(Types.StructType struct) {
        return struct.fields().stream()
                .map(field -> field.name() + " " + type(field.type()) + (field.isRequired() ? " not null" : ""))
                .collect(Collectors.joining(", "));
    }

    private static String type(Type type) {
        return switch (type.typeId()) {
            case STRUCT -> "struct<" + fields(type.asStructType()) + ">";
            case LIST -> "list<" + type(type.asListType().elementType()) + ">";
            case MAP ->
                "map<" + type(type.asMapType().keyType()) + ","
                        + type(type.asMapType().valueType()) + ">";
            default -> type.toString().replace(" ", "");
        };
    }

    public static String show(Object value) {
        if (value instanceof Record row) {
            return join(
                    "{",
                    "}",
                    row.struct().fields().stream()
                            .filter(field -> row.getField(field.name()) != null)
                            // Iceberg's reader leaves in the positions by which it has applied deletes.
                            .filter(field -> field.fieldId() != MetadataColumns.ROW_POSITION.fieldId())
                            .map(field -> field.name() + "=" + show(row.getField(field.name()))));
        } else if (value instanceof Map<?, ?> map) {
            return join(
                    "{",
                    "}",
                    map.entrySet().stream().map(entry -> show(entry.getKey()) + "=" + show(entry.getValue())));
        } else if (value instanceof List<?> list) {
            return join("[", "]", list.stream().map(Tables::show));
        } else if (value instanceof ByteBuffer bytes) {
            return show(ByteBuffers.toByteArray(bytes));
        } else if (value instanceof byte[] bytes) {
            return "0x" + HexFormat.of().formatHex(bytes);
        } else if (value instanceof Variant variant) {
            return show(variant.value());
        }
        return value instanceof BigDecimal decimal ? decimal.toPlainString() : String.valueOf(value);
    }

    private static String show(VariantValue value) {
        return switch (value.type()) {
            case OBJECT ->
                join(
                        "{",
                        "}",
                        StreamSupport.stream(value.asObject().fieldNames().spliterator(), false)
                                .map(name -> name + "=" + show(value.asObject().get(name))));
            case ARRAY ->
                join(
                        "[",
                        "]",
                        IntStream.range(0, value.asArray().numElements())
                                .mapToObj(i -> show(value.asArray().get(i))));
            default -> show((Object) value.asPrimitive().get());
        };
    }

    private static String join(String open, String close, Stream<String> parts) {
        return parts.collect(Collectors.joining(", ", open, close));
    }
}
