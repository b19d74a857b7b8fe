package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.ingest.Delivery;
import io.cameliceberg.internal.ingest.Target;
import io.cameliceberg.internal.offsets.SourceProgress;
import io.cameliceberg.internal.operation.RowChunk;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The rows of one exchange for one table, wholly read and checked, on their way into a batch.
 *
 */
public record PendingWrite(
        Target target,
        Batch.Terms terms,
        WriteHandle submission,
        Delivery delivery,
        SourceProgress progress,
        long inputBytes) {

    /** The lane of its batch, which with {@code atomicTables} is not that of its table. */
    public TableWriter lane() {
        return target.queue();
    }

    List<RowChunk> pieces() {
        return target.prepared.chunks();
    }

    /** Those of one lane go in at once, so that no batch closes between them. */
    public static void submit(List<PendingWrite> parcels) {
        if (parcels.size() == 1) {
            parcels.get(0).lane().submit(parcels);
        } else {
            Map<TableWriter, List<PendingWrite>> byLane = new LinkedHashMap<>();
            parcels.forEach(parcel -> byLane.computeIfAbsent(parcel.lane(), any -> new ArrayList<>())
                    .add(parcel));
            byLane.forEach(TableWriter::submit);
        }
        parcels.forEach(parcel -> parcel.target().close(true));
    }
}
