package io.cameliceberg.internal.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.batch.TableWriters.Loan;
import io.cameliceberg.internal.commit.TableHandle;
import io.cameliceberg.internal.ingest.WriteSettings;
import io.cameliceberg.internal.offsets.PartitionTracker;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.internal.table.ProvisionalRows.Load;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Rewrites;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rows of a load that starts over, beside those of other writers. */
class ProvisionalRowsTest extends LakeTest {
    private static final String UPSERT = "iceberg:db.t?operation=upsert&keys=id&schemaEvolution=true&autoCompact=false";
    private static final String APPEND = "iceberg:db.t?schemaEvolution=true&autoCompact=false";
    private static final Load FIRST = new Load("shard", "first");
    private static final Load SECOND = new Load("shard", "second");

    /** Sends the rows as a record of that load's source. They are not committed yet. */
    private PartitionTracker send(Load load, String uri, String rows) {
        SourceConsumer source = SourceConsumer.numbered("in", (route, reason) -> {});
        source.setProvisionalWrites((endpoint, table) -> load);
        PartitionTracker tracker = new PartitionTracker(source, "in");
        List<SourceRecord> record = List.of(tracker.add(0));
        Exchange exchange = lake.exchange(Lake.json(rows), Map.of());
        exchange.setProperty(SourceRecord.PROPERTY, record);
        Lake.succeeded(lake.camel.createProducerTemplate().send(uri + "&delivery=atLeastOnce", exchange));
        SourceRecord.release(record, null);
        return tracker;
    }

    private PartitionTracker write(Load load, String uri, String rows) throws InterruptedException {
        PartitionTracker tracker = send(load, uri, rows);
        assertThat(lake.component.flush()).isZero();
        return tracker;
    }

    private void startOver() {
        startOver(SECOND);
    }

    private void startOver(Load next) {
        WriteSettings settings = lake.camel
                .getEndpoint(APPEND, IcebergEndpoint.class)
                .options()
                .producer()
                .write();
        ComponentRuntime runtime = lake.component.runtime().get();
        try (Loan<TableHandle> table =
                runtime.tables().borrowTable(settings.catalog(), TableIdentifier.parse("db.t"))) {
            runtime.maintenance().removeProvisionalRows(table.get(), settings.maintenance(), next);
        }
    }

    private void expireHistory() {
        Table table = lake.table("db.t");
        table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    }

