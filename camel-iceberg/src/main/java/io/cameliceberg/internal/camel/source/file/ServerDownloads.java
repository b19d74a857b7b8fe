package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.stream.SpooledStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import org.apache.camel.Exchange;
import org.apache.camel.component.file.GenericFile;
import org.apache.camel.component.file.GenericFileConsumer;
import org.apache.camel.component.file.GenericFileDefaultBinding;
import org.apache.camel.component.file.GenericFileEndpoint;
import org.apache.camel.component.file.GenericFileOperationFailedException;
import org.apache.camel.component.file.GenericFileOperations;
import org.jspecify.annotations.Nullable;

/**
 * Downloads a large file from an SFTP or FTP server to disk, where the consumer would read it into a {@code byte[]}. The
 * download ends before the route starts, as Camel's does. So the connection is free during the exchange, and a download
 * that breaks off is no failure of the route.
 */
final class ServerDownloads<T> {
    /** Where Camel keeps a download that is still open. */
    static final String STREAM_HEADER = "CamelRemoteFileInputStream";

    private static final String STREAM_DOWNLOAD = "streamDownload";
    private static final String STEPWISE = "stepwise";

    private final GenericFileConsumer<T> consumer;
    private final GenericFileEndpoint<T> endpoint;
    private final FileRoute route;
    private final boolean downloadsIntoHeap;

    ServerDownloads(GenericFileConsumer<T> consumer, GenericFileEndpoint<T> endpoint, FileRoute route) {
        this.consumer = consumer;
        this.endpoint = endpoint;
        this.route = route;
        this.downloadsIntoHeap = consumer.isRetrieveFile()
                && Boolean.FALSE.equals(CamelReflection.option(endpoint, STREAM_DOWNLOAD))
                && endpoint.getLocalWorkDirectory() == null;
    }

    /** Called on the consumer's thread, just before the consumer would download the file. */
    void downloadIfLarge(GenericFileOperations<T> operations, Exchange exchange, GenericFile<T> file, long size) {
        if (!downloadsIntoHeap) {
            return;
        }
        boolean spools = route.spools(size) && canSpool();
        // A consumer that has downloaded nothing gives its message the content that the file has by then.
        consumer.setRetrieveFile(!spools);
        if (spools) {
            download(operations, exchange, file, size);
        }
    }

    /** Refuses a file that the heap cannot hold. Call it before the file is locked or moved. */
    void checkSize(String path, long size) {
        if (downloadsIntoHeap && !canSpool()) {
            FileRoute.checkFitsHeap(path, size, "Set streamDownload=true or localWorkDirectory on its endpoint.");
        }
    }

    private boolean canSpool() {
        return PolledFolder.isFtpOrSftp(endpoint) && !CamelReflection.isInUri(endpoint, STREAM_DOWNLOAD);
    }

    private void download(GenericFileOperations<T> operations, Exchange exchange, GenericFile<T> file, long size) {
        // Camel's FTP client streams only with stepwise off.
        boolean suspendsStepwise = endpoint.getScheme().startsWith("ftp")
                && Boolean.TRUE.equals(CamelReflection.option(endpoint, STEPWISE));
        file.setBinding(new SpoolingBinding<>(route.spillDirectory()));
        CamelReflection.setOption(endpoint, STREAM_DOWNLOAD, true);
        if (suspendsStepwise) {
            CamelReflection.setOption(endpoint, STEPWISE, false);
        }
        try {
            if (!operations.retrieveFile(file.getAbsoluteFilePath(), exchange, size)) {
                throw new GenericFileOperationFailedException("Cannot retrieve file: " + file);
            }
            // An FTP server tells only now whether it has sent all of the file.
            operations.releaseRetrievedFileResources(exchange);
            ((SpooledStream) file.getBody()).heldBy(exchange);
        } finally {
            exchange.getIn().removeHeader(STREAM_HEADER);
            CamelReflection.setOption(endpoint, STREAM_DOWNLOAD, false);
            if (suspendsStepwise) {
                CamelReflection.setOption(endpoint, STEPWISE, true);
            }
        }
    }

    /**
     * Reads the download as soon as Camel gives it to the file. Camel holds the connection's lock until then, which keeps
     * another thread from moving an earlier file in the middle of it.
     */
    private static final class SpoolingBinding<T> extends GenericFileDefaultBinding<T> {
        private final Path folder;

        SpoolingBinding(Path folder) {
            this.folder = folder;
        }

        @Override
        public void setBody(GenericFile<T> file, @Nullable Object body) {
            if (!(body instanceof InputStream download) || body instanceof SpooledStream) {
                super.setBody(file, body);
                return;
            }
            try (download) {
                super.setBody(file, SpooledStream.of(download, folder));
            } catch (IOException failure) {
                throw new GenericFileOperationFailedException(
                        "Cannot retrieve file: " + file + ". " + failure.getMessage(), failure);
            }
        }
    }
}
