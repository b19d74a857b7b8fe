package io.cameliceberg.internal.camel.source;

import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.Exchange;
import org.apache.camel.dataformat.csv.CsvDataFormat;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Camel puts U+FFFD for the bytes that it cannot decode, before the endpoint sees the text. */
class ReplacedTextTest extends LakeTest {
    private final List<Exception> failures = new CopyOnWriteArrayList<>();

    enum Decoding {
        CSV,
        LAZY_CSV,
        STRING,
        LINES,
        AGGREGATED;

        String text(String name) {
            return this == CSV || this == LAZY_CSV ? "name\n" + name + "\n" : "{\"name\":\"" + name + "\"}\n";
        }

        ProcessorDefinition<?> after(RouteDefinition from) {
            CsvDataFormat csv = new CsvDataFormat().setUseOrderedMaps(true).setLazyLoad(this == LAZY_CSV);
            return switch (this) {
                case CSV, LAZY_CSV -> from.unmarshal(csv);
                case STRING -> from.convertBodyTo(String.class);
                case LINES -> from.split().tokenize("\n").streaming();
                case AGGREGATED ->
                    from.convertBodyTo(String.class)
                            .aggregate(new IcebergAggregationStrategy())
                            .constant(true)
                            .completionSize(1);
            };
        }
    }

    private void load(Decoding decoding, String name, Charset charset, String options, String end) throws IOException {
        Path inbox = Files.createDirectories(folder.resolve("inbox"));
        Files.writeString(inbox.resolve("names"), decoding.text(name), charset);
        Files.createFile(inbox.resolve("names.ready"));
        lake.routes(routes -> {
            routes.onException(Exception.class)
                    .process(failed -> failures.add(failed.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class)));
            decoding.after(routes.from("file:" + inbox + "?initialDelay=0&doneFileName=${file:name}.ready"
                                    + "&move=done&moveFailed=failed" + options)
                            // As a remote file's content is held. Camel reads a local file strictly by itself.
                            .convertBodyTo(byte[].class))
                    .to(CREATE + "&" + Lake.LETTERS);
        });
        await().until(() -> Files.exists(inbox.resolve("done/names")) || Files.exists(inbox.resolve("failed/names")));
        assertThat(inbox.resolve(end)).exists();
    }

    @ParameterizedTest
    @EnumSource
    void failsAFileInAnotherEncoding(Decoding decoding) throws IOException {
        load(decoding, "Müller", ISO_8859_1, "", "failed");

        assertThat(failures).first().asString().contains("INVALID_ROW", "names", "Set charset");
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void keepsACharacterThatTheFileReallyHolds(Decoding decoding) throws IOException {
        load(decoding, "M\uFFFDller", UTF_8, "", "done");

        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(lake.rows("ns.t")).containsExactly("{name=M\uFFFDller}"));
    }

    @Test
    void landsTheFileOnceItsCharsetIsNamed() throws IOException {
        load(Decoding.CSV, "Müller", ISO_8859_1, "&charset=windows-1252", "done");

        assertThat(lake.rows("ns.t")).containsExactly("{name=Müller}");
    }

    @ParameterizedTest
    @EnumSource(names = {"CSV", "STRING", "LINES"})
    void asksForTheCharsetOfBytesThatAreGone(Decoding decoding) {
        lake.routes(routes -> decoding.after(routes.from("direct:in")).to(CREATE));

        Exchange sent = lake.send("direct:in", decoding.text("Müller").getBytes(ISO_8859_1));
        sent.setException(sent.getException(IcebergException.class));

        assertThat(Lake.failed(sent, INVALID_ROW)).contains("CamelCharsetName");
        byte[] real = decoding.text("\uFFFD").getBytes(UTF_8);
        Lake.succeeded(lake.send("direct:in", real, Map.of(Exchange.CHARSET_NAME, "UTF-8")));
        assertThat(lake.rows("ns.t")).containsExactly("{name=\uFFFD}");
    }

    @Test
    void keepsTheCharacterWhereNoStepDecodes() {
        lake.routes(routes -> routes.from("direct:in").split(routes.body()).to(CREATE));

        lake.write("direct:in", List.of(Map.of("name", "\uFFFD"), "{\"name\":\"\uFFFD\"}"));

        assertThat(lake.rows("ns.t")).containsExactly("{name=\uFFFD}", "{name=\uFFFD}");
    }
}
