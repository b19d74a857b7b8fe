package io.cameliceberg.internal.batch;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.AppendResult;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.commit.TableChange;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.ingest.PartialRows;
import io.cameliceberg.internal.operation.BatchSegment;
import io.cameliceberg.internal.operation.MissingValues;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Commits the batches that are ready together, and credits each waiting exchange with its rows. */
final class BatchCommit {
    private final ComponentRuntime sink;
    private final List<Batch> batches;
    private final Batch.Terms terms;
    private final Map<String, List<TableBatch.Entry>> byTable = new LinkedHashMap<>();

    /** @param batches share their commit */
    BatchCommit(ComponentRuntime sink, List<Batch> batches) {
        this.sink = sink;
        this.batches = batches;
        this.terms = batches.get(0).terms;
        batches.stream()
                .flatMap(batch -> batch.tables().stream())
                .flatMap(table -> table.entries().stream())
                .filter(entry -> !entry.groups().stream().allMatch(RowGroup::isWithdrawn))
                .forEach(entry -> byTable.computeIfAbsent(entry.table().lane.name, any -> new ArrayList<>())
                        .add(entry));
    }

    /** Returns the batches that were left out, and why: they were fenced, or the table cannot complete a row. */
    Map<Batch, IcebergException> run(Supplier<IcebergException> fenced) {
        Map<Batch, IcebergException> refused = new HashMap<>();
        for (BatchCommit rest = this; !rest.byTable.isEmpty(); ) {
            try {
                rest.commit().forEach(batch -> refused.put(batch, fenced.get()));
                break;
            } catch (IcebergException failure) {
                MissingValues missing = MissingValues.in(failure);
                if (missing == null) {
                    throw failure;
                }
                refused.putAll(PartialRows.refuse(missing, rest.batches));
                List<Batch> others = batches.stream()
                        .filter(batch -> !refused.containsKey(batch))
                        .toList();
                if (others.isEmpty()) {
                    break;
                }
                rest = new BatchCommit(sink, others);
            }
        }
        return refused;
    }

    /** Returns the batches that were fenced. */
    private Set<Batch> commit() {
        List<List<TableBatch.Entry>> tables = List.copyOf(byTable.values());
        // Fenced records are read again, so what landed without them would come before them, or only in part.
        boolean fencesAll = tables.size() > 1 || terms.effect().ordered();
        List<AppendResult> results = TableHandle.commit(
                terms.commit(), tables.stream().map(this::change).toList(), fencesAll);
        Set<Batch> fenced = new HashSet<>();
        for (int table = 0; table < tables.size(); table++) {
            AppendResult result = results.get(table);
            List<TableBatch.Entry> entries = tables.get(table);
            for (int i = 0; i < entries.size(); i++) {
                if (result.fenced().contains(i)) {
                    fenced.add(entries.get(i).batch());
                } else if (!result.duplicates().contains(i)) {
                    entries.get(i).groups().forEach(group -> credit(group, result.snapshotId()));
                }
            }
            sink.upkeep.afterCommit(entries.get(0).table().lane.table, terms.upkeep());
        }
        return fenced;
    }

    private static void credit(RowGroup group, @Nullable Long snapshotId) {
        for (RowGroup.Member member : group.members) {
            member.submission().landing = member.submission().landing.plus(snapshotId, member.rows());
        }
    }

    private TableChange change(List<TableBatch.Entry> entries) {
        TableBatch table = entries.get(0).table();
        IdentityHashMap<Append, List<BatchSegment>> segments = new IdentityHashMap<>();
        entries.forEach(entry -> segments.put(
                entry.append(),
                entry.groups().stream().map(group -> group.segment).toList()));
        Edit edit = table.edits.edit(segments);
        return new TableChange(
                table.lane.table, entries.stream().map(TableBatch.Entry::append).toList(), edit);
    }
}
