package io.cameliceberg.servers.catalogs;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.CatalogContract;
import io.cameliceberg.testing.Tables;
import io.cameliceberg.testing.rest.Gateway;
import io.cameliceberg.testing.rest.OAuth;
import io.cameliceberg.testing.rest.Reply;
import io.cameliceberg.testing.rest.Request;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.projectnessie.client.NessieClientBuilder;
import org.projectnessie.client.api.NessieApiV2;
import org.projectnessie.model.Branch;
import org.projectnessie.model.Reference;
import org.projectnessie.model.Tag;

/** Through Nessie's own API. */
class NessieTest extends OnS3Contract implements CatalogContract.Conflicts, CatalogContract.NestedNamespaces {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static String api() {
        return Servers.NESSIE.uri() + "/api/v2";
    }

    /** From the head of {@code main}. */
    static void createReference(Function<String, Reference> atHash) throws IOException {
        try (NessieApiV2 nessie = NessieClientBuilder.createClientBuilder("HTTP", null)
                .withUri(api())
                .build(NessieApiV2.class)) {
            nessie.createReference()
                    .sourceRefName("main")
                    .reference(atHash.apply(nessie.getDefaultBranch().getHash()))
                    .create();
        }
    }

    @Override
    protected String options() {
        return "catalogType=nessie&catalogUri=" + api() + "&warehouse=" + warehouse() + "&" + Servers.minioOptions();
    }

    @Override
    Map<String, String> icebergsProperties() {
        return Map.of("type", "nessie", "uri", api());
    }

    @Test
    void writesOnlyToTheChosenBranch() throws Exception {
        lake.write(uri("orders") + "&autoCreate=true", json("{'id':1}"));
        createReference(hash -> Branch.of(namespace, hash));

        lake.write(uri("orders") + "&nessieReference=" + namespace, json("{'id':2}"));
        lake.write(uri("orders"), json("{'id':3}"));

        Catalog branch = openCatalog(Map.of("ref", namespace));
        try (AutoCloseable closing = (AutoCloseable) branch) {
            assertThat(Tables.longs(branch.loadTable(TableIdentifier.of(namespace, "orders")), "id"))
                    .containsExactly(1L, 2L);
        }
        assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L, 3L);
    }

    @Test
    void readsATagButWritesOnlyToABranchThatExists() throws IOException {
        lake.write(uri("orders") + "&autoCreate=true", json("{'id':1}"));
        createReference(hash -> Tag.of(namespace, hash));
        lake.write(uri("orders"), json("{'id':2}"));

        assertThat(answer(uri("orders") + "&operation=read&nessieReference=" + namespace))
                .isEqualTo(List.of(Map.of("id", 1L)));
        for (String reference : List.of(namespace, "missing")) {
            assertThat(refusal(options() + "&nessieReference=" + reference, ErrorCode.INVALID_OPTION))
                    .contains("nessieReference");
        }
        assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L, 2L);
    }

    @Test
    void signsInAndGetsANewTokenAfterARefusal() {
        OAuth oauth = new OAuth("/token", "camel", MARKER, "catalog");
        try (Gateway guard = new Gateway(null, oauth, (request, next) -> passOn(request))) {
            String uri = uri("orders").replace(Servers.NESSIE.uri(), guard.uri())
                    + "&autoCreate=true&commitRetries=0&catalogHeader.X-Tenant=shop&catalogProperty.nessie.transport.disable-compression=true&oauth2ClientId=camel&oauth2ClientSecret="
                    + MARKER
                    + "&oauth2ServerUri=" + guard.uri() + "/token";
            lake.write(uri, json("{'id':1}"));

            oauth.revokeAll();
            lake.refuse(uri + "&operation=read", null, ErrorCode.ACCESS_DENIED);
            lake.write(uri, json("{'id':2}"));

            assertThat(oauth.issued()).hasSize(2);
            assertThat(guard.requests)
                    .allMatch(request -> request.header("X-Tenant").equals("shop"));
        }
        assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L, 2L);
    }

    private static Reply passOn(Request request) {
        HttpResponse<String> answer = HTTP.sendAsync(
                        HttpRequest.newBuilder(
                                        URI.create(Servers.NESSIE.uri() + request.path() + "?" + request.query()))
                                .header("Content-Type", "application/json")
                                .header("Nessie-Client-Spec", "2")
                                .method(request.method(), HttpRequest.BodyPublishers.ofString(request.body()))
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .join();
        return new Reply(answer.statusCode(), answer.body());
    }

    @Test
    void refusesANameThatWouldChooseAReference() {
        assertThat(lake.refuse(
                        uri("${body[t]}") + "&autoCreate=true",
                        Map.of("t", "orders@main"),
                        ErrorCode.INVALID_TABLE_NAME))
                .contains("reference");
    }

    @Test
    void keepsTheFilesThatOtherBranchesMayHold() throws IOException {
        lake.write(uri("orders") + "&autoCreate=true", json("{'id':1}"));
        createReference(hash -> Branch.of(namespace, hash));
        lake.write(uri("orders") + "&operation=overwrite", json("{'id':2}"));

        assertThat(table("orders").properties()).doesNotContainKey("camel-iceberg.managed");
        lake.refuse(
                uri("orders") + "&operation=expireSnapshots&maxSnapshotAge=1ms&minSnapshots=1",
                null,
                ErrorCode.INVALID_OPTION);
        lake.refuse(uri("orders") + "&operation=removeOrphans", null, ErrorCode.INVALID_OPTION);
        answer(uri("orders") + "&operation=dropTable&purge=true");

        assertThat(answer(uri("orders") + "&operation=read&nessieReference=" + namespace))
                .isEqualTo(List.of(Map.of("id", 1L)));
    }
}
