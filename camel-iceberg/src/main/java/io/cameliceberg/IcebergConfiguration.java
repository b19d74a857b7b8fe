package io.cameliceberg;

import static io.cameliceberg.internal.camel.options.Operation.ALTER;
import static io.cameliceberg.internal.camel.options.Operation.COMPACT;
import static io.cameliceberg.internal.camel.options.Operation.DESCRIBE;
import static io.cameliceberg.internal.camel.options.Operation.DROP_NAMESPACE;
import static io.cameliceberg.internal.camel.options.Operation.DROP_TABLE;
import static io.cameliceberg.internal.camel.options.Operation.DROP_TAG;
import static io.cameliceberg.internal.camel.options.Operation.EXPIRE_SNAPSHOTS;
import static io.cameliceberg.internal.camel.options.Operation.Kind.APPENDS;
import static io.cameliceberg.internal.camel.options.Operation.Kind.COMMANDS;
import static io.cameliceberg.internal.camel.options.Operation.Kind.KEYED_WRITES;
import static io.cameliceberg.internal.camel.options.Operation.Kind.OVERWRITES;
import static io.cameliceberg.internal.camel.options.Operation.LIST_NAMESPACES;
import static io.cameliceberg.internal.camel.options.Operation.LIST_TABLES;
import static io.cameliceberg.internal.camel.options.Operation.MERGE;
import static io.cameliceberg.internal.camel.options.Operation.OVERWRITE;
import static io.cameliceberg.internal.camel.options.Operation.READ;
import static io.cameliceberg.internal.camel.options.Operation.REMOVE_ORPHANS;
import static io.cameliceberg.internal.camel.options.Operation.REPLAY;
import static io.cameliceberg.internal.camel.options.Operation.ROLLBACK;
import static io.cameliceberg.internal.camel.options.Operation.TAG;
import static io.cameliceberg.internal.camel.options.Operation.TAIL;
import static io.cameliceberg.internal.camel.options.Operation.UPSERT;
import static io.cameliceberg.internal.camel.options.OptionRule.Authentication.BEARER_TOKEN;
import static io.cameliceberg.internal.camel.options.OptionRule.Authentication.OAUTH2;
import static io.cameliceberg.internal.camel.options.OptionRule.Authentication.SIGV4;
import static io.cameliceberg.internal.catalog.CatalogKind.JDBC;
import static io.cameliceberg.internal.catalog.CatalogKind.NESSIE;
import static io.cameliceberg.internal.catalog.CatalogKind.REST;

import io.cameliceberg.internal.camel.options.Operation;
import io.cameliceberg.internal.camel.options.OptionRule;
import io.cameliceberg.internal.camel.options.OptionTable;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.camel.Processor;
import org.apache.camel.spi.StateRepository;
import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriParams;
import org.apache.camel.support.jsse.SSLContextParameters;
import org.apache.iceberg.catalog.Catalog;
import org.jspecify.annotations.Nullable;

/**
 * The options of an {@code iceberg:} endpoint. Those of the component are the defaults of its endpoints.
 *
 * <p>Sizes, durations and choices are text here, as in a URI. Camel would read {@code 32m} on a number as minutes, and an
 * empty placeholder must be able to leave an option unset. They are parsed when the route starts.
 */
@UriParams
public class IcebergConfiguration implements Cloneable {
    // The fields are the one table of options. To add an option:
    //  1. Add its field, with a getter and a setter. Its @UriParam describes it for the manual, the Kamelets and
    //     Spring Boot. Add an @OptionRule if only some operations or catalogs take it.
    //  2. Parse it in the reader of its group: SettingsReader, ReadSettings, CatalogSettings or StorageSettings.

    private static final String ONE_SNAPSHOT = "cannot go with an overwrite, which is one exchange and one snapshot";
    private static final String NO_BAD_ROWS =
            "cannot go with an overwrite, which would remove the stored row in place of a bad one";

    @UriParam(
            label = "catalog",
            description =
                    "The warehouse's location, or the catalog's name for it. With no other catalog option, a path "
                            + "that is absolute or starts with . or file: gives the embedded catalog in that folder.")
    private @Nullable String warehouse;

    @UriParam(
            label = "catalog",
            description = "The address of the catalog: http(s): is REST, jdbc: is JDBC, thrift: is Hive.")
    private @Nullable String catalogUri;

    @UriParam(
            label = "catalog",
            enums = "rest,jdbc,glue,hadoop,hive,nessie",
            description = "The kind of catalog. By default it follows from catalogUri.")
    private @Nullable String catalogType;

    @UriParam(
            label = "catalog",
            defaultValue = "default",
            description = "The catalog's name. Other engines need the same one to open the embedded catalog.")
    private String catalogName = "default";

    @UriParam(label = "catalog", description = "A ready Iceberg Catalog bean, which the component never closes.")
    private @Nullable Catalog catalog;

    @UriParam(
            label = "catalog,security",
            secret = true,
            prefix = "catalogProperty.",
            multiValue = true,
            description = "Any Iceberg catalog or FileIO property. It wins over the other options.")
    private Map<String, Object> catalogProperty = new LinkedHashMap<>();

