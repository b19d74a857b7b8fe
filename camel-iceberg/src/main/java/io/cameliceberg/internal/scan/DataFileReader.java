package io.cameliceberg.internal.scan;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.scan.parquet.ParquetRows;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.DeleteFilter;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.formats.ReadBuilder;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.PartitionUtil;
import org.jspecify.annotations.Nullable;

/**
 * Reads the data files of one table as Iceberg's generic records, less the rows that its delete files and deletion
 * vectors remove. All work is on the calling thread. One instance should serve the files of one job, which share
 * delete files. What a store throws is left for the caller to explain.
 */
public final class DataFileReader {
    private final String tableName;
    private final FileIO io;
    private final List<Schema> newestFirst;
    private final @Nullable NameMapping names;
    private final DeleteFileCache deleteFiles;
    private final boolean lossless;

    public DataFileReader(Table table) {
        this(table.name(), table, table.io());
    }

    /** @param io in place of the table's: a catalog that plans a scan may give it credentials of its own */
    public DataFileReader(String tableName, Table table, FileIO io) {
        this(tableName, table, io, false);
    }

    /** For rows that are to replace their files. It also refuses nanoseconds that a read would cut. */
    public static DataFileReader lossless(Table table) {
        return new DataFileReader(table.name(), table, table.io(), true);
    }

    private DataFileReader(String tableName, Table table, FileIO io, boolean lossless) {
        String mapping = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        this.tableName = tableName;
        this.io = io;
        this.newestFirst = table.schemas().values().stream()
                .sorted(Comparator.comparingInt(Schema::schemaId).reversed())
                .toList();
        this.names = mapping == null ? null : NameMappingParser.fromJson(mapping);
        this.deleteFiles = new DeleteFileCache(io);
        this.lossless = lossless;
    }

    /**
     * Every live row of the task, in the file's order, whatever its residual. Each record is new, and has exactly the
     * projection's fields, which may include {@code _pos}, {@code _file}, {@code _row_id} and
     * {@code _last_updated_sequence_number} from Iceberg's {@code MetadataColumns}. Those go by their ids, so
     * {@link ExtraColumns#widen} may rename them.
     */
    public CloseableIterable<Record> read(FileScanTask task, Schema projection) {
        return read(task, projection, Expressions.alwaysTrue());
    }

    /** @param pruning on columns of the projection. Row groups with no match are skipped; the others are read whole */
    public CloseableIterable<Record> read(FileScanTask task, Schema projection, Expression pruning) {
        requireReader(task.file());
        if (task.deletes().isEmpty()) {
            return open(task, projection, pruning);
        }
        task.deletes().forEach(this::requireReader);
        DeleteFilter<Record> deletes = deleteFiles.filter(
                task,
                withDeleteKeys(projection, task),
                (file, keys) -> open(file, keys, Map.of(), Expressions.alwaysTrue()));
        Schema wide = deletes.requiredSchema();
        return CloseableIterable.transform(
                deletes.filter(open(task, wide, pruning)),
                ExtraColumns.narrowing(wide.asStruct(), projection.asStruct()));
    }

    private CloseableIterable<Record> open(FileScanTask task, Schema schema, Expression pruning) {
        return open(task.file(), schema, constants(task, schema), pruning);
    }

    private CloseableIterable<Record> open(
            ContentFile<?> file, Schema schema, Map<Integer, ?> constants, Expression pruning) {
        InputFile input = file instanceof DataFile data ? io.newInputFile(data) : io.newInputFile((DeleteFile) file);
        if (file.format() == FileFormat.PARQUET) {
            return new ParquetDataFile(
                    tableName,
                    input,
                    new ParquetRows.Request(schema, names, constants, lossless, usable -> on(usable, pruning, schema)));
        }
        ReadBuilder<Record, Object> reader = FormatModelRegistry.readBuilder(file.format(), Record.class, input);
        reader.project(schema).idToConstant(constants);
        // A file need not hold its partition columns, and a filter takes a missing column for nulls.
        Expression inFile = on(id -> !constants.containsKey(id), pruning, schema);
        if (inFile.op() != Expression.Operation.TRUE) {
            reader.filter(inFile);
        }
        return (names == null ? reader : reader.withNameMapping(names)).build();
    }

    private static Expression on(IntPredicate fieldIds, Expression pruning, Schema schema) {
        return Pruning.only(pruning, check -> {
            NestedField field = schema.findField(check.ref().name());
            return field != null && fieldIds.test(field.fieldId());
        });
    }

    /** A nested partition column is read from the file, since a constant cannot tell whether its struct is null. */
    private static Map<Integer, ?> constants(FileScanTask task, Schema schema) {
        Map<Integer, ?> constants = new HashMap<>(PartitionUtil.constantsMap(task, GenericDataUtil::internalToGeneric));
        constants
                .keySet()
                .removeIf(
                        id -> schema.findField(id) != null && schema.asStruct().field(id) == null);
        return constants;
    }

    /**
     * Iceberg would add what is missing itself, but finds neither nested nor dropped keys, and fails where the table
     * has a column named {@code _pos}.
     */
    private Schema withDeleteKeys(Schema projection, FileScanTask task) {
        Schema schema = projection;
        for (DeleteFile file : task.deletes()) {
            if (file.content() == FileContent.POSITION_DELETES) {
                schema = ExtraColumns.withPositions(schema);
            }
            for (int id :
                    file.content() == FileContent.EQUALITY_DELETES ? file.equalityFieldIds() : List.<Integer>of()) {
                if (schema.findField(id) == null) {
                    schema = new Schema(
                            ExtraColumns.widen(schema.asStruct(), pathTo(id)).fields());
                }
            }
        }
        return schema;
    }

    private StructType pathTo(int fieldId) {
        return newestFirst.stream()
                .filter(schema -> schema.findField(fieldId) != null)
                .map(schema -> TypeUtil.select(schema.asStruct(), Set.of(fieldId)))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(
                        "An equality delete names the field " + fieldId + ", which none of the table's schemas has"));
    }

    private void requireReader(ContentFile<?> file) {
        if (file.format() != FileFormat.ORC) {
            return;
        }
        try {
            FormatModelRegistry.readBuilder(FileFormat.ORC, Record.class, io.newInputFile(file.location()));
        } catch (IllegalArgumentException | LinkageError missing) {
            throw new IcebergException(
                    ErrorCode.MISSING_DEPENDENCY,
                    "Cannot read " + tableName + ": it has ORC files. Add org.apache.iceberg:iceberg-orc.",
                    missing);
        }
    }
}
