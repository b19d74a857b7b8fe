package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.table.TableVersion;
import java.util.Comparator;
import java.util.Objects;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** The newest version of a table that any thread has seen. Answers can arrive in another order than they were given. */
public final class NewestVersion {
    private volatile @Nullable TableVersion version;
    private long offers;

    public @Nullable TableVersion get() {
        return version;
    }

    /** Take this before asking the catalog, and pass it to {@link #offer} with the answer. */
    public synchronized long mark() {
        return offers;
    }

    /** Keeps the answer, null for no table, unless it is older than what is known. */
    public synchronized void offer(@Nullable TableVersion answer, long mark) {
        TableVersion known = version;
        boolean askedAfterAllAnswers = mark == offers;
        if (askedAfterAllAnswers
                || known == null
                || (answer != null && !isOlder(answer.metadata(), known.metadata()))) {
            version = answer;
        }
        offers++;
    }

    /** Clocks differ between writers, so they decide last. */
    private static boolean isOlder(TableMetadata one, TableMetadata other) {
        if (Objects.equals(one.uuid(), other.uuid())) {
            if (follows(one, other) || follows(other, one)) {
                return follows(other, one);
            }
            int order = Comparator.comparingLong(TableMetadata::lastSequenceNumber)
                    .thenComparingInt(TableMetadata::lastColumnId)
                    .compare(one, other);
            if (order != 0) {
                return order < 0;
            }
        }
        return one.lastUpdatedMillis() < other.lastUpdatedMillis();
    }

    private static boolean follows(TableMetadata later, TableMetadata earlier) {
        return later.previousFiles().stream().anyMatch(entry -> entry.file().equals(earlier.metadataFileLocation()));
    }
}
