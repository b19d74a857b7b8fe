package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.Failures;
import io.cameliceberg.internal.schema.Names;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports rows that stopped fitting their table after their exchange had returned, with neither dead letters nor a source
 * to hear of it. What does not fit is kept in {@code _rescued}. Where that cannot be, as for a key or a required column,
 * the one row is lost. One thread uses an instance at a time.
 */
public final class UnheardRows {
    private static final Logger LOG = LoggerFactory.getLogger(UnheardRows.class);

    private @Nullable IcebergException firstRescued;
    private @Nullable IcebergException firstLost;
    private long lost;

    /** False if the table has a column of that name that is no string. */
    static boolean canRescueIn(Schema schema) {
        NestedField column = Names.find(schema.asStruct(), Names.RESCUED);
        return column == null || column.type().typeId() == Type.TypeID.STRING;
    }

    void noteRescued(IcebergException reason) {
        firstRescued = firstRescued == null ? reason : firstRescued;
    }

    void noteLost(IcebergException reason) {
        firstLost = lost++ == 0 ? reason : firstLost;
    }

    /** Logs all that has been noted, in at most two lines. */
    public void log(String table) {
        if (firstRescued != null) {
            logRescued(table, firstRescued);
        }
        if (firstLost != null) {
            logLost(table, lost, firstLost);
        }
    }

    static void logRescued(String table, IcebergException first) {
        LOG.warn(
                "Values for {} are kept in _rescued, because the table changed after their exchanges had returned. The"
                        + " first: {}",
                table,
                Failures.detail(first));
    }

    static void logLost(String table, long rows, IcebergException first) {
        LOG.error(
                "{} rows for {} are lost, because the table changed after their exchanges had returned, and _rescued"
                        + " cannot stand in for a key or a required column. Set deadLetterTable to keep such rows. The"
                        + " first: {}",
                rows,
                table,
                first.getMessage());
    }
}
