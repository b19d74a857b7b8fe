package io.cameliceberg;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.camel.Processor;
import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriParams;
import org.jspecify.annotations.Nullable;

/**
 * The options of an {@code iceberg:} endpoint. Those of the component are the defaults of its endpoints. Sizes and
 * durations are text, since Camel would read {@code 32m} on a number as minutes. Each superclass holds
 * the options of one topic.
 */
@UriParams
public class IcebergConfiguration extends ChangeConfiguration implements Cloneable {
    @UriParam(
            label = "routing",
            description =
                    "The field whose value takes the place of the asterisk in the path, so that each row picks its table.")
    private @Nullable String tableField;

    @UriParam(
            label = "routing",
            defaultValue = "exact",
            enums = "exact,normalize",
            description =
                    "With normalize, a value that names a table is put in lower case, and its characters other than "
                            + "a-z and 0-9 become _.")
    private String tableNames = "exact";

    @UriParam(label = "routing", description = "A regular expression that namespace.table must match.")
    private @Nullable String allowedTables;

    @UriParam(label = "routing", defaultValue = "1000", description = "The most tables that the endpoint writes to.")
    private int maxTables = 1000;

    @UriParam(label = "schema", description = "Creates a missing namespace and table, from columns and the first rows.")
    private boolean autoCreate;

    @UriParam(
            label = "schema",
            description = "Adds new fields as optional columns, and widens int, float and decimal columns when a value "
                    + "needs it. Implies autoCreate.")
    private boolean schemaEvolution;

    @UriParam(
            label = "schema",
            description =
                    "The first types of the columns that it names, such as: id long not null, total decimal(12,2). "
                            + "The rest are inferred.")
    private @Nullable String columns;

    @UriParam(
            label = "schema",
            description = "Takes columns as the whole schema, with which an existing table must agree.")
    private boolean strictColumns;

    @UriParam(
            label = "schema",
            description = "The partitioning of new tables, such as: (day(ts), bucket(4, id)). Simple.")
    private @Nullable String partitionSpec;

    @UriParam(label = "schema", description = "The sort order of new tables, such as: country, ts desc.")
    private @Nullable String sortOrder;

    @UriParam(
            label = "schema",
            description = "A prefix for the location of new tables, to which namespace/table is added.")
    private @Nullable String tableLocation;

    @UriParam(
            label = "schema",
            prefix = "tableProperty.",
            multiValue = true,
            description = "A property for new tables.")
    private Map<String, Object> tableProperty = new LinkedHashMap<>();

    @UriParam(
            label = "schema",
            defaultValue = "2",
            description = "The Iceberg format version of new tables: 2 or 3. In Unity Catalog the default is 3.")
    private int formatVersion = 2;

    private boolean formatVersionGiven;

    @UriParam(
            label = "schema",
            prefix = "column.",
            multiValue = true,
            description = "Adds a field of this name to each row of the message. Simple.")
    private Map<String, Object> column = new LinkedHashMap<>();

    @UriParam(
            label = "values",
            defaultValue = "auto",
            enums = "auto,double",
            description = "With auto, 7 is inferred as long and 7.5 as double. With double, both are double.")
    private String numbers = "auto";

    @UriParam(label = "values", description = "Infers timestamptz, timestamp or date from ISO 8601 text.")
    private boolean inferTimestamps;

    @UriParam(label = "values", description = "The zone of times that have no offset, such as Europe/Berlin.")
    private @Nullable String timeZone;

    @UriParam(
            label = "values",
            enums = "seconds,millis,micros,nanos",
            description = "What a number counts since 1970, when it goes into a timestamp column.")
    private @Nullable String epochUnit;

    @UriParam(label = "values", description = "A Java pattern for dates that are not ISO 8601, such as dd/MM/yyyy.")
    private @Nullable String dateFormat;

    @UriParam(
            label = "values",
            description = "A Java pattern for timestamps that are not ISO 8601, such as dd/MM/yyyy HH:mm.")
    private @Nullable String timestampFormat;

    @UriParam(label = "values", description = "The decimal separator of numbers in text, if it is not a point.")
    private @Nullable String decimalSeparator;

    @UriParam(label = "values", description = "The thousands separator of numbers in text.")
    private @Nullable String groupingSeparator;

    @UriParam(label = "values", description = "Text that stands for null, separated by commas, such as: NULL,N/A.")
    private @Nullable String nullValues;

    @UriParam(label = "values", description = "Leaves out rows whose fields are all null or empty.")
    private boolean skipEmptyRows;

