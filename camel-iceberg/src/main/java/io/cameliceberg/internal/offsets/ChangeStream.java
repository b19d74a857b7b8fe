package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The changes that Debezium's engine sends to one route, through the engine's restarts. The engine makes its offset
 * store from a class's name, so that store finds its stream here, by a token in the engine's properties.
 */
public final class ChangeStream {
    public static final String TOKEN = "camel-iceberg.stream";
    public static final String USERS_STORE = "camel-iceberg.offset.storage";

    private static final String STORE = "offset.storage";
    private static final Set<ChangeStream> ALL = Collections.newSetFromMap(new WeakHashMap<>());

    /** The route's side. */
    public interface Owner {
        /** Whether a change may have been turned away before it could be {@linkplain EngineRun#admit admitted}. */
        boolean isTurningAway();

        /** Whether the route is known to lead to a table. */
        boolean writes();

        /** Whether the engine has been told to stop, so that its silence says nothing of the source. */
        boolean isStopping();

        /** For a new run; null if the connector's events have no position that is known here. */
        @Nullable
        PostgresChanges newPositions();

        /** Called once, on the run's own thread, if its changes must be read again. */
        void failed(EngineRun run, @Nullable Throwable cause);
    }

    final SourceConsumer.Names names;
    final Owner owner;
    final Duration pollInterval;

    private final String token = UUID.randomUUID().toString();
    private volatile @Nullable EngineRun run;

    /** @param pollInterval the longest that the engine sleeps while changes wait for it */
    public ChangeStream(String routeId, Duration pollInterval, Owner owner) {
        this.pollInterval = pollInterval;
        this.names = new SourceConsumer.Names(null, routeId);
        this.owner = owner;
        synchronized (ALL) {
            ALL.add(this);
        }
    }

    public static ChangeStream of(@Nullable String token) {
        synchronized (ALL) {
            return ALL.stream()
                    .filter(stream -> stream.token.equals(token))
                    .findAny()
                    .orElseThrow(() -> new IcebergException(
                            ErrorCode.INVALID_OPTION,
                            "The iceberg component sets this offset store by itself. Set offsetStorage to the store"
                                    + " that is to keep the offsets."));
        }
    }

    /** The engine's properties, with our store in front of the one that the user chose. */
    public Map<String, Object> engineProperties(Map<?, ?> given, String usersStore) {
        Map<String, Object> properties = new HashMap<>();
        given.forEach((name, value) -> properties.put(String.valueOf(name), value));
        properties.putIfAbsent(USERS_STORE, properties.getOrDefault(STORE, usersStore));
        properties.put(STORE, ChangeStream.class.getPackageName() + ".ConnectOffsetStore");
        properties.put(TOKEN, token);
        // An offer costs nothing, and with one after each poll the stored offset keeps close behind the table.
        properties.put("offset.flush.interval.ms", "0");
        return properties;
    }

    /** Null if the engine was started without our store. */
    public @Nullable EngineRun run() {
        return run;
    }

    public EngineRun begin(HeldOffsets offsets) {
        EngineRun started = new EngineRun(this, offsets);
        run = started;
        started.watch();
        return started;
    }
}
