package io.cameliceberg.internal.format.registry;

import static io.cameliceberg.internal.format.registry.FakeRegistry.frame;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.camel.support.DefaultExchange;
import org.junit.jupiter.api.Test;

class JsonValuesTest extends RegistryRoute {
    @Test
    void takesColumnTypesFromTheSchemaAndInfersTheRest() throws Exception {
        start("autoCreate=true&columns=customer.credit decimal(9,2)");
        registry.subject("https://shop.invalid/customer.json", "JSON", """
                {"allOf":[{"properties":{"since":{"$ref":"#/$defs/a%20day"}}},
                          {"properties":{"credit":{"type":"number"},"friend":{"$ref":"#"}}}],
                 "$defs":{"a day":{"type":"string","format":"date"}}}""");
        int id = registry.register("JSON", """
                {"$id":"https://shop.invalid/order.json","type":"object","properties":{
                  "rate":{"type":"number"}, "ts":{"type":"string","format":"date-time"},
                  "mixed":{"type":["integer","string"]}, "any":{}, "customer":{"$ref":"customer.json"},
                  "counts":{"type":"object","additionalProperties":{"type":"integer"}},
                  "qty":{"oneOf":[{"type":"null"},{"type":"integer","connect.type":"int32"}]},
                  "keys":{"type":["array","null"],"items":{"type":"string","format":"uuid"}},
                  "lost":{"$ref":"elsewhere.json"}}}""", "https://shop.invalid/customer.json");

        send(frame(id, "{\"rate\":2,\"ts\":\"2026-01-01T02:00:00+02:00\",\"mixed\":1,\"any\":true,\"extra\":5}"));

        assertThat(columns())
                .containsExactlyInAnyOrder(
                        "rate double",
                        "ts timestamptz",
                        "mixed string",
                        "any boolean",
                        "extra long",
                        "customer struct<credit decimal(9, 2), since date, friend string>",
                        "counts map<string, long>",
                        "qty int",
                        "keys list<uuid>");
        OffsetDateTime ts = OffsetDateTime.parse("2026-01-01T00:00Z");
        assertThat(rows()).containsExactly(Map.of("rate", 2.0, "ts", ts, "mixed", "1", "any", true, "extra", 5L));
    }

    @Test
    void decodesStreamsAndMembersOfAGroupAndLeavesOtherValuesJson() throws Exception {
        start("schemaEvolution=true");
        int id = registry.register("JSON", "{\"properties\":{\"id\":{\"type\":\"integer\"}}}");

        send(new ByteArrayInputStream(frame(id, "{\"id\":1}")));
        send(List.of(
                member(frame(id, "{\"id\":2}")),
                member("{\"id\":3}\n{\"id\":4}".getBytes(StandardCharsets.UTF_8)),
                member(new ByteArrayInputStream(frame(id, " {\"id\":5}\n"))),
                member(null)));

        assertThat(rows()).extracting(row -> row.get("id")).containsExactlyInAnyOrder(1L, 2L, 3L, 4L, 5L);
        assertThat(registry.requests).containsExactly("/schemas/ids/" + id);
    }

    private Exchange member(Object body) {
        Exchange exchange = new DefaultExchange(camel);
        exchange.getMessage().setBody(body);
        return exchange;
    }
}
