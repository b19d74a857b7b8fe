package io.cameliceberg.internal.row;

import io.cameliceberg.internal.column.Column;
import io.cameliceberg.internal.column.StoredValues;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Puts values that stand in no row, such as a filter's, through the rules that a column of one type has for rows. */
public final class SingleValues {
    private static final String NAME = "value";

    private final Type type;
    private final RowWriter writer;
    private final BodyReader rows = new BodyReader(ReadLimits.HIGHEST, body -> body, null);

    public SingleValues(Type.PrimitiveType type, ValueOptions options) {
        ValueOptions strict = new ValueOptions(
                ValueOptions.Unknown.REJECT, false, false, options.times(), options.numbers(), List.of(), false);
        this.type = type;
        this.writer = new RowWriter(new Schema(Types.NestedField.required(1, NAME, type)), strict);
    }

    /** The value that the column would store, in Iceberg's internal form; null if it would store none. */
    public @Nullable Object stored(Object value) {
        rows.open(Map.of(NAME, value));
        writer.block().clear();
        try {
            Row row = rows.next();
            if (row == null || row.fault() != null || writer.write(row.tokens(), false) != null) {
                return null;
            }
        } catch (RowFault refused) {
            return null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Column column = writer.block().column(0);
        return StoredValues.toIceberg(type, column, 0);
    }
}
