package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.row.RowWriterPool;
import java.util.concurrent.Executor;

/**
 * What the operations of all endpoints of a component share.
 *
 * @param fileWriters encodes and stores data files
 */
public record OperationResources(
        MemoryPool memory,
        RowWriterPool<OperationContext.WriterKey> writers,
        Executor fileWriters,
        KeyIndex keyIndex) {}
