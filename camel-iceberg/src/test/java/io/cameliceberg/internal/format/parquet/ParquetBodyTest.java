package io.cameliceberg.internal.format.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.testing.AddedFile;
import io.cameliceberg.testing.FaultyFileIO;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.camel.Exchange;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.api.Test;

/** A Parquet file as the body of an exchange. {@link ParquetPropertyTest} has the values of each type. */
class ParquetBodyTest extends LakeTest {
    private static final String LETTERS = "&" + Lake.LETTERS;

    /** The name of each row is its id's last digit, but for the one row that has none. */
    private static AddedFile orders(long from, long to, long nameless) {
        AddedFile file = new AddedFile("required int64 id; optional binary name (STRING);");
        for (long id = from; id < to; id++) {
            AddedFile.set(file.row().append("id", id), "name", id == nameless ? null : "n" + (id % 10));
        }
        return file;
    }

    private byte[] orders(long from, long to) throws IOException {
        return orders(from, to, -1).bytes(folder);
    }

    private byte[] column(String stored, Object... values) throws IOException {
        AddedFile file = new AddedFile("optional " + stored + ";");
        for (Object value : values) {
            AddedFile.set(file.row(), "x", value);
        }
        return file.bytes(folder);
    }

    private static List<Long> ids(long count) {
        return LongStream.range(0, count).boxed().toList();
    }

    @Test
    void createsATableFromTheFilesSchemaEvenWhereItHasOnlyNulls() throws IOException {
        AddedFile file = new AddedFile("""
                required int32 id (INTEGER(16,false)); optional int32 ip (INTEGER(32,false));
                optional int64 big (INTEGER(64,false)); optional fixed_len_byte_array(2) half (FLOAT16);
                optional binary total (DECIMAL(9,2)); optional int32 at (TIME(MILLIS,true));
                optional int64 wall (TIMESTAMP(NANOS,false)); optional int96 old; optional binary doc (JSON);
                optional fixed_len_byte_array(16) key (UUID); optional binary raw;
                optional fixed_len_byte_array(12) span (INTERVAL); optional int32 nothing (UNKNOWN);""");
        file.row().append("id", 1);

        lake.write(CREATE, file.bytes(folder));

        assertThat(lake.schema("ns.t"))
                .isEqualTo(
                        "id int, ip long, big decimal(20,0), half float, total decimal(9,2), at time, wall timestamp,"
                                + " old timestamptz, doc string, key uuid, raw binary, span string");
        assertThat(lake.rows("ns.t")).containsExactly("{id=1}");
    }

    @Test
    void readsMapsAndEveryLayoutOfAList() throws IOException {
        AddedFile file = new AddedFile("""
                repeated int32 bare;
                optional group pairs (LIST) { repeated group pair { required int32 a; optional int32 b; } }
                optional group counts (MAP) { repeated group key_value { required int32 key; optional double value; } }""");
        Group full = file.row().append("bare", 1).append("bare", 2);
        full.addGroup("pairs").addGroup("pair").append("a", 3);
        Group counts = full.addGroup("counts");
        counts.addGroup("key_value").append("key", 7).append("value", 0.5);
        counts.addGroup("key_value").append("key", 8);
        file.row().addGroup("counts");

        lake.write(CREATE, file.bytes(folder));

        assertThat(lake.schema("ns.t"))
                .isEqualTo("bare list<int>, pairs list<struct<a int, b int>>, counts map<int,double>");
        assertThat(lake.rows("ns.t"))
                .containsExactly("{bare=[1, 2], pairs=[{a=3}], counts={7=0.5, 8=null}}", "{bare=[], counts={}}");
    }

    @Test
    void matchesColumnsByNameAndNotByFieldId() throws IOException {
        lake.write(CREATE, Lake.json("{'a':0,'b':0,'c':0}"));
        AddedFile file = new AddedFile("required int64 B = 1; required int64 a = 2;");
        file.row().append("a", 1L).append("B", 2L);
        file.row().append("a", 3L).append("B", 4L);

        lake.write(CREATE, file.bytes(folder));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{a=0, b=0, c=0}", "{a=1, b=2}", "{a=3, b=4}");
    }

