package io.cameliceberg.internal.storage;

import io.cameliceberg.internal.event.Clock;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds an OAuth2 token, or the storage credentials that a catalog has vended. The first caller in the second half of
 * their life renews them, while other callers go on with the old ones. There is no timer and no limit of attempts, so
 * an idle route costs nothing, and renewals resume after an outage of any length.
 *
 * <p>A Caffeine cache refreshes all values after one fixed time, and asks again at each call after a failure. Here the
 * issuer gives the lifetime, and failed renewals are spaced out ({@code CredentialCacheTest}).
 */
public final class CredentialCache<T> {
    private static final Logger LOG = LoggerFactory.getLogger(CredentialCache.class);
    private static final long FOREVER_MILLIS = Duration.ofDays(36_500).toMillis();
    private static final long MAX_MILLIS_UNTIL_RENEWAL = Duration.ofHours(1).toMillis();
    private static final long MIN_RETRY_MILLIS = 100;
    private static final long MAX_RETRY_MILLIS = 10_000;

    /** @param lifetime null if the issuer does not say */
    public record Issued<T>(T value, @Nullable Duration lifetime) {}

    private record Entry<T>(T value, long renewAt, long expiresAt) {}

    private final Supplier<Issued<T>> issuer;
    private final Clock clock;
    private final SingleFlight renewal = new SingleFlight(this::renewIfDue);
    private final AtomicReference<@Nullable Entry<T>> entry = new AtomicReference<>();
    private final AtomicBoolean renewingEarly = new AtomicBoolean();

    public CredentialCache(Supplier<Issued<T>> issuer, Clock clock) {
        this.issuer = issuer;
        this.clock = clock;
    }

    /** Starts with credentials that the caller already has. */
    CredentialCache(Issued<T> first, Supplier<Issued<T>> issuer, Clock clock) {
        this(issuer, clock);
        store(first, clock.currentTimeMillis());
    }

    /** Throws what the issuer throws, but only once the last value has expired. */
    public T get() {
        Entry<T> current = entry.get();
        long now = clock.currentTimeMillis();
        if (current == null || now >= current.expiresAt()) {
            renewal.run();
        } else if (now >= current.renewAt() && renewingEarly.compareAndSet(false, true)) {
            try {
                renewal.run();
            } catch (RuntimeException failure) {
                postponeRenewal(current, failure);
            } finally {
                renewingEarly.set(false);
            }
        }
        return Objects.requireNonNull(entry.get()).value();
    }

    /** Expires a value that a server has refused. Does nothing if another caller has replaced it since. */
    public void invalidate(T refused) {
        entry.updateAndGet(
                current -> current != null && current.value().equals(refused) ? new Entry<>(refused, 0, 0) : current);
    }

    private void postponeRenewal(Entry<T> current, RuntimeException failure) {
        long now = clock.currentTimeMillis();
        if (now >= current.expiresAt()) {
            throw failure;
        }
        long delay = Math.min(MAX_RETRY_MILLIS, Math.max(MIN_RETRY_MILLIS, (current.expiresAt() - now) / 4));
        entry.compareAndSet(current, new Entry<>(current.value(), now + delay, current.expiresAt()));
        LOG.warn("Going on with credentials that could not be renewed yet. {}", failure.getMessage());
    }

    private void renewIfDue() {
        Entry<T> current = entry.get();
        long now = clock.currentTimeMillis();
        if (current == null || now >= current.renewAt()) {
            store(issuer.get(), now);
        }
    }

    private void store(Issued<T> issued, long issuedAt) {
        Duration lifetime = issued.lifetime();
        long life = lifetime == null ? FOREVER_MILLIS : lifetime.toMillis();
        long renewAt = issuedAt + Math.min(life / 2, MAX_MILLIS_UNTIL_RENEWAL);
        // The last tenth of the life is left for a request to reach the server that checks it.
        entry.set(new Entry<>(issued.value(), renewAt, issuedAt + life - life / 10));
    }
}
