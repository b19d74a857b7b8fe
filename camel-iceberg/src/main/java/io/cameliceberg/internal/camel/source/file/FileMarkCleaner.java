package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.FileMarks;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes the marks of files that have left their folder. A table's next commit of a file would do that, so this is only
 * for the last files before a pause.
 */
public final class FileMarkCleaner {
    private static final Logger LOG = LoggerFactory.getLogger(FileMarkCleaner.class);

    /** Each file restarts the delay, so that a steady flow of files costs no commit beside those of their rows. */
    private static final Duration DELAY = Duration.ofMillis(250);

    private final Supplier<@Nullable ComponentRuntime> runtime;
    private final Map<FileMarks, Future<?>> timers = new ConcurrentHashMap<>();

    /** @param runtime gives null while the component is stopped */
    public FileMarkCleaner(Supplier<@Nullable ComponentRuntime> runtime) {
        this.runtime = runtime;
    }

    void removeSoon(List<FileMarks> tables) {
        ComponentRuntime running = runtime.get();
        if (running == null) {
            return;
        }
        for (FileMarks table : tables) {
            timers.compute(table, (any, earlier) -> {
                if (earlier != null) {
                    earlier.cancel(false);
                }
                return running.threads().scheduleBlocking(DELAY, () -> remove(table));
            });
        }
    }

    /** For a component that is stopping. The lock makes it wait for a removal that is under way. */
    public synchronized void removeNow() {
        timers.keySet().forEach(this::remove);
    }

    private synchronized void remove(FileMarks table) {
        Future<?> timer = timers.remove(table);
        if (timer == null) {
            return;
        }
        timer.cancel(false);
        try {
            table.removeRetired();
        } catch (IcebergException failure) {
            LOG.debug("The marks of moved files stay until the table's next file", failure);
        }
    }
}
