package io.cameliceberg.internal.offsets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.testing.Catalogs;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What batches store in a table, and what a later tracker makes of it. */
class CheckpointTest {
    private static final EndpointId ENDPOINT = new EndpointId() {};
    private static final OffsetRules NO_REPLAYS = new OffsetRules(false, false);

    /** A position that is its record's number. */
    private record Numbered(long number) implements SourcePosition {
        @Override
        public String name(EndpointId endpoint, String sinkId) {
            return "source";
        }

        @Override
        public String text() {
            return Long.toString(number);
        }

        @Override
        public boolean isCoveredBy(String stored) {
            return number <= Long.parseLong(stored);
        }
    }

    @TempDir
    Path folder;

    private final List<IcebergException> stops = new ArrayList<>();
    private Table table;

    @BeforeEach
    void createTable() {
        InMemoryCatalog catalog = new InMemoryCatalog();
        catalog.initialize("memory", Map.of());
        catalog.createNamespace(Namespace.of("ns"));
        table = catalog.createTable(
                TableIdentifier.of("ns", "t"), new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())));
    }

    private PartitionTracker kafka(long start, PartitionHistory history) {
        SourceConsumer consumer = SourceConsumer.ofGroup("in", "g", (route, reason) -> stops.add(reason));
        return new PartitionTracker(consumer, new PartitionTracker.Partition("orders", "id", 0, false), start, history);
    }

    private PartitionTracker numbered() {
        return new PartitionTracker(SourceConsumer.numbered("in", (route, reason) -> stops.add(reason)), "source");
    }

    private static List<SourceRecord> read(PartitionTracker tracker, int count) {
        List<SourceRecord> records = new ArrayList<>();
        while (records.size() < count) {
            SourceRecord record = tracker.add(tracker.next());
            if (!tracker.consumer().hasOffsets()) {
                record.setPosition(new Numbered(record.offset()));
            }
            records.add(record);
        }
        return records;
    }

    private TableMetadata metadata() {
        return ((HasTableOperations) table).operations().current();
    }

    private SourceProgress.Builder builder(List<SourceRecord> records, OffsetRules rules) {
        CatalogOptions catalog =
                Catalogs.options(null, folder.toString(), null, null, Map.of(), Map.of(), Duration.ZERO);
        return new SourceProgress.Builder(
                new Checkpoint.Target(catalog, TableIdentifier.of("ns", "t"), "main", rules, true, "s", ENDPOINT),
                records,
                this::metadata);
    }

    /** A batch with one write for each list, whose exchanges have ended. */
    @SafeVarargs
    private Checkpoint batch(List<SourceRecord>... writes) {
        return batch(NO_REPLAYS, writes);
    }

    @SafeVarargs
    private Checkpoint batch(OffsetRules rules, List<SourceRecord>... writes) {
        Checkpoint checkpoint = new Checkpoint(Duration.ZERO);
        for (List<SourceRecord> records : writes) {
            SourceProgress.Builder builder = builder(records, rules);
            builder.validate(OffsetRange.of(records), true, metadata().uuid());
            checkpoint.add(builder.build(), false);
            SourceRecord.release(records, null);
        }
        return checkpoint;
    }

    private boolean isFenced(Checkpoint batch) {
        return !batch.updates().stream().allMatch(update -> update.follows("ns.t", metadata(), "main"));
    }

    private void commit(Checkpoint batch) {
        assertThat(isFenced(batch)).isFalse();
        table.newAppend().commit();
        UpdateProperties properties = table.updateProperties();
        batch.updates()
                .forEach(update ->
                        update.properties("main", table.currentSnapshot()).forEach(properties::set));
        properties.commit();
        batch.committed();
    }

    private List<Boolean> skips(List<SourceRecord> records, OffsetRules rules) {
        return records.stream().map(builder(records, rules)::hasRecord).toList();
    }

    @Test
    void holdsTheOffsetUntilTheCommitAndThenMakesTheNextOwnerSkip() {
        PartitionTracker tracker = kafka(5, new PartitionHistory());
        Checkpoint batch = batch(read(tracker, 2), read(tracker, 1));
        assertThat(batch.updates()).extracting(OffsetUpdate::summary).containsExactly("orders-0=5..7");
        assertThat(tracker.resumeOffset()).isEqualTo(5);

        commit(batch);

        assertThat(tracker.resumeOffset()).isEqualTo(8);
        assertThat(table.properties().get("camel-iceberg.offset.v1.main.s.g.id.0"))
                .startsWith("8,");
        assertThat(skips(read(kafka(6, new PartitionHistory()), 3), NO_REPLAYS)).containsExactly(true, true, false);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void fencesABatchThatOvertakesAnotherOrRepeatsThatOfARival(boolean hasOffsets) {
        PartitionTracker owner = hasOffsets ? kafka(0, new PartitionHistory()) : numbered();
        PartitionTracker zombie = hasOffsets ? kafka(0, new PartitionHistory()) : numbered();
        Checkpoint first = batch(read(owner, 2));
        Checkpoint second = batch(read(owner, 2));
        Checkpoint repeat = batch(read(zombie, 2));
        assertThat(isFenced(second)).isTrue();
        assertThat(second.updates().get(0).follows(first.updates().get(0))).isTrue();
        assertThat(repeat.updates().get(0).follows(first.updates().get(0))).isFalse();

        commit(first);

        assertThat(isFenced(repeat)).isTrue();
        assertThat(isFenced(second)).isFalse();
    }

    @Test
    void abandonsTheLaterBatchesOfAFailedOneAndNoneOfAnotherConsumer() {
        PartitionTracker tracker = kafka(0, new PartitionHistory());
        Checkpoint failing = batch(read(tracker, 2));
        Checkpoint later = batch(read(tracker, 2));
        Checkpoint other = batch(read(numbered(), 2));

        failing.failed(new IcebergException(ErrorCode.CATALOG_UNAVAILABLE, "down"), true);

        assertThat(later.isAbandoned()).isTrue();
        assertThat(tracker.resumeOffset()).isZero();
        assertThat(other.isAbandoned()).isFalse();
        assertThat(other.isFrom(tracker.consumer())).isFalse();
    }

    @Test
    void storesNoPositionOfARecordThatWasGivenUpInAnAggregator() {
        PartitionTracker tracker = numbered();
        List<SourceRecord> group = read(tracker, 3);
        tracker.fail(2, new Exception("Another branch of the route has failed"));

        commit(batch(group));

        assertThat(skips(read(numbered(), 3), NO_REPLAYS)).containsExactly(true, true, false);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void replaysFromAnOffsetThatWasMovedBackOnlyIfTheEndpointAllowsIt(boolean replays) {
        commit(batch(read(kafka(0, new PartitionHistory()), 3)));
        PartitionHistory moved = new PartitionHistory();
        moved.beginGeneration(1, false, new Random(1));

        assertThat(skips(read(kafka(1, moved), 2), new OffsetRules(replays, false)))
                .containsOnly(!replays);
    }

    @Test
    void fencesAReplayAtTheVeryOffsetThatTheFirstPassHadStored() {
        commit(batch(read(kafka(0, new PartitionHistory()), 3)));
        PartitionHistory moved = new PartitionHistory();
        moved.beginGeneration(1, false, new Random(1));
        PartitionTracker owner = kafka(1, moved);
        OffsetRules replays = new OffsetRules(true, false);
        Checkpoint replay = batch(replays, read(owner, 2));
        Checkpoint next = batch(replays, read(owner, 2));
        Checkpoint zombie = batch(replays, read(kafka(1, moved), 2));
        assertThat(isFenced(next)).isTrue();

        commit(replay);

        assertThat(isFenced(zombie)).isTrue();
        assertThat(isFenced(next)).isFalse();
    }

    @Test
    void fencesTheBatchesOnTheirWayAndStopsTheRouteAfterARollback() {
        table.newAppend().commit();
        long before = table.currentSnapshot().snapshotId();
        PartitionTracker tracker = kafka(0, new PartitionHistory());
        commit(batch(read(tracker, 2)));
        Checkpoint onItsWay = batch(read(tracker, 2));

        table.manageSnapshots().rollbackTo(before).commit();

        assertThat(isFenced(onItsWay)).isTrue();
        assertThatThrownBy(() -> skips(read(kafka(2, new PartitionHistory()), 1), NO_REPLAYS))
                .hasMessageContaining("up to offset 1 was rolled back");
        assertThat(stops).extracting(IcebergException::code).containsExactly(ErrorCode.HISTORY_CHANGED);
    }
}
