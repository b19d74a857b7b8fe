package io.cameliceberg.internal.camel.producer;

import static io.cameliceberg.testing.Lake.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Warnings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.camel.dataformat.csv.CsvDataFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A usual mistake is reported once, with its source and a cure that works. */
class CuresTest extends LakeTest {
    private static final String URI = CREATE + "&" + Lake.LETTERS;

    private String onlyLetter(String uri, Object body) {
        lake.letters.clear();
        lake.write(uri, body);
        assertThat(lake.letters.size()).isEqualTo(1);
        assertThat(lake.exists("ns.t")).isFalse();
        return lake.letterHeaders(IcebergConstants.ERROR_MESSAGE).get(0);
    }

    @Test
    void refusesListsOfCellsWhole() {
        lake.routes(routes -> {
            routes.from("direct:strict").unmarshal(new CsvDataFormat()).to(CREATE);
            routes.from("direct:list").unmarshal(new CsvDataFormat()).to(URI);
            routes.from("direct:lazy")
                    .unmarshal(new CsvDataFormat().setLazyLoad(true))
                    .to(URI);
        });
        String csv = "zip,note\n00501,{}\n" + "00544,x\n".repeat(1200);

        assertThat(lake.refuse("direct:strict", csv, ErrorCode.INVALID_ROW))
                .contains("lists of cells", "useOrderedMaps");
        for (String route : List.of("direct:list", "direct:lazy")) {
            assertThat(onlyLetter(route, csv)).contains("lists of cells", "useOrderedMaps");
            assertThat(lake.letterBodies().get(0).lines())
                    .hasSize(1202)
                    .startsWith("[\"zip\",\"note\"]", "[\"00501\",\"{}\"]");
        }
    }

    @Test
    void refusesAnyCollectionWithNoRowWhole() {
        for (Object body : List.of(List.of("one", "two"), new String[] {"one", "two"}, Stream.of("one", "two"))) {
            assertThat(onlyLetter(URI, body)).contains("no element is a row");
            assertThat(lake.letterBodies()).containsExactly("one\ntwo\n");
        }
        onlyLetter(URI, List.of(1, 2.5, true));
        onlyLetter(URI, List.of(json("{'id':}"), json("{'id':")));
        onlyLetter(URI, List.of("x".repeat(700_000), "y".repeat(700_000), "z"));
        assertThat(lake.letterBodies().get(0).length()).isEqualTo(1_400_004);
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void landsTheRowsOfACollectionThatStartsBadly() {
        lake.write(URI, List.of("one", "two", "{\"id\":1}"));
        lake.write(URI, Stream.of(List.of("a", "b"), List.of(Map.of("id", 2))));
        assertThat(lake.letterBodies()).containsExactly("one", "two", "a\nb\n");

        lake.write(URI, Stream.concat(Stream.generate(() -> "x").limit(1500), Stream.of(Map.of("id", 3), "y")));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L);
        assertThat(lake.letterBodies()).hasSize(5).endsWith("x\n".repeat(1500), "y");
    }

    @Test
    void namesTheDelimiterOfACsvFile() {
        lake.routes(routes -> routes.from("direct:in")
                .unmarshal(new CsvDataFormat().setUseOrderedMaps(true))
                .to(URI));

        assertThat(onlyLetter("direct:in", "id;price\n1;2,50\n2;3\n")).contains("delimiter to a semicolon");
        assertThat(onlyLetter("direct:in", "id\trate\n1\t.5\n2\t.6\n")).contains("delimiter to a tab");
        assertThat(onlyLetter(URI, "id\trate\n1\t.5\n")).contains("seems to be CSV", "format=csv");

        lake.write("direct:in", "\"last, first\"\n\"Diaz, Omar\"\n");
        assertThat(lake.rows("ns.t")).containsExactly("{last, first=Diaz, Omar}");
    }

    @Test
    void callsANumberNoObject() {
        assertThat(lake.refuse(CREATE, "42", ErrorCode.INVALID_ROW)).endsWith("must be an object, but this is 42.");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
                    {'zip':1} {'zip':'00501'}                   | zip string
                    {'a':{'b c':1}} {'a':{'b c':'x'}}           | a.`b c` string
                    {'l':[{'n':1}]} {'l':[{'s':'x','n':true}]}  | l list<struct<n: string>>
                    {'l':[[[1]]]} {'l':[[2]]}                   | l list<list<string>>
                    {'b':true} {'b':7}                          | b string
                    """)
    void givesADeclarationThatTakesTheValue(String rows, String declaration) {
        assertThat(lake.refuse(CREATE, json(rows), ErrorCode.TYPE_MISMATCH)).contains("columns=" + declaration + ".");

        lake.write(CREATE + "&columns=" + declaration, json(rows));
        assertThat(lake.rows("ns.t")).hasSize(2);
    }

    @Test
    void namesEachFileThatHasABadRow() throws IOException {
        Path inbox = Files.createDirectories(folder.resolve("inbox"));
        Files.writeString(inbox.resolve("a.json"), "<a/>", UTF_8);
        Files.writeString(inbox.resolve("b.json"), "<b/>", UTF_8);
        List<String> errors = new CopyOnWriteArrayList<>();

        try (Warnings warnings = new Warnings()) {
            lake.routes(routes -> routes.from("file:" + inbox + "?readLock=rename&initialDelay=0")
                    .to(URI)
                    .doTry()
                    .to(CREATE)
                    .doCatch(Exception.class)
                    .process(exchange -> errors.add("" + exchange.getProperty("CamelExceptionCaught"))));
            await().atMost(Duration.ofSeconds(20)).until(() -> errors.size() == 2);

            for (String name : List.of("a.json.", "b.json.")) {
                assertThat(errors).anyMatch(error -> error.contains(name));
                assertThat(warnings.containing("dead-lettered")).anyMatch(line -> line.contains(name));
            }
        }
    }
}
