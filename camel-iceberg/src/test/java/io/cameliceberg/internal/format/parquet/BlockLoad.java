package io.cameliceberg.internal.format.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.format.BodyOptions;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.row.ColumnCopier;
import io.cameliceberg.internal.row.NumberFormat;
import io.cameliceberg.internal.row.NumberWidth;
import io.cameliceberg.internal.row.Retype;
import io.cameliceberg.internal.row.RetypeRules;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.row.TimeFormats;
import io.cameliceberg.internal.row.ValueOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;

/** The rows of a file in column buffers, and all that was said about them on the way. */
final class BlockLoad implements RetypeRules {
    private static final ValueOptions VALUES = new ValueOptions(
            ValueOptions.Unknown.REJECT, false, false, TimeFormats.ISO, NumberFormat.PLAIN, List.of(), false);

    final List<String> faults = new ArrayList<>();
    final Map<String, NumberWidth> widths = new HashMap<>();
    final ByteBuffer stored;
    int copiedRows;

    BlockLoad(byte[] file, Schema schema, boolean copies) throws IOException {
        RowWriter writer = new RowWriter(schema, VALUES);
        RowBlock block = writer.block();
        try (BodyReader body = new BodyReader(ReadLimits.HIGHEST, any -> any, null)) {
            body.readAs(new BodyOptions(BodyOptions.Format.PARQUET, BodyOptions.Csv.DEFAULTS, Path.of("")));
            body.open(file);
            ColumnCopier copier = null;
            for (Row row = body.next(); row != null; row = body.next()) {
                write(row, writer);
                copier = copier == null ? new ColumnCopier(body.parquet(), schema, VALUES) : copier;
                for (int count = 1; copies && count > 0; copiedRows += count) {
                    count = copier.copy(block, 64 << 10, this);
                }
            }
        }
        stored = ByteBuffer.allocate(block.serializedBytes());
        block.writeTo(stored);
        stored.flip();
    }

    private void write(Row row, RowWriter writer) {
        try {
            if (row.fault() != null) {
                throw row.fault();
            }
            assertThat(writer.write(row.tokens(), false, this)).isNull();
        } catch (RowFault fault) {
            faults.add(writer.block().rows() + ": " + fault.getMessage());
        }
    }

    @Override
    public String refusal(Retype retype) {
        return "";
    }

    @Override
    public void noteNumbers(Types.NestedField field, String column, NumberWidth width) {
        widths.merge(column, width, NumberWidth::union);
    }
}
