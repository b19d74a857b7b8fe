package io.cameliceberg.internal.camel;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.camel.options.OptionValues;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Catalog;

/**
 * Gives an endpoint that names no catalog the only {@link Catalog} bean. Camel's own autowiring would set the bean on
 * the component, where it conflicts with every {@code warehouse}.
 */
public final class LoneCatalog {
    private LoneCatalog() {}

    public static void offerTo(IcebergEndpoint endpoint) {
        IcebergConfiguration options = endpoint.getConfiguration();
        boolean named = options.getCatalog() != null
                || !options.getCatalogProperty().isEmpty()
                || Stream.of(
                                options.getWarehouse(),
                                options.getCatalogUri(),
                                options.getCatalogType(),
                                options.getMetadataFile())
                        .anyMatch(value -> OptionValues.orNull(value) != null);
        if (!named && endpoint.isAutowiredEnabled() && endpoint.getComponent().isAutowiredEnabled()) {
            options.setCatalog(endpoint.getCamelContext().getRegistry().findSingleByType(Catalog.class));
        }
    }
}
