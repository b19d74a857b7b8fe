package io.cameliceberg;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final String BASE = "io.cameliceberg";
    private static final JavaClasses SOURCE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages(BASE);

    /** From the top down. Each takes its subpackages along. */
    private static final List<String> LAYERS = List.of(
            "camel",
            "metrics",
            "runtime",
            "ingest",
            "batch",
            "read",
            "operation",
            "maintenance",
            "rewrite",
            "scan",
            "offsets",
            "commit",
            "table",
            "parquet",
            "row",
            "column",
            "schema",
            "format",
            "catalog",
            "storage",
            "syntax",
            "memory",
            "event",
            "error");

    /** The API and its implementation in Camel use each other, so they are one layer. */
    private static int layerOf(JavaClass type) {
        String name = type.getPackageName().substring(BASE.length()).replaceFirst("^(?:\\.internal)?\\.(\\w+).*", "$1");
        int layer = LAYERS.indexOf(name.isEmpty() || name.equals("kafka") ? "camel" : name);
        assertThat(layer).as("the layer of %s", type).isNotNegative();
        return layer;
    }

    @Test
    void importsOnlyFromPackagesBelow() {
        assertThat(SOURCE.stream().flatMap(type -> type.getDirectDependenciesFromSelf().stream()))
                .filteredOn(use -> use.getTargetClass()
                        .getBaseComponentType()
                        .getPackageName()
                        .startsWith(BASE))
                .isNotEmpty()
                .allMatch(use -> layerOf(use.getOriginClass())
                        <= layerOf(use.getTargetClass().getBaseComponentType()));
    }

    @Test
    void keepsCamelOutOfTheLayersBelowIt() {
        noClasses()
                .that()
                .resideInAnyPackage("..internal..", "..error..")
                .and()
                .resideOutsideOfPackage("..internal.camel..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.camel..")
                .check(SOURCE);
    }

    @Test
    void keepsOptionalLibrariesInTheirOwnPackages() {
        noClasses()
                .that()
                .resideOutsideOfPackages(BASE + ".kafka", "..internal.camel.source.kafka")
                .and()
                .haveNameNotMatching(".*\\.internal\\..*\\.Connect[A-Z][^.]*")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.kafka..", "org.apache.camel.component.kafka..")
                .check(SOURCE);
        noClasses()
                .that()
                .resideOutsideOfPackage(BASE + ".metrics..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.micrometer..")
                .check(SOURCE);
    }

    /** Or else a test could not skip a wait, and the simulation could not replay a run. */
    @Test
    void takesTheTimeFromTheComponentsClock() {
        noClasses()
                .that()
                .haveNameNotMatching(".*\\.(Clock|StallTimer)(\\$.*)?")
                .should()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(Instant.class, "now")
                .check(SOURCE);
    }

    @Test
    void keepsThePublicSurfaceSmall() {
        assertThat(SOURCE)
                .filteredOn(type -> !type.getPackageName().contains(".internal")
                        && type.getModifiers().contains(JavaModifier.PUBLIC))
                .map(JavaClass::getSimpleName)
                .filteredOn(name -> !name.endsWith("Configurer") && !name.endsWith("UriFactory"))
                .containsExactlyInAnyOrder(
                        "ErrorCode",
                        "IcebergException",
                        "IcebergAggregationStrategy",
                        "IcebergComponent",
                        "IcebergConfiguration",
                        "IcebergConstants",
                        "MicrometerMetrics",
                        "IcebergEndpoint",
                        "IcebergKafkaClientFactory");
    }
}
