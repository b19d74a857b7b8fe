package io.cameliceberg.internal.commit;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Moves a source's stored offset or position in the same request as its rows. It is a compare-and-set: the commit leaves
 * the rows out unless the table holds exactly the offset that they follow. That <em>fences</em> a writer whose partition
 * has gone to another, and a batch whose predecessor has failed.
 */
public interface OffsetUpdate {
    /** The entry of a snapshot's summary that lists the records in it, for whoever must replay them. */
    String SUMMARY = "camel-iceberg.offsets";

    /** Makes any text one of the parts of a property's name, which dots separate. */
    static String escape(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace(".", "%2E");
    }

    /** Equal for updates of the same stored offset. */
    String storedAs();

    /** Whether the branch holds the offset that this update expects. */
    boolean follows(String tableName, TableMetadata table, String branch);

    /** Whether it may come next after an update of the same offset in the same commit. */
    boolean follows(OffsetUpdate earlier);

    /** The table properties that store the new offset, as of this snapshot. */
    Map<String, String> properties(String branch, Snapshot snapshot);

    /** Its part of {@link #SUMMARY}, such as {@code orders-3=5..9}; null if it has none. */
    @Nullable
    String summary();
}
