package io.cameliceberg.internal.format;

import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static io.cameliceberg.testing.Archives.gzip;
import static io.cameliceberg.testing.Archives.join;
import static io.cameliceberg.testing.Archives.zip;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.Inbox;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.DefaultMessage;
import org.apache.camel.support.ExpressionAdapter;
import org.apache.commons.compress.compressors.gzip.GzipCompressorOutputStream;
import org.apache.commons.compress.compressors.gzip.GzipParameters;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which format a body is read in, and in which charset. */
class FormatChoiceTest extends LakeTest {
    private static final String CSV = "name\nZoë\n";
    private static final String JSON = "{\"name\":\"Zoë\"}";
    private static final String ROW = "{name=Zoë}";
    private static final Map<String, Object> NAMED_CSV = Map.of(Exchange.FILE_NAME, "x.csv");

    /** Gives a message for each entry, with its name, as Camel's ZipSplitter does. */
    private static final class Unzip extends ExpressionAdapter {
        @Override
        public Object evaluate(Exchange exchange) {
            List<Message> entries = new ArrayList<>();
            try (ZipInputStream zip = new ZipInputStream(exchange.getMessage().getBody(InputStream.class))) {
                for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                    Message message = new DefaultMessage(exchange.getContext());
                    message.setHeader(Exchange.FILE_NAME, entry.getName());
                    message.setBody(new ByteArrayInputStream(zip.readAllBytes()));
                    entries.add(message);
                }
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
            return entries;
        }
    }

    private void write(String uri, Object body, Map<String, Object> headers) {
        Lake.succeeded(lake.send(uri, body, headers));
    }

    @Test
    void findsCsvByItsNameOrType() throws IOException {
        ByteArrayOutputStream named = new ByteArrayOutputStream();
        GzipParameters header = new GzipParameters();
        header.setFileName("x.csv");
        try (GzipCompressorOutputStream gzip = new GzipCompressorOutputStream(named, header)) {
            gzip.write(join(CSV));
        }
        List<Map<String, Object>> labels = List.of(
                Map.of(Exchange.FILE_NAME, "in/ORDERS.TSV"),
                Map.of("CamelAwsS3Key", "2026/x.Csv.GZ", "CamelAwsS3ContentType", "binary/octet-stream"),
                Map.of("CamelAwsS3Key", "export", "CamelAwsS3ContentType", "text/csv"),
                Map.of("content-type", "Text/CSV ; header=present"),
                Map.of("Content-Type", "text/tab-separated-values"),
                Map.of("Content-Disposition", "attachment; filename=\"my orders.csv\""),
                Map.of(Exchange.HTTP_URI, "/upload/x.csv?day=1"));

        // One exchange, in which each message has its own headers.
        lake.write(
                CREATE, labels.stream().map(label -> lake.exchange(CSV, label)).toList());
        lake.write(
                CREATE,
                labels.stream().map(label -> lake.exchange(gzip(CSV), label)).toList());
        lake.write(CREATE, List.of(Files.writeString(folder.resolve("own.csv"), CSV), named.toByteArray()));
        lake.write(CREATE + "&format=csv", CSV);
        write(CREATE, zip("-", CSV), Map.of(Exchange.FILE_NAME, "x.csv.zip"));

        assertThat(lake.rows("ns.t")).hasSize((2 * labels.size()) + 4).containsOnly(ROW);
    }

    @Test
    void takesJsonThatAStepHasMadeOfACsvFile() {
        Map<String, Object> stale = Map.of(
                Exchange.FILE_NAME, "x.csv", Exchange.CONTENT_TYPE, "text/csv", Exchange.CHARSET_NAME, "windows-1252");
        List<Object> bodies = List.of(
                JSON,
                join("\uFEFF\n " + JSON),
                new ByteArrayInputStream(join("[\n  " + JSON + "\n]")),
                List.of(JSON),
                "[ ]",
                "\n");

        lake.write(
                CREATE, bodies.stream().map(body -> lake.exchange(body, stale)).toList());

        assertThat(lake.rows("ns.t")).containsExactly(ROW, ROW, ROW, ROW);
        assertThat(Lake.failed(lake.send(CREATE, List.of("Zoë,1"), stale), INVALID_ROW))
                .contains("not JSON");
        assertThat(lake.refuse(CREATE + "&format=csv", JSON, INVALID_ROW)).contains("seems to be JSON");
    }

