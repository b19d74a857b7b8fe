package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.choice;
import static io.cameliceberg.internal.camel.options.OptionValues.duration;
import static io.cameliceberg.internal.camel.options.OptionValues.entries;
import static io.cameliceberg.internal.camel.options.OptionValues.invalid;
import static io.cameliceberg.internal.camel.options.OptionValues.orNull;
import static java.util.Objects.requireNonNullElse;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.internal.catalog.CatalogAccess;
import io.cameliceberg.internal.catalog.CatalogAccess.Delegation;
import io.cameliceberg.internal.catalog.CatalogCredentials;
import io.cameliceberg.internal.catalog.CatalogKind;
import io.cameliceberg.internal.catalog.CatalogOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Parses and checks the catalog options. It reads key stores, but asks no server. */
public final class CatalogSettings {
    private static final List<String> WAYS_TO_SIGN_IN = List.of("oauth2", "bearerToken", "sigv4");

    /** One that only some kinds of catalog take. */
    private record Option(String name, String group, Function<IcebergConfiguration, @Nullable Object> value) {
        boolean isSetIn(IcebergConfiguration options) {
            Object set = value.apply(options);
            return set != null && !set.equals("") && !set.equals(false);
        }
    }

    private static final List<Option> OPTIONS = List.of(
            new Option("catalogUsername", "catalogUsername", IcebergConfiguration::getCatalogUsername),
            new Option("catalogPassword", "catalogUsername", IcebergConfiguration::getCatalogPassword),
            new Option("oauth2ClientId", "oauth2", IcebergConfiguration::getOauth2ClientId),
            new Option("oauth2ClientSecret", "oauth2", IcebergConfiguration::getOauth2ClientSecret),
            new Option("oauth2Scope", "oauth2", IcebergConfiguration::getOauth2Scope),
            new Option("oauth2ServerUri", "oauth2", IcebergConfiguration::getOauth2ServerUri),
            new Option("bearerToken", "bearerToken", IcebergConfiguration::getBearerToken),
            new Option("sigv4Service", "sigv4", IcebergConfiguration::getSigv4Service),
            new Option("sigv4Region", "sigv4", IcebergConfiguration::getSigv4Region),
            new Option("accessDelegation", "accessDelegation", IcebergConfiguration::getAccessDelegation),
            new Option("sslContextParameters", "tls", IcebergConfiguration::getSslContextParameters),
            new Option("tlsSkipVerify", "tls", IcebergConfiguration::isTlsSkipVerify),
            new Option("nessieReference", "nessieReference", IcebergConfiguration::getNessieReference));

    private CatalogSettings() {}

    /** Of the component's options, drops those that its catalog has no use for, and a sign-in that the URI replaces. */
    static void dropInherited(IcebergConfiguration options, Set<String> given) {
        CatalogKind kind = kind(options);
        List<String> ways = OPTIONS.stream()
                .filter(option -> given.contains(option.name().toLowerCase(Locale.ROOT)))
                .map(Option::group)
                .filter(WAYS_TO_SIGN_IN::contains)
                .toList();
        options.clearCatalogGroups(group ->
                !kind.takes(group) || (!ways.isEmpty() && WAYS_TO_SIGN_IN.contains(group) && !ways.contains(group)));
    }

    public static CatalogOptions read(IcebergConfiguration options) {
        refuseUnused(options, kind(options));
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
                        signIn(options, properties),
                        delegation(orNull(options.getAccessDelegation())),
                        CatalogTls.read(options.getSslContextParameters(), options.isTlsSkipVerify())),
                StorageSettings.read(options));
    }

    private static @Nullable Delegation delegation(@Nullable String text) {
        return text == null
                ? null
                : List.of(Delegation.values())
                        .get(choice("accessDelegation", text, "vendedCredentials", "remoteSigning", "none"));
    }

    private static CatalogKind kind(IcebergConfiguration options) {
        return CatalogKind.of(options.getCatalog() != null, orNull(options.getCatalogUri()), options.getCatalogType());
    }

    private static void refuseUnused(IcebergConfiguration options, CatalogKind kind) {
        Option way = null;
        for (Option option : OPTIONS) {
            if (!option.isSetIn(options)) {
                continue;
            }
            if (!kind.takes(option.group())) {
                throw invalid(option.name() + " does not apply to " + kind.title()
                        + ". Remove it, or check catalogUri and catalogType.");
            }
            if (WAYS_TO_SIGN_IN.contains(option.group())) {
                if (way != null && !way.group().equals(option.group())) {
                    throw invalid(way.name() + " and " + option.name() + " are both set. Use one way to authenticate.");
                }
                way = way == null ? option : way;
            }
        }
    }

    private static CatalogCredentials signIn(IcebergConfiguration options, Map<String, String> properties) {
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
