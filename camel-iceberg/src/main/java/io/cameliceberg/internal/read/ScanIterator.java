package io.cameliceberg.internal.read;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.copy.SourceTable;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.read.Query.Selection;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.ExtraColumns;
import java.io.IOException;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rows of a scan, with one file open at a time. It closes itself after the last row, and on a failure. After a
 * failure or an early close every call throws, so that a part of the rows is never mistaken for all. Any thread may
 * close it.
 */
public final class ScanIterator implements TailRows {
    private static final Logger LOG = LoggerFactory.getLogger(ScanIterator.class);

    private record OpenFile(FileScanTask task, CloseableIterable<Record> source, Iterator<Record> rows) {}

    private final LoadedTable loaded;
    private final MemoryPool memory;
    private final OrderedFiles files;
    private final Selection selection;
    private final SourceTable source;
    private final Schema schema;
    private final Predicate<Record> matches;
    private final UnaryOperator<Record> narrowing;

    @GuardedBy("this")
    private RowPosition from;

    @GuardedBy("this")
    private long left;

    @GuardedBy("this")
    private @Nullable FileIO io;

    @GuardedBy("this")
    private @Nullable DataFileReader reader;

    @GuardedBy("this")
    private @Nullable OpenFile file;

    @GuardedBy("this")
    private @Nullable Record ahead;

    @GuardedBy("this")
    private boolean ended;

    @GuardedBy("this")
    private @Nullable IcebergException failure;

    @GuardedBy("this")
    private Runnable whenEnded = () -> {};

    /** @param from past the start of a file only if the selection has positions */
    ScanIterator(
            LoadedTable loaded, ScanPlan plan, Selection selection, RowPosition from, long limit, MemoryPool memory) {
        this.memory = memory;
        this.loaded = loaded;
        this.files = new OrderedFiles(plan, from, OrderedFiles.PAGE);
        this.selection = selection;
        this.source = loaded.describe(selection.selected());
        this.schema = new Schema(selection.read().fields());
        this.matches = selection.filter().on(schema);
        this.narrowing = ExtraColumns.narrowing(selection.read(), selection.selected());
        this.from = from;
        this.left = limit;
        try {
            if (limit == 0 || !files.hasNext()) {
                end();
            }
        } catch (IOException | RuntimeException | Error e) {
            throw fail(e);
        }
    }

    @Override
    public StructType columns() {
        return selection.selected();
    }

    @Override
    public SourceTable source() {
        return source;
    }

    /** Runs once, when the files are no longer needed. */
    public synchronized void whenEnded(Runnable action) {
        if (ended) {
            action.run();
        } else {
            whenEnded = action;
        }
    }

    @Override
    public synchronized boolean hasNext() {
        if (failure != null) {
            throw failure;
        }
        try {
            while (ahead == null && !ended) {
                advance();
            }
        } catch (IOException | RuntimeException | Error e) {
            throw fail(e);
        }
        return ahead != null;
    }

    @Override
    public synchronized Record next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        Record row = narrowing.apply(Objects.requireNonNull(ahead));
        ahead = null;
        if (--left == 0) {
            end();
        }
        return row;
    }

    /** The selection must include positions. */
    @Override
    public synchronized @Nullable RowPosition rowPosition() {
        return hasNext()
                ? RowPosition.of(Objects.requireNonNull(file).task(), position(Objects.requireNonNull(ahead)))
                : null;
    }

    @Override
    public synchronized void close() {
        if (!ended) {
            failure = loaded.refusal(
                    ErrorCode.INVALID_OPTION,
                    "its rows were closed with their exchange. Take them within the route, or set outputType=list.");
            end();
        }
    }

    @GuardedBy("this")
    private void advance() throws IOException {
        if (file != null && file.rows().hasNext()) {
            Record row = file.rows().next();
            ahead = (from.row() == 0 || position(row) >= from.row()) && matches.test(row) ? row : null;
            return;
        }
        if (file != null) {
            file.source().close();
            file = null;
            from = RowPosition.START;
        }
        if (files.hasNext()) {
            open(files.next());
        } else {
            end();
        }
    }

    @SuppressWarnings("ReferenceEquality")
    @GuardedBy("this")
    private void open(FileScanTask task) {
        if (reader == null || io != files.io()) {
            io = files.io();
            reader = new DataFileReader(loaded.name(), loaded.table(), io).countingDeletesIn(memory);
        }
        if (!task.file().location().equals(from.file())) {
            from = RowPosition.START;
        }
        CloseableIterable<Record> records =
                reader.read(task, schema, selection.filter().pruning());
        file = new OpenFile(task, records, records.iterator());
    }

    private static long position(Record row) {
        return row.get(row.size() - 1, Long.class);
    }

    @GuardedBy("this")
    private IcebergException fail(Throwable cause) {
        IcebergException coded = loaded.failures().apply(cause);
        failure = coded;
        end();
        return coded;
    }

    @GuardedBy("this")
    private void end() {
        ended = true;
        ahead = null;
        reader = null;
        try (files) {
            if (file != null) {
                file.source().close();
            }
        } catch (IOException | RuntimeException e) {
            LOG.debug("Cannot close a file of {}", loaded.name(), e);
        } finally {
            file = null;
            whenEnded.run();
        }
    }
}
