package io.cameliceberg.internal.parquet;

import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.column.RowBlock;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Type;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FieldTransformTest {
    static Stream<Object[]> transformsAndTypes() {
        return Stream.of("identity", "bucket[7]", "truncate[3]", "truncate[1000]", "year", "month", "day", "hour")
                .map(Transforms::fromString)
                .flatMap(transform -> RandomRows.PRIMITIVES.stream()
                        .filter(transform::canTransform)
                        .map(type -> new Object[] {transform, type}));
    }

    @ParameterizedTest
    @MethodSource("transformsAndTypes")
    void keysCompareAsIcebergsResultsDo(Transform<Object, Object> transform, Type type) {
        Schema schema = new Schema(required(1, "source", type));
        Random random = new Random(1);
        List<Record> rows = Stream.generate(
                        () -> GenericRecord.create(schema).copy("source", RandomRows.leaf(type, random)))
                .limit(500)
                .toList();
        RowBlock block = Shredder.fill(RowBlock.of(schema), schema, rows);
        Function<Object, Object> iceberg = specified(transform, type);
        List<Object> results =
                rows.stream().map(row -> iceberg.apply(row.get(0))).toList();
        Comparator<Object> order = order(transform.getResultType(type));

        FieldTransform bound = FieldTransform.of(
                transform,
                1,
                schema,
                block,
                new ParquetSettings("t", Map.of(), new WriteOptions(null, null, Path.of("unused"))));
        TransformKeys keys = bound.keys(block);

        assertThat(IntStream.range(0, rows.size()).mapToObj(row -> bound.apply(block, row)))
                .isEqualTo(results);
        List<Integer> sorted = IntStream.range(0, rows.size())
                .boxed()
                .sorted(Comparator.comparing(results::get, order))
                .toList();
        for (int i = 1; i < sorted.size(); i++) {
            int left = sorted.get(i - 1);
            int right = sorted.get(i);
            assertThat(Integer.signum(keys.compare(left, keys, right)))
                    .as("%s and %s", rows.get(left), rows.get(right))
                    .isEqualTo(Integer.signum(order.compare(results.get(left), results.get(right))));
        }
    }

    /** Iceberg's Java is right about the period of a whole second, but before 1970 not about every part of one. */
    private static Function<Object, Object> specified(Transform<Object, Object> transform, Type type) {
        Function<Object, Object> iceberg = transform.bind(type);
        if (!type.toString().startsWith("timestamp") || !transform.toString().matches("year|month|day|hour")) {
            return iceberg;
        }
        long second = type.typeId() == Type.TypeID.TIMESTAMP ? 1_000_000 : 1_000_000_000;
        return time -> iceberg.apply((Long) time - Math.floorMod((Long) time, second));
    }

    /** The specification's order. Java's own for a UUID is signed, and so is not. */
    static Comparator<Object> order(Type type) {
        return type.typeId() == Type.TypeID.UUID
                ? Comparator.comparing(Object::toString)
                : Comparators.forType(type.asPrimitiveType());
    }
}
