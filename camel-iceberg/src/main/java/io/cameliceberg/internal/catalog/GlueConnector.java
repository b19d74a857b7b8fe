package io.cameliceberg.internal.catalog;

import io.cameliceberg.internal.storage.AwsOptionCredentials;
import io.cameliceberg.internal.storage.StoreProperties;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import software.amazon.awssdk.awscore.exception.AwsServiceException;

/** Opens Glue through its own API, with the {@code aws*} credentials. */
final class GlueConnector {
    private static final String ENDPOINT = "glue.endpoint";

    private GlueConnector() {}

    /** The FileIO has taken its copy of the properties, so these changes reach only Glue's client. */
    static Catalog connect(CatalogOptions options, Map<String, String> properties) {
        properties.computeIfAbsent(ENDPOINT, unused -> options.catalogUri());
        properties.remove(CatalogProperties.URI);
        properties.put(
                StoreProperties.AWS_REGION,
                AwsOptionCredentials.region(
                                properties.get(StoreProperties.AWS_REGION),
                                properties.get(StoreProperties.AWS_PROFILE),
                                properties.get(ENDPOINT))
                        .id());
        properties.putIfAbsent(StoreProperties.AWS_PROVIDER, AwsOptionCredentials.class.getName());
        for (String timeout : List.of(StoreProperties.S3_CONNECT_TIMEOUT, StoreProperties.S3_SOCKET_TIMEOUT)) {
            properties.put(
                    timeout,
                    options.properties().getOrDefault(timeout, Integer.toString(options.requestTimeoutOrForEver())));
        }
        return CatalogUtil.loadCatalog(CatalogUtil.ICEBERG_CATALOG_GLUE, options.catalogName(), properties, null);
    }

    /** Glue's name for the failure, or the empty text. For most, the SDK's class and message do not give it. */
    static String errorCode(Causes causes) {
        try {
            return causes.first(AwsServiceException.class)
                    .map(AwsServiceException::awsErrorDetails)
                    .map(details -> details.errorCode())
                    .orElse("");
        } catch (LinkageError noSdk) {
            return "";
        }
    }
}
