package io.cameliceberg.internal.commit;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.table.ProvisionalRows;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.EnvironmentContext;
import org.jspecify.annotations.Nullable;

/**
 * How to commit. Appends with equal options can share a snapshot.
 *
 * @param provisional the unfinished load that the rows are marked for, if there is one
 */
public record CommitOptions(
        String branch,
        int retries,
        boolean manifestMerge,
        Map<String, String> snapshotProperties,
        ProvisionalRows.@Nullable Load provisional) {
    /** The summary entries that we set, and those that Iceberg computes and readers trust. */
    private static final Pattern RESERVED = Pattern.compile("camel-iceberg\\..*|partitions\\..*|operation"
            + "|(added|deleted|removed|total)-(records|files-size|dvs|(data|duplicate|delete)-files"
            + "|(position|equality)-(deletes|delete-files))"
            + "|manifests-(created|kept|replaced)|changed-partition-count|partition-summaries-included");

    /** Throws {@code INVALID_OPTION} for a bad one. */
    public CommitOptions {
        snapshotProperties = Map.copyOf(snapshotProperties);
        if (branch.isBlank()) {
            throw invalid("branch is empty. Leave it out, or give a name.");
        }
        if (retries < 0) {
            throw invalid("commitRetries is " + retries + ". Give 0 or more.");
        }
        for (String name : snapshotProperties.keySet()) {
            if (RESERVED.matcher(name).matches() || EnvironmentContext.get().containsKey(name)) {
                throw invalid("snapshotProperty." + name + " is set by the commit itself. Choose another name.");
            }
        }
    }

    public CommitOptions(String branch, int retries, boolean manifestMerge, Map<String, String> snapshotProperties) {
        this(branch, retries, manifestMerge, snapshotProperties, null);
    }

    public CommitOptions markingFor(ProvisionalRows.@Nullable Load load) {
        return load == null ? this : new CommitOptions(branch, retries, manifestMerge, snapshotProperties, load);
    }

    CommitOptions withRetries(int count) {
        return new CommitOptions(branch, count, manifestMerge, snapshotProperties, provisional);
    }

    private static IcebergException invalid(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot commit: " + reason);
    }
}
