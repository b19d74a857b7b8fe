package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.StreamSupport;
import org.apache.iceberg.aws.AwsClientFactories;
import org.apache.iceberg.aws.AwsClientFactory;
import org.apache.iceberg.aws.AwsClientProperties;
import org.apache.iceberg.aws.S3FileIOAwsClientFactories;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.aws.s3.S3FileIOAwsClientFactory;
import org.apache.iceberg.aws.s3.S3FileIOProperties;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** S3 and the stores that speak its protocol. Iceberg's FileIO reads, lists and deletes, through our client. */
final class S3Store implements Store {
    private static final Set<String> WRONG_REGION = Set.of(
            "PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion");
    private static final Set<String> WRONG_TOKEN = Set.of("ExpiredToken", "InvalidToken", "TokenRefreshRequired");

    /** Small enough that the last part does not keep a commit waiting. */
    private static final int PART_BYTES = 8 << 20;

    private final S3FileIOProperties settings;
    private final S3Client client;
    private final S3FileIO io;

    S3Store(Supplier<Map<String, String>> current) {
        Map<String, String> properties = new HashMap<>(current.get());
        properties.putIfAbsent(S3FileIOProperties.MULTIPART_SIZE, Integer.toString(PART_BYTES));
        properties.putIfAbsent(S3FileIOProperties.S3_RETRY_NUM_RETRIES, Integer.toString(StoreProperties.ATTEMPTS - 1));
        properties.put("init-creation-stacktrace", "false");
        settings = new S3FileIOProperties(properties);
        client = hasUsersFactory(properties) ? fromUsersFactory(properties) : build(properties, current);
        io = new S3FileIO(
                () -> client, () -> AwsClientFactories.from(properties).s3Async());
        io.initialize(properties);
    }

    private static boolean hasUsersFactory(Map<String, String> properties) {
        return properties.containsKey(S3FileIOProperties.CLIENT_FACTORY)
                || !properties
                        .getOrDefault("client.factory", "io.cameliceberg.")
                        .startsWith("io.cameliceberg.");
    }

    private static S3Client fromUsersFactory(Map<String, String> properties) {
        Object factory = S3FileIOAwsClientFactories.initialize(properties);
        return factory instanceof S3FileIOAwsClientFactory forS3 ? forS3.s3() : ((AwsClientFactory) factory).s3();
    }

    private S3Client build(Map<String, String> properties, Supplier<Map<String, String>> current) {
        S3ClientBuilder builder = S3Client.builder()
                .httpClient(AwsHttpClient.shared(properties))
                .region(AwsOptionCredentials.region(
                        properties.getOrDefault(StoreProperties.AWS_REGION, properties.get("s3.region")),
                        properties.get(StoreProperties.AWS_PROFILE),
                        settings.endpoint()))
                .credentialsProvider(credentials(properties, current))
                .applyMutation(settings::applyEndpointConfigurations)
                .applyMutation(settings::applyServiceConfigurations)
                .applyMutation(each -> RemoteSigner.apply(each, settings, current))
                .applyMutation(settings::applyS3AccessGrantsConfigurations)
                .applyMutation(settings::applyUserAgentConfigurations)
                .applyMutation(settings::applyRetryConfigurations);
        // Many compatible stores know only the checksum that S3 began with.
        if (AwsOptionCredentials.isCompatibleStore(settings.endpoint())) {
            builder.requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                    .addPlugin(LegacyMd5Plugin.create());
        }
        return builder.build();
    }

    private AwsCredentialsProvider credentials(Map<String, String> properties, Supplier<Map<String, String>> current) {
        if (settings.isRemoteSigningEnabled()) {
            return AnonymousCredentialsProvider.create();
        }
        if (settings.accessKeyId() != null) {
            return () -> {
                Map<String, String> now = current.get();
                return AwsOptionCredentials.keys(
                        now.getOrDefault(S3FileIOProperties.ACCESS_KEY_ID, ""),
                        now.get(S3FileIOProperties.SECRET_ACCESS_KEY),
                        now.get(S3FileIOProperties.SESSION_TOKEN));
            };
        }
        String provider = properties.get(StoreProperties.AWS_PROVIDER);
        boolean ours = provider == null
                ? !properties.containsKey(AwsClientProperties.REFRESH_CREDENTIALS_ENDPOINT)
                : provider.equals(AwsOptionCredentials.class.getName());
        return ours
                ? AwsOptionCredentials.create(properties)
                : new AwsClientProperties(properties).credentialsProvider(null, null, null);
    }

    @Override
    public InputFile input(String location, long length) {
        return length > 0 ? io.newInputFile(location, length) : io.newInputFile(location);
    }

    @Override
    public Target target(String location) {
        return new S3Target(client, settings, location);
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
        return () -> StreamSupport.stream(io.listPrefix(prefix).spliterator(), false)
                .filter(file -> !file.location().endsWith("/"))
                .iterator();
    }

    @Override
    public @Nullable Diagnosis diagnose(Throwable cause) {
        if (cause instanceof ForbiddenException || cause instanceof NotAuthorizedException) {
            return new Diagnosis(ErrorCode.ACCESS_DENIED, "The catalog refused to sign the request. Check its grants.");
        }
        if (!(cause instanceof S3Exception answer) || answer.awsErrorDetails() == null) {
            return null;
        }
        AwsErrorDetails details = answer.awsErrorDetails();
        String code = Objects.requireNonNullElse(details.errorCode(), "");
        int status = answer.statusCode();
        // The answer to a HEAD request has no body, and so no code.
        boolean bare = code.isEmpty() || code.startsWith(Integer.toString(status));
        if (WRONG_REGION.contains(code) || status == 301) {
            String region = details.sdkHttpResponse()
                    .firstMatchingHeader("x-amz-bucket-region")
                    .orElse("the bucket's region");
            return new Diagnosis(ErrorCode.INVALID_OPTION, "Set awsRegion to " + region + ".");
        }
        if (code.equals("NoSuchBucket") || code.equals("InvalidBucketName")) {
            return new Diagnosis(
                    ErrorCode.INVALID_OPTION,
                    "Create the bucket, or check its name in warehouse or tableLocation, and s3Endpoint and"
                            + " s3PathStyle.");
        }
        if (status == 401 || status == 403 || WRONG_TOKEN.contains(code)) {
            return new Diagnosis(
                    ErrorCode.ACCESS_DENIED,
                    "Check awsAccessKeyId, awsSecretAccessKey and awsSessionToken, or the profile, role or catalog"
                            + " that gives the credentials, and their rights in the bucket.");
        }
        return status == 400 && (bare || code.equals("InvalidArgument") || code.startsWith("KMS."))
                ? new Diagnosis(ErrorCode.INVALID_OPTION, "Check awsRegion, s3Endpoint and catalogProperty.s3.*.")
                : null;
    }
}