    @UriParam(
            label = "catalog,security",
            secret = true,
            prefix = "catalogHeader.",
            multiValue = true,
            description = "An HTTP header for every request to a REST catalog or Nessie.")
    @OptionRule(catalogs = {REST, NESSIE})
    private Map<String, Object> catalogHeader = new LinkedHashMap<>();

    @UriParam(label = "catalog", description = "The user of a JDBC catalog.")
    @OptionRule(catalogs = JDBC)
    private @Nullable String catalogUsername;

    @UriParam(
            label = "catalog,security",
            secret = true,
            description = "The password of a JDBC catalog. One inside catalogUri is refused.")
    @OptionRule(catalogs = JDBC)
    private @Nullable String catalogPassword;

    @UriParam(label = "catalog", description = "The client's id, for OAuth2's client credentials flow.")
    @OptionRule(
            catalogs = {REST, NESSIE},
            authentication = OAUTH2)
    private @Nullable String oauth2ClientId;

    @UriParam(
            label = "catalog,security",
            secret = true,
            description = "The client's secret, for OAuth2's client credentials flow.")
    @OptionRule(
            catalogs = {REST, NESSIE},
            authentication = OAUTH2)
    private @Nullable String oauth2ClientSecret;

    @UriParam(label = "catalog", description = "The scope to ask a token for. By default catalog.")
    @OptionRule(
            catalogs = {REST, NESSIE},
            authentication = OAUTH2)
    private @Nullable String oauth2Scope;

    @UriParam(
            label = "catalog",
            description =
                    "The token endpoint. A relative one is appended to catalogUri. By default " + "/v1/oauth/tokens.")
    @OptionRule(
            catalogs = {REST, NESSIE},
            authentication = OAUTH2)
    private @Nullable String oauth2ServerUri;

    @UriParam(
            label = "catalog,security",
            secret = true,
            description = "A ready token for every request to the catalog.")
    @OptionRule(
            catalogs = {REST, NESSIE},
            authentication = BEARER_TOKEN)
    private @Nullable String bearerToken;

    @UriParam(
            label = "catalog",
            description = "Signs each request to a REST catalog for this AWS service, such as glue or s3tables, "
                    + "with the aws* credentials.")
    @OptionRule(catalogs = REST, authentication = SIGV4)
    private @Nullable String sigv4Service;

    @UriParam(label = "catalog", description = "The region to sign for. By default awsRegion.")
    @OptionRule(catalogs = REST, authentication = SIGV4)
    private @Nullable String sigv4Region;

    @UriParam(
            label = "catalog",
            enums = "vendedCredentials,remoteSigning,none",
            description = "How a REST catalog is asked to give access to files. By default vendedCredentials, or "
                    + "none where storage credentials are set.")
    @OptionRule(catalogs = REST)
    private @Nullable String accessDelegation;

    @UriParam(
            label = "catalog,security",
            description =
                    "The certificates to trust, and to show, when connecting to the catalog and its token " + "server.")
    @OptionRule(catalogs = {REST, NESSIE})
    private @Nullable SSLContextParameters sslContextParameters;

    @UriParam(
            label = "catalog,security",
            defaultValue = "false",
            description = "Trust any certificate that the catalog and its token server show. For tests only.")
    @OptionRule(catalogs = {REST, NESSIE})
    private boolean tlsSkipVerify;

    @UriParam(
            label = "catalog",
            description = "The branch or tag, with catalogType=nessie. By default the server's default branch.")
    @OptionRule(catalogs = NESSIE)
    private @Nullable String nessieReference;

    @UriParam(
            label = "catalog",
            defaultValue = "60s",
            description = "The longest wait for one catalog request; 0 for no limit.")
    private String requestTimeout = "60s";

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

    @UriParam(
            label = "routing",
            description =
                    "The field whose value takes the place of the asterisk in the path, so that each row picks its table.")
    @OptionRule(notForKinds = COMMANDS)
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
    @OptionRule(notFor = {LIST_NAMESPACES, LIST_TABLES, DROP_NAMESPACE})
    private @Nullable String allowedTables;

    @UriParam(label = "routing", defaultValue = "1000", description = "The most tables that the endpoint writes to.")
    private int maxTables = 1000;

    @UriParam(
            label = "formats",
            defaultValue = "auto",
            enums = "auto,json,csv,parquet,avro",
            description = "The format of a body of bytes or text. auto goes by its first bytes, then by its file's name"
                    + " or its Content-Type, and else takes JSON. Gzip, zstd and zip are unpacked first.")
    @OptionRule(onlyForKinds = {APPENDS, OVERWRITES, KEYED_WRITES})
    private String format = "auto";

    @UriParam(
            label = "formats",
            description = "The encoding of CSV, such as windows-1252. Unset: that of the file's endpoint or of the"
                    + " Content-Type, else UTF-8.")
    @OptionRule(onlyForKinds = {APPENDS, OVERWRITES, KEYED_WRITES})
    private @Nullable String charset;

