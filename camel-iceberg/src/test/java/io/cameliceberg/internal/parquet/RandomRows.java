package io.cameliceberg.internal.parquet;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.Variants;

/** Seeded schemas, and rows in Iceberg's internal representation that favour the edges of each type. */
final class RandomRows {
    static final List<Type> PRIMITIVES = Stream.of(
                    "boolean",
                    "int",
                    "long",
                    "float",
                    "double",
                    "date",
                    "time",
                    "timestamp",
                    "timestamptz",
                    "timestamp_ns",
                    "timestamptz_ns",
                    "string",
                    "uuid",
                    "binary",
                    "fixed[3]",
                    "fixed[20]",
                    "decimal(9,2)",
                    "decimal(18,4)",
                    "decimal(20,0)",
                    "decimal(38,9)")
            .<Type>map(Types::fromPrimitiveString)
            .toList();

    private static final List<Type> OTHER_LEAVES =
            List.of(Types.VariantType.get(), Types.GeometryType.crs84(), Types.GeographyType.crs84());
    private static final List<String> LETTERS = List.of("a", "b", "\0", "é", "東", "\uFFFD", "😀", "sixteen bytes ...");
    private static final double[] ODD_NUMBERS = {
        Double.NaN, 0.0, -0.0, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE
    };

    private final Random random;

    /** Per field: how many distinct values it has, and how often it is null. So some get a dictionary, some not. */
    private final Map<Integer, int[]> habits = new HashMap<>();

    private int lastId;

    RandomRows(long seed) {
        this.random = new Random(seed * 0x9E3779B97F4A7C15L);
    }

    Schema schema() {
        return new Schema(fields(8, 0));
    }

    private List<Types.NestedField> fields(int count, int depth) {
        List<Types.NestedField> fields = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int id = ++lastId;
            fields.add(
                    random.nextInt(3) > 0 ? optional(id, "c" + id, type(depth)) : required(id, "c" + id, type(depth)));
        }
        return fields;
    }

    private Type type(int depth) {
        return switch (random.nextInt(depth < 3 ? 0 : 4, 12)) {
            case 0 -> Types.StructType.of(fields(random.nextInt(1, 4), depth + 1));
            case 1 -> Types.ListType.ofOptional(++lastId, type(depth + 1));
            case 2 -> Types.ListType.ofRequired(++lastId, type(depth + 1));
            case 3 -> Types.MapType.ofOptional(++lastId, ++lastId, Types.StringType.get(), type(depth + 1));
            case 4 -> OTHER_LEAVES.get(random.nextInt(OTHER_LEAVES.size()));
            default -> PRIMITIVES.get(random.nextInt(PRIMITIVES.size()));
        };
    }

    List<Record> rows(Schema schema, int count) {
        return Stream.generate(() -> record(schema.asStruct())).limit(count).toList();
    }

    private Record record(Types.StructType type) {
        Record record = GenericRecord.create(type);
        for (int i = 0; i < type.fields().size(); i++) {
            record.set(i, value(type.fields().get(i)));
        }
        return record;
    }

    private Object value(Types.NestedField field) {
        int[] habit = habits.computeIfAbsent(field.fieldId(), id -> new int[] {
            new int[] {1, 5, 80, 1 << 30}[random.nextInt(4)], new int[] {0, 10, 10, 50, 97}[random.nextInt(5)]
        });
        Type type = field.type();
        if (type.typeId() == Type.TypeID.UNKNOWN || (field.isOptional() && random.nextInt(100) < habit[1])) {
            return null;
        } else if (type.isStructType()) {
            return record(type.asStructType());
        } else if (type.isListType()) {
            return Stream.generate(() -> value(type.asListType().fields().get(0)))
                    .limit(random.nextInt(4))
                    .toList();
        } else if (type.isMapType()) {
            Map<Object, Object> map = new LinkedHashMap<>();
            for (int i = random.nextInt(3); i > 0; i--) {
                map.put(
                        value(type.asMapType().fields().get(0)),
                        value(type.asMapType().fields().get(1)));
            }
            return map;
        }
        return leaf(type, new Random((random.nextInt(habit[0]) + 31L * field.fieldId()) * 0x9E3779B97F4A7C15L));
    }

    static Object leaf(Type type, Random random) {
        return switch (type.typeId()) {
            case BOOLEAN -> random.nextBoolean();
            case INTEGER -> random.nextInt(20) == 0 ? Integer.MIN_VALUE : random.nextInt() >> random.nextInt(32);
            case LONG -> random.nextInt(20) == 0 ? Long.MIN_VALUE : random.nextLong() >> random.nextInt(64);
            case FLOAT -> (float) number(random);
            case DOUBLE -> number(random);
            case DATE -> random.nextInt(-50_000, 50_000) >> random.nextInt(16);
            case TIME -> random.nextLong(86_400_000_000L);
            case TIMESTAMP -> instant(random, 1_000_000);
            case TIMESTAMP_NANO -> instant(random, 1_000_000_000);
            case STRING -> text(random);
            case UUID -> new UUID(random.nextLong() >> random.nextInt(64), random.nextLong());
            case BINARY -> bytes(random, random.nextInt(24));
            case FIXED -> bytes(random, ((Types.FixedType) type).length());
            case DECIMAL -> {
                Types.DecimalType decimal = (Types.DecimalType) type;
                BigInteger digits = new BigInteger(random.nextInt(3 * decimal.precision()), random);
                yield new BigDecimal(random.nextBoolean() ? digits : digits.negate(), decimal.scale());
            }
            case VARIANT ->
                Variant.of(
                        Variants.emptyMetadata(), random.nextBoolean() ? Variants.ofNull() : Variants.of(text(random)));
            default -> point(random);
        };
    }

    private static double number(Random random) {
        return random.nextInt(4) == 0 ? ODD_NUMBERS[random.nextInt(ODD_NUMBERS.length)] : 100 * random.nextGaussian();
    }

    /** Often on, or a tick or a second from, the start of a day. */
    private static long instant(Random random, long second) {
        long day = 86_400 * second;
        long[] offsets = {0, -1, 1, second - 1, random.nextLong(day)};
        return (random.nextInt(-50_000, 50_000) >> random.nextInt(16)) * day + offsets[random.nextInt(offsets.length)];
    }

    private static String text(Random random) {
        return Stream.generate(() -> LETTERS.get(random.nextInt(LETTERS.size())))
                .limit(random.nextInt(9))
                .collect(Collectors.joining());
    }

    private static ByteBuffer bytes(Random random, int length) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) (random.nextBoolean() ? random.nextInt(-1, 1) : random.nextInt());
        }
        return ByteBuffer.wrap(bytes);
    }

    private static ByteBuffer point(Random random) {
        ByteBuffer point = ByteBuffer.allocate(21)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put((byte) 1)
                .putInt(1);
        return ByteBuffer.wrap(point.putDouble(random.nextDouble(-180, 180))
                .putDouble(random.nextDouble(-90, 90))
                .array());
    }
}
