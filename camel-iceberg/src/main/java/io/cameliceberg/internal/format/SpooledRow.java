package io.cameliceberg.internal.format;

import io.cameliceberg.internal.memory.TempFile;
import java.io.IOException;
import java.io.InputStream;

/** A refused row that is too large for the heap: the bytes {@code [start, end)} of a file that lasts until its exchange is read. */
public record SpooledRow(TempFile file, long start, long end) {
    public long size() {
        return end - start;
    }

    public InputStream open() {
        return file.newInputStream(start, end);
    }

    public byte[] readAllBytes() throws IOException {
        byte[] bytes = new byte[Math.toIntExact(size())];
        file.read(start, bytes, 0, bytes.length);
        return bytes;
    }
}
