package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.AwsOptionCredentials;
import io.cameliceberg.internal.storage.StoreProperties;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.aws.AwsClientProperties;
import org.apache.iceberg.rest.HTTPHeaders;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.ImmutableHTTPHeaders;
import org.apache.iceberg.rest.ImmutableHTTPRequest;
import org.apache.iceberg.rest.auth.AuthSession;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;

/**
 * Signs requests with the {@code aws*} credentials. Iceberg's session makes a provider for each request, and so would
 * assume a role for each.
 */
final class SigV4Session implements AuthSession {
    private static final Pattern REGION_IN_HOST =
            Pattern.compile("https://[^/]*\\.([a-z]{2,4}(-[a-z]+)+-\\d+)\\.(vpce\\.)?(amazonaws\\.com|api\\.aws)");

    private final AwsV4HttpSigner signer = AwsV4HttpSigner.create();
    private final AwsCredentialsProvider credentials;
    private final String service;
    private final String region;
    private final Secrets secrets;

    private SigV4Session(CatalogCredentials.SigV4 option, Map<String, String> properties, Secrets secrets) {
        this.secrets = secrets;
        this.service = properties.getOrDefault(Service.SIGNING_NAME, option.service());
        this.region = region(properties.getOrDefault("rest.signing-region", option.region()), properties);
        String provider = properties.getOrDefault(StoreProperties.AWS_PROVIDER, AwsOptionCredentials.class.getName());
        this.credentials = provider.equals(AwsOptionCredentials.class.getName())
                ? AwsOptionCredentials.create(properties)
                : new AwsClientProperties(properties).credentialsProvider(null, null, null);
    }

    static AuthSession open(CatalogCredentials.SigV4 option, Map<String, String> properties, Secrets secrets) {
        return new SigV4Session(option, properties, secrets);
    }

    private static String region(@Nullable String option, Map<String, String> properties) {
        String uri = properties.getOrDefault(CatalogProperties.URI, "");
        Matcher host = REGION_IN_HOST.matcher(uri);
        String given = option != null
                ? option
                : properties.getOrDefault(StoreProperties.AWS_REGION, host.lookingAt() ? host.group(1) : null);
        return AwsOptionCredentials.region(given, properties.get(StoreProperties.AWS_PROFILE), uri)
                .id();
    }

    @Override
    public HTTPRequest authenticate(HTTPRequest request) {
        SdkHttpRequest.Builder plain = SdkHttpRequest.builder()
                .method(SdkHttpMethod.fromValue(request.method().name()))
                .uri(request.requestUri());
        request.headers().entries().forEach(header -> plain.appendHeader(header.name(), header.value()));
        AwsCredentials identity = identity();
        SdkHttpRequest signed = signer.sign(asked -> asked.identity(identity)
                        .request(plain.build())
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

    private AwsCredentials identity() {
        try {
            AwsCredentials identity = credentials.resolveCredentials();
            // AWS quotes the token when it refuses a signature.
            if (identity instanceof AwsSessionCredentials session) {
                secrets.remember(session.sessionToken());
            }
            return identity;
        } catch (RuntimeException e) {
            boolean mayPass = e instanceof IcebergException coded && coded.retryable();
            throw new SignInFailure(
                    mayPass ? ErrorCode.CATALOG_UNAVAILABLE : ErrorCode.ACCESS_DENIED,
                    secrets.hide(String.valueOf(e.getMessage())).replaceFirst("^[A-Z_]+: ", ""),
                    secrets.appearIn(e.getCause() == null ? e : e.getCause()) ? null : e.getCause());
        }
    }

    @Override
    public void close() {}
}
