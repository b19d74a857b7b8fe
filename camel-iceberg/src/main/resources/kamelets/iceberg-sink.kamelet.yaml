# Generated from the annotations: mvn verify -pl camel-iceberg -Dtest=KameletFilesTest -Dregenerate
apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: iceberg-sink
  annotations:
    camel.apache.org/kamelet.support.level: "Preview"
    camel.apache.org/catalog.version: "0.1.0-SNAPSHOT"
    camel.apache.org/kamelet.icon: "data:image/svg+xml;base64,PHN2ZyB4bWxucz0naHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmcnIHZpZXdCb3g9JzAgMCA2NCA2NCc+PHBhdGggZmlsbD0nI2JmZTNmNycgZD0nTTE0IDI2IDI2IDZsNyAxMCA1LTQgMTIgMTR6Jy8+PHBhdGggZmlsbD0nIzI4NzhiNScgZD0nTTggMjhoNDhMNDQgNTBsLTEyIDEwLTE0LTE0eicvPjwvc3ZnPg=="
    camel.apache.org/provider: "camel-iceberg"
    camel.apache.org/kamelet.group: "Iceberg"
    camel.apache.org/kamelet.namespace: "Database"
  labels:
    camel.apache.org/kamelet.type: "sink"
spec:
  dependencies:
    - "camel:core"
    - "camel:kamelet"
    - "mvn:io.cameliceberg:camel-iceberg:0.1.0-SNAPSHOT"
  definition:
    title: "Iceberg Sink"
    description: |-
      Write messages as rows of an Apache Iceberg table.

      It also takes the options that have entries, such as tableProperty.NAME and column.NAME.
    required:
      - table
    type: object
    properties:
      table:
        title: "Table"
        description: "The table, as namespace.table."
        type: string
        example: "shop.orders"
      batchBytes:
        title: "Batch Bytes"
        description: "Closes a table's batch at this size of input."
        type: string
      batchCheck:
        title: "Batch Check"
        description: "A predicate. The message for which it is true ends its batch. It may hold Simple expressions."
        type: string
      batchCount:
        title: "Batch Count"
        description: "Closes a table's batch at this many rows."
        type: integer
      batchPeriod:
        title: "Batch Period"
        description: "Closes a table's batch this long after its first row; 0 for never. By default 10s once another batch option is set or the exchange does not wait."
        type: string
      batchProcessor:
        title: "Batch Processor"
        description: "A Processor bean that gets each closed batch as a list of messages. What it leaves in the body is written."
        type: string
      waitForCommit:
        title: "Wait For Commit"
        description: "With false, an exchange returns once its body is read and checked, and its source's completions wait for the commit. By default true, but false for records whose source the component tracks, such as Kafka."
        type: boolean
      accessDelegation:
        title: "Access Delegation"
        description: "How a REST catalog is asked to give access to files. By default vendedCredentials, or none where storage credentials are set."
        type: string
        enum: ["vendedCredentials", "remoteSigning", "none"]
      catalog:
        title: "Catalog"
        description: "A ready Iceberg Catalog bean, which the component never closes."
        type: string
      catalogName:
        title: "Catalog Name"
        description: "The catalog's name. Other engines need the same one to open the embedded catalog. By default default."
        type: string
      catalogType:
        title: "Catalog Type"
        description: "The kind of catalog. By default it follows from catalogUri."
        type: string
        enum: ["rest", "jdbc", "glue", "hadoop", "hive", "nessie"]
      catalogUri:
        title: "Catalog Uri"
        description: "The address of the catalog: http(s): is REST, jdbc: is JDBC, thrift: is Hive."
        type: string
      catalogUsername:
        title: "Catalog Username"
        description: "The user of a JDBC catalog."
        type: string
      nessieReference:
        title: "Nessie Reference"
        description: "The branch or tag, with catalogType=nessie. By default the server's default branch."
        type: string
      oauth2ClientId:
        title: "Oauth2 Client Id"
        description: "The client's id, for OAuth2's client credentials flow."
        type: string
      oauth2Scope:
        title: "Oauth2 Scope"
        description: "The scope to ask a token for. By default catalog."
        type: string
      oauth2ServerUri:
        title: "Oauth2 Server Uri"
        description: "The token endpoint. A relative one is appended to catalogUri. By default /v1/oauth/tokens."
        type: string
      requestTimeout:
        title: "Request Timeout"
        description: "The longest wait for one catalog request; 0 for no limit. By default 60s."
        type: string
      sigv4Region:
        title: "Sigv4 Region"
        description: "The region to sign for. By default awsRegion."
        type: string
      sigv4Service:
        title: "Sigv4 Service"
        description: "Signs each request to a REST catalog for this AWS service, such as glue or s3tables, with the aws credentials."
        type: string
      warehouse:
        title: "Warehouse"
        description: "The warehouse's location, or the catalog's name for it. With no other catalog option, a path that is absolute or starts with . or file: gives the embedded catalog in that folder."
        type: string
      deadLetterTable:
        title: "Dead Letter Table"
        description: "A table of the same catalog that gets each bad row, in place of deadLetterUri. It is created if it is missing."
        type: string
      deadLetterUri:
        title: "Dead Letter Uri"
        description: "An endpoint that gets each bad row, so that the good rows of its exchange land."
        type: string
      maxColumns:
        title: "Max Columns"
        description: "The most leaf columns that creation or evolution may give a table. By default 2000."
        type: integer
      maxDepth:
        title: "Max Depth"
        description: "The nesting past which a row is refused. At most 1000. By default 64."
        type: integer
      maxRowBytes:
        title: "Max Row Bytes"
        description: "The size past which a row is refused. At most 256MiB. By default 32MiB."
        type: string
      delivery:
        title: "Delivery"
        description: "With exactlyOnce, the source's offsets are stored in the table with their rows. By default exactly once wherever the route allows it, else at least once."
        type: string
        enum: ["atLeastOnce", "exactlyOnce"]
      kafkaMetadata:
        title: "Kafka Metadata"
        description: "Adds the column _kafka, with each record's topic, partition, offset, timestamp and key. By default false."
        type: boolean
      onDataLoss:
        title: "On Data Loss"
        description: "For Kafka records that are gone before they landed, by retention or truncation, or that the table has lost in a rollback. With fail, the route stops with HISTORY_CHANGED, which names their offsets. With skip, it logs them and goes on. By default fail."
        type: string
        enum: ["fail", "skip"]
      sinkId:
        title: "Sink Id"
        description: "The name under which offsets are stored, unique for each table. By default the id that you gave the route, else a name that stays the same over restarts."
        type: string
      autoCompact:
        title: "Auto Compact"
        description: "Merges small files and manifests, and folds deletes into data files, beside the writes. On managed tables the default is true. By default false."
        type: boolean
      maxSnapshotAge:
        title: "Max Snapshot Age"
        description: "Expires snapshots older than this, and deletes the files that only they held; 0 turns expiry off. On managed tables the default is the table's history.expire.max-snapshot-age-ms, else 24h."
        type: string
      maxSnapshots:
        title: "Max Snapshots"
        description: "Past this count the oldest snapshots expire early, but none younger than 10 minutes; 0 is no limit. On managed tables the default is 1000."
        type: integer
      minSnapshots:
        title: "Min Snapshots"
        description: "The newest snapshots of a branch, which never expire. The default is the table's history.expire.min-snapshots-to-keep, else 10 on managed tables and 1 on others."
        type: integer
      filter:
        title: "Filter"
        description: "The rows to read, tail or overwrite, such as: country = 'DE' and status = :#status."
        type: string
      schemaRegistryUrl:
        title: "Schema Registry Url"
        description: "The schema registry that decodes the values which start with a schema id. Commas separate its nodes."
        type: string
      allowedTables:
        title: "Allowed Tables"
        description: "A regular expression that namespace.table must match."
        type: string
      maxTables:
        title: "Max Tables"
        description: "The most tables that the endpoint writes to. By default 1000."
        type: integer
      tableField:
        title: "Table Field"
        description: "The field whose value takes the place of the asterisk in the path, so that each row picks its table."
        type: string
      tableNames:
        title: "Table Names"
        description: "With normalize, a value that names a table is put in lower case, and its characters other than a-z and 0-9 become _. By default exact."
        type: string
        enum: ["exact", "normalize"]
      autoCreate:
        title: "Auto Create"
        description: "Creates a missing namespace and table, from columns and the first rows. By default false."
        type: boolean
      columns:
        title: "Columns"
        description: "The first types of the columns that it names, such as: id long not null, total decimal(12,2). The rest are inferred. With alter, the types to give them."
        type: string
      formatVersion:
        title: "Format Version"
        description: "The Iceberg format version of new tables: 2 or 3. In Unity Catalog the default is 3. By default 2."
        type: integer
      partitionSpec:
        title: "Partition Spec"
        description: "The partitioning of new tables and for alter, such as: (day(ts), bucket(4, id)). It may hold Simple expressions."
        type: string
      retypeLimit:
        title: "Retype Limit"
        description: "The largest table that schemaEvolution rewrites to retype a column; 0 for none. By default 1GiB."
        type: string
      schemaEvolution:
        title: "Schema Evolution"
        description: "Adds new fields as optional columns, and widens or retypes a column when a value needs it. Implies autoCreate. By default false."
        type: boolean
      sortOrder:
        title: "Sort Order"
        description: "The sort order of new tables and for alter, such as: country, ts desc."
        type: string
      strictColumns:
        title: "Strict Columns"
        description: "Takes columns as the whole schema, with which an existing table must agree. By default false."
        type: boolean
      tableLocation:
        title: "Table Location"
        description: "A prefix for the location of new tables, to which namespace/table is added."
        type: string
      awsAccessKeyId:
        title: "Aws Access Key Id"
        description: "With awsSecretAccessKey. With no credential option, the SDK's default chain applies."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      awsRoleExternalId:
        title: "Aws Role External Id"
        description: "The external id that the trust policy of awsRoleArn asks for."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      awsSecretAccessKey:
        title: "Aws Secret Access Key"
        description: "The secret of awsAccessKeyId."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      awsSessionToken:
        title: "Aws Session Token"
        description: "For temporary keys. It is not renewed."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      azureAccessKey:
        title: "Azure Access Key"
        description: "The account's key. With no credential option, the SDK's default chain applies."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      azureConnectionString:
        title: "Azure Connection String"
        description: "Instead of azureAccessKey: a connection string."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      azureSasToken:
        title: "Azure Sas Token"
        description: "Instead of azureAccessKey: a shared access signature."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      bearerToken:
        title: "Bearer Token"
        description: "A ready token for every request to the catalog."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      catalogPassword:
        title: "Catalog Password"
        description: "The password of a JDBC catalog. One inside catalogUri is refused."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      gcsCredentialsJson:
        title: "Gcs Credentials Json"
        description: "Instead of gcsCredentialsFile: its content."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      oauth2ClientSecret:
        title: "Oauth2 Client Secret"
        description: "The client's secret, for OAuth2's client credentials flow."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      schemaRegistryPassword:
        title: "Schema Registry Password"
        description: "The password, or API secret, for basic authentication at the schema registry."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      schemaRegistryToken:
        title: "Schema Registry Token"
        description: "A bearer token for the schema registry."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      schemaRegistryUsername:
        title: "Schema Registry Username"
        description: "The user, or API key, for basic authentication at the schema registry."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      sslContextParameters:
        title: "Ssl Context Parameters"
        description: "The certificates to trust, and to show, when connecting to the catalog and its token server."
        type: string
      tlsSkipVerify:
        title: "Tls Skip Verify"
        description: "Trust any certificate that the catalog and its token server show. For tests only. By default false."
        type: boolean
      awsInstanceRole:
        title: "Aws Instance Role"
        description: "Instead of keys: the role of the EC2 instance, whatever else the environment holds. By default false."
        type: boolean
      awsProfile:
        title: "Aws Profile"
        description: "Instead of keys: a profile in the AWS credentials and config files."
        type: string
      awsRegion:
        title: "Aws Region"
        description: "The region of the bucket, and of Glue. By default the environment's or the profile's."
        type: string
      awsRoleArn:
        title: "Aws Role Arn"
        description: "A role to assume with those credentials. Its sessions are renewed."
        type: string
      awsStsEndpoint:
        title: "Aws Sts Endpoint"
        description: "Where awsRoleArn is assumed. By default AWS, or s3Endpoint if that is another store's."
        type: string
      azureAccount:
        title: "Azure Account"
        description: "The Azure storage account. By default the one in the table's location."
        type: string
      azureEndpoint:
        title: "Azure Endpoint"
        description: "The account's address, for a private endpoint or an emulator. By default it follows from the location."
        type: string
      azureSocketTimeout:
        title: "Azure Socket Timeout"
        description: "How long Azure may take no byte or send none before a request fails; 0 for no limit. By default 30s."
        type: string
      gcsCredentialsFile:
        title: "Gcs Credentials File"
        description: "A Google credential file, read when the route starts. With none, the SDK's default chain applies."
        type: string
      gcsCredentialsType:
        title: "Gcs Credentials Type"
        description: "The kind that the Google credentials must be. By default any of these."
        type: string
        enum: ["service_account", "authorized_user", "impersonated_service_account", "external_account"]
      gcsEndpoint:
        title: "Gcs Endpoint"
        description: "The address of a private endpoint or an emulator of Google Cloud Storage."
        type: string
      gcsProjectId:
        title: "Gcs Project Id"
        description: "The Google Cloud project."
        type: string
      gcsSocketTimeout:
        title: "Gcs Socket Timeout"
        description: "How long GCS may send no byte before a request fails; twice that to take a part. 0 for no limit. By default 30s."
        type: string
      s3ConnectTimeout:
        title: "S3 Connect Timeout"
        description: "The longest wait for a connection to S3; 0 for no limit. By default 5s."
        type: string
      s3Endpoint:
        title: "S3 Endpoint"
        description: "The address of an S3-compatible store, starting with http: or https:."
        type: string
      s3KeepAliveCount:
        title: "S3 Keep Alive Count"
        description: "How many TCP probes may go unanswered. By default 9."
        type: integer
      s3KeepAliveIdle:
        title: "S3 Keep Alive Idle"
        description: "How long a connection is idle before TCP probes it. Negative or 0 turns the probes off. By default 15s."
        type: string
      s3KeepAliveInterval:
        title: "S3 Keep Alive Interval"
        description: "The time between TCP probes. By default 15s."
        type: string
      s3PathStyle:
        title: "S3 Path Style"
        description: "Puts the bucket in the path and not in the host name, as most compatible stores need. By default false."
        type: boolean
      s3SocketTimeout:
        title: "S3 Socket Timeout"
        description: "How long S3 may take no byte or send none before a request fails; 0 for no limit. By default 30s."
        type: string
      cdcField:
        title: "Cdc Field"
        description: "The field of a flat record that holds c, r, u or d (insert, update or delete)."
        type: string
      cdcFormat:
        title: "Cdc Format"
        description: "The format of the change events that the rows come in. An upsert applies them. An append keeps each as a row of a log, but only if its own endpoint sets this."
        type: string
        enum: ["debezium"]
      deleteMode:
        title: "Delete Mode"
        description: "How old rows are removed. With equality they are never looked up, but fewer engines can read the table. By default position."
        type: string
        enum: ["position", "equality"]
      keys:
        title: "Keys"
        description: "The columns that identify a row, with commas between them. By default the table's identifier fields; else the fields of Debezium's message key, or the keys of a tailed table. Debezium's events and the rows of a change feed may have none, and a replay of those needs the value none. It may hold Simple expressions."
        type: string
      orderField:
        title: "Order Field"
        description: "Ignores a change in which this column is less than in the stored row, or than in an earlier change of its batch."
        type: string
      softDeleteField:
        title: "Soft Delete Field"
        description: "A boolean column that a delete sets, in place of removing the row."
        type: string
      tombstoneKey:
        title: "Tombstone Key"
        description: "The column that a plain Kafka key, such as 7, is the value of, so that a tombstone can delete its row. A key with fields does not need it. The value none passes tombstones over."
        type: string
      dateFormat:
        title: "Date Format"
        description: "A Java pattern for dates that are not ISO 8601, such as dd/MM/yyyy. CSV needs it only if its dates read two ways."
        type: string
      decimalSeparator:
        title: "Decimal Separator"
        description: "The decimal separator of numbers in text, if it is not a point. CSV needs it only if its numbers read two ways."
        type: string
      epochUnit:
        title: "Epoch Unit"
        description: "What a number counts since 1970, when it goes into a timestamp column."
        type: string
        enum: ["seconds", "millis", "micros", "nanos"]
      groupingSeparator:
        title: "Grouping Separator"
        description: "The thousands separator of numbers in text."
        type: string
      inferDepth:
        title: "Infer Depth"
        description: "Objects below this level become one column of JSON text, or a variant in format version 3. The row is level 1. Off by default."
        type: integer
      inferTimestamps:
        title: "Infer Timestamps"
        description: "Infers timestamptz, timestamp or date from ISO 8601 text. By default false."
        type: boolean
      nullValues:
        title: "Null Values"
        description: "Text that stands for null, separated by commas, such as: NULL,N/A."
        type: string
      numbers:
        title: "Numbers"
        description: "With auto, 7 is inferred as long and 7.5 as double. With double, both are double. By default auto."
        type: string
        enum: ["auto", "double"]
      onTypeMismatch:
        title: "On Type Mismatch"
        description: "With rescue, a value that does not fit an optional column leaves it null and is kept in _rescued. By default reject."
        type: string
        enum: ["reject", "rescue"]
      skipEmptyRows:
        title: "Skip Empty Rows"
        description: "Leaves out rows whose fields are all null or empty. By default false."
        type: boolean
      timestampFormat:
        title: "Timestamp Format"
        description: "A Java pattern for timestamps that are not ISO 8601, such as dd/MM/yyyy HH:mm."
        type: string
      timeZone:
        title: "Time Zone"
        description: "The zone of times that have no offset, such as Europe/Berlin."
        type: string
      unknownFields:
        title: "Unknown Fields"
        description: "What becomes of a field that has no column and gets none. With rescue it is kept as JSON in the column _rescued. By default rescue under schemaEvolution, else reject."
        type: string
        enum: ["reject", "ignore", "rescue"]
      allowEmpty:
        title: "Allow Empty"
        description: "Lets overwrite, overwritePartitions and replace run with no rows. By default false."
        type: boolean
      atomicTables:
        title: "Atomic Tables"
        description: "Lands the rows for several tables in one transaction, which only some REST catalogs offer. By default false."
        type: boolean
      branch:
        title: "Branch"
        description: "The branch to read, tail, commit to, publish or drop. A write creates it if it is missing. By default main."
        type: string
      commitRetries:
        title: "Commit Retries"
        description: "How often a failed commit is tried again, with back-off and jitter. By default 10."
        type: integer
      compression:
        title: "Compression"
        description: "The Parquet codec. By default the table's, else zstd."
        type: string
        enum: ["uncompressed", "snappy", "gzip", "lz4", "zstd"]
      idempotencyKey:
        title: "Idempotency Key"
        description: "A key that is stored with the commit. An exchange whose key has landed succeeds and writes nothing. It may hold Simple expressions."
        type: string
      idempotencyWindow:
        title: "Idempotency Window"
        description: "How long an idempotency key is kept, and the mark of a file that stays in its folder. By default 7d."
        type: string
      manifestMerge:
        title: "Manifest Merge"
        description: "Merges small manifests while committing. By default true."
        type: boolean
      maxInFlight:
        title: "Max In Flight"
        description: "The most batches of one table that are being written or committed. By default 4."
        type: integer
      operation:
        title: "Operation"
        description: "What the endpoint does. By default append."
        type: string
        enum: ["append", "overwrite", "overwritePartitions", "replace", "upsert", "merge", "delete", "read", "describe", "listNamespaces", "listTables", "dropTable", "dropNamespace", "compact", "expireSnapshots", "removeOrphans", "alter", "tag", "rollback", "publish", "replay", "dropBranch", "dropTag"]
      targetFileSize:
        title: "Target File Size"
        description: "The size at which a data file is closed. By default the table's, else 512MiB."
        type: string
      writeTimeout:
        title: "Write Timeout"
        description: "The longest wait for a commit. The exchange then fails with TIMEOUT or, if its commit has started, COMMIT_UNKNOWN. Off by default."
        type: string
  template:
    from:
      uri: "kamelet:source"
      steps:
        - to:
            uri: "iceberg:{{table}}"
            parameters:
              kameletRoute: "{{routeId}}"
              batchBytes: "RAW({{?batchBytes}})"
              batchCheck: "RAW({{?batchCheck}})"
              batchCount: "{{?batchCount}}"
              batchPeriod: "RAW({{?batchPeriod}})"
              batchProcessor: "{{?batchProcessor}}"
              waitForCommit: "{{?waitForCommit}}"
              accessDelegation: "{{?accessDelegation}}"
              catalog: "{{?catalog}}"
              catalogName: "RAW({{?catalogName}})"
              catalogType: "{{?catalogType}}"
              catalogUri: "RAW({{?catalogUri}})"
              catalogUsername: "RAW({{?catalogUsername}})"
              nessieReference: "RAW({{?nessieReference}})"
              oauth2ClientId: "RAW({{?oauth2ClientId}})"
              oauth2Scope: "RAW({{?oauth2Scope}})"
              oauth2ServerUri: "RAW({{?oauth2ServerUri}})"
              requestTimeout: "RAW({{?requestTimeout}})"
              sigv4Region: "RAW({{?sigv4Region}})"
              sigv4Service: "RAW({{?sigv4Service}})"
              warehouse: "RAW({{?warehouse}})"
              deadLetterTable: "RAW({{?deadLetterTable}})"
              deadLetterUri: "RAW({{?deadLetterUri}})"
              maxColumns: "{{?maxColumns}}"
              maxDepth: "{{?maxDepth}}"
              maxRowBytes: "RAW({{?maxRowBytes}})"
              delivery: "{{?delivery}}"
              kafkaMetadata: "{{?kafkaMetadata}}"
              onDataLoss: "{{?onDataLoss}}"
              sinkId: "RAW({{?sinkId}})"
              autoCompact: "{{?autoCompact}}"
              maxSnapshotAge: "RAW({{?maxSnapshotAge}})"
              maxSnapshots: "{{?maxSnapshots}}"
              minSnapshots: "{{?minSnapshots}}"
              filter: "RAW({{?filter}})"
              schemaRegistryUrl: "RAW({{?schemaRegistryUrl}})"
              allowedTables: "RAW({{?allowedTables}})"
              maxTables: "{{?maxTables}}"
              tableField: "RAW({{?tableField}})"
              tableNames: "{{?tableNames}}"
              autoCreate: "{{?autoCreate}}"
              columns: "RAW({{?columns}})"
              formatVersion: "{{?formatVersion}}"
              partitionSpec: "RAW({{?partitionSpec}})"
              retypeLimit: "RAW({{?retypeLimit}})"
              schemaEvolution: "{{?schemaEvolution}}"
              sortOrder: "RAW({{?sortOrder}})"
              strictColumns: "{{?strictColumns}}"
              tableLocation: "RAW({{?tableLocation}})"
              awsAccessKeyId: "RAW({{?awsAccessKeyId}})"
              awsRoleExternalId: "RAW({{?awsRoleExternalId}})"
              awsSecretAccessKey: "RAW({{?awsSecretAccessKey}})"
              awsSessionToken: "RAW({{?awsSessionToken}})"
              azureAccessKey: "RAW({{?azureAccessKey}})"
              azureConnectionString: "RAW({{?azureConnectionString}})"
              azureSasToken: "RAW({{?azureSasToken}})"
              bearerToken: "RAW({{?bearerToken}})"
              catalogPassword: "RAW({{?catalogPassword}})"
              gcsCredentialsJson: "RAW({{?gcsCredentialsJson}})"
              oauth2ClientSecret: "RAW({{?oauth2ClientSecret}})"
              schemaRegistryPassword: "RAW({{?schemaRegistryPassword}})"
              schemaRegistryToken: "RAW({{?schemaRegistryToken}})"
              schemaRegistryUsername: "RAW({{?schemaRegistryUsername}})"
              sslContextParameters: "{{?sslContextParameters}}"
              tlsSkipVerify: "{{?tlsSkipVerify}}"
              awsInstanceRole: "{{?awsInstanceRole}}"
              awsProfile: "RAW({{?awsProfile}})"
              awsRegion: "RAW({{?awsRegion}})"
              awsRoleArn: "RAW({{?awsRoleArn}})"
              awsStsEndpoint: "RAW({{?awsStsEndpoint}})"
              azureAccount: "RAW({{?azureAccount}})"
              azureEndpoint: "RAW({{?azureEndpoint}})"
              azureSocketTimeout: "RAW({{?azureSocketTimeout}})"
              gcsCredentialsFile: "RAW({{?gcsCredentialsFile}})"
              gcsCredentialsType: "{{?gcsCredentialsType}}"
              gcsEndpoint: "RAW({{?gcsEndpoint}})"
              gcsProjectId: "RAW({{?gcsProjectId}})"
              gcsSocketTimeout: "RAW({{?gcsSocketTimeout}})"
              s3ConnectTimeout: "RAW({{?s3ConnectTimeout}})"
              s3Endpoint: "RAW({{?s3Endpoint}})"
              s3KeepAliveCount: "{{?s3KeepAliveCount}}"
              s3KeepAliveIdle: "RAW({{?s3KeepAliveIdle}})"
              s3KeepAliveInterval: "RAW({{?s3KeepAliveInterval}})"
              s3PathStyle: "{{?s3PathStyle}}"
              s3SocketTimeout: "RAW({{?s3SocketTimeout}})"
              cdcField: "RAW({{?cdcField}})"
              cdcFormat: "{{?cdcFormat}}"
              deleteMode: "{{?deleteMode}}"
              keys: "RAW({{?keys}})"
              orderField: "RAW({{?orderField}})"
              softDeleteField: "RAW({{?softDeleteField}})"
              tombstoneKey: "RAW({{?tombstoneKey}})"
              dateFormat: "RAW({{?dateFormat}})"
              decimalSeparator: "RAW({{?decimalSeparator}})"
              epochUnit: "{{?epochUnit}}"
              groupingSeparator: "RAW({{?groupingSeparator}})"
              inferDepth: "{{?inferDepth}}"
              inferTimestamps: "{{?inferTimestamps}}"
              nullValues: "RAW({{?nullValues}})"
              numbers: "{{?numbers}}"
              onTypeMismatch: "{{?onTypeMismatch}}"
              skipEmptyRows: "{{?skipEmptyRows}}"
              timestampFormat: "RAW({{?timestampFormat}})"
              timeZone: "RAW({{?timeZone}})"
              unknownFields: "{{?unknownFields}}"
              allowEmpty: "{{?allowEmpty}}"
              atomicTables: "{{?atomicTables}}"
              branch: "RAW({{?branch}})"
              commitRetries: "{{?commitRetries}}"
              compression: "{{?compression}}"
              idempotencyKey: "RAW({{?idempotencyKey}})"
              idempotencyWindow: "RAW({{?idempotencyWindow}})"
              manifestMerge: "{{?manifestMerge}}"
              maxInFlight: "{{?maxInFlight}}"
              operation: "{{?operation}}"
              targetFileSize: "RAW({{?targetFileSize}})"
              writeTimeout: "RAW({{?writeTimeout}})"
