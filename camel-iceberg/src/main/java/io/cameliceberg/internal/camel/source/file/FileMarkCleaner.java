package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.FileMarks;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes the marks of moved files from tables that get no further file, whose commit would have removed them. */
public final class FileMarkCleaner {
    private static final Logger LOG = LoggerFactory.getLogger(FileMarkCleaner.class);
    private static final Duration PAUSE = Duration.ofMillis(250);

    private final Supplier<@Nullable ComponentRuntime> runningSink;
    private final Map<FileMarks, Future<?>> alarms = new HashMap<>();
    private final Object removing = new Object();

    public FileMarkCleaner(Supplier<@Nullable ComponentRuntime> runningSink) {
        this.runningSink = runningSink;
    }

    /** Waits for a pause, so that a steady flow of files costs no commit beside those of their rows. */
    synchronized void removeSoon(List<FileMarks> tables) {
        ComponentRuntime sink = runningSink.get();
        if (sink == null) {
            return;
        }
        for (FileMarks table : tables) {
            Future<?> earlier = alarms.put(table, sink.later(PAUSE, () -> remove(table)));
            if (earlier != null) {
                earlier.cancel(false);
            }
        }
    }

    /** For a component that is stopping. */
    public void removeNow() {
        List<FileMarks> tables;
        synchronized (this) {
            tables = List.copyOf(alarms.keySet());
        }
        synchronized (removing) {
            tables.forEach(this::remove);
        }
    }

    private void remove(FileMarks table) {
        synchronized (removing) {
            synchronized (this) {
                Future<?> alarm = alarms.remove(table);
                if (alarm == null) {
                    return;
                }
                alarm.cancel(false);
            }
            try {
                table.removeRetired();
            } catch (IcebergException failure) {
                LOG.debug("The marks of moved files stay until the table's next file", failure);
            }
        }
    }
}
