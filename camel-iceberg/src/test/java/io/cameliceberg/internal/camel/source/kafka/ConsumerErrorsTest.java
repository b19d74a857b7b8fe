package io.cameliceberg.internal.camel.source.kafka;

import static org.apache.camel.health.HealthCheck.State.DOWN;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Health;
import io.cameliceberg.testing.Scrape;
import io.cameliceberg.testing.Warnings;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Deserializer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A record that runs the consumer's thread out of memory. */
class ConsumerErrorsTest extends KafkaLakeTest {
    /** The value for which the heap is too small. */
    private static final AtomicReference<String> TOO_LARGE = new AtomicReference<>();

    public static final class HungryDeserializer implements Deserializer<byte[]> {
        @Override
        public byte[] deserialize(String topic, byte[] value) {
            return allocate(value);
        }
    }

    private static byte[] allocate(byte[] value) {
        if (new String(value, StandardCharsets.UTF_8).equals(TOO_LARGE.get())) {
            throw new OutOfMemoryError("Injected");
        }
        return value;
    }

    @ParameterizedTest
    @CsvSource({"endpoint,7", "step,7", "poll,1", "poll,7"})
    void isReportedAndReadAgain(String where, int id) {
        Scrape scrape = new Scrape(lake.camel);
        TOO_LARGE.set("{\"id\":" + id + "}");
        produce(0, 20);
        String source =
                kafka() + (where.equals("poll") ? "&valueDeserializer=" + HungryDeserializer.class.getName() : "");

        try (Warnings log = new Warnings()) {
            lake.routes(routes -> routes.from(source)
                    .process(exchange -> {
                        byte[] value = exchange.getIn().getBody(byte[].class);
                        exchange.getIn()
                                .setBody(
                                        where.equals("step")
                                                ? allocate(value)
                                                : Stream.of(value).map(ConsumerErrorsTest::allocate));
                    })
                    .to(PLAIN));

            soon().until(() -> scrape.value("iceberg_internal_errors_total") > 0);
            Health.awaitState(lake.camel, DOWN);
            assertThat(log.containing("OutOfMemoryError")).anyMatch(line -> line.contains(" ERROR "));
        }
        TOO_LARGE.set(null);

        awaitCommittedAfterBackOffs(10, 10);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 20));
    }
}
