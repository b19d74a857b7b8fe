package io.cameliceberg.internal.batch;

import io.cameliceberg.internal.operation.BatchSegment;
import io.cameliceberg.internal.operation.RowChunk;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/** A segment, and the exchanges that wait for it. */
final class RowGroup {
    record Member(WriteHandle submission, long rows) {}

    final BatchSegment segment;
    final Schema schema;
    final List<Member> members = new ArrayList<>();

    RowGroup(RowChunk first) {
        this.segment = first.newSegment();
        this.schema = first.schema();
    }

    void add(@Nullable WriteHandle waiting, RowChunk chunk, long sequence) {
        if (waiting != null) {
            members.add(new Member(waiting, chunk.rows()));
        }
        segment.add(chunk, waiting, sequence);
    }

    boolean isWithdrawn() {
        return !members.isEmpty() && members.stream().allMatch(member -> member.submission().withdrawn);
    }

    void release() {
        segment.spill();
    }

    boolean isMixed() {
        return !segment.canWithdrawOne();
    }

    CompletableFuture<?> close() {
        if (isWithdrawn()) {
            abort();
        }
        return segment.seal();
    }

    void abort() {
        segment.abort();
    }
}
