package io.cameliceberg.internal.camel.source.table;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.spi.StateRepository;
import org.apache.camel.support.service.ServiceSupport;
import org.jspecify.annotations.Nullable;

/** In place of Camel's repository in memory, whose package differs between releases of Camel 4. */
public final class MemoryPositions extends ServiceSupport implements StateRepository<String, String> {
    private final Map<String, String> positions = new ConcurrentHashMap<>();

    @Override
    public void setState(String key, String position) {
        positions.put(key, position);
    }

    @Override
    public @Nullable String getState(String key) {
        return positions.get(key);
    }
}
