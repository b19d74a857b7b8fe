package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials;
import io.cameliceberg.internal.storage.AwsOptionCredentials;
import io.cameliceberg.internal.storage.Secrets;
import io.cameliceberg.internal.storage.StoreProperties;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.rest.HTTPHeaders;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.ImmutableHTTPHeaders;
import org.apache.iceberg.rest.ImmutableHTTPRequest;
import org.apache.iceberg.rest.auth.AuthSession;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;

/**
 * Signs requests to a REST catalog with the AWS SDK's signer and the {@code aws*} credentials.
 *
 * <p>It replaces Iceberg's {@code RESTSigV4AuthManager}, which cannot be loaded without the SDK's KMS module, so the
 * AWS recipes in {@code HostedServiceTest} fail on it. That class also makes a credentials provider at each load of a
 * table, and so would assume a role each time.
 */
final class SigV4Session implements AuthSession {
    static final String SIGNING_NAME = "rest.signing-name";
    static final String SIGNING_REGION = "rest.signing-region";

    private static final Pattern REGION_IN_HOST =
            Pattern.compile("https://[^/]*\\.([a-z]{2,4}(-[a-z]+)+-\\d+)\\.(vpce\\.)?(amazonaws\\.com|api\\.aws)");

    private final AwsV4HttpSigner signer = AwsV4HttpSigner.create();
    private final AwsCredentialsProvider credentials;
    private final String service;
    private final String region;
    private final Secrets secrets;

    private SigV4Session(CatalogCredentials.SigV4 option, Map<String, String> properties, Secrets secrets) {
        this.secrets = secrets;
        this.service = properties.getOrDefault(SIGNING_NAME, option.service());
        this.credentials = AwsOptionCredentials.orUsersProvider(properties);
        String uri = properties.getOrDefault(CatalogProperties.URI, "");
        Matcher host = REGION_IN_HOST.matcher(uri);
        String given = properties.getOrDefault(SIGNING_REGION, option.region());
        if (given == null) {
            given = properties.getOrDefault(StoreProperties.AWS_REGION, host.lookingAt() ? host.group(1) : null);
        }
        this.region = AwsOptionCredentials.region(given, properties, uri).id();
    }

    /** Returns the interface, so that a caller can be verified without the SDK. */
    static AuthSession open(CatalogCredentials.SigV4 option, Map<String, String> properties, Secrets secrets) {
        return new SigV4Session(option, properties, secrets);
    }

    @Override
    public HTTPRequest authenticate(HTTPRequest request) {
        SdkHttpRequest.Builder unsigned = SdkHttpRequest.builder()
                .method(SdkHttpMethod.fromValue(request.method().name()))
                .uri(request.requestUri());
        request.headers().entries().forEach(header -> unsigned.appendHeader(header.name(), header.value()));
        AwsCredentials identity = resolveCredentials();
        SdkHttpRequest signed = signer.sign(signing -> signing.identity(identity)
                        .request(unsigned.build())
                        .payload(ContentStreamProvider.fromUtf8String(
                                Objects.requireNonNullElse(request.encodedBody(), "")))
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, service)
                        .putProperty(AwsV4HttpSigner.REGION_NAME, region))
                .request();
        ImmutableHTTPHeaders.Builder headers = ImmutableHTTPHeaders.builder();
        signed.forEachHeader(
                (name, values) -> values.forEach(value -> headers.addEntry(HTTPHeaders.HTTPHeader.of(name, value))));
        return ImmutableHTTPRequest.builder()
                .from(request)
                .headers(headers.build())
                .build();
    }

    private AwsCredentials resolveCredentials() {
        try {
            AwsCredentials identity = credentials.resolveCredentials();
            // AWS quotes the session token when it refuses a signature.
            if (identity instanceof AwsSessionCredentials session) {
                secrets.remember(session.sessionToken());
            }
            return identity;
        } catch (RuntimeException e) {
            boolean temporary = e instanceof IcebergException coded && coded.retryable();
            throw new CatalogAuthentication.Failure(
                    temporary ? ErrorCode.CATALOG_UNAVAILABLE : ErrorCode.ACCESS_DENIED,
                    secrets.mask(String.valueOf(e.getMessage())).replaceFirst("^[A-Z_]+: ", ""),
                    e.getCause() == null ? null : secrets.ifSafeToLog(e.getCause()));
        }
    }

    @Override
    public void close() {}
}
