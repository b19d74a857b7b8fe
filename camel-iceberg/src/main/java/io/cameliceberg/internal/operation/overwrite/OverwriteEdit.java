package io.cameliceberg.internal.operation.overwrite;

import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.CommitFiles;
import io.cameliceberg.internal.commit.Edit;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.memory.MemoryShare;
import io.cameliceberg.internal.operation.OperationContext;
import io.cameliceberg.internal.parquet.WriteOptions;
import io.cameliceberg.internal.rewrite.FileRewriter;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.internal.scan.FilePruning;
import io.cameliceberg.internal.scan.FileTasks;
import io.cameliceberg.internal.table.TableVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.DataFileSet;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;

/**
 * The snapshot of an overwrite: it removes the rows of an {@link OverwriteScope} and adds the new files. A file that is
 * only partly in the scope is rewritten without those rows. The scope is applied again for each attempt, so rows that
 * another writer commits first are overwritten too.
 */
final class OverwriteEdit implements Edit {
    /**
     * What happens to a stored file. A retry can rely on it for as long as the file has the same deletes, and the table the same schema.
     *
     * @param rest the files to which its remaining rows were copied
     */
    private record FileOutcome(boolean isRemoved, List<DataFile> rest) {
        static final FileOutcome KEPT = new FileOutcome(false, List.of());
        static final FileOutcome REMOVED = new FileOutcome(true, List.of());
    }

    /** Removes every row, which needs no look at any file. */
    static final Edit ALL_ROWS = (table, added) -> {
        OverwriteFiles update = table.newOverwrite().overwriteByRowFilter(Expressions.alwaysTrue());
        added.forEach(update::addFile);
        return update;
    };

    private final String tableName;
    private final OverwriteScope.Factory scopes;
    private final Function<TableMetadata, @Nullable String> scopeChange;
    private final String branch;
    private final WriteOptions options;
    private final MemoryPool pool;
    private final MemoryShare memory;

    private final Map<List<Object>, FileOutcome> outcomes = new HashMap<>();
    private DataFileSet removed = DataFileSet.create();
    private DeleteFileSet removedDeletes = DeleteFileSet.create();
    private List<DataFile> rewritten = List.of();

    /** @param scopeChange one of {@link ScopeChanges} */
    OverwriteEdit(
            String tableName,
            OperationContext context,
            OverwriteScope.Factory scopes,
            Function<TableMetadata, @Nullable String> scopeChange) {
        this.scopeChange = scopeChange;
        this.tableName = tableName;
        this.scopes = scopes;
        this.branch = context.commit().branch();
        this.options = context.files();
        this.pool = context.resources().memory();
        this.memory = pool.shareOfCommit();
    }

    @Override
    public @Nullable String conflict(TableMetadata table) {
        return scopeChange.apply(table);
    }

    @Override
    public boolean prepare(TableVersion version, List<Append> appends) {
        Table table = version.asTable(tableName);
        List<DataFile> added =
                appends.stream().flatMap(append -> append.files().stream()).toList();
        OverwriteScope scope = scopes.of(table, added);
        Expression pruning = FilePruning.widen(scope.pruning(), table, table.schema());
        Map<List<Object>, FileOutcome> found = new HashMap<>();
        List<DataFile> rest = new ArrayList<>();
        removed = DataFileSet.create();
        removedDeletes = DeleteFileSet.create();
        try {
            FileTasks.forEach(FileTasks.scan(table, branch).filter(pruning).includeColumnStats(), task -> {
                FileOutcome outcome = outcome(task, scope, version, found);
                if (outcome.isRemoved()) {
                    removed.add(task.file().copyWithoutStats());
                    task.deletes().stream()
                            .filter(ContentFileUtil::isFileScoped)
                            .forEach(removedDeletes::add);
                    rest.addAll(outcome.rest());
                }
            });
        } catch (RuntimeException | Error failure) {
            CommitFiles.delete(
                    version.io(), locations(found.values().stream().flatMap(outcome -> outcome.rest().stream())));
            throw failure;
        }
        outcomes.putAll(found);
        rewritten = rest;
        return !added.isEmpty() || !removed.isEmpty();
    }

    private FileOutcome outcome(
            FileScanTask task, OverwriteScope scope, TableVersion version, Map<List<Object>, FileOutcome> found) {
        OverwriteScope.Coverage coverage = scope.of(task);
        if (coverage != OverwriteScope.Coverage.UNKNOWN) {
            return coverage == OverwriteScope.Coverage.ALL ? FileOutcome.REMOVED : FileOutcome.KEPT;
        }
        List<Object> state = List.of(
                task.file().location(),
                FileTasks.names(task.deletes()),
                version.metadata().currentSchemaId());
        FileOutcome known = outcomes.get(state);
        return known != null ? known : found.computeIfAbsent(state, any -> read(task, scope, version));
    }

    /** Reads only the columns that the scope tests, and rewrites the file if it has rows both in and out of scope. */
    private FileOutcome read(FileScanTask task, OverwriteScope scope, TableVersion version) {
        Table table = version.asTable(tableName);
        Schema tested = TypeUtil.select(table.schema(), scope.fieldIds());
        Predicate<Record> inScope = scope.on(tested);
        Set<Boolean> seen = new HashSet<>();
        try (CloseableIterable<Record> rows =
                new DataFileReader(table).countingDeletesIn(pool).read(task, tested)) {
            for (Iterator<Record> each = rows.iterator(); seen.size() < 2 && each.hasNext(); ) {
                seen.add(inScope.test(each.next()));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (seen.size() < 2) {
            return seen.contains(true) ? FileOutcome.REMOVED : FileOutcome.KEPT;
        }
        FileRewriter rewriter = new FileRewriter(tableName, version, options, memory);
        return new FileOutcome(
                true, rewriter.rewrite(List.of(task), scope.on(table.schema()).negate()));
    }

    @Override
    public SnapshotUpdate<?> update(Table table, List<DataFile> added) {
        OverwriteFiles update = table.newOverwrite().deleteFiles(removed, removedDeletes);
        added.forEach(update::addFile);
        rewritten.forEach(update::addFile);
        return update;
    }

    @Override
    public Set<String> files() {
        return locations(rewritten.stream());
    }

    private static Set<String> locations(Stream<DataFile> files) {
        return files.map(DataFile::location).collect(Collectors.toSet());
    }
}
