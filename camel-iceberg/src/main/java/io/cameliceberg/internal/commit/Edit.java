package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.table.MirroredSources;
import io.cameliceberg.internal.table.TableVersion;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What a snapshot does beside adding data files, such as the deletes of an upsert or an overwrite.
 *
 * <p>An edit is prepared against the very version of the table that each attempt commits against, and the catalog takes
 * an attempt only while the branch is still there. So {@link #prepare} sees all that other writers have done, and the
 * commit needs none of Iceberg's validations.
 */
public interface Edit {
    /** Why the edit can no longer be made to this table, as a sentence; null if it can. */
    default @Nullable String conflict(TableMetadata table) {
        return null;
    }

    /** The table with the new schema, spec or properties that the same request brings. {@link #prepare} gets the result. */
    default TableMetadata redefine(TableMetadata table) {
        return table;
    }

    /**
     * Works out the edit for this version of the table, reading and writing files if it must. Called before each
     * attempt, unless an earlier one may still land. If it throws, it has deleted what it wrote in this call.
     *
     * @param appends those of the commit, less duplicates and fenced ones
     * @return false if there is nothing to commit. All files are then deleted
     */
    default boolean prepare(TableVersion table, List<Append> appends) {
        return true;
    }

    /** The update, with every file added to it. The caller sets its branch and summary, and commits it. */
    SnapshotUpdate<?> update(Table table, List<DataFile> added);

    /** The locations of the files that the edit wrote and now needs. The commit deletes those that do not land. */
    default Set<String> files() {
        return Set.of();
    }

    /** Those of its files that hold rows which the table did not have. */
    default List<DataFile> newRows() {
        return List.of();
    }

    /** Whether its rows may take the place of stored rows with the same keys. Known after {@link #prepare}. */
    default boolean replacesByKey() {
        return false;
    }

    /** What the commit must store about the sources of its rows. Known after {@link #prepare}. */
    default @Nullable MirroredSources mirroredSources() {
        return null;
    }

    /** Adds the files and does nothing else. */
    static Edit append(CommitOptions options) {
        return (table, added) -> {
            var update = options.manifestMerge() ? table.newAppend() : table.newFastAppend();
            added.forEach(update::appendFile);
            return update;
        };
    }
}
