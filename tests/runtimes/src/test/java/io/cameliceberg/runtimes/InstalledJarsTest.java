package io.cameliceberg.runtimes;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InstalledJarsTest {
    private static Path jar(String artifact, String suffix) {
        String version = System.getProperty("project.version");
        return Path.of(System.getProperty("maven.repo.local"), "io/cameliceberg", artifact, version)
                .resolve(artifact + "-" + version + suffix + ".jar");
    }

    /** Each must have the build's fixed time, or no two builds would be equal. */
    private static List<String> entries(Path jar) throws IOException {
        OffsetDateTime fixed = OffsetDateTime.parse(System.getProperty("project.build.outputTimestamp"));
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            assertThat(zip.stream().map(ZipEntry::getTimeLocal)).containsOnly(fixed.toLocalDateTime());
            return zip.stream().map(ZipEntry::getName).toList();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "camel-iceberg, io.cameliceberg, IcebergComponent, kamelets/iceberg-source.kamelet.yaml",
        "camel-iceberg-starter, io.cameliceberg.springboot, IcebergAutoConfiguration, META-INF/spring-configuration-metadata.json"
    })
    void comeWithSourcesJavadocAndAModuleName(String artifact, String module, String type, String resource)
            throws IOException {
        String path = module.replace('.', '/') + "/" + type;

        assertThat(entries(jar(artifact, ""))).contains(path + ".class", resource);
        assertThat(entries(jar(artifact, "-sources"))).contains(path + ".java");
        assertThat(entries(jar(artifact, "-javadoc")))
                .contains(path + ".html")
                .noneMatch(name -> name.contains("/internal/"));
        assertThat(ModuleFinder.of(jar(artifact, "")).find(module)).isPresent();
    }
}
