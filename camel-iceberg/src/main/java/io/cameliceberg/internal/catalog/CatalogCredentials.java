package io.cameliceberg.internal.catalog;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The ways to authenticate to a catalog. No {@code toString} shows a secret. */
public sealed interface CatalogCredentials {
    default List<String> secrets() {
        return List.of();
    }

    record None() implements CatalogCredentials {}

    /** The login for a JDBC catalog's database. */
    record Password(@Nullable String username, @Nullable String password) implements CatalogCredentials {
        @Override
        public List<String> secrets() {
            return password == null ? List.of() : List.of(password);
        }

        @Override
        public String toString() {
            return "the user " + username;
        }
    }

    /** The client credentials flow. */
    record OAuth2(
            @Nullable String clientId,
            String clientSecret,
            @Nullable String scope,
            @Nullable String serverUri) implements CatalogCredentials {
        @Override
        public List<String> secrets() {
            return List.of(clientSecret);
        }

        @Override
        public String toString() {
            return "the client " + clientId;
        }
    }

    record Bearer(String token) implements CatalogCredentials {
        @Override
        public List<String> secrets() {
            return List.of(token);
        }

        @Override
        public String toString() {
            return "a bearer token";
        }
    }

    /** Signs with the {@code aws*} credentials of the storage options. */
    record SigV4(String service, @Nullable String region) implements CatalogCredentials {}
}
