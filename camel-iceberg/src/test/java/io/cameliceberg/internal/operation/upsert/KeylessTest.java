package io.cameliceberg.internal.operation.upsert;

import static io.cameliceberg.error.ErrorCode.INVALID_OPTION;
import static io.cameliceberg.error.ErrorCode.MISSING_VALUE;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Replies.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.OpenedFiles;
import io.cameliceberg.testing.RandomTable;
import io.cameliceberg.testing.Tables;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Debezium's events for a table that has no key. */
class KeylessTest extends LakeTest {
    private static final String OPERATION = "&operation=upsert&cdcFormat=debezium";
    private static final String MIRROR = EVOLVE + OPERATION;

    private static String insert(String row) {
        return "{'op':'c','after':{" + row + "}}";
    }

    private static String update(String before, String after) {
        return "{'op':'u','before':{" + before + "},'after':{" + after + "}}";
    }

    private static String delete(String row) {
        return "{'op':'d','before':{" + row + "}}";
    }

    /** @param columns such as {@code a int32,b string} */
    private static String typed(String columns, String event) {
        String fields = Arrays.stream(columns.split(","))
                .map(column -> "{'field':'%s','type':'%s','optional':true}".formatted((Object[]) column.split(" ")))
                .collect(Collectors.joining(","));
        return "{'schema':{'type':'struct','fields':[{'field':'after','type':'struct','fields':[" + fields
                + "]}]},'payload':" + event + "}";
    }

    private void write(String uri, String... events) {
        lake.write(uri, json(String.join("\n", events)));
    }

    private void assertIsMissing(String uri, String event) {
        assertThat(lake.refuse(uri, json(event), MISSING_VALUE)).contains("set keys", "REPLICA IDENTITY FULL");
    }

