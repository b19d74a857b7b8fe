package io.cameliceberg.internal.storage;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.rest.ErrorHandlers;
import org.apache.iceberg.rest.RESTCatalogProperties;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.RemoteSigningConfig;
import org.apache.iceberg.rest.RemoteSigningConfigParser;
import org.apache.iceberg.rest.requests.ImmutableRemoteSignRequest;
import org.apache.iceberg.rest.responses.RemoteSignResponse;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.AwsExecutionAttribute;
import software.amazon.awssdk.core.client.config.SdkAdvancedClientOption;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.http.SdkHttpFullRequest;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/**
 * Has the REST catalog sign each S3 request, through the client that has the catalog's token and TLS settings.
 *
 * <p>It replaces Iceberg's {@code S3V4RestSignerClient}, which has one HTTP client for the whole JVM. That sends the
 * headers of the first catalog to all the others, so {@code RemoteSignerTest} fails on it. That class also ignores the
 * {@code s3.signer.*} properties that Nessie sends.
 */
@SuppressWarnings("deprecation") // Only the SDK's older kind of signer is given a request that has no credentials.
record RemoteSigner(Supplier<RESTClient> catalog, Supplier<Map<String, String>> freshProperties)
        implements software.amazon.awssdk.core.signer.Signer {
    void installIn(S3ClientBuilder builder) {
        builder.overrideConfiguration(builder.overrideConfiguration().toBuilder()
                .putAdvancedOption(SdkAdvancedClientOption.SIGNER, this)
                .build());
    }

    @Override
    public SdkHttpFullRequest sign(SdkHttpFullRequest request, ExecutionAttributes attributes) {
        Map<String, String> properties = freshProperties.get();
        String json = properties.get(RESTCatalogProperties.REMOTE_SIGNING_CONFIG);
        RemoteSigningConfig config =
                json == null ? RemoteSigningConfig.EMPTY : RemoteSigningConfigParser.fromJson(json);
        Map<String, String> headers = new HashMap<>();
        config.headers().forEach((name, values) -> headers.put(name, String.join(", ", values)));
        RemoteSignResponse signed = catalog.get()
                .post(
                        endpoint(properties),
                        ImmutableRemoteSignRequest.builder()
                                .provider("s3")
                                .region(attributes
                                        .getAttribute(AwsExecutionAttribute.AWS_REGION)
                                        .id())
                                .method(request.method().name())
                                .uri(request.getUri())
                                .headers(request.headers())
                                .body(keysToDelete(request))
                                .properties(config.properties())
                                .build(),
                        RemoteSignResponse.class,
                        headers,
                        ErrorHandlers.defaultErrorHandler());
        // The builder would add the signed URI's path and query to those that it has.
        SdkHttpFullRequest.Builder result =
                request.toBuilder().encodedPath("").clearQueryParameters().uri(signed.uri());
        signed.headers().forEach((name, values) -> {
            if (!name.equalsIgnoreCase("Cache-Control")
                    || request.firstMatchingHeader(name).isPresent()) {
                result.putHeader(name, values);
            }
        });
        return result.build();
    }

    /** A server that is older than the specification's endpoint names its own, in one of two spellings. */
    private static String endpoint(Map<String, String> properties) {
        return RESTUtil.resolveEndpoint(
                first(properties, "signer.uri", "s3.signer.uri", CatalogProperties.URI),
                first(
                        properties,
                        "signer.endpoint",
                        "s3.signer.endpoint",
                        RESTCatalogProperties.REMOTE_SIGNING_ENDPOINT));
    }

    private static String first(Map<String, String> properties, String... names) {
        return Stream.of(names)
                .map(properties::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow();
    }

    /** The body of a bulk delete, which is the one request whose URI does not tell the catalog what it touches. */
    private static @Nullable String keysToDelete(SdkHttpFullRequest request) {
        if (request.method() != SdkHttpMethod.POST
                || !request.rawQueryParameters().containsKey("delete")) {
            return null;
        }
        try (InputStream body = request.contentStreamProvider().orElseThrow().newStream()) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
