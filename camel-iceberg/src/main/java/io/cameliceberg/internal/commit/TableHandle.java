package io.cameliceberg.internal.commit;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.storage.SingleFlight;
import io.cameliceberg.internal.table.LoadedTable;
import io.cameliceberg.internal.table.NewTable;
import io.cameliceberg.internal.table.SchemaChange;
import io.cameliceberg.internal.table.TableClient;
import io.cameliceberg.internal.table.TableCreation;
import io.cameliceberg.internal.table.TableDefinition;
import io.cameliceberg.internal.table.TableVersion;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * One table of one catalog client. Thread-safe, and no method waits for another thread's append. Every failure is an
 * {@link IcebergException}.
 */
public final class TableHandle implements TableDefinition {
    private final TableClient access;
    private final TableListener listener;
    private final SingleFlight refresh;
    private final MaintenanceGate rightOfWay = new MaintenanceGate();
    private final FileMarks fileMarks = new FileMarks(this);

    public TableHandle(CatalogClient client, TableIdentifier id, TableListener listener) {
        this.access = new TableClient(client, id);
        this.listener = listener;
        this.refresh = new SingleFlight(this::reload);
    }

    @Override
    public @Nullable TableVersion current() {
        return access.current();
    }

    /** Concurrent callers share requests. */
    @Override
    public @Nullable TableVersion refresh() {
        refresh.run();
        return access.current();
    }

    @Override
    public TableVersion create(NewTable table) {
        return reported(new TableCreation(access, listener, table)::run);
    }

    @Override
    public TableVersion changeSchema(TableVersion base, Schema schema) {
        return changeSchema(base, schema, Map.of());
    }

    /** Also sets table properties, in the same commit. The schema may be the one that the table has. */
    public TableVersion changeSchema(TableVersion base, Schema schema, Map<String, String> properties) {
        return reported(new SchemaChange(access, listener, base.metadata(), schema, properties)::run);
    }

    public FileMarks fileMarks() {
        return fileMarks;
    }

    /**
     * Whether that version holds the key, and its commit has not been undone. No I/O.
     *
     * @throws IcebergException if a constant key has landed with another message
     */
    public boolean hasLanded(TableVersion version, String branch, String idempotencyKey) {
        long now = System.currentTimeMillis();
        IdempotencyKeys.checkContent(id().toString(), version.metadata(), branch, idempotencyKey, now);
        return IdempotencyKeys.hasLanded(version.metadata(), branch, idempotencyKey, now);
    }

    /**
     * Commits the appends as one snapshot, first against the cached metadata. Takes over their files: it deletes those
     * of duplicates and of a commit that is known not to have landed, and never those of an unknown outcome.
     */
    public AppendResult append(CommitOptions options, List<Append> appends) {
        return commit(options, appends, Edit.append(options));
    }

    /** As {@link #append}, for a snapshot that does more. It needs an append, if only one with no files. */
    public AppendResult commit(CommitOptions options, List<Append> appends, Edit edit) {
        return commit(options, List.of(new TableChange(this, appends, edit)), false)
                .get(0);
    }

    /**
     * As {@link #append}, for tables of one catalog client, which must offer transactions if they are several.
     *
     * @param fencesAll whether an append that is fenced takes along all others that have offsets
     */
    public static List<AppendResult> commit(CommitOptions options, List<TableChange> changes, boolean fencesAll) {
        List<AppendResult> results = withRightOfWay(changes, options, terms -> run(terms, changes, fencesAll));
        for (int i = 0; i < results.size(); i++) {
            TableHandle table = changes.get(i).table();
            if (!results.get(i).duplicates().isEmpty()) {
                table.listener.replaysSkipped(
                        table.id().toString(), results.get(i).duplicates().size());
            }
        }
        return results;
    }

    private static List<AppendResult> withRightOfWay(
            List<TableChange> changes, CommitOptions options, Function<CommitOptions, List<AppendResult>> commit) {
        if (changes.isEmpty()) {
            return commit.apply(options);
        }
        List<TableChange> others = changes.subList(1, changes.size());
        return changes.get(0).table().rightOfWay.write(options, terms -> withRightOfWay(others, terms, commit));
    }

    private static List<AppendResult> run(CommitOptions options, List<TableChange> changes, boolean fencesAll) {
        List<SnapshotCommit> tables = changes.stream()
                .map(change -> new SnapshotCommit(
                        change.table().access, change.table().listener, options, change.appends(), change.edit()))
                .toList();
        return new CommitRun(tables, options, fencesAll, changes.get(0).table().listener).run();
    }

    /** As {@link #commit}, for upkeep, whose files hold no new rows. Returns the snapshot, or null if the edit is moot. */
    public @Nullable Long commitUpkeep(CommitOptions options, Append files, Edit edit) {
        SnapshotCommit commit = new SnapshotCommit(access, new TableListener() {}, options, List.of(files), edit);
        return rightOfWay
                .keepUp(new CommitRun(List.of(commit), options, false, listener)::run)
                .get(0)
                .snapshotId();
    }

    /** Commits a change by upkeep that adds no snapshot, and may be made twice. Returns the table as it then is. */
    public TableVersion change(int retries, Function<TableVersion, TableMetadata> change) {
        return new MetadataCommit(access, rightOfWay, change).run(retries);
    }

    public TableIdentifier id() {
        return access.id();
    }

    public CatalogClient client() {
        return access.client();
    }

    private <T extends @Nullable Object> T reported(Supplier<T> request) {
        try {
            return request.get();
        } catch (IcebergException failure) {
            listener.requestFailed(id().toString(), failure);
            throw failure;
        }
    }

    private void reload() {
        LoadedTable table = reported(access::borrowFresh);
        if (table != null) {
            access.giveBack(table);
        }
    }
}
