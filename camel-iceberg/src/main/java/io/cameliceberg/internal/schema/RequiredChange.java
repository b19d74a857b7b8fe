package io.cameliceberg.internal.schema;

import java.util.Map;
import org.apache.iceberg.types.Type;

/**
 * The change of schema that a row needs before it can be written. If it has no widenings and no rescue column, the row
 * has fields without a column.
 *
 * @param widenings the type that each of these field ids must become, by a promotion or by a retype
 */
public record RequiredChange(Map<Integer, Type.PrimitiveType> widenings, boolean rescueColumn) {}
