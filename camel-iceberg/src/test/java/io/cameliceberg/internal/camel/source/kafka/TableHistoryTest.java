package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Warnings;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;

/** A Kafka route whose table others expire, replace or take back. */
class TableHistoryTest extends OffsetsTest {
    private TableOperations operations() {
        return ((HasTableOperations) lake.table("ns.t")).operations();
    }

    private String metadata() {
        return TableMetadataParser.toJson(operations().current());
    }

    private void setMetadata(String json) {
        TableOperations operations = operations();
        operations.commit(operations.current(), TableMetadataParser.fromJson(json));
    }

    @Test
    void goesOnAfterAnExpiryThatClearsParentIds() throws Exception {
        route(PLAIN);
        landAndStop(0, 4);
        lake.write(CREATE, Lake.json("{'id':-1}"));
        lake.table("ns.t").expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
        setMetadata(metadata().replaceAll("\"parent-snapshot-id\":\\d+,", ""));

        landAndStop(4, 8);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(-1, 8));
    }

    @Test
    void stopsAfterCreateOrReplace() throws Exception {
        route(PLAIN);
        landAndStop(0, 4);
        Table table = lake.table("ns.t");
        var replace = lake.catalog().newReplaceTableTransaction(TableIdentifier.of("ns", "t"), table.schema(), false);
        replace.newAppend().commit();
        replace.commitTransaction();

        produce(4, 6);
        startRoute();

        assertStopped("rolled back");
    }

    @Test
    void stopsIfTheTableWentBackWithItsOffsetsAndGoesOnOnceTheGroupHasFollowed() throws Exception {
        route(PLAIN);
        landAndStop(0, 4);
        String earlier = metadata();
        landAndStop(4, 10);
        setMetadata(earlier);

        produce(10, 12);
        startRoute();
        assertStopped("offsets 2 to 4");
        startRoute();
        assertStopped("offsets 2 to 4");
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 4));

        moveGroupTo(2);
        landAndStop(12, 14);
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 14));
    }

    @Test
    void stopsIfTheTableGoesBackWhileTheRouteRuns() throws Exception {
        route(PLAIN);
        landAndStop(0, 4);
        String earlier = metadata();
        produce(4, 10);
        startRoute();
        awaitCommitted(5, 5);
        setMetadata(earlier);

        produce(10, 12);

        afterBackOffs()
                .until(() ->
                        lake.camel.getRouteController().getRouteStatus("in").isStopped());
        assertStopped("offsets 2 to 4");
    }

    @Test
    void goesOnAfterARollbackWithSkip() throws Exception {
        route(PLAIN + "&onDataLoss=skip");
        landAndStop(0, 4);
        long good = lake.table("ns.t").currentSnapshot().snapshotId();
        landAndStop(4, 6);
        lake.table("ns.t").manageSnapshots().rollbackTo(good).commit();

        try (Warnings log = new Warnings()) {
            landAndStop(6, 8);
            assertThat(log.containing("rolled back")).hasSize(2);
        }
        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L, 3L, 6L, 7L);
    }

    @Test
    void goesOnFromTheGroupsOffsetsInATableThatWasDroppedAndCreatedAgain() throws Exception {
        route(PLAIN);
        landAndStop(0, 4);
        lake.catalog().dropTable(TableIdentifier.of("ns", "t"), false);
        lake.write(CREATE, Lake.json("{'id':3}"));

        landAndStop(4, 8);

        assertThat(lake.ids("ns.t")).isEqualTo(ids(3, 8));
    }
}
