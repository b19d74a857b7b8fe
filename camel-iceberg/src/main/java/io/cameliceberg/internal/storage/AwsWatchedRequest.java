package io.cameliceberg.internal.storage;

import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.input.ProxyInputStream;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;

/** A socket's timeout covers only reads. This ends a request whose body the store has stopped taking. */
final class AwsWatchedRequest implements ExecutableHttpRequest {
    private final ExecutableHttpRequest request;
    private final Duration timeout;
    private volatile boolean sending;
    private volatile long lastProgress;
    private volatile boolean stalled;

    AwsWatchedRequest(SdkHttpClient client, HttpExecuteRequest original, Duration timeout) {
        ContentStreamProvider body = original.contentStreamProvider().orElseThrow();
        this.timeout = timeout;
        this.request = client.prepareRequest(HttpExecuteRequest.builder()
                .request(original.httpRequest())
                .metricCollector(original.metricCollector().orElse(null))
                .contentStreamProvider(() -> watched(body.newStream()))
                .build());
    }

    private InputStream watched(InputStream body) {
        return new ProxyInputStream(body) {
            @Override
            protected void afterRead(int count) {
                lastProgress = System.nanoTime();
                sending = true;
            }
        };
    }

    @Override
    public HttpExecuteResponse call() throws IOException {
        long period = Math.max(1, timeout.toMillis() / 4);
        Future<?> watch = StoreThreads.TIMER.scheduleWithFixedDelay(this::check, period, period, TimeUnit.MILLISECONDS);
        try {
            return request.call();
        } catch (IOException | RuntimeException e) {
            if (stalled) {
                throw new SocketTimeoutException("The store took no byte for " + timeout.toMillis() + " ms");
            }
            throw e;
        } finally {
            watch.cancel(false);
        }
    }

    private void check() {
        if (sending && !stalled && System.nanoTime() - lastProgress > timeout.toNanos()) {
            stalled = true;
            // Closing a TLS socket may block too.
            StoreThreads.UPLOADS.execute(request::abort);
        }
    }

    @Override
    public void abort() {
        request.abort();
    }
}
