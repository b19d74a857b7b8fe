package io.cameliceberg.internal.storage;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A token that is fetched again by whoever uses it in the second half of its life. There is no timer and
 * no count of attempts, so no outage ends the renewals, and an idle route costs nothing.
 */
public final class CredentialCache<T> {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");
    private static final long FOR_EVER = Duration.ofDays(36_500).toMillis();
    private static final long LEAST_PAUSE = 100;
    private static final long LONGEST_PAUSE = 10_000;

    /** @param lifetime null if the issuer does not say */
    public record Issued<T>(T value, @Nullable Duration lifetime) {}

    private record Held<T>(T value, long renewAt, long expiresAt) {}

    private final Supplier<Issued<T>> issuer;
    private final long longestUse;
    private final LongSupplier clock;
    private final SingleFlight fetch = new SingleFlight(this::fetch);
    private final AtomicReference<@Nullable Held<T>> held = new AtomicReference<>();
    private final AtomicBoolean renewingEarly = new AtomicBoolean();

    /**
     * @param longestUse after this long a value is renewed, whatever its lifetime
     * @param clock in milliseconds
     */
    public CredentialCache(Supplier<Issued<T>> issuer, Duration longestUse, LongSupplier clock) {
        this.issuer = issuer;
        this.longestUse = longestUse.toMillis();
        this.clock = clock;
    }

    /** Throws what the issuer throws, but only once the last value has expired. */
    public T get() {
        Held<T> known = held.get();
        if (known == null || clock.getAsLong() >= known.expiresAt()) {
            fetch.run();
        } else if (clock.getAsLong() >= known.renewAt() && renewingEarly.compareAndSet(false, true)) {
            try {
                renewEarly(known);
            } finally {
                renewingEarly.set(false);
            }
        }
        return Objects.requireNonNull(held.get()).value();
    }

    /** The value was refused before its time. Does nothing if it has been replaced since. */
    public void reject(T value) {
        held.updateAndGet(known -> known != null && known.value().equals(value) ? new Held<>(value, 0, 0) : known);
    }

    private void renewEarly(Held<T> known) {
        try {
            fetch.run();
        } catch (RuntimeException failure) {
            long now = clock.getAsLong();
            if (now >= known.expiresAt()) {
                throw failure;
            }
            long pause = Math.min(LONGEST_PAUSE, Math.max(LEAST_PAUSE, (known.expiresAt() - now) / 4));
            held.compareAndSet(known, new Held<>(known.value(), now + pause, known.expiresAt()));
            LOG.warn("Going on with a token that could not be renewed yet. {}", failure.getMessage());
        }
    }

    private void fetch() {
        Held<T> known = held.get();
        long asked = clock.getAsLong();
        if (known == null || asked >= known.renewAt()) {
            hold(issuer.get(), asked);
        }
    }

    private void hold(Issued<T> issued, long since) {
        Duration lifetime = issued.lifetime();
        long life = lifetime == null ? FOR_EVER : lifetime.toMillis();
        // The last tenth is left for the request to reach whoever checks it.
        held.set(new Held<>(issued.value(), since + Math.min(life / 2, longestUse), since + life - life / 10));
    }
}
