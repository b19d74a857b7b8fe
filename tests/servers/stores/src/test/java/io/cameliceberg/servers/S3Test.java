package io.cameliceberg.servers;

import static io.cameliceberg.servers.Servers.REGION;
import static io.cameliceberg.servers.Servers.SECRET;
import static io.cameliceberg.servers.Servers.USER;
import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.MultipartUpload;
import software.amazon.awssdk.services.s3.model.Tag;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.model.Credentials;

class S3Test extends StoreContract {
    static final String ROLE = "arn:aws:iam::000000000000:role/writer";

    private static S3Client s3;
    private static StsClient sts;

    private final Properties systemProperties =
            (Properties) System.getProperties().clone();

    @BeforeAll
    static void connect() {
        StaticCredentialsProvider root = StaticCredentialsProvider.create(AwsBasicCredentials.create(USER, SECRET));
        s3 = S3Client.builder()
                .httpClientBuilder(Apache5HttpClient.builder())
                .endpointOverride(URI.create(Servers.MINIO.uri()))
                .forcePathStyle(true)
                .region(Region.of(REGION))
                .credentialsProvider(root)
                .build();
        sts = StsClient.builder()
                .httpClientBuilder(Apache5HttpClient.builder())
                .endpointOverride(URI.create(Servers.MINIO.uri()))
                .region(Region.of(REGION))
                .credentialsProvider(root)
                .build();
    }

    @AfterAll
    static void disconnect() {
        s3.close();
        sts.close();
    }

    @AfterEach
    void restoreSystemProperties() {
        System.setProperties(systemProperties);
    }

    private static Credentials session() {
        return sts.assumeRole(request -> request.roleArn(ROLE).roleSessionName("test"))
                .credentials();
    }

    private static String at(String endpoint) {
        return "s3Endpoint=" + endpoint + "&s3PathStyle=true";
    }

    @Override
    String bucket(String name) {
        return "s3://" + name;
    }

    @Override
    int port() {
        return Servers.MINIO.port();
    }

    @Override
    String storage(String endpoint) {
        return at(endpoint) + "&awsAccessKeyId=" + USER + "&awsSecretAccessKey=" + SECRET;
    }

    @Override
    String wrongCredentials(String endpoint) {
        return at(endpoint) + "&awsAccessKeyId=" + USER + "&awsSecretAccessKey=" + MARKER;
    }

    @Override
    String socketTimeoutOption() {
        return "s3SocketTimeout";
    }

    @Override
    Map<String, String> icebergsProperties() {
        return Servers.s3Properties(endpoint());
    }

    @Override
    Map<String, String> address(String endpoint) {
        return Map.of("s3.endpoint", endpoint, "s3.path-style-access", "true", "client.region", REGION);
    }

    @Override
    Map<String, String> vended(int number, long expiresAtMillis) {
        Credentials session = session();
        return Map.of(
                "s3.access-key-id", session.accessKeyId(),
                "s3.secret-access-key", session.secretAccessKey(),
                "s3.session-token", session.sessionToken(),
                "s3.session-token-expires-at-ms", Long.toString(expiresAtMillis));
    }

    @Override
    String traceOf(Map<String, String> vended) {
        return vended.get("s3.access-key-id");
    }

    /** MinIO finds uploads only by their whole key, or all of a bucket. */
    @Override
    List<String> unfinishedUploads(String prefix) {
        return s3.listMultipartUploads(request -> request.bucket(Servers.BUCKET)).uploads().stream()
                .map(MultipartUpload::key)
                .filter(key -> key.startsWith(prefix))
                .toList();
    }

