package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.table.TableClient;
import io.cameliceberg.internal.table.TableClient.Loaded;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one writer from starving another, for one commit.
 *
 * <p>A writer that commits without a pause needs no load between its commits, so it wins nearly every race and never
 * learns that it has a rival. So after a writer loses two commit races in a row, it sets a table property, which a REST
 * catalog takes wherever the branch is. Other writers wait while that property is there, and the next snapshot removes it.
 * This is only for fairness: no guarantee depends on it.
 */
final class CommitTurn {
    /** Holds how long to wait for the writer that set it, in milliseconds, in case that writer has died. */
    static final String PROPERTY = "camel-iceberg.turn.v1";

    private static final long MAX_WAIT_MILLIS = 60_000;
    private static final int SLOWEST_POLL = 4;
    private static final int ASKS = 3;

    private final TableClient table;
    private boolean asked;

    CommitTurn(TableClient table) {
        this.table = table;
    }

    /** Asks the other writers to wait, and returns the table as it then is. */
    @Nullable
    Loaded ask(Loaded base, Duration wait) {
        asked = true;
        Loaded loaded = base;
        for (int ask = 1; loaded != null && ask <= ASKS; ask++) {
            try {
                table.commit(
                        loaded,
                        TableMetadata.buildFrom(loaded.metadata())
                                .setProperties(Map.of(PROPERTY, Long.toString(wait.toMillis())))
                                .build());
                return table.borrow();
            } catch (CommitFailedException e) {
                // Other kinds of catalog make even this request race. But the race is short: it writes no manifest.
                table.giveBack(loaded);
                loaded = table.borrowFresh();
            } catch (RuntimeException e) {
                return table.borrowFresh();
            }
        }
        return loaded;
    }

    /** Waits if another writer has asked for a turn, and returns the table as it then is. */
    @Nullable
    Loaded awaitOthers(Loaded base) {
        long millis = asked ? 0 : waitMillis(base);
        long deadline = table.clock().nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        Loaded loaded = base;
        for (int poll = 1;
                loaded != null
                        && waitMillis(loaded) > 0
                        && deadline - table.clock().nanoTime() > 0
                        && table.backOff(Math.min(poll, SLOWEST_POLL));
                poll++) {
            table.giveBack(loaded);
            loaded = table.borrowFresh();
        }
        return loaded;
    }

    private static long waitMillis(Loaded loaded) {
        String millis = loaded.metadata().properties().get(PROPERTY);
        return millis != null && millis.matches("[0-9]{1,18}") ? Math.min(Long.parseLong(millis), MAX_WAIT_MILLIS) : 0;
    }
}
