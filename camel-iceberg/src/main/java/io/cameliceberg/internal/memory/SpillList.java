package io.cameliceberg.internal.memory;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * A list of byte arrays that only grows. It holds its last 64 KiB in the heap and the rest in a {@link TempFile}, so a
 * short list needs no disk. It serves one thread at a time.
 */
@SuppressWarnings("ByteBufferBackingArray") // The buffer is allocated here, so it starts where its array does.
public final class SpillList implements AutoCloseable {
    /** The heap that each iterator takes. */
    static final int READ_BUFFER_BYTES = 16 << 10;

    private static final int WRITE_BUFFER_BYTES = 64 << 10;
    private static final int ENTRIES_PER_OFFSET = 1024;

    private final Path folder;
    private final ByteBuffer unwritten = ByteBuffer.allocate(WRITE_BUFFER_BYTES);

    /** Where every 1,024th entry starts. */
    private final List<Long> offsets = new ArrayList<>();

    private @Nullable TempFile file;
    private long size;

    public SpillList(Path folder) {
        this.folder = folder;
    }

    public long size() {
        return size;
    }

    public void add(byte[] entry) {
        if (size++ % ENTRIES_PER_OFFSET == 0) {
            offsets.add(writtenBytes() + unwritten.position());
        }
        if (unwritten.remaining() < Integer.BYTES) {
            flush();
        }
        unwritten.putInt(entry.length);
        for (int done = 0; done < entry.length; ) {
            if (!unwritten.hasRemaining()) {
                flush();
            }
            int length = Math.min(entry.length - done, unwritten.remaining());
            unwritten.put(entry, done, length);
            done += length;
        }
    }

    private long writtenBytes() {
        return file == null ? 0 : file.size();
    }

    private void flush() {
        try {
            if (file == null) {
                file = TempFile.create(folder);
            }
            file.write(unwritten.array(), 0, unwritten.position());
            unwritten.clear();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write to spillDirectory, " + folder, e);
        }
    }

    /** The entries {@code [from, to)}. Adding more does not disturb the iterator. */
    public Iterator<byte[]> iterator(long from, long to) {
        if (from >= to) {
            return List.<byte[]>of().iterator();
        }
        DataInputStream in = streamFrom(offsets.get((int) (from / ENTRIES_PER_OFFSET)));
        return new Iterator<>() {
            private long index = from - (from % ENTRIES_PER_OFFSET);

            @Override
            public boolean hasNext() {
                return index < to;
            }

            @Override
            public byte[] next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                try {
                    for (; index < from; index++) {
                        in.skipNBytes(in.readInt());
                    }
                    byte[] entry = new byte[in.readInt()];
                    in.readFully(entry);
                    index++;
                    return entry;
                } catch (IOException e) {
                    throw new UncheckedIOException("Cannot read from spillDirectory, " + folder, e);
                }
            }
        };
    }

    private DataInputStream streamFrom(long offset) {
        if (file == null) {
            byte[] rest = Arrays.copyOfRange(unwritten.array(), (int) offset, unwritten.position());
            return new DataInputStream(new ByteArrayInputStream(rest));
        }
        TempFile written = file;
        flush();
        return new DataInputStream(
                new BufferedInputStream(written.newInputStream(offset, written.size()), READ_BUFFER_BYTES));
    }

    @Override
    public void close() {
        if (file != null) {
            file.close();
        }
    }
}
