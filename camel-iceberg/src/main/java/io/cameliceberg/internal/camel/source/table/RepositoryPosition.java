package io.cameliceberg.internal.camel.source.table;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.read.PositionStore;
import io.cameliceberg.internal.read.TailOptions;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.camel.spi.StateRepository;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/** A tail's position under one key of a Camel state repository. No two running tails may have the same key. */
record RepositoryPosition(StateRepository<String, String> repository, String key) implements PositionStore {
    /** Of all contexts, since a bean can serve several. */
    private static final Set<RepositoryPosition> CLAIMED = ConcurrentHashMap.newKeySet();

    /** @param routeId null if it was generated, and so may be another after a restart */
    static RepositoryPosition claim(
            StateRepository<String, String> repository, @Nullable String routeId, TailOptions tail) {
        String key = "iceberg/" + (routeId == null ? "" : encoded(routeId)) + "/"
                + encoded(tail.table().toString()) + "/" + encoded(tail.branch());
        RepositoryPosition position = new RepositoryPosition(repository, key);
        // It is never stopped: it may have other users, and Camel's repositories forget everything when they stop.
        position.call("open", () -> {
            ServiceHelper.startService(repository);
            return null;
        });
        if (!CLAIMED.add(position)) {
            throw OptionValues.invalid("Two routes tail " + tail.table() + " with one stateRepository, and would move"
                    + " each other's position. Give each route an id of its own.");
        }
        return position;
    }

    /** The file repository takes no equals sign and no line break in a key. */
    private static String encoded(String part) {
        return URLEncoder.encode(part, StandardCharsets.UTF_8);
    }

    void release() {
        CLAIMED.remove(this);
    }

    @Override
    public @Nullable String load() {
        return call("read", () -> repository.getState(key));
    }

    @Override
    public void save(String position) {
        call("store", () -> {
            repository.setState(key, position);
            return null;
        });
    }

    private @Nullable String call(String verb, Supplier<@Nullable String> request) {
        try {
            return request.get();
        } catch (RuntimeException failure) {
            throw new IcebergException(
                    ErrorCode.STORAGE_UNAVAILABLE,
                    "Cannot " + verb + " the position " + this + ": " + failure
                            + ". If the repository is a file, check that each line is key=value, with no blank one.",
                    failure);
        }
    }

    @Override
    public String toString() {
        return key + " in stateRepository";
    }
}
