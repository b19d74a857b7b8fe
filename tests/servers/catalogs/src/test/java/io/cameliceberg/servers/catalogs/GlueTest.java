package io.cameliceberg.servers.catalogs;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.storage.AwsOptionCredentials;
import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.rest.Gateway;
import io.cameliceberg.testing.rest.Reply;
import io.cameliceberg.testing.rest.Rule;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On moto, which takes any credentials and loses commits that race. */
class GlueTest extends OnS3Contract {
    private static String at(String endpoint) {
        return "catalogType=glue&catalogUri=" + endpoint + "&" + Servers.minioOptions();
    }

    @Override
    protected String options() {
        return at(Servers.MOTO.uri()) + "&warehouse=" + warehouse();
    }

    @Override
    Map<String, String> icebergsProperties() {
        return Map.of(
                "type",
                "glue",
                "glue.endpoint",
                Servers.MOTO.uri(),
                "client.credentials-provider",
                AwsOptionCredentials.class.getName(),
                "client.credentials-provider.access-key-id",
                Servers.USER,
                "client.credentials-provider.secret-access-key",
                Servers.SECRET);
    }

    @Test
    void putsANewTableInItsDatabasesLocationOrSaysThatItHasNone() throws Exception {
        assertThat(refusal(at(Servers.MOTO.uri()), ErrorCode.INVALID_OPTION)).contains("Set warehouse");

        Catalog other = openCatalog();
        try (AutoCloseable closing = (AutoCloseable) other) {
            ((SupportsNamespaces) other)
                    .setProperties(Namespace.of(namespace), Map.of("location", warehouse() + "/own"));
        }
        lake.write(uri("orders") + "&autoCreate=true", json("{'id':1}"));

        assertThat(table("orders").location()).isEqualTo(warehouse() + "/own/orders");
    }

    @Test
    void refusesNamesThatGlueCannotHold() {
        for (String name : List.of("eu.orders", "Orders", "big-orders")) {
            lake.refuse(uri(name) + "&autoCreate=true", json("{'id':1}"), ErrorCode.INVALID_TABLE_NAME);
        }
    }

    /** Glue answers each with 400. */
    @ParameterizedTest
    @CsvSource({
        "UnrecognizedClientException, ACCESS_DENIED, awsAccessKeyId",
        "InvalidSignatureException, ACCESS_DENIED, awsSecretAccessKey",
        "AccessDeniedException, ACCESS_DENIED, Grant",
        "InvalidInputException, INVALID_OPTION, glue.id"
    })
    void namesTheCureOfEachRefusal(String type, ErrorCode code, String cure) {
        Reply denial = Reply.of(400, json -> json.put("__type", type).put("message", "No"));
        try (Gateway glue = new Gateway(null, Rule.answer(".*", denial))) {
            assertThat(refusal(at(glue.uri()) + "&warehouse=" + warehouse(), code))
                    .contains(cure);
        }
    }
}
