package io.cameliceberg.internal.table;

import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;

/**
 * The note in a snapshot's summary that it found the rows to remove by some columns, and left no older row with the same
 * values in them. It spares a change feed the search for such rows. Its value is their field ids, with commas between.
 */
public final class DeletesByKey {
    private static final String SUMMARY = "camel-iceberg.deletes-by.v1";

    private DeletesByKey() {}

    public static void note(SnapshotUpdate<?> update, Set<Integer> fieldIds) {
        update.set(SUMMARY, fieldIds.stream().sorted().map(String::valueOf).collect(Collectors.joining(",")));
    }

    /** Whether the snapshot says that, for each row it removed, it removed all that have the same values in these columns. */
    public static boolean removesWholeKeys(Snapshot snapshot, Set<Integer> keyIds) {
        String noted = snapshot.summary().get(SUMMARY);
        Set<String> key = keyIds.stream().map(String::valueOf).collect(Collectors.toSet());
        return noted != null && key.containsAll(Arrays.asList(noted.split(",", -1)));
    }
}
