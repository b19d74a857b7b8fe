package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Tables;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code operation=replay}. A row with the field {@code x} is refused until the schema may evolve. */
class ReplayTest extends LakeTest {
    private static final String LETTERS = "&deadLetterTable=ns.rejected";
    private static final String WRITE = CREATE + LETTERS;
    private static final String REPLAY = "iceberg:ns.t?operation=replay&schemaEvolution=true" + LETTERS;
    private static final String UPSERT = CREATE + "&operation=upsert&keys=id";

    private final ManualClock clock = ManualClock.running();

    @Override
    protected Lake open() {
        return clock.installIn(Lake.rest(folder));
    }

    @SuppressWarnings("unchecked")
    private Map<String, Object> run(String uri) {
        return lake.write(uri, null).getMessage().getBody(Map.class);
    }

    private List<String> letters() {
        return Tables.records(lake.table("ns.rejected")).stream()
                .map(letter -> StandardCharsets.UTF_8
                        .decode((ByteBuffer) letter.getField("payload"))
                        .toString()
                        .replace('"', '\''))
                .toList();
    }

    private List<Path> listsOfIds() {
        return Lake.filesUnder(Path.of(lake.table("ns.rejected").location(), "_replay"));
    }

    /** The table has the id 1. The letters of 2 and 3 can land, and one cannot. */
    private void refuseSome(String options) {
        lake.write(CREATE + options, json("{'id':1}"));
        lake.write(WRITE + options, json("{'id':2,'x':true} {'id':'bad'}"));
        lake.write(WRITE + options, json("{'id':3,'x':true}"));
    }

    private void assertReplayedOnce() {
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L);
        assertThat(letters()).containsExactly("{'id':'bad'}");
        assertThat(run(REPLAY)).containsEntry("written", 0L);
        assertThat(listsOfIds()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void landsEachLetterOnceAndKeepsThoseThatStillFail(int format) {
        refuseSome("&formatVersion=" + format);

        assertThat(run(REPLAY)).containsEntry("written", 2L).containsEntry("failed", 1L);
        assertThat(run(REPLAY))
                .containsEntry("written", 0L)
                .containsEntry("snapshotId", null)
                .hasEntrySatisfying(
                        "errors", errors -> assertThat(errors).asString().contains("TYPE_MISMATCH", "bad"));
        assertReplayedOnce();

        run("iceberg:ns.t?operation=alter&columns=id string");
        assertThat(run(REPLAY)).containsEntry("written", 1L).containsEntry("failed", 0L);
        assertThat(lake.rows("ns.t")).hasSize(4).contains("{id=bad}");
        assertThat(letters()).isEmpty();
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void takesOnlyThisTablesLettersAndKeepsEqualRowsAndAddedFields() {
        String other = "iceberg:ns.u?autoCreate=true" + LETTERS;
        lake.write(CREATE, json("{'id':1}"));
        lake.write(other, json("{'id':1}"));
        lake.write(other, json("{'id':9,'x':true}"));
        lake.write(WRITE, json("{'id':2,'x':true} {'id':2,'x':true}"));
        lake.write(WRITE, json("{'id':2,'x':true}"));
        Lake.succeeded(lake.send(WRITE + "&column.by=${header.by}", json("{'id':3}"), Map.of("by", "me")));

        run(REPLAY + "&column.by=${header.by}&rename=x as y&rowsPath=data");
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1}", "{id=2, y=true}", "{id=2, y=true}", "{id=2, y=true}", "{id=3, by=me}");
        assertThat(letters()).containsExactly("{'id':9,'x':true}");
    }

    @Test
    void leavesALetterThatIsNotOneRow() {
        lake.write(CREATE, json("{'id':1}"));
        lake.write(WRITE, json("[[{'id':2}], {'id':3,'x':true}]"));
        lake.write(WRITE, json("[{'id':'open}, {'id':4}]"));
        lake.write(WRITE + "&rowsPath=items", json("{'id':5}"));
        List<String> before = letters();

        assertThat(run(REPLAY)).containsEntry("written", 1L).containsEntry("failed", 3L);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 3L);
        assertThat(letters()).hasSize(3).isSubsetOf(before);
    }

