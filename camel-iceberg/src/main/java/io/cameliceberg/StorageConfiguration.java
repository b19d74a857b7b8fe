package io.cameliceberg;

import org.apache.camel.spi.UriParam;
import org.jspecify.annotations.Nullable;

/** The options of the object stores. */
public abstract class StorageConfiguration {
    /** Marking an option as secret does not mask it in URIs. */
    public static final String STORAGE_SECRETS = "awsAccessKeyId,awsSecretAccessKey,awsSessionToken,awsRoleExternalId,"
            + "gcsCredentialsJson,azureAccessKey,azureSasToken,azureConnectionString";

    @UriParam(
            label = "storage",
            description = "The region of the bucket, and of Glue. By default the environment's or the profile's.")
    private @Nullable String awsRegion;

    @UriParam(
            label = "storage,security",
            secret = true,
            description = "With awsSecretAccessKey. With no credential option, the SDK's default chain applies.")
    private @Nullable String awsAccessKeyId;

    @UriParam(label = "storage,security", secret = true, description = "The secret of awsAccessKeyId.")
    private @Nullable String awsSecretAccessKey;

    @UriParam(label = "storage,security", secret = true, description = "For temporary keys. It is not renewed.")
    private @Nullable String awsSessionToken;

    @UriParam(label = "storage", description = "Instead of keys: a profile in the AWS credentials and config files.")
    private @Nullable String awsProfile;

    @UriParam(
            label = "storage",
            description = "Instead of keys: the role of the EC2 instance, whatever else the environment holds.")
    private boolean awsInstanceRole;

    @UriParam(label = "storage", description = "A role to assume with those credentials. Its sessions are renewed.")
    private @Nullable String awsRoleArn;

    @UriParam(
            label = "storage,security",
            secret = true,
            description = "The external id that the trust policy of awsRoleArn asks for.")
    private @Nullable String awsRoleExternalId;

    @UriParam(
            label = "storage",
            description = "Where awsRoleArn is assumed. By default AWS, or s3Endpoint if that is another store's.")
    private @Nullable String awsStsEndpoint;

    @UriParam(label = "storage", description = "The address of an S3-compatible store, starting with http: or https:.")
    private @Nullable String s3Endpoint;

    @UriParam(
            label = "storage",
            description = "Puts the bucket in the path and not in the host name, as most compatible stores need.")
    private @Nullable Boolean s3PathStyle;

    @UriParam(
            label = "storage",
            defaultValue = "5s",
            description = "The longest wait for a connection to S3; 0 for no limit.")
    private @Nullable String s3ConnectTimeout = "5s";

    @UriParam(
            label = "storage",
            defaultValue = "30s",
            description = "How long S3 may take no byte or send none before a request fails; 0 for no limit.")
    private @Nullable String s3SocketTimeout = "30s";

    @UriParam(
            label = "storage",
            defaultValue = "15s",
            description = "How long a connection is idle before TCP probes it. Negative or 0 turns the probes off.")
    private @Nullable String s3KeepAliveIdle = "15s";

    @UriParam(label = "storage", defaultValue = "15s", description = "The time between TCP probes.")
    private @Nullable String s3KeepAliveInterval = "15s";

    @UriParam(label = "storage", defaultValue = "9", description = "How many TCP probes may go unanswered.")
    private int s3KeepAliveCount = 9;

    @UriParam(label = "storage", description = "The Google Cloud project.")
    private @Nullable String gcsProjectId;

    @UriParam(
            label = "storage",
            description = "The address of a private endpoint or an emulator of Google Cloud Storage.")
    private @Nullable String gcsEndpoint;

    @UriParam(
            label = "storage",
            description = "A Google credential file, read when the route starts. With none, the SDK's default"
                    + " chain applies.")
    private @Nullable String gcsCredentialsFile;

    @UriParam(label = "storage,security", secret = true, description = "Instead of gcsCredentialsFile: its content.")
    private @Nullable String gcsCredentialsJson;

    @UriParam(
            label = "storage",
            enums = "service_account,authorized_user,impersonated_service_account,external_account",
            description = "The kind that the Google credentials must be. By default any of these.")
    private @Nullable String gcsCredentialsType;

    @UriParam(
            label = "storage",
            defaultValue = "30s",
            description = "How long GCS may send no byte before a request fails; twice that to take a part. 0"
                    + " for no limit.")
    private @Nullable String gcsSocketTimeout = "30s";

    @UriParam(label = "storage", description = "The Azure storage account. By default the one in the table's location.")
    private @Nullable String azureAccount;

