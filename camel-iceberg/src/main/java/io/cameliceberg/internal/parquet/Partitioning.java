package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;

/** A partition spec, bound to the columns of a schema. */
final class Partitioning {
    /** A field that is not always null, and its position in the spec. */
    record Field(int position, FieldTransform transform) {}

    private final List<Field> fields = new ArrayList<>();
    private final PartitionData nulls;

    Partitioning(PartitionSpec spec, Schema schema, RowBlock shape, ParquetProperty table) {
        for (int position = 0; position < spec.fields().size(); position++) {
            PartitionField field = spec.fields().get(position);
            FieldTransform transform = FieldTransform.of(field.transform(), field.sourceId(), schema, shape, table);
            if (transform != null) {
                fields.add(new Field(position, transform));
            }
        }
        this.nulls = new PartitionData(spec.partitionType());
    }

    List<Field> fields() {
        return fields;
    }

    /** A tuple in which every field is null. */
    PartitionData newTuple() {
        return nulls.copy();
    }
}
