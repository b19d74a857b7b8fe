package io.cameliceberg.internal.catalog;

import org.jspecify.annotations.Nullable;

/**
 * How to authenticate to a catalog, and how to get access to its tables' files from it.
 *
 * @param delegation null if the option is not set
 * @param tls null to use the JVM's trust store
 */
public record CatalogAccess(
        CatalogCredentials credentials,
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
