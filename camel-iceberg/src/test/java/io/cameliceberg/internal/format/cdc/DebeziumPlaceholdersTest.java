package io.cameliceberg.internal.format.cdc;

import static io.cameliceberg.error.ErrorCode.MISSING_VALUE;
import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.ByteArrayInputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.Exchange;
import org.apache.camel.spi.Synchronization;
import org.apache.camel.support.SynchronizationAdapter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Updates from which PostgreSQL has left out a large value. */
class DebeziumPlaceholdersTest extends LakeTest {
    private static final String MIRROR = EVOLVE + "&operation=upsert&cdcFormat=debezium&keys=id";
    private static final String SAME = "'__debezium_unavailable_value'";

    private static String put(char op, int id, String fields) {
        return "{'op':'" + op + "','after':{'id':" + id + "," + fields + "}}";
    }

    private static String at(int lsn, String event) {
        return "{'source':{'table':'t','lsn':" + lsn + "}," + event.substring(1);
    }

    private static String delete(int id) {
        return "{'op':'d','before':{'id':" + id + ",'doc':''}}";
    }

    private void write(String... events) {
        lake.write(MIRROR, json(String.join("\n", events)));
    }

    private String refuse(String... events) {
        return lake.refuse(MIRROR, json(String.join("\n", events)), MISSING_VALUE);
    }

    private void assertRows(String... rows) {
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder(rows);
    }

    @Test
    void refusesAPlaceholderUnderARenamedColumn() {
        write(put('c', 1, "'doc':'long'"));

        assertThat(refuse(put('u', 1, "'text':" + SAME))).contains("text", "REPLICA IDENTITY FULL");
        write(put('c', 2, "'text':'short'"));
        assertThat(refuse(put('u', 1, "'text':" + SAME))).contains("row 1", "text");

        assertRows("{id=1, doc=long}", "{id=2, text=short}");
    }

    @Test
    void refusesTheWholeExchangeForAPlaceholderWithNoStoredRow() {
        refuse(put('u', 1, "'doc':" + SAME));
        assertThat(lake.exists("ns.t")).isFalse();
        write(put('c', 1, "'doc':'long'"));

        assertThat(refuse(put('c', 3, "'doc':'good'"), put('u', 2, "'doc':" + SAME)))
                .contains("row 2");
        refuse(delete(1), put('u', 1, "'doc':" + SAME));

        assertRows("{id=1, doc=long}");
    }

    @Test
    void failsNoOtherExchangeOfTheCommitAndStoresNoKeyForItsOwn() {
        String uri = MIRROR + "&batchCount=3&batchPeriod=1h";
        write(put('c', 1, "'doc':'long'"));

        CompletableFuture<Exchange> first = lake.start(uri, json(put('u', 1, "'n':1,'doc':" + SAME)));
        CompletableFuture<Exchange> bad = lake.start(uri, json(put('u', 2, "'n':2,'doc':" + SAME)));
        CompletableFuture<Exchange> last = lake.start(uri, json(put('c', 3, "'n':3")));

        Lake.succeeded(first.join());
        Lake.failed(bad.join(), MISSING_VALUE);
        Lake.succeeded(last.join());
        assertRows("{id=1, doc=long, n=1}", "{id=3, n=3}");

        String keyed = MIRROR + "&idempotencyKey=${header.key}";
        byte[] update = json(put('u', 2, "'n':2,'doc':" + SAME));
        Lake.failed(lake.send(keyed, update, Map.of("key", "k")), MISSING_VALUE);
        write(put('c', 2, "'doc':'now'"));
        Lake.succeeded(lake.send(keyed, update, Map.of("key", "k")));
        assertThat(lake.rows("ns.t")).contains("{id=2, doc=now, n=2}");
    }

