package io.cameliceberg.internal.catalog;

import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.nessie.NessieCatalog;
import org.apache.iceberg.nessie.NessieIcebergClient;
import org.apache.iceberg.rest.RESTUtil;
import org.projectnessie.client.NessieClientBuilder;
import org.projectnessie.client.api.NessieApiV1;
import org.projectnessie.client.api.NessieApiV2;
import org.projectnessie.client.http.NessieHttpClientBuilder;
import org.projectnessie.client.http.RequestContext;
import org.projectnessie.client.http.Status;

/** Opens Nessie through its own API, with the tokens, headers and TLS settings of a REST catalog. */
final class NessieCatalogFactory {
    private NessieCatalogFactory() {}

    static Catalog open(CatalogFactory factory) {
        CatalogOptions options = factory.options;
        Map<String, String> properties = factory.properties();
        FileIO io = factory.openFileIO(properties);
        Map<String, String> http = options.httpProperties();
        http.putAll(properties);
        CatalogAuthentication authentication = new CatalogAuthentication(factory, http);
        String uri = RESTUtil.stripTrailingSlash(Objects.requireNonNull(http.get(CatalogProperties.URI)));
        // The builder is not given the system's settings, where it could find another catalog's credentials.
        NessieHttpClientBuilder builder = NessieClientBuilder.createClientBuilder("HTTP", null)
                .asInstanceOf(NessieHttpClientBuilder.class)
                // Only this client leaves the check of the host's name to the SSLContext, as tlsSkipVerify needs.
                .withClientName("JavaHttp")
                // The check's request would go without the token and the headers. The URI gives the API version.
                .withApiCompatibilityCheck(false)
                .withConnectionTimeout(options.requestTimeoutMillisOrMax())
                .withReadTimeout(options.requestTimeoutMillisOrMax())
                .fromConfig(name -> http.getOrDefault(name, http.get(name.replace("nessie.", ""))))
                .withUri(uri)
                .addRequestFilter(request -> authorize(request, authentication));
        RESTUtil.configHeaders(http).forEach(builder::withHttpHeader);
        TlsSettings tls = options.access().tls();
        if (tls != null) {
            builder.withSSLContext(tls.context());
        }
        NessieApiV1 api = uri.endsWith("1") ? builder.build(NessieApiV1.class) : builder.build(NessieApiV2.class);
        NessieIcebergClient client =
                new NessieIcebergClient(api, properties.get("ref"), properties.get("ref.hash"), properties);
        factory.resources.addCloseable(client);
        // Fail now for a missing reference. Later it would look like a bad table name, whose rows are dead-lettered.
        client.getReference();
        NessieCatalog catalog = new NessieCatalog();
        catalog.initialize(options.catalogName(), client, io, properties);
        return catalog;
    }

    private static void authorize(RequestContext request, CatalogAuthentication authentication) {
        String token = authentication.token();
        if (token != null) {
            request.putHeader("Authorization", "Bearer " + token);
            request.addResponseCallback((answer, failure) -> {
                if (answer != null && answer.getStatus().getCode() == Status.UNAUTHORIZED_CODE) {
                    authentication.invalidateToken(token);
                }
            });
        }
    }
}
