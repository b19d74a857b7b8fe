package io.cameliceberg.internal.format.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.math.BigDecimal;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.camel.Exchange;
import org.apache.camel.component.kafka.KafkaConstants;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.junit.jupiter.api.Test;

/** Messages as Camel's Debezium components make them. The real component runs in {@code tests/servers/cdc}. */
class DebeziumStructsTest extends LakeTest {
    private static final String MIRROR = EVOLVE + "&operation=upsert&cdcFormat=debezium";
    private static final Schema KEY =
            SchemaBuilder.struct().field("id", Schema.INT64_SCHEMA).build();
    private static final Schema ROW = SchemaBuilder.struct()
            .field("id", Schema.INT64_SCHEMA)
            .field("state", SchemaBuilder.string().optional().defaultValue("new"))
            .field("born", SchemaBuilder.int32().name("io.debezium.time.Date").optional())
            .field("due", org.apache.kafka.connect.data.Date.builder().optional())
            .field("opens", Time.builder().optional())
            .field("seen", Timestamp.builder().optional())
            .field(
                    "total",
                    Decimal.builder(2)
                            .parameter("connect.decimal.precision", "9")
                            .optional())
            .build();

    private static Struct row(long id) {
        return new Struct(ROW).put("id", id);
    }

    private Exchange change(String operation, long id, Object before, Object after) {
        Map<String, Object> headers = new HashMap<>();
        headers.put("CamelDebeziumOperation", operation);
        headers.put("CamelDebeziumKey", new Struct(KEY).put("id", id));
        headers.put("CamelDebeziumBefore", before);
        return lake.exchange(after, headers);
    }

    private void send(Exchange change) {
        Lake.succeeded(
                lake.send(MIRROR, change.getIn().getBody(), change.getIn().getHeaders()));
    }

    @Test
    void takesColumnsFromTheSchemaAndKeepsANullWhereThereIsADefault() {
        Struct row = row(1).put("born", 1)
                .put("due", new Date(2 * 86_400_000))
                .put("opens", new Date(3_600_000))
                .put("seen", new Date(1500))
                .put("total", new BigDecimal("12.50"));

        send(change("r", 1, null, row));

        assertThat(lake.schema("ns.t"))
                .isEqualTo("id long not null, state string, born date, due date, opens time, seen timestamp,"
                        + " total decimal(9,2)");
        assertThat(lake.rows("ns.t"))
                .containsExactly("{id=1, born=1970-01-02, due=1970-01-03, opens=01:00, seen=1970-01-01T00:00:01.500,"
                        + " total=12.50}");
    }

    @Test
    void takesANullBodyForADeleteOnlyIfItsOperationSaysSo() {
        for (long id = 1; id <= 3; id++) {
            send(change("c", id, null, row(id)));
        }

        send(change("d", 1, row(1), null));
        send(change("d", 2, null, null));
        send(change(null, 3, null, null));
        assertThat(lake.ids("ns.t")).containsExactly(3L);

        Lake.succeeded(lake.send(MIRROR, null, Map.of("CamelDebeziumOperation", "t")));
        assertThat(lake.ids("ns.t")).isEmpty();
    }

    private Exchange insert(String uri, Struct row, String key) {
        Map<String, Object> headers = new HashMap<>(Map.of("CamelDebeziumOperation", "c"));
        if (key != null) {
            Schema schema = SchemaBuilder.struct()
                    .field(key, row.schema().field(key).schema())
                    .build();
            headers.put("CamelDebeziumKey", new Struct(schema).put(key, row.get(key)));
        }
        return lake.send(uri, row, headers);
    }

    @Test
    void refusesASourceThatHasDroppedItsKeyUntilKeysAreSet() {
        Lake.succeeded(insert(MIRROR, row(1).put("state", "first"), "id"));

        assertThat(insert(MIRROR, row(1).put("state", "second"), null).getException())
                .hasMessageContainingAll("INVALID_OPTION", "[id]", "no longer has a key", "Set keys");
        assertThat(lake.rows("ns.t")).containsExactly("{id=1, state=first}");

        Lake.succeeded(insert(MIRROR + "&keys=id", row(2), null));
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }

    @Test
    void goesOnOnceARenamedKeyIsRenamedInTheTableToo() {
        Lake.succeeded(insert(MIRROR, row(1), "id"));
        Struct renamed = new Struct(SchemaBuilder.struct()
                        .field("code", Schema.INT64_SCHEMA)
                        .build())
                .put("code", 1L);

        assertThat(insert(MIRROR, renamed, "code").getException())
                .hasMessageContainingAll("INVALID_OPTION", "[code]", "renamed", "operation=alter");
        lake.write("iceberg:ns.t?operation=alter&rename=id as code", "");

        Lake.succeeded(insert(MIRROR, renamed, "code"));
        assertThat(lake.rows("ns.t")).containsExactly("{code=1}");
    }

