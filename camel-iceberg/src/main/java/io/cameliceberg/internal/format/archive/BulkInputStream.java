package io.cameliceberg.internal.format.archive;

import java.io.IOException;
import java.io.InputStream;

/** A stream of which every read and skip goes through one method, so that a check there sees all bytes. */
public abstract class BulkInputStream extends InputStream {
    @Override
    public abstract int read(byte[] bytes, int from, int length) throws IOException;

    @Override
    public final int read() throws IOException {
        byte[] one = new byte[1];
        return readNBytes(one, 0, 1) == 0 ? -1 : one[0] & 0xFF;
    }
}