    @Test
    void readsFilesStreamsAndTheEntriesOfAZip() throws IOException {
        ByteArrayOutputStream zip = new ByteArrayOutputStream();
        try (ZipOutputStream out = new ZipOutputStream(zip)) {
            for (int part = 2; part < 4; part++) {
                out.putNextEntry(new ZipEntry(part + ".parquet"));
                out.write(orders(part * 12_000L, (part + 1) * 12_000L));
            }
        }

        lake.write(CREATE, new ByteArrayInputStream(orders(0, 12_000)));
        lake.write(CREATE, orders(12_000, 24_000, -1).rowsPerGroup(5000).write(folder));
        lake.write(CREATE, zip.toByteArray());

        assertThat(lake.ids("ns.t")).isEqualTo(ids(48_000));
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void widensAndRetypesAColumnAsTheFilesSchemaSays() throws IOException {
        lake.write(EVOLVE, column("int32 x", 1));
        lake.write(EVOLVE, column("int64 x", 2L));
        assertThat(lake.schema("ns.t")).isEqualTo("x long");

        lake.write(EVOLVE, column("int64 x (DECIMAL(10,2))", 300L, 400L, 550L, 600L));

        assertThat(lake.schema("ns.t")).isEqualTo("x decimal(21,2)");
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder("{x=1.00}", "{x=2.00}", "{x=3.00}", "{x=4.00}", "{x=5.50}", "{x=6.00}");
    }

    @Test
    void refusesWhatWouldBeRoundedWrappedOrGuessed() throws IOException {
        assertRefused("int", column("int32 x (INTEGER(32,false))", 1, -1), "row 2", "4294967295");
        assertRefused("long", column("int64 x (INTEGER(64,false))", 1L, -1L), "row 2", "18446744073709551615");
        assertRefused("float", column("double x", 0.5, 0.1), "row 2", "0.1");
        assertRefused("double", column("int64 x (DECIMAL(18,1))", 1L, 123456789012345679L), "row 2");
        assertRefused("timestamptz", column("binary x (STRING)", "2026-03-01T09:00:00"), "timeZone");
    }

    @Test
    void storesALargeFloatOrDoubleAsTheIntegerThatItIs() throws IOException {
        String uri = CREATE + "&columns=x long";

        lake.write(uri, column("float x", 123456792f));
        lake.write(uri, column("double x", -0x1p62));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{x=123456792}", "{x=-4611686018427387904}");
    }

    @Test
    void takesATimeWithNoZoneAsUtcOrInTheTimeZone() throws IOException {
        lake.write(EVOLVE, column("int64 x (TIMESTAMP(MILLIS,true))", 0L));
        byte[] wallTimes = column("int64 x (TIMESTAMP(MILLIS,false))", 60_000L, 120_000L);

        lake.write(EVOLVE, wallTimes);
        lake.write(EVOLVE, column("int32 x (DATE)", 1));
        lake.write(EVOLVE + "&timeZone=America/New_York", wallTimes);

        assertThat(lake.schema("ns.t")).isEqualTo("x timestamptz");
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{x=1970-01-01T00:00Z}",
                        "{x=1970-01-01T00:01Z}",
                        "{x=1970-01-01T00:02Z}",
                        "{x=1970-01-02T00:00Z}",
                        "{x=1970-01-01T05:01Z}",
                        "{x=1970-01-01T05:02Z}");
    }

