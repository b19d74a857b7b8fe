package io.cameliceberg.internal.storage;

import java.time.Duration;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps vended credentials fresh. It renews on use, so an idle table costs nothing and no outage ends it for good. */
final class Renewal {
    private static final Logger LOG = LoggerFactory.getLogger(Renewal.class);

    /** Where the catalog does not say: the shortest life that AWS gives. */
    private static final long ASSUMED_LIFE_MILLIS = Duration.ofMinutes(15).toMillis();

    /** If the clocks differ, credentials may seem to arrive expired. */
    private static final long LEAST_PAUSE_MILLIS = 200;

    private final Supplier<Grant> source;
    private Grant grant;
    private long expiry;
    private long due;

    Renewal(Grant first, Supplier<Grant> source) {
        this.source = source;
        this.grant = first;
        schedule();
    }

    synchronized Grant current() {
        if (System.currentTimeMillis() >= due) {
            try {
                grant = source.get();
                schedule();
            } catch (RuntimeException e) {
                long now = System.currentTimeMillis();
                if (now >= expiry) {
                    throw e;
                }
                due = now + (expiry - now) / 4;
                LOG.debug("Cannot renew storage credentials, which last another {} ms", expiry - now, e);
            }
        }
        return grant;
    }

    /** The store has refused the credentials, whatever their expiry says. */
    synchronized void refused() {
        due = 0;
    }

    private void schedule() {
        long now = System.currentTimeMillis();
        long life = grant.expiry().orElse(now + ASSUMED_LIFE_MILLIS) - now;
        // The last tenth is left for a request to reach the store.
        expiry = now + life - life / 10;
        due = now + Math.max(LEAST_PAUSE_MILLIS, life / 2);
    }
}
