package io.cameliceberg.internal.offsets;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.batch.Acknowledgement;
import io.cameliceberg.internal.batch.PendingWrite;
import io.cameliceberg.internal.commit.OffsetMove;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The sources that wait for a batch with no exchange in between: log partitions, and held acknowledgements. */
public final class BatchSources {
    private final Map<PartitionTracker, Span> spans = new LinkedHashMap<>(2);
    /** For each lease with a cursor, the offset that the batch before this one stores. */
    private final Map<PartitionTracker, Long> expected = new HashMap<>(2);

    private final Set<Acknowledgement> acknowledgements = new LinkedHashSet<>(2);

    /** Returns how many acknowledgements are new to the batch. */
    public int add(PendingWrite parcel) {
        for (Span span : parcel.spans()) {
            Claim claim = span.claim();
            Span known = spans.putIfAbsent(claim.lease(), span);
            Cursor cursor = span.cursor();
            if (cursor != null) {
                expected.putIfAbsent(claim.lease(), cursor.promise(claim));
            }
            if (known != null) {
                known.claim().absorb(claim);
            }
        }
        int before = acknowledgements.size();
        for (Acknowledgement acknowledgement : parcel.delivery().acknowledgements()) {
            if (acknowledgements.add(acknowledgement)) {
                acknowledgement.retain();
            }
        }
        return acknowledgements.size() - before;
    }

    public boolean isAbandoned() {
        return spans.keySet().stream().anyMatch(PartitionTracker::isAbandoned);
    }

    public List<OffsetMove> moves() {
        List<OffsetMove> moves = new ArrayList<>();
        spans.forEach((lease, span) -> {
            Cursor cursor = span.cursor();
            if (cursor != null) {
                moves.add(cursor.move(Objects.requireNonNull(expected.get(lease)), span.claim()));
            }
        });
        return moves;
    }

    /**
     * Lets the partitions go on or, after a failure, rewinds them.
     *
     * @param atFault false if the batch was only dropped because another failed
     * @return what is left to do on a reply thread
     */
    public List<Runnable> end(@Nullable IcebergException failure, boolean atFault) {
        spans.forEach((lease, span) -> {
            if (failure != null) {
                lease.abandon(atFault ? failure : null);
                if (failure.code() == ErrorCode.HISTORY_CHANGED) {
                    lease.feed().stop(failure);
                }
            } else if (span.cursor() != null) {
                span.cursor().landed(span.claim());
            }
            span.claim().release();
        });
        return acknowledgements.stream()
                .<Runnable>map(acknowledgement -> () -> acknowledgement.release(failure))
                .toList();
    }
}
