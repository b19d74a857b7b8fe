package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.OffsetBackingStore;
import org.apache.kafka.connect.util.Callback;
import org.jspecify.annotations.Nullable;

/**
 * Stands between Debezium's engine and the user's offset store, and passes an offset on once the changes before it have
 * landed. A commit policy could not do that: the engine stores its offsets when it stops, whatever the policy says.
 * Reads show only what was passed on, and PostgreSQL's connector moves its slot by what it reads.
 */
public final class ConnectOffsetStore implements OffsetBackingStore {
    private static final String CONNECT = "org.apache.kafka.connect.storage.";

    private @Nullable OffsetBackingStore store;
    private @Nullable DebeziumRoute route;
    private volatile @Nullable EngineRun run;

    @Override
    public void configure(WorkerConfig config) {
        Map<String, String> properties = config.originalsStrings();
        route = DebeziumRoute.of(properties.get(DebeziumRoute.TOKEN));
        String name = String.valueOf(properties.get(DebeziumRoute.USERS_STORE));
        try {
            store = (OffsetBackingStore) create(name, properties);
        } catch (ReflectiveOperationException | ClassCastException failure) {
            Throwable cause = failure instanceof InvocationTargetException ? failure.getCause() : failure;
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "offsetStorage must name the class of an OffsetBackingStore, but " + name + " gives " + cause,
                    failure);
        }
        store().configure(config);
    }

    /** Connect's own three stores have no plain constructor, so Debezium has a factory for them. */
    private static Object create(String name, Map<String, String> properties) throws ReflectiveOperationException {
        return switch (name) {
            case CONNECT + "FileOffsetBackingStore" ->
                factory().getMethod("fileOffsetBackingStore").invoke(null);
            case CONNECT + "MemoryOffsetBackingStore" ->
                factory().getMethod("memoryOffsetBackingStore").invoke(null);
            case CONNECT + "KafkaOffsetBackingStore" ->
                factory().getMethod("kafkaOffsetBackingStore", Map.class).invoke(null, properties);
            default -> load(name).getDeclaredConstructor().newInstance();
        };
    }

    private static Class<?> factory() throws ClassNotFoundException {
        try {
            return load("io.debezium.embedded.KafkaConnectUtil");
        } catch (ClassNotFoundException movedInDebezium37) {
            return load("io.debezium.util.KafkaConnectUtil");
        }
    }

    private static Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name, true, Thread.currentThread().getContextClassLoader());
    }

    private OffsetBackingStore store() {
        return Objects.requireNonNull(store, "The offset store has not been configured");
    }

    @Override
    public void start() {
        store().start();
        run = Objects.requireNonNull(route).startRun(offsets -> store().set(offsets, (failure, none) -> {}));
    }

    @Override
    public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
        return store().get(keys);
    }

    @Override
    public Future<Void> set(Map<ByteBuffer, ByteBuffer> offsets, @Nullable Callback<Void> callback) {
        if (!Objects.requireNonNull(route).isForcedToStop()) {
            Objects.requireNonNull(run, "The offset store has not been started").offer(offsets);
        }
        if (callback != null) {
            callback.onCompletion(null, null);
        }
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public Set<Map<String, Object>> connectorPartitions(String connector) {
        return store().connectorPartitions(connector);
    }

    @Override
    public void stop() {
        EngineRun started = run;
        try {
            if (started != null) {
                started.end();
            }
        } finally {
            if (store != null) {
                store.stop();
            }
        }
    }
}
