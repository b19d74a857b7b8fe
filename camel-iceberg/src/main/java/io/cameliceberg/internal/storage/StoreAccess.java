package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.io.FileInfo;
import org.jspecify.annotations.Nullable;

/** A store with one set of credentials. It opens the client on first use, and gives every failure a code. */
final class StoreAccess {
    private static final Shared<Store> SHARED = new Shared<>();

    @FunctionalInterface
    interface Query<T> {
        T ask(Store store) throws IOException;
    }

    @FunctionalInterface
    interface Request {
        void send(Store store) throws IOException;
    }

    private final Cloud cloud;
    private final String someLocation;
    private final @Nullable Renewal renewal;
    private volatile Grant grant;
    private volatile Map<String, String> properties;
    private volatile @Nullable Store store;

    StoreAccess(Cloud cloud, String someLocation, Grant grant, @Nullable Renewal renewal) {
        this.cloud = cloud;
        this.someLocation = someLocation;
        this.renewal = renewal;
        this.grant = grant;
        this.properties = grant.propertiesFor(cloud, someLocation);
    }

    /** As they were last asked for. */
    Map<String, String> properties() {
        return properties;
    }

    /** @param verb for the message, as in "Cannot read" */
    <T> T call(String verb, String location, Query<T> query) {
        try {
            return query.ask(store());
        } catch (IOException | RuntimeException | LinkageError e) {
            RuntimeException explained = new StoreFailure(cloud, store, properties, e).explain(verb, location);
            if (renewal != null
                    && explained instanceof IcebergException coded
                    && coded.code() == ErrorCode.ACCESS_DENIED) {
                renewal.refused();
                if (grant.expiry().orElse(Long.MAX_VALUE) <= System.currentTimeMillis()) {
                    throw new IcebergException(
                            ErrorCode.STORAGE_UNAVAILABLE,
                            "Cannot " + verb + " " + location
                                    + ": the credentials that the catalog vended have expired."
                                    + " Send it again. If it persists, check the clocks and how long the catalog lets them live.",
                            coded.getCause());
                }
            }
            throw explained;
        }
    }

    void run(String verb, String location, Request request) {
        call(verb, location, client -> {
            request.send(client);
            return client;
        });
    }

    void delete(String location) {
        run("delete", location, client -> client.delete(location));
    }

    Iterator<FileInfo> list(String prefix) {
        return list(prefix, Function.identity());
    }

    Iterator<String> locations(String prefix) {
        return list(prefix, FileInfo::location);
    }

    private <T> Iterator<T> list(String prefix, Function<FileInfo, T> part) {
        Iterator<FileInfo> pages =
                call("list", prefix, client -> client.list(prefix).iterator());
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return call("list", prefix, client -> pages.hasNext());
            }

            @Override
            public T next() {
                return part.apply(call("list", prefix, client -> pages.next()));
            }
        };
    }

    private Store store() {
        Store open = store;
        return open != null ? open : open();
    }

    private synchronized Store open() {
        Store open = store;
        if (open == null) {
            open = renewal == null ? shared(cloud, properties) : cloud.open(this::renewed);
            store = open;
        }
        return open;
    }

    private static Store shared(Cloud cloud, Map<String, String> properties) {
        Map<String, String> relevant = new HashMap<>(properties);
        // These sign in to the catalog, with its properties.
        if (!properties.containsKey("s3.remote-signing-enabled")
                && !properties.containsKey("client.refresh-credentials-endpoint")
                && !properties.containsKey("client.factory")) {
            relevant.keySet().removeIf(key -> !cloud.reads(key));
        }
        return SHARED.get(List.of(cloud, relevant), () -> cloud.open(() -> properties));
    }

    private Map<String, String> renewed() {
        Grant current = renewal == null ? grant : renewal.current();
        synchronized (this) {
            if (!current.equals(grant)) {
                properties = current.propertiesFor(cloud, someLocation);
                grant = current;
            }
            return properties;
        }
    }
}
