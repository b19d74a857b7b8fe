package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.operation.IncomingMessage;
import io.cameliceberg.internal.operation.IncomingRow;
import io.cameliceberg.internal.table.TableVersion;
import java.util.List;
import org.apache.iceberg.ChangelogOperation;
import org.jspecify.annotations.Nullable;

/** Relates each {@code UPDATE_AFTER} of one exchange to its {@code UPDATE_BEFORE}. Not thread-safe. */
final class UpdatePairs {
    /** In the summary of a snapshot that has applied an {@code UPDATE_BEFORE} to a table without keys. */
    static final String SUMMARY = "camel-iceberg.update-before.v1";

    private final UpsertOperation operation;

    /** Of the latest {@code UPDATE_BEFORE}. */
    private @Nullable IncomingMessage message;

    private long number;
    private List<String> key = List.of();

    UpdatePairs(UpsertOperation operation) {
        this.operation = operation;
    }

    /** Whether the row is the second of a pair whose two keys differ. It must be called for each row, in order. */
    boolean changesKey(IncomingRow row, KeyFields fields) {
        ChangelogOperation type = row.change().changeType();
        if (type == ChangelogOperation.UPDATE_BEFORE) {
            message = row.message();
            number = row.number();
            key = fields.asJson(row.row().tokens());
        }
        return type == ChangelogOperation.UPDATE_AFTER
                && row.message().equals(message)
                && row.number() == number + 1
                && !key.equals(fields.asJson(row.row().tokens()));
    }

    /**
     * Without keys, only an {@code UPDATE_BEFORE} removes the old row, so a route must not drop those. The two rows of
     * an update may come in two exchanges, even with a restart between them. So it is enough that the endpoint or the
     * table has had any.
     *
     * @throws RowFault for an {@code UPDATE_AFTER}, if neither has
     */
    void checkAreComplete(IncomingRow row, @Nullable TableVersion table) {
        ChangelogOperation type = row.change().changeType();
        if (type == ChangelogOperation.UPDATE_BEFORE) {
            operation.getsUpdateBefore = true;
        } else if (type == ChangelogOperation.UPDATE_AFTER && !operation.getsUpdateBefore) {
            if (table == null
                    || table.metadata().snapshots().stream()
                            .noneMatch(snapshot -> snapshot.summary() != null
                                    && snapshot.summary().containsKey(SUMMARY))) {
                throw new RowFault(
                        ErrorCode.MISSING_VALUE,
                        "it is an UPDATE_AFTER with no UPDATE_BEFORE, and there is no key to find its old row by."
                                + " Set keys, or let the UPDATE_BEFORE rows through.");
            }
            operation.getsUpdateBefore = true;
        }
    }
}
