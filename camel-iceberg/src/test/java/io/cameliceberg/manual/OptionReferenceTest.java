package io.cameliceberg.manual;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The option reference is made from the annotations, by way of the metadata that Camel generates from them. */
class OptionReferenceTest {
    private static final Path PAGE = Path.of("../src-docs/options.md");
    private static final String INTRODUCTION = """
            # Options and headers

            <!-- Generated from the annotations: mvn verify -pl camel-iceberg -Dtest=OptionReferenceTest -Dregenerate -->

            The URI is `iceberg:namespace.table?options`. [Configuration](configuration.md) says how to write the values, and
            how to set them on the component. *Simple* marks the options that are evaluated for each message.
            """;
    private static final List<String> GROUPS = List.of(
            "catalog",
            "storage",
            "routing",
            "formats",
            "shaping",
            "schema",
            "values",
            "registry",
            "writing",
            "batching",
            "kafka",
            "upserts",
            "reading",
            "maintenance",
            "errors",
            "memory");

    @Test
    void isUpToDate() throws IOException {
        JsonNode metadata =
                new ObjectMapper().readTree(getClass().getResource("/META-INF/io/cameliceberg/iceberg.json"));
        Map<String, List<String>> groups = new LinkedHashMap<>();
        GROUPS.forEach(group -> groups.put(group, new ArrayList<>()));
        metadata.get("componentProperties").forEachEntry((name, option) -> {
            String group = option.get("label").asText().split(",")[0];
            if (!List.of("producer", "consumer", "health", "advanced").contains(group)) {
                groups.get(group).add(row(name, option));
            }
        });

        StringBuilder page = new StringBuilder(INTRODUCTION);
        groups.forEach((group, rows) -> page.append("\n## ")
                .append(Character.toUpperCase(group.charAt(0)))
                .append(group.substring(1))
                .append(group.equals("memory") ? " (on the component only)" : "")
                .append("\n\n| Option | Default | Meaning |\n|---|---|---|\n")
                .append(String.join("", rows)));
        page.append("\n## Headers\n\n| Header | Type | Meaning |\n|---|---|---|\n");
        metadata.get("headers")
                .forEachEntry((name, header) -> page.append(
                        "| `" + name + "` | `" + header.get("javaType").asText().replace("java.util.", "") + "` | "
                                + description(header) + " |\n"));

        if (System.getProperty("regenerate") != null) {
            Files.writeString(PAGE, page);
        }
        assertThat(Files.readString(PAGE))
                .as("Run this test with -Dregenerate")
                .isEqualToNormalizingNewlines(page.toString());
    }

    private static String row(String name, JsonNode option) {
        String choices = option.path("enum")
                .valueStream()
                .map(choice -> "`" + choice.asText() + "`")
                .collect(Collectors.joining(", "));
        return "| `" + name + (option.path("multiValue").asBoolean() ? ".*" : "") + "` | "
                + (option.has("defaultValue") ? "`" + option.get("defaultValue").asText() + "`" : "") + " | "
                + description(option) + (choices.isEmpty() ? "" : " Values: " + choices + ".") + " |\n";
    }

    private static String description(JsonNode option) {
        return option.get("description")
                .asText()
                .replaceFirst(" This is a multi-value option.*", "")
                .replace(" Simple.", " *Simple*.");
    }
}