    @Test
    void emptiesATableThatHasNoOtherRowsWhateverBecameOfItsHistory() throws Exception {
        write(FIRST, UPSERT, "{'id':1} {'id':2}");
        write(FIRST, UPSERT, "{'id':3}");
        Rewrites.compact(lake.table("db.t"));
        write(FIRST, UPSERT, "{'id':4} {'id':1}");
        lake.write("iceberg:db.t?operation=compact", "");
        expireHistory();

        startOver();

        assertThat(lake.ids("db.t")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void keepsOtherRowsThroughOurOwnCompactionAndExpiry(int version) throws Exception {
        lake.write(UPSERT + "&formatVersion=" + version, Lake.json("{'id':1,'v':'before'}"));
        write(FIRST, UPSERT, "{'id':2,'v':'ours'} {'id':3,'v':'ours'}");
        write(new Load("other", "first"), UPSERT, "{'id':4,'v':'other shard'}");
        write(FIRST, UPSERT, "{'id':5,'v':'ours'}");
        lake.write(UPSERT, Lake.json("{'id':3,'v':'later'}"));
        lake.write("iceberg:db.t?operation=compact", "");
        expireHistory();

        startOver();

        assertThat(lake.rows("db.t"))
                .containsExactlyInAnyOrder("{id=1, v=before}", "{id=3, v=later}", "{id=4, v=other shard}");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void removesOneEqualRowForEachThatWasRewritten(int version) throws Exception {
        String twin = "{'id':1,'tags':['a'],'at':{'x':1}}";
        lake.write(APPEND + "&formatVersion=" + version, Lake.json(twin + " {'id':1,'tags':['b']}"));
        write(FIRST, APPEND, twin + twin + " {'id':2}");
        Rewrites.compact(lake.table("db.t"));
        lake.write("iceberg:db.t?operation=alter&columns=id string", "");
        lake.write(APPEND, Lake.json("{'id':'three'}"));
        write(FIRST, APPEND, "{'id':'four'}");

        startOver();

        assertThat(lake.rows("db.t"))
                .containsExactlyInAnyOrder("{id=1, tags=[a], at={x=1}}", "{id=1, tags=[b]}", "{id=three}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"upsert", "upsert&deleteMode=equality", "upsert&softDeleteField=gone", "merge"})
    void losesNoKeyThatTheTableHadBefore(String operation) throws Exception {
        String uri = UPSERT.replace("upsert", operation);
        lake.write(uri, Lake.json("{'id':1,'v':'before'}"));
        write(FIRST, UPSERT, "{'id':2,'v':'ours'}");
        write(FIRST, uri, "{'id':1,'v':'ours'}");
        write(FIRST, UPSERT, "{'id':3,'v':'ours'}");

        startOver();

        assertThat(lake.ids("db.t")).containsExactly(1L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"upsert&deleteMode=equality", "merge"})
    void emptiesATableThatWasEmptyBeforeEachTry(String operation) throws Exception {
        String uri = UPSERT.replace("upsert", operation);
        write(new Load("shard", "earlier"), uri, "{'id':1}");
        startOver(FIRST);
        write(FIRST, uri, "{'id':1} {'id':2}");
        write(FIRST, uri, "{'id':1}");

        startOver();

        assertThat(lake.ids("db.t")).isEmpty();
    }

    @Test
    void removesTheRowsOfATableWithoutKeysAlsoWhereItHasUpdatedThem() throws Exception {
        String keyless = APPEND + "&operation=upsert&cdcFormat=debezium";
        lake.write(APPEND, Lake.json("{'id':1}"));
        write(FIRST, keyless, "{'op':'r','after':{'id':2}}");
        write(FIRST, keyless, "{'op':'r','after':{'id':3}} {'op':'u','before':{'id':2},'after':{'id':4}}");

        startOver();

        assertThat(lake.ids("db.t")).containsExactly(1L);
    }

    @Test
    void keepsTheRowsThatARollbackHasBroughtBack() throws Exception {
        lake.write(UPSERT, Lake.json("{'id':1}"));
        lake.write(UPSERT, Lake.json("{'id':2}"));
        long before = lake.table("db.t").currentSnapshot().snapshotId();
        lake.table("db.t")
                .newDelete()
                .deleteFromRowFilter(Expressions.alwaysTrue())
                .commit();
        write(FIRST, UPSERT, "{'id':3}");
        lake.table("db.t").manageSnapshots().rollbackTo(before).commit();
        Rewrites.compact(lake.table("db.t"));

        startOver();

        assertThat(lake.ids("db.t")).containsExactly(1L, 2L);
    }

    @Test
    void keepsTheOrderOfItsUpsertsAndTheAppendsBetweenThem() throws Exception {
        lake.write(UPSERT, Lake.json("{'id':0}"));
        send(FIRST, UPSERT, "{'id':1}");
        send(null, APPEND, "{'id':2}");
        write(FIRST, UPSERT, "{'id':2}");

        assertThat(lake.ids("db.t")).containsExactly(0L, 1L, 2L);
    }

    @Test
    void refusesToGuessOnceTheRewrittenFilesHaveExpired() throws Exception {
        lake.write(UPSERT, Lake.json("{'id':1}"));
        write(FIRST, UPSERT, "{'id':2}");
        Rewrites.compact(lake.table("db.t"));
        expireHistory();

        assertThatThrownBy(this::startOver).hasMessageContainingAll("HISTORY_CHANGED", FIRST.property("main"));
        assertThat(lake.ids("db.t")).containsExactly(1L, 2L);
    }

    @Test
    void refusesALateCommitOfTheEarlierTry() throws Exception {
        write(FIRST, UPSERT, "{'id':1}");
        startOver();

        assertThat(write(FIRST, UPSERT, "{'id':2}").failure().cause()).hasMessageContaining("another run");
        write(SECOND, UPSERT, "{'id':3}");
        startOver();

        assertThat(lake.ids("db.t")).containsExactly(3L);
    }

    @Test
    void givesTwoLoadsThatTakeTurnsOneCommitEach() throws Exception {
        lake.write(UPSERT, Lake.json("{'id':0}"));
        for (int id = 1; id <= 10; id++) {
            send(id % 2 == 0 ? FIRST : new Load("other", "first"), UPSERT, "{'id':" + id + "}");
        }
        lake.component.flush();
        assertThat(lake.table("db.t").snapshots()).hasSize(3);

        startOver();

        assertThat(lake.ids("db.t")).containsExactly(0L, 1L, 3L, 5L, 7L, 9L);
    }
}
