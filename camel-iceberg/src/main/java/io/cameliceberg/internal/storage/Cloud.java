package io.cameliceberg.internal.storage;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The three kinds of object store, with all that can be said about each without loading its SDK. */
enum Cloud {
    S3(
            "s3[an]?",
            "(s3|client|http-client)\\..*",
            "client\\.credentials-provider",
            "s3\\.(access-key-id|secret-access-key|session-token.*|remote-signing-enabled)",
            "s3Endpoint",
            "org.apache.iceberg:iceberg-aws and software.amazon.awssdk:s3"),
    GCS(
            "gs",
            "gcs\\..*",
            "gcs\\.(credentials-json|impersonate\\.service-account)",
            "gcs\\.oauth2\\.token.*",
            "gcsEndpoint",
            "org.apache.iceberg:iceberg-gcp and com.google.cloud:google-cloud-storage"),
    AZURE(
            "(abfs|wasb)s?",
            "adls\\..*",
            "adls\\.(own\\..*|token-credential-provider)",
            "adls\\.(sas-token.*|token|auth\\.shared-key\\..*)",
            "azureEndpoint",
            "com.azure:azure-storage-blob");

    final String endpointOption;
    final String artifacts;
    private final Pattern scheme;
    private final Pattern properties;
    private final Pattern userCredentials;
    private final Pattern vendedCredentials;

    Cloud(String scheme, String properties, String user, String vended, String endpointOption, String artifacts) {
        this.scheme = Pattern.compile(scheme + "://");
        this.properties = Pattern.compile(properties);
        this.userCredentials = Pattern.compile(user);
        this.vendedCredentials = Pattern.compile(vended);
        this.endpointOption = endpointOption;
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

    /** Whether the property configures this cloud's client. */
    boolean reads(String property) {
        return properties.matcher(property).matches();
    }

    /** Whether the property holds credentials that only a user sets. */
    boolean isUserCredential(String property) {
        return userCredentials.matcher(property).matches();
    }

    /** Whether the property holds credentials that a catalog may vend. A user may set it too. */
    boolean isVendable(String property) {
        return vendedCredentials.matcher(property).matches();
    }
}
