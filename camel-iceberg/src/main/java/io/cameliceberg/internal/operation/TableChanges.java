package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.format.cdc.RowChange;
import io.cameliceberg.internal.ingest.Destination;
import io.cameliceberg.internal.ingest.InputRow;
import io.cameliceberg.internal.operation.upsert.ChangeSpill;
import io.cameliceberg.internal.operation.upsert.ChangeWriter;
import io.cameliceberg.internal.operation.upsert.Changes;
import io.cameliceberg.internal.operation.upsert.Keying;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.internal.schema.RequiredChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The changes by key that one exchange has for one table so far: in memory while there is room, else in a file. */
public final class TableChanges implements PendingRows {
    private static final RequiredChange A_COLUMN = new RequiredChange(Map.of(), false);

    /** The piece that changes are being added to. */
    private record Current(
            Shape shape, Keying keying, @Nullable String key, RowWriter rows, ChangeWriter writer) {}

    private final ComponentRuntime sink;
    private final Destination destination;
    private final TableKeys keys;
    private final List<Piece.Changed> pieces = new ArrayList<>(1);
    private @Nullable Current current;
    private @Nullable ChangeSpill spill;
    private long rows;
    private long weight;
    private long pieceBytes;
    private int spilled;

    public TableChanges(ComponentRuntime sink, Destination destination, TableKeys keys) {
        this.sink = sink;
        this.destination = destination;
        this.keys = keys;
    }

    @Override
    public @Nullable RequiredChange add(InputRow input, Shape shape, boolean mayAddFields) {
        RowChange.Action action = input.change.action();
        Keying keying = keys.bind(shape, input);
        if (action == RowChange.Action.DELETE && keys.rules.softDelete() != null && !keying.hasFlag()) {
            return A_COLUMN;
        }
        Current piece = current;
        String key = input.message.idempotencyKey();
        if (piece == null || !piece.keying().equals(keying) || !Objects.equals(piece.key(), key)) {
            setAside();
            RowWriter writer = destination.takeWriter(shape);
            ValueOptions values = destination.settings().values();
            piece = new Current(
                    shape, keying, key, writer, new ChangeWriter(keying, keys.fields(), keys.rules, writer, values));
            current = piece;
        } else if (action == RowChange.Action.TRUNCATE || weight >= sink.budget.blockBytes()) {
            finish();
        }
        RequiredChange needs = piece.writer().write(input.row.tokens(), input.change, input.partial, mayAddFields);
        if (needs == null) {
            rows++;
            weight += input.row.size() + piece.rows().block().columnCount();
            weight += input.partial == null ? 0 : input.partial.heapBytes();
        }
        return needs;
    }

    @Override
    public void setAside() {
        finish();
        giveBackWriter();
    }

    @Override
    public void finish() {
        if (current != null && rows > 0) {
            Changes changes = current.writer().take();
            pieces.add(new Piece.Changed(current.shape(), changes, rows, weight, null, current.key()));
            pieceBytes += changes.heapBytes();
            rows = 0;
            weight = 0;
        }
    }

    @Override
    public List<Piece> pieces() {
        List<Piece> all = new ArrayList<>(pieces);
        if (spill != null) {
            Piece.Changed last = pieces.get(pieces.size() - 1);
            all.set(
                    all.size() - 1,
                    new Piece.Changed(last.shape(), last.changes(), last.rows(), last.weight(), spill, last.key()));
        }
        return all;
    }

    @Override
    public boolean isEmpty() {
        return pieces.isEmpty() && rows == 0;
    }

    @Override
    public long heapBytes() {
        return pieceBytes + (current == null ? 0 : current.writer().heapBytes());
    }

    @Override
    public void release() {
        setAside();
        for (; spilled < pieces.size(); spilled++) {
            if (spill == null) {
                spill = new ChangeSpill(destination.settings().files().spillDirectory());
            }
            pieces.get(spilled).changes().spillTo(spill);
        }
        pieceBytes = 0;
    }

    @Override
    public void close(boolean submitted) {
        if (spill != null && !submitted) {
            spill.close();
        }
        giveBackWriter();
    }

    private void giveBackWriter() {
        if (current != null) {
            destination.giveWriter(current.shape(), current.rows());
            current = null;
        }
    }
}
