package io.cameliceberg.internal.row;

import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * A change of a column's type for which Iceberg has no promotion, so that the stored files must be rewritten.
 *
 * @param field the column as it is now
 * @param column its full name, such as {@code items.element.price}, which unlike its id outlasts a retype
 * @param bySource whether the schema of the row's source asks for it, and not only a value
 */
public record Retype(Types.NestedField field, String column, Type.PrimitiveType type, boolean bySource) {}
