package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.IdempotencyKey;
import io.cameliceberg.internal.commit.MarkUpdate;
import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.offsets.Checkpoint;
import io.cameliceberg.internal.operation.EditFactory;
import io.cameliceberg.internal.operation.RowChunk;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/** What a batch holds for one table. It has several only with {@code atomicTables}. */
final class TableBatch {
    /** One {@link Append}, and the groups whose rows it stands for. */
    record Entry(Batch batch, TableBatch table, Append append, List<RowGroup> groups) {}

    /**
     * What groups have in common that are one append. Those with the same key are if they are of one exchange; of two,
     * the later is a duplicate.
     */
    private record Unit(
            String tableUuid,
            @Nullable WriteHandle exchange,
            @Nullable String key) {}

    final TableWriter lane;
    final EditFactory edits;
    final Checkpoint checkpoint;
    final Set<Acknowledgement> acknowledgements = new LinkedHashSet<>(2);

    private final Batch batch;

    private final List<RowGroup> shared = new ArrayList<>(2);
    private final Map<Unit, List<RowGroup>> units = new LinkedHashMap<>(2);
    private final List<Entry> written = new ArrayList<>();

    TableBatch(Batch batch, PendingWrite first) {
        this.batch = batch;
        this.checkpoint = new Checkpoint(batch.terms.keyWindow());

        this.lane = first.target().lane();
        this.edits = first.target().prepared.edits();
    }

    /** Returns how many groups it has begun for the piece. */
    int add(RowChunk piece, WriteHandle submission, boolean waits) {
        // Rows with a key share nothing, since the commit may find that they must be left out. Nor do changes that a
        // timeout may take back.
        boolean shares = piece.canShareSegment(waits && !batch.terms.timeout().isZero());
        RowGroup group = shares
                ? shared.stream()
                        .filter(each -> each.segment.accepts(piece))
                        .findAny()
                        .orElse(null)
                : null;
        int begun = group == null ? 1 : 0;
        if (group == null) {
            group = new RowGroup(piece);
            Unit unit = new Unit(
                    piece.tableUuid(), piece.idempotencyKey() == null ? null : submission, piece.idempotencyKey());
            units.computeIfAbsent(unit, any -> new ArrayList<>()).add(group);
            if (shares) {
                shared.add(group);
            }
        }
        group.add(waits ? submission : null, piece, ++lane.arrivals);
        return begun;
    }

    int sharedGroups() {
        return shared.size();
    }

    Stream<RowGroup> groups() {
        return units.values().stream().flatMap(List::stream);
    }

    void finishFiles() {
        List<MarkUpdate> updates = checkpoint.fileMarks();
        List<OffsetUpdate> offsets = checkpoint.updates();
        units.forEach((unit, all) -> {
            List<RowGroup> groups =
                    all.stream().filter(group -> !group.isWithdrawn()).toList();
            List<DataFile> dataFiles = new ArrayList<>();
            groups.forEach(group -> dataFiles.addAll(group.segment.finish()));
            List<Schema> schemas =
                    groups.stream().map(group -> group.schema).distinct().toList();
            if (!groups.isEmpty()) {
                IdempotencyKey key =
                        unit.key() == null ? null : new IdempotencyKey(unit.key(), batch.terms.keyWindow());
                Append append = new Append(unit.tableUuid(), dataFiles, key, offsets, updates, schemas);
                written.add(new Entry(batch, this, append, groups));
            }
        });
    }

    List<Entry> entries() {
        return written;
    }
}
