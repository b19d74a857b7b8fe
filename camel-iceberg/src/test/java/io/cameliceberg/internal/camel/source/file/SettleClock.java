package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.ManualClock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;

/** A clock on which a consumer's wait for a file to settle takes no time, and a slow writer goes on during that wait. */
final class SettleClock implements Clock {
    private record Piece(Path file, String content) {}

    private final ManualClock time = ManualClock.running();
    private final Queue<Piece> pieces = new ConcurrentLinkedQueue<>();

    Lake installIn(Lake lake) {
        lake.camel.getCamelContextExtension().addContextPlugin(Clock.class, this);
        return lake;
    }

    /** Appends the first piece now, and one more at the end of each wait. Call it before the route starts. */
    void writeSlowly(Path file, String first, String... more) throws IOException {
        append(new Piece(file, first));
        for (String piece : more) {
            pieces.add(new Piece(file, piece));
        }
    }

    private void append(Piece piece) throws IOException {
        FileSourceTest.append(piece.file(), piece.content());
        Files.setLastModifiedTime(piece.file(), FileTime.from(now()));
    }

    /** Skips the pause after which the marks of moved files are removed. */
    void awaitNoMarks(Lake lake, String table) {
        FileSourceTest.until(() -> {
            time.advance(Duration.ofSeconds(1));
            return FileSourceTest.marks(lake, table).isEmpty();
        });
    }

    @Override
    public void sleep(Duration duration) {
        time.advance(duration);
        Piece next = pieces.poll();
        try {
            if (next != null) {
                append(next);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Override
    public long nanoTime() {
        return time.nanoTime();
    }

    @Override
    public long currentTimeMillis() {
        return time.currentTimeMillis();
    }

    @Override
    public Future<?> schedule(ScheduledExecutorService timer, Duration delay, Runnable task) {
        return time.schedule(timer, delay, task);
    }
}
