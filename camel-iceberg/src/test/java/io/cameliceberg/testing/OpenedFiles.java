package io.cameliceberg.testing;

import io.cameliceberg.internal.storage.LocalFileIO;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;

/** Local files, with a record of what is read from them. A catalog makes it by its name, so the record is static. */
public final class OpenedFiles implements FileIO {
    /** The option that puts it to use. */
    public static final String WATCH = "catalogProperty.io-impl=" + OpenedFiles.class.getName();

    public static final Set<String> DATA = ConcurrentHashMap.newKeySet();
    public static final Set<String> MANIFESTS = ConcurrentHashMap.newKeySet();
    public static final AtomicInteger STILL_OPEN = new AtomicInteger();
    public static final AtomicLong DATA_BYTES = new AtomicLong();

    private static final long serialVersionUID = 1L;

    private final LocalFileIO local = new LocalFileIO();

    public static void reset() {
        DATA.clear();
        MANIFESTS.clear();
        STILL_OPEN.set(0);
        DATA_BYTES.set(0);
    }

    @Override
    public InputFile newInputFile(String location) {
        InputFile file = local.newInputFile(location);
        return new InputFile() {
            @Override
            public long getLength() {
                return file.getLength();
            }

            @Override
            public SeekableInputStream newStream() {
                if (location.endsWith(".avro")) {
                    MANIFESTS.add(location);
                } else if (location.endsWith(".parquet")) {
                    DATA.add(location);
                    return new Counted(file.newStream());
                }
                return file.newStream();
            }

            @Override
            public String location() {
                return location;
            }

            @Override
            public boolean exists() {
                return file.exists();
            }
        };
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return local.newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
        local.deleteFile(location);
    }

    private static final class Counted extends SeekableInputStream {
        private final SeekableInputStream source;
        private boolean closed;

        Counted(SeekableInputStream source) {
            this.source = source;
            STILL_OPEN.incrementAndGet();
        }

        @Override
        public long getPos() throws IOException {
            return source.getPos();
        }

        @Override
        public void seek(long position) throws IOException {
            source.seek(position);
        }

        @Override
        public int read() throws IOException {
            DATA_BYTES.incrementAndGet();
            return source.read();
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            int count = source.read(into, offset, length);
            DATA_BYTES.addAndGet(count);
            return count;
        }

        @Override
        public void close() throws IOException {
            STILL_OPEN.addAndGet(closed ? 0 : -1);
            closed = true;
            source.close();
        }
    }
}
