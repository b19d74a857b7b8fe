package io.cameliceberg.internal.catalog;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.MetadataTableType;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.rest.RESTCatalog;

/**
 * Decides whether a table or a namespace is missing, and creates missing namespaces.
 *
 * <p>Some answers leave that open. A service may answer 403 for a missing table, so as not to reveal which tables exist,
 * and a 400 or a gateway's 404 may come from an outage. Rows for a missing table can be dead-lettered, so after such an
 * answer a table counts as missing only if a list from the catalog shows that it is not there.
 */
final class MissingNames {
    private MissingNames() {}

    /** Whether the answer leaves it open if the table or namespace exists. */
    static boolean mayMeanMissing(Throwable answer) {
        return answer instanceof ForbiddenException
                || answer instanceof BadRequestException
                || answer instanceof RestChannel.GatewayNotFoundException;
    }

    /** If {@code shop.history} is missing, Iceberg would load the metadata table "history" of a table named {@code shop}. */
    static boolean wouldLoadMetadataTable(Catalog catalog, TableIdentifier id) {
        if (MetadataTableType.from(id.name()) == null || catalog.tableExists(id)) {
            return false;
        }
        // tableExists sent a HEAD request, whose 404 has no body to show whether it came from a gateway.
        if (catalog instanceof RESTCatalog) {
            try {
                return catalog.listTables(id.namespace()).stream().noneMatch(id::equals);
            } catch (NoSuchNamespaceException | ForbiddenException e) {
                return true;
            }
        }
        return true;
    }

    /** False unless a list shows that the table, or a namespace above it, is not there. */
    static boolean isUnlisted(Catalog catalog, TableIdentifier id) {
        try {
            return catalog.listTables(id.namespace()).stream()
                    .noneMatch(listed -> listed.name().equalsIgnoreCase(id.name()));
        } catch (NoSuchNamespaceException e) {
            return true;
        } catch (RuntimeException e) {
            return mayMeanMissing(e)
                    && catalog instanceof SupportsNamespaces namespaces
                    && isUnlisted(namespaces, id.namespace());
        }
    }

    /** Creates the namespace and its parents, where they are missing. */
    static void createNamespace(SupportsNamespaces catalog, Namespace namespace, Map<String, String> properties) {
        if (namespace.isEmpty() || exists(catalog, namespace)) {
            return;
        }
        createNamespace(catalog, parent(namespace), properties);
        try {
            catalog.createNamespace(namespace, new HashMap<>(properties));
        } catch (RuntimeException e) {
            // Not every catalog reports a lost race as AlreadyExistsException.
            if (!(e instanceof AlreadyExistsException) && !exists(catalog, namespace)) {
                throw e;
            }
        }
    }

    /** Throws the catalog's failure if it stays open whether the namespace exists. */
    private static boolean exists(SupportsNamespaces catalog, Namespace namespace) {
        try {
            return catalog.namespaceExists(namespace);
        } catch (RuntimeException e) {
            if (mayMeanMissing(e) && isUnlisted(catalog, namespace)) {
                return false;
            }
            throw e;
        }
    }

    private static Namespace parent(Namespace namespace) {
        return Namespace.of(Arrays.copyOf(namespace.levels(), namespace.length() - 1));
    }

    private static boolean isUnlisted(SupportsNamespaces catalog, Namespace namespace) {
        if (namespace.isEmpty()) {
            return false;
        }
        try {
            return catalog.listNamespaces(parent(namespace)).stream()
                    .noneMatch(listed -> listed.toString().equalsIgnoreCase(namespace.toString()));
        } catch (NoSuchNamespaceException e) {
            return true;
        } catch (RuntimeException e) {
            return mayMeanMissing(e) && isUnlisted(catalog, parent(namespace));
        }
    }
}
