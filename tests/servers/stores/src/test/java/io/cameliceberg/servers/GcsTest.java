package io.cameliceberg.servers;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.PlainThreads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GcsTest extends StoreContract {
    private static GoogleFront google;
    private static TrustedService tokens;

    @BeforeAll
    static void start() {
        Servers.GCS.address();
        google = new GoogleFront();
    }

    @BeforeAll
    static void startTokenServer(@TempDir Path keys) throws Exception {
        tokens = new TrustedService(keys, call -> google.serve(call));
    }

    @AfterAll
    static void stopTokenServer() {
        tokens.close();
    }

    @AfterAll
    static void stop() {
        google.close();
    }

    @Override
    String bucket(String name) {
        return "gs://" + name;
    }

    @Override
    int port() {
        return google.port();
    }

    @Override
    String storage(String endpoint) {
        return signedIn(endpoint, google.user(Servers.SECRET));
    }

    @Override
    String wrongCredentials(String endpoint) {
        return signedIn(endpoint, google.user(MARKER));
    }

    private static String signedIn(String endpoint, String json) {
        return "gcsEndpoint=" + endpoint + "&gcsProjectId=lake&gcsCredentialsJson=RAW(" + json + ")";
    }

    @Override
    String socketTimeoutOption() {
        return "gcsSocketTimeout";
    }

    @Override
    Map<String, String> icebergsProperties() {
        return Map.of(
                "io-impl", "org.apache.iceberg.gcp.gcs.GCSFileIO",
                "gcs.service.host", Servers.GCS.uri(),
                "gcs.project-id", "lake",
                "gcs.no-auth", "true");
    }

    @Override
    Map<String, String> address(String endpoint) {
        return Map.of("gcs.service.host", endpoint);
    }

    @Override
    Map<String, String> vended(int number, long expiresAtMillis) {
        return Map.of(
                "gcs.oauth2.token",
                GoogleFront.TOKEN + number + "x",
                "gcs.oauth2.token-expires-at",
                Long.toString(expiresAtMillis));
    }

    @Override
    String traceOf(Map<String, String> vended) {
        return vended.get("gcs.oauth2.token");
    }

    /** GCS shows and bills nothing of a session that is not completed. */
    @Override
    List<String> unfinishedUploads(String prefix) {
        return List.of();
    }

    @ParameterizedTest
    @ValueSource(strings = {"service_account", "authorized_user", "impersonated_service_account", "external_account"})
    void signsInWithEachTypeOfCredentials(String type) throws IOException {
        Path subject = Files.writeString(folder.resolve("token"), Servers.SECRET);
        String json = switch (type) {
            case "service_account" -> google.serviceAccount(true);
            case "authorized_user" -> google.user(Servers.SECRET);
            case "impersonated_service_account" -> google.impersonated();
            default -> google.external(subject.toString(), tokens.uri());
        };
        Path file = Files.writeString(folder.resolve("key.json"), "\uFEFF" + json + "\r\n");

        assertWrites("gcsEndpoint=" + endpoint() + "&gcsCredentialsType=" + type + "&gcsCredentialsFile=" + file);
    }

    @Test
    void billsADeleteToTheUsersProject() throws IOException {
        try (Wire wire = new Wire(port())) {
            PlainThreads.fileIO(Map.of(
                            "gcs.service.host",
                            wire.uri(),
                            "gcs.oauth2.token",
                            GoogleFront.TOKEN,
                            "gcs.user-project",
                            "payer"))
                    .deleteFile(root() + "/none");

            assertThat(wire.requests()).containsPattern("DELETE \\S*[?&]userProject=payer");
        }
    }

    @Test
    void refusesAHadoopCatalogInAStoreThatPassesOverConditions() {
        google.checksConditions = false;
        try {
            String uri = "iceberg:shop.orders?autoCreate=true&catalogType=hadoop&warehouse=" + root() + "&"
                    + storage(endpoint());

            assertThat(lake.refuse(uri, json("{'id':1}"), ErrorCode.INVALID_OPTION))
                    .contains("conditional write", "catalogUri");
        } finally {
            google.checksConditions = true;
        }
    }

    @Test
    void deniesKeysAndTokensThatGoogleDoesNotKnow() throws IOException {
        Path subject = Files.writeString(folder.resolve("token"), "unknown");

        for (String json : List.of(google.serviceAccount(false), google.external(subject.toString(), tokens.uri()))) {
            Path file = Files.writeString(Files.createTempFile(folder, "key", ".json"), json);
            String uri = orders("gcsEndpoint=" + endpoint() + "&gcsCredentialsFile=" + file);
            assertThat(lake.refuse(uri, json("{'id':1}"), ErrorCode.ACCESS_DENIED))
                    .contains("gcsCredentialsFile");
        }
    }

    @Test
    void refusesDamagedKeyWithoutQuotingIt() {
        String damaged = google.serviceAccount(true).replaceFirst("MII[^\\\\]+", MARKER);

        assertThat(lake.refuse(orders(signedIn(endpoint(), damaged)), json("{'id':1}"), ErrorCode.INVALID_OPTION))
                .contains("gcsCredentialsJson")
                .doesNotContain(MARKER);
    }
}
