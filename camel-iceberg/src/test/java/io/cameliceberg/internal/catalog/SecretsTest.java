package io.cameliceberg.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Page;
import io.cameliceberg.testing.rest.Gateway;
import io.cameliceberg.testing.rest.Reply;
import io.cameliceberg.testing.rest.Request;
import io.cameliceberg.testing.rest.Rule;
import io.cameliceberg.testing.rest.WithGateways;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.camel.util.StringHelper;
import org.apache.iceberg.util.JsonUtil;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs {@link SecretsRun} at DEBUG, against servers that quote each request that they refuse. */
class SecretsTest extends WithGateways {
    /** The marker, and the middle of it in Base64 from each of the three offsets. */
    private static final Pattern MARKED = Pattern.compile("M4RK3R|TTRSSzNS|00UkszUk00|NNFJLM1JN");

    private static final String LEVEL = "-Dorg.slf4j.simpleLogger.";

    private static Reply quote(int status, Request request) {
        String all = request + " " + request.parameters() + " " + request.form();
        if (request.header("User-Agent").matches("(aws-sdk|azsdk).*")) {
            String error = "<Error><Code>Refused</Code><Message>" + all.replace("&", "&amp;") + "</Message></Error>";
            return new Reply(
                    status,
                    request.body().startsWith("Action=") ? "<ErrorResponse>" + error + "</ErrorResponse>" : error);
        }
        // Iceberg logs a body that is not a catalog's error, as a gateway's is not.
        return status == 500 ? new Reply(status, new TextNode(all).toString()) : Reply.error(status, "Refused", all);
    }

    @Test
    void usesEveryOptionThatIsMarkedAsSecret() throws IOException {
        List<String> secret = new ArrayList<>();
        JsonNode metadata = JsonUtil.mapper()
                .readTree(lake.component.getClass().getResourceAsStream("/META-INF/io/cameliceberg/iceberg.json"));
        for (String part : List.of("componentProperties", "properties")) {
            metadata.get(part).properties().stream()
                    .filter(option -> option.getValue().path("secret").asBoolean())
                    .forEach(option -> secret.add(option.getKey()));
        }

        assertThat(SecretUse.all().stream().flatMap(use -> use.secrets().keySet().stream()))
                .map(option -> StringHelper.before(option, ".", option))
                .hasSameElementsAs(secret);
    }

    @Test
    void showsNoSecretInLogsErrorsUrisJmxOrTables() throws Exception {
        List<Gateway> refusing = Stream.of(400, 401, 403, 500)
                .map(status -> gateway((request, next) -> quote(status, request)))
                .toList();
        Gateway down = gateway();
        down.close();
        Gateway open = gateway(Rule.answer(
                "POST /v1/oauth/tokens", Reply.of(200, json -> json.put("access_token", SecretUse.MARKER + "issued"))));
        List<String> arguments = new ArrayList<>(List.of(folder.toString(), open.uri(), down.uri()));
        refusing.forEach(gateway -> arguments.add(gateway.uri()));

        List<String> lines = outputOf(arguments);

        assertThat(lines.stream().filter(MARKED.asPredicate()).limit(20)).isEmpty();
        assertThat(Lake.filesUnder(folder))
                .filteredOn(file -> file.toString().matches(".*\\.(json|db)"))
                .hasSizeGreaterThan(SecretUse.all().size())
                .allSatisfy(file ->
                        assertThat(file).content(StandardCharsets.ISO_8859_1).doesNotContainPattern(MARKED));
        int uses = SecretUse.all().size();
        assertThat(lines)
                .filteredOn(line -> line.startsWith("FAILED "))
                .hasSize(uses * 5)
                .allMatch(line -> line.contains("IcebergException"));
        assertThat(lines).filteredOn(line -> line.startsWith("REFUSED ")).hasSize(uses * 2);
        assertThat(lines).filteredOn(line -> line.startsWith("WRITTEN ")).hasSize(uses - 2);
        assertThat(lines)
                .anyMatch(line -> line.contains(" DEBUG io.cameliceberg"))
                .anyMatch(line -> line.matches("JMX .*EndpointUri = iceberg:.*bearerToken=xxxxxx.*"));
        assertThat(refusing)
                .allSatisfy(gateway -> assertThat(gateway.requests.toString()).containsPattern(MARKED));
    }

    /** Camel's list of names to mask is the JVM's, so no two of these share an option. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "catalogPasswrd=M4RK3R",
                "oauth2ClientScret=RAW(a&M4RK3R)",
                "catalogUri=jdbc:sqlserver://127.0.0.1;password=M4RK3R&batchRows=-1",
                "schemaRegistryUrl=RAW(http://127.0.0.1:1/?key=M4RK3R)&batchRows=-1",
                "azureEndpoint=RAW(http://127.0.0.1:1/?sv=1&sig=M4RK3R)&batchRows=-1",
                "oauth2ServerUri=http://camel:M4RK3R@127.0.0.1:1"
            })
    void showsNoSecretOfAUriThatFailsTheStart(String options) {
        Throwable failure = catchThrowable(
                () -> lake.routes(routes -> routes.from("direct:in").to(CREATE + "&" + options)));

        assertThat(Throwables.getStackTrace(failure)).contains("INVALID_OPTION").doesNotContainPattern(MARKED);
    }

    private List<String> outputOf(List<String> arguments) throws Exception {
        List<String> options = new ArrayList<>(List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Daws.disableEc2Metadata=true",
                LEVEL + "defaultLogLevel=debug",
                LEVEL + "log.io.cameliceberg=debug"));
        // Those that the manual says to keep above DEBUG.
        String manual = Files.readString(Page.ROOT.resolve("src-docs/catalogs.md"));
        Pattern.compile("`([^`]+)`")
                .matcher(StringHelper.between(manual, "Keep these loggers above it:", "#"))
                .results()
                .forEach(logger -> options.add(LEVEL + "log." + logger.group(1) + "=info"));
        try (ChildJvm run = new ChildJvm(folder, options, SecretsRun.class, arguments.toArray(String[]::new))) {
            run.awaitSuccess(80);
            return run.output().lines().toList();
        }
    }
}
