package io.cameliceberg.internal.storage;

import static io.cameliceberg.internal.storage.StoreProperties.AZURE_ACCESS_KEY;
import static io.cameliceberg.internal.storage.StoreProperties.AZURE_ACCOUNT;
import static io.cameliceberg.internal.storage.StoreProperties.AZURE_CONNECTION_STRING;
import static io.cameliceberg.internal.storage.StoreProperties.AZURE_ENDPOINT;
import static io.cameliceberg.internal.storage.StoreProperties.AZURE_SAS_TOKEN;

import com.azure.core.credential.AccessToken;
import com.azure.core.credential.TokenCredential;
import com.azure.core.http.HttpClient;
import com.azure.core.util.HttpClientOptions;
import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.BlobContainerClientBuilder;
import com.azure.storage.common.StorageSharedKeyCredential;
import com.azure.storage.common.policy.RequestRetryOptions;
import com.azure.storage.common.policy.RetryPolicyType;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.net.URI;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.iceberg.util.PropertyUtil;
import reactor.core.publisher.Mono;

/** A client for each container, made anew when the credentials have been renewed. */
final class AzureContainers {
    private static final Shared<HttpClient> HTTP = new Shared<>();

    private record Client(Map<String, String> properties, BlobContainerClient container) {}

    private final Supplier<Map<String, String>> current;
    private final Map<List<String>, Client> clients = new ConcurrentHashMap<>();

    AzureContainers(Supplier<Map<String, String>> current) {
        this.current = current;
    }

    BlobContainerClient get(AzureLocation location) {
        Map<String, String> properties = current.get();
        return clients.compute(
                        List.of(location.container(), location.host()),
                        (key, known) -> known != null && known.properties().equals(properties)
                                ? known
                                : new Client(properties, build(location, properties)))
                .container();
    }

    private static BlobContainerClient build(AzureLocation location, Map<String, String> properties) {
        BlobContainerClientBuilder builder = new BlobContainerClientBuilder()
                .httpClient(http(PropertyUtil.propertyAsLong(
                        properties,
                        StoreProperties.AZURE_SOCKET_TIMEOUT,
                        StoreProperties.SOCKET_TIMEOUT_SECONDS * 1000L)))
                .retryOptions(new RequestRetryOptions(
                        RetryPolicyType.EXPONENTIAL,
                        StoreProperties.ATTEMPTS,
                        null,
                        Duration.ofMillis(200),
                        Duration.ofSeconds(5),
                        null));
        BlobContainerClient container;
        try {
            signIn(builder, location, properties);
            container = builder.containerName(location.container()).buildClient();
        } catch (IllegalArgumentException | IllegalStateException malformed) {
            // The SDK's message may quote the secret.
            throw invalid(
                    location,
                    "the SDK does not take these options. Check azureEndpoint (a token needs https:) and the form of"
                            + " azureConnectionString or azureSasToken.");
        }
        String named = AzureLocation.accountOf(location.host());
        String reached =
                AzureLocation.accountOf(URI.create(container.getAccountUrl()).getHost());
        if (!named.isEmpty() && !reached.isEmpty() && !named.equals(reached)) {
            throw invalid(
                    location,
                    "the options are for the account " + reached + ". Check azureAccount, azureEndpoint and"
                            + " azureConnectionString, and warehouse or tableLocation.");
        }
        return container;
    }

    private static void signIn(
            BlobContainerClientBuilder builder, AzureLocation location, Map<String, String> properties) {
        String host = location.host();
        String endpoint = properties.getOrDefault("adls.connection-string." + host, properties.get(AZURE_ENDPOINT));
        String account = properties.getOrDefault(
                "adls.auth.shared-key.account.name",
                properties.getOrDefault(AZURE_ACCOUNT, AzureLocation.accountOf(host)));
        String sas = properties.getOrDefault("adls.sas-token." + host, properties.get("adls.sas-token." + account));
        String key = properties.get("adls.auth.shared-key.account.key");
        String token = properties.get("adls.token");
        String connection = properties.get(AZURE_CONNECTION_STRING);
        if (sas == null && key == null && token == null) {
            if (connection != null) {
                builder.connectionString(connection);
                if (endpoint != null) {
                    builder.endpoint(blobEndpoint(endpoint));
                }
                return;
            }
            sas = properties.get(AZURE_SAS_TOKEN);
            key = properties.get(AZURE_ACCESS_KEY);
        }
        builder.endpoint(blobEndpoint(endpoint != null ? endpoint : "https://" + host(location, account)));
        if (sas != null) {
            builder.sasToken(sas);
        } else if (key != null) {
            builder.credential(new StorageSharedKeyCredential(required(account, location), key));
        } else if (token != null) {
            TokenCredential fixed = request -> Mono.just(new AccessToken(token, OffsetDateTime.MAX));
            builder.credential(fixed);
        } else if (endpoint == null || !endpoint.contains("sig=")) {
            builder.credential(AzureIdentity.of(properties));
        }
    }

    /** The account's own, so that its credentials go to no other account that a table may name. */
    private static String host(AzureLocation location, String account) {
        String named = AzureLocation.accountOf(location.host());
        if (location.host().isEmpty()) {
            return required(account, location) + ".blob.core.windows.net";
        }
        return named.isEmpty() ? location.host() : account + location.host().substring(named.length());
    }

    private static String blobEndpoint(String endpoint) {
        return endpoint.replaceFirst("(?<=[\\w-])\\.dfs\\.", ".blob.");
    }

    private static String required(String account, AzureLocation location) {
        if (account.isEmpty()) {
            throw invalid(location, "its location names no account. Set azureAccount.");
        }
        return account;
    }

    private static HttpClient http(long timeoutMillis) {
        Duration timeout = Duration.ofMillis(timeoutMillis);
        return HTTP.get(
                timeout,
                () -> HttpClient.createDefault(new HttpClientOptions()
                        .setConnectTimeout(Duration.ofSeconds(StoreProperties.CONNECT_TIMEOUT_SECONDS))
                        .setWriteTimeout(timeout)
                        .setResponseTimeout(timeout)
                        .setReadTimeout(timeout)));
    }

    private static IcebergException invalid(AzureLocation location, String reason) {
        return new IcebergException(
                ErrorCode.INVALID_OPTION,
                "Cannot use the container " + location.container() + "@" + location.host() + ": " + reason);
    }
}
