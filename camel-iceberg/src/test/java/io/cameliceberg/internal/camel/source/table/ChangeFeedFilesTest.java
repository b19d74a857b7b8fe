package io.cameliceberg.internal.camel.source.table;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.RandomTable;
import io.cameliceberg.testing.Replies;
import io.cameliceberg.testing.Rewrites;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.DVFileWriter;
import org.apache.iceberg.deletes.Deletes;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.LocalOutputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A change feed over files and snapshots that only other engines write, and over values of every type. */
class ChangeFeedFilesTest extends LakeTest {
    private static final Schema SCHEMA = new Schema(
            NestedField.required(1, "id", Types.IntegerType.get()),
            NestedField.optional(2, "v", Types.StringType.get()));

    private Table table;

    private FeedRoute create(String format) throws Exception {
        table = lake.create("ns.t", SCHEMA, 2);
        table.updateProperties().set("write.format.default", format).commit();
        return new FeedRoute(lake).start("");
    }

    /** Of rows such as {@code 1a}. A row with no letter has null. */
    private DataFile data(String... rows) {
        return Rewrites.write(
                table,
                Stream.of(rows)
                        .<Record>map(row -> {
                            Record record = GenericRecord.create(table.schema());
                            record.set(0, row.charAt(0) - '0');
                            record.set(1, row.length() == 1 ? null : row.substring(1));
                            return record;
                        })
                        .toList());
    }

    private String format() {
        return table.properties().get("write.format.default");
    }

    /** One delete file for all these data files. */
    private DeleteFile positions(Map<DataFile, List<Integer>> positions) throws IOException {
        Map<String, List<Integer>> sorted = new TreeMap<>();
        positions.forEach((file, rows) -> sorted.put(file.location(), rows));
        PositionDeleteWriter<Record> writer = new GenericFileWriterFactory.Builder(table)
                .build()
                .newPositionDeleteWriter(Rewrites.newFile(table, format()), table.spec(), null);
        try (writer) {
            sorted.forEach((file, rows) -> rows.forEach(
                    row -> writer.write(PositionDelete.<Record>create().set(file, row))));
        }
        return writer.toDeleteFile();
    }

