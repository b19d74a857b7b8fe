package io.cameliceberg;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.camel.spi.UriParam;
import org.apache.camel.support.jsse.SSLContextParameters;
import org.apache.iceberg.catalog.Catalog;
import org.jspecify.annotations.Nullable;

/** The options that choose a catalog and sign in to it. */
public abstract class CatalogConfiguration extends StorageConfiguration {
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
    private Map<String, Object> catalogHeader = new LinkedHashMap<>();

    @UriParam(label = "catalog", description = "The user of a JDBC catalog.")
    private @Nullable String catalogUsername;

    @UriParam(
            label = "catalog,security",
            secret = true,
            description = "The password of a JDBC catalog. One inside catalogUri is refused.")
    private @Nullable String catalogPassword;

    @UriParam(label = "catalog", description = "The client's id, for OAuth2's client credentials flow.")
    private @Nullable String oauth2ClientId;

    @UriParam(
            label = "catalog,security",
            secret = true,
            description = "The client's secret, for OAuth2's client credentials flow.")
    private @Nullable String oauth2ClientSecret;

    @UriParam(label = "catalog", description = "The scope to ask a token for. By default catalog.")
    private @Nullable String oauth2Scope;

    @UriParam(
            label = "catalog",
            description =
                    "The token endpoint. A relative one is appended to catalogUri. By default " + "/v1/oauth/tokens.")
    private @Nullable String oauth2ServerUri;

    @UriParam(
            label = "catalog,security",
            secret = true,
            description = "A ready token for every request to the catalog.")
    private @Nullable String bearerToken;

    @UriParam(
            label = "catalog",
            description = "Signs each request to a REST catalog for this AWS service, such as glue or s3tables, "
                    + "with the aws* credentials.")
    private @Nullable String sigv4Service;

    @UriParam(label = "catalog", description = "The region to sign for. By default awsRegion.")
    private @Nullable String sigv4Region;

    @UriParam(
            label = "catalog",
            enums = "vendedCredentials,remoteSigning,none",
            description = "How a REST catalog is asked to give access to files. By default vendedCredentials, or "
                    + "none where storage credentials are set.")
    private @Nullable String accessDelegation;

    @UriParam(
            label = "catalog,security",
            description =
                    "The certificates to trust, and to show, when connecting to the catalog and its token " + "server.")
    private @Nullable SSLContextParameters sslContextParameters;

    @UriParam(
            label = "catalog,security",
            defaultValue = "false",
            description = "Trust any certificate that the catalog and its token server show. For tests only.")
    private boolean tlsSkipVerify;

    @UriParam(
            label = "catalog",
            description = "The branch or tag, with catalogType=nessie. By default the server's default branch.")
    private @Nullable String nessieReference;

    @UriParam(
            label = "catalog",
            defaultValue = "60s",
            description = "The longest wait for one catalog request; 0 for no limit.")
    private String requestTimeout = "60s";

    /** For an endpoint that names a catalog of its own, to which no inherited credential may go. */
    public void resetCatalogOptions() {
        resetStorageOptions();
        CatalogConfiguration defaults = new IcebergConfiguration();
        warehouse = defaults.warehouse;
        catalogUri = defaults.catalogUri;
        catalogType = defaults.catalogType;
        catalogName = defaults.catalogName;
        catalog = defaults.catalog;
        catalogProperty = defaults.catalogProperty;
        requestTimeout = defaults.requestTimeout;
        clearCatalogGroups(group -> true);
    }

    /** Clears the options of some groups, which are named as in {@code CatalogKind.takes}. */
    public void clearCatalogGroups(Predicate<String> groups) {
        if (groups.test("catalogHeader")) {
            catalogHeader = new LinkedHashMap<>();
        }
        if (groups.test("catalogUsername")) {
            catalogUsername = null;
            catalogPassword = null;
        }
        if (groups.test("oauth2")) {
            oauth2ClientId = null;
            oauth2ClientSecret = null;
            oauth2Scope = null;
            oauth2ServerUri = null;
        }
        if (groups.test("bearerToken")) {
            bearerToken = null;
        }
        if (groups.test("sigv4")) {
            sigv4Service = null;
            sigv4Region = null;
        }
        if (groups.test("accessDelegation")) {
            accessDelegation = null;
        }
        if (groups.test("tls")) {
            sslContextParameters = null;
            tlsSkipVerify = false;
        }
        if (groups.test("nessieReference")) {
            nessieReference = null;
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

    public String getRequestTimeout() {
        return requestTimeout;
    }

    public void setRequestTimeout(String requestTimeout) {
        this.requestTimeout = requestTimeout;
    }
}
