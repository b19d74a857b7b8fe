package io.cameliceberg.internal.operation.overwrite;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;

/** The rows that an overwrite removes, for one version of a table. */
interface OverwriteScope {
    @FunctionalInterface
    interface Factory {
        /** @param added the new files of the overwrite */
        OverwriteScope of(Table table, List<DataFile> added);
    }

    enum Share {
        NONE,
        ALL,
        UNKNOWN
    }

    /** True of at least those rows. */
    Expression pruning();

    /** How many rows of a file are among them, as far as its partition and its bounds tell. */
    Share of(FileScanTask task);

    /** The columns that {@link #on} reads. */
    Set<Integer> fieldIds();

    /** A test, for one thread, of records of that schema. */
    Predicate<Record> on(Schema rowSchema);
}
