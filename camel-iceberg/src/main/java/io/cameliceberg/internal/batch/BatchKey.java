package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.commit.CommitOptions;
import io.cameliceberg.internal.maintenance.MaintenanceOptions;
import io.cameliceberg.internal.operation.Effect;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What writes must have in common to share a batch.
 *
 * @param tableUuid null with {@code atomicTables}, whose batches hold several tables
 * @param timeout {@code writeTimeout}. An exchange that times out after its rows have gone to a shared file fails the
 *     whole batch, which must not hit an exchange that was willing to wait longer
 * @param keyWindow how long the table remembers idempotency keys and file marks
 */
public record BatchKey(
        @Nullable String tableUuid,
        CommitOptions commit,
        int maxInFlight,
        Duration timeout,
        Duration keyWindow,
        MaintenanceOptions maintenance,
        BatchPolicy policy,
        Effect effect) {

    /** Whether two different batches with these keys can be one snapshot. */
    boolean sharesCommitWith(BatchKey other) {
        return Objects.equals(tableUuid, other.tableUuid)
                && commit.equals(other.commit)
                && effect.equals(other.effect)
                && !effect.exclusive();
    }
}
