package io.cameliceberg.internal.storage;

import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/**
 * One client for equal properties, for as long as anything uses it. Catalogs make a FileIO for each load of a table and
 * close it when they collect that table, whoever still writes through it; so a FileIO must not own its connections.
 */
final class Shared<V> {
    static final Cleaner CLEANER = Cleaner.create();

    private final Map<Object, WeakReference<V>> clients = new ConcurrentHashMap<>();

    V get(Object key, Supplier<V> create) {
        AtomicReference<V> held = new AtomicReference<>();
        clients.compute(key, (unused, known) -> {
            held.set(known == null ? null : known.get());
            if (held.get() != null) {
                return known;
            }
            held.set(create.get());
            WeakReference<V> created = new WeakReference<>(held.get());
            CLEANER.register(held.get(), () -> clients.remove(key, created));
            return created;
        });
        return Objects.requireNonNull(held.get());
    }
}
