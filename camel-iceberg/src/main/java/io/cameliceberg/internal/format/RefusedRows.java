package io.cameliceberg.internal.format;

import io.cameliceberg.internal.memory.TempFile;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;

/** Cuts the rows that the scanner refused out of a body, for the dead letters. Large ones go to a file. */
public final class RefusedRows implements Closeable {
    private static final int LARGEST_IN_MEMORY = 1 << 20;

    private final Path directory;
    private @Nullable TempFile file;

    public RefusedRows(Path directory) {
        this.directory = directory;
    }

    /** Moves the window past the row that it starts with, and returns that row as bytes or a {@link SpooledRow}. */
    Object cut(ByteWindow window, BadRowEnd end) throws IOException {
        return keep(out -> copy(window, end, out));
    }

    /** Returns what is written, as bytes or a {@link SpooledRow}. */
    Object keep(IOConsumer<OutputStream> content) throws IOException {
        long start = file == null ? 0 : file.size();
        ByteArrayOutputStream head = new ByteArrayOutputStream();
        OutputStream spool = new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int from, int length) throws IOException {
                head.write(bytes, from, length);
                if (head.size() > LARGEST_IN_MEMORY) {
                    moveToFile(head);
                }
            }
        };
        content.accept(spool);
        if (file == null || file.size() == start) {
            return head.toByteArray();
        }
        moveToFile(head);
        return new SpooledRow(file, start, file.size());
    }

    private void moveToFile(ByteArrayOutputStream bytes) throws IOException {
        if (file == null) {
            file = TempFile.create(directory);
        }
        bytes.writeTo(file);
        bytes.reset();
    }

    /** Moves the window past the row that it starts with. */
    static void skip(ByteWindow window, BadRowEnd end) throws IOException {
        copy(window, end, OutputStream.nullOutputStream());
    }

    /** Reads again what {@link #cut} has returned. */
    ByteWindow reopen(Object cut, ReadLimits limits, RowMemory memory) {
        return cut instanceof SpooledRow spooled
                ? new ByteWindow(spooled.open(), limits.maxRowBytes(), memory)
                : new ByteWindow((byte[]) cut);
    }

    /** Moves the window past the row that it starts with, and writes that row. */
    static void copy(ByteWindow window, BadRowEnd end, OutputStream out) throws IOException {
        while (window.has(1)) {
            int stop = window.position + Math.min(window.available(), LARGEST_IN_MEMORY);
            int found = end.find(window.bytes, window.position, stop);
            int length = (found < 0 ? stop : found) - window.position;
            out.write(window.bytes, window.position, length);
            window.position += length;

            if (found >= 0) {
                break;
            }
        }
    }

    @Override
    public void close() {
        if (file != null) {
            file.close();
        }
    }
}
