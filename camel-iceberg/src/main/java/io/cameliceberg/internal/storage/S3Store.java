package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.LibraryFailure.Diagnosis;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import org.apache.iceberg.aws.AwsClientFactories;
import org.apache.iceberg.aws.AwsClientProperties;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.aws.s3.S3FileIOProperties;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.rest.RESTClient;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.NoSuchUploadException;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.ServerSideEncryption;
import software.amazon.awssdk.services.s3.model.Tagging;
import software.amazon.awssdk.utils.Md5Utils;

/**
 * S3, and the stores that speak its protocol. Iceberg's {@code S3FileIO} reads, lists and deletes. Its client is built
 * here, with Iceberg's settings, because Iceberg's client factories cannot take {@link AwsHttpClient}, {@link
 * RemoteSigner} or credentials that change.
 */
final class S3Store implements ObjectStore {
    private static final Set<String> WRONG_REGION = Set.of(
            "PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion");
    private static final Set<String> WRONG_TOKEN = Set.of("ExpiredToken", "InvalidToken", "TokenRefreshRequired");

    /** Small enough that the last part does not keep a commit waiting. */
    private static final int PART_BYTES = 8 << 20;

    private static final int PARALLEL_PARTS = 4;

    /** The SDK signs a body in chunks, which it holds in the heap. */
    private static final long REQUEST_HEAP_BYTES = 256 << 10;

    private final S3FileIOProperties settings;
    private final S3FileIO io;

    S3Store(Supplier<Map<String, String>> freshProperties, @Nullable Supplier<RESTClient> restCatalog) {
        Map<String, String> properties = new HashMap<>(freshProperties.get());
        properties.putIfAbsent(S3FileIOProperties.MULTIPART_SIZE, Integer.toString(PART_BYTES));
        properties.putIfAbsent(S3FileIOProperties.S3_RETRY_NUM_RETRIES, Integer.toString(StoreProperties.ATTEMPTS - 1));
        // Nobody closes this FileIO, and it is not to warn of that when it is collected.
        properties.put("init-creation-stacktrace", "false");
        settings = new S3FileIOProperties(properties);
        if (properties.containsKey(S3FileIOProperties.CLIENT_FACTORY) || properties.containsKey("client.factory")) {
            io = new S3FileIO();
        } else {
            S3Client client = buildClient(properties, freshProperties, restCatalog);
            io = new S3FileIO(
                    () -> client, () -> AwsClientFactories.from(properties).s3Async());
        }
        io.initialize(properties);
        io.client();
    }

    private S3Client buildClient(
            Map<String, String> properties,
            Supplier<Map<String, String>> freshProperties,
            @Nullable Supplier<RESTClient> restCatalog) {
        String region = properties.getOrDefault(StoreProperties.AWS_REGION, properties.get("s3.region"));
        S3ClientBuilder builder = S3Client.builder()
                .httpClient(AwsHttpClient.shared(properties))
                .region(AwsOptionCredentials.region(region, properties, settings.endpoint()))
                .credentialsProvider(credentials(properties, freshProperties))
                .applyMutation(settings::applyEndpointConfigurations)
                .applyMutation(settings::applyServiceConfigurations)
                .applyMutation(settings::applyS3AccessGrantsConfigurations)
                .applyMutation(settings::applyUserAgentConfigurations)
                .applyMutation(settings::applyRetryConfigurations);
        if (restCatalog != null && settings.isRemoteSigningEnabled()) {
            new RemoteSigner(restCatalog, freshProperties).installIn(builder);
        } else {
            settings.applySignerConfiguration(builder);
        }
        // Many compatible stores know no checksum but MD5.
        if (AwsOptionCredentials.isOutsideAws(settings.endpoint())) {
            builder.requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                    .addPlugin(LegacyMd5Plugin.create());
        }
        return builder.build();
    }

