package io.cameliceberg.internal.format.registry;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.error.ErrorCode;
import java.io.File;
import java.math.BigDecimal;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProtobufValuesTest extends RegistryRoute {
    private ProtobufSamples shop;

    @BeforeEach
    void register() throws Exception {
        shop = new ProtobufSamples(registry);
    }

    @Test
    void takesColumnTypesFromTheSchemaAndItsImports() throws Exception {
        start("autoCreate=true");

        send(List.of(shop.value(shop.order, "state: 9", 0), shop.value(shop.order, ProtobufSamples.ORDER_VALUE, 2, 0)));

        assertThat(String.join(", ", columns()))
                .isEqualTo("total decimal(12, 2), tax decimal(38, 9), id int, u32 long, u64 decimal(20, 0),"
                        + " note string, raw binary, state string, ts timestamptz, weight float, extra string,"
                        + " due date, slot time, customer struct<name string, tier int, since timestamptz>,"
                        + " names map<int, string>, sizes list<long>, card int, cash boolean");
        List<Map<String, Object>> rows = rows();
        assertThat(rows.get(0))
                .containsOnly(
                        entry("id", 0),
                        entry("u32", 0L),
                        entry("u64", BigDecimal.ZERO),
                        entry("note", ""),
                        entry("raw", ByteBuffer.allocate(0)),
                        entry("state", "9"),
                        entry("names", Map.of()),
                        entry("sizes", List.of()));
        assertThat(rows.get(1))
                .containsOnly(
                        entry("total", new BigDecimal("-12.34")),
                        entry("tax", new BigDecimal("0.500000000")),
                        entry("id", -7),
                        entry("u32", 4294967295L),
                        entry("u64", new BigDecimal("18446744073709551615")),
                        entry("note", "çay"),
                        entry("raw", ByteBuffer.wrap(new byte[] {'a', 'b'})),
                        entry("state", "SENT"),
                        entry("ts", OffsetDateTime.parse("2023-11-14T22:13:20.000123Z")),
                        entry("weight", 0.1f),
                        entry("extra", "{\"a\":[true,null]}"),
                        entry("due", LocalDate.of(2026, 2, 3)),
                        entry("slot", LocalTime.of(4, 5)),
                        entry("customer", Map.of("name", "Ada", "tier", 3)),
                        entry("names", Map.of(1, "one")),
                        entry("sizes", List.of(1L, 2L)),
                        entry("card", 0));
    }

    @Test
    void findsTheMessageTypeByItsIndexes() throws Exception {
        start("autoCreate=true");

        send(List.of(
                shop.value(shop.tree, "n: 1 child { n: 2 }", 2, 2),
                shop.value(shop.tree.findNestedTypeByName("Leaf"), "leaf: 5", 4, 2, 2)));

        assertThat(rows()).containsExactly(Map.of("child", "{\"child\":null,\"n\":2}", "n", 1), Map.of("leaf", 5));
    }

    @Test
    void blamesTheRegistryThatCannotSerializeASchema() throws Exception {
        start("autoCreate=true" + LETTERS);
        registry.serializes = false;

        assertThat(failureOf(shop.value(shop.order, "", 0)))
                .hasMessageStartingWith(ErrorCode.INVALID_OPTION.name())
                .hasMessageContaining("format=serialized");
        assertThat(letters).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"com.google.protobuf:protobuf-java", "com.google.api.grpc:proto-google-common-protos"})
    void namesTheMissingArtifact(String artifact) throws Exception {
        List<URL> jars = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (!new File(entry).getName().startsWith(artifact.split(":")[1])) {
                jars.add(new File(entry).toURI().toURL());
            }
        }
        try (URLClassLoader without =
                new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            Object options = without.loadClass(RegistryOptions.class.getName())
                    .getConstructors()[0]
                    .newInstance(List.of(registry.url()), Map.of(), Duration.ofSeconds(10));
            Class<?> type = without.loadClass(SchemaRegistry.class.getName());
            Object schemas = type.getConstructors()[0].newInstance(options, "shop.orders");

            Object id = without.loadClass(SchemaId.class.getName())
                    .getConstructors()[0]
                    .newInstance(shop.id, null, false);

            assertThatThrownBy(() -> type.getMethod("fetch", id.getClass()).invoke(schemas, id))
                    .cause()
                    .hasMessageStartingWith(ErrorCode.MISSING_DEPENDENCY.name())
                    .hasMessageContaining(artifact);
        }
    }
}
