package io.cameliceberg.internal.format;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.syntax.Exclusions;
import io.cameliceberg.internal.syntax.Renames;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds {@code rowsPath}, {@code exclude} and {@code rename} to a plain model on Jackson's trees. */
class RandomShapesTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final List<String> NAMES = List.of("a", "b", "ab", "ñu", "ключ");
    private static final String EXCLUDED = "";

    private final Random random = new Random(13);

    /** The new name of each path, in lower case and with dots, or {@link #EXCLUDED}. */
    private final Map<String, String> model = new HashMap<>();

    @Test
    void agreesWithTheModel(@TempDir Path folder) throws IOException {
        for (int round = 0; round < 400; round++) {
            RowShape shape = randomShape();
            List<JsonNode> rows = new ArrayList<>();
            ArrayNode pages = JSON.createArrayNode();
            for (int page = random.nextInt(4); page >= 0; page--) {
                ObjectNode document = pages.addObject().set("before", value(3));
                ObjectNode data = document.putObject("data").set("x", value(3));
                ArrayNode items = data.putArray(random.nextBoolean() ? "items" : "ITEMS");
                Stream.generate(() -> object(3)).limit(random.nextInt(20)).forEach(items::add);
                items.forEach(rows::add);
                document.set("after", value(3));
            }
            Object body = switch (round % 4) {
                case 0 -> new ByteArrayInputStream(JSON.writeValueAsBytes(pages));
                case 1 ->
                    new ByteArrayInputStream(
                            JSON.writerWithDefaultPrettyPrinter().writeValueAsBytes(pages));
                case 2 -> pages.valueStream().map(JsonNode::toString).collect(joining("\n"));
                default -> JSON.treeToValue(pages, List.class);
            };

            List<String> shaped = new ArrayList<>();
            List<String> letters = new ArrayList<>();
            try (RefusedRows refused = new RefusedRows(folder);
                    BodyReader reader = new BodyReader(ReadLimits.HIGHEST, any -> any, refused)) {
                reader.follow(shape);
                reader.open(body);
                DeadLetterFilter filter = shape.newDeadLetterFilter(refused);
                for (Row row = reader.next(); row != null; row = reader.next()) {
                    assertThat(row.fault()).isNull();
                    shape.apply(row, RowChange.UPSERT);
                    shaped.add(compact(JsonText.of(row.copy().tokens(), Tokens.ROOT)));
                    letters.add(compact(filter == null ? row.payload() : filter.filter(row.payload(), false, null)));
                }
            }

            assertThat(shaped).as("rows under %s", model).isEqualTo(expected(rows, true));
            assertThat(letters).as("letters under %s", model).isEqualTo(expected(rows, false));
        }
    }

    private static String compact(Object value) throws IOException {
        if (value instanceof byte[] bytes) {
            return JSON.readTree(bytes).toString();
        }
        return value instanceof String text ? JSON.readTree(text).toString() : JSON.writeValueAsString(value);
    }

    private List<String> expected(List<JsonNode> rows, boolean renames) {
        return rows.stream().map(row -> shape(row, "", renames).toString()).toList();
    }

    private JsonNode shape(JsonNode value, String parent, boolean renames) {
        if (value.isArray()) {
            ArrayNode elements = JSON.createArrayNode();
            value.forEach(element -> elements.add(shape(element, parent, renames)));
            return elements;
        } else if (!value.isObject()) {
            return value;
        }
        ObjectNode fields = JSON.createObjectNode();
        value.forEachEntry((name, inner) -> {
            String folded = name.toLowerCase(Locale.ROOT);
            String rule = model.get(parent + folded);
            boolean isRenamed = renames && rule != null && (name.equals(folded) || !value.has(folded));
            if (!EXCLUDED.equals(rule)) {
                fields.set(isRenamed ? rule : name, shape(inner, parent + folded + ".", renames));
            }
        });
        return fields;
    }

    private RowShape randomShape() {
        model.clear();
        for (int i = random.nextInt(8); i > 0; i--) {
            String path =
                    Stream.generate(this::name).limit(1 + random.nextInt(3)).collect(joining("."));
            model.put(path, random.nextBoolean() ? EXCLUDED : "new" + i);
        }
        List<String> excluded = model.keySet().stream()
                .filter(path -> model.get(path).isEmpty())
                .toList();
        model.keySet().removeIf(path -> excluded.stream().anyMatch(parent -> path.startsWith(parent + ".")));
        Renames renames = Renames.parse(model.keySet().stream()
                .filter(path -> !model.get(path).isEmpty())
                .map(path -> path + " as " + model.get(path))
                .collect(joining(",")));
        return new RowShape(
                List.of("data", "items"), Exclusions.parse(String.join(",", excluded), renames), renames, false);
    }

    private String name() {
        return NAMES.get(random.nextInt(NAMES.size()));
    }

    private ObjectNode object(int depth) {
        ObjectNode object = JSON.createObjectNode();
        for (int i = random.nextInt(6); i > 0; i--) {
            String name = name();
            // At most two spellings, since a third would be renamed to the same name as the second.
            object.set(random.nextInt(4) == 0 ? name.toUpperCase(Locale.ROOT) : name, value(depth - 1));
        }
        return object;
    }

    private JsonNode value(int depth) {
        return switch (random.nextInt(depth > 0 ? 8 : 4)) {
            case 0 -> JSON.nullNode();
            case 1 -> JSON.valueToTree(random.nextBoolean());
            case 2 -> JSON.valueToTree(random.nextInt() / 4.0);
            case 3 -> JSON.valueToTree("é\\\"}],\n".repeat(random.nextInt(50) == 0 ? 900 : random.nextInt(3)));
            case 4 ->
                JSON.createArrayNode()
                        .addAll(Stream.generate(() -> value(depth - 1))
                                .limit(random.nextInt(4))
                                .toList());
            default -> object(depth);
        };
    }
}
