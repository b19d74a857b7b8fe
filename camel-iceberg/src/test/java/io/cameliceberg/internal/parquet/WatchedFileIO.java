package io.cameliceberg.internal.parquet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/** Local files, with a count of the open streams and a disk that can fill up. */
final class WatchedFileIO implements FileIO {
    private static final long serialVersionUID = 1L;

    int open;
    int mostOpen;
    long bytesLeft = Long.MAX_VALUE;

    @Override
    public InputFile newInputFile(String path) {
        return org.apache.iceberg.Files.localInput(path);
    }

    @Override
    public OutputFile newOutputFile(String path) {
        OutputFile file = org.apache.iceberg.Files.localOutput(path);
        return new OutputFile() {
            @Override
            public PositionOutputStream create() {
                return new Watched(file.create());
            }

            @Override
            public PositionOutputStream createOrOverwrite() {
                return create();
            }

            @Override
            public String location() {
                return path;
            }

            @Override
            public InputFile toInputFile() {
                return file.toInputFile();
            }
        };
    }

    @Override
    public void deleteFile(String path) {
        try {
            Files.deleteIfExists(Path.of(path));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private final class Watched extends PositionOutputStream {
        private final PositionOutputStream target;

        Watched(PositionOutputStream target) {
            this.target = target;
            mostOpen = Math.max(mostOpen, ++open);
        }

        @Override
        public long getPos() throws IOException {
            return target.getPos();
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
            bytesLeft -= length;
            if (bytesLeft < 0) {
                throw new IllegalStateException("The disk is full");
            }
            target.write(bytes, from, length);
        }

        @Override
        public void close() throws IOException {
            open--;
            target.close();
        }
    }
}