    @Test
    void refusesAKeyThatTheRowsOfATableWithoutKeysLack() {
        Schema keyless =
                SchemaBuilder.struct().field("state", Schema.STRING_SCHEMA).build();
        Lake.succeeded(insert(MIRROR, new Struct(keyless).put("state", "old"), null));

        assertThat(insert(MIRROR, row(1), "id").getException())
                .hasMessageContainingAll("INVALID_OPTION", "new column id", "Start the mirror over");

        // The column may also come before the key does, and the events from Kafka.
        Lake.succeeded(insert(MIRROR, row(1), null));
        Object event = Lake.json("{'op':'u','before':{'id':2,'state':'old'},'after':{'id':2,'state':'new'}}");
        assertThat(lake.send(MIRROR, event, Map.of(KafkaConstants.KEY, "{\"id\":2}"))
                        .getException())
                .hasMessageContainingAll("INVALID_OPTION", "new column id");
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{state=old}", "{id=1}");
    }

    @Test
    void keepsIdentifierFieldsThatTheUserChoseWhateverTheSourcesKeyIs() {
        Lake.succeeded(insert(MIRROR + "&keys=state", row(1).put("state", "a"), "id"));

        Lake.succeeded(insert(MIRROR, row(2).put("state", "a"), "id"));
        Lake.succeeded(insert(MIRROR, row(3).put("state", "b"), null));

        assertThat(lake.ids("ns.t")).containsExactly(2L, 3L);
    }

    @Test
    void takesARowThatTheRouteHasConverted() {
        send(change("c", 1, null, new TreeMap<>(Map.of("id", 1L, "state", "map"))));
        send(change("c", 2, null, "{\"id\":2,\"state\":\"text\"}"));
        send(change("c", 3, null, Lake.json("{'id':3,'state':'bytes'}")));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder("{id=1, state=map}", "{id=2, state=text}", "{id=3, state=bytes}");
    }

    @Test
    void keepsTheSchemaAndTheDeletesThroughAnAggregator() {
        lake.routes(routes -> routes.from("direct:in")
                .aggregate(routes.constant(true), new IcebergAggregationStrategy())
                .completionSize(3)
                .to(MIRROR));

        for (Exchange change : List.of(
                change("c", 1, null, row(1)),
                change("c", 2, null, row(2).put("born", 0)),
                change("d", 1, row(1), null))) {
            lake.send("direct:in", change.getIn().getBody(), change.getIn().getHeaders());
        }

        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(lake.rows("ns.t")).containsExactly("{id=2, born=1970-01-01}"));
    }

    @Test
    void theLetterOfALoggedChangeKeepsItsValuesAndItsPlaceInTheSource() {
        String options = "&cdcFormat=debezium&deadLetterTable=ns.rejected";
        lake.write(CREATE + "&columns=id long, born date", Lake.json("{'id':0}"));
        Struct row = row(1).put("born", 1).put("seen", new Date(1500)).put("total", new BigDecimal("12.50"));
        Exchange delete = change("d", 1, row, null);
        delete.getIn().setHeader("CamelDebeziumSourceMetadata", Map.of("ts_us", 7L, "lsn", 255L));
        Lake.succeeded(lake.send(CREATE + options, null, delete.getIn().getHeaders()));

        lake.write(
                "iceberg:ns.t?operation=replay&schemaEvolution=true&columns=seen timestamp, total decimal(9,2)"
                        + options,
                null);

        assertThat(lake.rows("ns.t"))
                .contains("{id=1, born=1970-01-02, seen=1970-01-01T00:00:01.500, total=12.50, _cdc={op=d,"
                        + " ts=1970-01-01T00:00:00.000007Z, position=00000000/00000000 wal 00000000/000000FF}}");
    }

    @Test
    void takesAWholeEnvelope() {
        Schema envelope = SchemaBuilder.struct()
                .field("after", ROW)
                .field("op", Schema.STRING_SCHEMA)
                .build();

        lake.write(MIRROR + "&keys=id", new Struct(envelope).put("op", "c").put("after", row(1).put("born", 0)));

        assertThat(lake.rows("ns.t")).containsExactly("{id=1, born=1970-01-01}");
    }
}