    @UriParam(
            label = "storage",
            description = "The account's address, for a private endpoint or an emulator. By default it follows"
                    + " from the location.")
    private @Nullable String azureEndpoint;

    @UriParam(
            label = "storage,security",
            secret = true,
            description = "The account's key. With no credential option, the SDK's default chain applies.")
    private @Nullable String azureAccessKey;

    @UriParam(
            label = "storage,security",
            secret = true,
            description = "Instead of azureAccessKey: a shared access signature.")
    private @Nullable String azureSasToken;

    @UriParam(
            label = "storage,security",
            secret = true,
            description = "Instead of azureAccessKey: a connection string.")
    private @Nullable String azureConnectionString;

    @UriParam(
            label = "storage",
            defaultValue = "30s",
            description = "How long Azure may take no byte or send none before a request fails; 0 for no limit.")
    private @Nullable String azureSocketTimeout = "30s";

    /** For an endpoint that names a catalog of its own, to which no inherited credential may go. */
    void resetStorageOptions() {
        StorageConfiguration defaults = new IcebergConfiguration();
        awsRegion = defaults.awsRegion;
        awsAccessKeyId = defaults.awsAccessKeyId;
        awsSecretAccessKey = defaults.awsSecretAccessKey;
        awsSessionToken = defaults.awsSessionToken;
        awsProfile = defaults.awsProfile;
        awsInstanceRole = defaults.awsInstanceRole;
        awsRoleArn = defaults.awsRoleArn;
        awsRoleExternalId = defaults.awsRoleExternalId;
        awsStsEndpoint = defaults.awsStsEndpoint;
        s3Endpoint = defaults.s3Endpoint;
        s3PathStyle = defaults.s3PathStyle;
        s3ConnectTimeout = defaults.s3ConnectTimeout;
        s3SocketTimeout = defaults.s3SocketTimeout;
        s3KeepAliveIdle = defaults.s3KeepAliveIdle;
        s3KeepAliveInterval = defaults.s3KeepAliveInterval;
        s3KeepAliveCount = defaults.s3KeepAliveCount;
        gcsProjectId = defaults.gcsProjectId;
        gcsEndpoint = defaults.gcsEndpoint;
        gcsCredentialsFile = defaults.gcsCredentialsFile;
        gcsCredentialsJson = defaults.gcsCredentialsJson;
        gcsCredentialsType = defaults.gcsCredentialsType;
        gcsSocketTimeout = defaults.gcsSocketTimeout;
        azureAccount = defaults.azureAccount;
        azureEndpoint = defaults.azureEndpoint;
        azureAccessKey = defaults.azureAccessKey;
        azureSasToken = defaults.azureSasToken;
        azureConnectionString = defaults.azureConnectionString;
        azureSocketTimeout = defaults.azureSocketTimeout;
    }

    public @Nullable String getAwsRegion() {
        return awsRegion;
    }

    public void setAwsRegion(@Nullable String awsRegion) {
        this.awsRegion = awsRegion;
    }

    public @Nullable String getAwsAccessKeyId() {
        return awsAccessKeyId;
    }

    public void setAwsAccessKeyId(@Nullable String awsAccessKeyId) {
        this.awsAccessKeyId = awsAccessKeyId;
    }

    public @Nullable String getAwsSecretAccessKey() {
        return awsSecretAccessKey;
    }

    public void setAwsSecretAccessKey(@Nullable String awsSecretAccessKey) {
        this.awsSecretAccessKey = awsSecretAccessKey;
    }

    public @Nullable String getAwsSessionToken() {
        return awsSessionToken;
    }

    public void setAwsSessionToken(@Nullable String awsSessionToken) {
        this.awsSessionToken = awsSessionToken;
    }

    public @Nullable String getAwsProfile() {
        return awsProfile;
    }

    public void setAwsProfile(@Nullable String awsProfile) {
        this.awsProfile = awsProfile;
    }

    public boolean isAwsInstanceRole() {
        return awsInstanceRole;
    }

    public void setAwsInstanceRole(boolean awsInstanceRole) {
        this.awsInstanceRole = awsInstanceRole;
    }

    public @Nullable String getAwsRoleArn() {
        return awsRoleArn;
    }

    public void setAwsRoleArn(@Nullable String awsRoleArn) {
        this.awsRoleArn = awsRoleArn;
    }

    public @Nullable String getAwsRoleExternalId() {
        return awsRoleExternalId;
    }

    public void setAwsRoleExternalId(@Nullable String awsRoleExternalId) {
        this.awsRoleExternalId = awsRoleExternalId;
    }

    public @Nullable String getAwsStsEndpoint() {
        return awsStsEndpoint;
    }

