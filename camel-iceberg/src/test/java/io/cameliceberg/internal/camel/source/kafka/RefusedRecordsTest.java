package io.cameliceberg.internal.camel.source.kafka;

import static io.cameliceberg.testing.Archives.gzip;
import static io.cameliceberg.testing.Archives.join;
import static io.cameliceberg.testing.Archives.zip;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.testing.Lake;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records that hold archives or CSV, and of which some are refused whole. */
class RefusedRecordsTest extends KafkaLakeTest {
    private static final String LISTS = "&additionalProperties.iceberg.batching=true";

    /** Its first entry is sound, so its fault comes after a good row. */
    private static final byte[] DAMAGED =
            zip("a.json", "{\"id\":90}", "b.json.gz", Arrays.copyOf(gzip("{\"id\":91}"), 20));

    private void send(byte[]... values) {
        try (Producer<byte[], byte[]> producer = BROKER.producer(Map.of(
                "key.serializer", ByteArraySerializer.class,
                "value.serializer", ByteArraySerializer.class,
                "linger.ms", 1000))) {
            for (byte[] value : values) {
                ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, 0, null, value);
                record.headers().add(Exchange.CONTENT_TYPE, join("text/csv"));
                producer.send(record);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", LISTS})
    void makesOneLetterOfEachAndLandsTheOthers(String mode) {
        byte[] lineOfAFile = join("92,2026-03-14\n");
        byte[] twoWays = gzip("id,day\n93,\n94,03/04/2026\n");
        send(gzip("{\"id\":0}"), DAMAGED, join("id,day\n1,14.03.2026\n"), lineOfAFile, twoWays, join("{\"id\":2}"));

        lake.routes(
                routes -> routes.from(kafka() + mode).to(EXACTLY_ONCE + "&columns=id long, day date&" + Lake.LETTERS));

        awaitCommitted(6, 0);
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L);
        assertThat(lake.letters.stream().map(letter -> letter.getIn().getBody(byte[].class)))
                .containsExactly(DAMAGED, lineOfAFile, twoWays);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE))
                .zipSatisfy(
                        List.of("entry b.json.gz", "header=false", "dateFormat"),
                        (message, says) -> assertThat(message).contains(says));
    }

    @Test
    void makesALetterOfEachRowIfTheWholeRecordWouldKeepExcludedCells() {
        send(join("id,card,day\n93,secret,03/04/2026\n94,secret,\n"), join("id,card\n1,secret\n"));

        lake.routes(routes ->
                routes.from(kafka()).to(EXACTLY_ONCE + "&columns=id long, day date&exclude=card&" + Lake.LETTERS));

        awaitCommitted(2, 0);
        assertThat(lake.ids("ns.t")).containsExactly(1L);
        assertThat(lake.letterBodies()).containsExactly("id,day\n93,03/04/2026\n", "id,day\n94,\n");
    }

    @Test
    void passesOnlyThatRecordOfAListWhenTheRouteHandlesItsError() {
        send(gzip("{\"id\":0}"), DAMAGED, gzip("{\"id\":1}"));

        lake.routes(routes -> {
            routes.onException(IcebergException.class).handled(true);
            routes.from(kafka() + LISTS).to(EXACTLY_ONCE);
        });

        awaitCommittedAfterBackOffs(3, 0);
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L);
    }
}
