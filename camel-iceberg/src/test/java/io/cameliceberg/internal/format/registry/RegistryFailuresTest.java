package io.cameliceberg.internal.format.registry;

import static io.cameliceberg.internal.format.registry.FakeRegistry.frame;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.camel.Message;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegistryFailuresTest extends RegistryRoute {
    private int id;
    private byte[] value;

    @BeforeEach
    void register() {
        id = registry.register("AVRO", AvroSamples.record("V", "{'name':'id','type':'int'}"));
        value = frame(id, new byte[] {2});
    }

    @Test
    void outlastsABriefOutageAndNeverDeadLettersALongOne() throws Exception {
        start("autoCreate=true&requestTimeout=1500ms" + LETTERS);
        registry.failures.addAll(List.of(500, FakeRegistry.STALL, 503, 429));

        IcebergException outage = failureOf(value);
        send(value);
        registry.close();
        send(value);

        assertThat(outage.code()).isEqualTo(ErrorCode.REGISTRY_UNAVAILABLE);
        assertThat(letters).isEmpty();
        assertThat(rows()).containsExactly(Map.of("id", 1), Map.of("id", 1));
    }

    @Test
    void waitsNoLongerThanWriteTimeout() throws Exception {
        start("autoCreate=true&writeTimeout=100ms");
        registry.failures.add(FakeRegistry.STALL);

        assertThat(failureOf(value).code()).isEqualTo(ErrorCode.TIMEOUT);
    }

    @Test
    void takesAnInterruptForAnOutageAndNotForABadSchema() {
        SchemaRegistry schemas =
                new SchemaRegistry(RegistryOptions.of(registry.url(), null, null, null, Map.of(), Duration.ZERO), "t");
        registry.failures.add(FakeRegistry.STALL);

        Thread.currentThread().interrupt();
        Throwable failure = catchThrowable(() -> schemas.fetch(new SchemaId(id, null, false)));

        assertThat(Thread.interrupted()).isTrue();
        assertThat(failure).hasMessageStartingWith("REGISTRY_UNAVAILABLE").hasMessageContaining("interrupt");
    }

    @Test
    void turnsToTheNextNode() throws Exception {
        try (FakeRegistry failing = new FakeRegistry()) {
            failing.failures.add(503);
            start(failing.url() + "," + registry.url() + "/", "autoCreate=true");

            send(value);

            assertThat(failing.requests).hasSize(1);
            assertThat(rows()).containsExactly(Map.of("id", 1));
        }
    }

    @Test
    void reportsARegistryThatIsDown() throws Exception {
        start("autoCreate=true" + LETTERS);
        registry.close();

        assertThat(failureOf(value))
                .hasMessageStartingWith("REGISTRY_UNAVAILABLE: Cannot read schema " + id + " for shop.orders");
    }

    @Test
    void doesNotTakeAWrongUrlForUnknownIds() throws Exception {
        start(registry.url() + "/wrong", "autoCreate=true" + LETTERS);

        assertThat(failureOf(value)).hasMessageStartingWith("INVALID_OPTION").hasMessageContaining("schemaRegistryUrl");
    }

    @Test
    void deadLettersBadValuesAsTheyArrived() throws Exception {
        start("autoCreate=true&maxRowBytes=200" + LETTERS);
        byte[] unknown = frame(id + 9, new byte[] {'\n', 2});
        byte[] cut = frame(id);
        byte[] large = frame(id, new byte[5000]);
        byte[] misfit = frame(registry.register("JSON", "{}"), "{\"id\":\"one\"}");

        send(List.of(value, unknown, cut, new ByteArrayInputStream(large), misfit));

        assertThat(rows()).containsExactly(Map.of("id", 1));
        assertThat(letters)
                .extracting(Message::getBody, letter -> letter.getHeader(IcebergConstants.ERROR_CODE))
                .containsExactly(
                        tuple(unknown, "INVALID_ROW"),
                        tuple(cut, "INVALID_ROW"),
                        tuple(large, "LIMIT_EXCEEDED"),
                        tuple(misfit, "TYPE_MISMATCH"));
    }

    @ParameterizedTest
    @CsvSource({
        "schemaRegistryUsername=s3cret&schemaRegistryPassword=RAW(s3cret&+), Basic czNjcmV0OnMzY3JldCYr",
        "schemaRegistryToken=s3cret, Bearer s3cret"
    })
    void signsInAndShowsNoSecret(String credentials, String authorization) throws Exception {
        start("autoCreate=true&" + credentials + LETTERS);
        registry.requiredAuthorization = "another";

        IcebergException refusal = failureOf(value);
        registry.requiredAuthorization = authorization;
        send(value);

        assertThat(refusal.code()).isEqualTo(ErrorCode.ACCESS_DENIED);
        assertThat(refusal).hasNoCause().hasMessageNotContainingAny("s3cret", authorization);
        assertThat(camel.getEndpoints().toString())
                .contains("schemaRegistryUrl")
                .doesNotContain("s3cret");
        assertThat(registry.requests).hasSize(2);
        assertThat(rows()).hasSize(1);
    }

    @Test
    void sendsNoInheritedCredentialToAnEndpointsOwnRegistry() throws Exception {
        camel.getComponent("iceberg", IcebergComponent.class).getConfiguration().setSchemaRegistryToken("s3cret");
        registry.requiredAuthorization = "Bearer s3cret";
        start("autoCreate=true");

        assertThat(failureOf(value).code()).isEqualTo(ErrorCode.ACCESS_DENIED);
    }

    @ParameterizedTest
    @CsvSource({
        "http://me:s3cret@127.0.0.1,,,, schemaRegistryUrl",
        "http://127.0.0.1?key=s3cret,,,, schemaRegistryUrl",
        "127.0.0.1:8081,,,, schemaRegistryUrl",
        ",,, s3cret, schemaRegistryUrl",
        "http://127.0.0.1,, s3cret,, schemaRegistryUsername",
        "http://127.0.0.1, me, s3cret, s3cret, schemaRegistryToken",
        "http://127.0.0.1,,, s3cret and more, schemaRegistryToken"
    })
    void refusesBadOptionsWithoutShowingThem(String url, String user, String password, String token, String named) {
        assertThatThrownBy(() -> RegistryOptions.of(url, user, password, token, Map.of(), Duration.ZERO))
                .hasMessageStartingWith("INVALID_OPTION")
                .hasMessageContaining(named)
                .hasMessageNotContaining("s3cret");
    }

    @Test
    void forgetsTheSchemaThatWasUsedLeastRecently() {
        SchemaRegistry schemas = new SchemaRegistry(
                RegistryOptions.of(registry.url(), null, null, null, Map.of(), Duration.ZERO), "t", 2);
        int second = registry.register("JSON", "{}");

        schemas.fetch(new SchemaId(id, null, false));
        schemas.fetch(new SchemaId(second, null, false));
        schemas.cached(new SchemaId(id, null, false));
        schemas.fetch(new SchemaId(registry.register("JSON", "{}"), null, false));

        assertThat(schemas.cached(new SchemaId(id, null, false))).isPresent();
        assertThat(schemas.cached(new SchemaId(second, null, false))).isEmpty();
    }
}
