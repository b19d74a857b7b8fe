/**
 * Turns the catalog options into an Iceberg catalog, and that catalog's failures into coded errors. Start at {@link
 * io.cameliceberg.internal.catalog.CatalogClient}, which is all that the write path sees. {@code CatalogFactory} opens
 * each kind of catalog, {@code CatalogErrors} picks the code and the cure of a failure, and {@code CatalogService} has
 * the rules of hosted services.
 */
@NullMarked
package io.cameliceberg.internal.catalog;

import org.jspecify.annotations.NullMarked;
