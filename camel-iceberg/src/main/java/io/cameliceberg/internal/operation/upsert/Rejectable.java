package io.cameliceberg.internal.operation.upsert;

import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.operation.MissingValues.LateRow;

/** A change that the commit may have to reject, because it needs a stored value and the table has none. */
interface Rejectable {
    LateRow rejected(RowFault fault);

    /** Whether an earlier attempt to commit has rejected it. */
    boolean isLeftOut();
}
