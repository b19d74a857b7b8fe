# Generated from the annotations: mvn verify -pl camel-iceberg -Dtest=KameletFilesTest -Dregenerate
apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: iceberg-source
  annotations:
    camel.apache.org/kamelet.support.level: "Preview"
    camel.apache.org/catalog.version: "0.1.0-SNAPSHOT"
    camel.apache.org/kamelet.icon: "data:image/svg+xml;base64,PHN2ZyB4bWxucz0naHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmcnIHZpZXdCb3g9JzAgMCA2NCA2NCc+PHBhdGggZmlsbD0nI2JmZTNmNycgZD0nTTE0IDI2IDI2IDZsNyAxMCA1LTQgMTIgMTR6Jy8+PHBhdGggZmlsbD0nIzI4NzhiNScgZD0nTTggMjhoNDhMNDQgNTBsLTEyIDEwLTE0LTE0eicvPjwvc3ZnPg=="
    camel.apache.org/provider: "camel-iceberg"
    camel.apache.org/kamelet.group: "Iceberg"
    camel.apache.org/kamelet.namespace: "Database"
  labels:
    camel.apache.org/kamelet.type: "source"
spec:
  dependencies:
    - "camel:core"
    - "camel:kamelet"
    - "mvn:io.cameliceberg:camel-iceberg:0.1.0-SNAPSHOT"
  types:
    out:
      mediaType: application/x-ndjson
  definition:
    title: "Iceberg Source"
    description: |-
      Receive the rows that are appended to an Apache Iceberg table.

      It also takes the options that have entries, such as catalogProperty.NAME.
    required:
      - table
    type: object
    properties:
      table:
        title: "Table"
        description: "The table, as namespace.table."
        type: string
        example: "shop.orders"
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
      caseSensitive:
        title: "Case Sensitive"
        description: "Whether filter and select must spell a column in its own letter case. By default true."
        type: boolean
      escapeFormulas:
        title: "Escape Formulas"
        description: "In CSV, puts an apostrophe before text that a spreadsheet would run as a formula. It touches only headings and string columns. Set it to false for CSV that a program reads. By default true."
        type: boolean
      filter:
        title: "Filter"
        description: "The rows to read, tail or overwrite, such as: country = 'DE' and status = :#status."
        type: string
      maxRowsPerExchange:
        title: "Max Rows Per Exchange"
        description: "The most rows in one exchange of a tail; 0 for as many as its share of maxBufferBytes holds. By default 10000."
        type: integer
      onChange:
        title: "On Change"
        description: "What a tail does at a snapshot that overwrites or deletes rows. With emit, it is a change feed: each row has _change_type, which is INSERT, DELETE, UPDATE_BEFORE or UPDATE_AFTER. By default fail."
        type: string
        enum: ["fail", "skip", "emit"]
      outputType:
        title: "Output Type"
        description: "The body of a read or a tail: a list or an iterator of maps, or a stream of text."
        type: string
        default: "jsonLines"
        enum: ["list", "iterator", "jsonLines", "csv"]
      select:
        title: "Select"
        description: "The columns to read, in this order, such as: id, customer.name. By default all."
        type: string
      startFrom:
        title: "Start From"
        description: "Where a tail with no stored position begins: with all the rows that the table has, or after them. By default earliest."
        type: string
        enum: ["earliest", "latest"]
      stateRepository:
        title: "State Repository"
        description: "The bean that stores a tail's position. A route that writes to a table needs none, since the position is stored with the rows."
        type: string
      delay:
        title: "Delay"
        description: "Milliseconds before the next poll. By default 500."
        type: integer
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
      branch:
        title: "Branch"
        description: "The branch to read, tail, commit to, publish or drop. A write creates it if it is missing. By default main."
        type: string
  template:
    from:
      uri: "iceberg:{{table}}"
      parameters:
        kameletRoute: "{{routeId}}"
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
        caseSensitive: "{{?caseSensitive}}"
        escapeFormulas: "{{?escapeFormulas}}"
        filter: "RAW({{?filter}})"
        maxRowsPerExchange: "{{?maxRowsPerExchange}}"
        onChange: "{{?onChange}}"
        outputType: "{{?outputType}}"
        select: "RAW({{?select}})"
        startFrom: "{{?startFrom}}"
        stateRepository: "{{?stateRepository}}"
        delay: "{{?delay}}"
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
        branch: "RAW({{?branch}})"
      steps:
        - to: "kamelet:sink"
