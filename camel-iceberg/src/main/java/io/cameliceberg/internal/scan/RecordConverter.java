package io.cameliceberg.internal.scan;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.row.ValueFormats;
import io.cameliceberg.internal.schema.NestedTypes;
import io.cameliceberg.internal.table.RetypedColumns;
import io.cameliceberg.internal.table.RetypedColumns.Retype;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Turns records of one schema of a table into those of another, across retypes and in either direction. A value goes
 * through each retype between its two ids, so it ends as the table's rewritten files have it: a long that became a
 * double and then a string is {@code 12.0}. A value that does not fit is {@code TYPE_MISMATCH}, with a
 * {@link RowFault} as its cause, whose field is the column's full name.
 *
 * <p>A reader does not know which id a file has for a column. So it reads them all, with {@link #withAllVersions}, and
 * this takes the one that has a value.
 */
public final class RecordConverter {

    @FunctionalInterface
    private interface Conversion {
        @Nullable
        Object apply(Object value);

        default @Nullable Object orNull(@Nullable Object value) {
            return value == null ? null : apply(value);
        }

        default Conversion then(Conversion next) {
            return value -> next.orNull(apply(value));
        }
    }

    /** @param whenAbsent what the field reads as from a file that lacks it */
    private record Source(int position, @Nullable Object whenAbsent, Conversion conversion) {}

    /** What the conversions inside one field share. */
    private record Step(String column, ValueFormats formats, boolean isReversed) {
        Step inside(String part) {
            return new Step(column + "." + part, formats, isReversed);
        }
    }

    private record Rescue(Schema to, BiConsumer<String, Object> misfits) {
        /** Whether a value may be taken out of that field. A struct is not, as it may hold a key. */
        boolean takes(NestedField field, Object value) {
            return field.isOptional()
                    && !(field.type().isStructType() && value instanceof Record)
                    && to.accessorForField(field.fieldId()) != null;
        }
    }

    private final String tableName;
    private final RetypedColumns retyped;

    private final @Nullable Rescue rescue;

    public RecordConverter(String tableName, RetypedColumns retyped) {
        this(tableName, retyped, null);
    }

    private RecordConverter(String tableName, RetypedColumns retyped, @Nullable Rescue rescue) {
        this.rescue = rescue;
        this.tableName = tableName;
        this.retyped = retyped;
    }

    /** Fields are matched by id. One that is new gets its initial default or null. The result serves one thread. */
    public UnaryOperator<Record> between(Schema from, Schema to) {
        Conversion row = type(from.asStruct(), to.asStruct(), new Step("", ValueFormats.DEFAULTS, false));
        return record -> (Record) Objects.requireNonNull(row.apply(record));
    }

    /**
     * As {@link #between}, but an optional column stays null if its value does not fit. A list or a map does so as a whole.
     *
     * @param misfits gets the full name of each such column, and its value
     */
    public UnaryOperator<Record> rescuingBetween(Schema from, Schema to, BiConsumer<String, Object> misfits) {
        return new RecordConverter(tableName, retyped, new Rescue(to, misfits)).between(from, to);
    }

    /**
     * The struct with each retyped column in all its versions, as optional fields. They are named like
     * {@code total#7}, so that no filter on the column finds one of them.
     *
     * @param newestFirst the table's schemas
     */
    StructType withAllVersions(StructType struct, List<Schema> newestFirst) {
        Map<Integer, NestedField> fields = new LinkedHashMap<>();
        for (NestedField field : struct.fields()) {
            List<NestedField> versions = retyped.versionsOf(field.fieldId());
            fields.put(field.fieldId(), versions.isEmpty() ? field : asVersion(field));
            for (NestedField version : versions) {
                // A later version may have been widened, or have gained fields, since its retype.
                NestedField latest = version.fieldId() > field.fieldId() ? latest(version, newestFirst) : version;
                fields.putIfAbsent(version.fieldId(), asVersion(latest));
            }
        }
        return StructType.of(fields.values().stream()
                .map(field -> withAllVersions(field, newestFirst))
                .toList());
    }

    private NestedField withAllVersions(NestedField field, List<Schema> newestFirst) {
        Type type = field.type();
        if (type.isStructType()) {
            return NestedTypes.withType(field, withAllVersions(type.asStructType(), newestFirst));
        } else if (!type.isNestedType()) {
            return field;
        }
        List<NestedField> parts = type.asNestedType().fields().stream()
                .map(part -> withAllVersions(part, newestFirst))
                .toList();
        return NestedTypes.withType(field, NestedTypes.withFields(type, parts));
    }

    private static NestedField latest(NestedField version, List<Schema> newestFirst) {
        return newestFirst.stream()
                .map(schema -> schema.findField(version.fieldId()))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(version);
    }

    private static NestedField asVersion(NestedField field) {
        return NestedField.from(field)
                .withName(field.name() + "#" + field.fieldId())
                .asOptional()
                .build();
    }

    private Conversion field(NestedField from, NestedField to, String column) {
        Step plain = new Step(column, ValueFormats.DEFAULTS, false);
        Conversion conversion = value -> value;
        Type type = from.type();
        for (Retype retype : retyped.between(from.fieldId(), to.fieldId())) {
            if (!retype.isReversed() && type.isNestedType()) {
                // Its own fields must first be those that the retype saw.
                conversion = conversion.then(type(type, retype.from().type(), plain));
                type = retype.from().type();
            }
            Step step = new Step(column, retype.formats(), retype.isReversed());
            conversion = conversion.then(type(type, retype.to().type(), step));
            type = retype.to().type();
        }
        return type.equals(to.type()) ? conversion : conversion.then(type(type, to.type(), plain));
    }

    private Conversion type(Type from, Type to, Step step) {
        if (from.equals(to)) {
            return value -> value;
        } else if (from.isNestedType() && from.typeId() == to.typeId()) {
            return switch (to.typeId()) {
                case LIST -> list(from, to, step);
                case MAP -> map(from, to, step);
                default -> struct(from.asStructType(), to.asStructType(), step.column());
            };
        } else if (to.typeId() == Type.TypeID.DOUBLE && TypeUtil.isPromotionAllowed(from, to.asPrimitiveType())) {
            // A widened float has all its binary digits, which its shortest spelling lacks.
            return value -> ((Number) value).doubleValue();
        }
        ValueConverter values = new ValueConverter(to, step.formats().strict(), step.isReversed());
        return value -> {
            try {
                return values.convert(value);
            } catch (RowFault misfit) {
                String undeclared = values.undeclaredField(value);
                String reason = undeclared == null
                        ? "the value " + misfit.getMessage() + " does not fit"
                        : "a value has the field " + step.column() + undeclared + ", which that type lacks";
                throw mismatch(step.column(), from, to, reason);
            }
        };
    }

    private Conversion struct(StructType from, StructType to, String parent) {
        Map<Integer, Integer> positions = new LinkedHashMap<>();
        from.fields().forEach(field -> positions.put(field.fieldId(), positions.size()));
        Record defaults = GenericRecord.create(to);
        Source[][] sources = new Source[to.fields().size()][];
        for (int i = 0; i < sources.length; i++) {
            NestedField target = to.fields().get(i);
            List<NestedField> versions = retyped.versionsOf(target.fieldId());
            String column = parent.isEmpty() ? target.name() : parent + "." + target.name();
            sources[i] = (versions.isEmpty() ? List.of(target) : versions)
                    .stream()
                            .map(version -> from.field(version.fieldId()))
                            .filter(Objects::nonNull)
                            .map(field -> new Source(
                                    Objects.requireNonNull(positions.get(field.fieldId())),
                                    initialDefault(field),
                                    orRescue(field(field, target, column), target)))
                            .toArray(Source[]::new);
            defaults.set(i, initialDefault(target));
        }
        return value -> {
            Record source = (Record) value;
            Record record = defaults.copy();
            for (int i = 0; i < sources.length; i++) {
                if (sources[i].length > 0) {
                    Source held = held(sources[i], source);
                    record.set(i, held.conversion().orNull(source.get(held.position())));
                }
            }
            return record;
        };
    }

    private Conversion orRescue(Conversion conversion, NestedField target) {
        Rescue into = rescue;
        if (into == null) {
            return conversion;
        }
        return value -> {
            try {
                return conversion.apply(value);
            } catch (IcebergException misfit) {
                if (!misfit.isRowError() || !into.takes(target, value)) {
                    throw misfit;
                }
                into.misfits().accept(into.to().findColumnName(target.fieldId()), value);
                return null;
            }
        };
    }

    /** If every version reads as if it were absent, the value is null or the default, and the oldest has that. */
    private static Source held(Source[] versions, Record record) {
        for (int i = versions.length - 1; i > 0; i--) {
            if (!Objects.deepEquals(record.get(versions[i].position()), versions[i].whenAbsent())) {
                return versions[i];
            }
        }
        return versions[0];
    }

    private static @Nullable Object initialDefault(NestedField field) {
        Object internal = field.initialDefault();
        return internal == null ? null : BlockRecords.toGeneric(field.type(), internal);
    }

    private Conversion list(Type from, Type to, Step step) {
        Conversion element =
                type(from.asListType().elementType(), to.asListType().elementType(), step.inside("element"));
        return value -> {
            List<@Nullable Object> list = new ArrayList<>();
            ((List<?>) value).forEach(item -> list.add(element.orNull(item)));
            return list;
        };
    }

    private Conversion map(Type from, Type to, Step step) {
        Conversion keys = type(from.asMapType().keyType(), to.asMapType().keyType(), step.inside("key"));
        Conversion values = type(from.asMapType().valueType(), to.asMapType().valueType(), step.inside("value"));
        return value -> {
            Map<Object, @Nullable Object> map = new LinkedHashMap<>();
            ((Map<?, ?>) value).forEach((stored, entry) -> {
                Object key = keys.apply(stored);
                if (key == null || map.containsKey(key)) {
                    String problem = key == null ? "would be null" : "would repeat another";
                    throw mismatch(
                            step.column(), from, to, "the key \"" + Excerpts.of(stored.toString()) + "\" " + problem);
                }
                map.put(key, values.orNull(entry));
            });
            return map;
        };
    }

    private IcebergException mismatch(String column, Type from, Type to, String reason) {
        return new IcebergException(
                ErrorCode.TYPE_MISMATCH,
                "Cannot convert " + column + " of " + tableName + " from " + NestedTypes.nameOf(from) + " to "
                        + NestedTypes.nameOf(to) + ": "
                        + reason + ". With operation=alter, " + optionsFor(from, to)
                        + "give it a type in columns that holds every value"
                        + (from.typeId() == Type.TypeID.STRING ? "." : ", such as string."),
                new RowFault(ErrorCode.TYPE_MISMATCH, column, reason));
    }

    private static String optionsFor(Type from, Type to) {
        boolean isText = from.typeId() == Type.TypeID.STRING;
        return switch (to.typeId()) {
            case DATE -> isText ? "set dateFormat or nullValues, or " : "";
            case TIMESTAMP, TIMESTAMP_NANO -> "set timeZone, timestampFormat or epochUnit, or ";
            case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL ->
                isText ? "set decimalSeparator, groupingSeparator or nullValues, or " : "";
            default -> "";
        };
    }
}
