/**
 * Infers and evolves schemas. Nothing here does I/O: a {@code SchemaDraft} and a row go in, and a new draft comes out.
 *
 * <p>Start at {@code SchemaInference} for rows without a schema, and at {@code WriterColumns} for those with one.
 */
@NullMarked
package io.cameliceberg.internal.schema;

import org.jspecify.annotations.NullMarked;
