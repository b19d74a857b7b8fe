package io.cameliceberg.internal.format.archive;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.BodyFault;
import io.cameliceberg.internal.format.Excerpts;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a zip file from front to back. The library checks no entry's checksum, and takes a file that was cut between two
 * entries for a whole one, so this class checks both.
 */
final class ZipEntries implements Archive {
    private static final int END_RECORD = 22;

    /** The least that follows the last entry: its line in the central directory, and the end record. */
    private static final int SHORTEST_DIRECTORY = 46 + END_RECORD;

    /** What systems and tools leave in a folder, and the notes that come with published data. */
    private static final Pattern NO_DATA =
            Pattern.compile("(?is)(?:.*/)?(?:__MACOSX/.*|\\._[^/]*|\\.[^/.]+|\\.[^/]*\\.crc|Thumbs\\.db|desktop\\.ini"
                    + "|_SUCCESS|_(?:common_)?metadata|_(?:started|committed)_\\d+"
                    + "|(?:readme|licen[cs]e)(?:\\.(?:txt|rst|html?))?|[^/]*\\.(?:md|pdf))");

    private static final class Zip extends ZipArchiveInputStream {
        /** A name that is not UTF-8 gets question marks. That does no harm, since only its extension is used. */
        Zip(InputStream packed) {
            super(packed, StandardCharsets.UTF_8.name(), true, true);
        }

        /** Some tools pad a zip file. Anything else behind its end, such as a second zip file, may hold rows. */
        void expectOnlyPadding() throws IOException {
            for (int next = in.read(); next >= 0; next = in.read()) {
                if (next > ' ') {
                    throw new ZipException("more follows its end");
                }
            }
        }
    }

    private final DamageGuard guard;
    private final Zip zip;
    private boolean hasStarted;
    private @Nullable ZipArchiveEntry upcoming;

    ZipEntries(InputStream packed) {
        this.guard = new DamageGuard("zip", packed);
        this.zip = new Zip(guard.source());
    }

    @Override
    public @Nullable Entry next() throws IOException {
        if (!hasStarted) {
            hasStarted = true;
            upcoming = guard.call(this::first);
        }
        ZipArchiveEntry entry = upcoming;
        if (entry == null) {
            return null;
        }
        upcoming = null;
        String name = entry.getName();
        if (entry.getGeneralPurposeBit().usesEncryption()) {
            throw unreadable(name, "is encrypted. Decrypt it first.");
        } else if (!zip.canReadEntryData(entry)) {
            throw unreadable(name, "has the compression method " + entry.getMethod() + ". Pack it again with deflate.");
        }
        boolean isData = !entry.isDirectory() && !NO_DATA.matcher(name).matches();
        return new Entry(name, isData, guard.watch(new Content(entry)));
    }

    private @Nullable ZipArchiveEntry first() throws IOException {
        ZipArchiveEntry entry = zip.getNextEntry();
        if (entry == null) {
            // An empty zip file is only its end record.
            if (zip.getBytesRead() < END_RECORD) {
                throw new EOFException();
            }
            zip.expectOnlyPadding();
        }
        return entry;
    }

    private static BodyFault unreadable(String name, String reason) {
        return new BodyFault(ErrorCode.INVALID_ROW, "the zip file's entry " + Excerpts.of(name) + " " + reason);
    }

    /** Ends only once it is checked. Its checksum may stand behind it, where the library reads it with the next header. */
    private final class Content extends BulkInputStream {
        private final ZipArchiveEntry entry;
        private final CRC32 checksum = new CRC32();
        private long size;
        private boolean hasEnded;

        Content(ZipArchiveEntry entry) {
            this.entry = entry;
        }

        @Override
        public int read(byte[] bytes, int from, int length) throws IOException {
            int count = hasEnded ? -1 : zip.read(bytes, from, length);
            if (count >= 0) {
                checksum.update(bytes, from, count);
                size += count;
            } else if (!hasEnded) {
                hasEnded = true;
                check();
            }
            return count;
        }

        private void check() throws IOException {
            // The library does not count the bytes of a stored entry whose length stands behind it.
            boolean isUncounted = entry.getMethod() == ZipEntry.STORED
                    && entry.getGeneralPurposeBit().usesDataDescriptor();
            long counted = zip.getBytesRead();
            upcoming = zip.getNextEntry();
            long end = isUncounted ? counted : entry.getDataOffset() + entry.getCompressedSize();
            if (checksum.getValue() != entry.getCrc()) {
                throw new ZipException("an entry does not have its checksum");
            } else if (entry.isDirectory() && size > 0) {
                throw new ZipException("a folder has content");
            } else if (upcoming == null) {
                if (zip.getBytesRead() - end < SHORTEST_DIRECTORY) {
                    throw new EOFException();
                }
                zip.expectOnlyPadding();
            }
        }
    }

    @Override
    public boolean hasNamedEntries() {
        return true;
    }

    @Override
    public void close() throws IOException {
        zip.close();
    }
}