    @UriParam(
            label = "formats",
            description = "The character between the cells of CSV, or the word tab or space. Unset: the comma,"
                    + " semicolon, tab or bar that the first lines use.")
    @OptionRule(onlyForKinds = {APPENDS, OVERWRITES, KEYED_WRITES})
    private @Nullable String delimiter;

    @UriParam(
            label = "formats",
            description = "The lines of CSV above its headings. Unset: those of a title that an empty row follows.")
    @OptionRule(onlyForKinds = {APPENDS, OVERWRITES, KEYED_WRITES})
    private @Nullable Integer skipLines;

    @UriParam(
            label = "formats",
            defaultValue = "true",
            description = "Whether CSV starts with a line of headings. If not, columns names the cells in their order."
                    + " Unless true is set explicitly, a file whose first line looks like a row is refused.")
    @OptionRule(onlyForKinds = {APPENDS, OVERWRITES, KEYED_WRITES})
    private @Nullable Boolean header;

    @UriParam(
            label = "formats",
            description = "Takes a row of CSV that has fewer cells than headings, with null for its last cells. A file"
                    + " that was cut short then goes unnoticed.")
    @OptionRule(
            onlyForKinds = {APPENDS, OVERWRITES, KEYED_WRITES},
            onlyFor = REPLAY)
    private boolean allowMissingCells;

    @UriParam(
            label = "shaping",
            description = "Where the rows are in each document of a body, such as: data.items. It is read as a stream.")
    @OptionRule(onlyForKinds = {APPENDS, OVERWRITES, KEYED_WRITES})
    private @Nullable String rowsPath;

    @UriParam(
            label = "shaping",
            description = "Fields that are never stored, such as: card, who.mail. With alter, the columns to drop.")
    @OptionRule(
            onlyForKinds = {APPENDS, OVERWRITES, KEYED_WRITES},
            onlyFor = {ALTER, REPLAY})
    private @Nullable String exclude;

    @UriParam(
            label = "shaping",
            description = "New names for fields, or with alter for columns, such as: ID as order_id, who.city as town."
                    + " Other options use the new name.")
    @OptionRule(
            onlyForKinds = {APPENDS, OVERWRITES, KEYED_WRITES},
            onlyFor = {ALTER, REPLAY})
    private @Nullable String rename;

    @UriParam(label = "schema", description = "Creates a missing namespace and table, from columns and the first rows.")
    private boolean autoCreate;

    @UriParam(
            label = "schema",
            description = "Adds new fields as optional columns, and widens or retypes a column when a value needs it."
                    + " Implies autoCreate.")
    private boolean schemaEvolution;

    @UriParam(
            label = "schema",
            defaultValue = "1GiB",
            description = "The largest table that schemaEvolution rewrites to retype a column; 0 for none.")
    private String retypeLimit = "1GiB";

    @UriParam(
            label = "schema",
            description =
                    "The first types of the columns that it names, such as: id long not null, total decimal(12,2). "
                            + "The rest are inferred. With alter, the types to give them.")
    private @Nullable String columns;

    @UriParam(
            label = "schema",
            description = "Takes columns as the whole schema, with which an existing table must agree.")
    private boolean strictColumns;

    @UriParam(
            label = "schema",
            description = "The partitioning of new tables and for alter, such as: (day(ts), bucket(4, id)). Simple.")
    @OptionRule(allowsExpression = true)
    private @Nullable String partitionSpec;

    @UriParam(label = "schema", description = "The sort order of new tables and for alter, such as: country, ts desc.")
    private @Nullable String sortOrder;

    @UriParam(
            label = "schema",
            description = "A prefix for the location of new tables, to which namespace/table is added.")
    private @Nullable String tableLocation;

    @UriParam(
            label = "schema",
            prefix = "tableProperty.",
            multiValue = true,
            description = "A property for new tables and for alter.")
    private Map<String, Object> tableProperty = new LinkedHashMap<>();

    @UriParam(
            label = "schema",
            defaultValue = "2",
            description = "The Iceberg format version of new tables: 2 or 3. In Unity Catalog the default is 3.")
    private @Nullable Integer formatVersion; // Null until it is set, since the default depends on the catalog.

    @UriParam(
            label = "schema",
            prefix = "column.",
            multiValue = true,
            description = "Adds a field of this name to each row of the message. Simple.")
    @OptionRule(allowsExpression = true)
    private Map<String, Object> column = new LinkedHashMap<>();

    @UriParam(
            label = "values",
            defaultValue = "auto",
            enums = "auto,double",
            description = "With auto, 7 is inferred as long and 7.5 as double. With double, both are double.")
    private String numbers = "auto";

    @UriParam(
            label = "values",
            description = "Objects below this level become one column of JSON text, or a variant in format version 3."
                    + " The row is level 1. Off by default.")
    private int inferDepth;

    @UriParam(label = "values", description = "Infers timestamptz, timestamp or date from ISO 8601 text.")
    private boolean inferTimestamps;