    @Test
    void spellsADeadLetterForTheColumnThatAFieldIsRenamedTo() throws IOException {
        String options = "&rename=x as name&deadLetterTable=ns.rejected";
        lake.write(CREATE + "&columns=id long not null, name string", Lake.json("{'id':1}"));

        lake.write(CREATE + options, column("binary x", "Berg"));
        lake.table("ns.t").updateSchema().makeColumnOptional("id").commit();
        lake.write("iceberg:ns.t?operation=replay" + options, null);

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1}", "{name=Berg}");
    }

    @Test
    void countsTheBytesOfCopiedRowsForTheirBatch() throws IOException {
        lake.write(CREATE, column("binary x (STRING)", "a"));
        byte[] file = column("binary x (STRING)", "b", "c".repeat(3000), "d".repeat(3000));

        lake.start(CREATE + "&batchBytes=4KiB&batchPeriod=1h", file);

        await().until(() -> lake.rows("ns.t").size() == 4);
    }

    private void assertRefused(String type, byte[] file, String... parts) {
        String uri = "iceberg:ns.of_" + type + "?autoCreate=true&columns=x " + type;
        assertThat(lake.refuse(uri, file, ErrorCode.TYPE_MISMATCH)).contains(parts);
    }

    @Test
    void cutsNanosecondsUnlessTheColumnHasThem() throws IOException {
        byte[] file = column("int64 x (TIMESTAMP(NANOS,false))", 1999L, -1L);

        lake.write(CREATE, file);
        lake.write("iceberg:ns.fine?autoCreate=true&formatVersion=3&columns=x timestamp_ns", file);

        assertThat(lake.rows("ns.t"))
                .containsExactly("{x=1970-01-01T00:00:00.000001}", "{x=1969-12-31T23:59:59.999999}");
        assertThat(lake.rows("ns.fine"))
                .containsExactly("{x=1970-01-01T00:00:00.000001999}", "{x=1969-12-31T23:59:59.999999999}");
    }

    @Test
    void namesABadRowAmongCopiedOnesAndReplaysItsLetter() throws IOException {
        lake.write(CREATE + "&columns=id long, name string not null", orders(0, 1));
        byte[] file = orders(1, 3000, 2500).bytes(folder);

        assertThat(lake.refuse(CREATE, file, ErrorCode.MISSING_VALUE)).contains("row 2500 ");
        assertThat(lake.ids("ns.t")).containsExactly(0L);

        lake.write(CREATE + "&deadLetterTable=ns.rejected", file);
        assertThat(lake.ids("ns.t")).hasSize(2999).doesNotContain(2500L);

        lake.table("ns.t").updateSchema().makeColumnOptional("name").commit();
        lake.write("iceberg:ns.t?operation=replay&deadLetterTable=ns.rejected", null);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(3000));
    }

    @Test
    void keepsTextThatIsNotUtf8OutOfAStringColumnAlsoInAReplay() throws IOException {
        Binary bad = Binary.fromConstantByteArray(new byte[] {'a', (byte) 0xFF});
        String options = "&columns=x string&deadLetterTable=ns.rejected";

        lake.write(CREATE + options, column("binary x (STRING)", "a", bad, "b"));
        lake.write(CREATE + options, column("binary x", "c", bad, "d"));
        lake.write("iceberg:ns.t?operation=replay&deadLetterTable=ns.rejected", null);

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{x=a}", "{x=b}", "{x=c}", "{x=d}");
        assertThat(Tables.records(lake.table("ns.rejected"))).hasSize(2);
    }

    @Test
    void keepsAKeyThatIsNotUtf8OutOfAStringKey() throws IOException {
        AddedFile file = new AddedFile(
                "optional group m (MAP) { repeated group key_value { required binary key; optional int32 value; } }");
        for (byte last : new byte[] {'b', (byte) 0xFF}) {
            Binary key = Binary.fromConstantByteArray(new byte[] {'a', last});
            file.row().addGroup("m").addGroup("key_value").append("key", key).append("value", 1);
        }

        assertThat(lake.refuse(
                        CREATE + "&columns=m map<string,int>" + LETTERS, file.bytes(folder), ErrorCode.TYPE_MISMATCH))
                .contains("not UTF-8", "binary keys");
        lake.write("iceberg:ns.bytes?autoCreate=true", file.bytes(folder));

        assertThat(lake.letters).isEmpty();
        assertThat(lake.rows("ns.bytes")).hasSize(2);
    }

    @Test
    void aFileThatIsRefusedWholeFailsNoOtherExchangeOfTheFirstBatch() throws Exception {
        AddedFile file = new AddedFile(
                "optional group m (MAP) { repeated group key_value { required binary key; optional int32 value; } }");
        Binary key = Binary.fromConstantByteArray(new byte[] {(byte) 0xFF});
        file.row().addGroup("m").addGroup("key_value").append("key", key).append("value", 1);
        String uri = CREATE + "&columns=m map<string,int>&batchPeriod=1h";
        CompletableFuture<Exchange> first = lake.start(uri, "{\"id\":1}");
        CompletableFuture<Exchange> refused = lake.start(uri, file.bytes(folder));
        CompletableFuture<Exchange> last = lake.start(uri, "{\"id\":2}");

        lake.component.flush();

        assertThat(refused.join().getException()).hasMessageContaining("not UTF-8");
        assertThat(first.join().getException()).isNull();
        assertThat(last.join().getException()).isNull();
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }

    @Test
    void keepsItsPagesReservedWhileALetterGoesToATable() throws IOException {
        AtomicLong reserved = new AtomicLong();
        AddedFile file = new AddedFile("required binary x (STRING);")
                .with(writer -> writer.withPageSize(16 << 20).withDictionaryEncoding(false));
        for (int i = 0; i < 60; i++) {
            file.row().append("x", "a".repeat(100_000));
        }
        file.row().append("x", Binary.fromConstantByteArray(new byte[] {(byte) 0xFF}));
        lake.write(CREATE, column("binary x (STRING)", "a"));
        FaultyFileIO.once(
                location -> location.contains(folder.toString()) && location.contains("rejected"),
                () -> reserved.set(lake.component.runtime().get().memory().used(MemoryPart.LARGE_ROWS)));

        lake.write(CREATE + FaultyFileIO.OPTION + "&deadLetterTable=ns.rejected", file.bytes(folder));

        assertThat(reserved).hasValueGreaterThan(6_000_000);
    }

    @Test
    void appliesTheOptionsThatLookAtEachRow() throws IOException {
        byte[] file = orders(0, 3);
        for (String table : List.of("null", "shaped", "added", "by_n0")) {
            lake.write("iceberg:ns." + table + "?autoCreate=true", Lake.json("{'id':9,'name':'z','other':'z'}"));
        }

        lake.write("iceberg:ns.null?nullValues=n1", file);
        lake.write("iceberg:ns.shaped?exclude=name", file);
        lake.write("iceberg:ns.added?column.other=o", file);
        lake.write("iceberg:ns.by_*?autoCreate=true&tableField=name", file);

        assertThat(lake.rows("ns.null")).contains("{id=1}", "{id=2, name=n2}");
        assertThat(lake.rows("ns.shaped")).contains("{id=1}", "{id=2}");
        assertThat(lake.rows("ns.added")).contains("{id=2, name=n2, other=o}");
        assertThat(lake.ids("ns.by_n0")).containsExactly(0L, 9L);
        assertThat(lake.ids("ns.by_n2")).containsExactly(2L);
    }

    @Test
    void upsertsAndOverwrites() throws IOException {
        lake.write(CREATE + "&operation=upsert&keys=id", orders(0, 50));
        lake.write(CREATE + "&operation=upsert&keys=id", orders(40, 60));
        assertThat(lake.ids("ns.t")).isEqualTo(ids(60));

        String some = CREATE + "&operation=overwrite&filter=id < 30";
        assertThat(lake.refuse(some, orders(0, 40), ErrorCode.INVALID_ROW)).contains("row 31 ", "filter");

        lake.write(CREATE + "&operation=overwrite", orders(0, 20));
        assertThat(lake.ids("ns.t")).isEqualTo(ids(20));
    }

    @Test
    void landsAFileOnceByItsKeyOrItsMark() throws IOException {
        lake.write(CREATE, orders(0, 1));
        for (int time = 0; time < 2; time++) {
            lake.write(CREATE + "&idempotencyKey=k", orders(1, 100));
        }
        assertThat(lake.ids("ns.t")).isEqualTo(ids(100));

        Path file = Inbox.drop(folder.resolve("inbox/a.parquet"), orders(100, 200));
        lake.routes(routes -> routes.from(
                        "file:" + file.getParent() + "?initialDelay=0&delay=20&noop=true&idempotent=false")
                .to(CREATE)
                .filter(routes.header(IcebergConstants.DUPLICATE))
                .to("direct:letters"));

        await().until(() -> !lake.letters.isEmpty());
        assertThat(lake.ids("ns.t")).isEqualTo(ids(200));
    }

    @Test
    void holdsRowsToTheLimits() throws IOException {
        byte[] file = column("binary x (STRING)", "a", "b", "c".repeat(3000), "d");
        lake.write(CREATE, column("binary x (STRING)", "z"));

        assertThat(lake.refuse(CREATE + "&maxRowBytes=2000", file, ErrorCode.LIMIT_EXCEEDED))
                .contains("row 3 ", "maxRowBytes");

        lake.write(CREATE + "&maxRowBytes=2000" + LETTERS, file);
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{x=z}", "{x=a}", "{x=b}", "{x=d}");
        assertThat(lake.letterBodies()).singleElement().asString().contains("c".repeat(3000));

        AddedFile deep = new AddedFile("optional group a { repeated int32 b; }");
        deep.row();
        assertThat(lake.refuse(EVOLVE + "&maxDepth=2", deep.bytes(folder), ErrorCode.LIMIT_EXCEEDED))
                .contains("maxDepth");
        lake.write(EVOLVE + "&maxDepth=3", deep.bytes(folder));
    }

    @Test
    void leavesExcludedColumnsOutOfDeadLetters() throws IOException {
        lake.write(CREATE + "&columns=id boolean&exclude=name" + LETTERS, orders(7, 8));

        assertThat(lake.letterBodies()).singleElement().asString().contains("7").doesNotContain("name");
    }
}
