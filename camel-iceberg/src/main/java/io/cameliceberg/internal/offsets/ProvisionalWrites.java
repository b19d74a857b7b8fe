package io.cameliceberg.internal.offsets;

import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.table.ProvisionalRows;
import org.jspecify.annotations.Nullable;

/** A source whose rows are provisional until its first load has finished, as a table that it writes to sees it. */
@FunctionalInterface
public interface ProvisionalWrites {
    /**
     * Called before each write joins a batch. The first call for a table may remove the rows of an earlier try from it.
     *
     * @return the load that the commit must mark the rows for; null if they are final
     */
    ProvisionalRows.@Nullable Load beforeWrite(EndpointId endpoint, TableHandle table);
}
