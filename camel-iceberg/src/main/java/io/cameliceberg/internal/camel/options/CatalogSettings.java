package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.choiceOrNull;
import static io.cameliceberg.internal.camel.options.OptionValues.duration;
import static io.cameliceberg.internal.camel.options.OptionValues.entries;
import static io.cameliceberg.internal.camel.options.OptionValues.invalid;
import static io.cameliceberg.internal.camel.options.OptionValues.orNull;
import static java.util.Objects.requireNonNullElse;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.internal.catalog.CatalogKind;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogAccess;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogAccess.Delegation;
import io.cameliceberg.internal.catalog.CatalogOptions.CatalogCredentials;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Parses and checks the catalog options. It reads key stores, but asks no server. */
public final class CatalogSettings {
    private CatalogSettings() {}

    public static CatalogOptions read(IcebergConfiguration options) {
        EndpointOptions.checkCatalogOptions(options);
        Map<String, String> properties = new HashMap<>(entries("catalogProperty", options.getCatalogProperty()));
        properties.computeIfAbsent("ref", unused -> orNull(options.getNessieReference()));
        return new CatalogOptions(
                options.getCatalog(),
                orNull(options.getWarehouse()),
                orNull(options.getCatalogUri()),
                orNull(options.getCatalogType()),
                requireNonNullElse(orNull(options.getCatalogName()), "default"),
                properties,
                entries("catalogHeader", options.getCatalogHeader()),
                duration("requestTimeout", options.getRequestTimeout()),
                new CatalogAccess(
                        credentials(options, properties),
                        choiceOrNull("accessDelegation", options.getAccessDelegation(), Delegation.class),
                        CatalogTls.read(options.getSslContextParameters(), options.isTlsSkipVerify())),
                StorageSettings.read(options));
    }

    static CatalogKind kind(IcebergConfiguration options) {
        return CatalogKind.of(options.getCatalog() != null, orNull(options.getCatalogUri()), options.getCatalogType());
    }

    private static CatalogCredentials credentials(IcebergConfiguration options, Map<String, String> properties) {
        String username = orNull(options.getCatalogUsername());
        String password = orNull(options.getCatalogPassword());
        if (username != null || password != null) {
            return new CatalogCredentials.Password(username, password);
        }
        String token = stripped(options.getBearerToken());
        if (token != null) {
            return new CatalogCredentials.Bearer(token);
        }
        String service = orNull(stripped(options.getSigv4Service()));
        String region = orNull(stripped(options.getSigv4Region()));
        if (service != null) {
            return new CatalogCredentials.SigV4(service, region);
        }
        if (region != null) {
            throw invalid("sigv4Region needs sigv4Service, such as glue or s3tables.");
        }
        return oauth2(options, properties);
    }

    private static CatalogCredentials oauth2(IcebergConfiguration options, Map<String, String> properties) {
        String id = orNull(stripped(options.getOauth2ClientId()));
        String secret = stripped(options.getOauth2ClientSecret());
        String scope = orNull(options.getOauth2Scope());
        String server = orNull(stripped(options.getOauth2ServerUri()));
        if (id == null && secret == null && scope == null && server == null) {
            return new CatalogCredentials.None();
        }
        if ((id == null || secret == null) && !properties.containsKey("credential")) {
            throw invalid("OAuth2 needs oauth2ClientId and oauth2ClientSecret, but "
                    + (id == null ? "oauth2ClientId" : "oauth2ClientSecret") + " is not set.");
        }
        return new CatalogCredentials.OAuth2(id, requireNonNullElse(secret, ""), scope, server);
    }

    /** A value that was read from a file often ends with a line break. */
    private static @Nullable String stripped(@Nullable String text) {
        return text == null ? null : orNull(text.strip());
    }
}
