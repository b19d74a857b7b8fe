package io.cameliceberg.internal.batch;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.Batch.WrittenAppend;
import io.cameliceberg.internal.batch.PendingWrite.BatchKey;
import io.cameliceberg.internal.batch.TableWriter.BatchContext;
import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.commit.TableHandle.AppendResult;
import io.cameliceberg.internal.commit.TableHandle.TableChange;
import io.cameliceberg.internal.operation.BatchSegment;
import io.cameliceberg.internal.operation.MissingValues;
import io.cameliceberg.internal.operation.MissingValues.LateRowHandler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Hands written batches to the commit protocol as one commit, and credits each waiting exchange with its rows. It runs
 * on a commit thread, with no lock.
 */
final class BatchCommit {
    /** The batches that failed by themselves, whatever became of the rest. */
    final Map<Batch, @Nullable IcebergException> leftOut = new HashMap<>();

    private final String name;
    private final List<Batch> batches;
    private final BatchKey key;
    private final BatchContext context;

    /** @param batches their keys {@linkplain BatchKey#sharesCommitWith allow one commit} */
    BatchCommit(String name, List<Batch> batches, BatchContext context) {
        this.name = name;
        this.batches = batches;
        this.key = batches.get(0).key;
        this.context = context;
    }

    /** Where an upsert finds that the table cannot complete some rows, it commits again without those. */
    void run() {
        for (List<List<WrittenAppend>> tables = appendsByTable(); !tables.isEmpty(); tables = appendsByTable()) {
            try {
                commit(tables);
                return;
            } catch (IcebergException failure) {
                MissingValues missing = MissingValues.in(failure);
                if (missing == null) {
                    throw failure;
                }
                missing.reject().forEach(this::refuse);
            }
        }
    }

    private List<List<WrittenAppend>> appendsByTable() {
        Map<String, List<WrittenAppend>> byTable = new LinkedHashMap<>();
        batches.stream()
                .filter(batch -> !leftOut.containsKey(batch))
                .flatMap(Batch::appends)
                .forEach(append -> byTable.computeIfAbsent(append.table().name(), any -> new ArrayList<>())
                        .add(append));
        return List.copyOf(byTable.values());
    }

    /** An exchange that does not wait takes along all its endpoint's batches, so that no later change overtakes it. */
    private void refuse(LateRowHandler exchange, IcebergException reason) {
        for (Batch batch : batches) {
            if (batch.refuse(exchange, reason)) {
                batches.stream()
                        .filter(other -> other.key.policy().equals(batch.key.policy()))
                        .forEach(other -> leftOut.putIfAbsent(other, reason));
            }
        }
    }

    private void commit(List<List<WrittenAppend>> tables) {
        // Fenced records are read again. Later changes must not land before them, nor a transaction without them.
        boolean fencesAll = tables.size() > 1 || key.effect().ordered();
        List<AppendResult> results = TableHandle.commit(
                key.commit(), tables.stream().map(BatchCommit::change).toList(), fencesAll);
        for (int table = 0; table < tables.size(); table++) {
            AppendResult result = results.get(table);
            List<WrittenAppend> appends = tables.get(table);
            for (int i = 0; i < appends.size(); i++) {
                if (result.fenced().contains(i)) {
                    leftOut.put(appends.get(i).batch(), fenced());
                } else if (!result.duplicates().contains(i)) {
                    appends.get(i).segments().stream()
                            .flatMap(segment -> segment.shares().stream())
                            .forEach(share -> share.handle().credit(result.snapshotId(), share.rows()));
                }
            }
            context.afterCommit().accept(appends.get(0).table().table(), key.maintenance());
        }
    }

    private static TableChange change(List<WrittenAppend> appends) {
        IdentityHashMap<Append, List<BatchSegment>> segments = new IdentityHashMap<>();
        for (WrittenAppend each : appends) {
            segments.put(
                    each.append(),
                    each.segments().stream().map(Batch.Segment::rows).toList());
        }
        WrittenAppend first = appends.get(0);
        return new TableChange(
                first.table().table(),
                appends.stream().map(WrittenAppend::append).toList(),
                first.edits().edit(segments));
    }

    private IcebergException fenced() {
        return new IcebergException(
                ErrorCode.COMMIT_CONFLICT,
                "Cannot commit to " + name + ": it holds other offsets than this batch follows, as when another"
                        + " consumer has had its partitions.");
    }
}
