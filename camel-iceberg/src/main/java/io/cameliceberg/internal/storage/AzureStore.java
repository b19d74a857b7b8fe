package io.cameliceberg.internal.storage;

import com.azure.core.exception.ClientAuthenticationException;
import com.azure.core.util.BinaryData;
import com.azure.core.util.Context;
import com.azure.storage.blob.models.BlobErrorCode;
import com.azure.storage.blob.models.BlobItem;
import com.azure.storage.blob.models.BlobListDetails;
import com.azure.storage.blob.models.BlobRange;
import com.azure.storage.blob.models.BlobStorageException;
import com.azure.storage.blob.models.DownloadRetryOptions;
import com.azure.storage.blob.models.ListBlobsOptions;
import com.azure.storage.blob.specialized.BlockBlobClient;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.storage.AzureContainers.AzureLocation;
import io.cameliceberg.internal.storage.LibraryFailure.Diagnosis;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * ADLS Gen2, through the Blob API, which every storage account has.
 *
 * <p>It replaces Iceberg's {@code ADLSFileIO}, which lists through the Data Lake API. Azurite lacks that, so {@code
 * StoreContract.listsAndDeletesWithNoCatalog} fails on it. That class also lists files without their container, and
 * only logs a delete that is refused.
 */
final class AzureStore implements ObjectStore {
    private static final int BLOCK_BYTES = 8 << 20;
    private static final int PARALLEL_BLOCKS = 4;
    private static final long REQUEST_HEAP_BYTES = 256 << 10;
    private static final int MIN_READ_BYTES = 1 << 20;
    private static final int MAX_READ_BYTES = 4 << 20;

    private final AzureContainers containers;
    private final int blockBytes;

    AzureStore(Supplier<Map<String, String>> freshProperties) {
        this.containers = new AzureContainers(freshProperties);
        this.blockBytes = PropertyUtil.propertyAsInt(freshProperties.get(), "adls.write.block-size-bytes", BLOCK_BYTES);
    }

    /** Call it for each request, since the client has the credentials of this moment. */
    private BlockBlobClient blob(String location) {
        AzureLocation parsed = AzureLocation.of(location);
        return containers.get(parsed).getBlobClient(parsed.path()).getBlockBlobClient();
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return new BlobInputFile(location, length);
    }

    @Override
    public ObjectWriter newWriter(String location) {
        return new BlockWriter(location);
    }

    @Override
    public void delete(String location) {
        blob(location).deleteIfExists();
    }

    @Override
    public Iterable<FileInfo> list(String prefix) {
        AzureLocation folder = AzureLocation.of(prefix);
        ListBlobsOptions options = new ListBlobsOptions()
                .setPrefix(folder.path())
                .setDetails(new BlobListDetails().setRetrieveMetadata(true));
        return () -> StreamSupport.stream(
                        containers.get(folder).listBlobs(options, null).spliterator(), false)
                .filter(item -> !isFolder(item))
                .map(item -> new FileInfo(
                        prefix + item.getName().substring(folder.path().length()),
                        item.getProperties().getContentLength(),
                        item.getProperties().getLastModified().toInstant().toEpochMilli()))
                .iterator();
    }

    /** An account with a hierarchical namespace lists each folder as an empty blob. */
    private static boolean isFolder(BlobItem item) {
        return item.getMetadata() != null
                && item.getMetadata().keySet().stream().anyMatch("hdi_isfolder"::equalsIgnoreCase);
    }

    @Override
    public @Nullable Diagnosis diagnose(Throwable cause) {
        int status = cause instanceof BlobStorageException response ? response.getStatusCode() : 0;
        if (status == 401 || status == 403 || cause instanceof ClientAuthenticationException) {
            return new Diagnosis(
                    ErrorCode.ACCESS_DENIED,
                    "Check azureAccount and azureAccessKey, azureSasToken or azureConnectionString, or what else gives"
                            + " the credentials, and their rights in the container.");
        }
        return status == 404 || hasCode(cause, BlobErrorCode.INVALID_RESOURCE_NAME, BlobErrorCode.INVALID_URI)
                ? new Diagnosis(
                        ErrorCode.INVALID_OPTION,
                        "Create the container, or check its name in warehouse or tableLocation, and azureAccount and"
                                + " azureEndpoint.")
                : null;
    }

