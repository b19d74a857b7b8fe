package io.cameliceberg;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final String BASE = "io.cameliceberg";
    private static final JavaClasses SOURCE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages(BASE);

    /** From the top down. Each takes its subpackages along, but for the root. */
    private static final List<String> LAYERS = List.of(
            "",
            ".kafka",
            ".metrics",
            ".internal.sink",
            ".internal.read",
            ".internal.upsert",
            ".internal.overwrite",
            ".internal.maintain",
            ".internal.rewrite",
            ".internal.scan",
            ".internal.source",
            ".internal.commit",
            ".internal.write",
            ".internal.row",
            ".internal.column",
            ".internal.schema",
            ".internal.token",
            ".internal.catalog",
            ".internal.syntax",
            ".internal.event",
            ".error");

    private static int layerOf(JavaClass type) {
        String name = type.getPackageName().substring(BASE.length());
        int layer = LAYERS.indexOf(name.replaceFirst("^(\\.internal\\.\\w+)\\..*", "$1"));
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
    void keepsCamelOutOfInternal() {
        noClasses()
                .that()
                .resideInAnyPackage("..internal..", "..error..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.camel..")
                .check(SOURCE);
    }

    @Test
    void keepsOptionalLibrariesInTheirOwnPackages() {
        noClasses()
                .that()
                .resideOutsideOfPackage(BASE + ".kafka..")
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
                        "IcebergKafkaClientFactory",
                        "KafkaSource",
                        "SettingsProbe",
                        "TextOrBytesDeserializer");
    }
}
