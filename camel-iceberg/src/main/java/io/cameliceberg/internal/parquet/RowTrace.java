package io.cameliceberg.internal.parquet;

import java.io.IOException;
import org.apache.iceberg.types.Types;

/**
 * Is told the file and position at which each row ends up, so that compaction can carry position deletes over to its
 * new files. Each row brings a tag in an extra column, which is not stored.
 */
public interface RowTrace {
    /** The last column of a traced block. No table has its id. */
    Types.NestedField TAG = Types.NestedField.required(Integer.MAX_VALUE - 199, "\0tag", Types.LongType.get());

    /** A data file has been begun. Several may be open at once. */
    OfFile begin();

    /** The rows of one data file, in its order. */
    interface OfFile {
        void add(long[] tags, int from, int to) throws IOException;

        void end(String location) throws IOException;
    }
}
