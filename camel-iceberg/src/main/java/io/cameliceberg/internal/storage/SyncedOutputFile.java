package io.cameliceberg.internal.storage;

import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/** A local file that is on the disk, under its name, once its stream is closed. */
record SyncedOutputFile(String location, Path path) implements OutputFile {
    @Override
    public PositionOutputStream create() {
        return open(false);
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
        return open(true);
    }

    @Override
    public InputFile toInputFile() {
        return new LocalInputFile(location, path);
    }

    @Override
    public String toString() {
        return location;
    }

    private PositionOutputStream open(boolean overwrite) {
        Path folder = Objects.requireNonNull(path.toAbsolutePath().getParent());
        try {
            SyncedFolders.create(folder);
            try {
                Files.createFile(path);
            } catch (FileAlreadyExistsException e) {
                if (!overwrite) {
                    throw new AlreadyExistsException(e, "File already exists: %s", location);
                }
            }
            return new SyncOnClose(new FileOutputStream(path.toFile()), folder);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot create " + location, e);
        }
    }

    private static final class SyncOnClose extends PositionOutputStream {
        private final FileOutputStream file;
        private final OutputStream buffer;
        private final Path folder;
        private long position;
        private boolean closed;

        SyncOnClose(FileOutputStream file, Path folder) {
            this.file = file;
            this.buffer = new BufferedOutputStream(file);
            this.folder = folder;
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void write(int value) throws IOException {
            buffer.write(value);
            position++;
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            buffer.write(bytes, offset, length);
            position += length;
        }

        @Override
        public void flush() throws IOException {
            buffer.flush();
        }

        @Override
        public void close() throws IOException {
            if (closed) {
                return;
            }
            closed = true;
            try (file) {
                buffer.flush();
                file.getFD().sync();
            }
            SyncedFolders.sync(folder);
        }
    }
}