    private void assertRows(String... rows) {
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder(rows);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&formatVersion=3&partitionSpec=a", "&deleteMode=equality", "&orderField=none"})
    void eachChangeRemovesOneOfTheEqualRows(String options) {
        String uri = MIRROR + options;
        write(uri, insert("'a':1,'b':'x'"), insert("'a':1,'b':'x'"), insert("'a':1,'b':'x'"), insert("'a':1,'b':null"));
        write(uri, delete("'a':1,'b':'x'"), update("'a':1,'b':'x'", "'a':2,'b':'x'"));
        assertRows("{a=1, b=x}", "{a=2, b=x}", "{a=1}");

        write(uri, delete("'a':1,'b':null"), delete("'a':1,'b':'x'"));
        assertIsMissing(uri, delete("'a':1,'b':'x'"));
        assertRows("{a=2, b=x}");
    }

    @Test
    void changesCancelInTheirOrder() {
        write(MIRROR, insert("'a':1"), update("'a':1", "'a':2"), insert("'a':3"), delete("'a':2"));
        write(MIRROR, insert("'a':3"), delete("'a':3"));
        assertThat(lake.table("ns.t").snapshots()).hasSize(1);

        assertIsMissing(MIRROR, delete("'a':4") + insert("'a':4"));
        assertIsMissing(MIRROR, "{'op':'t'}" + delete("'a':3"));
        write(MIRROR, insert("'a':5"), "{'op':'t'}", insert("'a':3"), insert("'a':6"), delete("'a':3"));
        assertRows("{a=6}");
    }

    @Test
    void aSourceThatHasAKeyIsRefusedWhereItsEventsShowIt() {
        assertIsMissing(MIRROR, delete("'id':1"));
        assertIsMissing(MIRROR, "{'op':'u','after':{'id':1}}");
        assertThat(lake.exists("ns.t")).isFalse();
        write(MIRROR + "&columns=id long not null, v string not null", insert("'id':1,'v':'a'"));

        assertIsMissing(MIRROR, "{'op':'u','before':null,'after':{'id':1,'v':'b'}}");
        assertIsMissing(MIRROR, update("'id':1", "'id':2,'v':'a'"));
        assertIsMissing(MIRROR, update("'id':1,'v':''", "'id':1,'v':'__debezium_unavailable_value'"));
        assertIsMissing(MIRROR, delete("'id':1"));
        assertIsMissing(MIRROR, delete("'id':1,'v':''"));
        Exchange withPlainKey = lake.send(MIRROR, json(insert("'id':1,'v':'a'")), Map.of("kafka.KEY", "1"));
        assertThat(Lake.failed(withPlainKey, INVALID_OPTION)).contains("Set keys");
        assertRows("{id=1, v=a}");
    }

    @Test
    void mirrorsTablesWithAndWithoutKeysAndOneThatGetsAKey() {
        String uri = "iceberg:ns.${header.table}?schemaEvolution=true" + OPERATION;
        Map<String, Object> key = Map.of("table", "keyed", "kafka.KEY", "{\"a\":1}");
        for (int i = 0; i < 2; i++) {
            Lake.succeeded(lake.send(uri, json(insert("'a':1")), key));
            Lake.succeeded(lake.send(uri, json(insert("'a':1")), Map.of("table", "t")));
        }
        assertThat(lake.rows("ns.keyed")).containsExactly("{a=1}");
        assertRows("{a=1}", "{a=1}");

        write(MIRROR + "&keys=a", "{'op':'u','after':{'a':1,'b':2}}");
        assertRows("{a=1, b=2}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            double               | 'NaN'             | 'NaN'             | null
            double               | -0.0              | -0.0              | 0.0
            float                | 0.123456789       | 0.123456789       | 0.1234
            decimal(9,2)         | 1.5               | '1.50'            | 1.51
            string               | ''                | ''                | null
            binary               | 'AQI='            | 'AQI='            | 'AQIA'
            timestamptz          | '2025-01-01T01:00:00+01:00' | '2025-01-01T00:00:00Z' | '2025-01-01T00:00:00.000001Z'
            list<string>         | ['ab',null]       | ['ab',null]       | [null,'ab']
            list<string>         | ['a','b']         | ['a','b']         | ['ab','']
            list<int>            | []                | []                | null
            map<string,int>      | {'x':1,'y':2}     | {'y':2,'x':1}     | {'x':2,'y':1}
            struct<x int, y int> | {'x':1}           | {'y':null,'x':1}  | {'y':1}
            struct<x int>        | {}                | {'x':null}        | null
            variant              | {'x':1,'y':[2]}   | {'y':[2],'x':1}   | {'x':'1','y':[2]}
            int                  | 'rescued'         | 'rescued'         | 'also rescued'
            """)
    void comparesValuesAsTheyAreStored(String type, String value, String equal, String other) {
        String uri = CREATE + OPERATION + "&formatVersion=3&onTypeMismatch=rescue&columns=a int, v " + type;
        write(uri, insert("'a':1,'v':" + value), insert("'a':1,'v':" + value));

        assertIsMissing(uri, delete("'a':1,'v':" + other));
        write(uri, delete("'a':1,'v':" + equal), update("'a':1,'v':" + equal, "'a':2"));

        assertRows("{a=2}");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void findsTheRowsOfRandomSchemas(int seed) {
        Random random = new Random(seed);
        RandomTable source = new RandomTable(random);
        lake.create("ns.t", source.schema, 3);
        lake.create("ns.kept", source.schema, 3);
        List<Record> rows = Stream.generate(source::row).limit(60).collect(Collectors.toCollection(ArrayList::new));
        lake.write(
                MIRROR,
                rows.stream()
                        .map(row -> Map.of("op", "c", "after", source.asMaps(row)))
                        .toList());
        Collections.shuffle(rows, random);

        lake.write(
                MIRROR,
                rows.stream()
                        .skip(20)
                        .map(row -> Map.of("op", "d", "before", source.asMaps(row)))
                        .toList());

        lake.write("iceberg:ns.kept", rows.subList(0, 20));
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrderElementsOf(lake.rows("ns.kept"));
    }

    @Test
    void findsOlderRowsAfterTheSourceAddsColumnsWithDefaults() {
        write(MIRROR, insert("'a':1,'b':null"), insert("'a':2,'b':1"), insert("'a':3,'b':1"), insert("'a':4,'b':1"));
        write(MIRROR, update("'a':4,'b':1,'c':5", "'a':5,'b':1,'c':null"));
        write(MIRROR, delete("'a':3,'b':1,'c':5"), insert("'a':2,'b':1,'c':6"));
        write(MIRROR, insert("'a':9,'b':9,'c':9,'d':9"));
        lake.write("iceberg:ns.t?operation=compact", null);

        write(MIRROR, delete("'a':2,'b':1,'c':6,'d':7"));
        assertRows("{a=1}", "{a=2, b=1}", "{a=5, b=1}", "{a=9, b=9, c=9, d=9}");
        assertIsMissing(MIRROR, delete("'a':1,'b':1,'c':5,'d':7"));
        assertIsMissing(MIRROR, delete("'a':9,'b':9,'c':9,'d':null"));
        write(MIRROR, delete("'a':2,'b':1,'c':5,'d':7"));
        assertRows("{a=1}", "{a=5, b=1}", "{a=9, b=9, c=9, d=9}");
    }

    @Test
    void onlyASchemaShowsThatTheSourceHasDroppedAColumn() {
        write(MIRROR, insert("'a':1,'b':'x'"), insert("'a':2,'b':'y'"), insert("'a':3,'b':'z'"));

        assertIsMissing(MIRROR, delete("'a':1"));
        assertIsMissing(MIRROR, typed("a int64,b string", delete("'a':1")));
        write(MIRROR, typed("a int64", delete("'a':1")), typed("a int64", update("'a':2", "'a':4")));
        assertRows("{a=3, b=z}", "{a=4}");

        lake.write("iceberg:ns.t?operation=alter&exclude=b", null);
        write(MIRROR, delete("'a':3"));
        assertRows("{a=4}");
    }

    @Test
    void findsRowsAcrossChangesOfType() {
        write(MIRROR, typed("a int32", insert("'a':1")), typed("a int32", insert("'a':2")));
        write(MIRROR, typed("a int32", insert("'a':3")), typed("a int64", update("'a':1", "'a':5000000000")));
        write(MIRROR, typed("a string", update("'a':'2'", "'a':'two'")), typed("a string", delete("'a':'3'")));
        write(MIRROR, typed("a string", delete("'a':'5000000000'")));

        assertRows("{a=two}");
    }

    @Test
    void convertsChangesThatAreUnderWayDuringARetype() throws InterruptedException {
        write(MIRROR, insert("'a':1,'b':1"), insert("'a':2,'b':2"));
        String events = insert("'a':3,'b':3") + update("'a':1,'b':1", "'a':1,'b':4") + delete("'a':2,'b':2");
        CompletableFuture<Exchange> waiting = lake.start(MIRROR + "&batchPeriod=1h", json(events));
        await().until(() -> lake.component.getBufferedBytes() > 0);

        try (Lake other = lake.otherProcess()) {
            other.write("iceberg:ns.t?operation=alter&columns=b double", null);
        }
        lake.component.flush();

        Lake.succeeded(waiting.join());
        assertRows("{a=1, b=4.0}", "{a=3, b=3.0}");
    }

    @Test
    void comparesTheOldRowAsTheEndpointShapesIt() {
        String uri = MIRROR + "&exclude=secret&rename=a as id&nullValues=NA&column.from=${header.from}";
        for (String from : List.of("east", "west", "north")) {
            Lake.succeeded(lake.send(uri, json(insert("'a':1,'b':'NA','secret':1")), Map.of("from", from)));
        }

        String event = update("'a':1,'b':'NA','secret':1", "'a':2,'b':'x','secret':2");
        Lake.succeeded(lake.send(uri, json(event), Map.of("from", "west")));
        Lake.succeeded(lake.send(uri, json(delete("'a':1,'b':'NA','secret':1")), Map.of("from", "north")));
        assertRows("{id=1, from=east}", "{id=2, from=west, b=x}");

        Lake.succeeded(lake.send(uri, json(delete("'a':2,'b':'x','secret':2")), Map.of("from", "south")));
        assertRows("{id=1, from=east}");
    }

    @Test
    void aSoftDeleteMarksOneRowThatIsNotMarkedYet() {
        write(MIRROR, insert("'a':1"), insert("'a':1"));
        String uri = MIRROR + "&softDeleteField=gone";
        write(uri, insert("'a':1"), delete("'a':1"), delete("'a':1"), update("'a':1", "'a':2"));

        assertIsMissing(uri, delete("'a':1"));
        assertRows("{a=1, gone=true}", "{a=1, gone=true}", "{a=2, gone=false}");
    }

    @Test
    void aChangeThatFindsNoRowIsADeadLetterAndTheOthersLand() {
        String lost = update("'a':7", "'a':8");
        write(MIRROR + "&" + Lake.LETTERS, insert("'a':1"), lost, update("'a':1", "'a':2"), insert("'a':7"));

        assertRows("{a=2}", "{a=7}");
        assertThat(lake.letterBodies()).containsExactly(lost.replace('\'', '"'));
    }

    @Test
    void aReplayMustBeToldThatTheSourceHasNoKey() {
        String uri = CREATE + OPERATION + "&columns=a int&deadLetterTable=ns.letters";
        write(uri, insert("'a':1"), insert("'a':2,'b':2"), update("'a':2,'b':2", "'a':3,'b':3"), delete("'a':7"));

        String replay = "iceberg:ns.t?operation=replay&deadLetterTable=ns.letters&cdcFormat=debezium";
        assertThat(lake.refuse(replay, null, INVALID_OPTION)).contains("keys=none");
        assertThat(lake.refuse(replay + "&orderField=a", null, INVALID_OPTION)).contains("Set keys");
        for (int i = 0; i < 2; i++) {
            lake.write(replay + "&keys=none&schemaEvolution=true", null);
        }

        assertRows("{a=1}", "{a=3, b=3}");
        assertThat(lake.rows("ns.letters")).singleElement().asString().contains("MISSING_VALUE");
    }

    @Test
    void aReplayWithoutKeysRefusesATableThatHasSome() {
        write(MIRROR + "&keys=a&deadLetterTable=ns.letters", insert("'a':1"), insert("'a':null"));

        String replay = "iceberg:ns.t?operation=replay&deadLetterTable=ns.letters&cdcFormat=debezium&keys=none";
        assertThat(lake.refuse(replay, null, INVALID_OPTION)).contains("needs orderField");
    }

    @Test
    void knowsItsFirstColumnsAfterTheirSchemaHasExpired() {
        write(MIRROR, insert("'a':1,'b':null"), insert("'a':2,'b':2"));
        write(MIRROR, insert("'a':3,'b':3,'c':3"));
        lake.write("iceberg:ns.t?operation=expireSnapshots&maxSnapshotAge=1ms&minSnapshots=1", null);
        assertThat(lake.table("ns.t").schemas()).containsOnlyKeys(1);

        assertIsMissing(MIRROR, delete("'a':1,'b':5,'c':null"));
        write(MIRROR, delete("'a':2,'b':2,'c':5"));

        assertRows("{a=1}", "{a=3, b=3, c=3}");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void findsOlderRowsAfterTheSourceRenamesAColumn(boolean isOneBody) {
        String before = Stream.of("'ATL'", "'BHM'", "null", "null", "'ORD'", "'DTW'")
                .map(to -> typed("a string,v string,z string", insert("'a':'ABE','v':" + to + ",'z':'z'")))
                .collect(Collectors.joining());
        String renamed = "a string,w string,z string";
        String after = typed(renamed, delete("'a':'ABE','w':'ORD','z':'z'"))
                + typed(renamed, update("'a':'ABE','w':'DTW','z':'z'", "'a':'ABE','w':'XXX'"))
                + typed(renamed, delete("'a':'ABE','w':null,'z':'z'"));
        (isOneBody ? List.of(before + after) : List.of(before, after)).forEach(body -> write(MIRROR, body));

        assertThat(lake.refuse(MIRROR, json(typed(renamed, delete("'a':'ABE','w':'LAX','z':'z'"))), MISSING_VALUE))
                .contains("LAX", "renamed", "deadLetterTable");
        assertRows("{a=ABE, v=ATL, z=z}", "{a=ABE, v=BHM, z=z}", "{a=ABE, z=z}", "{a=ABE, w=XXX}");
    }

    @Test
    void aDroppedColumnIsNotTakenForARenamedOne() {
        write(MIRROR, insert("'a':0,'b':1,'c':2"), insert("'a':0,'b':2,'c':null"));

        String left = "a int64,c int64";
        write(MIRROR + "&" + Lake.LETTERS, typed(left, delete("'a':9")), typed(left, delete("'a':0,'c':2")));

        assertRows("{a=0, b=2}");
    }

    @Test
    void aNewColumnBesideADroppedOneMatchesNullOnlyInRowsThatAreAlike() {
        write(
                MIRROR,
                insert("'a':1,'v':'x'"),
                insert("'a':1,'v':'x'"),
                insert("'a':2,'v':'7'"),
                insert("'a':2,'v':'8'"));

        String changed = "a int64,w int64";
        write(MIRROR, typed(changed, delete("'a':1,'w':5")));

        assertIsMissing(MIRROR, typed(changed, delete("'a':2,'w':8")));
        assertRows("{a=1, v=x}", "{a=2, v=7}", "{a=2, v=8}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a int64,w string,n string", "a int64,n string,w string"})
    void findsOlderRowsAfterTheSourceRenamesOneColumnAndAddsAnother(String changed) {
        Stream.of("1,'v':'WA'", "1,'v':'CA'", "1,'v':'OR'", "1,'v':null", "2,'v':'WA'", "2,'v':'web'")
                .forEach(row -> write(MIRROR, insert("'a':" + row)));

        write(
                MIRROR,
                typed(changed, delete("'a':1,'w':'WA','n':'web'")),
                typed(changed, update("'a':1,'w':'CA','n':'web'", "'a':1,'w':'NV','n':'web'")),
                typed(changed, delete("'a':1,'w':null,'n':'web'")));

        // Nothing shows which of the two new columns is the renamed one.
        assertIsMissing(MIRROR, typed(changed, delete("'a':2,'w':'WA','n':'web'")));
        String updated = changed.endsWith("n string") ? "{a=1, w=NV, n=web}" : "{a=1, n=web, w=NV}";
        assertRows("{a=1, v=OR}", updated, "{a=2, v=WA}", "{a=2, v=web}");
    }

    @Test
    void twoRenamesAtOnceRemoveNoOtherRow() {
        write(MIRROR, insert("'a':0,'b':1,'c':2"), insert("'a':0,'b':2,'c':1"), insert("'a':0,'b':1"), insert("'a':0"));

        assertIsMissing(MIRROR, typed("a int64,x int64,y int64", delete("'a':0,'x':1,'y':2")));
        assertThat(lake.rows("ns.t")).hasSize(4);
    }

    @Test
    void readsAFileOnceAndOnlyIfItsBoundsHoldAnOldRow() {
        String uri = MIRROR + "&autoCompact=false&formatVersion=3&" + OpenedFiles.WATCH;
        OpenedFiles.reset();
        for (int file = 0; file < 3; file++) {
            write(uri, insert("'a':1,'b':" + file), insert("'a':2,'b':" + file), insert("'a':3,'b':" + file));
        }
        assertThat(OpenedFiles.DATA).isEmpty();

        write(uri, delete("'a':1,'b':1"));
        assertThat(OpenedFiles.DATA).hasSize(1);
        OpenedFiles.reset();
        write(uri, delete("'a':2,'b':1"));

        assertThat(OpenedFiles.DATA).isEmpty();
        assertThat(lake.rows("ns.t")).hasSize(7);
    }

    @Test
    void aBodyLargerThanTheBufferIsOneSnapshot() {
        lake.component.setMaxBufferBytes("1MiB");
        Stream<String> inserts = IntStream.range(0, 12_000).mapToObj(i -> insert("'a':" + (i % 4000)));
        Stream<String> changes = IntStream.range(0, 12_000)
                .mapToObj(i -> i < 8000 ? delete("'a':" + (i % 4000)) : update("'a':" + (i % 4000), "'a':" + i));

        write(MIRROR + "&autoCompact=false", Stream.concat(inserts, changes).toArray(String[]::new));

        assertThat(Tables.longs(lake.table("ns.t"), "a").stream().sorted()).isEqualTo(range(8000, 12_000));
        assertThat(lake.table("ns.t").snapshots()).hasSize(1);
        assertThat(lake.spillFiles()).isEmpty();
        assertThat(lake.component.getBufferedBytes()).isZero();
    }
}
