package io.cameliceberg.internal.storage;

import com.google.api.client.googleapis.json.GoogleJsonResponseException;
import com.google.api.client.http.HttpResponseException;
import com.google.api.gax.retrying.RetrySettings;
import com.google.auth.Credentials;
import com.google.auth.Retryable;
import com.google.auth.oauth2.ExternalAccountCredentials;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.ImpersonatedCredentials;
import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.auth.oauth2.UserCredentials;
import com.google.cloud.NoCredentials;
import com.google.cloud.WriteChannel;
import com.google.cloud.http.HttpTransportOptions;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.BlobInfo;
import com.google.cloud.storage.Storage;
import com.google.cloud.storage.StorageException;
import com.google.cloud.storage.StorageOptions;
import com.google.cloud.storage.StorageRetryStrategy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.LibraryFailure.Diagnosis;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.channels.Channels;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.iceberg.gcp.GCPProperties;
import org.apache.iceberg.gcp.gcs.GCSFileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * Google Cloud Storage. Iceberg's {@code GCSFileIO} reads and lists. Its client is built here, because Iceberg's takes
 * no credential file ({@code GcsTest.signsInWithEachTypeOfCredentials}), no timeout and no token that changes.
 */
final class GcsStore implements ObjectStore {
    /** The least that Google recommends. The SDK holds one chunk in the heap. */
    private static final int CHUNK_BYTES = 8 << 20;

    private final GCPProperties settings;
    private final Storage client;
    private final Storage uploadClient;
    private final GCSFileIO io;

    GcsStore(Supplier<Map<String, String>> freshProperties) {
        Map<String, String> properties = freshProperties.get();
        settings = new GCPProperties(properties);
        StorageOptions.Builder options = StorageOptions.http()
                // No request for an object names a project, but without one the SDK would ask a metadata service.
                .setProjectId(settings.projectId().orElse("none"))
                // All our requests may be retried, because the same bytes go under the same name.
                .setStorageRetryStrategy(StorageRetryStrategy.getUniformStorageRetryStrategy())
                .setRetrySettings(RetrySettings.newBuilder()
                        .setMaxAttempts(StoreProperties.ATTEMPTS)
                        .setInitialRetryDelayDuration(Duration.ofMillis(400))
                        .setRetryDelayMultiplier(2)
                        .setMaxRetryDelayDuration(Duration.ofSeconds(5))
                        .build());
        settings.serviceHost().ifPresent(options::setHost);
        settings.clientLibToken().ifPresent(options::setClientLibToken);
        Credentials credentials = credentials(settings, freshProperties);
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
        uploadClient = options.setTransportOptions(transport.build()).build().getService();
        io = new GCSFileIO(() -> client);
        io.initialize(properties);
    }

    /** Null for the SDK's default chain. */
    private static @Nullable Credentials credentials(
            GCPProperties settings, Supplier<Map<String, String>> freshProperties) {
        if (settings.oauth2Token().isPresent()) {
            return new CurrentToken(freshProperties);
        }
        if (settings.noAuth()) {
            return NoCredentials.getInstance();
        }
        String json = settings.properties().get(StoreProperties.GCS_CREDENTIALS_JSON);
        GoogleCredentials given = json == null ? null : parseCredentials(json);
        if (settings.impersonateServiceAccount().isEmpty()) {
            return given;
        }
        try {
            return ImpersonatedCredentials.create(
                    given != null ? given : GoogleCredentials.getApplicationDefault(),
                    settings.impersonateServiceAccount().get(),
                    settings.impersonateDelegates(),
                    settings.impersonateScopes(),
                    settings.impersonateLifetimeSeconds());
        } catch (IOException e) {
            throw new IcebergException(
                    ErrorCode.ACCESS_DENIED, "Cannot find credentials to impersonate with. Set gcsCredentialsFile.", e);
        }
    }

