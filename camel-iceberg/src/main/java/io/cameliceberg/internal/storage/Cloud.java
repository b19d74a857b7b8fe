package io.cameliceberg.internal.storage;

import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What is known of a cloud without its SDK. */
enum Cloud {
    S3(
            "s3[an]?",
            "(s3|client|http-client)\\..*",
            "client\\.credentials-provider",
            "s3\\.(access-key-id|secret-access-key|session-token.*|remote-signing-enabled)",
            "org.apache.iceberg:iceberg-aws and software.amazon.awssdk:s3"),
    GCS(
            "gs",
            "gcs\\..*",
            "gcs\\.(credentials-json|impersonate\\.service-account)",
            "gcs\\.oauth2\\.token.*",
            "org.apache.iceberg:iceberg-gcp and com.google.cloud:google-cloud-storage"),
    AZURE(
            "(abfs|wasb)s?",
            "adls\\..*",
            "adls\\.(own\\..*|token-credential-provider)",
            "adls\\.(sas-token.*|token|auth\\.shared-key\\..*)",
            "com.azure:azure-storage-blob");

    private final Pattern scheme;
    private final Pattern read;
    private final Pattern signIn;
    private final Pattern vended;
    private final String artifacts;

    Cloud(String scheme, String read, String signIn, String vended, String artifacts) {
        this.scheme = Pattern.compile(scheme + "://");
        this.read = Pattern.compile(read);
        this.signIn = Pattern.compile(signIn);
        this.vended = Pattern.compile(vended);
        this.artifacts = artifacts;
    }

    /** Null for a local file, and for a scheme that no cloud has. */
    static @Nullable Cloud of(String location) {
        for (Cloud cloud : values()) {
            if (cloud.scheme.matcher(location).lookingAt()) {
                return cloud;
            }
        }
        return null;
    }

    boolean reads(String property) {
        return read.matcher(property).matches();
    }

    /** Whether the property holds credentials that only a user sets. */
    boolean signsIn(String property) {
        return signIn.matcher(property).matches();
    }

    /** Whether the property holds credentials that a catalog may send. A user may set it too. */
    boolean vends(String property) {
        return vended.matcher(property).matches();
    }

    String artifacts() {
        return artifacts;
    }

    /** @param properties asked again for the credentials of each request */
    Store open(Supplier<Map<String, String>> properties) {
        return switch (this) {
            case S3 -> new S3Store(properties);
            case GCS -> new GcsStore(properties);
            case AZURE -> new AzureStore(properties);
        };
    }
}