    /** The commit of the good rows fails after that of the letters, as if the process had died in between. */
    private void failAfterLetters() {
        lake.server().commits().next(Fault.none()).next(Fault.statusBefore(403));
    }

    @Test
    void landsALetterOnceThatAResendOrARedeliveryOrAFileHasRepeated() throws Exception {
        refuseSome("");
        failAfterLetters();
        byte[] keyed = json("{'id':4} {'id':5,'x':true} {'id':5,'x':true}");
        assertThat(lake.send(WRITE + "&idempotencyKey=k", keyed).isFailed()).isTrue();
        lake.write(WRITE + "&idempotencyKey=k", keyed);
        lake.routes(routes -> {
            routes.from("direct:again")
                    .errorHandler(
                            routes.defaultErrorHandler().maximumRedeliveries(1).redeliveryDelay(0))
                    .to(WRITE);
            routes.from("file:" + folder.resolve("in") + "?initialDelay=0&delay=20")
                    .to(WRITE);
        });
        failAfterLetters();
        lake.write("direct:again", json("{'id':6} {'id':7,'x':true}"));
        failAfterLetters();
        Inbox.drop(folder.resolve("in/a.json"), json("{'id':8} {'id':9,'x':true} {'id':'worse'}"));
        Awaitility.await().until(() -> lake.ids("ns.t").contains(8L));

        assertThat(run(REPLAY)).containsEntry("repeats", 5L);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L, 4L, 5L, 5L, 6L, 7L, 8L, 9L);
        assertThat(letters()).containsExactlyInAnyOrder("{'id':'bad'}", "{'id':'worse'}");
    }

    private static final byte[] LOAD = json("{'id':2} {'id':3,'x':'a'}");

    /** Lands the letter of {@link #LOAD}, and leaves the table so that the letter is refused again. */
    private static final String REPLAY_WITHOUT_X = "iceberg:ns.t?operation=replay&exclude=x" + LETTERS;

    @Test
    void landsALetterOnceWhoseRepeatComesAfterItsReplay() {
        lake.write(CREATE, json("{'id':1}"));
        lake.write(WRITE, json("{'id':4,'x':'a'}"));
        failAfterLetters();
        assertThat(lake.send(WRITE + "&idempotencyKey=k", LOAD).isFailed()).isTrue();
        run(REPLAY_WITHOUT_X);
        lake.write(WRITE, json("{'id':5,'x':'a'}"));
        run(REPLAY_WITHOUT_X);
        run("iceberg:ns.rejected?operation=removeOrphans&olderThan=1ms");
        lake.write(WRITE + "&idempotencyKey=k", LOAD);

        assertThat(run(REPLAY_WITHOUT_X)).containsEntry("written", 0L).containsEntry("repeats", 1L);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L, 4L, 5L);
        assertThat(letters()).isEmpty();
    }

    @Test
    void landsALetterAgainWhoseLoadLandsAgainAfterARollbackOrTheWindow() {
        String keyed = WRITE + "&idempotencyKey=k";
        lake.write(CREATE, json("{'id':1}"));
        run("iceberg:ns.t?operation=tag&tag=good");
        lake.write(keyed, LOAD);
        run(REPLAY_WITHOUT_X);
        run("iceberg:ns.t?operation=rollback&tag=good");
        lake.write(keyed, LOAD);
        clock.advance(Duration.ofDays(4));
        run(REPLAY_WITHOUT_X);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L);

        clock.advance(Duration.ofDays(4));
        lake.write(keyed, LOAD);
        run(REPLAY_WITHOUT_X);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 2L, 3L, 3L);

        clock.advance(Duration.ofDays(8));
        run(REPLAY_WITHOUT_X);
        assertThat(listsOfIds()).isEmpty();
    }

    @Test
    void tellsAFileThatWasLeftInItsFolderFromOneThatIsDroppedAgain() throws Exception {
        Path file = folder.resolve("in/a.json");
        Path done = folder.resolve("in/.camel/a.json");
        lake.write(CREATE, json("{'id':1}"));
        lake.write(WRITE, json("{'id':'bad'}"));
        lake.routes(routes -> routes.from("file:" + file.getParent() + "?initialDelay=0&delay=20")
                .onException(Exception.class)
                .process(failed -> run(REPLAY_WITHOUT_X))
                .end()
                .to(WRITE));
        failAfterLetters();
        Inbox.drop(file, LOAD);
        awaitDone(file);
        assertThat(run(REPLAY_WITHOUT_X)).containsEntry("repeats", 1L);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L);

        Files.move(done, file);
        awaitDone(file);
        Inbox.drop(file, LOAD);
        awaitDone(file);
        run(REPLAY_WITHOUT_X);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 2L, 2L, 3L, 3L, 3L);
    }

    private void awaitDone(Path file) {
        Awaitility.await()
                .until(() -> Files.notExists(file)
                        && lake.table("ns.t").properties().keySet().stream()
                                .noneMatch(name -> name.contains(".file.v1.")));
    }

    @Test
    void leavesTheLettersOfChangesThatDidNotConvertAtTheirCommit() throws InterruptedException {
        String changes = "&cdcField=op&orderField=v&rename=a as b, b as a";
        lake.write(UPSERT + changes, json("{'op':'c','id':'1','v':1,'a':'A','b':'B'}"));
        lake.write(
                UPSERT + changes + LETTERS + "&waitForCommit=false&batchCount=100&batchPeriod=1h",
                json("{'op':'c','id':'x','v':2,'a':'A','b':'B'} {'op':'d','id':'y','v':2}"));
        run("iceberg:ns.t?operation=alter&columns=id long");
        lake.component.flush();
        run("iceberg:ns.t?operation=alter&columns=id string");

        assertThat(run(REPLAY + "&keys=id&orderField=v&rename=a as b, b as a"))
                .containsEntry("failed", 2L)
                .hasEntrySatisfying(
                        "errors", errors -> assertThat(errors).asString().contains("not as it was sent"));
        assertThat(lake.rows("ns.t")).hasSize(1);
        assertThat(lake.rows("ns.rejected")).hasSize(2).anyMatch(letter -> letter.contains("the key of a delete"));
    }

    @Test
    void replaysEveryLetterWithNoIdAndGivesTheirTableTheNewColumns() {
        String old = "iceberg:ns.rejected?autoCreate=true&columns=payload binary, code string, field string,"
                + " message string, table string, source string, rejected_at timestamptz";
        lake.write(CREATE, json("{'id':1}"));
        String kafka = "kafka://orders offset 7 of orders-0";
        for (int second = 0; second < 2; second++) {
            lake.write(
                    old,
                    List.of(
                            letter(2, kafka, 1, second),
                            letter(2, kafka, 2, second),
                            letter(3, "direct://in", 1, second)));
        }

        // Equal parts of one split record look just like a repeat.
        assertThat(run(REPLAY)).containsEntry("written", 6L).containsEntry("repeats", 0L);
        lake.write(WRITE, json("{'id':4,'x':true}"));
        assertThat(Tables.records(lake.table("ns.rejected")))
                .singleElement()
                .matches(row -> row.getField("id") != null);
        run(REPLAY);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 2L, 2L, 2L, 3L, 3L, 4L);
    }

    private static Map<String, Object> letter(long id, String source, int row, int second) {
        return Map.of(
                "payload",
                json("{'id':" + id + "}"),
                "message",
                "UNKNOWN_FIELD: Cannot write row " + row + " to ns.t",
                "table",
                "ns.t",
                "source",
                source,
                "rejected_at",
                Instant.ofEpochSecond(second));
    }

    /** The commits of a replay are those of the schema, the rows and the removal. From one on, none is answered. */
    @ParameterizedTest
    @CsvSource({"0,true", "1,false", "1,true", "2,false", "2,true"})
    void landsEachLetterOnceWhereverItIsCutOff(int answered, boolean takesEffect) {
        refuseSome("");
        Runnable outage = () -> lake.server().loads().always(Fault.statusBefore(403));
        lake.server()
                .commits()
                .next(answered, Fault.none())
                .next((takesEffect ? Fault.dropAfter() : Fault.dropBefore()).precededBy(outage));
        assertThat(lake.send(REPLAY + "&commitRetries=0", null).isFailed()).isTrue();
        lake.server().loads().reset();
        for (String operation : List.of(
                "compact", "expireSnapshots&maxSnapshotAge=1ms&minSnapshots=1", "removeOrphans&olderThan=1ms")) {
            run("iceberg:ns.rejected?operation=" + operation);
        }

        run(REPLAY);
        assertReplayedOnce();
    }

    /** The other replay runs from start to end while this one's commit of the rows, or of the removal, is on its way. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void landsEachLetterOnceBesideAnotherReplay(int answered) {
        refuseSome("");
        String otherClient = REPLAY + "&requestTimeout=50s";
        lake.server().commits().next(answered, Fault.none()).next(Fault.none().precededBy(() -> run(otherClient)));

        assertThat(run(REPLAY)).containsEntry("written", answered == 1 ? 0L : 2L);
        assertReplayedOnce();
    }

    @Test
    void keepsALetterThatArrivesDuringTheRemoval() {
        refuseSome("");
        lake.server()
                .commits()
                .next(2, Fault.none())
                .next(Fault.none().precededBy(() -> lake.write(WRITE + "&requestTimeout=50s", json("{'id':4,'y':1}"))));

        run(REPLAY);
        assertThat(letters()).containsExactlyInAnyOrder("{'id':'bad'}", "{'id':4,'y':1}");
    }

    @Test
    void writesLettersAgainWhoseReplayWasRolledBackBeforeTheirRemoval() {
        refuseSome("");
        run("iceberg:ns.t?operation=tag&tag=good");
        lake.server().commits().next(2, Fault.none()).next(Fault.statusBefore(403));
        lake.refuse(REPLAY, null, ErrorCode.COMMIT_PARTIAL);
        run("iceberg:ns.t?operation=rollback&tag=good");

        run(REPLAY);
        assertReplayedOnce();
    }

    @Test
    void letsNoOldLetterUndoANewerChange() {
        lake.write(UPSERT, json("{'id':1,'v':1} {'id':2,'v':1} {'id':3,'v':1} {'id':4,'v':1}"));
        lake.write(UPSERT + LETTERS, json("{'id':1,'v':2,'x':true} {'id':2,'v':2,'x':true}"));
        lake.write(CREATE + "&operation=delete&keys=id" + LETTERS, json("{'key':3,'v':2} {'key':4}"));
        lake.write(UPSERT, json("{'id':1,'v':3}"));

        assertThat(lake.refuse(REPLAY, null, ErrorCode.INVALID_OPTION)).contains("orderField");
        assertThatThrownBy(() -> lake.camel.getEndpoint(REPLAY + "&keys=id").createProducer())
                .hasMessageContaining("orderField");
        run(REPLAY + "&orderField=v&rename=key as id");
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, v=3}", "{id=2, v=2, x=true}", "{id=4, v=1}");
        assertThat(letters()).containsExactly("{'key':4}");
    }

    @Test
    void keepsALetterThatOnlyTheCommitRefuses() {
        String changes = "&cdcFormat=debezium&orderField=v";
        String partial = "{'op':'u','after':{'id':2,'v':1,'s':'__debezium_unavailable_value'}}";
        lake.write(UPSERT + changes, json("{'op':'c','after':{'id':1,'v':1,'s':'a'}}"));
        lake.write(UPSERT + changes + LETTERS, json(partial + " {'op':'c','after':{'id':3,'v':1,'x':true}}"));

        assertThat(run(REPLAY + changes)).containsEntry("written", 1L).containsEntry("failed", 1L);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 3L);
        assertThat(letters()).containsExactly(partial);
    }

    @Test
    void refusesWhatIsNoDeadLetterTable() {
        lake.refuse(REPLAY, null, ErrorCode.NO_SUCH_TABLE);
        lake.write("iceberg:ns.rejected?autoCreate=true", json("{'id':1}"));
        assertThat(lake.refuse(REPLAY, null, ErrorCode.INVALID_OPTION)).contains("payload");
    }
}
