package io.cameliceberg.internal.parquet;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.SortOrderComparators;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartitionedWriteTest {
    private static final Schema SCHEMA = new Schema(
            required(1, "id", Types.LongType.get()),
            optional(2, "text", Types.StringType.get()),
            optional(3, "ratio", Types.DoubleType.get()),
            optional(4, "at", Types.StructType.of(optional(8, "time", Types.TimestampType.withZone()))),
            optional(5, "tags", Types.ListType.ofOptional(9, Types.StringType.get())),
            optional(6, "key", Types.UUIDType.get()),
            optional(7, "raw", Types.BinaryType.get()));

    @TempDir
    Path root;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void putsEachRowInItsPartitionInAStableOrderWhateverTheBudget(int seed) throws IOException {
        TableFixture table = new TableFixture(root, SCHEMA);
        table.budget = new long[] {Long.MAX_VALUE, 100_000, 0}[seed % 3];
        PartitionSpec.Builder spec = PartitionSpec.builderFor(table.schema).alwaysNull("id");
        table.spec = (seed % 2 == 0
                        ? spec.bucket("at.time", 3).truncate("text", 1)
                        : spec.bucket("key", 2).bucket("raw", 2))
                .build();
        table.order = SortOrder.builderFor(table.schema)
                .desc(Expressions.year("at.time"), NullOrder.NULLS_LAST)
                .asc("ratio", NullOrder.NULLS_LAST)
                .desc(Expressions.truncate("text", 9), NullOrder.NULLS_FIRST)
                .build();
        List<Record> rows = new RandomRows(seed).rows(table.schema, 3000);
        Map<Object, List<Record>> expected = new HashMap<>();
        PartitionKey key = new PartitionKey(table.spec, table.schema);
        for (Record row : rows) {
            key.partition(row);
            expected.computeIfAbsent(TableFixture.plainValue(key), partition -> new ArrayList<>())
                    .add(row);
        }
        expected.values()
                .forEach(partition -> partition.sort(SortOrderComparators.forSchema(table.schema, table.order)));

        List<DataFile> files = table.write(rows, 7);

        assertThat(files).hasSameSizeAs(expected.keySet()).allSatisfy(file -> {
            assertThat(table.read(file)).isEqualTo(expected.get(TableFixture.plainValue(file.partition())));
            assertThat(file.sortOrderId()).isEqualTo(1);
        });
        assertThat(table.io.mostOpen).isEqualTo(1);
        assertThat(table.filesUnder("spill")).isEmpty();
    }

    @Test
    void partitionsByTheValueOfEveryType() {
        List<Types.NestedField> fields = new ArrayList<>();
        RandomRows.PRIMITIVES.forEach(type -> fields.add(optional(fields.size() + 1, "c" + fields.size(), type)));
        TableFixture table = new TableFixture(root, new Schema(fields));
        PartitionSpec.Builder spec = PartitionSpec.builderFor(table.schema);
        fields.forEach(field -> spec.identity(field.name()));
        table.spec = spec.build();

        List<DataFile> files = table.write(new RandomRows(1).rows(table.schema, 20), 20);

        assertThat(files)
                .hasSize(20)
                .allSatisfy(file -> assertThat(TableFixture.plain(table.read(file)))
                        .containsExactly(TableFixture.plainValue(file.partition())));
    }

    @Test
    void keepsNaNTogetherAndTheZerosApart() {
        TableFixture table = new TableFixture(root, SCHEMA);
        table.spec = PartitionSpec.builderFor(table.schema).identity("ratio").build();

        List<DataFile> files = table.write(
                Stream.of(Double.NaN, 0.0, null, -0.0, Double.NaN)
                        .map(ratio -> table.row(1L, "", ratio))
                        .toList(),
                5);

        assertThat(files)
                .map(file -> file.partition().get(0, Double.class) + ": " + file.recordCount())
                .containsExactly("NaN: 2", "0.0: 1", "null: 1", "-0.0: 1");
    }

    @Test
    void keepsFilesUnderTheDataLocationWhateverThePartitionValue() throws IOException {
        TableFixture table = new TableFixture(root, SCHEMA);
        table.spec = PartitionSpec.builderFor(table.schema).identity("text").build();
        table.properties.put(
                TableProperties.WRITE_DATA_LOCATION, root.resolve("elsewhere").toString());
        List<String> values = Arrays.asList(
                "plain",
                "../../x",
                "a b/c=d%2F",
                "..",
                "null",
                null,
                "",
                "*",
                "\0",
                "x".repeat(1000),
                "東京".repeat(30),
                "Łódź");

        List<DataFile> files =
                table.write(values.stream().map(text -> table.row(1L, text)).toList(), 100);

        assertThat(files).map(file -> file.partition().get(0, String.class)).isEqualTo(values);
        assertThat(table.read(files)).map(row -> row.get(1)).isEqualTo(values);
        assertThat(table.filesUnder("elsewhere")).hasSameSizeAs(values);
        assertThat(files.get(0).location()).contains("/elsewhere/text=plain/");
    }

    @Test
    void writesNullForAVoidFieldWhoseSourceWasDropped() {
        TableFixture table = new TableFixture(root, SCHEMA);
        table.properties.put(TableProperties.FORMAT_VERSION, "1");
        table.spec = PartitionSpec.builderFor(table.schema)
                .alwaysNull("raw")
                .identity("id")
                .build();
        TableMetadata before = table.metadata();
        table.schema = TypeUtil.selectNot(table.schema, Set.of(7));
        DataFileWriter writer = new DataFileWriter(table.layout(before.updateSchema(table.schema)), table);

        table.feed(writer, List.of(table.row(5L)), 1);

        assertThat(writer.finish())
                .map(file -> TableFixture.plainValue(file.partition()))
                .containsExactly(Arrays.asList(null, 5L));
    }
}
