package io.cameliceberg.internal.storage;

import io.cameliceberg.internal.storage.LibraryFailure.Diagnosis;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.iceberg.io.BulkDeletionFailureException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.util.Tasks;
import org.apache.iceberg.util.ThreadPools;
import org.jspecify.annotations.Nullable;

/** The requests that we make of one cloud. It throws what its SDK throws, and {@link StoreClient} gives that a code. */
interface ObjectStore {
    /** @param length zero if it is not known */
    InputFile newInputFile(String location, long length);

    /** Sends no request yet. */
    ObjectWriter newWriter(String location);

    /** A missing object counts as deleted. */
    void delete(String location);

    default void deleteAll(List<String> locations) {
        AtomicInteger failures = new AtomicInteger();
        Tasks.foreach(locations)
                .executeWith(ThreadPools.getDeleteWorkerPool())
                .suppressFailureWhenFinished()
                .onFailure((location, failure) -> failures.incrementAndGet())
                .run(this::delete);
        if (failures.get() > 0) {
            throw new BulkDeletionFailureException(failures.get());
        }
    }

    /** Fetches its pages lazily. Each location starts with the prefix, as that is spelt. */
    Iterable<FileInfo> list(String prefix);

    /** Null unless this exception, which may be the cause of another, shows a fault in the user's set-up. */
    @Nullable
    Diagnosis diagnose(Throwable cause);

    /** Bytes to send. An SDK opens them again for each retry. */
    record Content(int size, Supplier<InputStream> opener) {
        static Content of(byte[] bytes) {
            return new Content(bytes.length, () -> new ByteArrayInputStream(bytes));
        }

        InputStream open() {
            return opener.get();
        }
    }

    /**
     * @param parallelParts how many parts of one object may be sent at once
     * @param heapBytes the heap that the SDK takes to send them
     */
    record PartLimits(int partBytes, int parallelParts, long heapBytes) {}

    /** Writes one object: either by {@link #put}, or by {@link #begin}, {@link #sendPart} and {@link #complete}. */
    interface ObjectWriter {
        PartLimits limits();

        /** Returns false if {@code ifAbsent} is set, and the store refuses the write because the name is taken. */
        boolean put(Content content, boolean ifAbsent) throws IOException;

        default void begin() throws IOException {}

        /** @param number from 1 */
        void sendPart(int number, Content content) throws IOException;

        void complete(int parts) throws IOException;

        /** Removes the parts that were sent. An object that exists stays as it is. */
        void abort();
    }
}
