package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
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

    @Override
    protected Lake open() {
        return Lake.rest(folder);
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
        assertThat(listsOfIds()).isEmpty();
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

    @Test
    void replaysLettersWithNoIdAndGivesTheirTableTheNewColumns() {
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

        assertThat(run(REPLAY)).containsEntry("written", 4L).containsEntry("repeats", 2L);
        lake.write(WRITE, json("{'id':4,'x':true}"));
        assertThat(Tables.records(lake.table("ns.rejected")))
                .singleElement()
                .matches(row -> row.getField("id") != null);
        run(REPLAY);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 2L, 3L, 3L, 4L);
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
