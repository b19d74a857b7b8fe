package io.cameliceberg.internal.offsets;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The offsets that an engine takes for stored, while changes before them have not landed. */
public final class HeldOffsets {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");
    private static final int MOST_OFFERS = 1024;
    private static final long STORE_SECONDS = 10;

    /** @param after how many changes the engine had sent by then */
    private record Offer(long after, Map<ByteBuffer, ByteBuffer> offsets) {}

    private final Function<Map<ByteBuffer, ByteBuffer>, Future<?>> store;
    private final Deque<Offer> offers = new ArrayDeque<>();
    private final Map<ByteBuffer, ByteBuffer> due = new HashMap<>();
    private boolean failing;

    public HeldOffsets(Function<Map<ByteBuffer, ByteBuffer>, Future<?>> store) {
        this.store = store;
    }

    void offer(long after, Map<ByteBuffer, ByteBuffer> offsets) {
        synchronized (offers) {
            Map<ByteBuffer, ByteBuffer> all = offers.size() < MOST_OFFERS
                    ? new HashMap<>()
                    : offers.removeLast().offsets();
            all.putAll(offsets);
            offers.add(new Offer(after, all));
        }
    }

    /** Keeps the offsets that follow exactly so many changes until the next change has landed too. */
    void postpone(long after) {
        synchronized (offers) {
            Map<ByteBuffer, ByteBuffer> all = new HashMap<>();
            while (!offers.isEmpty() && offers.getLast().after() == after) {
                offers.removeLast().offsets().forEach(all::putIfAbsent);
            }
            if (!all.isEmpty()) {
                offers.add(new Offer(after + 1, all));
            }
        }
    }

    /** Stores those that follow no more than so many changes, and tells whether it did. A failure is tried again. */
    synchronized boolean storeUpTo(long landed) {
        synchronized (offers) {
            while (!offers.isEmpty() && offers.getFirst().after() <= landed) {
                due.putAll(offers.removeFirst().offsets());
            }
        }
        if (due.isEmpty()) {
            return false;
        }
        try {
            store.apply(new HashMap<>(due)).get(STORE_SECONDS, TimeUnit.SECONDS);
            due.clear();
            failing = false;
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException | RuntimeException failure) {
            if (!failing) {
                LOG.warn("Cannot store Debezium's offsets, so a restart would read more changes again.", failure);
            }
            failing = true;
        }
        return due.isEmpty();
    }
}
