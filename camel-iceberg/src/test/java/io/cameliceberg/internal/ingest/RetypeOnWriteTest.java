package io.cameliceberg.internal.ingest;

import static io.cameliceberg.error.ErrorCode.TIMEOUT;
import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.FaultyFileIO;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.OpenedFiles;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When a value retypes its column, and when it must not. */
class RetypeOnWriteTest extends LakeTest {
    private static final String INEXACT = "9007199254740993";
    private static final String RESCUE = EVOLVE + "&onTypeMismatch=rescue";

    private long retypes() {
        Table table = lake.table("ns.t");
        return table.history().stream()
                .filter(entry -> table.snapshot(entry.snapshotId()).operation().equals(DataOperations.REPLACE))
                .count();
    }

    @Test
    void makesDoublesAtAnyDepthInOneRewriteBeforeItRescues() {
        lake.write(
                EVOLVE + "&columns=i int, m map<string,long>", json("{'i':1,'m':{'a':2},'l':[3],'o':{'p':[{'q':4}]}}"));

        lake.write(RESCUE, json("{'i':0.5,'m':{'b':1.5},'new':1} {'l':[NaN],'o':{'p':[{'q':1e30}]}}"));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{i=1.0, m={a=2.0}, l=[3.0], o={p=[{q=4.0}]}}",
                        "{i=0.5, m={b=1.5}, new=1}",
                        "{l=[NaN], o={p=[{q=1.0E30}]}}");
        assertThat(retypes()).isEqualTo(1);
    }

    @Test
    void makesADecimalForABigDecimal() {
        lake.write(EVOLVE, json("{'v':" + INEXACT + "}"));

        lake.write(EVOLVE, Map.of("v", new BigDecimal("0.10")));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{v=" + INEXACT + ".000000000}", "{v=0.100000000}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"'n/a'", "'1.5'", "true", "[1.5]", "1e999", "18446744073709551616"})
    void keepsAColumnOfIntegersForAnyOtherValue(String value) {
        lake.write(EVOLVE, json("{'v':1}"));

        assertThat(lake.refuse(EVOLVE, json("{'v':" + value + "}"), TYPE_MISMATCH))
                .contains("operation=alter", "onTypeMismatch=rescue");
        assertThat(lake.schema("ns.t")).isEqualTo("v long");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    &columns=v long                              | columns names it
                    &partitionSpec=bucket(2, v)                  | partitioned by it
                    &sortOrder=v                                 | sorted by it
                    &operation=upsert&keys=v                     | it is a key
                    &retypeLimit=1                               | larger than retypeLimit
                    &retypeLimit=0                               | retypeLimit is 0
                    &branch=audit                                | writes to a branch
                    &tableProperty.camel-iceberg.managed=false   | not managed
                    """)
    void saysWhyItDoesNotRetype(String options, String reason) {
        lake.write(EVOLVE + options, json("{'v':1}"));

        assertThat(lake.refuse(EVOLVE + options, json("{'v':1.5}"), TYPE_MISMATCH))
                .contains(reason, "operation=alter", "columns=v double");
        assertThat(lake.schema("ns.t")).startsWith("v long");
    }

    @Test
    void namesSchemaEvolutionIfThatWouldDo() {
        lake.write(CREATE, json("{'v':1}"));

        assertThat(lake.refuse(CREATE, json("{'v':1.5}"), TYPE_MISMATCH)).contains("Set schemaEvolution=true");
    }

    @Test
    void rescuesWhileThereIsABranchAndRetypesOnceItIsGone() {
        lake.write(RESCUE, json("{'v':1}"));
        lake.table("ns.t").manageSnapshots().createBranch("audit").commit();
        lake.write(RESCUE, json("{'v':1.5}"));
        lake.table("ns.t").manageSnapshots().removeBranch("audit").commit();

        lake.write(RESCUE, json("{'v':2.5}"));

        assertThat(lake.rows("ns.t")).hasSize(3).contains("{v=1.0}", "{v=2.5}");
        assertThat(lake.rows("ns.t").toString()).contains("1.5");
    }

    @Test
    void leavesATableAloneThatAnotherEngineHasWrittenTo() throws IOException {
        lake.write(EVOLVE, json("{'v':1}"));
        Table table = lake.table("ns.t");
        DataFile ours = Tables.files(table).get(0);
        Path theirs = Files.copy(lake.parquetFiles().get(0), folder.resolve("00000-0-a.parquet"));
        table.newAppend()
                .appendFile(DataFiles.builder(table.spec())
                        .copy(ours)
                        .withPath(theirs.toString())
                        .build())
                .commit();
        assertThat(lake.refuse(EVOLVE, json("{'v':1.5}"), TYPE_MISMATCH)).contains("another engine");

        table.newDelete()
                .deleteFile(theirs.toString())
                .set("engine-name", "spark")
                .commit();
        assertThat(lake.refuse(EVOLVE, json("{'v':1.5}"), TYPE_MISMATCH)).contains("another engine");
    }

    @Test
    void retypesForNoRowThatIsBadAnyway() {
        lake.write(EVOLVE, json("{'id':1,'v':1,'big':" + INEXACT + "}"));

        lake.refuse(EVOLVE, json("{'v':1.5} {'id':'x'}"), TYPE_MISMATCH);
        lake.write(EVOLVE + "&" + Lake.LETTERS, json("{'v':1.5,'id':'x'} {'v':1.5,'big':0.5} {'id':2}"));

        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE)).hasSize(2);
        assertThat(lake.schema("ns.t")).isEqualTo("id long, v long, big long");
    }

    @Test
    void readsTheTableOnceForAnInexactValueAndAgainWhenRowsHaveGone() {
        String uri = RESCUE + "&autoCompact=false&" + OpenedFiles.WATCH;
        lake.write(uri, json("{'v':" + INEXACT + ",'w':1}"));
        lake.write(uri, json("{'v':0.5,'w':0.5}"));
        assertThat(lake.schema("ns.t")).startsWith("v long, w double");

        OpenedFiles.reset();
        IntStream.range(0, 3).forEach(any -> lake.write(uri, json("{'v':1.5} {'v':2.5}")));
        assertThat(OpenedFiles.DATA).isEmpty();

        lake.write(uri + "&operation=overwrite", json("{'v':1}"));
        lake.write(uri, json("{'v':3.5}"));
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{v=1.0}", "{v=3.5}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{'v':%s} {'v':0.5}", "{'v':0.5} {'v':%s}"})
    void keepsAnInexactIntegerOfTheSameExchange(String rows) {
        lake.write(EVOLVE, json("{'v':1}"));

        lake.write(RESCUE, json(rows.formatted(INEXACT)));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder("{v=1}", "{v=" + INEXACT + "}", "{_rescued={\"v\":0.5}}");
    }

    @Test
    void keepsAnInexactIntegerOfTheOpenBatch() throws InterruptedException {
        lake.write(EVOLVE, json("{'v':1}"));
        CompletableFuture<Exchange> waiting = lake.start(EVOLVE + "&batchPeriod=1h", json("{'v':" + INEXACT + "}"));

        assertThat(lake.refuse(EVOLVE, json("{'v':0.5}"), TYPE_MISMATCH)).contains("not all of its values fit");
        lake.component.flush();

        succeeded(waiting.join());
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{v=1}", "{v=" + INEXACT + "}");
    }

    @Test
    void forgetsAnInexactIntegerWhoseExchangeHasFailed() {
        lake.write(EVOLVE, json("{'v':1}"));
        lake.refuse(EVOLVE, json("{'v':" + INEXACT + "} {'v':'x'}"), TYPE_MISMATCH);

        lake.write(EVOLVE, json("{'v':2} {'v':0.5}"));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{v=1.0}", "{v=2.0}", "{v=0.5}");
    }

    @Test
    void landsTheRowsOfTheOpenBatchAndOfItsOwnExchangeUnderTheNewType() throws InterruptedException {
        String uri = EVOLVE + "&waitForCommit=false&batchPeriod=1h";
        lake.write(EVOLVE, json("{'v':1}"));
        lake.write(uri, json("{'v':2}"));

        lake.write(uri, json("{'v':3} {'v':0.5}"));
        lake.component.flush();

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{v=1.0}", "{v=2.0}", "{v=3.0}", "{v=0.5}");
    }

    @Test
    void landsEachTrackedRecordOnceAcrossARetype() {
        lake.routes(routes -> routes.from("direct:in").routeId("in").to(EVOLVE + "&batchPeriod=1h&sinkId=s"));
        TrackedPartition partition = new TrackedPartition(lake);
        partition.send(json("{'a':1,'b':1}"));
        partition.drainTo(1);

        Stream.of("{'a':2}", "{'a':0.5}", "{'b':0.5}").forEach(row -> partition.send(json(row)));
        partition.drainTo(4);

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{a=1.0, b=1.0}", "{a=2.0}", "{a=0.5}", "{b=0.5}");
        assertThat(retypes()).isEqualTo(1);
    }

    @Test
    void goesOnPastAWriteTimeoutAndServesAllWhoAskMeanwhile() {
        String uri = EVOLVE + FaultyFileIO.OPTION;
        lake.write(uri, json("{'v':1}"));
        CompletableFuture<Boolean> begun = new CompletableFuture<>();
        CompletableFuture<Boolean> mayGoOn = new CompletableFuture<>();
        FaultyFileIO.once(location -> location.endsWith(".parquet"), () -> {
            begun.complete(true);
            mayGoOn.join();
        });
        List<CompletableFuture<Exchange>> sent;
        try {
            CompletableFuture<Exchange> impatient = sendAside(uri + "&writeTimeout=1s", "0.5");
            await().until(begun::isDone);
            Lake.failed(impatient.join(), TIMEOUT);
            sent = Stream.of("1.5", "2.5", INEXACT)
                    .map(value -> sendAside(uri, value))
                    .toList();
        } finally {
            mayGoOn.complete(true);
        }

        succeeded(sent.get(0).join());
        succeeded(sent.get(1).join());
        Lake.failed(sent.get(2).join(), TYPE_MISMATCH);
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{v=1.0}", "{v=1.5}", "{v=2.5}");
        assertThat(retypes()).isEqualTo(1);
    }

    /** Returns once the exchange has ended, or its thread waits. */
    private CompletableFuture<Exchange> sendAside(String uri, String value) {
        CompletableFuture<Exchange> sent = new CompletableFuture<>();
        Thread sender = new Thread(() -> sent.complete(lake.send(uri, json("{'v':" + value + "}"))));
        sender.start();
        await().until(() -> sent.isDone() || sender.getState() == Thread.State.TIMED_WAITING);
        return sent;
    }
}
