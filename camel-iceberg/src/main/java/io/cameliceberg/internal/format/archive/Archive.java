package io.cameliceberg.internal.format.archive;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * The files in an archive, one after another. Damage is a {@code BodyFault}, which comes at the latest in place of the end
 * of an entry's content. Closing an archive leaves the stream of its packed bytes open.
 */
public interface Archive extends Closeable {
    /**
     * One file.
     *
     * @param name null if the archive does not store it
     * @param isData false for a folder, a README or the like
     */
    record Entry(@Nullable String name, boolean isData, InputStream content) {}

    /** The next entry, once the one before has been read to its end. Null after the last. */
    @Nullable
    Entry next() throws IOException;

    /** Whether it is a set of named files, as a zip is, rather than one compressed file. */
    boolean hasNamedEntries();

    static Archive gzip(InputStream packed) throws IOException {
        return CompressedFile.gzip(packed);
    }

    static Archive zstd(InputStream packed) throws IOException {
        return CompressedFile.zstd(packed);
    }

    static Archive zip(InputStream packed) {
        return new ZipEntries(packed);
    }
}
