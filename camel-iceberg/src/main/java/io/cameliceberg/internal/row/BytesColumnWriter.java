package io.cameliceberg.internal.row;

import io.cameliceberg.internal.column.BytesColumn;
import io.cameliceberg.internal.format.Tokens;
import java.nio.ByteBuffer;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.util.ByteBuffers;

/** A slot whose values are byte strings. */
abstract class BytesColumnWriter extends FieldWriter {
    private final BytesColumn column;

    BytesColumnWriter(Site site) {
        super(site);
        this.column = (BytesColumn) site.leaves()[0];
    }

    final void add(Tokens row, int scalar, int repetition) {
        column.add(repetition, row.bytes(scalar), row.start(scalar), row.length(scalar));
    }

    final void add(byte[] value, int repetition) {
        column.add(repetition, value, 0, value.length);
    }

    @Override
    final void writeDefault(Object value, int repetition) {
        ByteBuffer bytes = Conversions.toByteBuffer(field.type(), value);
        add(ByteBuffers.toByteArray(bytes), repetition);
    }
}
