package io.cameliceberg.internal.storage;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.google.api.client.http.HttpTransport;
import com.google.api.client.http.apache.v2.ApacheHttpTransport;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import org.apache.commons.io.IOUtils;
import org.apache.http.ConnectionClosedException;
import org.apache.http.HttpClientConnection;
import org.apache.http.HttpException;
import org.apache.http.HttpRequest;
import org.apache.http.HttpResponse;
import org.apache.http.NoHttpResponseException;
import org.apache.http.impl.conn.DefaultManagedHttpClientConnection;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.protocol.HttpContext;
import org.apache.http.protocol.HttpRequestExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Google's transport over Apache HttpClient, with a timeout for sending. The SDK's default transport waits for ever
 * on a store that stalls, so {@code StoreContract.failsTheExchangeAndRecoversWhenTheStoreFailsMidUpload} hangs on it.
 */
final class GcsUploadTransport extends HttpRequestExecutor {
    /** By the socket timeout in milliseconds. HttpClient closes the connections of an entry that is collected. */
    private static final LoadingCache<Integer, HttpTransport> SHARED =
            Caffeine.newBuilder().weakValues().build(GcsUploadTransport::open);

    private static final int SOCKET_BUFFER_BYTES = 8 << 10;

    /** Twice the socket timeout, because it covers the sending of a whole chunk, and not just a pause in it. */
    private final Duration sendTimeout;

    private GcsUploadTransport(int socketMillis) {
        this.sendTimeout = Duration.ofMillis(2L * socketMillis);
    }

    /** @param socketMillis zero for no limit */
    static HttpTransport shared(int socketMillis) {
        return SHARED.get(socketMillis);
    }

    private static HttpTransport open(int socketMillis) {
        // HttpClient's default kind of connection would log the access token at DEBUG.
        PoolingHttpClientConnectionManager pool = new PoolingHttpClientConnectionManager(
                (route, config) -> new DefaultManagedHttpClientConnection("gcs", SOCKET_BUFFER_BYTES));
        // Each writer limits its own uploads.
        pool.setMaxTotal(Integer.MAX_VALUE);
        pool.setDefaultMaxPerRoute(Integer.MAX_VALUE);
        return new ApacheHttpTransport(ApacheHttpTransport.newDefaultHttpClientBuilder()
                .setConnectionManager(pool)
                .setRequestExecutor(new GcsUploadTransport(socketMillis))
                .disableCookieManagement()
                .build());
    }

    @Override
    public HttpResponse execute(HttpRequest request, HttpClientConnection connection, HttpContext context)
            throws IOException, HttpException {
        try {
            return super.execute(request, connection, context);
        } catch (NoHttpResponseException | ConnectionClosedException e) {
            // The SDK retries only after the JDK's exceptions.
            throw new SocketException(e.getMessage());
        }
    }

    @Override
    protected @Nullable HttpResponse doSendRequest(
            HttpRequest request, HttpClientConnection connection, HttpContext context)
            throws IOException, HttpException {
        StallTimer timer = new StallTimer(sendTimeout);
        timer.onStall(() -> IOUtils.closeQuietly(connection::shutdown));
        timer.progress();
        try (timer) {
            return super.doSendRequest(request, connection, context);
        } catch (IOException | RuntimeException e) {
            timer.throwIfStalled();
            throw e;
        }
    }
}