    private static boolean hasCode(Throwable failure, BlobErrorCode... codes) {
        return failure instanceof BlobStorageException response
                && Arrays.asList(codes).contains(response.getErrorCode());
    }

    private final class BlockWriter implements ObjectWriter {
        private final String location;

        /** Keeps two writers of one name from replacing each other's blocks. */
        private final UUID uploadId = UUID.randomUUID();

        BlockWriter(String location) {
            this.location = location;
        }

        /** Azure demands that all ids of a blob have the same length. */
        private String blockId(int number) {
            return Base64.getEncoder()
                    .encodeToString((uploadId + "-" + (1_000_000 + number)).getBytes(StandardCharsets.US_ASCII));
        }

        @Override
        public PartLimits limits() {
            return new PartLimits(blockBytes, PARALLEL_BLOCKS, PARALLEL_BLOCKS * REQUEST_HEAP_BYTES);
        }

        @Override
        public boolean put(Content content, boolean ifAbsent) {
            try {
                blob(location).upload(BinaryData.fromStream(content.open(), (long) content.size()), !ifAbsent);
                return true;
            } catch (BlobStorageException e) {
                if (ifAbsent && hasCode(e, BlobErrorCode.BLOB_ALREADY_EXISTS, BlobErrorCode.CONDITION_NOT_MET)) {
                    return false;
                }
                throw e;
            }
        }

        @Override
        public void sendPart(int number, Content content) {
            blob(location).stageBlock(blockId(number), BinaryData.fromStream(content.open(), (long) content.size()));
        }

        @Override
        public void complete(int parts) {
            blob(location)
                    .commitBlockList(
                            IntStream.rangeClosed(1, parts)
                                    .mapToObj(this::blockId)
                                    .toList(),
                            true);
        }

        /** Blocks cannot be deleted, but committing a list of blocks drops all those that it does not name. */
        @Override
        public void abort() {
            if (!blob(location).exists()) {
                blob(location).commitBlockList(List.of(), false);
                delete(location);
            }
        }
    }

    private final class BlobInputFile implements InputFile {
        private final String location;

        /** Negative until it is known. */
        private volatile long length;

        BlobInputFile(String location, long knownLength) {
            this.location = location;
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
                length = blob(location).getProperties().getBlobSize();
                return true;
            } catch (BlobStorageException e) {
                if (hasCode(e, BlobErrorCode.BLOB_NOT_FOUND)) {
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
            return new RangeStream(this);
        }
    }

    /** Downloads one range at a time. The SDK's own stream cannot seek, and would keep credentials that expire. */
    private final class RangeStream extends SeekableInputStream {
        private final InputFile file;
        private byte[] range = {};
        private long rangeStart;
        private long position;

        RangeStream(InputFile file) {
            this.file = file;
        }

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
            long left = file.getLength() - position;
            if (left <= 0) {
                return -1;
            }
            if (position < rangeStart || position >= rangeStart + range.length) {
                range = download((int) Math.min(left, Math.min(Math.max(wanted, MIN_READ_BYTES), MAX_READ_BYTES)));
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

        private byte[] download(int count) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream(count);
            DownloadRetryOptions retries = new DownloadRetryOptions().setMaxRetryRequests(StoreProperties.ATTEMPTS - 1);
            BlobRange wanted = new BlobRange(position, (long) count);
            try {
                blob(file.location())
                        .downloadStreamWithResponse(bytes, wanted, retries, null, false, null, Context.NONE);
            } catch (BlobStorageException e) {
                throw hasCode(e, BlobErrorCode.BLOB_NOT_FOUND)
                        ? new NotFoundException(e, "File does not exist: %s", file.location())
                        : e;
            }
            return bytes.toByteArray();
        }
    }
}
