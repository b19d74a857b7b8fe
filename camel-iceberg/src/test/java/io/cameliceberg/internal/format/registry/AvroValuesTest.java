package io.cameliceberg.internal.format.registry;

import static io.cameliceberg.internal.format.registry.AvroSamples.encode;
import static io.cameliceberg.internal.format.registry.AvroSamples.record;
import static io.cameliceberg.internal.format.registry.FakeRegistry.frame;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class AvroValuesTest extends RegistryRoute {
    private byte[] value(String schema, String json) throws IOException {
        return frame(registry.register("AVRO", schema), encode(json, schema));
    }

    @Test
    void takesColumnTypesFromTheSchema() throws Exception {
        start("autoCreate=true&partitionSpec=day(ts)");

        send(value(AvroSamples.ORDER, AvroSamples.ORDER_VALUE));

        assertThat(String.join(", ", columns()))
                .isEqualTo("id int, paid boolean, weight float, rate double, note string, total decimal(12, 2),"
                        + " wide decimal(38, 9), free decimal(38, 9), ts timestamptz, local timestamp, due date,"
                        + " slot time, key uuid, trace uuid, code fixed[2], state string, counts map<string, long>,"
                        + " tags list<string>, refund struct<on date>, either struct<long long, string string>");
        assertThat(rows().get(0))
                .containsOnly(
                        entry("id", 7),
                        entry("paid", true),
                        entry("weight", 0.1f),
                        entry("rate", 2.5),
                        entry("note", "çay"),
                        entry("total", new BigDecimal("-12.34")),
                        entry("wide", new BigDecimal("1.500000000")),
                        entry("free", new BigDecimal("2.500000000")),
                        entry("ts", OffsetDateTime.parse("2023-11-14T22:13:20.123Z")),
                        entry("local", LocalDateTime.parse("2023-11-14T22:13:20.000001")),
                        entry("due", LocalDate.ofEpochDay(19000)),
                        entry("slot", LocalTime.parse("01:00:00.001")),
                        entry("key", UUID.fromString("123e4567-e89b-12d3-a456-426614174000")),
                        entry("trace", UUID.fromString("30303030-3030-3030-3131-313131313131")),
                        entry("code", new byte[] {'a', 'b'}),
                        entry("state", "SENT"),
                        entry("counts", Map.of("a", 1L)),
                        entry("tags", List.of("x", "y")),
                        entry("either", Map.of("string", "12")));
    }

    @Test
    void evolvesByTheSchemaThoughNoValueNeedsIt() throws Exception {
        start("schemaEvolution=true&columns=qty int, late string");
        byte[] old = value(
                record("V", "{'name':'id','type':'int'},{'name':'qty','type':'int'},{'name':'f','type':'float'}"),
                "{'id':1,'qty':1,'f':0.5}");
        String second = record("V", """
                {'name':'id','type':'long'},{'name':'qty','type':'long'},{'name':'f','type':'double'},
                {'name':'late','type':'int'},
                {'name':'dates','type':{'type':'map','values':{'type':'int','logicalType':'date'}}}""");

        send(old);
        send(value(second, "{'id':2,'qty':2,'f':0.5,'late':3,'dates':{}}"));
        send(old);

        assertThat(columns())
                .containsExactly("qty int", "late string", "id long", "f double", "dates map<string, date>");
        assertThat(rows())
                .containsExactlyInAnyOrder(
                        Map.of("id", 1L, "qty", 1, "f", 0.5),
                        Map.of("id", 1L, "qty", 1, "f", 0.5),
                        Map.of("id", 2L, "qty", 2, "f", 0.5, "late", "3", "dates", Map.of()));
    }

    @Test
    void leavesTheTableAloneWithoutEvolution() throws Exception {
        start("autoCreate=true");
        String second = record("V", "{'name':'id','type':'long'},{'name':'more','type':['null','int']}");

        send(value(record("V", "{'name':'id','type':'int'}"), "{'id':1}"));
        send(value(second, "{'id':2,'more':null}"));

        assertThat(failureOf(value(second, "{'id':3,'more':{'int':1}}")).code()).isEqualTo(ErrorCode.UNKNOWN_FIELD);
        assertThat(columns()).containsExactly("id int");
        assertThat(rows()).containsExactlyInAnyOrder(Map.of("id", 1), Map.of("id", 2));
    }

    @Test
    void keepsARecurringTypeAsJson() throws Exception {
        start("autoCreate=true");

        send(value(AvroSamples.CHAIN, "{'n':1,'next':{'Link':{'n':2,'next':{'Link':{'n':3,'next':null}}}}}"));

        assertThat(rows()).containsExactly(Map.of("n", 1, "next", "{\"n\":2,\"next\":{\"n\":3,\"next\":null}}"));
    }

    @Test
    void followsReferencesUnderAUnionOfRowTypes() throws Exception {
        start("autoCreate=true&partitionSpec=day(at)&epochUnit=seconds");
        String city = record("shop.City", "{'name':'zip','type':'int'}");
        String sent = record("shop.Sent", "{'name':'to','type':'shop.City'},{'name':'at','type':'long'}");
        String back = record("shop.Back", "{'name':'from','type':'shop.City'}");
        String event = "[\"shop.Sent\",\"shop.Back\"]";
        registry.subject("the city", "AVRO", city);
        registry.subject("shop.Sent", "AVRO", sent, "the city");
        registry.subject("shop.Back", "AVRO", back, "the city");
        int id = registry.register("AVRO", event, "shop.Sent", "shop.Back");

        send(List.of(
                frame(id, encode("{'shop.Sent':{'to':{'zip':1},'at':60}}", city, sent, back, event)),
                frame(id, encode("{'shop.Back':{'from':{'zip':2}}}", city, sent, back, event))));

        assertThat(rows())
                .containsExactlyInAnyOrder(
                        Map.of("to", Map.of("zip", 1), "at", OffsetDateTime.parse("1970-01-01T00:01Z")),
                        Map.of("from", Map.of("zip", 2)));
        assertThat(registry.requests).hasSize(4);
    }
}