    private DeleteFile keys(String column, Object... values) throws IOException {
        Schema key = table.schema().select(column);
        EqualityDeleteWriter<Record> writer = new GenericFileWriterFactory.Builder(table)
                .equalityFieldIds(new int[] {key.findField(column).fieldId()})
                .equalityDeleteRowSchema(key)
                .build()
                .newEqualityDeleteWriter(Rewrites.newFile(table, format()), table.spec(), null);
        try (writer) {
            for (Object value : values) {
                Record row = GenericRecord.create(key);
                row.set(0, value);
                writer.write(row);
            }
        }
        return writer.toDeleteFile();
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "avro"})
    void deletesNoRowTwiceWhateverDeletedItFirst(String format) throws Exception {
        FeedRoute feed = create(format);
        DataFile one = data("1a", "2a", "3a", "4");
        DataFile other = data("5a", "6a", "7b", "8a");
        table.newAppend().appendFile(one).appendFile(other).commit();
        assertThat(feed.poll()).hasSize(8);

        table.newRowDelta()
                .addDeletes(positions(Map.of(one, List.of(0), other, List.of(0))))
                .commit();
        table.newRowDelta().addDeletes(keys("id", 1, 2, 9)).commit();
        table.newRowDelta().addDeletes(positions(Map.of(one, List.of(0, 1, 2)))).commit();
        table.newRowDelta()
                .addDeletes(keys("v", "b", null))
                .addDeletes(keys("id", 2, 7))
                .commit();
        table.newDelete().deleteFile(one).deleteFile(other).commit();
        table.updateSchema()
                .deleteColumn("v")
                .updateColumn("id", Types.LongType.get())
                .commit();

        assertThat(feed.poll())
                .containsExactly(
                        "DELETE 1", "DELETE 5", "DELETE 2", "DELETE 3", "DELETE 4", "DELETE 7", "DELETE 6", "DELETE 8");
    }

    /** As Flink writes a key twice in one checkpoint. */
    @Test
    void hidesARowThatIsAddedAndDeletedInOneSnapshot() throws Exception {
        FeedRoute feed = create("parquet");
        table.newAppend().appendFile(data("1a")).commit();
        feed.poll();

        DataFile added = data("1b", "1c", "2a");
        table.newRowDelta()
                .addRows(added)
                .addDeletes(keys("id", 1, 2))
                .addDeletes(positions(Map.of(added, List.of(0, 2))))
                .commit();

        assertThat(feed.poll()).containsExactly("DELETE 1 a", "INSERT 1 c");
    }

    @Test
    void insertsARowAgainWhoseDeleteIsRemoved() throws Exception {
        FeedRoute feed = create("parquet");
        DataFile file = data("1a", "2a");
        DeleteFile first = positions(Map.of(file, List.of(0)));
        table.newRowDelta().addRows(file).addDeletes(first).commit();
        assertThat(feed.poll()).containsExactly("INSERT 2 a");

        table.newRowDelta().removeDeletes(first).addDeletes(keys("id", 2)).commit();

        assertThat(feed.poll()).containsExactly("DELETE 2 a", "INSERT 1 a");
    }

    @Test
    void followsPositionDeletesIntoADeletionVector() throws Exception {
        FeedRoute feed = create("parquet");
        DataFile one = data("1a", "2a");
        DataFile other = data("3a", "4a");
        table.newRowDelta()
                .addRows(one)
                .addRows(other)
                .addDeletes(positions(Map.of(one, List.of(0), other, List.of(0))))
                .commit();
        feed.poll();

        table.updateProperties().set("format-version", "3").commit();
        lake.write("iceberg:ns.t?operation=delete&keys=id", json("{'id':2}"));

        assertThat(feed.poll()).containsExactly("DELETE 2 a");
    }

    @Test
    void failsIfTheCatalogHidesTheParent() throws Exception {
        FeedRoute feed = create("parquet");
        table.newAppend().appendFile(data("1a")).commit();
        feed.poll();
        table.newAppend().appendFile(data("2a")).commit();
        Rewrites.hideHistory(table);
        assertThat(feed.poll()).containsExactly("INSERT 2 a");

        table.newRowDelta().addDeletes(keys("id", 1)).commit();
        Rewrites.hideHistory(table);

        assertThat(feed.poll()).isEmpty();
        assertThat(feed.failures).singleElement().asString().contains("HISTORY_CHANGED", "the catalog hides it");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void deletesRowsWithTheValuesThatAReadGives(int seed) throws Exception {
        RandomTable random = new RandomTable(new Random(seed));
        table = lake.create("ns.t", random.schema, 3);
        List<Record> rows = Stream.generate(random::row).limit(60).toList();
        lake.write(CREATE, rows.stream().map(random::asMaps).toList());

        assertCarriesOverAndThenDeletesAll(() -> lake.write(
                "iceberg:ns.t?operation=overwrite",
                lake.write("iceberg:ns.t?operation=read", "").getMessage().getBody()));
    }

    /** With small pages, whose bounds differ between the columns. Odd seeds have our files, and even ones Iceberg's. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void findsScatteredRowsInTheirPages(int seed) throws Exception {
        Random numbers = new Random(seed);
        RandomTable random = new RandomTable(numbers);
        table = lake.create("ns.t", random.schema, 3);
        table.updateProperties()
                .set("write.parquet.page-size-bytes", "400")
                .set("write.parquet.page-row-limit", "300")
                .set("write.parquet.row-group-size-bytes", "100000")
                .commit();
        List<Record> rows = Stream.generate(random::row).limit(2000).toList();
        if (seed % 2 == 0) {
            DataFile file = Rewrites.write(table, rows);
            table.newAppend()
                    .appendFile(seed % 4 == 0 ? withoutPageIndexes(file) : file)
                    .commit();
        } else {
            lake.write(CREATE, rows.stream().map(random::asMaps).toList());
            table.refresh();
        }
        List<String> stored = storedRows();
        FeedRoute feed = new FeedRoute(lake).start("&startFrom=latest");
        List<Integer> deleted = numbers.ints(5, 0, 1999)
                .flatMap(position -> IntStream.of(position, position + 1))
                .distinct()
                .sorted()
                .boxed()
                .toList();

        String file = Tables.files(table).get(0).location();
        DVFileWriter vector = Deletes.writeDVs(Rewrites.newFile(table, "puffin"), location -> null);
        try (vector) {
            deleted.forEach(position -> vector.delete(file, position, table.spec(), null));
        }
        table.newRowDelta().addDeletes(vector.result().deleteFiles().get(0)).commit();

        assertThat(pollDeletes(feed))
                .containsExactlyInAnyOrderElementsOf(
                        deleted.stream().map(stored::get).toList());
    }

    /** As PyArrow writes by default. Parquet leaves the indexes out when it copies row groups. */
    private DataFile withoutPageIndexes(DataFile file) throws IOException {
        Path copy = folder.resolve("copy.parquet");
        ParquetReadOptions options =
                ParquetReadOptions.builder(new PlainParquetConfiguration()).build();
        try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(Path.of(file.location())), options);
                ParquetFileWriter writer = new ParquetFileWriter(
                        new LocalOutputFile(copy),
                        reader.getFileMetaData().getSchema(),
                        ParquetFileWriter.Mode.CREATE,
                        Integer.MAX_VALUE,
                        0,
                        null,
                        ParquetProperties.builder().build())) {
            writer.start();
            reader.appendTo(writer);
            writer.end(Map.of());
            assertThat(writer.getFooter().getBlocks().get(0).getColumns())
                    .allMatch(column -> column.getOffsetIndexReference() == null);
        }
        return DataFiles.builder(table.spec())
                .withPath(copy.toString())
                .withFileSizeInBytes(Files.size(copy))
                .withRecordCount(file.recordCount())
                .build();
    }

    @Test
    void skipsRowsThatHaveVariants() throws Exception {
        lake.write(CREATE + "&formatVersion=3&columns=id long, v variant", json("{'id':1,'v':[1]} {'id':2,'v':'x'}"));
        FeedRoute feed = new FeedRoute(lake).start("&startFrom=latest");

        lake.write("iceberg:ns.t?operation=delete&keys=id", json("{'id':2}"));

        assertThat(feed.poll()).containsExactly("DELETE 2 x");
    }

    @Test
    void deletesVariantsWithTheValuesThatAReadGives() throws Exception {
        byte[] rows = json("{'id':1,'v':{'a':[1,'x',null],'b':1.5}} {'id':2,'v':'text'} {'id':3}");
        lake.write(CREATE + "&formatVersion=3&columns=id long, v variant", rows);

        assertCarriesOverAndThenDeletesAll(() -> lake.write("iceberg:ns.t?operation=overwrite", rows));
    }

    private void assertCarriesOverAndThenDeletesAll(Runnable overwrite) throws Exception {
        List<String> stored = storedRows();
        FeedRoute feed = new FeedRoute(lake).start("&startFrom=latest");

        overwrite.run();
        assertThat(feed.poll()).isEmpty();
        lake.write("iceberg:ns.t?operation=overwrite&allowEmpty=true", List.of());

        assertThat(pollDeletes(feed)).containsExactlyInAnyOrderElementsOf(stored);
    }

    private List<String> storedRows() {
        return Replies.rows(lake.write("iceberg:ns.t?operation=read", "")).stream()
                .map(Tables::show)
                .toList();
    }

    private static List<String> pollDeletes(FeedRoute feed) {
        feed.poll();
        assertThat(feed.failures).isEmpty();
        return feed.rows().stream()
                .map(row -> Tables.show(row).replace(", _change_type=DELETE", ""))
                .toList();
    }
}
