package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.event.TableListener;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Notices a source that sends one exchange and waits for it, as a splitter does. Its batch can never fill, so each
 * exchange would take a whole period. Its lane's lock guards it.
 */
final class LoneSenders {
    /** Such a source sends its next exchange as soon as the last has returned. */
    private static final long PROMPT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final String table;
    private final TableListener listener;
    private Batch.@Nullable Terms lastAlone;
    private long lastEnd;
    private boolean warned;

    LoneSenders(String table, TableListener listener) {
        this.table = table;
        this.listener = listener;
    }

    static boolean isAlone(Batch batch) {
        return batch.limits().isSet() && batch.submissions.size() == 1;
    }

    void ended(Batch batch) {
        lastAlone = isAlone(batch) && batch.closedByPeriod ? batch.terms : null;
        lastEnd = System.nanoTime();
    }

    /** Whether a batch that has just got its first exchange follows one that had a single exchange and timed out. */
    boolean cannotFill(Batch batch) {
        boolean starved = batch.terms.equals(lastAlone) && System.nanoTime() - lastEnd < PROMPT_NANOS;
        lastAlone = null;
        if (starved) {
            warn();
        }
        return starved;
    }

    void warn() {
        if (!warned) {
            warned = true;
            listener.batchCannotFill(table);
        }
    }
}
