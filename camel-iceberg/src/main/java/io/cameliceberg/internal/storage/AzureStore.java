package io.cameliceberg.internal.storage;

import com.azure.core.exception.ClientAuthenticationException;
import com.azure.core.util.BinaryData;
import com.azure.storage.blob.BlobClient;
import com.azure.storage.blob.models.BlobErrorCode;
import com.azure.storage.blob.models.BlobItem;
import com.azure.storage.blob.models.BlobListDetails;
import com.azure.storage.blob.models.BlobStorageException;
import com.azure.storage.blob.models.ListBlobsOptions;
import com.azure.storage.blob.specialized.BlockBlobClient;
import io.cameliceberg.error.ErrorCode;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * ADLS Gen2, through the Blob API, which every storage account has, with a hierarchical namespace or without. Iceberg's
 * FileIO would hold whole files in the heap, list them without their locations and hide a refused delete.
 */
final class AzureStore implements Store {
    private static final int BLOCK_BYTES = 8 << 20;

    private final AzureContainers containers;
    private final int blockBytes;

    AzureStore(Supplier<Map<String, String>> current) {
        this.containers = new AzureContainers(current);
        this.blockBytes = PropertyUtil.propertyAsInt(current.get(), "adls.write.block-size-bytes", BLOCK_BYTES);
    }

    private BlobClient blob(String location) {
        AzureLocation parsed = AzureLocation.of(location);
        return containers.get(parsed).getBlobClient(parsed.path());
    }

    @Override
    public InputFile input(String location, long length) {
        return new AzureInputFile(location, () -> blob(location), length);
    }

    @Override
    public Target target(String location) {
        return new Blocks(location);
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

    /** A hierarchical namespace lists each folder as an empty blob. */
    private static boolean isFolder(BlobItem item) {
        return item.getMetadata() != null
                && item.getMetadata().keySet().stream().anyMatch("hdi_isfolder"::equalsIgnoreCase);
    }

    @Override
    public @Nullable Diagnosis diagnose(Throwable cause) {
        int status = cause instanceof BlobStorageException answer ? answer.getStatusCode() : 0;
        if (status == 401 || status == 403 || cause instanceof ClientAuthenticationException) {
            return new Diagnosis(
                    ErrorCode.ACCESS_DENIED,
                    "Check azureAccount and azureAccessKey, azureSasToken or azureConnectionString, or what else gives"
                            + " the credentials, and their rights in the container.");
        }
        boolean misnamed = cause instanceof BlobStorageException answer
                && List.of(BlobErrorCode.INVALID_RESOURCE_NAME, BlobErrorCode.INVALID_URI).stream()
                        .anyMatch(code -> code.equals(answer.getErrorCode()));
        return status == 404 || misnamed
                ? new Diagnosis(
                        ErrorCode.INVALID_OPTION,
                        "Create the container, or check its name in warehouse or tableLocation, and azureAccount and"
                                + " azureEndpoint.")
                : null;
    }

    private final class Blocks implements Target {
        private final String location;
        /** Two writers of one name must not replace each other's blocks. */
        private final UUID session = UUID.randomUUID();

        Blocks(String location) {
            this.location = location;
        }

        private BlockBlobClient client() {
            return blob(location).getBlockBlobClient();
        }

        /** All of one length, as the service demands. */
        private String id(int number) {
            return Base64.getEncoder()
                    .encodeToString((session + "-" + (1_000_000 + number)).getBytes(StandardCharsets.US_ASCII));
        }

        @Override
        public int partBytes() {
            return blockBytes;
        }

        @Override
        public int lanes() {
            return 4;
        }

        @Override
        public long heapBytes() {
            return lanes() * (256L << 10);
        }

        @Override
        public void put(Part whole) {
            client().upload(BinaryData.fromStream(whole.open(), (long) whole.size()), true);
        }

        @Override
        public boolean putIfAbsent(byte[] whole) {
            try {
                client().upload(BinaryData.fromBytes(whole), false);
                return true;
            } catch (BlobStorageException answer) {
                if (!BlobErrorCode.BLOB_ALREADY_EXISTS.equals(answer.getErrorCode())
                        && !BlobErrorCode.CONDITION_NOT_MET.equals(answer.getErrorCode())) {
                    throw answer;
                }
                return false;
            }
        }

        @Override
        public void begin() {}

        @Override
        public void send(int number, Part part) {
            client().stageBlock(id(number), BinaryData.fromStream(part.open(), (long) part.size()));
        }

        @Override
        public void complete(int parts) {
            client().commitBlockList(
                            IntStream.rangeClosed(1, parts).mapToObj(this::id).toList(), true);
        }

        /** Blocks cannot be deleted, but a commit drops those that it does not name. */
        @Override
        public void dropParts() {
            if (!client().exists()) {
                client().commitBlockList(List.of(), false);
                client().deleteIfExists();
            }
        }
    }
}