    private static GoogleCredentials parseCredentials(String json) {
        try (InputStream bytes = new ByteArrayInputStream(json.getBytes(StandardCharsets.UTF_8))) {
            return switch (Objects.requireNonNull(GcsCredentialsType.of(json))) {
                case SERVICE_ACCOUNT -> ServiceAccountCredentials.fromStream(bytes);
                case AUTHORIZED_USER -> UserCredentials.fromStream(bytes);
                case IMPERSONATED_SERVICE_ACCOUNT -> ImpersonatedCredentials.fromStream(bytes);
                case EXTERNAL_ACCOUNT -> ExternalAccountCredentials.fromStream(bytes);
            };
        } catch (IOException | RuntimeException malformed) {
            // The cause is left out, because the SDK's message may quote the key.
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot read the Google credentials: a field is missing or malformed. Set gcsCredentialsFile or"
                            + " gcsCredentialsJson to the file as Google issued it.");
        }
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return io.newInputFile(location, length);
    }

    @Override
    public ObjectWriter newWriter(String location) {
        return new GcsWriter(BlobInfo.newBuilder(BlobId.fromGsUtilUri(location)).build());
    }

    /**
     * Iceberg's delete sends no {@code gcs.user-project} ({@code GcsTest.billsADeleteToTheUsersProject}), and its bulk
     * delete does not report the ones that fail.
     */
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
        return io.listPrefix(prefix);
    }

    @Override
    public @Nullable Diagnosis diagnose(Throwable cause) {
        int status = cause instanceof StorageException response
                ? response.getCode()
                : cause instanceof HttpResponseException response ? response.getStatusCode() : 0;
        if (status == 401 || status == 403 || isTokenRefusal(cause)) {
            return new Diagnosis(
                    ErrorCode.ACCESS_DENIED,
                    "Check gcsCredentialsFile or gcsCredentialsJson, or what else gives the credentials, and their"
                            + " rights in the bucket.");
        }
        if (status == 400 && cause instanceof GoogleJsonResponseException) {
            return new Diagnosis(
                    ErrorCode.INVALID_OPTION, "Check the bucket's name, gcsEndpoint and catalogProperty.gcs.*.");
        }
        // The SDK does not throw for a missing object, so a 404 is about the bucket.
        return status == 404
                ? new Diagnosis(
                        ErrorCode.INVALID_OPTION,
                        "Create the bucket, or check its name in warehouse or tableLocation, and gcsEndpoint.")
                : null;
    }

    /** Whether Google's token server has turned the credentials down, as opposed to being out of reach. */
    private static boolean isTokenRefusal(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure instanceof Retryable tokenFailure
                && !tokenFailure.isRetryable()
                && (cause == null
                        || (cause instanceof HttpResponseException response && response.getStatusCode() < 500));
    }

    /** Sends the parts of a large object in one resumable upload, and so one after the other. */
    private final class GcsWriter implements ObjectWriter {
        private final BlobInfo blob;
        private final int chunkBytes = settings.channelWriteChunkSize().orElse(CHUNK_BYTES);
        private volatile @Nullable WriteChannel channel;

        GcsWriter(BlobInfo blob) {
            this.blob = blob;
        }

        @Override
        public PartLimits limits() {
            return new PartLimits(chunkBytes, 1, chunkBytes);
        }

        @Override
        public boolean put(Content content, boolean ifAbsent) throws IOException {
            byte[] bytes = new byte[content.size()];
            content.open().readNBytes(bytes, 0, bytes.length);
            List<Storage.BlobTargetOption> options =
                    new ArrayList<>(List.of(Storage.BlobTargetOption.disableGzipContent()));
            settings.encryptionKey()
                    .map(Storage.BlobTargetOption::encryptionKey)
                    .ifPresent(options::add);
            settings.userProject().map(Storage.BlobTargetOption::userProject).ifPresent(options::add);
            if (ifAbsent) {
                options.add(Storage.BlobTargetOption.doesNotExist());
            }
            try {
                uploadClient.create(blob, bytes, options.toArray(Storage.BlobTargetOption[]::new));
                return true;
            } catch (StorageException e) {
                if (ifAbsent && e.getCode() == HttpURLConnection.HTTP_PRECON_FAILED) {
                    return false;
                }
                throw e;
            }
        }

        @Override
        public void begin() {
            List<Storage.BlobWriteOption> options = new ArrayList<>();
            settings.encryptionKey().map(Storage.BlobWriteOption::encryptionKey).ifPresent(options::add);
            settings.userProject().map(Storage.BlobWriteOption::userProject).ifPresent(options::add);
            WriteChannel opened = uploadClient.writer(blob, options.toArray(Storage.BlobWriteOption[]::new));
            opened.setChunkSize(chunkBytes);
            channel = opened;
        }

        @Override
        public void sendPart(int number, Content content) throws IOException {
            content.open().transferTo(Channels.newOutputStream(Objects.requireNonNull(channel)));
        }

        @Override
        public void complete(int parts) throws IOException {
            Objects.requireNonNull(channel).close();
            channel = null;
        }

        /** Needs no request: an upload that is never completed holds no object, costs nothing and expires. */
        @Override
        public void abort() {
            channel = null;
        }
    }

    /** Sends the access token that the properties hold at the time of each request. */
    private static final class CurrentToken extends Credentials {
        private static final long serialVersionUID = 1L;

        private final transient Supplier<Map<String, String>> freshProperties;

        CurrentToken(Supplier<Map<String, String>> freshProperties) {
            this.freshProperties = freshProperties;
        }

        @Override
        public Map<String, List<String>> getRequestMetadata(@Nullable URI uri) {
            return Map.of(
                    "Authorization", List.of("Bearer " + freshProperties.get().get(GCPProperties.GCS_OAUTH2_TOKEN)));
        }

        @Override
        public String getAuthenticationType() {
            return "OAuth2";
        }

        @Override
        public boolean hasRequestMetadata() {
            return true;
        }

        @Override
        public boolean hasRequestMetadataOnly() {
            return true;
        }

        @Override
        public void refresh() {}
    }
}
