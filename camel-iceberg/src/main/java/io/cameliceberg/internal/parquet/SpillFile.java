package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.column.RowBlock;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs of ordered rows, one after another in a temporary file. It is open only while a run is written or read. */
final class SpillFile {
    private static final Logger LOG = LoggerFactory.getLogger(SpillFile.class);

    /** The bytes {@code [start, end)} of the file, and the heap that reading its largest frame takes. */
    record Run(long start, long end, long heapBytes) {}

    @FunctionalInterface
    interface FrameSource {
        void emitTo(FrameSink sink) throws IOException;
    }

    private final FileLayout layout;
    private final Path path;
    private final List<Run> runs = new ArrayList<>();
    private long size;

    SpillFile(FileLayout layout) throws IOException {
        this.layout = layout;
        Path directory = layout.spillDirectory();
        if (!Files.isDirectory(directory)) {
            Files.createDirectories(directory);
        }
        this.path = Files.createTempFile(directory, "camel-iceberg-", ".spill");
    }

    void addRun(FrameSource source) throws IOException {
        long start = size;
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.APPEND)) {
            FrameWriter writer = new FrameWriter(channel);
            source.emitTo(writer);
            runs.add(new Run(start, size, writer.largestHeapBytes));
        }
    }

    List<Run> runs() {
        return runs;
    }

    FileChannel open() throws IOException {
        return FileChannel.open(path, StandardOpenOption.READ);
    }

    void delete() {
        try {
            Files.deleteIfExists(path);
        } catch (IOException e) {
            LOG.warn("Cannot delete the spill file {}: {}", path, e.toString());
        }
    }

    /** The JDK copies through native memory of the size that it is given, and keeps that for the thread's life. */
    static ByteBuffer nextPart(ByteBuffer buffer, int end) {
        return buffer.limit(buffer.position() + Math.min(end - buffer.position(), 4 * FrameSink.FRAME_BYTES));
    }

    /** A frame is its length, its rows, and the partition of each. {@link RunReader} reads it. */
    private final class FrameWriter implements FrameSink {
        private final FileChannel channel;
        private final ByteSink bytes = new ByteSink();
        private long largestHeapBytes;

        FrameWriter(FileChannel channel) {
            this.channel = channel;
        }

        @Override
        public void accept(RowBlock frame, int[] partitions) throws IOException {
            int length = frame.serializedBytes() + Integer.BYTES * frame.rows();
            int end = Integer.BYTES + length;
            ByteBuffer buffer = ByteBuffer.wrap(bytes.reserve(end)).order(ByteOrder.LITTLE_ENDIAN);
            frame.writeTo(buffer.putInt(length));
            buffer.asIntBuffer().put(partitions, 0, frame.rows());
            for (buffer.rewind(); buffer.position() < end; ) {
                size += channel.write(nextPart(buffer, end));
            }
            long keyBytes = (long) layout.order().keyHeapBytesPerRow() * frame.rows();
            largestHeapBytes = Math.max(largestHeapBytes, frame.heapBytes() + length / 2 + keyBytes);
        }
    }
}
