package io.cameliceberg.manual;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ComingFromTest {
    private static final Pattern OPTION = Pattern.compile("`([a-z]\\w+)(?:\\.\\*|=([^`]+))?`");

    /** The last column of each table is ours, but for these words of Camel's and of the other sinks. */
    private static final List<String> NOT_OURS = List.of("to", "choice", "insert");

    @Test
    void mapsOnlyToOptionsAndValuesThatExist() throws IOException {
        JsonNode options = new ObjectMapper()
                .readTree(getClass().getResource("/META-INF/io/cameliceberg/iceberg.json"))
                .get("properties");
        List<MatchResult> mentions = Files.readAllLines(Path.of("../src-docs/coming-from.md")).stream()
                .filter(line -> line.startsWith("| "))
                .flatMap(row -> OPTION.matcher(row.substring(row.lastIndexOf('|', row.length() - 2)))
                        .results())
                .filter(mention -> !NOT_OURS.contains(mention.group(1)))
                .toList();

        assertThat(mentions).hasSizeGreaterThan(100).allSatisfy(mention -> {
            JsonNode option = options.get(mention.group(1));
            assertThat(option).as(mention.group()).isNotNull();
            if (mention.group(2) != null && option.has("enum")) {
                assertThat(option.get("enum")).map(JsonNode::asText).contains(mention.group(2));
            }
        });
    }
}
