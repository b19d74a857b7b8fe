package io.cameliceberg.internal.format.parquet;

import io.cameliceberg.internal.schema.DeclaredColumns;
import io.cameliceberg.internal.syntax.ColumnDeclaration;
import io.cameliceberg.testing.AddedFile;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.api.Binary;

/** A random Parquet file, in random encodings, with the columns of a table that it may be sent to. */
final class RandomParquet {
    /**
     * @param stored as parquet-java prints it, with {@code %s} for the name
     * @param columns the types that take all its usual values, with its own first
     * @param narrow a type that refuses some of them
     */
    private record Leaf(String stored, List<String> columns, String narrow, Function<RandomParquet, Object> value) {
        Leaf(String stored, String columns, String narrow, Function<RandomParquet, Object> value) {
            this(stored, List.of(columns.split(" ")), narrow, value);
        }
    }

    private static final List<Leaf> LEAVES = List.of(
            new Leaf("boolean %s", "boolean", "int", file -> file.random.nextBoolean()),
            new Leaf("int32 %s", "int long decimal(12,2)", "decimal(9,0)", file -> (int) file.bits(32)),
            new Leaf("int32 %s (INTEGER(32,false))", "long decimal(30,20)", "int", file -> (int) file.bits(32)),
            new Leaf("int32 %s (INTEGER(8,false))", "int", "double", file -> file.random.nextInt(256)),
            new Leaf("int64 %s", "long decimal(38,9)", "double", file -> file.bits(64)),
            new Leaf("int64 %s (INTEGER(64,false))", "decimal(20,0)", "long", file -> file.bits(64)),
            new Leaf("float %s", "float double", "long", file -> Float.intBitsToFloat((int) file.bits(32))),
            new Leaf("double %s", "double", "float", file -> Double.longBitsToDouble(file.bits(64))),
            new Leaf("fixed_len_byte_array(2) %s (FLOAT16)", "float double", "int", file -> file.bytes(2)),
            new Leaf(
                    "int32 %s (DECIMAL(9,2))",
                    "decimal(9,2) decimal(38,9)", "decimal(7,1)", file -> (int) file.bits(29)),
            new Leaf("int64 %s (DECIMAL(18,4))", "decimal(18,4) decimal(20,6)", "decimal(18,6)", file -> file.bits(59)),
            new Leaf(
                    "fixed_len_byte_array(5) %s (DECIMAL(11,2))",
                    "decimal(11,2)", "decimal(9,2)", file -> file.decimal(36, 5)),
            new Leaf(
                    "fixed_len_byte_array(16) %s (DECIMAL(38,9))",
                    "decimal(38,9)", "decimal(18,9)", file -> file.decimal(120, 16)),
            new Leaf(
                    "binary %s (DECIMAL(25,3))",
                    "decimal(25,3) decimal(38,5)", "decimal(22,2)", file -> file.decimal(80, 0)),
            new Leaf(
                    "int32 %s (DATE)",
                    "date timestamptz", "timestamp", file -> (int) file.bits(file.isOdd() ? 32 : 20)),
            new Leaf("int32 %s (TIME(MILLIS,true))", "time", "long", file -> (int) file.timeOfDay(1000)),
            new Leaf("int64 %s (TIME(NANOS,false))", "time", "date", file -> file.timeOfDay(1_000_000_000)),
            new Leaf(
                    "int64 %s (TIMESTAMP(MILLIS,true))",
                    "timestamptz timestamp", "timestamptz_ns", file -> file.bits(file.isOdd() ? 64 : 46)),
            new Leaf(
                    "int64 %s (TIMESTAMP(MICROS,false))",
                    "timestamp timestamptz", "timestamptz_ns", file -> file.bits(file.isOdd() ? 64 : 56)),
            new Leaf("int64 %s (TIMESTAMP(NANOS,true))", "timestamptz timestamptz_ns", "date", file -> file.bits(63)),
            new Leaf("int96 %s", "timestamptz timestamp timestamptz_ns", "long", RandomParquet::int96),
            new Leaf("binary %s (STRING)", "string", "long", RandomParquet::text),
            new Leaf("binary %s (ENUM)", "string", "boolean", RandomParquet::text),
            new Leaf("binary %s", "string binary", "fixed(3)", RandomParquet::text),
            new Leaf("fixed_len_byte_array(16) %s (UUID)", "uuid", "binary", file -> file.bytes(16)),
            new Leaf("fixed_len_byte_array(16) %s", "fixed(16) binary uuid", "string", file -> file.bytes(16)));

    /** A field: how the file and the table declare it, and how to add a value of it to a group. */
    private record Field(String stored, String column, Consumer<Group> fill) {}

    final AddedFile file;

    /** As the option {@code columns}. */
    final String columns;

    private final Random random;
    private final boolean hasMisfits;
    private int names;
    private boolean hasChecksums = true;

