package io.cameliceberg.servers;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs each cloud with only the artifacts that storage.md lists for it, and the component with none. */
class DependenciesTest {
    private static final String ROWS = "[{id=1}]";
    private static final Pattern ARTIFACT = Pattern.compile("`([\\w.]+:[\\w-]+:[\\d.]+)`");

    @TempDir
    static Path folder;

    private static UserProjects projects;

    @BeforeAll
    static void resolve() throws Exception {
        projects = new UserProjects(
                folder,
                Map.of(
                        "alone", List.of(),
                        "s3", listed("S3"),
                        "glue", listed("S3", "`awsRoleArn`", "The Glue catalog"),
                        "gcs", listed("GCS"),
                        "adls", listed("ADLS")));
    }

    /** The artifacts in the rows of the manual's table that start with these cells. */
    private static List<String> listed(String... rows) throws IOException {
        List<String> artifacts = Files.readAllLines(Path.of("../../../src-docs/storage.md")).stream()
                .filter(line -> Stream.of(rows).anyMatch(row -> line.startsWith("| " + row + " |")))
                .flatMap(line -> ARTIFACT.matcher(line).results())
                .map(artifact -> artifact.group(1))
                .toList();
        assertThat(artifacts).hasSizeGreaterThanOrEqualTo(rows.length);
        return artifacts;
    }

    private static String table(StoreContract store, String storage) {
        return "iceberg:shop.orders?warehouse=" + folder.resolve(store.namespace()) + "&tableLocation=" + store.root()
                + "/&" + storage;
    }

    /** Runs the endpoints, and expects of each its rows, or else an error that names the artifacts of a row. */
    private static void assertOutcomes(String project, Map<String, String> outcomes) throws Exception {
        List<String> uris = List.copyOf(outcomes.keySet());
        String output = projects.run(project, RoundTrip.class, uris);
        List<String> lines =
                output.lines().filter(line -> line.startsWith("> ")).toList();
        assertThat(lines).as(output).hasSameSizeAs(uris);
        for (int i = 0; i < uris.size(); i++) {
            String outcome = outcomes.get(uris.get(i));
            if (outcome.equals(ROWS)) {
                assertThat(lines.get(i)).as(output).isEqualTo("> " + ROWS);
            } else {
                assertThat(lines.get(i)).as(output).startsWith("> MISSING_DEPENDENCY: ");
                for (String artifact : listed(outcome)) {
                    assertThat(lines.get(i)).contains(artifact.split(":")[1]);
                }
            }
        }
    }

    @Test
    void bringsNoCloudSdkAndNamesTheOneThatIsMissing() throws Exception {
        assertThat(projects.jars("alone"))
                .anyMatch(jar -> jar.contains("iceberg-core"))
                .noneMatch(Pattern.compile("amazon|azure|google.(cloud|auth|api)|iceberg-(aws|gcp)")
                        .asPredicate());

        String nowhere = Servers.MINIO.uri();
        String keys = "&awsRegion=us-east-1&awsAccessKeyId=none&awsSecretAccessKey=none";
        assertOutcomes(
                "alone",
                Map.of(
                        "iceberg:shop.orders?warehouse=" + folder.resolve("local"),
                        ROWS,
                        table(new S3Test(), Servers.minioOptions()),
                        "S3",
                        "iceberg:shop.orders?catalogUri=" + nowhere + "&sigv4Service=s3" + keys,
                        "S3",
                        table(new GcsTest(), "gcsEndpoint=" + nowhere + "&catalogProperty.gcs.no-auth=true"),
                        "GCS",
                        table(new AzureTest(), new AzureTest().storage(nowhere)),
                        "ADLS"));
    }

    @Test
    void writesToS3() throws Exception {
        assertOutcomes(
                "s3",
                Map.of(
                        table(new S3Test(), Servers.minioOptions()), ROWS,
                        table(new S3Test(), Servers.minioOptions() + "&awsRoleArn=" + S3Test.ROLE), "`awsRoleArn`",
                        glue(), "The Glue catalog"));
    }

    @Test
    void writesThroughGlueWithAnAssumedRole() throws Exception {
        assertOutcomes("glue", Map.of(glue() + "&awsRoleArn=" + S3Test.ROLE, ROWS));
    }

    private static String glue() {
        S3Test store = new S3Test();
        return "iceberg:" + store.namespace() + ".orders?catalogType=glue&catalogUri=" + Servers.MOTO.uri()
                + "&warehouse=" + store.root() + "&" + Servers.minioOptions();
    }

    @Test
    void writesToGcs() throws Exception {
        GcsTest.start();
        try {
            GcsTest store = new GcsTest();
            assertOutcomes("gcs", Map.of(table(store, store.storage(store.endpoint())), ROWS));
        } finally {
            GcsTest.stop();
        }
    }

    @Test
    void writesToAdls() throws Exception {
        // With it, the default chain would look for a metadata service.
        assertThat(projects.jars("adls")).noneMatch(jar -> jar.contains("azure-identity"));
        AzureTest.createContainer();
        AzureTest store = new AzureTest();

        assertOutcomes(
                "adls",
                Map.of(
                        table(store, store.storage(store.endpoint())),
                        ROWS,
                        table(new AzureTest(), "azureEndpoint=" + store.endpoint() + "/" + Servers.USER),
                        "Azure's default chain"));
    }
}
