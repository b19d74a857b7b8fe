package io.cameliceberg.internal.read;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The position from which a tail reads, and behind it the one that is stored. Exchanges may end late, out of order and
 * on any thread. The stored position passes one only when it and all before it have succeeded.
 */
final class TailProgress {
    /** The stretch between two positions. */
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
    private final Deque<Step> pending = new ArrayDeque<>();
    private TailPosition read;
    private boolean rewound;
    private @Nullable TailPosition unsaved;

    TailProgress(PositionStore store, TailPosition start, boolean isStored) {
        this.store = store;
        this.read = start;
        this.unsaved = isStored ? null : start;
    }

    /** Starts a poll. Throws while the store refuses the position, so that the tail gets no further ahead of it. */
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

    /** Null if the tail was rewound. */
    synchronized @Nullable Step advance(TailPosition to) {
        if (rewound) {
            return null;
        }
        Step step = new Step(read, to);
        pending.add(step);
        read = to;
        return step;
    }

    private void save() {
        if (unsaved != null) {
            store.save(unsaved.text());
            unsaved = null;
        }
    }
}
