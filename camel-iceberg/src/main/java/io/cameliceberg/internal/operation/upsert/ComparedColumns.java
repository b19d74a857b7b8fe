package io.cameliceberg.internal.operation.upsert;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.internal.format.WriterSchema;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.operation.IncomingRow;
import io.cameliceberg.internal.row.FieldLookup;
import io.cameliceberg.internal.schema.Names;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;

/**
 * For a table without keys, the top-level columns in which a stored row may differ from the old row of a change, by
 * their field ids. In all others the two must be equal.
 *
 * @param dropped those that the source no longer has. Older rows still hold their values
 * @param added those that the endpoint fills, such as an offset in Kafka. A row that is equal in them too is preferred
 */
record ComparedColumns(List<Integer> dropped, List<Integer> added) {
    /** Finds them among the columns of one schema. Thread-safe. */
    static final class Finder {
        private static final int MAX_SCHEMAS = 64;

        private final StructType columns;

        /** For the schema of a source, the columns that it does not describe. */
        private final Cache<WriterSchema, List<NestedField>> undescribed = Caffeine.newBuilder()
                .weakKeys()
                .maximumSize(MAX_SCHEMAS)
                .executor(Runnable::run)
                .build();

        Finder(Schema schema) {
            this.columns = schema.asStruct();
        }

        /**
         * Only the source's schema can show that it has dropped a column. Without one, an absent field counts as null.
         *
         * @param rescues whether the endpoint fills {@code _rescued}, which then holds values of the source
         */
        ComparedColumns find(IncomingRow row, boolean rescues) {
            WriterSchema source = row.row().writerSchema();
            List<Integer> dropped = new ArrayList<>(0);
            for (NestedField column :
                    source == null ? List.<NestedField>of() : undescribed.get(source, this::lackedBy)) {
                if (!(rescues && Names.fold(column.name()).equals(Names.RESCUED))
                        && new FieldLookup(List.of(column.name()))
                                        .find(row.row().tokens())
                                == FieldLookup.ABSENT) {
                    dropped.add(column.fieldId());
                }
            }
            List<Integer> added = new ArrayList<>(0);
            for (String name : row.message().addedNames()) {
                NestedField column = Names.find(columns, name);
                if (column != null) {
                    added.add(column.fieldId());
                }
            }
            return new ComparedColumns(dropped, added);
        }

        /** A step may have taken a null out of a row that was read from a table, so the table's own columns count. */
        private List<NestedField> lackedBy(WriterSchema source) {
            SourceTable table = source.table();
            StructType described = table == null ? source.columns() : table.columns();
            return columns.fields().stream()
                    .filter(column -> Names.find(described, column.name()) == null)
                    .toList();
        }
    }
}
