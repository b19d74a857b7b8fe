package io.cameliceberg.internal.event;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergEndpointUriFactory;
import io.cameliceberg.testing.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.main.Main;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartUpSummaryTest {
    @Test
    void showsNoSecretOfTheComponentOrAKamelet(@TempDir Path folder) throws Exception {
        Stream<String> options = Stream.concat(
                new IcebergEndpointUriFactory()
                        .secretPropertyNames().stream()
                                .filter(name -> !name.matches("catalog(Property|Header)|schemaRegistryHeader")),
                Stream.of(
                        "catalogProperty[s3.secret-access-key]",
                        "catalogProperty[credential]",
                        "catalogHeader[X-Key]",
                        "schemaRegistryHeader[X-Pool]"));
        Path properties = Files.write(
                folder.resolve("application.properties"),
                options.map(option -> "camel.component.iceberg." + option + "=MARKER")
                        .toList());
        List<String> verbose = List.of("-Dorg.slf4j.simpleLogger.defaultLogLevel=info");

        try (ChildJvm camel = new ChildJvm(folder, verbose, Start.class, "file:" + properties)) {
            camel.awaitSuccess(60);

            assertThat(camel.output())
                    .contains(
                            "oauth2ClientSecret = xxxxxx",
                            "X-Key] = xxxxxx",
                            "iceberg-sink.kamelet.yaml]",
                            "127.0.0.1:1")
                    .doesNotContain("MARKER");
        }
    }

    /** Its route gets no message, so the catalog is never called. */
    static final class Start {
        private Start() {}

        public static void main(String[] args) {
            Main main = new Main();
            main.setPropertyPlaceholderLocations(args[0]);
            main.addInitialProperty("camel.kamelet.iceberg-sink.bearerToken", "MARKER");
            main.configure().addRoutesBuilder(new RouteBuilder() {
                @Override
                public void configure() {
                    from("direct:in")
                            .to("kamelet:iceberg-sink?table=ns.t&catalogUri=http://127.0.0.1:1"
                                    + "&schemaRegistryUrl=http://127.0.0.1:1");
                }
            });
            main.start();
            main.stop();
        }
    }
}
