package io.cameliceberg.servers;

import static io.cameliceberg.servers.Servers.AZURE_KEY;
import static io.cameliceberg.servers.Servers.USER;
import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.BlobContainerClientBuilder;
import com.azure.storage.blob.models.BlobItem;
import com.azure.storage.blob.models.BlobListDetails;
import com.azure.storage.blob.models.ListBlobsOptions;
import com.azure.storage.blob.sas.BlobContainerSasPermission;
import com.azure.storage.blob.sas.BlobServiceSasSignatureValues;
import com.azure.storage.common.StorageSharedKeyCredential;
import com.azure.storage.common.sas.AccountSasPermission;
import com.azure.storage.common.sas.AccountSasResourceType;
import com.azure.storage.common.sas.AccountSasService;
import com.azure.storage.common.sas.AccountSasSignatureValues;
import io.cameliceberg.error.ErrorCode;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AzureTest extends StoreContract {
    private static final String HOST = USER + ".dfs.core.windows.net";

    private static BlobContainerClient container;

    @BeforeAll
    static void createContainer() {
        container = new BlobContainerClientBuilder()
                .endpoint(account(Servers.AZURITE.uri()))
                .containerName(Servers.BUCKET)
                .credential(new StorageSharedKeyCredential(USER, AZURE_KEY))
                .buildClient();
        container.createIfNotExists();
    }

    static String sas(String rights, int minutes) {
        return container.generateSas(new BlobServiceSasSignatureValues(
                OffsetDateTime.now().plusMinutes(minutes), BlobContainerSasPermission.parse(rights)));
    }

    /** Good for any container, also one that is missing. */
    private static String accountSas(int minutes) {
        return container
                .getServiceClient()
                .generateAccountSas(new AccountSasSignatureValues(
                        OffsetDateTime.now().plusMinutes(minutes),
                        AccountSasPermission.parse("racwdl"),
                        AccountSasService.parse("b"),
                        AccountSasResourceType.parse("co")));
    }

    private static String account(String endpoint) {
        return endpoint + "/" + USER;
    }

    @Override
    String bucket(String name) {
        return "abfss://" + name + "@" + HOST;
    }

    @Override
    int port() {
        return Servers.AZURITE.port();
    }

    @Override
    String storage(String endpoint) {
        return "azureEndpoint=" + account(endpoint) + "&azureAccessKey=RAW(" + AZURE_KEY + ")";
    }

    @Override
    String wrongCredentials(String endpoint) {
        return "azureEndpoint=" + account(endpoint) + "&azureAccount=" + USER + "&azureAccessKey=" + MARKER;
    }

    @Override
    String socketTimeoutOption() {
        return "azureSocketTimeout";
    }

    @Override
    Map<String, String> icebergsProperties() {
        return Map.of(
                "io-impl",
                "org.apache.iceberg.azure.adlsv2.ADLSFileIO",
                "adls.connection-string." + HOST,
                account(endpoint()) + "/" + Servers.BUCKET,
                "adls.auth.shared-key.account.name",
                USER,
                "adls.auth.shared-key.account.key",
                AZURE_KEY);
    }

    @Override
    Map<String, String> address(String endpoint) {
        return Map.of("adls.endpoint", account(endpoint));
    }

    @Override
    Map<String, String> vended(int number, long expiresAtMillis) {
        return Map.of(
                "adls.sas-token." + HOST,
                accountSas(10 + number),
                "adls.sas-token-expires-at-ms." + HOST,
                Long.toString(expiresAtMillis));
    }

    @Override
    String traceOf(Map<String, String> vended) {
        return vended.get("adls.sas-token." + HOST).replaceFirst(".*(se=[^&]+).*", "$1");
    }

    @Override
    List<String> unfinishedUploads(String prefix) {
        ListBlobsOptions all = new ListBlobsOptions()
                .setPrefix(prefix)
                .setDetails(new BlobListDetails().setRetrieveUncommittedBlobs(true));
        return container.listBlobs(all, null).stream()
                .map(BlobItem::getName)
                .filter(name -> !container.getBlobClient(name).exists())
                .toList();
    }

    @Test
    void signsInWithSasTokenAsThePortalShowsIt() {
        assertWrites("azureEndpoint=" + account(endpoint()) + "&azureSasToken=RAW(?" + sas("racwdl", 10) + ")");
    }

    @Test
    void deniesSasTokenThatMayOnlyRead() {
        String sas = sas("rl", 10);
        String uri = orders("azureEndpoint=" + account(endpoint()) + "&azureSasToken=RAW(" + sas + ")");

        String signature = sas.replaceFirst(".*sig=([^&]+).*", "$1");
        assertThat(lake.refuse(uri, json("{'id':1}"), ErrorCode.ACCESS_DENIED))
                .contains("azureSasToken")
                .doesNotContain(signature);
        assertThat(lake.camel.getEndpoint(uri).toString()).doesNotContain(signature);
    }

    @Test
    void signsInWithConnectionString() {
        assertWrites("azureConnectionString=RAW(DefaultEndpointsProtocol=http;AccountName=" + USER + ";AccountKey="
                + AZURE_KEY + ";BlobEndpoint=" + account(endpoint()) + ";)");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "abfs://lake@127.0.0.1",
                "abfs://lake",
                "wasb://lake@iceberg.blob.core.windows.net",
                "wasbs://lake@iceberg.blob.core.windows.net"
            })
    void takesEveryFormOfLocation(String bucket) {
        lake.write(
                "iceberg:shop.orders?autoCreate=true&azureAccount=" + USER + "&" + catalog(bucket + "/" + namespace)
                        + "&" + storage(endpoint()),
                json("{'id':1}"));

        assertThat(container.listBlobs(new ListBlobsOptions().setPrefix(namespace + "/shop/orders/data/"), null))
                .hasSize(1);
    }
}
