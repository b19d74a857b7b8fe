package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.commit.Append;
import io.cameliceberg.internal.commit.Edit;
import java.util.List;
import java.util.Map;

/** Says what the snapshot of a commit does. A commit of several batches uses the factory of its first rows. */
@FunctionalInterface
public interface EditFactory {
    /** @param segments those behind each append of the commit. The map compares its keys by identity */
    Edit edit(Map<Append, List<BatchSegment>> segments);
}
