package io.cameliceberg.internal.commit;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.table.Backoff;
import io.cameliceberg.internal.table.LoadedTable;
import io.cameliceberg.internal.table.TableClient;
import io.cameliceberg.internal.table.TableVersion;
import java.util.function.Function;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.jspecify.annotations.Nullable;

/**
 * A change by upkeep that adds no snapshot. Each attempt derives it from the table as the catalog has it then, so an
 * attempt whose outcome is unknown needs no more than the next.
 */
final class MetadataCommit {
    /** A lost race is short, since no manifest is written, so waiting longer would not help. */
    private static final int LONGEST_PAUSE_AFTER_CONFLICT = 2;

    private final TableClient access;
    private final MaintenanceGate rightOfWay;
    private final Function<TableVersion, TableMetadata> change;

    MetadataCommit(TableClient access, MaintenanceGate rightOfWay, Function<TableVersion, TableMetadata> change) {
        this.access = access;
        this.rightOfWay = rightOfWay;
        this.change = change;
    }

    TableVersion run(int retries) {
        for (int round = 1; ; round++) {
            try {
                return rightOfWay.keepUp(this::attempt);
            } catch (IcebergException failure) {
                boolean lost = failure.code() == ErrorCode.COMMIT_CONFLICT;
                if (!failure.retryable()
                        || round > retries
                        || !Backoff.pause(lost ? Math.min(round, LONGEST_PAUSE_AFTER_CONFLICT) : round)) {
                    throw failure;
                }
            }
        }
    }

    private TableVersion attempt() {
        LoadedTable base = existing(new CommitTurn(access).await(existing(access.borrowFresh())));
        try {
            TableMetadata changed = change.apply(base.version());
            if (changed.changes().isEmpty()) {
                access.giveBack(base);
                return base.version();
            }
            TableVersion after = access.commit(base, changed);
            return after != null ? after : existing(access.borrowFresh()).version();
        } catch (RuntimeException | LinkageError e) {
            if (e instanceof CommitFailedException) {
                access.giveBack(base);
            }
            throw access.client().explain(CatalogAction.COMMIT, access.id(), e);
        }
    }

    private LoadedTable existing(@Nullable LoadedTable table) {
        if (table == null) {
            throw new IcebergException(
                    ErrorCode.NO_SUCH_TABLE, CatalogAction.COMMIT.cannot(access.id()) + "the table is gone.");
        }
        return table;
    }
}