    @UriParam(
            label = "values",
            defaultValue = "reject",
            enums = "reject,ignore,rescue",
            description =
                    "What becomes of a field that has no column and gets none. With rescue it is kept as JSON in the "
                            + "column _rescued.")
    private String unknownFields = "reject";

    @UriParam(
            label = "values",
            defaultValue = "reject",
            enums = "reject,rescue",
            description = "With rescue, a value that does not fit an optional column leaves it null and is kept in "
                    + "_rescued.")
    private String onTypeMismatch = "reject";

    @UriParam(
            label = "writing",
            defaultValue = "append",
            enums =
                    "append,overwrite,overwritePartitions,replace,upsert,delete,read,describe,listNamespaces,listTables,dropTable,dropNamespace,compact,expireSnapshots,removeOrphans",
            description = "What the endpoint does.")
    private String operation = "append";

    @UriParam(
            label = "writing",
            defaultValue = "main",
            description = "The branch to read, tail or commit to. A write creates it if it is missing.")
    private String branch = "main";

    @UriParam(
            label = "writing",
            enums = "uncompressed,snappy,gzip,lz4,zstd",
            description = "The Parquet codec. By default the table's, else zstd.")
    private @Nullable String compression;

    @UriParam(
            label = "writing",
            description = "The size at which a data file is closed. By default the table's, else 512MiB.")
    private @Nullable String targetFileSize;

    @UriParam(
            label = "writing",
            defaultValue = "10",
            description = "How often a failed commit is tried again, with back-off and jitter.")
    private int commitRetries = 10;

    @UriParam(label = "writing", defaultValue = "true", description = "Merges small manifests while committing.")
    private boolean manifestMerge = true;

    @UriParam(
            label = "writing",
            prefix = "snapshotProperty.",
            multiValue = true,
            description = "An entry for the summary of each snapshot.")
    private Map<String, Object> snapshotProperty = new LinkedHashMap<>();

    @UriParam(
            label = "writing",
            description = "The longest wait for a commit. The exchange then fails with TIMEOUT or, if its commit has "
                    + "started, COMMIT_UNKNOWN. Off by default.")
    private @Nullable String writeTimeout;

    @UriParam(
            label = "writing",
            description = "A key that is stored with the commit. An exchange whose key has landed succeeds and writes "
                    + "nothing. Simple.")
    private @Nullable String idempotencyKey;

    @UriParam(
            label = "writing",
            defaultValue = "7d",
            description = "How long an idempotency key is kept, and the mark of a file that stays in its folder.")
    private String idempotencyWindow = "7d";

    @UriParam(
            label = "writing",
            defaultValue = "4",
            description = "The most batches of one table that are being written or committed.")
    private int maxInFlight = 4;

    @UriParam(
            label = "errors",
            description = "An endpoint that gets each bad row, so that the good rows of its exchange land.")
    private @Nullable String deadLetterUri;

    @UriParam(
            label = "errors",
            description =
                    "A table of the same catalog that gets each bad row, in place of deadLetterUri. It is created if "
                            + "it is missing.")
    private @Nullable String deadLetterTable;

    @UriParam(
            label = "registry",
            description =
                    "The schema registry that decodes the values which start with a schema id. Commas separate its nodes.")
    private @Nullable String schemaRegistryUrl;

    @UriParam(
            label = "registry,security",
            secret = true,
            description = "The user, or API key, for basic authentication at the schema registry.")
    private @Nullable String schemaRegistryUsername;

    @UriParam(
            label = "registry,security",
            secret = true,
            description = "The password, or API secret, for basic authentication at the schema registry.")
    private @Nullable String schemaRegistryPassword;

    @UriParam(label = "registry,security", secret = true, description = "A bearer token for the schema registry.")
    private @Nullable String schemaRegistryToken;

    @UriParam(
            label = "registry,security",
            secret = true,
            prefix = "schemaRegistryHeader.",
            multiValue = true,
            description = "An HTTP header for every request to the schema registry.")
    private Map<String, Object> schemaRegistryHeader = new LinkedHashMap<>();

    @UriParam(
            label = "errors",
            defaultValue = "32MiB",
            description = "The size past which a row is refused. At most 256MiB.")
    private String maxRowBytes = "32MiB";

    @UriParam(
            label = "errors",
            defaultValue = "64",
            description = "The nesting past which a row is refused. At most 1000.")
    private int maxDepth = 64;

    @UriParam(
            label = "errors",
            defaultValue = "2000",
            description = "The most leaf columns that creation or evolution may give a table.")
    private int maxColumns = 2000;

