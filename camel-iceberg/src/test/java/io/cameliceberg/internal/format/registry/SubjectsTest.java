package io.cameliceberg.internal.format.registry;

import static io.cameliceberg.internal.format.registry.FakeRegistry.frame;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a request must say beside a schema's id: the subject, which picks a context, and a tenant's headers. */
class SubjectsTest extends RegistryRoute {
    private static final byte[] SEVEN = {14};

    private static String record(String name, String field, String type) {
        return "{'type':'record','name':'%s','fields':[{'name':'%s','type':'%s'}]}"
                .formatted(name, field, type)
                .replace('\'', '"');
    }

    private void sendFrom(String topic, byte[] value) {
        camel.createProducerTemplate().sendBodyAndHeader("direct:in", value, "CamelKafkaTopic", topic);
    }

    @Test
    void decodesWithTheSchemaOfTheTopicsContext() throws Exception {
        int id = registry.register("AVRO", record("r", "age", "int"));
        registry.registerIn(".linked", "orders-value", id, record("r", "quantity", "int"));
        start("schemaEvolution=true");

        sendFrom("people", frame(id, SEVEN));
        sendFrom("orders", frame(id, SEVEN));
        sendFrom("orders", frame(id, SEVEN));

        assertThat(rows()).containsExactlyInAnyOrder(Map.of("age", 7), Map.of("quantity", 7), Map.of("quantity", 7));
        assertThat(registry.requests).hasSize(2);
    }

    @Test
    void findsReferencesInThatContext() throws Exception {
        registry.subject("part", "AVRO", record("part", "wrong", "int"));
        registry.subject(":.linked:part", "AVRO", record("part", "right", "int"));
        registry.registerIn(".linked", "orders-value", 1, record("r", "part", "part"), "part");
        start("schemaEvolution=true");

        sendFrom("orders", frame(1, SEVEN));

        assertThat(rows()).containsExactly(Map.of("part", Map.of("right", 7)));
    }

    @Test
    void readsAKeyWithTheSubjectOfKeys() throws Exception {
        String envelope =
                "{'type':'record','name':'e','fields':[{'name':'after','type':%s},{'name':'op','type':'string'}]}";
        int value = registry.register("AVRO", envelope.replace('\'', '"').formatted(record("r", "id", "int")));
        int key = registry.register("AVRO", record("k", "wrong", "int"));
        registry.registerIn(".linked", "orders-key", key, record("k", "id", "int"));
        start("schemaEvolution=true&operation=upsert&cdcFormat=debezium");

        camel.createProducerTemplate()
                .sendBodyAndHeaders(
                        "direct:in",
                        frame(value, SEVEN, new byte[] {2, 'c'}),
                        Map.of("CamelKafkaTopic", "orders", "CamelKafkaKey", frame(key, SEVEN)));

        assertThat(rows()).containsExactly(Map.of("id", 7));
    }

    @Test
    void sendsExtraHeadersBesideTheToken() throws Exception {
        start("autoCreate=true&schemaRegistryToken=t&schemaRegistryHeader.target-sr-cluster=lsrc-1"
                + "&schemaRegistryHeader.Confluent-Identity-Pool-Id=pool-2");

        send(frame(registry.register("AVRO", record("r", "id", "int")), SEVEN));

        assertThat(rows()).containsExactly(Map.of("id", 7));
        assertThat(registry.lastHeaders.get("Authorization")).containsExactly("Bearer t");
        assertThat(registry.lastHeaders.get("target-sr-cluster")).containsExactly("lsrc-1");
        assertThat(registry.lastHeaders.get("Confluent-Identity-Pool-Id")).containsExactly("pool-2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Host=hidden", "X-Pool=hidden%0Amore", "authorization=hidden&schemaRegistryToken=t"})
    void refusesAHeaderThatCannotBeSentWithoutShowingIt(String header) {
        assertThatThrownBy(() -> start("schemaRegistryHeader." + header))
                .hasStackTraceContaining("INVALID_OPTION: schemaRegistryHeader.")
                .hasMessageNotContaining("hidden");
    }
}
