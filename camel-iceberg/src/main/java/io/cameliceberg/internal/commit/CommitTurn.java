package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.table.Backoff;
import io.cameliceberg.internal.table.LoadedTable;
import io.cameliceberg.internal.table.TableClient;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one writer from starving another. A writer that commits without a pause needs no load between commits, so it
 * wins nearly every race, and never learns that it has a rival. So a commit that keeps losing sets a table property,
 * which a REST catalog takes wherever the branch is, and the others wait until a commit has removed it. This is a
 * courtesy: no promise depends on it.
 */
final class CommitTurn {
    /** Holds how long to wait for the writer that set it, in milliseconds, in case it has died. */
    private static final String PROPERTY = "camel-iceberg.turn.v1";

    private static final long MAX_WAIT_MILLIS = 60_000;
    private static final int SLOWEST_POLL = 4;
    private static final int ASKS = 3;

    private final TableClient access;
    private boolean asked;

    CommitTurn(TableClient access) {
        this.access = access;
    }

    /** Every append ends the turn that it sees: its own, or one that it has waited out. */
    static TableMetadata end(TableMetadata change) {
        return change.properties().containsKey(PROPERTY)
                ? TableMetadata.buildFrom(change)
                        .removeProperties(Set.of(PROPERTY))
                        .build()
                : change;
    }

    /** Asks the others to wait, and returns the table as it then is. */
    @Nullable
    LoadedTable ask(LoadedTable base, Duration wait) {
        asked = true;
        LoadedTable table = base;
        for (int ask = 1; table != null && ask <= ASKS; ask++) {
            TableMetadata change = TableMetadata.buildFrom(table.metadata())
                    .setProperties(Map.of(PROPERTY, Long.toString(wait.toMillis())))
                    .build();
            try {
                access.commit(table, change);
                return access.borrow();
            } catch (CommitFailedException e) {
                // Other kinds of catalog make even this race, but it is short, since it writes no manifest.
                access.giveBack(table);
                table = access.borrowFresh();
            } catch (RuntimeException e) {
                return access.borrowFresh();
            }
        }
        return table;
    }

    /** Waits if another writer has asked for a turn, and returns the table as it then is. */
    @Nullable
    LoadedTable await(LoadedTable base) {
        long millis = asked ? 0 : waitMillis(base);
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        LoadedTable table = base;
        for (int poll = 1; table != null && waitMillis(table) > 0 && deadline - System.nanoTime() > 0; poll++) {
            if (!Backoff.pause(Math.min(poll, SLOWEST_POLL))) {
                break;
            }
            access.giveBack(table);
            table = access.borrowFresh();
        }
        return table;
    }

    private static long waitMillis(LoadedTable table) {
        String millis = table.metadata().properties().get(PROPERTY);
        return millis != null && millis.matches("[0-9]{1,18}") ? Math.min(Long.parseLong(millis), MAX_WAIT_MILLIS) : 0;
    }
}
