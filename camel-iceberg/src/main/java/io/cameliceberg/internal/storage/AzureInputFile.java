package io.cameliceberg.internal.storage;

import com.azure.core.util.Context;
import com.azure.storage.blob.BlobClient;
import com.azure.storage.blob.models.BlobErrorCode;
import com.azure.storage.blob.models.BlobRange;
import com.azure.storage.blob.models.BlobStorageException;
import com.azure.storage.blob.models.DownloadRetryOptions;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.util.function.Supplier;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;

/** A blob that is read range by range, each with the credentials of the moment. */
final class AzureInputFile implements InputFile {
    private static final int LEAST_RANGE_BYTES = 1 << 20;
    private static final int MOST_RANGE_BYTES = 4 << 20;

    private final String location;
    private final Supplier<BlobClient> blob;
    private volatile long length;

    AzureInputFile(String location, Supplier<BlobClient> blob, long knownLength) {
        this.location = location;
        this.blob = blob;
        this.length = knownLength > 0 ? knownLength : -1;
    }

    @Override
    public long getLength() {
        if (length < 0 && !exists()) {
            throw new NotFoundException("File does not exist: %s", location);
        }
        return length;
    }

    @Override
    public boolean exists() {
        try {
            length = blob.get().getProperties().getBlobSize();
            return true;
        } catch (BlobStorageException e) {
            if (BlobErrorCode.BLOB_NOT_FOUND.equals(e.getErrorCode())) {
                return false;
            }
            throw e;
        }
    }

    @Override
    public String location() {
        return location;
    }

    @Override
    public SeekableInputStream newStream() {
        return new Ranges();
    }

    private byte[] fetch(long from, int count) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(count);
        try {
            blob.get()
                    .downloadStreamWithResponse(
                            bytes,
                            new BlobRange(from, (long) count),
                            new DownloadRetryOptions().setMaxRetryRequests(StoreProperties.ATTEMPTS - 1),
                            null,
                            false,
                            null,
                            Context.NONE);
        } catch (BlobStorageException e) {
            if (BlobErrorCode.BLOB_NOT_FOUND.equals(e.getErrorCode())) {
                throw new NotFoundException(e, "File does not exist: %s", location);
            }
            throw e;
        }
        return bytes.toByteArray();
    }

    private final class Ranges extends SeekableInputStream {
        private byte[] range = {};
        private long rangeStart;
        private long position;

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void seek(long to) {
            position = to;
        }

        @Override
        public int read() throws EOFException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] bytes, int from, int wanted) throws EOFException {
            long left = getLength() - position;
            if (left <= 0) {
                return -1;
            }
            if (position < rangeStart || position >= rangeStart + range.length) {
                int size = Math.min(Math.max(wanted, LEAST_RANGE_BYTES), MOST_RANGE_BYTES);
                range = fetch(position, (int) Math.min(left, size));
                rangeStart = position;
                if (range.length == 0) {
                    throw new EOFException("The blob ends at " + position);
                }
            }
            int start = (int) (position - rangeStart);
            int count = Math.min(wanted, range.length - start);
            System.arraycopy(range, start, bytes, from, count);
            position += count;
            return count;
        }
    }
}
