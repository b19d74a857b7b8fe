package io.cameliceberg.internal.camel.source.kafka;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.IcebergException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.Exchange;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A step of the route makes text of each record, and so replaces the bytes that are not UTF-8. */
class DecodedRecordsTest extends KafkaLakeTest {
    private static final String BYTES =
            "&valueDeserializer=org.apache.kafka.common.serialization.ByteArrayDeserializer";

    private void send(byte[] value) {
        try (Producer<byte[], byte[]> producer = BROKER.producer(
                Map.of("key.serializer", ByteArraySerializer.class, "value.serializer", ByteArraySerializer.class))) {
            producer.send(new ProducerRecord<>(topic, 0, null, value));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", BYTES})
    void stopsAtARecordWhoseBytesWereReplaced(String options) {
        List<String> failures = new CopyOnWriteArrayList<>();
        send("{\"name\":\"\uFFFD\"}".getBytes(UTF_8));
        lake.routes(routes -> {
            routes.onException(IcebergException.class)
                    .process(failed -> failures.add("" + failed.getProperty(Exchange.EXCEPTION_CAUGHT)));
            routes.from(kafka() + options).convertBodyTo(String.class).to(PLAIN);
        });
        awaitCommitted(1, 0);

        send("{\"name\":\"é\"}".getBytes(ISO_8859_1));

        soon().untilAsserted(() -> assertThat(failures).first().asString().contains("INVALID_ROW", "CamelCharsetName"));
        assertThat(lake.rows("ns.t")).containsExactly("{name=\uFFFD}");
        assertThat(BROKER.committed(group, topic)).containsEntry(0, 1L);
    }
}
