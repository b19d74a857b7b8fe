package io.cameliceberg.internal.read;

import io.cameliceberg.internal.format.copy.SourceTable;
import java.io.Closeable;
import java.util.Iterator;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/** The rows that a tail emits for one snapshot. */
interface TailRows extends Iterator<Record>, Closeable {
    StructType columns();

    /** Describes the source table, for a route that creates a table from these rows. */
    SourceTable source();

    /** The position of the next row, or null if there is none. */
    @Nullable
    RowPosition rowPosition();

    /** How many rows, from the next on, must be in one exchange: two for an update. There must be a next row. */
    default int rowsThatStayTogether() {
        return 1;
    }

    @Override
    void close();
}
