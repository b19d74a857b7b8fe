package io.cameliceberg.internal.format;

import static io.cameliceberg.testing.Lake.LETTERS;
import static io.cameliceberg.testing.Lake.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.objects.JdbcValues;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowsPathTest extends LakeTest {
    private static final String PAGED = CREATE + "&rowsPath=data.items&columns=id long";

    record Item(long id) {}

    record Data(List<Item> items) {}

    record Page(int page, Data data) {}

    private static String page(String items) {
        return "{'data':{'items':[" + items + "]},'next':null}";
    }

    private void assertLetters(String... bodies) {
        assertThat(lake.letterBodies())
                .containsExactlyElementsOf(Arrays.stream(bodies)
                        .map(body -> body.replace('\'', '"'))
                        .toList());
    }

    @Test
    void readsPagesInEveryFormOfJson() {
        lake.write(PAGED, json("""
                \uFEFF{'items':[{'id':0}],'x':{'data':'}]\\''},'data':{'n':-1e3,'items':[{'id':1},{'id':2}],'z':[{}]}}
                {'DATA':{'It\\u0065ms':[{'id':3}]}}{'data':{'items':[]}}
                [{'data':{'items':{'id':4}}},{'data':[{'items':[{'id':5}]},[],{'items':[{'id':6}]}]}]
                {
                  'data' : { 'items' : [
                    { 'id' : 7 }
                  ], 'Items' : [{ 'id' : 0 }] }
                }
                {'data':[]} []"""));

        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(1L, 2L, 3L, 4L, 5L, 6L, 7L);
    }

    @Test
    void readsJavaDocuments() throws IOException {
        lake.write(
                PAGED,
                List.of(
                        new Page(1, new Data(List.of(new Item(1), new Item(2)))),
                        Map.of("Data", Map.of("items", List.of(new Item(3)).iterator())),
                        Map.of("data", List.of(Map.of("items", Map.of("id", 4)))),
                        new ObjectMapper().readTree(json(page("{'id':5}"))),
                        Map.of("data", new JdbcValues.Json("{\"items\":[{\"id\":6}]}")),
                        new String(json(page("{'id':7}")), UTF_8)));

        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(1L, 2L, 3L, 4L, 5L, 6L, 7L);
        assertThat(lake.refuse(PAGED, Map.of("error", "busy"), ErrorCode.INVALID_ROW))
                .contains("has no rowsPath=data.items");
    }

    @Test
    void theRowsInsideATablesRowsKeepTheirTypes() {
        lake.write(CREATE + "&columns=parts list<struct<n: int, at: time>>", json("{'parts':[{'n':1},{'n':2}]}"));
        lake.routes(routes -> routes.from("direct:copy")
                .to("iceberg:ns.t?operation=read")
                .to("iceberg:ns.parts?autoCreate=true&rowsPath=parts&rename=n as id"));

        lake.write("direct:copy", null);

        assertThat(lake.schema("ns.parts")).isEqualTo("id int, at time");
        assertThat(lake.rows("ns.parts")).containsExactlyInAnyOrder("{id=1}", "{id=2}");
    }

    @Test
    void theLimitsHoldForARowAndNotForItsDocument() {
        String uri = PAGED + "&maxRowBytes=20&maxDepth=1&" + LETTERS;
        List<Item> items = IntStream.range(0, 100).mapToObj(Item::new).toList();

        lake.write(uri, new Page(1, new Data(items)));
        lake.write(uri, json(page("{'id':1},{'id':1234567890123456},{'id':[1]},{'id':2}")));

        assertThat(lake.ids("ns.t")).hasSize(102);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE)).containsExactly("LIMIT_EXCEEDED", "LIMIT_EXCEEDED");
    }

    @Test
    void aDocumentThatIsCutOffAnywhereFails() {
        byte[] whole = json("{'a':[1,'x\\n',{}],'data':{'items':[{'id':1}, {'id':2}],'b':true}}");
        for (int length = 1; length < whole.length; length++) {
            assertThat(lake.refuse(PAGED, Arrays.copyOf(whole, length), ErrorCode.INVALID_ROW))
                    .contains("rowsPath=data.items is not JSON: the body ends before the document does");
        }
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void aPageThatIsCutOffAnywhereCostsNoOtherPage() {
        String whole = "{'a':[1,'x',{}],'data':{'items':[{'id':-1,'o':{}}, {'id':-2}],'b':true}}";
        StringBuilder body = new StringBuilder();
        for (int length = 1; length < whole.length(); length++) {
            body.append(whole, 0, length)
                    .append('\n')
                    .append(page("{'id':" + length + "}"))
                    .append('\n');
            body.append(page("{'id':" + (1000 + length) + "}")).append('\n');
        }

        lake.write(PAGED + "&" + LETTERS, json(body.toString()));

        assertThat(lake.letters).hasSize(whole.length() - 1);
        String letters = String.join("", lake.letterBodies());
        List<Long> ids = lake.ids("ns.t");
        for (long length = 1; length < whole.length(); length++) {
            // A page that follows a colon, a comma or a bracket is a value of the broken one, and goes with it.
            assertThat(ids.contains(length)).isNotEqualTo(letters.contains("\"id\":" + length + "}"));
            assertThat(ids).contains(1000 + length);
        }
    }

    @Test
    void aBadElementOrDocumentIsOneDeadLetter() {
        List<String> documents = List.of(
                "{'error':'busy'}",
                "{'data':{'items':null}}",
                "{'data':{'items':'none'}}",
                "{'data':nul l}\n",
                "Bad Gateway\n");

        lake.write(
                PAGED + "&" + LETTERS,
                json(page("{'id':1},{'id':,},7,{'id':'x'},{'id':2}") + "\n"
                        + page("\n{'id':3},\n{'id':'cut},\n{'id':4}\n") + "\n"
                        + String.join("", documents.subList(0, 4)) + page("{'id':5}") + "\n" + documents.get(4)
                        + page("{'id':6}")));

        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(1L, 2L, 3L, 4L, 5L, 6L);
        assertThat(lake.letterBodies().subList(0, 4))
                .containsExactly("{\"id\":,}", "7", "{\"id\":\"x\"}", "{\"id\":\"cut},\n");
        assertThat(lake.letterBodies().subList(4, lake.letters.size()))
                .map(body -> body.replace('"', '\''))
                .isEqualTo(documents);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE))
                .map(RowShape::isAboutDocument)
                .containsExactly(false, false, false, false, true, true, true, true, true);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anElementOnTheWayThatLacksThePathIsOneDeadLetter(boolean asJavaObjects) throws IOException {
        byte[] text = json("{'n':1,'data':[{'error':'busy'}, {'items':[{'id':1}],'z':1}, {'items':null},"
                + " [{'Itemz':[{'id':0}]}], {'items':'oops'}, 7, null, {'items':{'id':2}}],'z':1}");
        Object body = asJavaObjects ? new ObjectMapper().readValue(text, Map.class) : text;

        assertThat(lake.refuse(PAGED, body, ErrorCode.INVALID_ROW))
                .contains("has no rowsPath=data.items in an element of data: its fields are error.");
        lake.write(PAGED + "&deadLetterTable=ns.bad", body);

        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(1L, 2L);
        assertThat(Tables.list(IcebergGenerics.read(lake.table("ns.bad")).build()))
                .map(letter -> UTF_8.decode((ByteBuffer) letter.getField("payload"))
                        .toString()
                        .replace('"', '\''))
                .containsExactlyInAnyOrder(
                        "{'error':'busy'}", "{'items':null}", "{'Itemz':[{'id':0}]}", "{'items':'oops'}", "7", "null");
    }

    @Test
    void namesTheFieldsThatADocumentHasInsteadOfThePath() {
        assertThat(lake.refuse(PAGED, json("{'a':1,'b c':{'x':1}}"), ErrorCode.INVALID_ROW))
                .endsWith("rowsPath=data.items: its fields are a, `b c`.");
        assertThat(lake.refuse(PAGED, json("{'a':1,'data':{'rows':[]},'z':1}"), ErrorCode.INVALID_ROW))
                .endsWith("the fields of data are rows.");
    }

    @Test
    void aBodyOfAnotherFormatIsOneDeadLetter() {
        lake.write(PAGED + "&" + LETTERS, json("a,b\n1,2\n{3,4"));

        assertLetters("a,b\n1,2\n{3,4");
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE).get(0)).contains("seems to be CSV");
    }

    @Test
    void theLetterOfADocumentHasNoExcludedFieldAtAnyLevel() {
        lake.write(
                PAGED + "&exclude=card, who.mail&" + LETTERS,
                json("{'data':{'rows':[{'id':1,'card':1,'who':{'mail':1,'n':2},'mail':3}]}}"));

        assertLetters("{'data':{'rows':[{'id':1,'who':{'n':2},'mail':3}]}}");
    }

    @Test
    void refusesAPathThatStandsTwice() {
        assertThat(lake.refuse(PAGED, json("{'data':{'Items':[],'items':[{'id':1}]}}"), ErrorCode.INVALID_ROW))
                .contains("items stands twice");
    }

    /** The text before the rows, the rows, and the text after them are each larger than the heap. */
    @Test
    @Tag("large")
    void streamsADocumentFromAFile() throws Exception {
        Path file = Files.createDirectories(folder.resolve("in")).resolve("export.json");
        String kilobyte = "x".repeat(1024);
        int count = 100_000;
        try (Writer out = Files.newBufferedWriter(file)) {
            out.write("{\"before\":\"");
            for (int i = 0; i < count; i++) {
                out.write(kilobyte);
            }
            for (String name : List.of("\",\"items\":[", "],\"after\":[")) {
                out.write(name);
                for (int i = 0; i < count; i++) {
                    out.write((i == 0 ? "" : ",") + "{\"ID\":" + i + ",\"card\":\"" + kilobyte + "\"}");
                }
            }
            out.write("]}");
        }
        Files.setLastModifiedTime(file, Inbox.LONG_AGO);
        String uri = CREATE + "&rowsPath=items&exclude=card&rename=ID as id&deadLetterTable=ns.bad&warehouse="
                + folder.resolve("lake");

        try (ChildJvm child = new ChildJvm(
                folder, List.of("-Xmx96m"), Loader.class, file.getParent().toString(), uri)) {
            child.awaitSuccess(80);
        }

        assertThat(lake.schema("ns.t")).isEqualTo("id long");
        assertThat(lake.ids("ns.t").stream().distinct().count()).isEqualTo(count);
    }

    static final class Loader {
        private Loader() {}

        public static void main(String[] args) throws Exception {
            CamelContext camel = new DefaultCamelContext();
            CompletableFuture<Exchange> done = new CompletableFuture<>();
            RouteBuilder.addRoutes(
                    camel,
                    routes -> routes.from("file:" + args[0])
                            .onCompletion()
                            .process(done::complete)
                            .end()
                            .to(args[1]));
            camel.start();
            done.get();
            camel.stop();
        }
    }
}
