package io.cameliceberg.runtimes;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CamelMainTest {
    private static final String PAGE = "camel-main.md";

    /** The release before 4.18, which is the oldest that we support. The Spring Boot 3 and Quarkus tests use it too. */
    private static final String OLDEST = "4.17.0";

    private static FreshProject newest;

    @TempDir
    Path folder;

    @BeforeAll
    static void build(@TempDir Path sources) throws Exception {
        newest = new FreshProject(PAGE, sources).build();
    }

    private String landRows(FreshProject project, int jdk) throws Exception {
        try (Lake lake = Lake.embedded(folder);
                Application application = project.start(folder, Jdk.of(jdk), Map.of())) {
            application.assertLandsOrders(lake);
            application.assertStopsCleanly();
            return application.command().output();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {17, 25})
    void landsRowsOnEachJdk(int jdk) throws Exception {
        assertThat(landRows(newest, jdk)).contains("Apache Camel 4.22");
    }

    @Test
    void landsRowsOnTheOldestCamelAndCallsNothingThatItLacks(@TempDir Path sources) throws Exception {
        FreshProject oldest = new FreshProject(PAGE, sources)
                .replaceInPom("4.22.3", OLDEST)
                .replaceInPom(
                        "<artifactId>camel-core</artifactId>",
                        Stream.of("kafka", "sql", "csv", "aws2-s3")
                                .map(name ->
                                        "</dependency><dependency><groupId>org.apache.camel</groupId><artifactId>camel-"
                                                + name + "</artifactId>")
                                .collect(Collectors.joining("", "$0", "")))
                .build();

        assertThat(landRows(oldest, 17)).contains("Apache Camel " + OLDEST);
        assertThat(Linkage.missingIn(sources.resolve("target/dependency")))
                .as("The oldest Camel lacks these, so do without them")
                .isEmpty();
    }
}