    @UriParam(label = "values", description = "The zone of times that have no offset, such as Europe/Berlin.")
    private @Nullable String timeZone;

    @UriParam(
            label = "values",
            enums = "seconds,millis,micros,nanos",
            description = "What a number counts since 1970, when it goes into a timestamp column.")
    private @Nullable String epochUnit;

    @UriParam(
            label = "values",
            description =
                    "A Java pattern for dates that are not ISO 8601, such as dd/MM/yyyy. CSV needs it only if its dates read two ways.")
    private @Nullable String dateFormat;

    @UriParam(
            label = "values",
            description = "A Java pattern for timestamps that are not ISO 8601, such as dd/MM/yyyy HH:mm.")
    private @Nullable String timestampFormat;

    @UriParam(
            label = "values",
            description =
                    "The decimal separator of numbers in text, if it is not a point. CSV needs it only if its numbers read two ways.")
    private @Nullable String decimalSeparator;

    @UriParam(label = "values", description = "The thousands separator of numbers in text.")
    private @Nullable String groupingSeparator;

    @UriParam(label = "values", description = "Text that stands for null, separated by commas, such as: NULL,N/A.")
    private @Nullable String nullValues;

    @UriParam(label = "values", description = "Leaves out rows whose fields are all null or empty.")
    private boolean skipEmptyRows;

    @UriParam(
            label = "values",
            enums = "reject,ignore,rescue",
            description =
                    "What becomes of a field that has no column and gets none. With rescue it is kept as JSON in the "
                            + "column _rescued. By default rescue under schemaEvolution, else reject.")
    private @Nullable String unknownFields;

