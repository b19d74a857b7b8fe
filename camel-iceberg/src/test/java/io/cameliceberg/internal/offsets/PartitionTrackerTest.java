package io.cameliceberg.internal.offsets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PartitionTrackerTest {
    private static final Exception FAILURE = new Exception("A step has failed");

    private final List<String> stopped = new ArrayList<>();
    private final SourceConsumer consumer = SourceConsumer.ofGroup("in", "g", (route, reason) -> stopped.add(route));
    private final PartitionTracker tracker = new PartitionTracker(
            consumer, new PartitionTracker.Partition("orders", "id", 3, true), 10, new PartitionHistory());

    /** Holds the record's offset as an endpoint does for its rows, and ends its exchange. */
    private SourceProgress write(SourceRecord record) {
        SourceProgress rows = SourceProgress.hold(List.of(record));
        SourceRecord.release(List.of(record), null);
        return rows;
    }

    @Test
    void staysAtTheFirstRecordThatIsInTheRouteOrUncommitted() {
        SourceRecord first = tracker.add(10);
        SourceProgress second = write(tracker.add(12));
        write(tracker.add(15)).release();
        assertThat(tracker.resumeOffset()).isEqualTo(10);

        SourceRecord.release(List.of(first), null);
        assertThat(tracker.resumeOffset()).isEqualTo(12);
        assertThat(tracker.isSettled()).isFalse();

        second.release();
        assertThat(tracker.resumeOffset()).isEqualTo(16);
        assertThat(tracker.isSettled()).isTrue();
    }

    @Test
    void waitsForEveryWriteOfOneRecord() {
        SourceRecord record = tracker.add(10);
        SourceProgress oneTable = SourceProgress.hold(List.of(record));
        SourceProgress otherTable = write(record);

        oneTable.release();
        assertThatThrownBy(oneTable::release).isInstanceOf(IllegalStateException.class);
        assertThat(tracker.resumeOffset()).isEqualTo(10);
        otherTable.release();
        assertThat(tracker.resumeOffset()).isEqualTo(11);
    }

    @Test
    void givesUpFromAFailedRecordOnAndBlamesOnlyThatOne() {
        SourceProgress before = write(tracker.add(10));
        List<SourceRecord> list = List.of(tracker.add(11), tracker.add(12), tracker.add(13));
        list.get(1).blame();

        SourceRecord.release(list, FAILURE);
        assertThat(list).allMatch(SourceRecord::isGivenUp);
        assertThat(before.isGivenUp()).isFalse();
        assertThat(tracker.failure()).isEqualTo(new PartitionTracker.Failure(12, FAILURE));

        before.release();
        assertThat(tracker.resumeOffset()).isEqualTo(11);
    }

    @Test
    void stopsTheRouteOfARecordThatArrivesAfterItsExchangeHasEnded() {
        SourceRecord late = tracker.add(10);
        SourceRecord.release(List.of(late), null);

        assertThatThrownBy(() -> SourceRecord.hold(List.of(late))).hasMessageContaining("offset 10 of orders-3");
        assertThat(stopped).containsExactly("in");
        assertThat(tracker.resumeOffset()).isEqualTo(10);
    }

    @Test
    void runsEachCompletionOnceWithTheOutcomeOfItsRecords() {
        List<String> outcomes = new ArrayList<>();
        List<SourceProgress> writes = new ArrayList<>();
        for (long offset = 10; offset < 13; offset++) {
            SourceRecord record = tracker.add(offset);
            consumer.completions()
                    .add(List.of(record), 1, committed -> outcomes.add(record.offset() + " " + committed));
            writes.add(write(record));
        }
        consumer.completions().runDue();
        assertThat(outcomes).isEmpty();

        writes.get(0).release();
        writes.get(2).discard(FAILURE);
        consumer.completions().runDue();
        assertThat(outcomes).containsExactly("10 true", "12 false");

        consumer.completions().close();
        assertThat(outcomes).containsExactly("10 true", "12 false", "11 false");
    }

    @Test
    void readsAndWritesTheMetadataThatGroupsHaveStored() {
        String stored = "camel-iceberg.v2;topic=abc;offset=70;generation=9:40:true;partitions=4;epoch=2:69"
                + ";gap=DELETED:5:20;table=k1:60;table=k2:70";

        PartitionHistory.Committed commit = PartitionHistory.parse(70, stored);

        assertThat(commit.isMoved()).isFalse();
        assertThat(commit.history()
                        .toMetadata(commit.topicId(), 70, commit.history().openGap()))
                .isEqualTo(stored);
        assertThat(PartitionHistory.parse(30, stored).isMoved()).isTrue();
        assertThat(PartitionHistory.parse(30, "camel-iceberg.topic-id=abc").topicId())
                .isEqualTo("abc");
        assertThat(PartitionHistory.parse(30, "someone else's")).isNull();
    }
}