    @UriParam(label = "batching", description = "Closes a table's batch at this many rows.")
    private int batchCount;

    @UriParam(label = "batching", description = "Closes a table's batch at this size of input.")
    private @Nullable String batchBytes;

    @UriParam(
            label = "batching",
            description =
                    "Closes a table's batch this long after its first row; 0 for never. By default 10s once another "
                            + "batch option is set or the exchange does not wait.")
    private @Nullable String batchPeriod;

    @UriParam(label = "batching", description = "A predicate. The message for which it is true ends its batch. Simple.")
    private @Nullable String batchCheck;

    @UriParam(
            label = "batching",
            description =
                    "A Processor bean that gets each closed batch as a list of messages. What it leaves in the body "
                            + "is written.")
    private @Nullable Processor batchProcessor;

    @UriParam(
            label = "batching",
            defaultValue = "true",
            description =
                    "With false, an exchange returns once its body is read and checked, and its source's completions "
                            + "wait for the commit. By default true, but false for records whose source the component tracks, such as Kafka.")
    private @Nullable Boolean waitForCommit;

    @UriParam(
            label = "kafka",
            enums = "atLeastOnce,exactlyOnce",
            description = "With exactlyOnce, the source's offsets are stored in the table with their rows. By default"
                    + " exactly once wherever the route allows it, else at least once.")
    private @Nullable String delivery;

    @UriParam(
            label = "kafka",
            description = "The name under which offsets are stored, unique for each table. By default the id that you"
                    + " gave the route, else a name that stays the same over restarts.")
    private @Nullable String sinkId;

    @UriParam(
            label = "kafka",
            defaultValue = "fail",
            enums = "fail,skip",
            description = "For Kafka records that are gone before they landed, by retention or truncation, or that the"
                    + " table has lost in a rollback. With fail, the route stops with HISTORY_CHANGED, which names their"
                    + " offsets. With skip, it logs them and goes on.")
    private String onDataLoss = "fail";

    @UriParam(
            label = "kafka",
            description = "Adds the column _kafka, with each record's topic, partition, offset, timestamp and key.")
    private boolean kafkaMetadata;

