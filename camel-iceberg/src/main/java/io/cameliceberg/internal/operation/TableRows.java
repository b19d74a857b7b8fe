package io.cameliceberg.internal.operation;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.event.Deadline;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.ingest.Destination;
import io.cameliceberg.internal.ingest.InputRow;
import io.cameliceberg.internal.parquet.AsyncFileWriter;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.internal.schema.RequiredChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The rows that one exchange has for one table so far: in memory while they are few, else in files of their own. */
public final class TableRows implements PendingRows {
    /** The piece that rows are being added to. */
    private static final class Current {
        final Shape shape;
        final @Nullable String key;
        final RowWriter writer;

        @Nullable
        AsyncFileWriter files;

        boolean finished;
        long rows;
        /** About the bytes in the writer's block; counting them exactly would visit every column. */
        long weight;

        Current(Shape shape, @Nullable String key, RowWriter writer) {
            this.shape = shape;
            this.key = key;
            this.writer = writer;
        }
    }

    private final ComponentRuntime sink;
    private final Destination destination;
    private final Deadline deadline;
    private final @Nullable Overwriting overwriting;
    private final long blockBytes;
    private final List<Piece> pieces = new ArrayList<>(1);
    private long pieceBytes;
    private @Nullable Current current;

    public TableRows(
            ComponentRuntime sink, Destination destination, Deadline deadline, @Nullable Overwriting overwriting) {
        this.overwriting = overwriting;
        this.sink = sink;
        this.destination = destination;
        this.deadline = deadline;
        this.blockBytes = sink.budget.blockBytes();
    }

    @Override
    public @Nullable RequiredChange add(InputRow input, Shape shape, boolean mayAddFields) {
        Row row = input.row;
        String key = input.message.idempotencyKey();
        Current piece = current;
        if (piece == null || !piece.shape.equals(shape) || !Objects.equals(piece.key, key)) {
            setAside();
            piece = new Current(shape, key, destination.takeWriter(shape));
            current = piece;
        }
        RequiredChange needs = piece.writer.write(row.tokens(), mayAddFields);
        if (needs == null) {
            if (overwriting != null) {
                overwriting.checkLastRow(shape, piece.writer.block());
            }
            piece.rows++;
            piece.weight += row.size() + piece.writer.block().columnCount();
            if (piece.weight >= blockBytes) {
                AsyncFileWriter files = files(piece);
                await(files.ready(), piece.shape);
                files.write(piece.writer.block());
                piece.weight = 0;
            }
        }
        return needs;
    }

    /** For an overwrite that only removes. */
    public void addNoRows(Shape shape, @Nullable String key) {
        pieces.add(new Piece.Buffered(shape, RowBlock.of(shape.schema()), 0, key));
    }

    private void await(CompletableFuture<?> writes, Shape shape) {
        try {
            deadline.await(writes);
        } catch (IcebergException failure) {
            sink.listener.requestFailed(shape.table, failure);
            throw failure;
        }
    }

    private AsyncFileWriter files(Current piece) {
        if (piece.files == null) {
            piece.files = new AsyncFileWriter(piece.shape.layout(), sink.budget, sink.workers.files);
        }
        return piece.files;
    }

    @Override
    public void setAside() {
        finish();
        Current piece = current;
        if (piece != null && piece.rows > 0 && pieces.get(pieces.size() - 1) instanceof Piece.Buffered lent) {
            RowBlock kept = lent.block().emptyCopy();
            kept.append(lent.block());
            pieces.set(pieces.size() - 1, new Piece.Buffered(lent.shape(), kept, lent.weight(), lent.key()));
            pieceBytes += kept.heapBytes();
        }
        giveBackWriter();
    }

    /** Waits until every block that was handed to a worker is written. */
    @Override
    public void finish() {
        Current piece = current;
        if (piece == null || piece.finished) {
            return;
        }
        if (piece.files != null) {
            if (piece.writer.block().rows() > 0) {
                piece.files.write(piece.writer.block());
            }
            await(piece.files.idle(), piece.shape);
            pieces.add(new Piece.Written(piece.shape, piece.files, piece.rows, piece.key));
            piece.files = null;
        } else if (piece.rows > 0) {
            pieces.add(new Piece.Buffered(piece.shape, piece.writer.block(), piece.weight, piece.key));
        }
        piece.finished = true;
    }

    @Override
    public List<Piece> pieces() {
        return pieces;
    }

    @Override
    public boolean isEmpty() {
        return pieces.isEmpty() && (current == null || current.rows == 0);
    }

    @Override
    public long heapBytes() {
        return pieceBytes + (current == null ? 0 : current.writer.block().heapBytes());
    }

    @Override
    public void release() {
        for (int i = 0; i < pieces.size(); i++) {
            Piece piece = pieces.get(i);
            if (piece instanceof Piece.Buffered buffered) {
                AsyncFileWriter files = new AsyncFileWriter(piece.shape().layout(), sink.budget, sink.workers.files);
                pieces.set(i, new Piece.Written(piece.shape(), files, piece.rows(), piece.key()));
                files.release(buffered.block());
                await(files.idle(), piece.shape());
            }
        }
        pieceBytes = 0;
        if (current != null && current.rows > 0) {
            files(current).release(current.writer.block());
            await(files(current).idle(), current.shape);
            current.weight = 0;
        }
    }

    @Override
    public void close(boolean submitted) {
        for (Piece piece : pieces) {
            if (!submitted && piece instanceof Piece.Written written) {
                written.files().abort();
            }
        }
        if (current != null && current.files != null) {
            current.files.abort();
        }
        giveBackWriter();
    }

    private void giveBackWriter() {
        if (current != null) {
            destination.giveWriter(current.shape, current.writer);
            current = null;
        }
    }
}
