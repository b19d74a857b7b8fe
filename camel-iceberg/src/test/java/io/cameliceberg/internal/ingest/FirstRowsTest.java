package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.memory.MemoryPart;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Warnings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.AbstractMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Exchanges that wait until the first rows of their batch have decided the types. */
class FirstRowsTest extends LakeTest {
    private static final String HOURLY = EVOLVE + "&batchPeriod=1h";

    /** With no evolution, only the first rows can give a column its type. */
    private static final String NOT_WAITING = CREATE + "&waitForCommit=false&batchPeriod=1h";

    /** A row that counts how often it is read. */
    private static final class CountedRow extends AbstractMap<String, Object> {
        final AtomicInteger reads = new AtomicInteger();
        private final Map<String, Object> fields;

        CountedRow(Map<String, Object> fields) {
            this.fields = fields;
        }

        @Override
        public Set<Entry<String, Object>> entrySet() {
            reads.incrementAndGet();
            return fields.entrySet();
        }
    }

    private long waitingBytes() {
        return lake.component.runtime().get().memory().used(MemoryPart.WAITING);
    }

    @ParameterizedTest
    @CsvSource({"''", "&operation=upsert&keys=id", "&schemaEvolution=true"})
    void rescuesReturnedRowsThatDoNotFitTheTableWhichAnotherWriterHasCreated(String options) throws Exception {
        lake.write(NOT_WAITING + options, json("[{'id':1,'x':'a'},{'id':2,'x':'2'},{'id':3,'x':3,'y':3}]"));
        lake.write(NOT_WAITING + options, json("{'id':4,'x':'b'} {'id':5,'x':5}"));
        lake.write(CREATE, json("{'id':0,'x':0}"));

        try (Warnings log = new Warnings()) {
            lake.component.flush();

            assertThat(log.containing("are kept in _rescued")).hasSize(1);
        }
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=0, x=0}",
                        "{id=1, _rescued={\"x\":\"a\"}}",
                        "{id=2, x=2}",
                        options.contains("Evolution") ? "{id=3, x=3, y=3}" : "{id=3, x=3, _rescued={\"y\":3}}",
                        "{id=4, _rescued={\"x\":\"b\"}}",
                        "{id=5, x=5}");
    }

    @ParameterizedTest
    @CsvSource({"'', ' not null'", "&operation=upsert&keys=x, ''"})
    void losesOnlyTheReturnedRowThatCannotBeRescued(String options, String required) throws Exception {
        lake.write(NOT_WAITING + options, json("[{'x':'a'},{'x':1}]"));
        lake.write(CREATE + "&columns=x long" + required, json("{'x':0}"));

        try (Warnings log = new Warnings()) {
            lake.component.flush();

            assertThat(log.containing("1 rows for ns.t are lost")).hasSize(1);
            assertThat(log.containing("are kept in _rescued")).isEmpty();
        }
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{x=0}", "{x=1}");
    }

    @Test
    void readsEachRowOnceThoughItsExchangeWaitsForANewTableOrColumn() {
        String uri = HOURLY + "&batchCount=4";
        for (String field : List.of("a", "b")) {
            // In the second round, one row is written before the next one makes the exchange wait.
            List<CountedRow> rows = Stream.<Map<String, Object>>of(
                            Map.of("id", 1), Map.of("id", 2, field, 7), Map.of("id", 3, field, 7.5), Map.of("id", 4))
                    .map(CountedRow::new)
                    .toList();

            List<CompletableFuture<Exchange>> sent = Stream.of(rows.subList(0, 2), rows.get(2), rows.get(3))
                    .map(body -> lake.start(uri, body))
                    .toList();

            sent.forEach(each -> succeeded(each.join()));
            assertThat(rows).allSatisfy(row -> assertThat(row.reads).hasValue(1));
        }
        assertThat(lake.schema("ns.t")).isEqualTo("id long, a double, b double");
        assertThat(lake.ids("ns.t")).containsExactly(1L, 1L, 2L, 2L, 3L, 3L, 4L, 4L);
    }

    @Test
    void infersFromAllLinesOfASplitFile() throws IOException {
        Path inbox = Files.createDirectories(folder.resolve("inbox"));
        Files.write(inbox.resolve("a.json"), json("{'id':1,'mag':2}\n{'id':2,'mag':1.6}\n{'id':3,'felt':7}\n"));

        lake.routes(routes -> routes.from("file:" + inbox + "?readLock=rename&initialDelay=0&move=done")
                .split(routes.body().tokenize("\n"))
                .streaming()
                .to(NOT_WAITING + "&batchCount=3"));

        await().until(() -> Files.exists(inbox.resolve("done/a.json")));
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, mag=2.0}", "{id=2, mag=1.6}", "{id=3, felt=7}");
    }

    @Test
    void refusesABadRowAtOnceIfItsExchangeDoesNotWait() throws InterruptedException {
        lake.write(NOT_WAITING, json("{'id':1,'p':2}"));

        lake.refuse(NOT_WAITING, json("{'id':2,'p':0.5,'x':1} {'id':'n/a'}"), ErrorCode.TYPE_MISMATCH);
        lake.refuse(NOT_WAITING, json("{'id':"), ErrorCode.INVALID_ROW);
        lake.write(NOT_WAITING, json("{'id':3,'x':'text'}"));
        assertThat(lake.exists("ns.t")).isFalse();
        lake.component.flush();

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, p=2}", "{id=3, x=text}");
        assertThat(lake.component.getBufferedBytes()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"'', 9007199254740993", "'&partitionSpec=bucket(4, p)', 1"})
    void failsNoExchangeThatHasReturnedForALaterRow(String options, long first) throws InterruptedException {
        lake.write(NOT_WAITING + options, json("{'p':" + first + "}"));

        lake.refuse(NOT_WAITING + options, json("{'p':0.5}"), ErrorCode.TYPE_MISMATCH);
        lake.component.flush();

        assertThat(lake.rows("ns.t")).containsExactly("{p=" + first + "}");
    }

    @Test
    void reportsABadOptionToAnExchangeThatDoesNotWait() {
        assertThat(lake.refuse(NOT_WAITING + "&partitionSpec=missing", json("{'id':1}"), ErrorCode.INVALID_OPTION))
                .contains("missing");
    }

    @Test
    void infersFromTheBatchOfUpsertsThatDoNotWait() throws InterruptedException {
        String uri = NOT_WAITING + "&operation=upsert&keys=id";
        lake.write(uri, json("{'id':1,'p':2}"));
        lake.refuse(uri, json("{'p':3}"), ErrorCode.MISSING_VALUE);
        lake.write(uri, json("{'id':2,'p':0.5}"));
        lake.write(uri, json("{'id':1,'p':4}"));
        lake.component.flush();

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, p=4.0}", "{id=2, p=0.5}");
    }

    @Test
    void infersForEachTableAndSendsLettersWhereExchangesDoNotWait() throws InterruptedException {
        String uri = NOT_WAITING.replace("ns.t", "ns.*") + "&tableField=kind&" + Lake.LETTERS;
        Exchange first = lake.write(uri, json("{'kind':'a','p':1}"));
        Stream.of("{'kind':'b','p':1}", "{'kind':'a','p':'n/a'}", "{'kind':'a','p':1.5}")
                .forEach(row -> lake.write(uri, json(row)));
        lake.component.flush();

        assertThat(first.getMessage().getHeader(IcebergConstants.TABLE)).isEqualTo("ns.a");
        assertThat(lake.rows("ns.a")).containsExactlyInAnyOrder("{kind=a, p=1.0}", "{kind=a, p=1.5}");
        assertThat(lake.rows("ns.b")).containsExactly("{kind=b, p=1}");
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE)).containsExactly("TYPE_MISMATCH");
    }

    @Test
    void infersFromTheBatchUnderAWriteTimeout() {
        String uri = CREATE + "&batchPeriod=1h&batchCount=2&writeTimeout=10m";
        List<CompletableFuture<Exchange>> sent = Stream.of("{'p':1}", "{'p':1.5}")
                .map(row -> lake.start(uri, json(row)))
                .toList();

        sent.forEach(each -> succeeded(each.join()));
        assertThat(lake.schema("ns.t")).isEqualTo("p double");
    }

    @Test
    void letsAStreamWaitThoughItCanBeReadOnlyOnce() {
        List<CompletableFuture<Exchange>> sent = Stream.of("{'p':1}", "{'p':1.5}")
                .map(row -> lake.start(HOURLY + "&batchCount=2", new ByteArrayInputStream(json(row))))
                .toList();

        sent.forEach(each -> succeeded(each.join()));
        assertThat(lake.schema("ns.t")).isEqualTo("p double");
    }

    @Test
    void stopsWaitingAtABodyWithEnoughRowsAndWritesAllOfIt() throws InterruptedException {
        CompletableFuture<Exchange> first = lake.start(HOURLY, json("{'id':0,'p':1}"));
        assertThat(lake.exists("ns.t")).isFalse();
        assertThat(waitingBytes()).isPositive();

        CompletableFuture<Exchange> large = lake.start(HOURLY, json("{'id':1,'p':1.5}\n".repeat(25_000)));

        assertThat(lake.schema("ns.t")).isEqualTo("id long, p double");
        assertThat(waitingBytes()).isZero();
        lake.component.flush();
        succeeded(first.join());
        assertThat(succeeded(large.join()).getMessage().getHeader(IcebergConstants.ROW_COUNT))
                .isEqualTo(25_000L);
        assertThat(lake.ids("ns.t")).hasSize(25_001);
    }

    @Test
    void failsEveryExchangeAndFreesItsMemoryIfTheTableCannotBeCreated() {
        List<CompletableFuture<Exchange>> sent = IntStream.range(0, 50)
                .mapToObj(id -> lake.start(HOURLY + "&batchCount=50&partitionSpec=missing", json("{'id':" + id + "}")))
                .toList();

        assertThat(sent)
                .allSatisfy(each -> assertThat(each.join().getException()).hasMessageContaining("missing"));
        assertThat(lake.exists("ns.t")).isFalse();
        assertThat(lake.component.getBufferedBytes()).isZero();
    }

    @Test
    void sendsALetterAsItArrivedThoughLaterStepsHaveChangedItsMessage() {
        lake.routes(routes -> routes.from("direct:in")
                .routeId("in")
                .to(HOURLY + "&sinkId=s&" + Lake.LETTERS)
                .process(exchange -> exchange.getMessage().getBody(Map.class).clear())
                .removeHeader("offset"));
        TrackedPartition partition = new TrackedPartition(lake);
        partition.send(new HashMap<>(Map.of("id", 1)));
        partition.send(new HashMap<>(Map.of("id", "x")));
        assertThat(lake.letters).isEmpty();

        partition.drainTo(2);

        assertThat(lake.ids("ns.t")).containsExactly(1L);
        assertThat(lake.letterBodies()).containsExactly("{id=x}");
        assertThat(lake.letterHeaders("offset")).containsExactly("1");
    }

    @Test
    void writesNothingAfterARecordThatFailsOnceItsExchangeHasReturned() {
        lake.routes(routes -> routes.from("direct:in").routeId("in").to(HOURLY + "&sinkId=s"));
        TrackedPartition partition = new TrackedPartition(lake);
        Stream.of("{'id':0}", "{'id':'x'}", "{'id':2}").forEach(row -> partition.send(json(row)));

        partition.drainTo(1);

        assertThat(lake.ids("ns.t")).containsExactly(0L);
        assertThat(partition.tracker.failure().cause()).hasMessageContaining("TYPE_MISMATCH");
        await().until(() -> lake.component.getBufferedBytes() == 0);
    }

    /** Together the rows would make {@code p} a double, which has no buckets. */
    @Test
    void failsNoExchangeForASchemaThatOnlyALaterOneMakesImpossible() throws InterruptedException {
        String uri = HOURLY + "&batchCount=3&partitionSpec=bucket(4, p)";
        List<CompletableFuture<Exchange>> sent = Stream.of("{'id':0,'p':1}", "{'id':1,'p':1.5}", "{'id':2,'p':2}")
                .map(row -> lake.start(uri, json(row)))
                .toList();

        Lake.failed(sent.get(1).join(), ErrorCode.TYPE_MISMATCH);
        lake.component.flush();
        succeeded(sent.get(0).join());
        succeeded(sent.get(2).join());
        assertThat(lake.ids("ns.t")).containsExactly(0L, 2L);
    }

    @Test
    void failsNoExchangeForALaterOneThatNamesNoKeys() {
        String uri = HOURLY + "&batchCount=2&operation=upsert&keys=${body[key]}";
        CompletableFuture<Exchange> good = lake.start(uri, Map.of("id", 1, "key", "id"));

        // By its turn the table exists, and has identifier fields.
        succeeded(lake.start(uri, Map.of("id", 2)).join());
        succeeded(good.join());
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }

    @Test
    void replacesATableWithTheColumnsOfOneRecordAlone() {
        lake.routes(routes -> routes.from("direct:in")
                .routeId("in")
                .to("iceberg:ns.t?operation=replace&waitForCommit=false&delivery=atLeastOnce"));
        TrackedPartition partition = new TrackedPartition(lake);
        partition.send(json("{'a':1}"));
        SourceRecord later = partition.enter(json("{'b':2}"));

        partition.drainTo(1);

        assertThat(lake.schema("ns.t")).isEqualTo("a long");
        TrackedPartition.leave(later, null);
    }
}
