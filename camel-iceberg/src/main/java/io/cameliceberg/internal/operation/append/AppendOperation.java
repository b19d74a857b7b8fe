package io.cameliceberg.internal.operation.append;

import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.operation.RowSink;
import io.cameliceberg.internal.operation.WriteOperation;
import io.cameliceberg.internal.operation.WriteTarget;

/** Adds rows, and leaves the stored ones alone. */
public enum AppendOperation implements WriteOperation {
    INSTANCE;

    @Override
    public RowSink open(OperationContext context, WriteTarget table) {
        return new AppendSink(context, table);
    }
}