    @Test
    void signsInWithTemporaryKeysOnS3aLocations() {
        Credentials session = session();

        lake.write(
                "iceberg:" + namespace + ".orders?autoCreate=true&"
                        + catalog(root().replace("s3:", "s3a:")) + "&" + at(endpoint()) + "&awsAccessKeyId="
                        + session.accessKeyId() + "&awsSecretAccessKey=RAW(" + session.secretAccessKey()
                        + ")&awsSessionToken=" + session.sessionToken(),
                json("{'id':1}"));

        assertThat(table("orders").location()).startsWith("s3a://");
        assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L);
    }

    @Test
    void takesKeysAndRegionFromTheProfile() throws IOException {
        String keys = "aws_access_key_id = " + USER + "\naws_secret_access_key = " + SECRET;
        Path file = Files.writeString(
                folder.resolve("credentials"), "[lake]\n" + keys + "\n[far]\nregion = eu-west-3\n" + keys);
        System.setProperty("aws.sharedCredentialsFile", file.toString());

        assertThat(refusal(at(endpoint()) + "&awsProfile=unknown", ErrorCode.ACCESS_DENIED))
                .contains("awsProfile");
        assertThat(refusal(at(endpoint()) + "&awsProfile=far", ErrorCode.INVALID_OPTION))
                .contains("awsRegion");
        assertWrites(at(endpoint()) + "&awsProfile=lake");
    }

    @Test
    void followsTheDefaultChain() {
        System.setProperty("aws.accessKeyId", USER);
        System.setProperty("aws.secretAccessKey", SECRET);

        assertWrites(at(endpoint()));
    }

    @Test
    void takesTheInstancesRoleAheadOfTheEnvironment() {
        Credentials session = session();
        try (FakeService metadata = new FakeService(call -> FakeService.answer(
                call,
                200,
                call.getRequestURI().getPath().endsWith("/security-credentials/writer")
                        ? "{'AccessKeyId':'%s','SecretAccessKey':'%s','Token':'%s','Expiration':'%s'}"
                                .formatted(
                                        session.accessKeyId(),
                                        session.secretAccessKey(),
                                        session.sessionToken(),
                                        session.expiration())
                        : "writer"))) {
            System.setProperty("aws.ec2MetadataServiceEndpoint", metadata.uri());
            System.setProperty("aws.disableEc2Metadata", "false");
            System.setProperty("aws.accessKeyId", "other");
            System.setProperty("aws.secretAccessKey", "other");
            try {
                assertWrites(at(endpoint()) + "&awsInstanceRole=true");
            } finally {
                System.setProperty("aws.disableEc2Metadata", "true");
            }
        }
    }

    @Test
    void assumesTheRoleWithItsExternalId() throws IOException {
        try (Wire toSts = new Wire(port());
                Wire toS3 = new Wire(port())) {
            assertWrites(storage(toS3.uri()) + "&awsRoleArn=" + ROLE + "&awsRoleExternalId=tenant-7&awsStsEndpoint="
                    + toSts.uri());

            assertThat(toSts.requests()).containsOnlyOnce("Action=AssumeRole").contains("ExternalId=tenant-7");
            assertThat(toS3.requests())
                    .containsIgnoringCase("x-amz-security-token")
                    .doesNotContain("=" + USER + "/");
        }
    }

    @Test
    void deniesTheRoleToWrongKeys() {
        assertThat(refusal(wrongCredentials(endpoint()) + "&awsRoleArn=" + ROLE, ErrorCode.ACCESS_DENIED))
                .contains("awsRoleArn");
    }

    @Test
    void namesTheWrongRegion() {
        String wrong = storage(endpoint()) + "&awsRegion=eu-west-3";

        assertThat(refusal(wrong, ErrorCode.INVALID_OPTION)).contains("Set awsRegion");
        assertWrites(storage(endpoint()) + "&awsRegion=" + REGION);
        assertThat(refusal(wrong, ErrorCode.INVALID_OPTION)).contains("Set awsRegion");
    }

    @Test
    void letsIcebergsPropertiesWinAndShapeTheObjects() {
        assertWrites(wrongCredentials(endpoint()) + "&catalogProperty.s3.access-key-id=" + USER
                + "&catalogProperty.s3.secret-access-key=" + SECRET
                + "&catalogProperty.s3.write.tags.team=a b&catalogProperty.s3.checksum-enabled=true");

        String key = Tables.files(table("orders")).get(0).location().replace("s3://lake/", "");
        assertThat(s3.getObjectTagging(request -> request.bucket(Servers.BUCKET).key(key))
                        .tagSet())
                .containsExactly(Tag.builder().key("team").value("a b").build());
    }

    /** The kernel's table of sockets shows the running timer: 2 is keep-alive, in hundredths of a second. */
    @ParameterizedTest
    @CsvSource({"'', 15", "&s3KeepAliveIdle=90s, 90", "&s3KeepAliveIdle=-1s, 0"})
    @EnabledOnOs(OS.LINUX)
    void probesIdleConnections(String option, int seconds) throws IOException {
        CompletableFuture<Exchange> writing;
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String uri = orders(storage("https://127.0.0.1:" + silent.getLocalPort())) + option
                    + "&catalogProperty.s3.retry.num-retries=0";
            writing = CompletableFuture.supplyAsync(() -> lake.send(uri, json("{'id':1}")));
            try (Socket connection = silent.accept()) {
                assertThat(connection.getInputStream().read()).as("a TLS hello").isEqualTo(22);
                await().untilAsserted(() ->
                        assertThat(keepAliveSeconds(connection)).isBetween(Math.max(0, seconds - 10), seconds));
            }
        }
        Lake.failed(writing.join(), ErrorCode.STORAGE_UNAVAILABLE);
    }

    private static int keepAliveSeconds(Socket accepted) throws IOException {
        String client = ".*:%04X \\w+:%04X .*".formatted(accepted.getPort(), accepted.getLocalPort());
        for (String table : List.of("/proc/net/tcp", "/proc/net/tcp6")) {
            for (String line : Files.readAllLines(Path.of(table))) {
                if (line.matches(client)) {
                    String[] timer = line.strip().split(" +")[5].split(":");
                    return timer[0].equals("02") ? Integer.parseInt(timer[1], 16) / 100 : 0;
                }
            }
        }
        throw new AssertionError("The kernel does not list the connection");
    }

    private String refusal(String storage, ErrorCode code) {
        return lake.refuse(orders(storage), json("{'id':9}"), code);
    }
}
