package io.cameliceberg.internal.storage;

import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;

/** An object, whose failures are coded. */
final class StoreInputFile implements InputFile {
    private final StoreAccess store;
    private final String location;
    private final long knownLength;
    private final InputFile file;

    StoreInputFile(StoreAccess store, String location, long knownLength) {
        this.store = store;
        this.location = location;
        this.knownLength = knownLength;
        this.file = store.call("read", location, client -> client.input(location, knownLength));
    }

    @Override
    public long getLength() {
        // The file keeps what the first question found out.
        if (knownLength <= 0 && !exists()) {
            throw new NotFoundException("File does not exist: %s", location);
        }
        return read(client -> file.getLength());
    }

    @Override
    public boolean exists() {
        return read(client -> file.exists());
    }

    @Override
    public String location() {
        return location;
    }

    @Override
    public SeekableInputStream newStream() {
        SeekableInputStream stream = read(client -> file.newStream());
        return new SeekableInputStream() {
            @Override
            public long getPos() {
                return StoreInputFile.this.read(client -> stream.getPos());
            }

            @Override
            public void seek(long position) {
                store.run("read", location, client -> stream.seek(position));
            }

            @Override
            public int read() {
                return StoreInputFile.this.read(client -> stream.read());
            }

            @Override
            public int read(byte[] bytes, int from, int length) {
                return length == 0 ? 0 : StoreInputFile.this.read(client -> stream.read(bytes, from, length));
            }

            @Override
            public void close() {
                store.run("read", location, client -> stream.close());
            }
        };
    }

    private <T> T read(StoreAccess.Query<T> query) {
        return store.call("read", location, query);
    }

    @Override
    public String toString() {
        return location;
    }
}
