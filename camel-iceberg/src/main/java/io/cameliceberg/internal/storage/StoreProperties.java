package io.cameliceberg.internal.storage;

/** The catalog property that each storage option becomes. It is Iceberg's own wherever Iceberg has one. */
public final class StoreProperties {
    public static final String AWS_REGION = "client.region";

    /** Names the class that gives AWS credentials. Iceberg hands that class the properties that have this prefix. */
    public static final String AWS_PROVIDER = "client.credentials-provider";

    /** The name of {@link AwsOptionCredentials}, which cannot be loaded without the SDK. */
    public static final String OUR_AWS_PROVIDER = StoreProperties.class.getPackageName() + ".AwsOptionCredentials";

    public static final String AWS_ACCESS_KEY_ID = AWS_PROVIDER + ".access-key-id";
    public static final String AWS_SECRET_ACCESS_KEY = AWS_PROVIDER + ".secret-access-key";
    public static final String AWS_SESSION_TOKEN = AWS_PROVIDER + ".session-token";
    public static final String AWS_PROFILE = AWS_PROVIDER + ".profile";
    public static final String AWS_INSTANCE_ROLE = AWS_PROVIDER + ".instance-role";
    public static final String AWS_ROLE_ARN = AWS_PROVIDER + ".role-arn";
    public static final String AWS_ROLE_EXTERNAL_ID = AWS_PROVIDER + ".role-external-id";
    public static final String AWS_STS_ENDPOINT = AWS_PROVIDER + ".sts-endpoint";

    public static final String S3_ENDPOINT = "s3.endpoint";
    public static final String S3_PATH_STYLE = "s3.path-style-access";
    public static final String S3_CONNECT_TIMEOUT = "http-client.apache.connection-timeout-ms";
    public static final String S3_SOCKET_TIMEOUT = "http-client.apache.socket-timeout-ms";
    public static final String S3_KEEP_ALIVE_IDLE = "http-client.keep-alive.idle-ms";
    public static final String S3_KEEP_ALIVE_INTERVAL = "http-client.keep-alive.interval-ms";
    public static final String S3_KEEP_ALIVE_COUNT = "http-client.keep-alive.count";

    public static final String GCS_PROJECT_ID = "gcs.project-id";
    public static final String GCS_ENDPOINT = "gcs.service.host";
    public static final String GCS_CREDENTIALS_JSON = "gcs.credentials-json";
    public static final String GCS_SOCKET_TIMEOUT = "gcs.socket-timeout-ms";

    public static final String AZURE_ACCOUNT = "adls.account";
    public static final String AZURE_ENDPOINT = "adls.endpoint";
    public static final String AZURE_ACCESS_KEY = "adls.own.access-key";
    public static final String AZURE_SAS_TOKEN = "adls.own.sas-token";
    public static final String AZURE_CONNECTION_STRING = "adls.own.connection-string";
    public static final String AZURE_SOCKET_TIMEOUT = "adls.socket-timeout-ms";

    /** Asks a REST catalog for access to a table's files. */
    public static final String DELEGATION_HEADER = "header.X-Iceberg-Access-Delegation";

    /** The defaults of the options. An option that has its default sets no property. */
    public static final int CONNECT_TIMEOUT_SECONDS = 5;

    public static final int SOCKET_TIMEOUT_SECONDS = 30;
    public static final int KEEP_ALIVE_SECONDS = 15;
    public static final int KEEP_ALIVE_COUNT = 9;

    /** How often a request is sent before its failure becomes the exchange's. */
    static final int ATTEMPTS = 4;

    private StoreProperties() {}
}
