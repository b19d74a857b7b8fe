package io.cameliceberg.internal.row;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.column.BytesColumn;
import io.cameliceberg.internal.format.FieldPaths;
import io.cameliceberg.internal.format.JsonText;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.schema.ScalarTypes;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.variants.ShreddedObject;
import org.apache.iceberg.variants.ValueArray;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.apache.iceberg.variants.Variants;
import org.jspecify.annotations.Nullable;

/** Takes any value. A fraction is a decimal where that keeps it exactly, and otherwise the nearest double. */
final class VariantWriter extends FieldWriter {
    private final BytesColumn metadataColumn;
    private final BytesColumn valueColumn;

    VariantWriter(Placement placement) {
        super(placement);
        this.metadataColumn = (BytesColumn) placement.leaves()[0];
        this.valueColumn = (BytesColumn) placement.leaves()[1];
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        // A CSV cell that holds JSON comes back here once that is parsed.
        if (row.kind(value) == Kind.NULL
                || (row.isCell(value) && (row.isEmptyText(value) || JsonText.parseDocument(row, value) != null))) {
            return false;
        }
        Set<String> names = new TreeSet<>(Comparators.charSequences());
        for (int token = value; token < row.next(value); token++) {
            for (int name = token + 1;
                    row.kind(token) == Kind.OBJECT && name < row.next(token);
                    name = row.next(name + 1)) {
                names.add(row.text(name));
            }
        }
        VariantMetadata metadata = Variants.metadata(names);
        VariantValue variant = convert(row, value, metadata);
        if (variant == null) {
            return false;
        }
        ByteBuffer bytes = ByteBuffer.allocate(Math.max(metadata.sizeInBytes(), variant.sizeInBytes()))
                .order(ByteOrder.LITTLE_ENDIAN);
        metadataColumn.add(repetition, bytes.array(), 0, metadata.writeTo(bytes, 0));
        valueColumn.add(repetition, bytes.array(), 0, variant.writeTo(bytes, 0));
        return true;
    }

    private @Nullable VariantValue convert(Tokens row, int value, VariantMetadata metadata) {
        return switch (row.kind(value)) {
            case OBJECT -> object(row, value, metadata);
            case ARRAY -> array(row, value, metadata);
            case NULL -> Variants.ofNull();
            case BOOLEAN -> Variants.of(row.length(value) == "true".length());
            case TEXT, TEXT_OR_BYTES -> Variants.of(row.text(value));
            case BYTES ->
                Variants.of(ByteBuffer.wrap(row.bytes(value), row.start(value), row.length(value))
                        .slice());
            case JSON -> null;
            case UUID -> Variants.ofUUID(row.text(value));
            case INTEGER, FRACTION, DECIMAL -> number(row, value);
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> temporal(row, value);
        };
    }

    private @Nullable VariantValue object(Tokens row, int value, VariantMetadata metadata) {
        ShreddedObject object = Variants.object(metadata);
        for (int name = value + 1; name < row.next(value); name = row.next(name + 1)) {
            String key = row.text(name);
            if (object.get(key) != null) {
                String path = FieldPaths.of(row, name);
                throw new RowFault(ErrorCode.INVALID_ROW, path, path + " stands twice in its object.");
            }
            VariantValue inner = convert(row, name + 1, metadata);
            if (inner == null) {
                return null;
            }
            object.put(key, inner);
        }
        return object;
    }

    private @Nullable VariantValue array(Tokens row, int value, VariantMetadata metadata) {
        ValueArray array = Variants.array();
        for (int element = value + 1; element < row.next(value); element = row.next(element)) {
            VariantValue inner = convert(row, element, metadata);
            if (inner == null) {
                return null;
            }
            array.add(inner);
        }
        return array;
    }

    private @Nullable VariantValue number(Tokens row, int value) {
        NumberParser parser = context.numberParser;
        if (!parser.read(row, value)) {
            return Variants.of(Double.parseDouble(row.text(value)));
        }
        if (row.kind(value) == Kind.INTEGER && parser.isLong()) {
            return Variants.of(parser.toLong());
        }
        if (parser.fitsScale(ScalarTypes.MAX_PRECISION) && parser.precisionAt(0) <= ScalarTypes.MAX_PRECISION) {
            BigDecimal exact = parser.toDecimal();
            exact = exact.setScale(Math.max(0, exact.scale()));
            if (exact.precision() <= ScalarTypes.MAX_PRECISION) {
                return Variants.of(exact);
            }
        }
        double nearest = parser.toDouble();
        return parser.hasIntegerForm() || Double.isInfinite(nearest) ? null : Variants.of(nearest);
    }

    private @Nullable VariantValue temporal(Tokens row, int value) {
        TemporalParser temporal = context.temporalParser;
        if (temporal.readTimeOfDay(row, value)) {
            return Variants.ofTime(temporal.secondOfDay * 1_000_000L + temporal.nano / 1000);
        }
        Kind form = temporal.read(row, value);
        if (form == null || form == Kind.DATE) {
            return form == null ? null : Variants.ofDate((int) temporal.epochDay);
        }
        long micros = temporal.localSeconds() * 1_000_000 + temporal.nano / 1000;
        return form == Kind.TIMESTAMP
                ? Variants.ofTimestampntz(micros)
                : Variants.ofTimestamptz(micros - temporal.offsetSeconds * 1_000_000L);
    }
}