    @Test
    void takesHeadingsThatOnlyLookLikeJsonOrXml() {
        write(EVOLVE, "[a],[b]\nx,y\n", NAMED_CSV);
        write(EVOLVE, "<TICKER>,<DATE>\nx,y\n", NAMED_CSV);
        write(EVOLVE, "PAR1,PARE\nx,y\n", NAMED_CSV);

        assertThat(lake.table("ns.t").schema().columns())
                .extracting(column -> column.name())
                .containsExactly("[a]", "[b]", "<TICKER>", "<DATE>", "PAR1", "PARE");
    }

    @Test
    void saysWhatAWorkbookOrAPageIs() {
        byte[] xls = join(new byte[] {(byte) 0xd0, (byte) 0xcf, 0x11, (byte) 0xe0}, "\n1,2\n3,4\n");

        assertRefusedWhole(
                "Save each sheet as CSV",
                zip("[Content_Types].xml", "<Types/>", "xl/workbook.xml", "<workbook/>"),
                zip("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
                xls);
        assertRefusedWhole(
                "XML or HTML",
                join("<?xml version='1.0'?>\n<a>1,2</a>\n"),
                join("\n<table>\n<tr><td>1,2</td></tr>\n</table>\n"),
                join("<!DOCTYPE html>\n<p>Please, sign in\n"));
    }

    private void assertRefusedWhole(String says, byte[]... bodies) {
        for (byte[] body : bodies) {
            for (Map<String, Object> label : List.of(NAMED_CSV, Map.<String, Object>of())) {
                assertThat(Lake.failed(lake.send(CREATE, body, label), INVALID_ROW))
                        .contains(says);
                lake.letters.clear();
                write(CREATE + "&" + Lake.LETTERS, body, label);
                assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE))
                        .singleElement()
                        .asString()
                        .contains(says);
                assertThat(lake.letters.get(0).getIn().getBody()).isEqualTo(body);
            }
        }
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void decodesCsvOnceInTheCharsetThatCountsMost() {
        Map<String, Object> latin = Map.of(Exchange.CONTENT_TYPE, "text/csv;Charset=\"ISO-8859-1\"");
        Map<String, Object> unknown = Map.of(Exchange.CONTENT_TYPE, "text/csv; charset=binary");

        write(CREATE, CSV.getBytes(ISO_8859_1), latin);
        write(CREATE, gzip(CSV.getBytes(ISO_8859_1)), latin);
        write(CREATE + "&charset=UTF-16", CSV.getBytes(UTF_16), latin);
        write(CREATE + "&charset=UTF-16", CSV, latin);
        write(CREATE + "&charset=UTF-16", new StringReader(CSV), unknown);

        assertThat(lake.rows("ns.t")).hasSize(5).containsOnly(ROW);
        assertThat(Lake.failed(lake.send(CREATE, join(CSV), unknown), INVALID_ROW))
                .contains("binary", "Set charset");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void appliesTheCharsetOfAFileToItsUnpackedText(boolean isAggregated) throws IOException {
        Path in = folder.resolve("in");
        Inbox.drop(in.resolve("a.csv"), CSV.getBytes(ISO_8859_1));
        Inbox.drop(in.resolve("b.csv.gz"), gzip(CSV.getBytes(ISO_8859_1)));
        Inbox.drop(in.resolve("c.json"), JSON.getBytes(ISO_8859_1));
        Inbox.drop(in.resolve("d.zip"), zip("d.json", JSON.getBytes(ISO_8859_1), "e.csv", CSV.getBytes(ISO_8859_1)));
        Inbox.drop(in.resolve("f.avro"), AvroFilesTest.file("null", "{'name':'name','type':'string'}", JSON));

        lake.routes(routes -> {
            RouteDefinition route = routes.from("file:" + in + "?charset=iso-8859-1&initialDelay=0&move=../done");
            if (isAggregated) {
                route.aggregate(routes.constant(1), new IcebergAggregationStrategy())
                        .completionSize(5)
                        .to(CREATE);
            } else {
                route.to(CREATE);
            }
        });

        await().until(() -> Lake.filesUnder(folder.resolve("done")).size() == 5);
        assertThat(lake.rows("ns.t")).hasSize(6).containsOnly(ROW);
    }

    @ParameterizedTest
    @ValueSource(classes = {String.class, byte[].class, InputStream.class})
    void doesNotDecodeAgainWhatAStepHasDecoded(Class<?> type) throws IOException {
        Inbox.drop(folder.resolve("in/a.csv"), CSV.getBytes(ISO_8859_1));

        lake.routes(routes -> routes.from("file:" + folder + "/in?charset=iso-8859-1&initialDelay=0&move=../done")
                .convertBodyTo(type)
                .to(CREATE));

        await().until(() -> Files.exists(folder.resolve("done/a.csv")));
        assertThat(lake.rows("ns.t")).containsExactly(ROW);
    }

    @Test
    void refusesTheLinesOfASplitCsvFile() {
        String uri = CREATE + "&" + Lake.LETTERS;
        lake.routes(routes -> {
            routes.from("direct:lines").split(routes.body().tokenize("\n")).to(uri);
            routes.from("direct:groups")
                    .split()
                    .tokenize("\n", 2)
                    .streaming()
                    .setHeader(Exchange.FILE_NAME, routes.simple("${exchangeId}.csv"))
                    .to(uri);
            routes.from("direct:bytes")
                    .split(routes.body().tokenize("\n"))
                    .convertBodyTo(byte[].class)
                    .to(uri + "&format=csv");
            routes.from("direct:entries").split(new Unzip()).to("direct:lines");
            routes.from("direct:titled")
                    .split(routes.body().tokenize("\n"))
                    .to(uri + "&header=false&columns=id long&skipLines=1");
        });

        for (String route : List.of("lines", "groups", "bytes", "entries", "titled")) {
            Object body = route.equals("entries") ? zip("a.csv", "id\n1\n2\n3\n") : "id\n1\n2\n3\n";
            assertThat(Lake.failed(lake.send("direct:" + route, body, NAMED_CSV), INVALID_ROW))
                    .as(route)
                    .contains("Remove the splitter", "header=false");
        }
        assertThat(lake.letters).isEmpty();
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void takesThePartsOfASplitThatLoseNoRow() {
        lake.routes(routes -> {
            routes.from("direct:entries").split(new Unzip()).to(CREATE);
            routes.from("direct:texts")
                    .split(new Unzip())
                    .convertBodyTo(String.class)
                    .to(CREATE);
            routes.from("direct:rows").split(routes.body().tokenize("\n")).to(CREATE + "&header=false&columns=id long");
            routes.from("direct:json")
                    .split(routes.body().tokenize("\n"))
                    .setBody(routes.body().prepend("{\"id\":").append("}"))
                    .to(CREATE);
            routes.from("direct:after")
                    .split(routes.body().tokenize("\n"))
                    .to("mock:lines")
                    .end()
                    .to(CREATE);
        });

        lake.write(CREATE, "{\"id\":0}");
        write("direct:entries", zip("a.csv", "id\n1\n", "b.csv", "id\n2\n"), Map.of(Exchange.FILE_NAME, "x.zip"));
        write("direct:texts", zip("a.csv", "id\n3\n"), Map.of());
        write("direct:rows", "4\n5\n", NAMED_CSV);
        write("direct:json", "6\n7\n", NAMED_CSV);
        write("direct:after", "id\n8\n", NAMED_CSV);

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L);
    }
}
