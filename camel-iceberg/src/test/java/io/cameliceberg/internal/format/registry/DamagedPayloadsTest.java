package io.cameliceberg.internal.format.registry;

import static io.cameliceberg.internal.format.registry.AvroSamples.encode;
import static io.cameliceberg.internal.format.registry.AvroSamples.record;
import static io.cameliceberg.internal.format.registry.FakeRegistry.frame;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class DamagedPayloadsTest extends RegistryRoute {
    private static final ReadLimits LIMITS = new ReadLimits(32 << 20, 8);
    /** A varint of about a billion, zigzag or not. */
    private static final String HUGE = "80c0dfda03";

    private SchemaRegistry schemas;

    private RowFault faultOf(byte[] value, ReadLimits limits) throws IOException {
        if (schemas == null) {
            schemas = new SchemaRegistry(
                    RegistryOptions.of(registry.url(), null, null, null, Map.of(), Duration.ZERO), "t");
        }
        try (BodyReader rows = new BodyReader(
                limits,
                body -> body,
                null,
                id -> schemas.cached(new SchemaId(id, null, false))
                        .or(() -> schemas.fetch(new SchemaId(id, null, false))))) {
            rows.open(value);
            Row row = rows.next();
            assertThat(row.payload()).isEqualTo(value);
            return row.fault();
        }
    }

    private byte[] avro(String type, String hex) {
        String schema = record("V", "{'name':'v','type':" + type + "}");
        return frame(registry.register("AVRO", schema), HexFormat.of().parseHex(hex));
    }

    @Test
    void landsOrDeadLettersEveryDamagedValue() throws Exception {
        ProtobufSamples shop = new ProtobufSamples(registry);
        List<byte[]> sound = List.of(
                frame(registry.register("AVRO", AvroSamples.ORDER), encode(AvroSamples.ORDER_VALUE, AvroSamples.ORDER)),
                shop.value(shop.order, ProtobufSamples.ORDER_VALUE, 0),
                frame(registry.register("JSON", "{}"), "{\"id\":1,\"tags\":[\"x\",\"\\u00e7\"]}"));
        Random random = new Random(20260101);
        byte[][] damaged = new byte[3000][];
        Arrays.setAll(damaged, i -> damage(sound.get(i % sound.size()), random));
        start("autoCreate=true&unknownFields=ignore" + LETTERS);

        send(sound);
        send(damaged);

        assertThat(letters).hasSizeBetween(1500, 2900);
        assertThat(rows()).hasSize(sound.size() + damaged.length - letters.size());
        assertThat(letters.stream().map(letter -> HexFormat.of().formatHex((byte[]) letter.getBody())))
                .isSubsetOf(
                        Arrays.stream(damaged).map(HexFormat.of()::formatHex).toList());
    }

    private static byte[] damage(byte[] sound, Random random) {
        int at = 5 + random.nextInt(sound.length - 5);
        byte[] value = sound.clone();
        switch (random.nextInt(4)) {
            case 0 -> value = Arrays.copyOf(value, at);
            case 1 -> value[at] ^= (byte) (1 << random.nextInt(8));
            case 2 -> value[at] = (byte) random.nextInt();
            default -> Arrays.fill(value, at, Math.min(value.length, at + 1 + random.nextInt(9)), (byte) 0xFE);
        }
        return value;
    }

    @Test
    void allocatesNothingByAClaimedLength() throws Exception {
        int protobuf = new ProtobufSamples(registry).id;
        List<byte[]> values = List.of(
                avro("'string'", HUGE),
                avro("'bytes'", HUGE),
                avro("{'type':'array','items':'null'}", HUGE + "00"),
                avro("{'type':'map','values':'int'}", HUGE),
                avro("{'type':'fixed','name':'F','size':1000000000}", "00"),
                avro("{'type':'bytes','logicalType':'big-decimal'}", "0a" + HUGE),
                frame(protobuf, HexFormat.of().parseHex(HUGE + "0000")),
                frame(protobuf, HexFormat.of().parseHex("003a" + HUGE)),
                frame(protobuf, HexFormat.of().parseHex("008201" + HUGE)));
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

        for (byte[] value : values) {
            assertThat(faultOf(value, LIMITS).code()).isEqualTo(ErrorCode.INVALID_ROW);
            long before = threads.getCurrentThreadAllocatedBytes();
            faultOf(value, LIMITS);
            assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(1 << 20);
        }
    }

    @Test
    void refusesWhatWouldOtherwiseChangeUnseen() throws Exception {
        int protobuf = new ProtobufSamples(registry).id;
        List<byte[]> values = List.of(
                new byte[] {0, 0, 0},
                avro("'boolean'", "02"),
                avro("'int'", "8080808020"),
                avro("'int'", "0202"),
                avro("'string'", "02ff"),
                avro("{'type':'bytes','logicalType':'decimal','precision':9}", "d804" + "01".repeat(300)),
                frame(protobuf, HexFormat.of().parseHex("00f80701")),
                frame(protobuf, HexFormat.of().parseHex("000c1802")),
                frame(protobuf, HexFormat.of().parseHex("0072030a01ff")),
                frame(registry.register("JSON", "{}"), "{\"a\":1}{\"a\":2}"),
                frame(registry.register("JSON", "{}"), "[{\"a\":1}]"));

        for (byte[] value : values) {
            assertThat(faultOf(value, LIMITS))
                    .as(HexFormat.of().formatHex(value))
                    .extracting(RowFault::code)
                    .isEqualTo(ErrorCode.INVALID_ROW);
        }
    }

    @Test
    void holdsEachFormatToMaxDepth() throws Exception {
        ProtobufSamples shop = new ProtobufSamples(registry);
        int avro = registry.register("AVRO", AvroSamples.CHAIN);
        int json = registry.register("JSON", "{}");

        for (int inner : new int[] {7, 8, 150}) {
            for (byte[] value : List.of(
                    frame(avro, HexFormat.of().parseHex("0002".repeat(inner) + "0000")),
                    shop.value(
                            shop.tree, "child {".repeat(Math.min(inner, 90)) + "}".repeat(Math.min(inner, 90)), 2, 2),
                    frame(json, "{\"a\":".repeat(inner) + "{}" + "}".repeat(inner)))) {
                RowFault fault = faultOf(value, LIMITS);
                assertThat(fault == null ? null : fault.code()).isEqualTo(inner < 8 ? null : ErrorCode.LIMIT_EXCEEDED);
            }
        }
    }

    @Test
    void holdsASmallValueThatUnfoldsToMaxRowBytes() throws Exception {
        String type = record("T0", "{'name':'v','type':'null'}");
        for (int level = 1; level <= 40; level++) {
            type = record("T" + level, "{'name':'a','type':" + type + "},{'name':'b','type':'T" + (level - 1) + "'}");
        }

        assertThat(faultOf(frame(registry.register("AVRO", type)), new ReadLimits(1 << 16, 64)))
                .hasMessageContaining("maxRowBytes");
    }
}
