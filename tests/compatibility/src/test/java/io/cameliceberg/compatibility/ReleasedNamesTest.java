package io.cameliceberg.compatibility;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cameliceberg.IcebergComponent;
import io.cameliceberg.testing.Lake;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.filter.JavaDocLikeClassFilter;
import japicmp.filter.JavadocLikePackageFilter;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every name that a program written for the last release can use is still there. */
class ReleasedNamesTest {
    private static final String METADATA = "META-INF/io/cameliceberg/iceberg.json";

    private static Release release;

    @TempDir
    Path folder;

    @BeforeAll
    static void build() throws Exception {
        release = Release.of(Release.LAST);
    }

    /** The error codes are among these, as the constants of their enum. */
    @Test
    void keepsThePublicClassesCompatible() {
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.getClassPathEntries()
                .addAll(List.of(System.getProperty("java.class.path").split(File.pathSeparator)));
        // For the internal interfaces that released classes implement, and that have moved since.
        options.getClassPathEntries().add(release.classes().toString());
        options.getFilters().getExcludes().add(new JavadocLikePackageFilter("io.cameliceberg.internal", false));
        // Public only so that the component can reach it, as its Javadoc says.
        options.getFilters().getExcludes().add(new JavaDocLikeClassFilter("io.cameliceberg.metrics.MicrometerMetrics"));
        // Public only so that Camel can load it, as its Javadoc said.
        options.getFilters().getExcludes().add(new JavaDocLikeClassFilter("io.cameliceberg.IcebergSendDynamicAware"));

        List<JApiClass> api = new JarArchiveComparator(options)
                .compare(
                        jar(release.classes(), "released"),
                        jar(Path.of("../../camel-iceberg/target/classes"), "today"));

        assertThat(api).map(JApiClass::getFullyQualifiedName).contains("io.cameliceberg.error.ErrorCode");
        // No program could name this package-private superclass. IcebergConfiguration has its methods.
        api.stream()
                .map(JApiClass::getSuperclass)
                .filter(parent -> parent.getSuperclassOld().equals("io.cameliceberg.ChangeConfiguration"))
                .forEach(parent -> parent.getCompatibilityChanges().clear());
        // Only Camel called these, as it made the factory from the manual's #class: option. The changelog names them.
        JApiClass factory = api.stream()
                .filter(type -> type.getFullyQualifiedName().endsWith(".IcebergKafkaClientFactory"))
                .findFirst()
                .orElseThrow();
        factory.getInterfaces()
                .removeIf(parent -> parent.getFullyQualifiedName().contains("CamelContext"));
        factory.getMethods().removeIf(method -> method.getName().endsWith("etCamelContext"));
        List<JApiClass> broken = new ArrayList<>(api);
        broken.removeIf(type -> type.getChangeStatus() == JApiChangeStatus.NEW
                || (type.isBinaryCompatible() && type.isSourceCompatible()));
        Options report = Options.newDefault();
        report.setOutputOnlyModifications(true);
        assertThat(broken.size())
                .as(new StdoutOutputGenerator(report, new ArrayList<>(broken)).generate())
                .isZero();
    }

    private JApiCmpArchive jar(Path classes, String name) {
        Path jar = folder.resolve(name + ".jar");
        ToolProvider.findFirst("jar")
                .orElseThrow()
                .run(System.out, System.err, "cf", jar.toString(), "-C", classes.toString(), "io");
        return new JApiCmpArchive(jar.toFile(), name);
    }

    @ParameterizedTest
    @ValueSource(strings = {"properties", "componentProperties", "headers"})
    void keepsOptionsTheirChoicesAndHeaders(String part) throws IOException {
        try (InputStream then = Files.newInputStream(release.classes().resolve(METADATA));
                InputStream now = IcebergComponent.class.getResourceAsStream("/" + METADATA)) {
            List<String> released = names(then, part);

            assertThat(released).hasSizeGreaterThan(5);
            assertThat(names(now, part)).containsAll(released);
        }
    }

    /** Each name, and {@code name=choice} for each of its choices. */
    private static List<String> names(InputStream metadata, String part) throws IOException {
        List<String> names = new ArrayList<>();
        new ObjectMapper().readTree(metadata).get(part).properties().forEach(option -> {
            names.add(option.getKey());
            for (JsonNode choice : option.getValue().path("enum")) {
                names.add(option.getKey() + "=" + choice.asText());
            }
        });
        return names;
    }

    @Test
    void keepsTheMetricsOfTheReleasedManual() throws IOException {
        List<String> released = Pattern.compile("(?<=`)iceberg_\\w+(?=`)")
                .matcher(Files.readString(release.checkout().resolve("src-docs/monitoring.md")))
                .results()
                .map(MatchResult::group)
                .toList();
        PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

        try (Lake lake = Lake.embedded(folder)) {
            lake.camel.getRegistry().bind("meters", meters);
            lake.write(
                    "iceberg:shop.orders?autoCreate=true&columns=id long&" + Lake.LETTERS, json("{'id':1} {'id':'x'}"));

            assertThat(released)
                    .hasSizeGreaterThan(15)
                    .allSatisfy(name -> assertThat(meters.scrape()).contains("# TYPE " + name + " "));
        }
    }
}
