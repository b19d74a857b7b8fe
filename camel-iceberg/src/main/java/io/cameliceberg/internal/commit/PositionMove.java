package io.cameliceberg.internal.commit;

import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Moves a {@linkplain StoredPositions stored position} along with an append, which is valid only if the table holds
 * exactly {@code expected}.
 *
 * @param expected null if the table must hold none
 */
public record PositionMove(String name, @Nullable String expected, String next) implements OffsetUpdate {
    @Override
    public String storedAs() {
        return name;
    }

    @Override
    public boolean follows(String tableName, TableMetadata table, String branch) {
        return Objects.equals(expected, StoredPositions.read(tableName, table, branch, name));
    }

    /** The appends of one batch have the same moves, and follow or are fenced together. */
    @Override
    public boolean follows(OffsetUpdate earlier) {
        return earlier instanceof PositionMove move && (move.equals(this) || move.next.equals(expected));
    }

    @Override
    public Map<String, String> properties(String branch, Snapshot snapshot) {
        return StoredPositions.properties(branch, snapshot, Map.of(name, next));
    }

    @Override
    public @Nullable String summary() {
        return null;
    }
}
