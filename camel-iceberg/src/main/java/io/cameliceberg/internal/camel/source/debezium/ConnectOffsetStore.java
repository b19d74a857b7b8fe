package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.OffsetBackingStore;
import org.apache.kafka.connect.util.Callback;
import org.jspecify.annotations.Nullable;

/**
 * Stands between Debezium's engine and the user's offset store or the {@link StateTable}, and passes an offset on once the changes before it have
 * landed. A commit policy could not do that: the engine stores its offsets when it stops, whatever the policy says.
 * Reads show only what was passed on, and PostgreSQL's connector moves its slot by what it reads.
 */
public final class ConnectOffsetStore implements OffsetBackingStore {
    private static final String CONNECT = "org.apache.kafka.connect.storage.";

    private final AtomicBoolean hasBeenRead = new AtomicBoolean();

    /** The user's; null if the catalog keeps the offsets. */
    private @Nullable OffsetBackingStore store;

    private volatile @Nullable StateTable table;
    private @Nullable DebeziumRoute route;
    private volatile @Nullable EngineRun run;

    @Override
    public void configure(WorkerConfig config) {
        Map<String, String> properties = config.originalsStrings();
        route = DebeziumRoute.of(properties.get(DebeziumRoute.TOKEN));
        if (route.state.keepsOffsets && !route.state.moves) {
            return;
        }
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
        store.configure(config);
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

    private DebeziumRoute route() {
        return Objects.requireNonNull(route, "The offset store has not been configured");
    }

    private EngineRun run() {
        return Objects.requireNonNull(run, "The offset store has not been started");
    }

    @Override
    public void start() {
        if (store != null) {
            store.start();
        }
        table = route().state.isUsed() ? route().awaitState() : null;
        run = route().startRun(this::write);
    }

    /** The history goes first, since an offset is of no use without it. */
    private Future<?> write(Map<ByteBuffer, ByteBuffer> offsets) {
        StateTable inCatalog = table;
        if (inCatalog != null && route().state.keepsOffsets) {
            inCatalog.store(offsets, run().snapshot.hasWritten());
            return CompletableFuture.completedFuture(null);
        } else if (inCatalog != null) {
            inCatalog.store(Map.of(), false);
        }
        return Objects.requireNonNull(store).set(offsets, (failure, none) -> {});
    }

    @Override
    public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
        StateTable inCatalog = route().state.keepsOffsets ? table : null;
        Map<ByteBuffer, ByteBuffer> stored = inCatalog == null ? Map.of() : inCatalog.offsets();
        Future<Map<ByteBuffer, ByteBuffer>> reply;
        if (store != null && stored.isEmpty()) {
            reply = store.get(keys);
        } else {
            Map<ByteBuffer, ByteBuffer> asked = new HashMap<>();
            keys.forEach(key -> asked.put(key, stored.get(key)));
            reply = CompletableFuture.completedFuture(asked);
        }
        if (!hasBeenRead.getAndSet(true)) {
            try {
                Map<ByteBuffer, ByteBuffer> first = reply.get();
                run().snapshot.started(keys.size(), first.values());
                if (route().state.moves && stored.isEmpty()) {
                    run().offer(first);
                }
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            } catch (ExecutionException failure) {
                // The connector gets it from the reply, and may ask again.
                hasBeenRead.set(false);
            }
        }
        return reply;
    }

    @Override
    public Future<Void> set(Map<ByteBuffer, ByteBuffer> offsets, @Nullable Callback<Void> callback) {
        if (!route().isForcedToStop()) {
            run().offer(offsets);
        }
        if (callback != null) {
            callback.onCompletion(null, null);
        }
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public Set<Map<String, Object>> connectorPartitions(String connector) {
        return store == null ? Set.of() : store.connectorPartitions(connector);
    }

    @Override
    public void stop() {
        EngineRun started = run;
        try {
            if (started != null) {
                started.end();
            }
        } finally {
            StateTable inCatalog = table;
            if (inCatalog != null) {
                inCatalog.close();
            }
            if (store != null) {
                store.stop();
            }
        }
    }
}
