package io.cameliceberg.internal.camel.source.file;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.stream.SpooledStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/**
 * Downloads a large object to disk, where the {@code aws2-s3} consumer would read it into a {@code byte[]}. It wraps the
 * endpoint's client, and sets {@code includeBody} for each object, just before the consumer looks at that option.
 *
 * <p>To set {@code includeBody=false} for good would not do. The consumer opens all the objects of a poll before it routes
 * the first, so their connections would time out while a large one loads, or use up the client's pool.
 */
final class BucketDownloads implements InvocationHandler {
    private static final String INCLUDE_BODY = "includeBody";

    /** A poll's objects are all in the heap at once. Once they take this much, smaller ones go to disk too. */
    private static final long POLL_BYTES = 8L * SpooledStream.THRESHOLD_BYTES;

    /** The downloads that are on their way to a route, by the stream that their message has as its body. */
    private static final Map<Object, SpooledStream> SPOOLED = Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<Object, SpooledStream>build()
            .asMap();

    /** The endpoints that had {@code includeBody} on when they first started. A large object may have left it off. */
    private static final Set<Endpoint> READING_INTO_HEAP = Collections.newSetFromMap(Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<Endpoint, Boolean>build()
            .asMap());

    private final Endpoint endpoint;
    private final S3Client client;
    private final FileRoute route;
    private final AtomicLong bytesOfPoll = new AtomicLong();

    private BucketDownloads(Endpoint endpoint, S3Client client, FileRoute route) {
        this.endpoint = endpoint;
        this.client = client;
        this.route = route;
    }

    /** An endpoint makes a new client each time that it starts, so call this after each start. */
    static synchronized void install(Endpoint endpoint, FileRoute route) {
        if (Boolean.TRUE.equals(CamelReflection.option(endpoint, INCLUDE_BODY))
                && !Boolean.TRUE.equals(CamelReflection.option(endpoint, "ignoreBody"))) {
            READING_INTO_HEAP.add(endpoint);
        }
        CamelReflection.wrapField(endpoint.getClass(), endpoint, "s3Client", S3Client.class, client -> {
            if (!READING_INTO_HEAP.contains(endpoint) || client == null || isWrapped(client)) {
                return client;
            }
            return (S3Client) Proxy.newProxyInstance(
                    S3Client.class.getClassLoader(),
                    new Class<?>[] {S3Client.class},
                    new BucketDownloads(endpoint, client, route));
        });
    }

    private static boolean isWrapped(S3Client client) {
        return Proxy.isProxyClass(client.getClass()) && Proxy.getInvocationHandler(client) instanceof BucketDownloads;
    }

    /** If the message's object was downloaded to disk, makes that file its body, until the exchange ends. */
    static void attach(Exchange exchange) {
        Object body = exchange.getMessage().getBody();
        SpooledStream download = body == null ? null : SPOOLED.remove(body);
        if (download != null) {
            exchange.getMessage().setBody(download.heldBy(exchange));
        }
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
        Object result;
        try {
            result = method.invoke(client, arguments);
        } catch (InvocationTargetException failure) {
            throw failure.getTargetException();
        }
        if (result instanceof ResponseInputStream<?> object
                && object.response() instanceof GetObjectResponse response
                && arguments[0] instanceof GetObjectRequest request) {
            try {
                return downloadIfLarge(request.key(), response, object);
            } catch (RuntimeException failure) {
                // Closing it would first read the rest.
                object.abort();
                throw failure;
            }
        }
        if (method.getName().equals("listObjectsV2")) {
            bytesOfPoll.set(0);
        }
        return result;
    }

    private Object downloadIfLarge(String key, GetObjectResponse response, ResponseInputStream<?> object) {
        long size = Objects.requireNonNullElse(response.contentLength(), 0L);
        if (CamelReflection.isInUri(endpoint, INCLUDE_BODY)) {
            FileRoute.checkFitsHeap(key, size, "Remove includeBody=true from its endpoint.");
            return object;
        }
        boolean listsObjects = CamelReflection.option(endpoint, "fileName") == null;
        boolean spools =
                route.spools(size) || (listsObjects && route.writes() && bytesOfPoll.addAndGet(size) > POLL_BYTES);
        CamelReflection.setOption(endpoint, INCLUDE_BODY, !spools);
        if (!spools) {
            return object;
        }
        try {
            SpooledStream download = SpooledStream.of(object, route.spillDirectory());
            object.close();
            ResponseInputStream<GetObjectResponse> body = new ResponseInputStream<>(response, download.open());
            SPOOLED.put(body, download);
            return body;
        } catch (IOException failure) {
            throw new UncheckedIOException("Cannot download " + key + ". " + failure.getMessage(), failure);
        }
    }
}
