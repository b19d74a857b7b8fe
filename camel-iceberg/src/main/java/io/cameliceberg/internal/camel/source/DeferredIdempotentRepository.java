package io.cameliceberg.internal.camel.source;

import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.offsets.PendingCompletions;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Exchange;
import org.apache.camel.processor.idempotent.IdempotentConsumer;
import org.apache.camel.spi.IdempotentRepository;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the keys of an {@code idempotentConsumer} in memory until the rows of their records have landed, and only then
 * gives them to its repository. Camel stores a key as its exchange arrives. After a crash, a persistent repository would
 * still have it, and the record would be passed over as its own duplicate.
 *
 * <p>Exchanges without records, from other routes that share the step, go straight to the repository.
 */
final class DeferredIdempotentRepository implements IdempotentRepository {
    private static final Logger LOG = LoggerFactory.getLogger(DeferredIdempotentRepository.class);
    private static final int KEY_BYTES = 256;

    private final IdempotentRepository repository;
    private final boolean eager;
    /** For each key whose record is on its way, a token of that very attempt. */
    private final Map<String, Object> uncommitted = new ConcurrentHashMap<>();

    private DeferredIdempotentRepository(IdempotentRepository repository, boolean eager) {
        this.repository = repository;
        this.eager = eager;
    }

    static void install(IdempotentConsumer step) {
        if (step.getIdempotentRepository() instanceof DeferredIdempotentRepository) {
            return;
        }
        // The step has no setter, and Camel may build it before it makes our component.
        CamelReflection.wrapField(
                IdempotentConsumer.class,
                step,
                "idempotentRepository",
                IdempotentRepository.class,
                usersOwn -> new DeferredIdempotentRepository(usersOwn, step.isEager()));
    }

    /** Returns whether the key is new, and if so keeps it until the fate of the exchange's records is known. */
    private boolean reserve(Exchange exchange, String key, PendingCompletions pending) {
        Object attempt = new Object();
        if (repository.contains(exchange, key) || uncommitted.putIfAbsent(key, attempt) != null) {
            return false;
        }
        List<SourceRecord> records = ExchangeRecords.of(exchange);
        Runnable free = CamelRuntime.countWaiting(exchange.getContext(), KEY_BYTES + key.length());
        pending.add(records, KEY_BYTES + key.length(), landed -> {
            free.run();
            if (landed && attempt.equals(uncommitted.get(key))) {
                store(key);
            }
            uncommitted.remove(key, attempt);
        });
        return true;
    }

    private void store(String key) {
        try {
            repository.add(key);
            repository.confirm(key);
        } catch (RuntimeException failure) {
            LOG.warn(
                    "Cannot store a key in {}, so a later duplicate of its record will be written",
                    repository,
                    failure);
        }
    }

    private static boolean isDeferred(Exchange exchange) {
        return DeferredCompletions.pending(ExchangeRecords.of(exchange)) != null;
    }

    /** An eager step asks with this; any other calls it on completion. */
    @Override
    public boolean add(Exchange exchange, String key) {
        PendingCompletions pending = DeferredCompletions.pending(ExchangeRecords.of(exchange));
        return pending == null ? repository.add(exchange, key) : !eager || reserve(exchange, key, pending);
    }

    /** A step that is not eager asks with this. */
    @Override
    public boolean contains(Exchange exchange, String key) {
        PendingCompletions pending = DeferredCompletions.pending(ExchangeRecords.of(exchange));
        return pending == null ? repository.contains(exchange, key) : !reserve(exchange, key, pending);
    }

    @Override
    public boolean confirm(Exchange exchange, String key) {
        return isDeferred(exchange) || repository.confirm(exchange, key);
    }

    @Override
    public boolean remove(Exchange exchange, String key) {
        if (!isDeferred(exchange)) {
            return repository.remove(exchange, key);
        }
        uncommitted.remove(key);
        return true;
    }

    @Override
    public boolean add(String key) {
        return repository.add(key);
    }

    @Override
    public boolean contains(String key) {
        return repository.contains(key);
    }

    @Override
    public boolean confirm(String key) {
        return repository.confirm(key);
    }

    @Override
    public boolean remove(String key) {
        return repository.remove(key);
    }

    @Override
    public void clear() {
        uncommitted.clear();
        repository.clear();
    }

    @Override
    public void start() {
        repository.start();
    }

    @Override
    public void stop() {
        repository.stop();
    }
}
