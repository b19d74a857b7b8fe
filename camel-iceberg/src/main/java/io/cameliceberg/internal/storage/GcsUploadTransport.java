package io.cameliceberg.internal.storage;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.google.api.client.http.HttpTransport;
import com.google.api.client.http.LowLevelHttpRequest;
import com.google.api.client.http.LowLevelHttpResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.Cleaner;
import java.net.SocketException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ConnectionClosedException;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.NoHttpResponseException;
import org.apache.hc.core5.http.io.entity.EntityTemplate;
import org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.util.TimeValue;
import org.jspecify.annotations.Nullable;

/**
 * Carries uploads to GCS over the HTTP client that Iceberg brings, with a timeout for sending.
 *
 * <p>The SDK's default transport waits for ever on a store that stalls, so {@code
 * StoreContract.failsTheExchangeAndRecoversWhenTheStoreFailsMidUpload} hangs on it. Its Apache transport needs Commons
 * Logging, which the SDK leaves out, so {@code DependenciesTest.writesToGcs} fails on that.
 */
final class GcsUploadTransport extends HttpTransport {
    /** By the socket timeout in milliseconds. The connections of an entry are closed once it is collected. */
    private static final LoadingCache<Integer, HttpTransport> SHARED =
            Caffeine.newBuilder().weakValues().build(GcsUploadTransport::new);

    private static final Cleaner CLEANER = Cleaner.create();

    private final CloseableHttpClient http;

    /** Twice the socket timeout, because it covers the sending of a whole chunk, and not just a pause in it. */
    private final Duration sendTimeout;

    private GcsUploadTransport(int socketMillis) {
        sendTimeout = Duration.ofMillis(2L * socketMillis);
        CloseableHttpClient client = HttpClients.custom()
                .useSystemProperties()
                .disableAutomaticRetries()
                .disableRedirectHandling()
                .disableContentCompression()
                .disableCookieManagement()
                .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                        .useSystemProperties()
                        // Each writer bounds its own uploads.
                        .setMaxConnTotal(Integer.MAX_VALUE)
                        .setMaxConnPerRoute(Integer.MAX_VALUE)
                        .setDefaultConnectionConfig(ConnectionConfig.custom()
                                .setConnectTimeout(StoreProperties.CONNECT_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                                .setSocketTimeout(socketMillis, TimeUnit.MILLISECONDS)
                                .setValidateAfterInactivity(TimeValue.ofSeconds(2))
                                .build())
                        .build())
                .build();
        CLEANER.register(this, () -> client.close(CloseMode.IMMEDIATE));
        http = client;
    }

    /** @param socketMillis zero for no limit */
    static HttpTransport shared(int socketMillis) {
        return SHARED.get(socketMillis);
    }

    @Override
    protected LowLevelHttpRequest buildRequest(String method, String url) {
        return new Request(new HttpUriRequestBase(method, URI.create(url)));
    }

    private final class Request extends LowLevelHttpRequest {
        private final HttpUriRequestBase request;
        private final StallTimer timer = new StallTimer(sendTimeout);

        Request(HttpUriRequestBase request) {
            this.request = request;
        }

        @Override
        public void addHeader(String name, String value) {
            request.addHeader(name, value);
        }

        @Override
        public LowLevelHttpResponse execute() throws IOException {
            if (getStreamingContent() != null) {
                // As a header, since the entity's own type would be parsed and written anew.
                if (getContentType() != null) {
                    request.setHeader("Content-Type", getContentType());
                }
                request.setEntity(
                        new EntityTemplate(getContentLength(), (ContentType) null, getContentEncoding(), this::send));
            }
            try {
                return http.execute(request, Response::new);
            } catch (IOException | RuntimeException e) {
                timer.throwIfStalled();
                // The SDK tries again only after the JDK's exceptions.
                if (e instanceof NoHttpResponseException || e instanceof ConnectionClosedException) {
                    throw new SocketException(e.getMessage());
                }
                throw e;
            }
        }

        private void send(OutputStream socket) throws IOException {
            timer.onStall(request::cancel);
            timer.progress();
            try (timer) {
                getStreamingContent().writeTo(socket);
                socket.flush();
            }
        }
    }

    /** The answer to an upload is small, so it is read at once. */
    private static final class Response extends LowLevelHttpResponse {
        private final int status;
        private final @Nullable String reason;
        private final List<Header> headers;
        private final byte[] body;

        Response(ClassicHttpResponse response) throws IOException {
            status = response.getCode();
            reason = response.getReasonPhrase();
            headers = List.of(response.getHeaders());
            body = response.getEntity() == null ? new byte[0] : EntityUtils.toByteArray(response.getEntity());
        }

        private @Nullable String header(String name) {
            return headers.stream()
                    .filter(header -> header.getName().equalsIgnoreCase(name))
                    .map(Header::getValue)
                    .findFirst()
                    .orElse(null);
        }

        @Override
        public InputStream getContent() {
            return new ByteArrayInputStream(body);
        }

        @Override
        public @Nullable String getContentEncoding() {
            return header("Content-Encoding");
        }

        @Override
        public long getContentLength() {
            return body.length;
        }

        @Override
        public @Nullable String getContentType() {
            return header("Content-Type");
        }

        @Override
        public String getStatusLine() {
            return "HTTP/1.1 " + status + " " + reason;
        }

        @Override
        public int getStatusCode() {
            return status;
        }

        @Override
        public @Nullable String getReasonPhrase() {
            return reason;
        }

        @Override
        public int getHeaderCount() {
            return headers.size();
        }

        @Override
        public String getHeaderName(int index) {
            return headers.get(index).getName();
        }

        @Override
        public String getHeaderValue(int index) {
            return headers.get(index).getValue();
        }
    }
}
