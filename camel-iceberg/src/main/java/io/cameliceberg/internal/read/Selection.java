package io.cameliceberg.internal.read;

import io.cameliceberg.internal.scan.BoundFilter;
import io.cameliceberg.internal.scan.ExtraColumns;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Types.StructType;

/**
 * A query that has met its schema.
 *
 * @param selected the columns that come out
 * @param read those, and after them the others that must be read
 */
record Selection(BoundFilter filter, StructType selected, StructType read) {
    /** Also reads each row's position in its file, as the last column. */
    Selection withPositions() {
        return new Selection(filter, selected, ExtraColumns.widen(read, StructType.of(MetadataColumns.ROW_POSITION)));
    }
}
