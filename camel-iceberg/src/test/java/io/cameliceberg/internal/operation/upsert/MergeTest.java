package io.cameliceberg.internal.operation.upsert;

import static io.cameliceberg.testing.Lake.failed;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.AddedFile;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Replies;
import io.cameliceberg.testing.Tables;
import io.cameliceberg.testing.Warnings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.camel.Exchange;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MergeTest extends LakeTest {
    private static final String MERGE = EVOLVE + "&operation=merge&keys=id";
    private static final String REQUIRED = MERGE + "&columns=id long, r string not null, v long";
    private static final String HELD = "&batchPeriod=1h";

    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Patch(long id, String a, String d) {}

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    private void write(String uri, String rows) {
        lake.write(uri, json(rows));
    }

    private void assertRows(String... rows) {
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder(rows);
    }

    @Test
    void keepsAbsentFieldsAlsoInStructsAndReplacesListsAndMapsWhole() {
        String uri = MERGE + "&columns=id long, m map<string,struct<x long, y long>>";
        write(
                uri,
                "{'id':1,'a':'x','b':'y','o':{'p':1,'q':2,'i':{'s':1,'t':2}},'l':[{'x':1,'y':2}],'m':{'k':{'x':1,'y':2}}}");

        write(uri, "{'id':1,'A':null,'o':{'Q':3,'i':{'t':null}}} {'id':2,'b':'new'} {'id':2,'a':'too'}");
        assertRows("{id=1, m={k={x=1, y=2}}, b=y, o={p=1, q=3, i={s=1}}, l=[{x=1, y=2}]}", "{id=2, a=too, b=new}");

        write(uri, "{'id':1,'o':{},'l':[{'y':5}],'m':{'k':{'y':6},'j':{}}} {'id':2,'o':{'i':{'t':7}}}");
        assertRows(
                "{id=1, m={k={y=6}, j={}}, b=y, o={p=1, q=3, i={s=1}}, l=[{y=5}]}",
                "{id=2, a=too, b=new, o={i={t=7}}}");

        write(uri, "{'id':1,'o':null,'l':[],'m':{}} {'id':1,'o':{'q':8},'c':true}");
        assertRows("{id=1, m={}, b=y, o={q=8}, l=[], c=true}", "{id=2, a=too, b=new, o={i={t=7}}}");
    }

    @Test
    void followsTheOrderOfDeletesAndOfUpsertsFromAnotherEndpoint() throws InterruptedException {
        String merge = MERGE + "&partitionSpec=p&cdcField=op";
        write(merge, "{'op':'c','id':1,'p':'a','x':1} {'op':'c','id':2,'p':'a','x':2} {'op':'c','id':3,'p':'a','x':3}");

        List<CompletableFuture<Exchange>> batch = List.of(
                lake.start(merge + HELD, json("{'op':'d','id':1} {'op':'u','id':1,'p':'b'} {'op':'u','id':2,'p':'c'}")),
                lake.start(MERGE.replace("merge", "upsert") + HELD, json("{'id':2,'p':'d'}")),
                lake.start(merge + HELD, json("{'op':'u','id':2} {'op':'u','id':3,'x':4}")));
        lake.component.flush();

        batch.forEach(each -> succeeded(each.join()));
        assertRows("{op=u, id=1, p=b}", "{op=u, id=2, p=d}", "{op=u, id=3, p=a, x=4}");
        assertThat(Replies.ids(lake.send("iceberg:ns.t?operation=read&filter=p = 'a'", null)))
                .containsExactly(3L);
    }

    @Test
    void keepsARequiredValueOfEveryType() {
        String required = "a boolean; b date; c string; d uuid; e fixed(2); f decimal(30,2); g variant; h list<long>;"
                + " i map<string,long>; j struct<a long not null, b uuid>;";
        String uri = MERGE + "&formatVersion=3&columns=id long, " + required.replace(";", " not null,") + " v long";
        write(
                uri,
                "{'id':1,'a':true,'b':'2026-01-02','c':'x','d':'00000000-0000-0000-0000-000000000001','e':'AQI=',"
                        + "'f':1.5,'g':{'a':1},'h':[1],'i':{'a':1},'j':{'a':1},'v':1}");
        String before = lake.rows("ns.t").get(0);

        write(uri, "{'id':1,'v':2}");

        assertRows(before.replace("v=1", "v=2"));
    }

    @Test
    void startsFromTheNewestOfSeveralRowsWithItsKey() {
        write(EVOLVE, "{'id':1,'n':1,'a':'old'} {'id':2,'n':2,'a':'new'} {'id':3,'n':1,'a':'old'} {'id':3,'a':'new'}");
        write(EVOLVE, "{'id':1,'n':1,'a':'old'} {'id':2,'n':1,'a':'old'}");
        write(EVOLVE, "{'id':1,'n':1,'a':'new'}");

        write(MERGE, "{'id':1,'n':5} {'id':3,'n':5}");
        write(MERGE + "&orderField=n", "{'id':2,'n':5}");

        assertRows("{id=1, n=5, a=new}", "{id=2, n=5, a=new}", "{id=3, n=5, a=new}");
    }

    @Test
    void failsOnlyTheExchangeWhoseNewKeyLacksARequiredValue() throws InterruptedException {
        write(REQUIRED, "{'id':1,'r':'kept'}");
        assertThat(lake.refuse(REQUIRED, json("{'id':1,'r':null}"), ErrorCode.MISSING_VALUE))
                .contains("r is required");
        write(REQUIRED, "{'id':1,'added':true}");

        CompletableFuture<Exchange> bad = lake.start(REQUIRED + HELD, json("{'id':1,'v':1} {'id':2,'v':2}"));
        CompletableFuture<Exchange> good = lake.start(REQUIRED + HELD, json("{'id':3,'v':3} {'id':3,'r':'late'}"));
        lake.component.flush();

        assertThat(failed(bad.join(), ErrorCode.MISSING_VALUE)).contains("row 2", "r is required");
        succeeded(good.join());
        assertRows("{id=1, r=kept, added=true}", "{id=3, r=late, v=3}");
    }

    @Test
    void needsTheRequiredFieldsOfAStructThatIsStoredAsNull() {
        String uri = MERGE + "&columns=id long, o struct<r long not null, v long>&" + Lake.LETTERS;
        write(uri, "{'id':1} {'id':2,'o':{'r':2}}");

        write(uri, "{'id':1,'o':{'v':1}} {'id':2,'o':{'v':2}}");

        assertRows("{id=1}", "{id=2, o={r=2, v=2}}");
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_FIELD)).containsExactly("o.r");
    }

    @Test
    void losesNoOtherRowOfABatchThatNobodyWaitsFor() throws InterruptedException {
        write(REQUIRED, "{'id':1,'r':'kept'}");
        try (Warnings log = new Warnings()) {
            write(REQUIRED + HELD + "&waitForCommit=false", "{'id':2,'v':2}");
            write(REQUIRED + HELD + "&waitForCommit=false", "{'id':1,'v':1}");
            lake.component.flush();

            await().untilAsserted(() -> assertRows("{id=1, r=kept, v=1}"));
            assertThat(log.containing("1 rows for ns.t are lost")).hasSize(1);
        }
    }

    @Test
    void givesADefaultOnlyToANewKey() {
        Types.NestedField.Builder column = Types.NestedField.builder().ofType(Types.LongType.get());
        lake.create(
                "ns.t",
                new Schema(
                        Types.NestedField.required(1, "id", Types.LongType.get()),
                        column.withId(2)
                                .withName("a")
                                .asOptional()
                                .withWriteDefault(Literal.of(7L))
                                .build(),
                        column.withId(3)
                                .withName("b")
                                .asRequired()
                                .withWriteDefault(Literal.of(8L))
                                .build()),
                3);
        write(MERGE, "{'id':1,'a':null,'b':1}");

        write(MERGE, "{'id':1} {'id':2} {'id':3,'a':3} {'id':3}");

        assertRows("{id=1, b=1}", "{id=2, a=7, b=8}", "{id=3, a=3, b=8}");
    }

    @Test
    void ignoresAnOlderChangeAndRevivesASoftDeletedRow() {
        String uri = MERGE + "&orderField=n&softDeleteField=gone&column.via=${header.via}";
        lake.send(uri, json("{'id':1,'n':5,'a':'x','b':'y'}"), Map.of("via", "one"));
        write(uri.replace("merge", "delete"), "{'id':1,'n':6}");

        lake.send(uri, json("{'id':1,'n':4,'a':'old'} {'id':1,'n':7,'b':'new'}"), Map.of("via", "two"));

        assertRows("{id=1, n=7, a=x, b=new, via=two, gone=false}");
        assertThat(lake.refuse(uri, json("{'id':1,'a':'z'}"), ErrorCode.MISSING_VALUE))
                .contains("orderField");
    }

    @Test
    void keepsColumnsThatDebeziumsEventsDoNotHave() {
        String mirror = MERGE + "&cdcFormat=debezium";
        write(mirror, "{'op':'c','after':{'id':1,'v':1,'doc':'long'}} {'op':'c','after':{'id':2,'v':1,'doc':'b'}}");
        write(MERGE, "{'id':1,'note':'one'} {'id':2,'note':'two'}");

        write(
                mirror,
                "{'op':'u','after':{'id':1,'v':2,'doc':'__debezium_unavailable_value'}}"
                        + "{'op':'u','before':{'id':2},'after':{'id':3,'v':3,'doc':null}}");
        assertRows("{id=1, v=2, doc=long, note=one}", "{id=3, v=3, note=two}");

        write(mirror, "{'op':'t'} {'op':'c','after':{'id':1,'v':4}}");
        assertRows("{id=1, v=4}");
    }

    @Test
    void keepsEachRescuedValueUntilAChangeHasItsField() {
        String uri = CREATE + "&operation=merge&keys=id&unknownFields=rescue&onTypeMismatch=rescue"
                + "&columns=id long, n long, o struct<p long, q long>, l list<long>, _rescued string";
        write(uri, "{'id':1}");
        write(uri, "{'id':1,'n':'a','o':{'p':'b','q':'c'},'l':['d'],'x':1,'y':2}");

        write(uri, "{'id':1,'o':{'p':1},'x':3}");
        assertRows("{id=1, o={p=1}, l=[null], _rescued={'x':3,'n':'a','o.q':'c','l[0]':'d','y':2}}".replace('\'', '"'));

        write(uri, "{'id':1,'n':1,'o':null,'l':[],'y':null}");
        assertRows("{id=1, n=1, l=[], _rescued={\"x\":3}}");

        write(uri, "{'id':1,'x':null}");
        assertRows("{id=1, n=1, l=[]}");
    }

    @Test
    void takesFewerColumnsFromEveryKindOfBody() throws IOException {
        write(MERGE, "{'id':1,'a':'a','b':'b','c':'c','d':'d','e':'e','o':{'p':1,'q':2}}");
        AddedFile parquet = new AddedFile("required int64 id; optional binary e (STRING);");
        parquet.row().append("id", 1L);

        lake.write(MERGE + "&format=csv", "id,B,o\n1,csv,\"{\"\"q\"\":3}\"\n");
        lake.write(MERGE + "&rename=key as id, see as c&exclude=b", Map.of("key", 1, "see", "map", "b", "no"));
        lake.write(MERGE, new Patch(1, null, "pojo"));
        lake.write(MERGE, parquet.bytes(folder));
        assertRows("{id=1, a=a, b=csv, c=map, d=pojo, o={p=1, q=3}}");

        org.apache.avro.Schema avro = SchemaBuilder.record("r")
                .fields()
                .requiredLong("id")
                .optionalString("a")
                .endRecord();
        lake.write(MERGE, new GenericRecordBuilder(avro).set("id", 1L).build());
        lake.write(MERGE + "&format=csv", "id,c\n1,\n");
        assertRows("{id=1, b=csv, d=pojo, o={p=1, q=3}}");
    }

    @Test
    void cutsNoDigitOfAValueThatAnotherEngineStored() {
        write(MERGE + "&columns=id long, at timestamptz, v long", "{'id':1}");
        AddedFile file = new AddedFile("required int64 id; optional int64 at (TIMESTAMP(NANOS,true));");
        file.row().append("id", 2L).append("at", 1L);
        file.row().append("id", 3L).append("at", 1000L);
        file.addTo(lake.table("ns.t"));

        lake.refuse(MERGE, json("{'id':2,'v':1}"), ErrorCode.UNREADABLE_FILE);
        lake.refuse(
                MERGE.replace("merge", "delete") + "&softDeleteField=gone",
                json("{'id':2}"),
                ErrorCode.UNREADABLE_FILE);
        write(MERGE, "{'id':3,'v':1}");

        assertThat(lake.rows("ns.t")).hasSize(3).contains("{id=3, at=1970-01-01T00:00:00.000001Z, v=1}");
    }

    @Test
    void followsColumnsThatAreRetypedRenamedOrAddedWhileRowsAreUnderWay() throws InterruptedException {
        write(REQUIRED, "{'id':1,'r':'5','v':1,'o':{'p':1,'q':2}} {'id':2,'r':'6','v':2,'o':{'p':1,'q':2}}");
        String uri = MERGE + HELD;
        CompletableFuture<Exchange> held = lake.start(
                uri, json("{'id':1,'o':{'q':3},'w':null,'u':null} {'id':2,'r':'7','v':4,'o':{'p':5,'q':6}}"));

        try (Lake other = lake.otherProcess()) {
            other.write("iceberg:ns.t?operation=alter&columns=r long, v double, o struct<p string, q string>", "");
            other.write("iceberg:ns.t?operation=alter&rename=v as u", "");
            other.write(MERGE, json("{'id':1,'w':1,'u':1.5} {'id':2,'w':2,'o':{'z':3}}"));
        }
        lake.component.flush();

        succeeded(held.join());
        assertRows("{id=1, r=5, o={p=1, q=3}}", "{id=2, r=7, u=4.0, o={p=5, q=6, z=3}, w=2}");
    }

    @Test
    void mergesAgainAfterAnotherWriterAndACompactionHaveComeFirst() throws InterruptedException {
        write(MERGE, "{'id':1,'a':1,'b':1}");
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        CompletableFuture<Exchange> held = lake.start(MERGE, json("{'id':1,'a':2} {'id':2,'a':2}"));
        gate.awaitArrivals(1);

        try (Lake other = lake.otherProcess()) {
            other.write(MERGE, json("{'id':1,'b':3} {'id':2,'b':3}"));
            other.write("iceberg:ns.t?operation=compact", null);
        }
        gate.release();

        succeeded(held.join());
        assertRows("{id=1, a=2, b=3}", "{id=2, a=2, b=3}");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void mergesABodyLargerThanTheBufferAndKeepsItsDeadLetters(boolean isCsv) {
        lake.component.setMaxBufferBytes("1MiB");
        // Enough to spill. A row of CSV takes less of the buffer.
        int keys = isCsv ? 10_000 : 4_000;
        write(REQUIRED, lines(keys, id -> "{'id':" + id + ",'r':'r" + id + "'}"));
        // Each key comes twice, far apart, and two rows have new keys.
        String body = isCsv
                ? "id,v\n-1,0\n" + lines(2 * keys, n -> (n % keys) + "," + n) + "\n-2,0\n"
                : "{'id':-1,'v':0}"
                        + lines(2 * keys, n -> "{'id':" + (n % keys) + (n < keys ? ",'x':null}" : ",'v':" + n + "}"))
                        + "{'id':-2,'v':0}";

        lake.write(
                REQUIRED + "&" + Lake.LETTERS + (isCsv ? "&format=csv" : ""),
                new ByteArrayInputStream(body.replace('\'', '"').getBytes(StandardCharsets.UTF_8)));

        List<Record> rows = Tables.records(lake.table("ns.t"));
        assertThat(rows)
                .hasSize(keys)
                .allMatch(
                        row -> row.get(1).equals("r" + row.get(0)) && row.get(2).equals((Long) row.get(0) + keys));
        assertThat(lake.letterBodies().stream().map(String::strip))
                .containsExactlyElementsOf(
                        isCsv
                                ? List.of("id,v\n-1,0", "id,v\n-2,0")
                                : List.of("{\"id\":-1,\"v\":0}", "{\"id\":-2,\"v\":0}"));
        assertThat(lake.spillFiles()).isEmpty();
    }

    private static String lines(int count, IntFunction<String> line) {
        return IntStream.range(0, count).mapToObj(line).collect(Collectors.joining("\n"));
    }

    @Test
    void replaysTheLetterOfAMergeAsAMergeAndThatOfAnUpsertAsAnUpsert() {
        String uri = CREATE + "&keys=id&orderField=n&deadLetterTable=ns.bad&operation=";
        write(uri + "merge", "{'id':1,'n':1,'a':'x'} {'id':2,'n':1,'a':'y'}");
        write(uri + "merge", "{'id':1,'n':2,'b':1}");
        write(uri + "upsert", "{'id':2,'n':2,'b':2}");

        lake.write(uri + "replay&schemaEvolution=true", "");

        assertRows("{id=1, n=2, a=x, b=1}", "{id=2, n=2, b=2}");
        assertThat(lake.rows("ns.bad")).isEmpty();
    }

    @Test
    void refusesEqualityDeletesAtTheStart() {
        assertThatThrownBy(() -> lake.routes(routes -> routes.from("direct:in").to(MERGE + "&deleteMode=equality")))
                .rootCause()
                .hasMessageContainingAll("INVALID_OPTION", "operation=merge needs the stored row");
    }
}
