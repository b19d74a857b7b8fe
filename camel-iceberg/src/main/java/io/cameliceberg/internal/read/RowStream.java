package io.cameliceberg.internal.read;

import io.cameliceberg.internal.format.copy.FromTable;
import io.cameliceberg.internal.format.copy.SourceTable;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Iterator;
import java.util.Objects;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/** Rows as text, which is made as it is read. What the rows throw passes through with its code. */
public final class RowStream extends InputStream implements FromTable {
    private static final int CHUNK_BYTES = 32 << 10;

    interface Opener {
        TextFormat open(ByteArrayOutputStream out) throws IOException;
    }

    private final Iterator<Record> rows;
    private final SourceTable source;
    private final Runnable close;
    private final Opener opener;
    private final ByteArrayOutputStream made = new ByteArrayOutputStream();
    private volatile @Nullable TextFormat format;
    private byte[] chunk = new byte[0];
    private int at;

    RowStream(Iterator<Record> rows, SourceTable source, Runnable close, Opener opener) {
        this.source = source;
        this.rows = rows;
        this.close = close;
        this.opener = opener;
    }

    @Override
    public SourceTable source() {
        return source;
    }

    /** Until then it has no file open. */
    public boolean isStarted() {
        return format != null;
    }

    @Override
    public int read() throws IOException {
        return fill() ? chunk[at++] & 0xFF : -1;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, into.length);
        if (length == 0 || !fill()) {
            return length == 0 ? 0 : -1;
        }
        int count = Math.min(length, chunk.length - at);
        System.arraycopy(chunk, at, into, offset, count);
        at += count;
        return count;
    }

    private boolean fill() throws IOException {
        if (at == chunk.length) {
            TextFormat writer = format;
            if (writer == null) {
                writer = opener.open(made);
                format = writer;
            }
            while (made.size() < CHUNK_BYTES && rows.hasNext()) {
                writer.write(rows.next());
            }
            writer.flush();
            chunk = made.toByteArray();
            at = 0;
            made.reset();
        }
        return at < chunk.length;
    }

    @Override
    public void close() {
        close.run();
    }
}
