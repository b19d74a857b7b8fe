package io.cameliceberg.internal.format.registry;

import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static io.cameliceberg.internal.format.registry.FakeRegistry.frame;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

/** A field that a later schema makes a string. In an unmanaged table, only the schema speaks for the text. */
class SchemaStringsTest extends RegistryRoute {
    private static final String OPTIONS =
            "schemaEvolution=true&tableProperty.camel-iceberg.managed=false&operation=upsert&keys=id";
    private static final ByteBuffer DONE = StandardCharsets.UTF_8.encode("done");

    private int avro(String id, String blob) {
        String schema = "{'type':'record','name':'r','fields':[{'name':'id','type':'%s'},{'name':'v','type':'%s'}]}";
        return registry.register("AVRO", schema.formatted(id, blob).replace('\'', '"'));
    }

    private byte[] json(String id, String blob, String row) {
        String schema = "{'type':'object','properties':{'id':{'type':'%s'},'v':{'type':'string'%s}}}";
        return frame(registry.register("JSON", schema.formatted(id, blob).replace('\'', '"')), row.replace('\'', '"'));
    }

    @Test
    void avro() throws Exception {
        start(OPTIONS);
        send(frame(avro("int", "bytes"), new byte[] {14, 0}));
        int strings = avro("string", "string");

        // Avro writes twice the length before each string.
        assertThat(failureOf(frame(strings, "\006007\010done")).code()).isEqualTo(TYPE_MISMATCH);
        send(frame(strings, "\0028\010done"));

        assertThat(rows()).extracting(row -> row.get("v")).containsExactlyInAnyOrder(ByteBuffer.allocate(0), DONE);
    }

    @Test
    void retypesTheColumnOfAManagedTable() throws Exception {
        start("schemaEvolution=true");
        byte[] old = frame(avro("int", "bytes"), new byte[] {14, 0});
        send(old);

        send(frame(avro("string", "string"), "\006007\010done"));
        send(old);

        assertThat(columns()).containsExactly("id string", "v binary");
        assertThat(rows()).extracting(row -> row.get("id")).containsExactlyInAnyOrder("7", "007", "7");
    }

    @Test
    void jsonSchema() throws Exception {
        start(OPTIONS);
        send(json("integer", ",'contentEncoding':'base64'", "{'id':7,'v':'ZG9uZQ=='}"));

        assertThat(failureOf(json("string", "", "{'id':'007'}")).code()).isEqualTo(TYPE_MISMATCH);
        send(json("string", "", "{'id':'8','v':'done'}"));
        send(json("integer", ",'connect.type':'bytes'", "{'id':9,'v':'ZG9uZQ=='}"));

        assertThat(rows()).extracting(row -> row.get("v")).containsExactly(DONE, DONE, DONE);
    }
}
