package io.cameliceberg.internal.commit;

import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/**
 * Moves a stored offset along with an append, which is valid only if the table holds exactly {@code expected}.
 *
 * @param partitionName for people, as {@code orders-3}
 * @param expected the {@linkplain StoredOffset#fence fence} of the offset that it follows
 * @param first the append's first record
 * @param next the offset after its last
 * @param leaderEpoch that of its last record; negative if it is not known
 * @param generation the id of the pass over the partition
 */
public record OffsetMove(
        OffsetKey key, String partitionName, long expected, long first, long next, int leaderEpoch, long generation)
        implements OffsetUpdate {
    @Override
    public String storedAs() {
        return StoredOffsets.suffix("", key);
    }

    @Override
    public boolean follows(String tableName, TableMetadata table, String branch) {
        return expected == StoredOffsets.read(tableName, table, branch, key).fence();
    }

    @Override
    public boolean follows(OffsetUpdate earlier) {
        return earlier instanceof OffsetMove move && move.next == expected;
    }

    @Override
    public Map<String, String> properties(String branch, Snapshot snapshot) {
        return StoredOffsets.properties(branch, snapshot, this);
    }

    @Override
    public String summary() {
        return partitionName + "=" + first + ".." + (next - 1);
    }
}
