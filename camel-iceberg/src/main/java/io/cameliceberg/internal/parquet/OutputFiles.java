package io.cameliceberg.internal.parquet;

import io.cameliceberg.internal.storage.Upload;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.StructLike;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The data files of one writer, open and closed, so that all can be returned or all deleted. */
final class OutputFiles {
    private static final Logger LOG = LoggerFactory.getLogger(OutputFiles.class);
    private static final int FILE_HEAP_BYTES = 1000;
    private static final int COLUMN_METRICS_HEAP_BYTES = 400;

    /** Small files that may still be on their way, so that many partitions do not each wait for the store. */
    private static final int MAX_ARRIVING = 8;

    private static final long SMALL_FILE_BYTES = 1 << 20;

    /** A store that stalls must not hold up the failure. The clean-up goes on without us. */
    private static final int DISCARD_WAIT_SECONDS = 3;

    private final FileLayout layout;
    /** Those that are no uploads. */
    private final List<String> locations = new ArrayList<>();

    private final List<Upload> uploads = new ArrayList<>();
    private final Deque<Upload> arriving = new ArrayDeque<>();
    private final List<StorageStream> open = new ArrayList<>();
    private final List<DataFile> closed = new ArrayList<>();
    private @Nullable UUID name;
    private int count;

    OutputFiles(FileLayout layout) {
        this.layout = layout;
    }

    ParquetFile create(StructLike partition) throws IOException {
        if (name == null) {
            name = UUID.randomUUID();
        }
        String location = layout.newLocation(partition, name + "-" + count++ + ".parquet");
        locations.add(location);
        StorageStream stream = new StorageStream(layout.io(), location, layout.spillDirectory());
        Upload upload = stream.upload();
        if (upload != null) {
            locations.remove(location);
            uploads.add(upload);
        }
        open.add(stream);
        return new ParquetFile(layout, location, stream);
    }

    void close(ParquetFile file, StructLike partition, List<ValueEncoder> encoders) throws IOException {
        closed.add(file.close(partition, encoders));
        open.remove(file.stream());
        Upload upload = file.stream().upload();
        if (upload != null) {
            arriving.add(upload);
            awaitArrivals(upload.getPos() > SMALL_FILE_BYTES ? 1 : MAX_ARRIVING);
        }
    }

    private void awaitArrivals(int leave) throws IOException {
        while (!arriving.isEmpty()
                && (arriving.size() > leave || arriving.element().isDone())) {
            try {
                arriving.remove().close();
            } catch (RuntimeException e) {
                throw StorageStream.failure(e);
            }
        }
    }

    /** Hands over the closed files, once all are in the store. They can still be deleted. */
    List<DataFile> take() throws IOException {
        awaitArrivals(0);
        List<DataFile> files = List.copyOf(closed);
        closed.clear();
        return files;
    }

    long heapBytes() {
        long columns = layout.fileSchema().leaves().size();
        long sending = 0;
        for (StorageStream stream : open) {
            Upload upload = stream.upload();
            sending += upload == null ? 0 : upload.heapBytes();
        }
        for (Upload upload : arriving) {
            sending += upload.heapBytes();
        }
        return sending + closed.size() * (FILE_HEAP_BYTES + COLUMN_METRICS_HEAP_BYTES * columns);
    }

    void deleteAll() {
        // First, so that closing the streams publishes nothing.
        CompletableFuture.allOf(uploads.stream().map(Upload::discard).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, DISCARD_WAIT_SECONDS, TimeUnit.SECONDS)
                .join();
        for (StorageStream stream : open) {
            try {
                stream.close();
            } catch (IOException e) {
                LOG.debug("Cannot close an abandoned data file of {}", layout.tableName(), e);
            }
        }
        int left = 0;
        RuntimeException failure = null;
        for (String location : locations) {
            try {
                layout.io().deleteFile(location);
            } catch (RuntimeException e) {
                left++;
                failure = e;
            }
        }
        if (failure != null) {
            LOG.warn("Cannot delete {} abandoned data files of {}: {}", left, layout.tableName(), failure.toString());
        }
        uploads.clear();
        arriving.clear();
        open.clear();
        locations.clear();
        closed.clear();
    }
}
