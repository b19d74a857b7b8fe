package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.io.BulkDeletionFailureException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.util.Tasks;
import org.jspecify.annotations.Nullable;

/** One cloud's client. It throws what its SDK throws; {@link StoreAccess} gives that a code. */
interface Store {
    /** @param length zero if it is not known */
    InputFile input(String location, long length);

    /** Sends nothing yet. */
    Target target(String location);

    /** A missing object counts as deleted. */
    void delete(String location);

    default void deleteAll(List<String> locations) {
        AtomicInteger left = new AtomicInteger();
        Tasks.foreach(locations)
                .executeWith(StoreThreads.DELETES)
                .suppressFailureWhenFinished()
                .onFailure((location, failure) -> left.incrementAndGet())
                .run(this::delete);
        if (left.get() > 0) {
            throw new BulkDeletionFailureException(left.get());
        }
    }

    /** Lazy, and under the locations as the prefix spells them. */
    Iterable<FileInfo> list(String prefix);

    /** Null if this link in a chain of causes is nothing that the user must mend. */
    @Nullable
    Diagnosis diagnose(Throwable cause);

    record Diagnosis(ErrorCode code, String cure) {}

    /** An object to be: it gets either {@link #put}, or {@link #begin}, its parts and {@link #complete}. */
    interface Target {
        int partBytes();

        /** How many parts may be on their way at once. */
        int lanes();

        /** The heap that sending takes. */
        long heapBytes();

        void put(Part whole) throws IOException;

        /** As {@link #put}, but the store is asked to refuse a name that is taken. Returns whether it wrote. */
        boolean putIfAbsent(byte[] whole) throws IOException;

        void begin() throws IOException;

        /** @param number from 1 */
        void send(int number, Part part) throws IOException;

        void complete(int parts) throws IOException;

        /** Drops the parts, and leaves an object that exists as it is. */
        void dropParts();
    }
}
