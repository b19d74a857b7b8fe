package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.StructLike;
import org.jspecify.annotations.Nullable;

/** The partitions that one writer has met, numbered from 0. */
final class PartitionIndex {
    private static final int TUPLE_HEAP_BYTES = 160;

    private final Partitioning partitioning;
    private final BytesDictionary numbers = new BytesDictionary();
    private final List<StructLike> tuples = new ArrayList<>();
    private final ByteSink key = new ByteSink();
    private final @Nullable TransformKeys[] spares;

    PartitionIndex(Partitioning partitioning) {
        this.partitioning = partitioning;
        this.spares = new TransformKeys[partitioning.fields().size()];
    }

    /** The partition of each row. */
    int[] assign(RowBlock block) {
        List<Partitioning.Field> fields = partitioning.fields();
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
            PartitionData tuple = partitioning.newTuple();
            for (int i = 0; i < keys.length; i++) {
                Partitioning.Field field = partitioning.fields().get(i);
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
