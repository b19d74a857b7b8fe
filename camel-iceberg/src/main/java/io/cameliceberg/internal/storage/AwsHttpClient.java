package io.cameliceberg.internal.storage;

import static io.cameliceberg.internal.storage.StoreProperties.CONNECT_TIMEOUT_SECONDS;
import static io.cameliceberg.internal.storage.StoreProperties.KEEP_ALIVE_SECONDS;
import static io.cameliceberg.internal.storage.StoreProperties.SOCKET_TIMEOUT_SECONDS;

import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import jdk.net.ExtendedSocketOptions;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.client5.http.ssl.TlsSocketStrategy;
import org.apache.iceberg.aws.HttpClientProperties;
import org.apache.iceberg.util.PropertyUtil;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.http.apache5.ProxyConfiguration;

/** Connections to AWS, with the socket options. They hold no credentials, and close when no client uses them. */
final class AwsHttpClient implements SdkHttpClient {
    private static final Shared<AwsHttpClient> SHARED = new Shared<>();

    /** Each table that is being written may have dozens of small files on their way. */
    private static final int MAX_CONNECTIONS = 256;

    private final SdkHttpClient client;
    private final Duration socketTimeout;

    private AwsHttpClient(Map<String, String> properties) {
        socketTimeout = duration(properties, StoreProperties.S3_SOCKET_TIMEOUT, SOCKET_TIMEOUT_SECONDS);
        Duration idle = duration(properties, StoreProperties.S3_KEEP_ALIVE_IDLE, KEEP_ALIVE_SECONDS);
        Duration interval = duration(properties, StoreProperties.S3_KEEP_ALIVE_INTERVAL, KEEP_ALIVE_SECONDS);
        int count = PropertyUtil.propertyAsInt(
                properties, StoreProperties.S3_KEEP_ALIVE_COUNT, StoreProperties.KEEP_ALIVE_COUNT);
        boolean keepAlive = PropertyUtil.propertyAsBoolean(
                properties, HttpClientProperties.APACHE_TCP_KEEP_ALIVE_ENABLED, !idle.isZero());
        TlsSocketStrategy tls = DefaultClientTlsStrategy.createSystemDefault();
        Apache5HttpClient.Builder builder = Apache5HttpClient.builder()
                .connectionTimeout(duration(properties, StoreProperties.S3_CONNECT_TIMEOUT, CONNECT_TIMEOUT_SECONDS))
                .socketTimeout(socketTimeout)
                .maxConnections(PropertyUtil.propertyAsInt(
                        properties, HttpClientProperties.APACHE_MAX_CONNECTIONS, MAX_CONNECTIONS))
                .tcpKeepAlive(keepAlive)
                // The only place where the SDK hands out a socket.
                .tlsSocketStrategy((socket, host, port, attachment, context) -> {
                    if (keepAlive) {
                        timeProbes(socket, idle, interval, count);
                    }
                    return tls.upgrade(socket, host, port, attachment, context);
                });
        applyIcebergs(properties, builder);
        client = builder.build();
    }

    static AwsHttpClient shared(Map<String, String> properties) {
        Map<String, String> own = PropertyUtil.filterProperties(properties, key -> key.startsWith("http-client."));
        return SHARED.get(own, () -> {
            AwsHttpClient created = new AwsHttpClient(own);
            Shared.CLEANER.register(created, created.client::close);
            return created;
        });
    }

    private static void applyIcebergs(Map<String, String> properties, Apache5HttpClient.Builder builder) {
        millis(properties, HttpClientProperties.APACHE_CONNECTION_ACQUISITION_TIMEOUT_MS)
                .ifPresent(builder::connectionAcquisitionTimeout);
        millis(properties, HttpClientProperties.APACHE_CONNECTION_MAX_IDLE_TIME_MS)
                .ifPresent(builder::connectionMaxIdleTime);
        millis(properties, HttpClientProperties.APACHE_CONNECTION_TIME_TO_LIVE_MS)
                .ifPresent(builder::connectionTimeToLive);
        flag(properties, HttpClientProperties.APACHE_EXPECT_CONTINUE_ENABLED).ifPresent(builder::expectContinueEnabled);
        flag(properties, HttpClientProperties.APACHE_USE_IDLE_CONNECTION_REAPER_ENABLED)
                .ifPresent(builder::useIdleConnectionReaper);
        ProxyConfiguration.Builder proxy = ProxyConfiguration.builder();
        Optional.ofNullable(properties.get(HttpClientProperties.PROXY_ENDPOINT))
                .map(URI::create)
                .ifPresent(proxy::endpoint);
        flag(properties, HttpClientProperties.PROXY_USE_SYSTEM_PROPERTY_VALUES)
                .ifPresent(proxy::useSystemPropertyValues);
        flag(properties, HttpClientProperties.PROXY_USE_ENVIRONMENT_VARIABLE_VALUES)
                .ifPresent(proxy::useEnvironmentVariableValues);
        builder.proxyConfiguration(proxy.build());
    }

    private static void timeProbes(Socket socket, Duration idle, Duration interval, int count) throws IOException {
        // Older JDKs on Windows have none of the three.
        if (socket.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
            socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, (int) Math.max(1, idle.toSeconds()));
            socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, (int) Math.max(1, interval.toSeconds()));
            socket.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, count);
        }
    }

    private static Duration duration(Map<String, String> properties, String key, int defaultSeconds) {
        return millis(properties, key).orElse(Duration.ofSeconds(defaultSeconds));
    }

    private static Optional<Duration> millis(Map<String, String> properties, String key) {
        return Optional.ofNullable(PropertyUtil.propertyAsNullableLong(properties, key))
                .map(Duration::ofMillis);
    }

    private static Optional<Boolean> flag(Map<String, String> properties, String key) {
        return Optional.ofNullable(PropertyUtil.propertyAsNullableBoolean(properties, key));
    }

    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
        return socketTimeout.isZero() || request.contentStreamProvider().isEmpty()
                ? client.prepareRequest(request)
                : new AwsWatchedRequest(client, request, socketTimeout);
    }

    @Override
    public String clientName() {
        return client.clientName();
    }

    /** Other clients may be using it. */
    @Override
    public void close() {}
}
