package io.cameliceberg.internal.storage;

import static io.cameliceberg.internal.storage.StoreProperties.AWS_PROVIDER;

import java.net.URI;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.StsClientBuilder;
import software.amazon.awssdk.services.sts.auth.StsAssumeRoleCredentialsProvider;

/** A role that is assumed, and again before each session ends. Only this class needs the SDK's STS module. */
final class AwsRole {
    private AwsRole() {}

    static AwsCredentialsProvider assume(AwsCredentialsProvider base, Map<String, String> properties) {
        String s3Endpoint = properties.get(AWS_PROVIDER + "." + StoreProperties.S3_ENDPOINT);
        String endpoint = properties.get(StoreProperties.AWS_STS_ENDPOINT);
        boolean setForSdk =
                System.getProperty("aws.endpointUrlSts") != null || System.getenv("AWS_ENDPOINT_URL_STS") != null;
        // MinIO and Ceph answer STS requests at their S3 address, and AWS would not know their keys.
        if (endpoint == null && !setForSdk && AwsOptionCredentials.isCompatibleStore(s3Endpoint)) {
            endpoint = s3Endpoint;
        }
        StsClientBuilder sts = StsClient.builder()
                .httpClient(AwsHttpClient.shared(properties))
                .credentialsProvider(base)
                .region(AwsOptionCredentials.region(
                        properties.get(AWS_PROVIDER + "." + StoreProperties.AWS_REGION),
                        properties.get(StoreProperties.AWS_PROFILE),
                        endpoint));
        if (endpoint != null) {
            sts.endpointOverride(URI.create(endpoint));
        }
        return StsAssumeRoleCredentialsProvider.builder()
                .stsClient(sts.build())
                .refreshRequest(request -> request.roleArn(properties.get(StoreProperties.AWS_ROLE_ARN))
                        .externalId(properties.get(StoreProperties.AWS_ROLE_EXTERNAL_ID))
                        .roleSessionName("camel-iceberg"))
                .build();
    }
}
