package io.cameliceberg.internal.schema;

import java.util.Map;
import org.apache.iceberg.types.Type;

/**
 * Why a row does not fit its schema yet. With neither of these, it has fields that have no column.
 *
 * @param widenings the type that each of these field ids must become
 */
public record RequiredChange(Map<Integer, Type.PrimitiveType> widenings, boolean rescueColumn) {}
