package io.cameliceberg.internal.camel.producer;

import static io.cameliceberg.testing.Lake.LETTERS;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;

class DeadLettersTest extends LakeTest {
    private static final String TYPED = CREATE + "&columns=id long";
    private static final String URI = TYPED + "&" + LETTERS;

    @Test
    void sendsEachBadLineAsItArrivedAndResumesOnTheNext() {
        List<String> bad = List.of(
                "{ \"id\" : \"x\" }",
                "{\"id\":3,\"l\":[",
                "42",
                "{\"id\":\"x\",}",
                "{\"id\":1},\"b\":2}",
                "[{\"id\":9}]",
                "{\"id\":\"cut");
        StringBuilder body = new StringBuilder();
        for (int i = 0; i < bad.size(); i++) {
            body.append("{\"id\":").append(i).append("}\r\n").append(bad.get(i)).append("\r\n");
        }

        Exchange written = lake.write(URI, body.toString().getBytes(UTF_8));

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 6L);
        assertThat(lake.letterBodies()).isEqualTo(bad);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE).subList(1, bad.size()))
                .containsOnly("INVALID_ROW");
        assertThat(written.getMessage().getHeaders())
                .containsEntry(IcebergConstants.ROW_COUNT, 7L)
                .containsEntry(IcebergConstants.REJECTED_COUNT, 7L);
    }

    @Test
    void takesNoRowFromInsideAMalformedObjectThatIsLaidOutOverLines() {
        String block = "{\n  \"id\": 9,\n  \"lines\": [\n    {\"id\": 8}\n  ],\n}\n";

        lake.write(URI, block + "{\n  \"id\": 1\n}\n{\n{\"id\":2}");

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
        assertThat(lake.letterBodies()).containsExactly(block, "{");
    }

    @Test
    void goesOnAfterABadElementOfAnArrayWhileItsEndIsCertain() {
        lake.write(URI, json("[{'id':1}, {'id':oops,'s':'],'}, {'id':2}, {'id':3}}, {'id':4}]"));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L);
        assertThat(lake.letterBodies()).containsExactly("{\"id\":oops,\"s\":\"],\"}", "}, {\"id\":4}]");
    }

    @Test
    void sendsARowPastALimitWhole() {
        String deep = "{\n \"a\": [[[\n 1]]]\n}";
        String large = "{\"s\":\"" + "x".repeat(3 << 20) + "\"}";

        lake.write(
                URI + "&maxDepth=3&maxRowBytes=1KiB",
                new ByteArrayInputStream((deep + "\n{\"id\":1}\n" + large + "\n{\"id\":2}").getBytes(UTF_8)));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE)).containsExactly("LIMIT_EXCEEDED", "LIMIT_EXCEEDED");
        assertThat(lake.letterBodies()).containsExactly(deep, large);
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void givesALetterItsReasonAndTheHeadersOfItsMessage() {
        Map<String, Object> row = Map.of("id", List.of(1));

        succeeded(lake.send(URI, row, Map.of("trace", "t", Exchange.FILE_NAME, "in.json")));

        assertThat(lake.letters.get(0).getIn().getBody()).isSameAs(row);
        assertThat(lake.letters.get(0).getIn().getHeaders())
                .containsEntry("trace", "t")
                .containsEntry(IcebergConstants.TABLE, "ns.t")
                .containsEntry(IcebergConstants.ERROR_CODE, "TYPE_MISMATCH")
                .containsEntry(IcebergConstants.ERROR_FIELD, "id")
                .doesNotContainKey(Exchange.FILE_NAME);
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void writesEachLetterToAFileOfItsOwn() {
        succeeded(lake.send(
                TYPED + "&deadLetterUri=file:" + folder + "/dead",
                "a\nb\n{\"id\":1}",
                Map.of(Exchange.FILE_NAME, "in.json")));

        assertThat(Lake.filesUnder(folder.resolve("dead"))).hasSize(2);
    }

    @Test
    void sendsLettersBeforeTheCommitAndFailsIfOneFails() {
        lake.write(TYPED, json("{'id':1}"));
        List<List<Long>> seenByLetters = new ArrayList<>();
        lake.routes(routes -> routes.from("direct:broken").process(letter -> {
            seenByLetters.add(lake.ids("ns.t"));
            throw new IllegalStateException("disk full");
        }));

        assertThat(lake.refuse(
                        TYPED + "&deadLetterUri=direct:broken",
                        json("{'id':2} {'id':'x'}"),
                        ErrorCode.STORAGE_UNAVAILABLE))
                .contains("deadLetterUri", "disk full");

        assertThat(seenByLetters).containsExactly(List.of(1L));
        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void sendsNoErrorThatIsNotAboutARow() {
        lake.refuse("iceberg:ns.t?" + LETTERS, json("{'id':1}"), ErrorCode.NO_SUCH_TABLE);

        assertThat(lake.letters).isEmpty();
    }

    @Test
    void failsALetterThatComesBackRatherThanSendItRoundAgain() {
        String uri = TYPED + "&deadLetterUri=direct:again";
        lake.routes(routes -> routes.from("direct:again").to(uri));

        assertThat(lake.send(uri, json("{'id':'x'}")).getException()).hasMessageContaining("TYPE_MISMATCH");
    }

    @Test
    void keepsLettersInATable() {
        lake.routes(routes -> routes.from("direct:in").to(TYPED + "&deadLetterTable=ns.dead"));

        lake.camel.createProducerTemplate().sendBody("direct:in", List.of("{\"id\":1}\nnot json", Map.of("id", "x")));

        assertThat(lake.ids("ns.t")).containsExactly(1L);
        assertThat(lake.schema("ns.dead"))
                .isEqualTo(
                        "payload binary, code string, field string, message string, table string, source string, rejected_at timestamptz, id string, operation string, added_fields string, csv_spellings string");
        assertThat(Tables.records(lake.table("ns.dead")))
                .allSatisfy(letter -> assertThat(letter.getField("rejected_at")).isNotNull())
                .map(letter -> UTF_8.decode((ByteBuffer) letter.getField("payload")) + " " + letter.getField("code")
                        + " " + letter.getField("field") + " " + letter.getField("table") + " "
                        + letter.getField("source"))
                .containsExactly(
                        "not json INVALID_ROW null ns.t direct://in",
                        "{\"id\":\"x\"} TYPE_MISMATCH id ns.t direct://in");
    }

    @Test
    void commitsALetterAtOnceThoughItsEndpointBatches() {
        lake.write(
                TYPED + "&deadLetterUri=RAW(iceberg:ns.bad?autoCreate=true&waitForCommit=false&batchPeriod=1h)",
                json("{'id':'x'}"));

        assertThat(lake.rows("ns.bad")).containsExactly("{id=x}");
    }

    @Test
    void writesLettersToIcebergWhileTheirExchangeFillsTheBuffer() {
        lake.component.setMaxBufferBytes("64KiB");
        byte[] body = json(("{'id':1,'pad':'" + "x".repeat(100) + "'}\n").repeat(5000) + "{'id':'x'}");

        lake.write(TYPED + "&deadLetterTable=ns.dead", body);
        lake.write(TYPED + "&deadLetterUri=RAW(iceberg:ns.bad?autoCreate=true)", body);

        assertThat(lake.ids("ns.t")).hasSize(10_000);
        assertThat(lake.rows("ns.dead")).hasSize(1);
        assertThat(lake.rows("ns.bad")).containsExactly("{id=x}");
    }
}
