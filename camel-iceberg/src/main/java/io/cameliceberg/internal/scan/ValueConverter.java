package io.cameliceberg.internal.scan;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.column.StoredValues;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.TokenBuilder;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.row.NullValues;
import io.cameliceberg.internal.row.NumberWidth;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.row.TextRules;
import io.cameliceberg.internal.row.ValueOptions;
import java.util.function.Consumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Gives a stored value another type, by writing it as a row of one column would be written and reading it back. So the
 * value rules decide, and the result is what Iceberg's generic records hold. It serves one thread.
 *
 * <p>A value that does not fit throws a {@link RowFault} whose message is that value, shortened.
 */
public final class ValueConverter {
    public static final String NAME = "value";

    /** After the row's object and the name of its one field. */
    private static final int VALUE_TOKEN = 2;

    private final Type type;
    private final Schema schema;
    private final RowWriter writer;
    private final NullValues nullValues;

    /** @param keepsCodes whether text such as {@code 007} is refused by a type of number */
    public ValueConverter(Type type, ValueOptions options, boolean keepsCodes) {
        this.type = type;
        this.schema = new Schema(NestedField.optional(0, NAME, type));
        this.writer = new RowWriter(schema, options, new TextRules(StructType.of(), keepsCodes));
        this.nullValues = new NullValues(options);
    }

    /** Text that is to become a struct, list or map is read as JSON. */
    public @Nullable Object convert(Object value) {
        if (type.typeId() == Type.TypeID.DOUBLE && (value instanceof Long || value instanceof Integer)) {
            return exactDouble(((Number) value).longValue());
        }
        return type.isNestedType() && value instanceof String json && !json.isEmpty()
                ? store(row -> row.add(Kind.JSON, json))
                : store(row -> row.add(value));
    }

    /** In refused JSON text, the path of a field that the type lacks, such as {@code .qty} or {@code [0].qty}. */
    public @Nullable String undeclaredField(Object refused) {
        Tokens json = type.isNestedType() && refused instanceof String text ? JsonText.parseDocument(text) : null;
        if (json == null) {
            return null;
        }
        try {
            write(rowOf(row -> row.copy(json, Tokens.ROOT)));
            return null;
        } catch (RowFault fault) {
            String path = fault.field();
            return fault.code() == ErrorCode.UNKNOWN_FIELD && path != null ? path.substring(NAME.length()) : null;
        }
    }

    /** Stricter than the value rules, which take an integer from JSON if it is how a double is printed. */
    private static Double exactDouble(long whole) {
        if (!NumberWidth.isDouble(whole)) {
            throw new RowFault(ErrorCode.TYPE_MISMATCH, Long.toString(whole));
        }
        return (double) whole;
    }

    /** A row whose one field, {@link #NAME}, has this value. */
    public static Tokens rowOf(Consumer<TokenBuilder> value) {
        TokenBuilder builder = TokenBuilder.apart();
        int object = builder.open(Kind.OBJECT);
        builder.add(NAME);
        value.accept(builder);
        builder.close(object);
        return builder.finish();
    }

    private void write(Tokens row) {
        nullValues.apply(row);
        writer.block().clear();
        writer.write(row, false);
    }

    private @Nullable Object store(Consumer<TokenBuilder> value) {
        Tokens row = rowOf(value);
        try {
            write(row);
        } catch (RowFault refused) {
            throw new RowFault(ErrorCode.TYPE_MISMATCH, Excerpts.of(row, VALUE_TOKEN));
        }
        RowBlock block = writer.block();
        if (block.columnCount() != 1 || type.isNestedType()) {
            return BlockRecords.read(block, schema, schema).get(0).get(0);
        }
        return block.column(0).valueCount() == 0
                ? null
                : BlockRecords.toGeneric(type, StoredValues.toIceberg(type, block.column(0), 0));
    }
}
