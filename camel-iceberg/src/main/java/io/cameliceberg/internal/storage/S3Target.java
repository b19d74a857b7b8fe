package io.cameliceberg.internal.storage;

import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_NOT_IMPLEMENTED;
import static java.net.HttpURLConnection.HTTP_PRECON_FAILED;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.iceberg.aws.s3.S3FileIOProperties;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.NoSuchUploadException;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.ServerSideEncryption;
import software.amazon.awssdk.services.s3.model.Tagging;
import software.amazon.awssdk.utils.Md5Utils;

/** An S3 object to be, with the encryption, tags, ACL and storage class of Iceberg's properties. */
final class S3Target implements Store.Target {
    private final S3Client client;
    private final S3FileIOProperties settings;
    /** What every request repeats of the object. */
    private final PutObjectRequest object;

    private final Map<Integer, CompletedPart> parts = new ConcurrentSkipListMap<>();
    private volatile @Nullable String uploadId;

    S3Target(S3Client client, S3FileIOProperties settings, String location) {
        this.client = client;
        this.settings = settings;
        // Readers of Iceberg tables end a key at either sign.
        String[] path =
                location.replaceFirst("^\\w+://", "").replaceFirst("[?#].*", "").split("/", 2);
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
                request.serverSideEncryption(ServerSideEncryption.AWS_KMS_DSSE).ssekmsKeyId(settings.sseKey());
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
    public int partBytes() {
        return settings.multiPartSize();
    }

    @Override
    public int lanes() {
        return 4;
    }

    /** The SDK signs a body in chunks. */
    @Override
    public long heapBytes() {
        return lanes() * (256L << 10);
    }

    @Override
    public void put(Part whole) throws IOException {
        client.putObject(object.toBuilder().contentMD5(md5(whole)).build(), body(whole));
    }

    @Override
    public boolean putIfAbsent(byte[] whole) {
        String md5 = settings.isChecksumEnabled() ? Md5Utils.md5AsBase64(whole) : null;
        try {
            client.putObject(object.toBuilder().contentMD5(md5).ifNoneMatch("*").build(), RequestBody.fromBytes(whole));
            return true;
        } catch (S3Exception answer) {
            return switch (answer.statusCode()) {
                // The conflict is with a rival's write that is still under way.
                case HTTP_PRECON_FAILED, HTTP_CONFLICT -> false;
                case HTTP_NOT_IMPLEMENTED -> throw StoreOutputFile.noConditionalWrite("s3://" + object.bucket());
                default -> throw answer;
            };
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
    public void send(int number, Part part) throws IOException {
        String md5 = md5(part);
        String tag = client.uploadPart(
                        request -> request.bucket(object.bucket())
                                .key(object.key())
                                .uploadId(uploadId)
                                .partNumber(number)
                                .contentMD5(md5)
                                .sseCustomerAlgorithm(object.sseCustomerAlgorithm())
                                .sseCustomerKey(object.sseCustomerKey())
                                .sseCustomerKeyMD5(object.sseCustomerKeyMD5()),
                        body(part))
                .eTag();
        parts.put(number, CompletedPart.builder().partNumber(number).eTag(tag).build());
    }

    @Override
    public void complete(int count) {
        client.completeMultipartUpload(request -> request.bucket(object.bucket())
                .key(object.key())
                .uploadId(uploadId)
                .multipartUpload(upload -> upload.parts(parts.values())));
    }

    @Override
    public void dropParts() {
        try {
            if (uploadId != null) {
                client.abortMultipartUpload(request ->
                        request.bucket(object.bucket()).key(object.key()).uploadId(uploadId));
            }
        } catch (NoSuchUploadException alreadyOver) {
            uploadId = null;
        }
    }

    private @Nullable String md5(Part part) throws IOException {
        return settings.isChecksumEnabled() ? Md5Utils.md5AsBase64(part.open()) : null;
    }

    private static RequestBody body(Part part) {
        return RequestBody.fromContentProvider(part::open, part.size(), "application/octet-stream");
    }
}
