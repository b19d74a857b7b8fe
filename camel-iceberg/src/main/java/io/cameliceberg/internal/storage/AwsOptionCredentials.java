package io.cameliceberg.internal.storage;

import static io.cameliceberg.internal.storage.StoreProperties.AWS_PROVIDER;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.LibraryFailure.Diagnosis;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.aws.AwsClientProperties;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.InstanceProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.SdkSystemSetting;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkServiceException;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.profiles.ProfileFileSystemSetting;
import software.amazon.awssdk.profiles.ProfileProperty;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.InstanceProfileRegionProvider;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.StsClientBuilder;
import software.amazon.awssdk.services.sts.auth.StsAssumeRoleCredentialsProvider;

/**
 * The credentials that the {@code aws*} options give, for S3, Glue and SigV4. It picks one of the SDK's providers, and
 * adds the option to check to that provider's failures. Iceberg loads it as a {@code client.credentials-provider}.
 */
public final class AwsOptionCredentials implements AwsCredentialsProvider {
    private final AwsCredentialsProvider provider;
    private final String cure;
    private final Map<String, String> properties;

    private AwsOptionCredentials(AwsCredentialsProvider provider, String cure, Map<String, String> properties) {
        this.provider = provider;
        this.cure = cure;
        this.properties = properties;
    }

    /** Iceberg calls this by reflection. */
    public static AwsOptionCredentials create(Map<String, String> properties) {
        AwsOptionCredentials base = withoutRole(properties);
        if (option(properties, StoreProperties.AWS_ROLE_ARN) == null) {
            return base;
        }
        try {
            return new AwsOptionCredentials(
                    Sts.assumeRole(base, properties),
                    "Check awsRoleArn, awsRoleExternalId, the role's trust policy and the credentials that assume it.",
                    properties);
        } catch (LinkageError e) {
            throw new IcebergException(
                    ErrorCode.MISSING_DEPENDENCY, "Cannot assume awsRoleArn. Add software.amazon.awssdk:sts.", e);
        }
    }

    /** The provider that the user has named in {@code client.credentials-provider}, or else this one. */
    public static AwsCredentialsProvider orUsersProvider(Map<String, String> properties) {
        return properties
                        .getOrDefault(AWS_PROVIDER, StoreProperties.OUR_AWS_PROVIDER)
                        .equals(StoreProperties.OUR_AWS_PROVIDER)
                ? create(properties)
                : new AwsClientProperties(properties).credentialsProvider(null, null, null);
    }

    private static AwsOptionCredentials withoutRole(Map<String, String> properties) {
        String keyId = option(properties, StoreProperties.AWS_ACCESS_KEY_ID);
        String profile = option(properties, StoreProperties.AWS_PROFILE);
        if (keyId != null) {
            AwsCredentials keys = keys(
                    keyId,
                    option(properties, StoreProperties.AWS_SECRET_ACCESS_KEY),
                    option(properties, StoreProperties.AWS_SESSION_TOKEN));
            return new AwsOptionCredentials(
                    StaticCredentialsProvider.create(keys), "Check awsAccessKeyId.", properties);
        }
        if (profile != null) {
            return new AwsOptionCredentials(
                    ProfileCredentialsProvider.create(profile), "Check awsProfile.", properties);
        }
        if (option(properties, StoreProperties.AWS_INSTANCE_ROLE) != null) {
            return new AwsOptionCredentials(
                    InstanceProfileCredentialsProvider.create(),
                    "awsInstanceRole is for an EC2 instance that has a role. In ECS and EKS, leave it out.",
                    properties);
        }
        return new AwsOptionCredentials(
                DefaultCredentialsProvider.builder().build(),
                "Set awsAccessKeyId and awsSecretAccessKey, or awsProfile, or have the catalog vend credentials.",
                properties);
    }

    /** Iceberg takes the provider's prefix off the properties before it passes them, and our own callers do not. */
    private static @Nullable String option(Map<String, String> properties, String name) {
        return properties.getOrDefault(name, properties.get(name.substring(AWS_PROVIDER.length() + 1)));
    }

