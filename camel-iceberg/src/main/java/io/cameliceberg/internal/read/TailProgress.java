package io.cameliceberg.internal.read;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Tracks two positions of a tail: how far it has read, and how far it is safe to store. Exchanges may complete late,
 * out of order and on any thread. The stored position passes one only when it and all before it have succeeded, and a
 * failure moves the reading back to it.
 */
final class TailProgress {
    /** The rows of one exchange. */
    final class Step implements Tail.Receipt {
        private final TailPosition from;
        private final TailPosition to;
        private boolean succeeded;
        private boolean dropped;

        private Step(TailPosition from, TailPosition to) {
            this.from = from;
            this.to = to;
        }

        @Override
        public void succeeded() {
            synchronized (TailProgress.this) {
                succeeded = true;
                while (!pending.isEmpty() && pending.getFirst().succeeded) {
                    unsaved = pending.removeFirst().to;
                }
                save();
            }
        }

        @Override
        public void failed() {
            synchronized (TailProgress.this) {
                if (!succeeded && !dropped) {
                    while (!dropped) {
                        pending.removeLast().dropped = true;
                    }
                    read = from;
                    rewound = true;
                }
            }
        }
    }

    private final PositionStore store;

    @GuardedBy("this")
    private final Deque<Step> pending = new ArrayDeque<>();

    @GuardedBy("this")
    private TailPosition read;

    @GuardedBy("this")
    private boolean rewound;

    @GuardedBy("this")
    private @Nullable TailPosition unsaved;

    TailProgress(PositionStore store, TailPosition start, boolean isStored) {
        this.store = store;
        this.read = start;
        this.unsaved = isStored ? null : start;
    }

    /**
     * Starts a poll. It first retries a save that has failed, and throws if that fails again, so the tail gets no
     * further ahead.
     */
    synchronized TailPosition resume() {
        save();
        rewound = false;
        return read;
    }

    /** Every exchange before this position has succeeded. */
    synchronized TailPosition settled() {
        return pending.isEmpty() ? read : pending.getFirst().from;
    }

    /** Whether an exchange has failed since the poll began, so that what was read ahead of it must be read again. */
    synchronized boolean isRewound() {
        return rewound;
    }

    /**
     * Notes an exchange that ends at the position. Returns null if the tail was rewound, and the exchange must not be
     * sent.
     */
    synchronized @Nullable Step advance(TailPosition to) {
        if (rewound) {
            return null;
        }
        Step step = new Step(read, to);
        pending.add(step);
        read = to;
        return step;
    }

    @GuardedBy("this")
    private void save() {
        if (unsaved != null) {
            store.save(unsaved.text());
            unsaved = null;
        }
    }
}
