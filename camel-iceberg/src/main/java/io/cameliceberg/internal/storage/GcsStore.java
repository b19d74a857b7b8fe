package io.cameliceberg.internal.storage;

import com.google.api.client.googleapis.json.GoogleJsonResponseException;
import com.google.api.client.http.HttpResponseException;
import com.google.api.gax.retrying.RetrySettings;
import com.google.auth.Credentials;
import com.google.auth.Retryable;
import com.google.cloud.WriteChannel;
import com.google.cloud.http.HttpTransportOptions;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.BlobInfo;
import com.google.cloud.storage.Storage;
import com.google.cloud.storage.StorageException;
import com.google.cloud.storage.StorageOptions;
import com.google.cloud.storage.StorageRetryStrategy;
import io.cameliceberg.error.ErrorCode;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.StreamSupport;
import org.apache.iceberg.gcp.GCPProperties;
import org.apache.iceberg.gcp.gcs.GCSFileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** Google Cloud Storage. Iceberg's FileIO reads and lists, through our client. */
final class GcsStore implements Store {
    /** The least that Google recommends. The SDK holds one chunk in the heap. */
    private static final int CHUNK_BYTES = 8 << 20;

    private final GCPProperties settings;
    private final Storage client;
    private final Storage uploads;
    private final GCSFileIO io;

    GcsStore(Supplier<Map<String, String>> current) {
        Map<String, String> properties = current.get();
        settings = new GCPProperties(properties);
        StorageOptions.Builder options = StorageOptions.http()
                // No request for an object names a project, but without one the SDK would look for a metadata service.
                .setProjectId(settings.projectId().orElse("none"))
                // Each of our requests can be repeated: the same bytes go under the same name.
                .setStorageRetryStrategy(StorageRetryStrategy.getUniformStorageRetryStrategy())
                .setRetrySettings(RetrySettings.newBuilder()
                        .setMaxAttempts(StoreProperties.ATTEMPTS)
                        .setInitialRetryDelayDuration(Duration.ofMillis(400))
                        .setRetryDelayMultiplier(2)
                        .setMaxRetryDelayDuration(Duration.ofSeconds(5))
                        .build());
        settings.serviceHost().ifPresent(options::setHost);
        settings.clientLibToken().ifPresent(options::setClientLibToken);
        Credentials credentials = GcsSignIn.credentials(settings, current);
        if (credentials != null) {
            options.setCredentials(credentials);
        }
        int socketMillis = PropertyUtil.propertyAsInt(
                properties, StoreProperties.GCS_SOCKET_TIMEOUT, StoreProperties.SOCKET_TIMEOUT_SECONDS * 1000);
        HttpTransportOptions.Builder transport = HttpTransportOptions.newBuilder()
                .setConnectTimeout(StoreProperties.CONNECT_TIMEOUT_SECONDS * 1000)
                .setReadTimeout(socketMillis);
        client = options.setTransportOptions(transport.build()).build().getService();
        transport.setHttpTransportFactory(() -> GcsUploadTransport.shared(socketMillis));
        uploads = options.setTransportOptions(transport.build()).build().getService();
        io = new GCSFileIO(() -> client);
        io.initialize(properties);
    }

    @Override
    public InputFile input(String location, long length) {
        return io.newInputFile(location, length);
    }

    @Override
    public Target target(String location) {
        return new Resumable(BlobInfo.newBuilder(BlobId.fromGsUtilUri(location)).build());
    }

    /** One request each: a batch costs the same, and does not say which of its deletes were refused. */
    @Override
    public void delete(String location) {
        client.delete(
                BlobId.fromGsUtilUri(location),
                settings.userProject().stream()
                        .map(Storage.BlobSourceOption::userProject)
                        .toArray(Storage.BlobSourceOption[]::new));
    }