    @Test
    void sendsSuchAnEventToTheDeadLetters() {
        write(put('c', 1, "'doc':'long'"));
        String bad = put('u', 2, "'doc':" + SAME);

        Exchange done = lake.write(MIRROR + "&" + Lake.LETTERS, json(bad + "\n" + put('c', 3, "'doc':'good'")));

        assertRows("{id=1, doc=long}", "{id=3, doc=good}");
        assertThat(lake.letterBodies()).containsExactly(bad.replace('\'', '"'));
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_FIELD)).containsExactly("doc");
        assertThat(done.getMessage().getHeaders())
                .containsEntry(IcebergConstants.ROW_COUNT, 1L)
                .containsEntry(IcebergConstants.REJECTED_COUNT, 1L);
    }

    @Test
    void sendsItToTheDeadLetterTableWhenTheExchangeHasLongEnded() {
        write(put('c', 1, "'doc':'long'"));
        String uri = MIRROR + "&deadLetterTable=ns.bad&waitForCommit=false&writeTimeout=2s&batchPeriod=2500ms";

        lake.write(uri, json(put('u', 2, "'doc':" + SAME) + put('c', 3, "'doc':'good'")));

        await().untilAsserted(() -> assertRows("{id=1, doc=long}", "{id=3, doc=good}"));
        assertThat(lake.rows("ns.bad")).singleElement().asString().contains("MISSING_VALUE");
    }

    @Test
    void tellsTheSourceOfAnExchangeThatDoesNotWait() {
        write(put('c', 1, "'doc':'long'"));
        CompletableFuture<Exception> failure = new CompletableFuture<>();
        Synchronization source = new SynchronizationAdapter() {
            @Override
            public void onDone(Exchange exchange) {
                failure.complete(exchange.getException());
            }
        };
        lake.routes(routes -> routes.from("direct:in")
                .process(exchange -> exchange.getExchangeExtension().addOnCompletion(source))
                .to(MIRROR + "&waitForCommit=false&batchPeriod=50ms"));

        lake.send("direct:in", json(put('u', 2, "'doc':" + SAME)));

        assertThat(failure.join()).hasMessageStartingWith("MISSING_VALUE");
    }

    @Test
    void passesOverAPlaceholderInAFieldThatIsIgnored() {
        write(put('c', 1, "'n':1"));

        lake.write(
                "iceberg:ns.t?operation=upsert&cdcFormat=debezium&unknownFields=ignore",
                json(put('u', 1, "'n':2,'doc':" + SAME)));

        assertRows("{id=1, n=2}");
    }

    @Test
    void takesTheValueFromBeforeWhereNoneIsStored() {
        write("{'op':'u','before':{'id':1,'doc':'long'},'after':{'id':1,'doc':" + SAME + "}}");

        assertRows("{id=1, doc=long}");
        refuse("{'op':'u','before':{'id':2,'doc':''},'after':{'id':2,'doc':" + SAME + "}}");
    }

    /** Each bar is a commit. The change of the key is the last two events. */
    @ParameterizedTest
    @ValueSource(strings = {"iudc", "i|udc", "iu|dc", "iu|d|c", "i|ud|c", "iud|c"})
    void takesTheValueFromTheRowUnderTheOldKey(String commits) {
        Map<Character, String> events = Map.of(
                'i', at(10, put('c', 1, "'doc':'first','n':1")),
                'u', at(20, put('u', 1, "'doc':'second','n':2")),
                'd', at(30, delete(1)),
                'c', at(30, put('c', 2, "'n':3,'doc':" + SAME)));

        for (String commit : commits.split("\\|")) {
            write(commit.chars().mapToObj(name -> events.get((char) name)).toArray(String[]::new));
        }

        assertRows("{id=2, doc=second, n=3}");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void findsTheOldRowAfterACompaction(int version) {
        String uri = MIRROR + "&formatVersion=" + version + "&partitionSpec=n";
        lake.write(uri, json(put('c', 1, "'doc':'long','n':1") + put('c', 5, "'n':1")));
        lake.write(uri, json(put('c', 6, "'n':1")));
        lake.write(uri, json(at(30, delete(1))));
        lake.write("iceberg:ns.t?operation=compact", null);
        assertThat(lake.table("ns.t").currentSnapshot().operation()).isEqualTo("replace");

        lake.write(uri, json(at(30, put('c', 2, "'n':2,'doc':" + SAME))));

        assertRows("{id=2, doc=long, n=2}", "{id=5, n=1}", "{id=6, n=1}");
    }

    @Test
    void followsKeyChangesThroughABodyThatOutgrowsTheBuffer() {
        lake.component.setMaxBufferBytes("256KiB");
        int moves = 6000;
        String bad = put('u', -1, "'doc':" + SAME);
        StringBuilder body = new StringBuilder(put('c', 0, "'doc':'long'")).append(bad);
        for (int id = 0; id < moves; id++) {
            body.append(at(id, delete(id))).append(at(id, put('c', id + 1, "'doc':" + SAME)));
        }

        lake.write(MIRROR + "&" + Lake.LETTERS, new ByteArrayInputStream(json(body.toString())));

        assertRows("{id=" + moves + ", doc=long}");
        assertThat(lake.letterBodies()).containsExactly(bad.replace('\'', '"'));
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void failsTheExchangeInEveryTableOfATransaction() {
        try (Lake rest = Lake.rest(folder.resolve("rest"))) {
            String uri = MIRROR.replace("ns.t", "ns.${header.table}") + "&atomicTables=true";
            for (String table : new String[] {"a", "b"}) {
                Lake.succeeded(rest.send(uri, json(put('c', 1, "'doc':'long'")), Map.of("table", table)));
            }

            Exchange good = rest.exchange(json(put('c', 2, "'doc':'good'")), Map.of("table", "a"));
            Exchange bad = rest.exchange(json(put('u', 2, "'doc':" + SAME)), Map.of("table", "b"));
            rest.refuse(uri, List.of(good, bad), MISSING_VALUE);

            assertThat(rest.ids("ns.a")).containsExactly(1L);
        }
    }

    @Test
    void takesNoValueFromADeleteThatIsNotPartOfTheKeyChange() {
        write(at(10, put('c', 1, "'doc':'long'")));
        write(at(20, delete(1)));

        refuse(at(30, put('c', 2, "'doc':" + SAME)));
    }

    @Test
    void findsTheOldKeyInKafkasHeaderWhenTheInsertOvertakesTheDelete() {
        write(put('c', 1, "'doc':'long'"));

        Lake.succeeded(
                lake.send(MIRROR, json(put('c', 2, "'doc':" + SAME)), Map.of("__debezium.oldkey", json("{'id':1}"))));
        write(delete(1));

        assertRows("{id=2, doc=long}");
    }

    @Test
    void appliesADeleteWhoseOrderDebeziumHasFilledIn() {
        String ordered = MIRROR + "&orderField=n";
        lake.write(ordered, json(put('c', 1, "'n':5") + put('c', 2, "'n':5")));

        lake.write(ordered, json("{'op':'d','before':{'id':1,'n':0}} {'op':'d','before':{'id':2,'n':4}}"));

        assertRows("{id=2, n=5}");
    }

    @Test
    void refusesANullThatMayStandForAnUnchangedArray() {
        write(put('c', 1, "'v':[0.5],'tags':['a'],'n':1"), put('c', 2, "'v':null,'tags':['a'],'n':1"));

        assertThat(refuse(put('u', 1, "'v':null,'tags':['a'],'n':2"))).contains("REPLICA IDENTITY FULL");
        write(put('u', 2, "'v':null,'tags':null,'n':2"));
        assertRows("{id=1, v=[0.5], tags=[a], n=1}", "{id=2, n=2}");

        write("{'op':'u','before':{'id':1,'v':[0.5],'n':1},'after':{'id':1,'v':null,'n':2}}");
        assertRows("{id=1, n=2}", "{id=2, n=2}");
    }
}