    public IcebergConfiguration copy() {
        try {
            IcebergConfiguration copy = (IcebergConfiguration) clone();
            copy.setCatalogProperty(getCatalogProperty());
            copy.setCatalogHeader(getCatalogHeader());
            copy.setSchemaRegistryHeader(schemaRegistryHeader);
            copy.setTableProperty(tableProperty);
            copy.setColumn(column);
            copy.setSnapshotProperty(snapshotProperty);
            return copy;
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    public @Nullable String getTableField() {
        return tableField;
    }

    public void setTableField(@Nullable String tableField) {
        this.tableField = tableField;
    }

    public String getTableNames() {
        return tableNames;
    }

    public void setTableNames(String tableNames) {
        this.tableNames = tableNames;
    }

    public @Nullable String getAllowedTables() {
        return allowedTables;
    }

    public void setAllowedTables(@Nullable String allowedTables) {
        this.allowedTables = allowedTables;
    }

    public int getMaxTables() {
        return maxTables;
    }

    public void setMaxTables(int maxTables) {
        this.maxTables = maxTables;
    }

    public boolean isAutoCreate() {
        return autoCreate;
    }

    public void setAutoCreate(boolean autoCreate) {
        this.autoCreate = autoCreate;
    }

    public boolean isSchemaEvolution() {
        return schemaEvolution;
    }

    public void setSchemaEvolution(boolean schemaEvolution) {
        this.schemaEvolution = schemaEvolution;
    }

    public @Nullable String getColumns() {
        return columns;
    }

    public void setColumns(@Nullable String columns) {
        this.columns = columns;
    }

    public boolean isStrictColumns() {
        return strictColumns;
    }

    public void setStrictColumns(boolean strictColumns) {
        this.strictColumns = strictColumns;
    }

    public @Nullable String getPartitionSpec() {
        return partitionSpec;
    }

    public void setPartitionSpec(@Nullable String partitionSpec) {
        this.partitionSpec = partitionSpec;
    }

    public @Nullable String getSortOrder() {
        return sortOrder;
    }

    public void setSortOrder(@Nullable String sortOrder) {
        this.sortOrder = sortOrder;
    }

    public @Nullable String getTableLocation() {
        return tableLocation;
    }

    public void setTableLocation(@Nullable String tableLocation) {
        this.tableLocation = tableLocation;
    }

    public Map<String, Object> getTableProperty() {
        return tableProperty;
    }

    public void setTableProperty(Map<String, Object> tableProperty) {
        this.tableProperty = new LinkedHashMap<>(tableProperty);
    }

    public int getFormatVersion() {
        return formatVersion;
    }

    public void setFormatVersion(int formatVersion) {
        this.formatVersion = formatVersion;
        formatVersionGiven = true;
    }

    public boolean hasFormatVersion() {
        return formatVersionGiven;
    }

    public Map<String, Object> getColumn() {
        return column;
    }

    public void setColumn(Map<String, Object> column) {
        this.column = new LinkedHashMap<>(column);
    }

    public String getNumbers() {
        return numbers;
    }

    public void setNumbers(String numbers) {
        this.numbers = numbers;
    }

    public boolean isInferTimestamps() {
        return inferTimestamps;
    }

    public void setInferTimestamps(boolean inferTimestamps) {
        this.inferTimestamps = inferTimestamps;
    }

    public @Nullable String getTimeZone() {
        return timeZone;
    }

    public void setTimeZone(@Nullable String timeZone) {
        this.timeZone = timeZone;
    }

    public @Nullable String getEpochUnit() {
        return epochUnit;
    }

    public void setEpochUnit(@Nullable String epochUnit) {
        this.epochUnit = epochUnit;
    }

    public @Nullable String getDateFormat() {
        return dateFormat;
    }

    public void setDateFormat(@Nullable String dateFormat) {
        this.dateFormat = dateFormat;
    }

    public @Nullable String getTimestampFormat() {
        return timestampFormat;
    }

    public void setTimestampFormat(@Nullable String timestampFormat) {
        this.timestampFormat = timestampFormat;
    }

    public @Nullable String getDecimalSeparator() {
        return decimalSeparator;
    }

    public void setDecimalSeparator(@Nullable String decimalSeparator) {
        this.decimalSeparator = decimalSeparator;
    }

    public @Nullable String getGroupingSeparator() {
        return groupingSeparator;
    }

    public void setGroupingSeparator(@Nullable String groupingSeparator) {
        this.groupingSeparator = groupingSeparator;
    }

    public @Nullable String getNullValues() {
        return nullValues;
    }

    public void setNullValues(@Nullable String nullValues) {
        this.nullValues = nullValues;
    }

    public boolean isSkipEmptyRows() {
        return skipEmptyRows;
    }

    public void setSkipEmptyRows(boolean skipEmptyRows) {
        this.skipEmptyRows = skipEmptyRows;
    }

    public String getUnknownFields() {
        return unknownFields;
    }

    public void setUnknownFields(String unknownFields) {
        this.unknownFields = unknownFields;
    }

    public String getOnTypeMismatch() {
        return onTypeMismatch;
    }

    public void setOnTypeMismatch(String onTypeMismatch) {
        this.onTypeMismatch = onTypeMismatch;
    }

    public String getOperation() {
        return operation;
    }

    public void setOperation(String operation) {
        this.operation = operation;
    }

    public String getBranch() {
        return branch;
    }

    public void setBranch(String branch) {
        this.branch = branch;
    }

    public @Nullable String getCompression() {
        return compression;
    }

    public void setCompression(@Nullable String compression) {
        this.compression = compression;
    }

    public @Nullable String getTargetFileSize() {
        return targetFileSize;
    }

    public void setTargetFileSize(@Nullable String targetFileSize) {
        this.targetFileSize = targetFileSize;
    }

    public int getCommitRetries() {
        return commitRetries;
    }

    public void setCommitRetries(int commitRetries) {
        this.commitRetries = commitRetries;
    }

    public boolean isManifestMerge() {
        return manifestMerge;
    }

    public void setManifestMerge(boolean manifestMerge) {
        this.manifestMerge = manifestMerge;
    }

    public Map<String, Object> getSnapshotProperty() {
        return snapshotProperty;
    }

    public void setSnapshotProperty(Map<String, Object> snapshotProperty) {
        this.snapshotProperty = new LinkedHashMap<>(snapshotProperty);
    }

    public @Nullable String getWriteTimeout() {
        return writeTimeout;
    }

    public void setWriteTimeout(@Nullable String writeTimeout) {
        this.writeTimeout = writeTimeout;
    }

    public @Nullable String getIdempotencyKey() {
        return idempotencyKey;
    }

    public void setIdempotencyKey(@Nullable String idempotencyKey) {
        this.idempotencyKey = idempotencyKey;
    }

    public String getIdempotencyWindow() {
        return idempotencyWindow;
    }

    public void setIdempotencyWindow(String idempotencyWindow) {
        this.idempotencyWindow = idempotencyWindow;
    }

    public int getMaxInFlight() {
        return maxInFlight;
    }

    public void setMaxInFlight(int maxInFlight) {
        this.maxInFlight = maxInFlight;
    }

    public @Nullable String getDeadLetterUri() {
        return deadLetterUri;
    }

    public void setDeadLetterUri(@Nullable String deadLetterUri) {
        this.deadLetterUri = deadLetterUri;
    }

    public @Nullable String getDeadLetterTable() {
        return deadLetterTable;
    }

    public void setDeadLetterTable(@Nullable String deadLetterTable) {
        this.deadLetterTable = deadLetterTable;
    }

    public @Nullable String getSchemaRegistryUrl() {
        return schemaRegistryUrl;
    }

    public void setSchemaRegistryUrl(@Nullable String schemaRegistryUrl) {
        this.schemaRegistryUrl = schemaRegistryUrl;
    }

    public @Nullable String getSchemaRegistryUsername() {
        return schemaRegistryUsername;
    }

    public void setSchemaRegistryUsername(@Nullable String schemaRegistryUsername) {
        this.schemaRegistryUsername = schemaRegistryUsername;
    }

    public @Nullable String getSchemaRegistryPassword() {
        return schemaRegistryPassword;
    }

    public void setSchemaRegistryPassword(@Nullable String schemaRegistryPassword) {
        this.schemaRegistryPassword = schemaRegistryPassword;
    }

    public @Nullable String getSchemaRegistryToken() {
        return schemaRegistryToken;
    }

    public void setSchemaRegistryToken(@Nullable String schemaRegistryToken) {
        this.schemaRegistryToken = schemaRegistryToken;
    }

    public Map<String, Object> getSchemaRegistryHeader() {
        return schemaRegistryHeader;
    }

    public void setSchemaRegistryHeader(Map<String, Object> schemaRegistryHeader) {
        this.schemaRegistryHeader = new LinkedHashMap<>(schemaRegistryHeader);
    }

    public String getMaxRowBytes() {
        return maxRowBytes;
    }

    public void setMaxRowBytes(String maxRowBytes) {
        this.maxRowBytes = maxRowBytes;
    }

    public int getMaxDepth() {
        return maxDepth;
    }

    public void setMaxDepth(int maxDepth) {
        this.maxDepth = maxDepth;
    }

    public int getMaxColumns() {
        return maxColumns;
    }

    public void setMaxColumns(int maxColumns) {
        this.maxColumns = maxColumns;
    }

    public int getBatchCount() {
        return batchCount;
    }

    public void setBatchCount(int batchCount) {
        this.batchCount = batchCount;
    }

    public @Nullable String getBatchBytes() {
        return batchBytes;
    }

    public void setBatchBytes(@Nullable String batchBytes) {
        this.batchBytes = batchBytes;
    }

    public @Nullable String getBatchPeriod() {
        return batchPeriod;
    }

    public void setBatchPeriod(@Nullable String batchPeriod) {
        this.batchPeriod = batchPeriod;
    }

    public @Nullable String getBatchCheck() {
        return batchCheck;
    }

    public void setBatchCheck(@Nullable String batchCheck) {
        this.batchCheck = batchCheck;
    }

    public @Nullable Processor getBatchProcessor() {
        return batchProcessor;
    }

    public void setBatchProcessor(@Nullable Processor batchProcessor) {
        this.batchProcessor = batchProcessor;
    }

    public @Nullable Boolean getWaitForCommit() {
        return waitForCommit;
    }

    public void setWaitForCommit(@Nullable Boolean waitForCommit) {
        this.waitForCommit = waitForCommit;
    }

    public @Nullable String getDelivery() {
        return delivery;
    }

    public void setDelivery(@Nullable String delivery) {
        this.delivery = delivery;
    }

    public @Nullable String getSinkId() {
        return sinkId;
    }

    public void setSinkId(@Nullable String sinkId) {
        this.sinkId = sinkId;
    }

    public String getOnDataLoss() {
        return onDataLoss;
    }

    public void setOnDataLoss(String onDataLoss) {
        this.onDataLoss = onDataLoss;
    }

    public boolean isKafkaMetadata() {
        return kafkaMetadata;
    }

    public void setKafkaMetadata(boolean kafkaMetadata) {
        this.kafkaMetadata = kafkaMetadata;
    }
}
