package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.jspecify.annotations.Nullable;

/** Finds the partition of each row. The partitions that one writer meets are numbered from 0, in order of appearance. */
final class PartitionIndex {
    private static final int TUPLE_HEAP_BYTES = 160;

    /**
     * A partition spec, bound to the columns of a block.
     *
     * @param fields those that are not always null
     * @param nullTuple a tuple in which every field is null, from which the others are copied
     */
    record BoundSpec(List<Field> fields, PartitionData nullTuple) {
        static BoundSpec of(PartitionSpec spec, Schema schema, RowBlock columns, ParquetSettings settings) {
            List<Field> fields = new ArrayList<>();
            for (int position = 0; position < spec.fields().size(); position++) {
                PartitionField field = spec.fields().get(position);
                FieldTransform transform =
                        FieldTransform.of(field.transform(), field.sourceId(), schema, columns, settings);
                if (transform != null) {
                    fields.add(new Field(position, transform));
                }
            }
            return new BoundSpec(fields, new PartitionData(spec.partitionType()));
        }
    }

    record Field(int position, FieldTransform transform) {}

    private final BoundSpec spec;

    /** Gives each distinct key, which is the bytes of all transform results of a row, the next number. */
    private final BytesDictionary numbers = new BytesDictionary();

    private final List<StructLike> tuples = new ArrayList<>();
    private final ByteSink key = new ByteSink();

    /** The keys of the last block, whose arrays are used again. */
    private final @Nullable TransformKeys[] spares;

    PartitionIndex(BoundSpec spec) {
        this.spec = spec;
        this.spares = new TransformKeys[spec.fields().size()];
    }

    /** Returns the number of the partition of each row. */
    int[] assign(RowBlock block) {
        List<Field> fields = spec.fields();
        TransformKeys[] keys = new TransformKeys[fields.size()];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = fields.get(i).transform().keys(block, spares[i]);
            spares[i] = keys[i].areNumbers() ? keys[i] : null;
        }
        int[] valueIndexes = new int[keys.length];
        int[] partitions = new int[block.rows()];
        for (int row = 0; row < partitions.length; row++) {
            partitions[row] =
                    row > 0 && repeats(keys, row) ? partitions[row - 1] : find(block, keys, row, valueIndexes);
            for (int i = 0; i < keys.length; i++) {
                valueIndexes[i] += keys[i].isPresent(row) ? 1 : 0;
            }
        }
        return partitions;
    }

    private static boolean repeats(TransformKeys[] keys, int row) {
        for (TransformKeys field : keys) {
            if (!field.repeatsAt(row)) {
                return false;
            }
        }
        return true;
    }

    private int find(RowBlock block, TransformKeys[] keys, int row, int[] valueIndexes) {
        key.resize(0);
        for (TransformKeys field : keys) {
            field.writeTo(row, key);
        }
        int partition = numbers.idOf(key.array(), 0, key.size(), Long.MAX_VALUE);
        if (partition == tuples.size()) {
            PartitionData tuple = spec.nullTuple().copy();
            for (int i = 0; i < keys.length; i++) {
                Field field = spec.fields().get(i);
                if (keys[i].isPresent(row)) {
                    tuple.set(field.position(), field.transform().apply(block, valueIndexes[i]));
                }
            }
            tuples.add(tuple);
        }
        return partition;
    }

    int count() {
        return tuples.size();
    }

    StructLike tuple(int partition) {
        return tuples.get(partition);
    }

    long heapBytes() {
        long bytes = numbers.heapBytes() + numbers.plainBytes() + (long) TUPLE_HEAP_BYTES * tuples.size();
        for (TransformKeys keys : spares) {
            bytes += keys == null ? 0 : keys.heapBytes();
        }
        return bytes;
    }
}
