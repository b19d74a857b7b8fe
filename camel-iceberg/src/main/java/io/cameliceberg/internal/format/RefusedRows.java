package io.cameliceberg.internal.format;

import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.output.DeferredFileOutputStream;

/** Cuts the rows that the scanner refused out of a body, for the dead letters. Large ones go to files. */
public final class RefusedRows implements Closeable {
    private static final int LARGEST_IN_MEMORY = 1 << 20;

    private final Path directory;
    private final List<Path> files = new ArrayList<>();
    private final List<InputStream> streams = new ArrayList<>(0);

    public RefusedRows(Path directory) {
        this.directory = directory;
    }

    /** Moves the window past the row that it starts with, and returns that row as bytes or a {@link SpooledRow}. */
    Object cut(ByteWindow window, BadRowEnd end) throws IOException {
        ByteArrayOutputStream head = new ByteArrayOutputStream();
        if (copy(window, end, head, LARGEST_IN_MEMORY)) {
            return head.toByteArray();
        }
        Path file = Files.createTempFile(Files.createDirectories(directory), "camel-iceberg-", ".row");
        files.add(file);
        try (OutputStream out = Files.newOutputStream(file)) {
            head.writeTo(out);
            copy(window, end, out, Long.MAX_VALUE);
        }
        return new SpooledRow(file, Files.size(file));
    }

    /** Returns what is written, as bytes or a {@link SpooledRow}. */
    Object keep(IOConsumer<OutputStream> content) throws IOException {
        DeferredFileOutputStream spool = DeferredFileOutputStream.builder()
                .setThreshold(LARGEST_IN_MEMORY)
                .setDirectory(Files.createDirectories(directory))
                .setPrefix("camel-iceberg-")
                .setSuffix(".row")
                .get();
        try (OutputStream out = new BufferedOutputStream(spool)) {
            content.accept(out);
        } finally {
            if (spool.getPath() != null) {
                files.add(spool.getPath());
            }
        }
        return spool.isInMemory() ? spool.getData() : new SpooledRow(spool.getPath(), spool.getByteCount());
    }

    /** Moves the window past the row that it starts with. */
    static void skip(ByteWindow window, BadRowEnd end) throws IOException {
        copy(window, end, OutputStream.nullOutputStream(), Long.MAX_VALUE);
    }

    /** Reads again what {@link #cut} has returned. */
    ByteWindow reopen(Object cut, ReadLimits limits) throws IOException {
        if (!(cut instanceof SpooledRow spooled)) {
            return new ByteWindow((byte[]) cut);
        }
        InputStream stream = Files.newInputStream(spooled.file());
        streams.add(stream);
        return new ByteWindow(stream, limits.maxRowBytes());
    }

    private static boolean copy(ByteWindow window, BadRowEnd end, OutputStream out, long most) throws IOException {
        for (long copied = 0; window.has(1); ) {
            if (copied >= most) {
                return false;
            }
            int stop = window.position + Math.min(window.available(), LARGEST_IN_MEMORY);
            int found = end.find(window.bytes, window.position, stop);
            int length = (found < 0 ? stop : found) - window.position;
            out.write(window.bytes, window.position, length);
            window.position += length;
            copied += length;
            if (found >= 0) {
                break;
            }
        }
        return true;
    }

    @Override
    public void close() throws IOException {
        for (InputStream stream : streams) {
            stream.close();
        }
        for (Path file : files) {
            Files.deleteIfExists(file);
        }
    }
}
