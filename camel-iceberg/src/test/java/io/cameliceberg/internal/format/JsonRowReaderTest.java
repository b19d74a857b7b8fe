package io.cameliceberg.internal.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.cameliceberg.testing.Damage;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Holds our scanner to Jackson on random and damaged JSON. */
@Timeout(120)
class JsonRowReaderTest {
    private static final JsonFactory JACKSON = new JsonFactory();
    private static final ReadLimits LIMITS = new ReadLimits(32 << 20, 64);
    private static final List<String> SCALARS = List.of(
            "0",
            "-0",
            "12",
            "-1.50",
            "1e5",
            "0.1E-07",
            "123456789012345678901234567890",
            "true",
            "false",
            "null",
            "\"\"",
            "\"plain text of some length\"",
            "\"é東😀\u007f\"",
            "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"",
            "\"\\u00e9\\uD83D\\ude00\\u0000\"");

    private final Random random = new Random(1);

    private String space() {
        return List.of("", "", "", " ", "\t", "\r\n").get(random.nextInt(6));
    }

    private String value(int depth) {
        int kind = depth == 0 ? 0 : random.nextInt(depth > 3 ? 2 : 0, 6);
        if (kind > 1) {
            return SCALARS.get(random.nextInt(SCALARS.size()));
        }
        return Stream.generate(() -> space()
                        + (kind == 0 ? SCALARS.get(10 + random.nextInt(5)) + space() + ":" : "")
                        + value(depth + 1)
                        + space())
                .limit(random.nextInt(4))
                .collect(Collectors.joining(",", kind == 0 ? "{" : "[", kind == 0 ? "}" : "]"));
    }

    private byte[] body(int rows) {
        Stream<String> objects = Stream.generate(() -> value(0)).limit(rows);
        return (random.nextBoolean()
                        ? objects.collect(Collectors.joining(",", "[", "]"))
                        : objects.collect(Collectors.joining(space())))
                .getBytes(UTF_8);
    }

    @Test
    void agreesWithJacksonButForWhatTheContractRefuses() throws IOException {
        int accepted = 0;
        for (int round = 0; round < 100_000; round++) {
            byte[] body = Damage.of(body(1 + random.nextInt(3)), random);
            List<String> ours = tokens(body);
            assertThat(ours).as(() -> new String(body, UTF_8)).isEqualTo(jacksonsTokens(body));
            accepted += ours == null ? 0 : 1;
        }
        assertThat(accepted).isBetween(20_000, 80_000);
    }

    @Test
    void readsAStreamAsItReadsBytesAndLosesNoneOfThem(@TempDir Path folder) throws IOException {
        for (int round = 0; round < 300; round++) {
            byte[] body = body(round % 50 == 0 ? 20_000 : 300);
            for (int i = 0; i < 10; i++) {
                body = Damage.of(body, random);
            }
            ReadLimits limits = new ReadLimits(round % 2 == 0 ? 100 : 1 << 20, 1 + round % 6);

            List<String> rows = payloads(body, limits, folder);

            assertThat(payloads(trickle(body), limits, folder)).isEqualTo(rows);
            assertThat(withoutSeparators(rows.stream()
                            .map(row -> row.substring(row.indexOf('|') + 1))
                            .collect(Collectors.joining())))
                    .isEqualTo(withoutSeparators(new String(body, ISO_8859_1)));
        }
    }

    @Test
    void readsARowOfMillionsOfTokens() throws IOException {
        byte[] body = ("{\"a\":[" + "[1],".repeat(1_200_000) + "2]}").getBytes(UTF_8);
        BodyReader rows = new BodyReader(LIMITS, any -> any, null);
        rows.open(new ByteArrayInputStream(body));

        assertThat(JsonText.of(rows.next().tokens(), Tokens.ROOT)).isEqualTo(body);
    }

    private static String withoutSeparators(String json) {
        return json.replaceAll("[\\s,\\[\\]&&[^\\x0B\\f]]", "");
    }

    private InputStream trickle(byte[] body) {
        return new FilterInputStream(new ByteArrayInputStream(body)) {
            @Override
            public int read(byte[] target, int from, int length) throws IOException {
                return super.read(target, from, Math.min(length, 1 + random.nextInt(700)));
            }
        };
    }

    private static List<String> payloads(Object body, ReadLimits limits, Path folder) throws IOException {
        List<String> payloads = new ArrayList<>();
        try (RefusedRows refused = new RefusedRows(folder);
                BodyReader rows = new BodyReader(limits, any -> any, refused)) {
            rows.open(body);
            for (Row row = rows.next(); row != null; row = rows.next()) {
                byte[] bytes = row.payload() instanceof SpooledRow spooled
                        ? spooled.readAllBytes()
                        : (byte[]) row.copy().payload();
                payloads.add((row.fault() == null ? "" : row.fault().code()) + "|" + new String(bytes, ISO_8859_1));
            }
        }
        return payloads;
    }

    /** Null if a row is refused. */
    private static List<String> tokens(byte[] body) throws IOException {
        List<String> all = new ArrayList<>();
        BodyReader rows = new BodyReader(LIMITS, any -> any, null);
        rows.open(body);
        for (Row row = rows.next(); row != null; row = rows.next()) {
            if (row.fault() != null) {
                return null;
            }
            add(row.copy().tokens(), Tokens.ROOT, all);
        }
        return all;
    }

    private static void add(Tokens tokens, int token, List<String> all) {
        Kind kind = tokens.kind(token);
        all.add(kind + (kind.isContainer() ? "" : " " + tokens.text(token)));
        if (kind.isContainer()) {
            for (int child = token + 1; child < tokens.next(token); child = tokens.next(child)) {
                add(tokens, child, all);
            }
            all.add("END");
        }
    }

    /** Null also for what Jackson takes and the contract does not: broken Unicode, and rows that are not objects. */
    private static List<String> jacksonsTokens(byte[] body) {
        List<String> all = new ArrayList<>();
        try (JsonParser json = JACKSON.createParser(
                UTF_8.newDecoder().decode(ByteBuffer.wrap(body)).toString())) {
            JsonToken token = json.nextToken();
            boolean inArray = token == JsonToken.START_ARRAY;
            for (token = inArray ? json.nextToken() : token; token != null; token = json.nextToken()) {
                if (inArray && token == JsonToken.END_ARRAY) {
                    inArray = false;
                } else if (token != JsonToken.START_OBJECT || !addRow(json, all)) {
                    return null;
                }
            }
            return all;
        } catch (IOException malformed) {
            return null;
        }
    }

    private static boolean addRow(JsonParser json, List<String> all) throws IOException {
        int depth = 0;
        do {
            JsonToken token = json.currentToken();
            depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
            all.add(
                    switch (token) {
                        case START_OBJECT -> "OBJECT";
                        case START_ARRAY -> "ARRAY";
                        case END_OBJECT, END_ARRAY -> "END";
                        case VALUE_NULL -> "NULL null";
                        case VALUE_TRUE, VALUE_FALSE -> "BOOLEAN " + json.getText();
                        case VALUE_NUMBER_INT -> "INTEGER " + json.getText();
                        case VALUE_NUMBER_FLOAT -> "FRACTION " + json.getText();
                        default -> "TEXT " + json.getText();
                    });
            if (!UTF_8.newEncoder().canEncode(json.getText())) {
                return false;
            }
        } while (depth > 0 && json.nextToken() != null);
        return true;
    }
}
