package io.cameliceberg.internal.storage;

import static io.cameliceberg.internal.storage.StoreProperties.CONNECT_TIMEOUT_SECONDS;
import static io.cameliceberg.internal.storage.StoreProperties.KEEP_ALIVE_SECONDS;
import static io.cameliceberg.internal.storage.StoreProperties.SOCKET_TIMEOUT_SECONDS;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import jdk.net.ExtendedSocketOptions;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.client5.http.ssl.TlsSocketStrategy;
import org.apache.iceberg.aws.HttpClientProperties;
import org.apache.iceberg.util.PropertyUtil;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.http.apache5.ProxyConfiguration;

/**
 * The connections to S3 and STS. They hold no credentials, so all clients with equal socket options share them.
 *
 * <p>It replaces the client that Iceberg's {@code HttpClientProperties} builds. With that one, an upload to a store
 * that stalls never ends ({@code StoreContract.failsTheExchangeAndRecoversWhenTheStoreFailsMidUpload}), and the
 * keep-alive probes cannot be timed ({@code S3Test.probesIdleConnections}). Iceberg's properties still apply.
 */
final class AwsHttpClient implements SdkHttpClient {
    private static final Cleaner CLEANER = Cleaner.create();

    /** By the {@code http-client.*} properties. An entry is closed once no SDK client refers to it. */
    private static final LoadingCache<Map<String, String>, AwsHttpClient> SHARED =
            Caffeine.newBuilder().weakValues().build(AwsHttpClient::new);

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
                // This is the only place where the SDK lets us at a socket.
                .tlsSocketStrategy((socket, host, port, attachment, context) -> {
                    if (keepAlive) {
                        setProbeTimes(socket, idle, interval, count);
                    }
                    return tls.upgrade(socket, host, port, attachment, context);
                });
        applyIcebergProperties(properties, builder);
        client = builder.build();
        CLEANER.register(this, client::close);
    }

    static AwsHttpClient shared(Map<String, String> properties) {
        return SHARED.get(PropertyUtil.filterProperties(properties, key -> key.startsWith("http-client.")));
    }

    private static void applyIcebergProperties(Map<String, String> properties, Apache5HttpClient.Builder builder) {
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

    private static void setProbeTimes(Socket socket, Duration idle, Duration interval, int count) throws IOException {
        // Older JDKs on Windows have none of these three options.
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
        ContentStreamProvider body = request.contentStreamProvider().orElse(null);
        if (body == null) {
            return client.prepareRequest(request);
        }
        StallTimer timer = new StallTimer(socketTimeout);
        ExecutableHttpRequest timed = client.prepareRequest(HttpExecuteRequest.builder()
                .request(request.httpRequest())
                .metricCollector(request.metricCollector().orElse(null))
                .contentStreamProvider(() -> new ProxyInputStream(body.newStream()) {
                    @Override
                    protected void afterRead(int count) {
                        timer.progress();
                    }
                })
                .build());
        timer.onStall(timed::abort);
        return new ExecutableHttpRequest() {
            @Override
            public HttpExecuteResponse call() throws IOException {
                try (timer) {
                    return timed.call();
                } catch (IOException | RuntimeException e) {
                    timer.throwIfStalled();
                    throw e;
                }
            }

            @Override
            public void abort() {
                timed.abort();
            }
        };
    }

    @Override
    public String clientName() {
        return client.clientName();
    }

    /** Does nothing, because other SDK clients may be using the connections. */
    @Override
    public void close() {}
}