    public void setAwsStsEndpoint(@Nullable String awsStsEndpoint) {
        this.awsStsEndpoint = awsStsEndpoint;
    }

    public @Nullable String getS3Endpoint() {
        return s3Endpoint;
    }

    public void setS3Endpoint(@Nullable String s3Endpoint) {
        this.s3Endpoint = s3Endpoint;
    }

    public @Nullable Boolean getS3PathStyle() {
        return s3PathStyle;
    }

    public void setS3PathStyle(@Nullable Boolean s3PathStyle) {
        this.s3PathStyle = s3PathStyle;
    }

    public @Nullable String getS3ConnectTimeout() {
        return s3ConnectTimeout;
    }

    public void setS3ConnectTimeout(@Nullable String s3ConnectTimeout) {
        this.s3ConnectTimeout = s3ConnectTimeout;
    }

    public @Nullable String getS3SocketTimeout() {
        return s3SocketTimeout;
    }

    public void setS3SocketTimeout(@Nullable String s3SocketTimeout) {
        this.s3SocketTimeout = s3SocketTimeout;
    }

    public @Nullable String getS3KeepAliveIdle() {
        return s3KeepAliveIdle;
    }

    public void setS3KeepAliveIdle(@Nullable String s3KeepAliveIdle) {
        this.s3KeepAliveIdle = s3KeepAliveIdle;
    }

    public @Nullable String getS3KeepAliveInterval() {
        return s3KeepAliveInterval;
    }

    public void setS3KeepAliveInterval(@Nullable String s3KeepAliveInterval) {
        this.s3KeepAliveInterval = s3KeepAliveInterval;
    }

    public int getS3KeepAliveCount() {
        return s3KeepAliveCount;
    }

    public void setS3KeepAliveCount(int s3KeepAliveCount) {
        this.s3KeepAliveCount = s3KeepAliveCount;
    }

    public @Nullable String getGcsProjectId() {
        return gcsProjectId;
    }

    public void setGcsProjectId(@Nullable String gcsProjectId) {
        this.gcsProjectId = gcsProjectId;
    }

    public @Nullable String getGcsEndpoint() {
        return gcsEndpoint;
    }

    public void setGcsEndpoint(@Nullable String gcsEndpoint) {
        this.gcsEndpoint = gcsEndpoint;
    }

    public @Nullable String getGcsCredentialsFile() {
        return gcsCredentialsFile;
    }

    public void setGcsCredentialsFile(@Nullable String gcsCredentialsFile) {
        this.gcsCredentialsFile = gcsCredentialsFile;
    }

    public @Nullable String getGcsCredentialsJson() {
        return gcsCredentialsJson;
    }

    public void setGcsCredentialsJson(@Nullable String gcsCredentialsJson) {
        this.gcsCredentialsJson = gcsCredentialsJson;
    }

    public @Nullable String getGcsCredentialsType() {
        return gcsCredentialsType;
    }

    public void setGcsCredentialsType(@Nullable String gcsCredentialsType) {
        this.gcsCredentialsType = gcsCredentialsType;
    }

    public @Nullable String getGcsSocketTimeout() {
        return gcsSocketTimeout;
    }

    public void setGcsSocketTimeout(@Nullable String gcsSocketTimeout) {
        this.gcsSocketTimeout = gcsSocketTimeout;
    }

    public @Nullable String getAzureAccount() {
        return azureAccount;
    }

    public void setAzureAccount(@Nullable String azureAccount) {
        this.azureAccount = azureAccount;
    }

    public @Nullable String getAzureEndpoint() {
        return azureEndpoint;
    }

    public void setAzureEndpoint(@Nullable String azureEndpoint) {
        this.azureEndpoint = azureEndpoint;
    }

    public @Nullable String getAzureAccessKey() {
        return azureAccessKey;
    }

    public void setAzureAccessKey(@Nullable String azureAccessKey) {
        this.azureAccessKey = azureAccessKey;
    }

    public @Nullable String getAzureSasToken() {
        return azureSasToken;
    }

    public void setAzureSasToken(@Nullable String azureSasToken) {
        this.azureSasToken = azureSasToken;
    }

    public @Nullable String getAzureConnectionString() {
        return azureConnectionString;
    }

    public void setAzureConnectionString(@Nullable String azureConnectionString) {
        this.azureConnectionString = azureConnectionString;
    }

    public @Nullable String getAzureSocketTimeout() {
        return azureSocketTimeout;
    }

    public void setAzureSocketTimeout(@Nullable String azureSocketTimeout) {
        this.azureSocketTimeout = azureSocketTimeout;
    }
}
