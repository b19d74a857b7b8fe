package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.event.Clock;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Follows real time, which real requests take, but skips every sleep. */
final class SkippingClock implements Clock {
    private final AtomicLong skippedNanos = new AtomicLong();

    @Override
    public long nanoTime() {
        return System.nanoTime() + skippedNanos.get();
    }

    @Override
    public long currentTimeMillis() {
        return System.currentTimeMillis() + TimeUnit.NANOSECONDS.toMillis(skippedNanos.get());
    }

    @Override
    public void sleep(Duration time) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        skip(time);
    }

    void skip(Duration time) {
        skippedNanos.addAndGet(time.toNanos());
    }
}