    /** @param hasMisfits whether some values are not for their columns */
    RandomParquet(Random random, int rows, boolean hasMisfits) {
        this.random = random;
        this.hasMisfits = hasMisfits;
        List<Field> fields = fields(1 + random.nextInt(7), 0);
        this.columns = "id long, " + join(fields, Field::column, ", ");
        this.file = new AddedFile("required int64 id; " + join(fields, Field::stored, " "));
        for (long id = 0; id < rows; id++) {
            Group row = file.row().append("id", id);
            fields.forEach(field -> field.fill.accept(row));
        }
        WriterVersion version = pick(List.of(WriterVersion.values()));
        CompressionCodecName codec = pick(List.of(
                CompressionCodecName.UNCOMPRESSED,
                CompressionCodecName.SNAPPY,
                CompressionCodecName.GZIP,
                CompressionCodecName.ZSTD,
                CompressionCodecName.LZ4_RAW));
        boolean hasDictionaries = random.nextBoolean();
        boolean splitsStreams = random.nextBoolean();
        int pageRows = 1 + random.nextInt(rows);
        file.rowsPerGroup(rows / 3 + random.nextInt(rows))
                .with(writer -> writer.withWriterVersion(version)
                        .withCompressionCodec(codec)
                        .withDictionaryEncoding(hasDictionaries)
                        .withByteStreamSplitEncoding(splitsStreams)
                        .withPageWriteChecksumEnabled(hasChecksums)
                        .withMinRowCountForPageSizeCheck(1)
                        .withPageRowCountLimit(pageRows));
    }

    RandomParquet withoutChecksums() {
        hasChecksums = false;
        return this;
    }

    Schema schema() {
        return schemaOf(columns);
    }

    static Schema schemaOf(String columns) {
        Types.StructType struct = DeclaredColumns.toStruct(ColumnDeclaration.parseAll(columns));
        return new Schema(TypeUtil.assignFreshIds(struct, new AtomicInteger()::incrementAndGet)
                .asStructType()
                .fields());
    }

    private static String join(List<Field> fields, Function<Field, String> part, String separator) {
        return fields.stream().map(part).collect(Collectors.joining(separator));
    }

    private List<Field> fields(int count, int depth) {
        List<Field> fields = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            String name = "f" + names++;
            Field field = field(name, depth);
            boolean isRequired = hasMisfits && random.nextInt(12) == 0;
            fields.add(
                    new Field(field.stored, name + " " + field.column + (isRequired ? " not null" : ""), field.fill));
        }
        return fields;
    }

    private Field field(String name, int depth) {
        boolean isOptional = random.nextInt(4) > 0;
        Field value = value(name, depth);
        return new Field((isOptional ? "optional " : "required ") + value.stored, value.column, group -> {
            if (!isOptional || random.nextInt(8) > 0) {
                value.fill.accept(group);
            }
        });
    }

    private Field value(String name, int depth) {
        int shape = depth < 3 ? random.nextInt(8) : -1;
        if (shape == 0) {
            List<Field> fields = fields(1 + random.nextInt(3), depth + 1);
            return new Field(
                    "group " + name + " {" + join(fields, Field::stored, " ") + "}",
                    "struct<" + join(fields, Field::column, ", ") + ">",
                    group -> {
                        Group struct = group.addGroup(name);
                        fields.forEach(field -> field.fill.accept(struct));
                    });
        } else if (shape == 1 || shape == 2) {
            boolean hasThreeLevels = shape == 1;
            Field element = hasThreeLevels ? field("element", depth + 1) : value("array", 3);
            String repeated = hasThreeLevels ? "group list {" + element.stored + "}" : element.stored;
            return new Field(
                    "group " + name + " (LIST) { repeated " + repeated + "}", "list<" + element.column + ">", group -> {
                        Group list = group.addGroup(name);
                        for (int left = random.nextInt(4); left > 0; left--) {
                            element.fill.accept(hasThreeLevels ? list.addGroup("list") : list);
                        }
                    });
        }
        Leaf leaf = pick(LEAVES);
        String column = hasMisfits && random.nextInt(8) == 0 ? leaf.narrow : pick(leaf.columns);
        // Few different values keep a dictionary in use.
        List<Object> usual = List.of(leaf.value.apply(this), leaf.value.apply(this), leaf.value.apply(this));
        boolean repeats = random.nextInt(3) == 0;
        return new Field(
                leaf.stored.formatted(name) + ";",
                column,
                group -> AddedFile.set(group, name, repeats ? pick(usual) : leaf.value.apply(this)));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private boolean isOdd() {
        return hasMisfits && random.nextInt(40) == 0;
    }

    /** A signed number of up to so many bits, and as often a short one as a long one. */
    private long bits(int most) {
        return random.nextLong() >> (Long.SIZE - (random.nextBoolean() ? most : 1 + random.nextInt(most)));
    }

    private long timeOfDay(long perSecond) {
        return isOdd() ? 86_400 * perSecond : random.nextLong(86_400 * perSecond);
    }

    private Binary bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return Binary.fromConstantByteArray(bytes);
    }

    /** @param length zero for as short as it can be */
    private Binary decimal(int mostBits, int length) {
        BigInteger size = new BigInteger(random.nextInt(mostBits), random);
        BigInteger number = random.nextBoolean() ? size : size.negate();
        byte[] bytes = length == 0 ? number.toByteArray() : new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = number.shiftRight(Byte.SIZE * (length - 1 - i)).byteValue();
        }
        return Binary.fromConstantByteArray(bytes);
    }

    private Binary int96() {
        ByteBuffer bytes = ByteBuffer.allocate(12).order(ByteOrder.LITTLE_ENDIAN);
        bytes.putLong(timeOfDay(1_000_000_000)).putInt(2_440_588 + (int) bits(isOdd() ? 24 : 16));
        return Binary.fromConstantByteArray(bytes.array());
    }

    private Binary text() {
        return isOdd()
                ? bytes(5)
                : Binary.fromString(pick(List.of("", "007", "a long shared prefix ", "é😀\0\""))
                        + (random.nextBoolean() ? "" : bits(12)));
    }
}
