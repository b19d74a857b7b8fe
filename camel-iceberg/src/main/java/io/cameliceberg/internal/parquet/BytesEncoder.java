package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.BytesColumn;
import io.cameliceberg.internal.column.Column;
import java.util.Arrays;
import org.apache.iceberg.FieldMetrics;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

final class BytesEncoder implements ValueEncoder {
    private final boolean fixedLength;
    private final long signFlip;
    private final @Nullable SpatialMetrics spatial;

    BytesEncoder(Leaf leaf) {
        this.fixedLength = leaf.physicalType() == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
        this.signFlip = ByteWords.signFlip(leaf.field().type());
        this.spatial = SpatialMetrics.of(leaf.field());
    }

    @Override
    public ValueDictionary newDictionary() {
        return new BytesDictionary();
    }

    @Override
    public long plainBytes(Column page) {
        int count = page.valueCount();
        return ((BytesColumn) page).offsets()[count] + (fixedLength ? 0 : (long) Integer.BYTES * count);
    }

    @Override
    public long hash(Column page, int valueIndex) {
        int[] offsets = ((BytesColumn) page).offsets();
        int from = offsets[valueIndex];
        return ByteWords.mix(ByteWords.hash(((BytesColumn) page).data(), from, offsets[valueIndex + 1] - from), 0);
    }

    @Override
    public void writePlain(Column page, ByteSink out) {
        byte[] data = ((BytesColumn) page).data();
        int[] offsets = ((BytesColumn) page).offsets();
        int count = page.valueCount();
        if (fixedLength) {
            out.write(data, 0, offsets[count]);
            return;
        }
        byte[] target = out.reserve(Math.toIntExact(plainBytes(page)));
        int at = out.size();
        for (int i = 0; i < count; i++) {
            int length = offsets[i + 1] - offsets[i];
            ByteSink.setInt(target, at, length);
            System.arraycopy(data, offsets[i], target, at + Integer.BYTES, length);
            at += Integer.BYTES + length;
        }
        out.resize(at);
    }

    @Override
    public void measure(Column page, int @Nullable [] ids, int idCount, Statistics<?> statistics) {
        BytesColumn values = (BytesColumn) page;
        if (spatial != null) {
            spatial.add(values);
        }
        if (page.valueCount() == 0) {
            return;
        }
        byte[] data = values.data();
        int[] offsets = values.offsets();
        boolean[] seen = new boolean[ids == null ? 0 : idCount];
        int min = 0;
        int max = 0;
        long minHead = ByteWords.head(data, 0, offsets[1]) ^ signFlip;
        long maxHead = minHead;
        for (int i = 1, count = page.valueCount(); i < count; i++) {
            if (ids != null) {
                if (seen[ids[i]]) {
                    continue;
                }
                seen[ids[i]] = true;
            }
            long head = ByteWords.head(data, offsets[i], offsets[i + 1] - offsets[i]) ^ signFlip;
            if (head > maxHead || (head == maxHead && compare(data, offsets, i, max) > 0)) {
                max = i;
                maxHead = head;
            } else if (head < minHead || (head == minHead && compare(data, offsets, i, min) < 0)) {
                min = i;
                minHead = head;
            }
        }
        statistics.updateStats(binary(values, min).copy());
        statistics.updateStats(binary(values, max).copy());
    }

    private static int compare(byte[] data, int[] offsets, int left, int right) {
        return Arrays.compareUnsigned(data, offsets[left], offsets[left + 1], data, offsets[right], offsets[right + 1]);
    }

    private static Binary binary(BytesColumn values, int index) {
        int[] offsets = values.offsets();
        return Binary.fromReusedByteArray(values.data(), offsets[index], offsets[index + 1] - offsets[index]);
    }

    @Override
    public void addTo(BloomFilter filter, Column page) {
        for (int i = 0; i < page.valueCount(); i++) {
            filter.insertHash(filter.hash(binary((BytesColumn) page, i)));
        }
    }

    @Override
    public @Nullable FieldMetrics<?> fileMetrics() {
        return spatial == null ? null : spatial.build();
    }
}
