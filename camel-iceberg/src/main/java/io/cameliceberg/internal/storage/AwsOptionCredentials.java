package io.cameliceberg.internal.storage;

import static io.cameliceberg.internal.storage.StoreProperties.AWS_ACCESS_KEY_ID;
import static io.cameliceberg.internal.storage.StoreProperties.AWS_INSTANCE_ROLE;
import static io.cameliceberg.internal.storage.StoreProperties.AWS_PROFILE;
import static io.cameliceberg.internal.storage.StoreProperties.AWS_PROVIDER;
import static io.cameliceberg.internal.storage.StoreProperties.AWS_ROLE_ARN;
import static io.cameliceberg.internal.storage.StoreProperties.AWS_SECRET_ACCESS_KEY;
import static io.cameliceberg.internal.storage.StoreProperties.AWS_SESSION_TOKEN;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

/** The credentials that the {@code aws*} options give, for S3 and, loaded by name, for Iceberg's other AWS clients. */
public final class AwsOptionCredentials implements AwsCredentialsProvider {
    private final AwsCredentialsProvider source;
    private final String cure;
    private final List<String> secrets;

    private AwsOptionCredentials(AwsCredentialsProvider source, String cure) {
        this(source, cure, List.of());
    }

    /** @param secrets those that the source sends to a server, which may quote them */
    private AwsOptionCredentials(AwsCredentialsProvider source, String cure, List<String> secrets) {
        this.secrets = secrets;
        this.source = source;
        this.cure = cure;
    }

    /** @param properties with or without the prefix of the provider's properties, which Iceberg takes off */
    public static AwsOptionCredentials create(Map<String, String> properties) {
        Map<String, String> named = new HashMap<>(properties);
        properties.forEach((key, value) -> named.putIfAbsent(AWS_PROVIDER + "." + key, value));
        AwsOptionCredentials base = base(named);
        String role = named.get(AWS_ROLE_ARN);
        try {
            return role == null
                    ? base
                    : new AwsOptionCredentials(
                            AwsRole.assume(base, named),
                            "Check awsRoleArn, awsRoleExternalId, the role's trust policy and the credentials that"
                                    + " assume it.",
                            StoreSecrets.in(named));
        } catch (LinkageError e) {
            throw new IcebergException(
                    ErrorCode.MISSING_DEPENDENCY, "Cannot assume awsRoleArn. Add software.amazon.awssdk:sts.", e);
        }
    }

    private static AwsOptionCredentials base(Map<String, String> properties) {
        String key = properties.get(AWS_ACCESS_KEY_ID);
        String profile = properties.get(AWS_PROFILE);
        if (key != null) {
            AwsCredentials keys = keys(key, properties.get(AWS_SECRET_ACCESS_KEY), properties.get(AWS_SESSION_TOKEN));
            return new AwsOptionCredentials(StaticCredentialsProvider.create(keys), "Check awsAccessKeyId.");
        }
        if (profile != null) {
            return new AwsOptionCredentials(ProfileCredentialsProvider.create(profile), "Check awsProfile.");
        }
        if (properties.containsKey(AWS_INSTANCE_ROLE)) {
            return new AwsOptionCredentials(
                    InstanceProfileCredentialsProvider.create(),
                    "awsInstanceRole is for an EC2 instance that has a role. In ECS and EKS, leave it out.");
        }
        return new AwsOptionCredentials(
                DefaultCredentialsProvider.builder().build(),
                "Set awsAccessKeyId and awsSecretAccessKey, or awsProfile, or have the catalog vend credentials.");
    }

    static AwsCredentials keys(String key, @Nullable String secret, @Nullable String sessionToken) {
        return sessionToken == null || sessionToken.isEmpty()
                ? AwsBasicCredentials.create(key, secret)
                : AwsSessionCredentials.create(key, secret, sessionToken);
    }

    /** The option's, the environment's or the profile's. Only AWS itself is worth asking the instance for one. */
    public static Region region(@Nullable String option, @Nullable String profile, @Nullable String endpoint) {
        Optional<String> known = Optional.ofNullable(option)
                .or(SdkSystemSetting.AWS_REGION::getStringValue)
                .or(() -> ProfileFile.defaultProfileFile()
                        .profile(
                                profile != null
                                        ? profile
                                        : ProfileFileSystemSetting.AWS_PROFILE.getStringValueOrThrow())
                        .flatMap(found -> found.property(ProfileProperty.REGION)));
        if (known.isPresent() || isCompatibleStore(endpoint)) {
            return known.map(Region::of).orElse(Region.US_EAST_1);
        }
        try {
            return new InstanceProfileRegionProvider().getRegion();
        } catch (SdkClientException e) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION, "Cannot use AWS: the environment names no region. Set awsRegion.", e);
        }
    }

    static boolean isCompatibleStore(@Nullable String endpoint) {
        return endpoint != null && !endpoint.matches("(?i).*\\.(amazonaws\\.com(\\.cn)?|api\\.aws)(:\\d+)?/?");
    }

    @Override
    public AwsCredentials resolveCredentials() {
        try {
            return source.resolveCredentials();
        } catch (IcebergException e) {
            throw e;
        } catch (RuntimeException e) {
            boolean mayPass = e instanceof SdkServiceException answer
                    ? answer.statusCode() >= 500 || answer.isThrottlingException()
                    : e.getCause() instanceof IOException;
            throw new IcebergException(
                    mayPass ? ErrorCode.STORAGE_UNAVAILABLE : ErrorCode.ACCESS_DENIED,
                    "Cannot get AWS credentials: " + StoreSecrets.hide(secrets, String.valueOf(e.getMessage())) + ". "
                            + cure,
                    StoreSecrets.ifSafe(secrets, e));
        }
    }
}