    @Override
    public Iterable<FileInfo> list(String prefix) {
        return () -> StreamSupport.stream(io.listPrefix(prefix).spliterator(), false)
                .filter(file -> !file.location().endsWith("/"))
                .iterator();
    }

    @Override
    public @Nullable Diagnosis diagnose(Throwable cause) {
        int status = cause instanceof StorageException answer
                ? answer.getCode()
                : cause instanceof HttpResponseException answer ? answer.getStatusCode() : 0;
        boolean noToken = cause instanceof Retryable signIn && !signIn.isRetryable() && isAnswer(cause.getCause());
        if (status == 401 || status == 403 || noToken) {
            return new Diagnosis(
                    ErrorCode.ACCESS_DENIED,
                    "Check gcsCredentialsFile or gcsCredentialsJson, or what else gives the credentials, and their"
                            + " rights in the bucket.");
        }
        if (status == 400 && cause instanceof GoogleJsonResponseException) {
            return new Diagnosis(
                    ErrorCode.INVALID_OPTION, "Check the bucket's name, gcsEndpoint and catalogProperty.gcs.*.");
        }
        // A missing object is no failure to the SDK.
        return status == 404
                ? new Diagnosis(
                        ErrorCode.INVALID_OPTION,
                        "Create the bucket, or check its name in warehouse or tableLocation, and gcsEndpoint.")
                : null;
    }

    private static boolean isAnswer(@Nullable Throwable cause) {
        return cause == null || (cause instanceof HttpResponseException answer && answer.getStatusCode() < 500);
    }

    /** A session that is never completed holds no object, costs nothing and expires. */
    private final class Resumable implements Target {
        private final BlobInfo blob;
        private volatile @Nullable WriteChannel session;

        Resumable(BlobInfo blob) {
            this.blob = blob;
        }

        @Override
        public int partBytes() {
            return settings.channelWriteChunkSize().orElse(CHUNK_BYTES);
        }

        @Override
        public int lanes() {
            return 1;
        }

        @Override
        public long heapBytes() {
            return partBytes();
        }

        @Override
        public void put(Part whole) throws IOException {
            byte[] bytes = new byte[whole.size()];
            whole.open().readNBytes(bytes, 0, bytes.length);
            create(bytes);
        }

        @Override
        public boolean putIfAbsent(byte[] whole) {
            try {
                create(whole, Storage.BlobTargetOption.doesNotExist());
                return true;
            } catch (StorageException answer) {
                if (answer.getCode() != HttpURLConnection.HTTP_PRECON_FAILED) {
                    throw answer;
                }
                return false;
            }
        }

        private void create(byte[] bytes, Storage.BlobTargetOption... conditions) {
            List<Storage.BlobTargetOption> options = new ArrayList<>(List.of(conditions));
            settings.encryptionKey()
                    .map(Storage.BlobTargetOption::encryptionKey)
                    .ifPresent(options::add);
            settings.userProject().map(Storage.BlobTargetOption::userProject).ifPresent(options::add);
            options.add(Storage.BlobTargetOption.disableGzipContent());
            uploads.create(blob, bytes, options.toArray(Storage.BlobTargetOption[]::new));
        }

        @Override
        public void begin() {
            List<Storage.BlobWriteOption> options = new ArrayList<>();
            settings.encryptionKey().map(Storage.BlobWriteOption::encryptionKey).ifPresent(options::add);
            settings.userProject().map(Storage.BlobWriteOption::userProject).ifPresent(options::add);
            WriteChannel opened = uploads.writer(blob, options.toArray(Storage.BlobWriteOption[]::new));
            opened.setChunkSize(partBytes());
            session = opened;
        }

        @Override
        public void send(int number, Part part) throws IOException {
            part.open().transferTo(Channels.newOutputStream(Objects.requireNonNull(session)));
        }

        @Override
        public void complete(int parts) throws IOException {
            Objects.requireNonNull(session).close();
            session = null;
        }

        @Override
        public void dropParts() {
            session = null;
        }
    }
}
