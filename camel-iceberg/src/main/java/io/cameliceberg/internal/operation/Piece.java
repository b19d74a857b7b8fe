package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.operation.upsert.ChangeSpill;
import io.cameliceberg.internal.operation.upsert.Changes;
import io.cameliceberg.internal.parquet.AsyncFileWriter;
import org.jspecify.annotations.Nullable;

/** Rows of one exchange for one table that have the same shape and idempotency key, wholly read and checked. */
public sealed interface Piece {
    Shape shape();

    long rows();

    @Nullable
    String key();

    /** Still in memory. The block is only lent: the batch copies it. Its weight is about its bytes. */
    record Buffered(
            Shape shape,
            RowBlock block,
            long weight,
            @Nullable String key) implements Piece {
        @Override
        public long rows() {
            return block.rows();
        }
    }

    /** Changes by key, which the batch takes over. The last piece of an exchange brings its spill file along. */
    record Changed(
            Shape shape,
            Changes changes,
            long rows,
            long weight,
            @Nullable ChangeSpill spill,
            @Nullable String key) implements Piece {}

    record Written(
            Shape shape,
            AsyncFileWriter files,
            long rows,
            @Nullable String key) implements Piece {}
}
