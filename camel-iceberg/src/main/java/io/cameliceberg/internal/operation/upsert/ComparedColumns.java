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
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;

/**
 * For a table without keys, the columns in which a stored row may differ from the old row of a change, by
 * their field ids. In all others the two must be equal.
 *
 * @param dropped those that the source no longer has, at any depth. Older rows still hold their values
 * @param added those that the endpoint fills, such as an offset in Kafka. A row that is equal in them too is preferred
 */
record ComparedColumns(List<Integer> dropped, List<Integer> added) {
    /** Finds them among the columns of one schema. Thread-safe. */
    static final class Finder {
        private static final int MAX_SCHEMAS = 64;

        /** @param nestedIds the fields inside those top-level columns that the source does have */
        private record Undescribed(List<NestedField> topLevel, List<Integer> nestedIds) {
            static final Undescribed NONE = new Undescribed(List.of(), List.of());
        }

        private final StructType columns;

        /** For the schema of a source, the columns that it does not describe. */
        private final Cache<WriterSchema, Undescribed> undescribed = Caffeine.newBuilder()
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
            Undescribed lacked = source == null ? Undescribed.NONE : undescribed.get(source, this::lackedBy);
            List<Integer> dropped = new ArrayList<>(lacked.nestedIds());
            for (NestedField column : lacked.topLevel()) {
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
        private Undescribed lackedBy(WriterSchema source) {
            SourceTable table = source.table();
            StructType described = table == null ? source.columns() : table.columns();
            List<NestedField> lacked = lackedAtAnyDepth(columns, described).toList();
            return new Undescribed(
                    lacked.stream()
                            .filter(field -> columns.field(field.fieldId()) != null)
                            .toList(),
                    lacked.stream()
                            .map(NestedField::fieldId)
                            .filter(id -> columns.field(id) == null)
                            .toList());
        }

        private static Stream<NestedField> lackedAtAnyDepth(Type type, Type described) {
            if (!type.isNestedType() || type.typeId() != described.typeId()) {
                return Stream.empty();
            }
            return type.asNestedType().fields().stream().flatMap(field -> {
                NestedField same = Names.find(described, field.name());
                return same == null ? Stream.of(field) : lackedAtAnyDepth(field.type(), same.type());
            });
        }
    }
}
