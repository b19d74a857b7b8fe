package io.cameliceberg.internal.catalog;

import org.jspecify.annotations.Nullable;

/**
 * How to reach a catalog, and its tables' files through it.
 *
 * @param delegation null if the option is not set
 * @param tls null for the JVM's own trust
 */
public record CatalogAccess(
        CatalogCredentials signIn,
        @Nullable Delegation delegation,
        @Nullable TlsSettings tls) {
    public static final CatalogAccess OPEN = new CatalogAccess(new CatalogCredentials.None(), null, null);

    /** The option {@code accessDelegation}. */
    public enum Delegation {
        VENDED_CREDENTIALS,
        REMOTE_SIGNING,
        NONE
    }
}