    private AwsCredentialsProvider credentials(
            Map<String, String> properties, Supplier<Map<String, String>> freshProperties) {
        if (settings.isRemoteSigningEnabled()) {
            return AnonymousCredentialsProvider.create();
        }
        if (settings.accessKeyId() != null) {
            return () -> {
                Map<String, String> fresh = freshProperties.get();
                return AwsOptionCredentials.keys(
                        fresh.getOrDefault(S3FileIOProperties.ACCESS_KEY_ID, ""),
                        fresh.get(S3FileIOProperties.SECRET_ACCESS_KEY),
                        fresh.get(S3FileIOProperties.SESSION_TOKEN));
            };
        }
        // Iceberg picks the provider that is named, and otherwise its own, which fetches keys from that endpoint.
        return properties.containsKey(AwsClientProperties.REFRESH_CREDENTIALS_ENDPOINT)
                ? new AwsClientProperties(properties).credentialsProvider(null, null, null)
                : AwsOptionCredentials.orUsersProvider(properties);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return io.newInputFile(location, length);
    }

    @Override
    public ObjectWriter newWriter(String location) {
        return new S3Writer(location);
    }

    @Override
    public void delete(String location) {
        io.deleteFile(location);
    }

    @Override
    public void deleteAll(List<String> locations) {
        io.deleteFiles(locations);
    }

    @Override
    public Iterable<FileInfo> list(String prefix) {
        return io.listPrefix(prefix);
    }

    @Override
    public @Nullable Diagnosis diagnose(Throwable cause) {
        if (cause instanceof ForbiddenException || cause instanceof NotAuthorizedException) {
            return new Diagnosis(ErrorCode.ACCESS_DENIED, "The catalog refused to sign the request. Check its grants.");
        }
        if (!(cause instanceof S3Exception response) || response.awsErrorDetails() == null) {
            return null;
        }
        String code = Objects.requireNonNullElse(response.awsErrorDetails().errorCode(), "");
        int status = response.statusCode();
        if (WRONG_REGION.contains(code) || status == 301) {
            String region = response.awsErrorDetails()
                    .sdkHttpResponse()
                    .firstMatchingHeader("x-amz-bucket-region")
                    .orElse("the bucket's region");
            return new Diagnosis(ErrorCode.INVALID_OPTION, "Set awsRegion to " + region + ".");
        }
        if (code.equals("NoSuchBucket") || code.equals("InvalidBucketName")) {
            return new Diagnosis(
                    ErrorCode.INVALID_OPTION,
                    "Create the bucket, or check its name in warehouse or tableLocation, and s3Endpoint and s3PathStyle.");
        }
        if (status == 401 || status == 403 || WRONG_TOKEN.contains(code)) {
            return new Diagnosis(
                    ErrorCode.ACCESS_DENIED,
                    "Check awsAccessKeyId, awsSecretAccessKey and awsSessionToken, or the profile, role or catalog"
                            + " that gives the credentials, and their rights in the bucket.");
        }
        // The response to a HEAD request has no body, and so no error code.
        boolean noCode = code.isEmpty() || code.startsWith(Integer.toString(status));
        return status == 400 && (noCode || code.equals("InvalidArgument") || code.startsWith("KMS."))
                ? new Diagnosis(ErrorCode.INVALID_OPTION, "Check awsRegion, s3Endpoint and catalogProperty.s3.*.")
                : null;
    }

    /** Gives the object the encryption, tags, ACL and storage class that Iceberg's properties ask for. */
    private final class S3Writer implements ObjectWriter {
        private final S3Client client = io.client();
        private final Map<Integer, CompletedPart> parts = new ConcurrentSkipListMap<>();

        /** The object's name and settings, from which the multipart requests copy theirs. */
        private final PutObjectRequest object;

        private volatile @Nullable String uploadId;

