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
import com.azure.identity.DefaultAzureCredentialBuilder;
import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.BlobContainerClientBuilder;
import com.azure.storage.common.StorageSharedKeyCredential;
import com.azure.storage.common.policy.RequestRetryOptions;
import com.azure.storage.common.policy.RetryPolicyType;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.net.URI;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.azure.AdlsTokenCredentialProviders;
import org.apache.iceberg.util.PropertyUtil;
import reactor.core.publisher.Mono;

/** Builds the SDK's client for each Azure container, and builds it again when the credentials have been renewed. */
final class AzureContainers {
    /** The connections hold no credentials, so all clients with the same timeout share them. */
    private static final LoadingCache<Duration, HttpClient> HTTP_BY_TIMEOUT = Caffeine.newBuilder()
            .weakValues()
            .build(timeout -> HttpClient.createDefault(new HttpClientOptions()
                    .setConnectTimeout(Duration.ofSeconds(StoreProperties.CONNECT_TIMEOUT_SECONDS))
                    .setWriteTimeout(timeout)
                    .setResponseTimeout(timeout)
                    .setReadTimeout(timeout)));

    private record Client(Map<String, String> properties, BlobContainerClient container) {}

    private final Supplier<Map<String, String>> freshProperties;
    private final Map<List<String>, Client> clients = new ConcurrentHashMap<>();

    AzureContainers(Supplier<Map<String, String>> freshProperties) {
        this.freshProperties = freshProperties;
    }

    BlobContainerClient get(AzureLocation location) {
        Map<String, String> properties = freshProperties.get();
        return clients.compute(
                        List.of(location.container(), location.host()),
                        (key, known) -> known != null && known.properties().equals(properties)
                                ? known
                                : new Client(properties, build(location, properties)))
                .container();
    }

    private static BlobContainerClient build(AzureLocation location, Map<String, String> properties) {
        BlobContainerClientBuilder builder = new BlobContainerClientBuilder()
                .httpClient(HTTP_BY_TIMEOUT.get(Duration.ofMillis(PropertyUtil.propertyAsLong(
                        properties,
                        StoreProperties.AZURE_SOCKET_TIMEOUT,
                        StoreProperties.SOCKET_TIMEOUT_SECONDS * 1000L))))
                .retryOptions(new RequestRetryOptions(
                        RetryPolicyType.EXPONENTIAL,
                        StoreProperties.ATTEMPTS,
                        null,
                        Duration.ofMillis(200),
                        Duration.ofSeconds(5),
                        null));
        BlobContainerClient container;
        try {
            setEndpointAndCredentials(builder, location, properties);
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

    /** Iceberg's {@code adls.*} properties, in which a catalog vends credentials, win over the {@code azure*} options. */
    private static void setEndpointAndCredentials(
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
            builder.credential(entraId(properties));
        }
    }

    /** The host of the configured account, so that its credentials never go to another account that a table names. */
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

    /** Microsoft Entra ID, which needs libraries that the other ways do not. */
    private static TokenCredential entraId(Map<String, String> properties) {
        boolean usersProvider = properties.containsKey("adls.token-credential-provider");
        try {
            return usersProvider ? AdlsTokenCredentialProviders.from(properties).credential() : DefaultChain.create();
        } catch (LinkageError e) {
            throw new IcebergException(
                    ErrorCode.MISSING_DEPENDENCY,
                    usersProvider
                            ? "Cannot use adls.token-credential-provider. Add org.apache.iceberg:iceberg-azure."
                            : "Cannot sign in to Azure with its default chain. Add com.azure:azure-identity, or set"
                                    + " azureAccessKey, azureSasToken or azureConnectionString.",
                    e);
        }
    }

    private static IcebergException invalid(AzureLocation location, String reason) {
        return new IcebergException(
                ErrorCode.INVALID_OPTION,
                "Cannot use the container " + location.container() + "@" + location.host() + ": " + reason);
    }

    /** A class of its own, so that the JVM can verify the outer class without azure-identity. */
    private static final class DefaultChain {
        static TokenCredential create() {
            return new DefaultAzureCredentialBuilder().build();
        }
    }

    /**
     * {@code abfss://container@account.dfs.core.windows.net/path}, or {@code abfss://container/path}.
     *
     * @param host empty in the short form
     */
    record AzureLocation(String container, String host, String path) {
        private static final Pattern FORM = Pattern.compile("\\w+://([^/@.]+)(?:@([^/@]+))?(?:/(.*))?", Pattern.DOTALL);
        private static final Pattern ACCOUNT_HOST = Pattern.compile("([a-z0-9]+)\\.(?:.+\\.)?(?:dfs|blob)\\..+");

        static AzureLocation of(String location) {
            Matcher parts = FORM.matcher(location);
            if (!parts.matches()) {
                throw new IcebergException(
                        ErrorCode.INVALID_OPTION,
                        "Cannot use " + location + ": it names no container. In warehouse or tableLocation, write"
                                + " abfss://container@account.dfs.core.windows.net/path.");
            }
            return new AzureLocation(
                    parts.group(1), Objects.toString(parts.group(2), ""), Objects.toString(parts.group(3), ""));
        }

        /** Empty for a host that is not an account's, such as an emulator's. */
        static String accountOf(String host) {
            Matcher account = ACCOUNT_HOST.matcher(host);
            return account.matches() ? account.group(1) : "";
        }
    }
}