    static AwsCredentials keys(String keyId, @Nullable String secret, @Nullable String sessionToken) {
        return sessionToken == null || sessionToken.isEmpty()
                ? AwsBasicCredentials.create(keyId, secret)
                : AwsSessionCredentials.create(keyId, secret, sessionToken);
    }

    /**
     * The region that is given, or else the environment's or the profile's. Unlike the SDK's chain, it asks the
     * instance's metadata service only if the endpoint is AWS itself.
     */
    public static Region region(@Nullable String given, Map<String, String> properties, @Nullable String endpoint) {
        String profile = option(properties, StoreProperties.AWS_PROFILE);
        Optional<String> known = Optional.ofNullable(given)
                .or(SdkSystemSetting.AWS_REGION::getStringValue)
                .or(() -> ProfileFile.defaultProfileFile()
                        .profile(
                                profile != null
                                        ? profile
                                        : ProfileFileSystemSetting.AWS_PROFILE.getStringValueOrThrow())
                        .flatMap(found -> found.property(ProfileProperty.REGION)));
        if (known.isPresent() || isOutsideAws(endpoint)) {
            return known.map(Region::of).orElse(Region.US_EAST_1);
        }
        try {
            return new InstanceProfileRegionProvider().getRegion();
        } catch (SdkClientException e) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION, "Cannot use AWS: the environment names no region. Set awsRegion.", e);
        }
    }

    /** Whether the endpoint is that of a compatible service, such as MinIO. */
    static boolean isOutsideAws(@Nullable String endpoint) {
        return endpoint != null && !endpoint.matches("(?i).*\\.(amazonaws\\.com(\\.cn)?|api\\.aws)(:\\d+)?/?");
    }

    @Override
    public AwsCredentials resolveCredentials() {
        try {
            return provider.resolveCredentials();
        } catch (IcebergException e) {
            throw e;
        } catch (RuntimeException e) {
            boolean temporary = e instanceof SdkServiceException response
                    ? response.statusCode() >= 500 || response.isThrottlingException()
                    : e.getCause() instanceof IOException;
            throw new LibraryFailure(e, new Secrets(properties, List.of()))
                    .toException(
                            "Cannot get AWS credentials: ",
                            new Diagnosis(temporary ? ErrorCode.STORAGE_UNAVAILABLE : ErrorCode.ACCESS_DENIED, cure));
        }
    }

    /** A class of its own, so that only those who set {@code awsRoleArn} need the SDK's STS module. */
    private static final class Sts {
        static AwsCredentialsProvider assumeRole(AwsCredentialsProvider base, Map<String, String> properties) {
            String s3Endpoint = properties.get(StoreProperties.S3_ENDPOINT);
            String endpoint = option(properties, StoreProperties.AWS_STS_ENDPOINT);
            boolean setForSdk =
                    System.getProperty("aws.endpointUrlSts") != null || System.getenv("AWS_ENDPOINT_URL_STS") != null;
            // MinIO and Ceph answer STS requests at their S3 address, and AWS would not know their keys.
            if (endpoint == null && !setForSdk && isOutsideAws(s3Endpoint)) {
                endpoint = s3Endpoint;
            }
            StsClientBuilder sts = StsClient.builder()
                    .httpClient(AwsHttpClient.shared(properties))
                    .credentialsProvider(base)
                    .region(region(properties.get(StoreProperties.AWS_REGION), properties, endpoint));
            if (endpoint != null) {
                sts.endpointOverride(URI.create(endpoint));
            }
            return StsAssumeRoleCredentialsProvider.builder()
                    .stsClient(sts.build())
                    .refreshRequest(request -> request.roleArn(option(properties, StoreProperties.AWS_ROLE_ARN))
                            .externalId(option(properties, StoreProperties.AWS_ROLE_EXTERNAL_ID))
                            .roleSessionName("camel-iceberg"))
                    .build();
        }
    }
}
