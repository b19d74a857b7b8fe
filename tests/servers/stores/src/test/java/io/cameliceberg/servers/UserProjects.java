package io.cameliceberg.servers;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** The class paths that Maven gives to projects that use the component, and know nothing of our parent's versions. */
final class UserProjects {
    private static final Path ROOT = Path.of("../../..").toAbsolutePath().normalize();

    private static final String PROJECT = """
            <project>
              <modelVersion>4.0.0</modelVersion>
              <groupId>demo</groupId><artifactId>%s</artifactId><version>1</version><packaging>pom</packaging>
              %s
            </project>""";

    /** The component comes as its POM, which Maven takes from the checkout with nothing built or installed. */
    private static final String USER = """
            <dependencyManagement><dependencies><dependency>
              <groupId>org.apache.camel</groupId><artifactId>camel-bom</artifactId><version>%s</version>
              <type>pom</type><scope>import</scope>
            </dependency></dependencies></dependencyManagement>
            <dependencies>
              <dependency>
                <groupId>io.cameliceberg</groupId><artifactId>camel-iceberg</artifactId><version>%s</version>
                <type>pom</type>
              </dependency>
              <dependency><groupId>org.apache.camel</groupId><artifactId>camel-core</artifactId></dependency>
              %s
            </dependencies>
            <build><plugins><plugin>
              <artifactId>maven-dependency-plugin</artifactId><version>3.11.0</version>
              <executions><execution>
                <phase>validate</phase><goals><goal>build-classpath</goal></goals>
                <configuration><includeTypes>jar</includeTypes><outputFile>${basedir}/classpath</outputFile></configuration>
              </execution></executions>
            </plugin></plugins></build>""";

    private final Path folder;

    /** @param artifacts what each project adds, as {@code group:artifact:version} */
    UserProjects(Path folder, Map<String, List<String>> artifacts) throws IOException, InterruptedException {
        this.folder = folder.toRealPath();
        StringBuilder modules = new StringBuilder("<module>" + this.folder.relativize(ROOT) + "</module>");
        for (Map.Entry<String, List<String>> project : artifacts.entrySet()) {
            String added = project.getValue().stream()
                    .map(artifact ->
                            "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>"
                                    .formatted((Object[]) artifact.split(":")))
                    .collect(Collectors.joining());
            String user =
                    USER.formatted(System.getProperty("camel.version"), System.getProperty("project.version"), added);
            Path home = Files.createDirectories(folder.resolve(project.getKey()));
            Files.writeString(home.resolve("pom.xml"), PROJECT.formatted(project.getKey(), user));
            modules.append("<module>").append(project.getKey()).append("</module>");
        }
        Files.writeString(folder.resolve("pom.xml"), PROJECT.formatted("all", "<modules>" + modules + "</modules>"));
        run(List.of(
                "mvn",
                "-B",
                "-q",
                "-Dquick",
                "-Dmaven.repo.local=" + System.getProperty("maven.repo.local"),
                "validate"));
    }

    List<String> jars(String project) throws IOException {
        return List.of(Files.readString(folder.resolve(project + "/classpath")).split(File.pathSeparator));
    }

    /** Runs a class of these tests with the project's jars and the component, and returns what it printed. */
    String run(String project, Class<?> main, List<String> arguments) throws IOException, InterruptedException {
        List<String> path = new ArrayList<>(jars(project));
        path.add(ROOT.resolve("camel-iceberg/target/classes").toString());
        path.add(Path.of("target/test-classes").toAbsolutePath().toString());
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                String.join(File.pathSeparator, path),
                main.getName()));
        command.addAll(arguments);
        return run(command);
    }

    private String run(List<String> command) throws IOException, InterruptedException {
        Path log = Files.createTempFile(folder, "run", ".log");
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            // The first run of Maven downloads.
            assertThat(process.waitFor(10, TimeUnit.MINUTES))
                    .as("ended; %s", Files.readString(log))
                    .isTrue();
            assertThat(process.exitValue())
                    .as("exit code; %s", Files.readString(log))
                    .isZero();
            return Files.readString(log);
        } finally {
            process.destroyForcibly();
        }
    }
}
