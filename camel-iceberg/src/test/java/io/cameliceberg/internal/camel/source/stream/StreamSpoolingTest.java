package io.cameliceberg.internal.camel.source.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.LargeBody;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.StreamCache;
import org.apache.camel.converter.stream.FileInputStreamCache;
import org.apache.camel.support.builder.OutputStreamBuilder;
import org.apache.commons.io.input.BrokenInputStream;
import org.junit.jupiter.api.Test;

/** Where a streamed body is cached, and for how long. {@code LargeSourcesTest} loads streams that exceed the heap. */
class StreamSpoolingTest extends LakeTest {
    private final byte[] large = LargeBody.rows(0, 2);

    /** For each step that {@link #read} the body: where it was, and whether it was whole. */
    private final List<String> seen = new CopyOnWriteArrayList<>();

    private final Processor read = exchange -> {
        StreamCache cache = (StreamCache) exchange.getMessage().getBody();
        boolean isWhole = Arrays.equals(exchange.getMessage().getBody(byte[].class), large);
        seen.add((cache.inMemory() ? "heap" : "disk") + (isWhole ? "" : ", other content"));
    };

    private static InputStream stream(byte[] content) {
        return new BufferedInputStream(new ByteArrayInputStream(content));
    }

    /** Caches a stream as {@code http:} and the formats that unpack do. */
    private void fetch(Exchange exchange) throws IOException {
        OutputStreamBuilder response = OutputStreamBuilder.withExchange(exchange);
        stream(large).transferTo(response);
        exchange.getMessage().setBody(response.build());
    }

    @Test
    void spoolsOnlyALargeStreamOfARouteThatWrites() {
        lake.routes(routes -> {
            routes.from("direct:in").process(read).to(EVOLVE).process(read).to("direct:other");
            routes.from("direct:other").process(read);
            routes.from("direct:fetch").process(this::fetch).process(read);
        });

        lake.write("direct:in", stream(large));
        lake.write("direct:in", stream(Lake.json("{'id':2}")));
        assertThat(seen.subList(0, 3)).containsOnly("disk");
        assertThat(seen.subList(3, 6)).containsOnly("heap, other content");

        lake.write("direct:other", stream(large));
        lake.write("direct:fetch", null);
        assertThat(seen.subList(6, 8)).containsOnly("heap");
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L);
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void keepsTheBodyForARedeliveryAndForTheErrorHandler() {
        AtomicInteger attempts = new AtomicInteger();
        lake.routes(routes -> {
            routes.onException(IOException.class)
                    .maximumRedeliveries(1)
                    .redeliveryDelay(0)
                    .process(read);
            routes.from("direct:in")
                    .process(exchange -> {
                        read.process(exchange);
                        throw new IOException("attempt " + attempts.incrementAndGet());
                    })
                    .to(EVOLVE);
        });

        assertThat(lake.send("direct:in", stream(large)).getException()).hasMessage("attempt 2");
        assertThat(seen).containsExactly("disk", "disk", "disk");
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void keepsTheBodyForStepsThatOutlastTheExchange() {
        CountDownLatch ended = new CountDownLatch(1);
        lake.routes(routes -> {
            routes.from("direct:in")
                    .onCompletion()
                    .process(read)
                    .end()
                    .process(this::fetch)
                    .wireTap("direct:late")
                    .multicast()
                    .parallelProcessing()
                    .to(EVOLVE, "iceberg:ns.second?schemaEvolution=true");
            routes.from("direct:late").process(exchange -> ended.await()).process(read);
        });

        lake.write("direct:in", null);
        ended.countDown();

        await().until(() -> seen.size() == 2 && lake.spillFiles().isEmpty());
        assertThat(seen).containsOnly("disk");
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L).isEqualTo(lake.ids("ns.second"));
    }

    @Test
    void keepsTheBodyInAnAggregator() {
        lake.routes(routes -> routes.from("direct:in")
                .aggregate(routes.constant(1), (first, next) -> first == null ? next : first)
                .completionSize(2)
                .to(EVOLVE)
                .process(read));

        lake.write("direct:in", stream(large));
        lake.write("direct:in", "ends the group");

        await().until(() -> !seen.isEmpty());
        assertThat(seen).containsExactly("disk");
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
    }

    @Test
    void spoolsWhatAStepCachesIntoAPrivateFolder() throws IOException {
        List<Path> files = new CopyOnWriteArrayList<>();
        lake.routes(routes -> {
            routes.from("direct:fetch").process(this::fetch);
            routes.from("direct:in")
                    .to("direct:fetch")
                    .to(EVOLVE)
                    .process(read)
                    .process(exchange -> files.addAll(lake.spillFiles()));
        });

        lake.write("direct:in", null);

        assertThat(seen).containsExactly("disk");
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
        assertThat(lake.spillFiles()).isEmpty();
        Path spool = files.get(0).getParent();
        assertThat(Files.getPosixFilePermissions(spool)).isEqualTo(PosixFilePermissions.fromString("rwx------"));
        lake.camel.stop();
        assertThat(spool).doesNotExist();
    }

    @Test
    void landsNothingOfAStreamThatBreaksOff() {
        lake.routes(routes -> {
            routes.errorHandler(
                    routes.defaultErrorHandler().maximumRedeliveries(2).redeliveryDelay(0));
            routes.from("direct:in").to(EVOLVE);
        });

        Exchange sent = lake.send(
                "direct:in",
                new SequenceInputStream(
                        stream(large), new BrokenInputStream(() -> new IOException("connection reset"))));

        assertThat(sent.getException()).hasStackTraceContaining("connection reset");
        assertThat(lake.exists("ns.t")).isFalse();
        assertThat(lake.spillFiles()).isEmpty();
    }

    @Test
    void namesSpillDirectoryIfItCannotBeWritten() throws IOException {
        Files.createFile(folder.resolve("spill"));
        lake.routes(routes -> routes.from("direct:in").to(EVOLVE));

        assertThat(lake.send("direct:in", stream(large)).getException()).hasMessageContaining("Set spillDirectory");
    }

    @Test
    void refusesAnEndlessReaderByNamingTheSetting() {
        lake.routes(routes -> routes.from("direct:in").to(EVOLVE));
        Reader endless = new Reader() {
            @Override
            public int read(char[] text, int from, int length) {
                Arrays.fill(text, from, from + length, '\n');
                return length;
            }

            @Override
            public void close() {}
        };

        IcebergException failure = lake.send("direct:in", endless).getException(IcebergException.class);

        assertThat(failure.code()).isEqualTo(ErrorCode.LIMIT_EXCEEDED);
        assertThat(failure).hasMessageContaining("streamCache=false");
    }

    @Test
    void leavesCachingToTheUserWhoHasSetItUp() throws Exception {
        List<Object> bodies = new CopyOnWriteArrayList<>();
        Processor note = exchange -> bodies.add(exchange.getMessage().getBody());
        InputStream uncached = stream(large);
        lake.routes(routes ->
                routes.from("direct:off").streamCache("false").process(note).to(EVOLVE));
        lake.write("direct:off", uncached);

        lake.camel.getStreamCachingStrategy().setSpoolDirectory(folder.toFile());
        lake.camel.getStreamCachingStrategy().addSpoolRule(length -> length > 10);
        lake.routes(routes -> routes.from("direct:own").process(note).to(EVOLVE));
        lake.write("direct:own", stream(Lake.json("{'id':2}   \n")));

        assertThat(bodies.get(0)).isSameAs(uncached);
        assertThat(bodies.get(1)).isInstanceOf(FileInputStreamCache.class);
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L);
    }
}