    @UriParam(
            label = "values",
            defaultValue = "reject",
            enums = "reject,rescue",
            description = "With rescue, a value that does not fit an optional column leaves it null and is kept in "
                    + "_rescued.")
    private String onTypeMismatch = "reject";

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
            label = "writing",
            defaultValue = "append",
            enums = Operation.NAMES,
            description = "What the endpoint does.")
    private String operation = "append";

    @UriParam(
            label = "writing",
            defaultValue = "main",
            description = "The branch to read, tail, commit to, publish or drop. A write creates it if it is missing.")
    @OptionRule(
            notFor = {
                ALTER,
                DROP_TAG,
                LIST_NAMESPACES,
                LIST_TABLES,
                DROP_TABLE,
                DROP_NAMESPACE,
                EXPIRE_SNAPSHOTS,
                REMOVE_ORPHANS
            })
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
    @OptionRule(allowsExpression = true)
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

    @UriParam(label = "writing", description = "Lets overwrite, overwritePartitions and replace run with no rows.")
    @OptionRule(
            onlyForKinds = OVERWRITES,
            refusal = "is for the overwrites: overwrite, overwritePartitions and replace",
            off = "false")
    private boolean allowEmpty;

    @UriParam(
            label = "writing",
            description = "Lands the rows for several tables in one transaction, which only some REST catalogs offer.")
    private boolean atomicTables;

    @UriParam(label = "batching", description = "Closes a table's batch at this many rows.")
    @OptionRule(notForKinds = OVERWRITES, refusal = ONE_SNAPSHOT, off = "0")
    private int batchCount;

    @UriParam(label = "batching", description = "Closes a table's batch at this size of input.")
    @OptionRule(notForKinds = OVERWRITES, refusal = ONE_SNAPSHOT)
    private @Nullable String batchBytes;

    @UriParam(
            label = "batching",
            description =
                    "Closes a table's batch this long after its first row; 0 for never. By default 10s once another "
                            + "batch option is set or the exchange does not wait.")
    @OptionRule(notForKinds = OVERWRITES, refusal = ONE_SNAPSHOT)
    private @Nullable String batchPeriod;

    @UriParam(label = "batching", description = "A predicate. The message for which it is true ends its batch. Simple.")
    @OptionRule(notForKinds = OVERWRITES, refusal = ONE_SNAPSHOT, allowsExpression = true)
    private @Nullable String batchCheck;

    @UriParam(
            label = "batching",
            description =
                    "A Processor bean that gets each closed batch as a list of messages. What it leaves in the body "
                            + "is written.")
    @OptionRule(notForKinds = OVERWRITES, refusal = ONE_SNAPSHOT)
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
    @OptionRule(notForKinds = OVERWRITES, refusal = ONE_SNAPSHOT, off = "atLeastOnce")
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

    @UriParam(
            label = "upserts",
            description =
                    "The columns that identify a row, with commas between them. By default the table's identifier fields; else the fields of Debezium's message key, or the keys of a tailed table. Debezium's events and the rows of a change feed may have none, and a replay of those needs the value none. Simple.")
    @OptionRule(onlyForKinds = KEYED_WRITES, onlyFor = REPLAY, allowsExpression = true)
    private @Nullable String keys;

    @UriParam(
            label = "upserts",
            description =
                    "Ignores a change in which this column is less than in the stored row, or than in an earlier change of its batch.")
    @OptionRule(onlyForKinds = KEYED_WRITES, onlyFor = REPLAY)
    private @Nullable String orderField;

    @UriParam(label = "upserts", description = "A boolean column that a delete sets, in place of removing the row.")
    @OptionRule(onlyForKinds = KEYED_WRITES, onlyFor = REPLAY)
    private @Nullable String softDeleteField;

    @UriParam(
            label = "upserts",
            description =
                    "The column that a plain Kafka key, such as 7, is the value of, so that a tombstone can delete its row. A key with fields does not need it. The value none passes tombstones over.")
    @OptionRule(onlyFor = {UPSERT, MERGE, REPLAY})
    private @Nullable String tombstoneKey;

    @UriParam(
            label = "upserts",
            enums = "debezium",
            description =
                    "The format of the change events that the rows come in. An upsert applies them. An append keeps each as a row of a log, but only if its own endpoint sets this.")
    @OptionRule(
            onlyForKinds = APPENDS,
            onlyFor = {UPSERT, MERGE, REPLAY})
    private @Nullable String cdcFormat;

    @UriParam(
            label = "upserts",
            description = "The field of a flat record that holds c, r, u or d (insert, update or delete).")
    @OptionRule(onlyFor = {UPSERT, MERGE, REPLAY})
    private @Nullable String cdcField;

    @UriParam(
            label = "upserts",
            defaultValue = "position",
            enums = "position,equality",
            description =
                    "How old rows are removed. With equality they are never looked up, but fewer engines can read the table.")
    @OptionRule(onlyForKinds = KEYED_WRITES, off = "position")
    private String deleteMode = "position";

    @UriParam(
            label = "reading",
            description = "The rows to read, tail or overwrite, such as: country = 'DE' and status = :#status.")
    @OptionRule(
            onlyFor = {OVERWRITE, READ, TAIL},
            refusal = "is for operation=overwrite and read, and for from(); to delete by filter, use overwrite with"
                    + " allowEmpty=true",
            allowsExpression = true)
    private @Nullable String filter;

    @UriParam(
            label = "reading",
            description = "The columns to read, in this order, such as: id, customer.name. By default all.")
    @OptionRule(onlyFor = {READ, TAIL})
    private @Nullable String select;

    @UriParam(label = "reading", description = "The most rows to read.")
    @OptionRule(onlyFor = READ)
    private @Nullable String limit;

    @UriParam(
            label = "reading",
            defaultValue = "true",
            description = "Whether filter and select must spell a column in its own letter case.")
    private boolean caseSensitive = true;

    @UriParam(label = "reading", description = "The snapshot to read, describe, tag or roll back to. Simple.")
    @OptionRule(
            onlyFor = {READ, DESCRIBE, TAG, ROLLBACK},
            allowsExpression = true)
    private @Nullable String snapshotId;

    @UriParam(
            label = "reading",
            description = "In place of snapshotId: the snapshot that was current at this time, such as"
                    + " 2026-03-01T12:00:00Z. Simple.")
    @OptionRule(
            onlyFor = {READ, DESCRIBE, TAG, ROLLBACK},
            allowsExpression = true)
    private @Nullable String asOf;

    @UriParam(
            label = "reading",
            description =
                    "The tag to read, describe, roll back to or drop. With operation=tag, the name to give. Simple.")
    @OptionRule(
            onlyFor = {READ, DESCRIBE, TAG, ROLLBACK, DROP_TAG},
            allowsExpression = true)
    private @Nullable String tag;

    @UriParam(
            label = "reading",
            description = "Reads a table that is in no catalog: the location of a metadata file, or its name in the"
                    + " table's metadata folder under warehouse.")
    @OptionRule(onlyFor = {READ, DESCRIBE})
    private @Nullable String metadataFile;

    @UriParam(
            label = "reading",
            defaultValue = "list",
            enums = "list,iterator,jsonLines,csv",
            description = "The body of a read or a tail: a list or an iterator of maps, or a stream of text.")
    @OptionRule(onlyFor = {READ, TAIL})
    private String outputType = "list";

    @UriParam(
            label = "reading",
            description = "In CSV, puts an apostrophe before text that a spreadsheet would run as a formula. It "
                    + "touches only headings and string columns. Set it to false for CSV that a program reads.",
            defaultValue = "true")
    @OptionRule(onlyFor = {READ, TAIL})
    private boolean escapeFormulas = true;

    @UriParam(
            label = "reading",
            defaultValue = "earliest",
            enums = "earliest,latest",
            description = "Where a tail with no stored position begins: with all the rows that the table has, or "
                    + "after them.")
    @OptionRule(onlyFor = TAIL)
    private String startFrom = "earliest";

    @UriParam(
            label = "reading",
            defaultValue = "10000",
            description =
                    "The most rows in one exchange of a tail; 0 for as many as its share of maxBufferBytes " + "holds.")
    @OptionRule(onlyFor = TAIL)
    private int maxRowsPerExchange = 10000;

    @UriParam(
            label = "reading",
            description =
                    "The bean that stores a tail's position. A route that writes to a table needs none, since the position is stored with the rows.")
    @OptionRule(onlyFor = TAIL)
    private @Nullable StateRepository<String, String> stateRepository;

    @UriParam(
            label = "reading",
            defaultValue = "fail",
            enums = "fail,skip,emit",
            description = "What a tail does at a snapshot that overwrites or deletes rows. With emit, it is a change"
                    + " feed: each row has _change_type, which is INSERT, DELETE, UPDATE_BEFORE or UPDATE_AFTER.")
    @OptionRule(onlyFor = TAIL)
    private String onChange = "fail";

    @UriParam(label = "reading", description = "With dropTable: also deletes the table's files.")
    @OptionRule(onlyFor = DROP_TABLE)
    private boolean purge;

    @UriParam(
            label = "maintenance",
            description = "Expires snapshots older than this, and deletes the files that only they held; 0 turns"
                    + " expiry off. On managed tables the default is the table's"
                    + " history.expire.max-snapshot-age-ms, else 24h.")
    @OptionRule(notFor = {COMPACT, REMOVE_ORPHANS})
    private @Nullable String maxSnapshotAge;

    @UriParam(
            label = "maintenance",
            description = "The newest snapshots of a branch, which never expire. The default is the table's"
                    + " history.expire.min-snapshots-to-keep, else 10 on managed tables and 1 on others.")
    @OptionRule(notFor = {COMPACT, REMOVE_ORPHANS})
    private @Nullable Integer minSnapshots;

    @UriParam(
            label = "maintenance",
            description = "Past this count the oldest snapshots expire early, but none younger than 10 minutes; 0"
                    + " is no limit. On managed tables the default is 1000.")
    @OptionRule(notFor = {COMPACT, REMOVE_ORPHANS})
    private @Nullable Integer maxSnapshots;

    @UriParam(
            label = "maintenance",
            description = "Merges small files and manifests, and folds deletes into data files, beside the writes."
                    + " On managed tables the default is true.")
    private @Nullable Boolean autoCompact;

    @UriParam(
            label = "maintenance",
            defaultValue = "72h",
            description =
                    "For removeOrphans: spares files younger than this, which a writer may be about to" + " commit.")
    @OptionRule(onlyFor = REMOVE_ORPHANS, refusal = "is for operation=removeOrphans. For snapshots, set maxSnapshotAge")
    private String olderThan = "72h";

    @UriParam(
            label = "maintenance",
            description = "For alter and removeOrphans: says what would be done, and changes nothing.")
    @OptionRule(
            onlyFor = {ALTER, REMOVE_ORPHANS},
            off = "false")
    private boolean dryRun;

    @UriParam(
            label = "errors",
            description = "An endpoint that gets each bad row, so that the good rows of its exchange land.")
    @OptionRule(notForKinds = OVERWRITES, refusal = NO_BAD_ROWS, allowsExpression = true)
    private @Nullable String deadLetterUri;

    @UriParam(
            label = "errors",
            description =
                    "A table of the same catalog that gets each bad row, in place of deadLetterUri. It is created if "
                            + "it is missing.")
    @OptionRule(notForKinds = OVERWRITES, refusal = NO_BAD_ROWS)
    private @Nullable String deadLetterTable;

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

    /** A copy that can be changed without changing this one. Beans are shared. */
    IcebergConfiguration copy() {
        try {
            IcebergConfiguration copy = (IcebergConfiguration) clone();
            OptionTable.copyMaps(copy);
            return copy;
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    public @Nullable String getWarehouse() {
        return warehouse;
    }

    public void setWarehouse(@Nullable String warehouse) {
        this.warehouse = warehouse;
    }

    public @Nullable String getCatalogUri() {
        return catalogUri;
    }

    public void setCatalogUri(@Nullable String catalogUri) {
        this.catalogUri = catalogUri;
    }

    public @Nullable String getCatalogType() {
        return catalogType;
    }

    public void setCatalogType(@Nullable String catalogType) {
        this.catalogType = catalogType;
    }

    public String getCatalogName() {
        return catalogName;
    }

    public void setCatalogName(String catalogName) {
        this.catalogName = catalogName;
    }

    public @Nullable Catalog getCatalog() {
        return catalog;
    }

    public void setCatalog(@Nullable Catalog catalog) {
        this.catalog = catalog;
    }

    public Map<String, Object> getCatalogProperty() {
        return catalogProperty;
    }

    public void setCatalogProperty(Map<String, Object> catalogProperty) {
        this.catalogProperty = new LinkedHashMap<>(catalogProperty);
    }

    public Map<String, Object> getCatalogHeader() {
        return catalogHeader;
    }

    public void setCatalogHeader(Map<String, Object> catalogHeader) {
        this.catalogHeader = new LinkedHashMap<>(catalogHeader);
    }

    public @Nullable String getCatalogUsername() {
        return catalogUsername;
    }

    public void setCatalogUsername(@Nullable String catalogUsername) {
        this.catalogUsername = catalogUsername;
    }

    public @Nullable String getCatalogPassword() {
        return catalogPassword;
    }

    public void setCatalogPassword(@Nullable String catalogPassword) {
        this.catalogPassword = catalogPassword;
    }

    public @Nullable String getOauth2ClientId() {
        return oauth2ClientId;
    }

    public void setOauth2ClientId(@Nullable String oauth2ClientId) {
        this.oauth2ClientId = oauth2ClientId;
    }

    public @Nullable String getOauth2ClientSecret() {
        return oauth2ClientSecret;
    }

    public void setOauth2ClientSecret(@Nullable String oauth2ClientSecret) {
        this.oauth2ClientSecret = oauth2ClientSecret;
    }

    public @Nullable String getOauth2Scope() {
        return oauth2Scope;
    }

    public void setOauth2Scope(@Nullable String oauth2Scope) {
        this.oauth2Scope = oauth2Scope;
    }

    public @Nullable String getOauth2ServerUri() {
        return oauth2ServerUri;
    }

    public void setOauth2ServerUri(@Nullable String oauth2ServerUri) {
        this.oauth2ServerUri = oauth2ServerUri;
    }

    public @Nullable String getBearerToken() {
        return bearerToken;
    }

    public void setBearerToken(@Nullable String bearerToken) {
        this.bearerToken = bearerToken;
    }

    public @Nullable String getSigv4Service() {
        return sigv4Service;
    }

    public void setSigv4Service(@Nullable String sigv4Service) {
        this.sigv4Service = sigv4Service;
    }

    public @Nullable String getSigv4Region() {
        return sigv4Region;
    }

    public void setSigv4Region(@Nullable String sigv4Region) {
        this.sigv4Region = sigv4Region;
    }

    public @Nullable String getAccessDelegation() {
        return accessDelegation;
    }

    public void setAccessDelegation(@Nullable String accessDelegation) {
        this.accessDelegation = accessDelegation;
    }

    public @Nullable SSLContextParameters getSslContextParameters() {
        return sslContextParameters;
    }

    public void setSslContextParameters(@Nullable SSLContextParameters sslContextParameters) {
        this.sslContextParameters = sslContextParameters;
    }

    public boolean isTlsSkipVerify() {
        return tlsSkipVerify;
    }

    public void setTlsSkipVerify(boolean tlsSkipVerify) {
        this.tlsSkipVerify = tlsSkipVerify;
    }

    public @Nullable String getNessieReference() {
        return nessieReference;
    }

    public void setNessieReference(@Nullable String nessieReference) {
        this.nessieReference = nessieReference;
    }

    public String getRequestTimeout() {
        return requestTimeout;
    }

    public void setRequestTimeout(String requestTimeout) {
        this.requestTimeout = requestTimeout;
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
        return formatVersion == null ? 2 : formatVersion;
    }

    public void setFormatVersion(int formatVersion) {
        this.formatVersion = formatVersion;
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
        return unknownFields != null && !unknownFields.isEmpty()
                ? unknownFields
                : schemaEvolution ? "rescue" : "reject";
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

    public boolean isAllowEmpty() {
        return allowEmpty;
    }

    public void setAllowEmpty(boolean allowEmpty) {
        this.allowEmpty = allowEmpty;
    }

    public boolean isAtomicTables() {
        return atomicTables;
    }

    public void setAtomicTables(boolean atomicTables) {
        this.atomicTables = atomicTables;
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

    public @Nullable String getKeys() {
        return keys;
    }

    public void setKeys(@Nullable String keys) {
        this.keys = keys;
    }

    public @Nullable String getOrderField() {
        return orderField;
    }

    public void setOrderField(@Nullable String orderField) {
        this.orderField = orderField;
    }

    public @Nullable String getSoftDeleteField() {
        return softDeleteField;
    }

    public void setSoftDeleteField(@Nullable String softDeleteField) {
        this.softDeleteField = softDeleteField;
    }

    public @Nullable String getTombstoneKey() {
        return tombstoneKey;
    }

    public void setTombstoneKey(@Nullable String tombstoneKey) {
        this.tombstoneKey = tombstoneKey;
    }

    public @Nullable String getCdcFormat() {
        return cdcFormat;
    }

    public void setCdcFormat(@Nullable String cdcFormat) {
        this.cdcFormat = cdcFormat;
    }

    public @Nullable String getCdcField() {
        return cdcField;
    }

    public void setCdcField(@Nullable String cdcField) {
        this.cdcField = cdcField;
    }

    public String getDeleteMode() {
        return deleteMode;
    }

    public void setDeleteMode(String deleteMode) {
        this.deleteMode = deleteMode;
    }

    public @Nullable String getFilter() {
        return filter;
    }

    public void setFilter(@Nullable String filter) {
        this.filter = filter;
    }

    public @Nullable String getSelect() {
        return select;
    }

    public void setSelect(@Nullable String select) {
        this.select = select;
    }

    public @Nullable String getLimit() {
        return limit;
    }

    public void setLimit(@Nullable String limit) {
        this.limit = limit;
    }

    public boolean isCaseSensitive() {
        return caseSensitive;
    }

    public void setCaseSensitive(boolean caseSensitive) {
        this.caseSensitive = caseSensitive;
    }

    public @Nullable String getSnapshotId() {
        return snapshotId;
    }

    public void setSnapshotId(@Nullable String snapshotId) {
        this.snapshotId = snapshotId;
    }

    public @Nullable String getAsOf() {
        return asOf;
    }

    public void setAsOf(@Nullable String asOf) {
        this.asOf = asOf;
    }

    public @Nullable String getTag() {
        return tag;
    }

    public void setTag(@Nullable String tag) {
        this.tag = tag;
    }

    public @Nullable String getMetadataFile() {
        return metadataFile;
    }

    public void setMetadataFile(@Nullable String metadataFile) {
        this.metadataFile = metadataFile;
    }

    public String getOutputType() {
        return outputType;
    }

    public void setOutputType(String outputType) {
        this.outputType = outputType;
    }

    public boolean isEscapeFormulas() {
        return escapeFormulas;
    }

    public void setEscapeFormulas(boolean escapeFormulas) {
        this.escapeFormulas = escapeFormulas;
    }

    public String getStartFrom() {
        return startFrom;
    }

    public void setStartFrom(String startFrom) {
        this.startFrom = startFrom;
    }

    public int getMaxRowsPerExchange() {
        return maxRowsPerExchange;
    }

    public void setMaxRowsPerExchange(int maxRowsPerExchange) {
        this.maxRowsPerExchange = maxRowsPerExchange;
    }

    public @Nullable StateRepository<String, String> getStateRepository() {
        return stateRepository;
    }

    public void setStateRepository(@Nullable StateRepository<String, String> stateRepository) {
        this.stateRepository = stateRepository;
    }

    public String getOnChange() {
        return onChange;
    }

    public void setOnChange(String onChange) {
        this.onChange = onChange;
    }

    public boolean isPurge() {
        return purge;
    }

    public void setPurge(boolean purge) {
        this.purge = purge;
    }

    public @Nullable String getMaxSnapshotAge() {
        return maxSnapshotAge;
    }

    public void setMaxSnapshotAge(@Nullable String maxSnapshotAge) {
        this.maxSnapshotAge = maxSnapshotAge;
    }

    public @Nullable Integer getMinSnapshots() {
        return minSnapshots;
    }

    public void setMinSnapshots(@Nullable Integer minSnapshots) {
        this.minSnapshots = minSnapshots;
    }

    public @Nullable Integer getMaxSnapshots() {
        return maxSnapshots;
    }

    public void setMaxSnapshots(@Nullable Integer maxSnapshots) {
        this.maxSnapshots = maxSnapshots;
    }

    public @Nullable Boolean getAutoCompact() {
        return autoCompact;
    }

    public void setAutoCompact(@Nullable Boolean autoCompact) {
        this.autoCompact = autoCompact;
    }

    public String getOlderThan() {
        return olderThan;
    }

    public void setOlderThan(String olderThan) {
        this.olderThan = olderThan;
    }

    public boolean isDryRun() {
        return dryRun;
    }

    public void setDryRun(boolean dryRun) {
        this.dryRun = dryRun;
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

    public String getRetypeLimit() {
        return retypeLimit;
    }

    public void setRetypeLimit(String retypeLimit) {
        this.retypeLimit = retypeLimit;
    }

    public int getInferDepth() {
        return inferDepth;
    }

    public void setInferDepth(int inferDepth) {
        this.inferDepth = inferDepth;
    }

    public String getFormat() {
        return format;
    }

    public void setFormat(String format) {
        this.format = format;
    }

    public @Nullable String getCharset() {
        return charset;
    }

    public void setCharset(@Nullable String charset) {
        this.charset = charset;
    }

    public @Nullable String getDelimiter() {
        return delimiter;
    }

    public void setDelimiter(@Nullable String delimiter) {
        this.delimiter = delimiter;
    }

    public @Nullable Integer getSkipLines() {
        return skipLines;
    }

    public void setSkipLines(@Nullable Integer skipLines) {
        this.skipLines = skipLines;
    }

    public @Nullable Boolean getHeader() {
        return header;
    }

    public void setHeader(@Nullable Boolean header) {
        this.header = header;
    }

    public boolean isAllowMissingCells() {
        return allowMissingCells;
    }

    public void setAllowMissingCells(boolean allowMissingCells) {
        this.allowMissingCells = allowMissingCells;
    }

    public @Nullable String getRowsPath() {
        return rowsPath;
    }

    public void setRowsPath(@Nullable String rowsPath) {
        this.rowsPath = rowsPath;
    }

    public @Nullable String getExclude() {
        return exclude;
    }

    public void setExclude(@Nullable String exclude) {
        this.exclude = exclude;
    }

    public @Nullable String getRename() {
        return rename;
    }

    public void setRename(@Nullable String rename) {
        this.rename = rename;
    }
}