        S3Writer(String location) {
            // Iceberg's readers end a key at a question mark or a hash.
            String[] path = location.replaceFirst("^\\w+://", "")
                    .replaceFirst("[?#].*", "")
                    .split("/", 2);
            PutObjectRequest.Builder request = PutObjectRequest.builder()
                    .bucket(settings.bucketToAccessPointMapping().getOrDefault(path[0], path[0]))
                    .key(path.length > 1 ? path[1] : "")
                    .acl(settings.acl())
                    .storageClass(settings.writeStorageClass());
            if (!settings.writeTags().isEmpty()) {
                request.tagging(Tagging.builder().tagSet(settings.writeTags()).build());
            }
            switch (settings.sseType().toLowerCase(Locale.ROOT)) {
                case S3FileIOProperties.SSE_TYPE_NONE -> {}
                case S3FileIOProperties.SSE_TYPE_S3 -> request.serverSideEncryption(ServerSideEncryption.AES256);
                case S3FileIOProperties.SSE_TYPE_KMS ->
                    request.serverSideEncryption(ServerSideEncryption.AWS_KMS).ssekmsKeyId(settings.sseKey());
                case S3FileIOProperties.DSSE_TYPE_KMS ->
                    request.serverSideEncryption(ServerSideEncryption.AWS_KMS_DSSE)
                            .ssekmsKeyId(settings.sseKey());
                case S3FileIOProperties.SSE_TYPE_CUSTOM ->
                    request.sseCustomerAlgorithm(ServerSideEncryption.AES256.toString())
                            .sseCustomerKey(settings.sseKey())
                            .sseCustomerKeyMD5(settings.sseMd5());
                default ->
                    throw new IcebergException(
                            ErrorCode.INVALID_OPTION,
                            "catalogProperty.s3.sse.type must be one of none, s3, kms, dsse-kms, custom.");
            }
            this.object = request.build();
        }

        @Override
        public PartLimits limits() {
            return new PartLimits(settings.multiPartSize(), PARALLEL_PARTS, PARALLEL_PARTS * REQUEST_HEAP_BYTES);
        }

        @Override
        public boolean put(Content content, boolean ifAbsent) throws IOException {
            try {
                client.putObject(
                        object.toBuilder()
                                .contentMD5(md5(content))
                                .ifNoneMatch(ifAbsent ? "*" : null)
                                .build(),
                        body(content));
                return true;
            } catch (S3Exception e) {
                int status = e.statusCode();
                // A conflict means that a rival's write to the same name is still under way.
                if (ifAbsent
                        && (status == HttpURLConnection.HTTP_PRECON_FAILED
                                || status == HttpURLConnection.HTTP_CONFLICT)) {
                    return false;
                }
                throw ifAbsent && status == HttpURLConnection.HTTP_NOT_IMPLEMENTED
                        ? StoreOutputFile.noConditionalWrite("s3://" + object.bucket())
                        : e;
            }
        }

        @Override
        public void begin() {
            uploadId = client.createMultipartUpload(request -> request.bucket(object.bucket())
                            .key(object.key())
                            .acl(object.aclAsString())
                            .storageClass(object.storageClassAsString())
                            .tagging(object.tagging())
                            .serverSideEncryption(object.serverSideEncryptionAsString())
                            .ssekmsKeyId(object.ssekmsKeyId())
                            .sseCustomerAlgorithm(object.sseCustomerAlgorithm())
                            .sseCustomerKey(object.sseCustomerKey())
                            .sseCustomerKeyMD5(object.sseCustomerKeyMD5()))
                    .uploadId();
        }

        @Override
        public void sendPart(int number, Content content) throws IOException {
            String md5 = md5(content);
            String eTag = client.uploadPart(
                            request -> request.bucket(object.bucket())
                                    .key(object.key())
                                    .uploadId(uploadId)
                                    .partNumber(number)
                                    .contentMD5(md5)
                                    .sseCustomerAlgorithm(object.sseCustomerAlgorithm())
                                    .sseCustomerKey(object.sseCustomerKey())
                                    .sseCustomerKeyMD5(object.sseCustomerKeyMD5()),
                            body(content))
                    .eTag();
            parts.put(
                    number,
                    CompletedPart.builder().partNumber(number).eTag(eTag).build());
        }

        @Override
        public void complete(int count) {
            client.completeMultipartUpload(request -> request.bucket(object.bucket())
                    .key(object.key())
                    .uploadId(uploadId)
                    .multipartUpload(upload -> upload.parts(parts.values())));
        }

        @Override
        public void abort() {
            try {
                if (uploadId != null) {
                    client.abortMultipartUpload(request ->
                            request.bucket(object.bucket()).key(object.key()).uploadId(uploadId));
                }
            } catch (NoSuchUploadException alreadyEnded) {
                uploadId = null;
            }
        }

        private @Nullable String md5(Content content) throws IOException {
            return settings.isChecksumEnabled() ? Md5Utils.md5AsBase64(content.open()) : null;
        }

        private static RequestBody body(Content content) {
            return RequestBody.fromContentProvider(content::open, content.size(), "application/octet-stream");
        }
    }
}
