package io.cameliceberg.internal.catalog;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.nessie.NessieCatalog;
import org.apache.iceberg.nessie.NessieIcebergClient;
import org.apache.iceberg.rest.RESTUtil;
import org.projectnessie.client.NessieClientBuilder;
import org.projectnessie.client.api.NessieApiV1;
import org.projectnessie.client.api.NessieApiV2;
import org.projectnessie.client.http.NessieHttpClientBuilder;
import org.projectnessie.client.http.RequestContext;
import org.projectnessie.client.http.Status;

/** Opens Nessie through its own API, with the sign-in and TLS of a REST catalog. */
final class NessieConnector {
    private NessieConnector() {}

    static Catalog connect(
            CatalogOptions options, Map<String, String> properties, Secrets secrets, CloseableGroup resources) {
        Map<String, String> http = new HashMap<>(HttpClients.properties(options));
        http.putAll(properties);
        Authentication authentication = new Authentication(options, http, secrets);
        resources.addCloseable(authentication);
        String uri = RESTUtil.stripTrailingSlash(Objects.requireNonNull(http.get(CatalogProperties.URI)));
        // Not from the system's settings, where Nessie would find another catalog's credentials.
        NessieHttpClientBuilder builder = NessieClientBuilder.createClientBuilder("HTTP", null)
                .asInstanceOf(NessieHttpClientBuilder.class)
                // The one that leaves the check of the host's name to the SSLContext.
                .withClientName("JavaHttp")
                // Its request would go without the token and the headers. The URI gives the version.
                .withApiCompatibilityCheck(false)
                .withConnectionTimeout(options.requestTimeoutOrForEver())
                .withReadTimeout(options.requestTimeoutOrForEver())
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
        resources.addCloseable(client);
        // Later, a missing reference would look like a bad table name, and rows would be dead-lettered for it.
        client.getReference();
        NessieCatalog catalog = new NessieCatalog();
        catalog.initialize(options.catalogName(), client, MetastoreFiles.of(properties), properties);
        return catalog;
    }

    private static void authorize(RequestContext request, Authentication authentication) {
        String token = authentication.token();
        if (token != null) {
            request.putHeader("Authorization", "Bearer " + token);
            request.addResponseCallback((answer, failure) -> {
                if (answer != null && answer.getStatus().getCode() == Status.UNAUTHORIZED_CODE) {
                    authentication.reject(token);
                }
            });
        }
    }
}
