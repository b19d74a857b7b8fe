package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.internal.offsets.PartitionHistory;
import io.cameliceberg.internal.offsets.PartitionTracker;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.testing.Lake;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;

/** Sends records to {@code direct:in}, in a route with the id {@code in}, as the Kafka adapter would but with no broker. */
final class TrackedPartition {
    final SourceConsumer consumer = SourceConsumer.ofGroup("in", "group", (route, reason) -> {});
    final PartitionTracker tracker = new PartitionTracker(
            consumer, new PartitionTracker.Partition("orders", "id", 0, false), 0, new PartitionHistory());

    private final Lake lake;

    TrackedPartition(Lake lake) {
        this.lake = lake;
    }

    /** Returns the record, which is still in the route. */
    SourceRecord enter(Object body) {
        SourceRecord record = tracker.add(tracker.next());
        Exchange exchange = lake.exchange(body, Map.of("offset", record.offset()));
        exchange.setProperty(SourceRecord.PROPERTY, List.of(record));
        succeeded(lake.camel.createProducerTemplate(1).send("direct:in", exchange));
        return record;
    }

    static void leave(SourceRecord record, Exception failure) {
        SourceRecord.release(List.of(record), failure);
    }

    void send(Object body) {
        leave(enter(body), null);
    }

    /** Flushes, and waits until the offset that may be committed is this one. */
    void drainTo(long offset) {
        consumer.flush();
        await().untilAsserted(() -> assertThat(tracker.resumeOffset()).isEqualTo(offset));
    }
}
