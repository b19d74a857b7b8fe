package io.cameliceberg.internal.operation.overwrite;

import static io.cameliceberg.error.ErrorCode.COMMIT_CONFLICT;
import static io.cameliceberg.error.ErrorCode.INVALID_OPTION;
import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static io.cameliceberg.testing.Lake.failed;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Tables;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OverwriteTest extends LakeTest {
    private static final String OVERWRITE = CREATE + "&operation=overwrite";
    private static final String PARTITIONS = CREATE + "&operation=overwritePartitions";
    private static final String REPLACE = "iceberg:ns.t?operation=replace";

    @Override
    protected Lake open() {
        return ManualClock.running().skipSleeps().installIn(Lake.rest(folder));
    }

    private void assertRows(String... rows) {
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder(rows);
    }

    /** Another client, so that its commits do not wait in the same lane. */
    private String rival(String uri) {
        return uri + "&catalogUri=" + lake.server().uri() + "&catalogName=rival";
    }

    private void beforeTheNextCommit(String uri, String body) {
        lake.server().commits().next(Fault.none().precededBy(() -> lake.write(rival(uri), json(body))));
    }

    @Test
    void overwritesEveryRowInOneSnapshot() {
        lake.write(OVERWRITE, json("{'id':1} {'id':2}"));
        Exchange exchange = lake.write(OVERWRITE, json("{'id':3}"));

        assertRows("{id=3}");
        assertThat(lake.table("ns.t").snapshots()).hasSize(2);
        assertThat(exchange.getIn().getHeader(IcebergConstants.SNAPSHOT_ID))
                .isEqualTo(lake.table("ns.t").currentSnapshot().snapshotId());
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void keepsTheRestOfAFileThatMatchesInPart(int version) {
        lake.write(
                CREATE + "&formatVersion=" + version,
                json("{'id':1,'d':1} {'id':2,'d':2} {'id':3} {'id':4,'d':3} {'id':5,'d':1}"));
        lake.write(CREATE, json("{'id':6,'d':2}"));
        lake.write(CREATE, json("{'id':7,'d':1} {'id':8,'d':3}"));
        lake.write(CREATE + "&operation=delete&keys=id", json("{'id':5}"));

        succeeded(lake.send(OVERWRITE + "&filter=d = :#d", json("{'id':9,'d':2}"), Map.of("d", "2")));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 3L, 4L, 7L, 8L, 9L);
        assertThat(lake.table("ns.t").currentSnapshot().summary())
                .containsEntry("deleted-data-files", "2")
                .containsEntry("total-delete-files", "0");
    }

    @Test
    void reloadsADay() {
        String uri = OVERWRITE + "&partitionSpec=day(at.ts)&filter=at.ts >= :#from and at.ts < :#to";
        Map<String, Object> day = Map.of("from", "2026-03-01T00:00:00Z", "to", "2026-03-02T00:00:00Z");
        lake.write(
                CREATE + "&partitionSpec=day(at.ts)",
                json(
                        "{'id':1,'at':{'ts':'2026-03-01T23:59:59Z'}} {'id':2,'at':{'ts':'2026-03-02T00:00:00Z'}} {'id':3}"));

        succeeded(lake.send(uri, json("{'id':4,'at':{'ts':'2026-03-01T08:00:00Z'}}"), day));
        assertThat(failed(
                        lake.send(uri, json("{'id':5,'at':{'ts':'2026-03-01T08:00:00Z'}} {'id':6}"), day), INVALID_ROW))
                .contains("row 2", "does not match filter");
        failed(lake.send(uri, json("{'id':7}"), Map.of()), INVALID_OPTION);

        assertThat(lake.ids("ns.t")).containsExactly(2L, 3L, 4L);
    }

    @Test
    void emptiesATableOnlyWhenAllowed() {
        lake.write(OVERWRITE + "&allowEmpty=true", json("[]"));
        assertThat(lake.exists("ns.t")).isFalse();
        lake.write(CREATE + "&partitionSpec=id", json("{'id':1} {'id':2}"));
        for (String uri : List.of(OVERWRITE, PARTITIONS, REPLACE)) {
            assertThat(lake.refuse(uri, json("[]"), INVALID_ROW)).contains("allowEmpty=true");
            lake.refuse(uri, null, INVALID_ROW);
        }

        lake.write(PARTITIONS + "&allowEmpty=true", null);
        assertRows("{id=1}", "{id=2}");
        lake.write(OVERWRITE + "&allowEmpty=true&filter=id = 1", null);
        assertRows("{id=2}");
        lake.write(OVERWRITE + "&allowEmpty=true", json(""));
        assertRows();
        lake.write(CREATE, json("{'id':3}"));
        lake.write(REPLACE + "&allowEmpty=true&columns=name string", json("[]"));
        assertRows();
        assertThat(lake.schema("ns.t")).isEqualTo("name string");
    }

    @Test
    void overwritesPartitionsAlsoInFilesOfAnEarlierSpec() {
        assertThat(lake.refuse(PARTITIONS, json("{'id':1}"), INVALID_OPTION)).contains("no partitions");
        assertThat(lake.exists("ns.t")).isFalse();
        lake.write(CREATE, json("{'id':1,'c':'de'} {'id':2,'c':'fr'} {'id':3}"));
        lake.refuse(PARTITIONS, json("{'id':1}"), INVALID_OPTION);
        lake.table("ns.t").updateSpec().addField("c").commit();
        lake.write(CREATE, json("{'id':4,'c':'de'} {'id':5,'c':'fr'}"));

        lake.write(PARTITIONS, json("{'id':6,'c':'de'} {'id':7}"));

        assertThat(lake.ids("ns.t")).containsExactly(2L, 5L, 6L, 7L);
    }

    @Test
    void judgesTheRowsOfAWriterThatCameFirst() {
        lake.write(CREATE, json("{'id':1,'d':1} {'id':2,'d':2}"));
        beforeTheNextCommit(CREATE, "{'id':3,'d':1} {'id':4,'d':2}");

        lake.write(OVERWRITE + "&filter=d = 2", json("{'id':5,'d':2}"));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 3L, 5L);
        assertThat(lake.parquetFiles()).hasSize(5);
    }

    @Test
    void landsOnceAfterALostAnswer() {
        lake.write(CREATE, json("{'id':1,'d':1} {'id':2,'d':2}"));
        lake.server().commits().next(Fault.dropAfter());

        lake.write(OVERWRITE + "&filter=d = 2", json("{'id':3,'d':2}"));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 3L);
        assertThat(lake.table("ns.t").snapshots()).hasSize(2);
    }

    @Test
    void comesAfterTheAppendsThatWaitInABatch() {
        lake.component.getConfiguration().setBatchPeriod("1h");
        lake.write(OVERWRITE, json("{'id':1}"));
        lake.write(CREATE + "&waitForCommit=false", json("{'id':2}"));

        lake.write(OVERWRITE, json("{'id':3}"));

        assertRows("{id=3}");
        assertThat(lake.table("ns.t").snapshots()).hasSize(3);
    }

    @Test
    void replacesTheDefinitionAndTheRowsInOneRequest() {
        lake.write(REPLACE + "&partitionSpec=bucket(2, id)&formatVersion=3", json("{'id':1,'old':true}"));
        long first = lake.table("ns.t").currentSnapshot().snapshotId();
        lake.refuse(REPLACE, json("{'id':2} {'id':'two'}"), TYPE_MISMATCH);
        assertRows("{id=1, old=true}");
        lake.server().commits().reset();

        lake.write(REPLACE + "&partitionSpec=c&sortOrder=id desc&tableProperty.a=b", json("{'id':'x','c':'de'}"));

        Table table = lake.table("ns.t");
        assertThat(lake.server().commits().count()).isEqualTo(1);
        assertRows("{id=x, c=de}");
        assertThat(table.spec().fields()).map(PartitionField::name).containsExactly("c");
        assertThat(table.sortOrder().isSorted()).isTrue();
        assertThat(table.properties()).containsEntry("a", "b");
        assertThat(Tables.list(IcebergGenerics.read(table).useSnapshot(first).build()))
                .map(Tables::show)
                .containsExactly("{id=1, old=true}");
        lake.write(CREATE, json("{'id':'y'}"));
        assertRows("{id=x, c=de}", "{id=y}");
    }

    @Test
    void evolvesAReplacementBeforeItLands() {
        lake.write(CREATE, json("{'old':1}"));

        lake.write(REPLACE + "&schemaEvolution=true", json("{'id':1}".repeat(10_001) + "{'id':2,'late':true}"));

        assertThat(lake.rows("ns.t")).hasSize(10_002).contains("{id=2, late=true}");
        assertThat(lake.table("ns.t").snapshots()).hasSize(2);
    }

    @Test
    void replacesBesideAnAppendButNotBesideAChangeOfSchema() {
        lake.write(CREATE, json("{'id':1}"));
        beforeTheNextCommit(CREATE, "{'id':2}");
        lake.write(REPLACE, json("{'id':3,'a':1}"));
        assertRows("{id=3, a=1}");

        beforeTheNextCommit(EVOLVE, "{'id':4,'b':'text'}");
        lake.refuse(REPLACE, json("{'id':5,'c':1}"), COMMIT_CONFLICT);
        assertRows("{id=3, a=1}", "{id=4, b=text}");
    }

    @Test
    void landsNoAppendThatWasWrittenForTheReplacedTable() {
        lake.write(CREATE, json("{'id':1}"));
        beforeTheNextCommit(REPLACE, "{'id':'text'}");

        assertThat(lake.refuse(CREATE, json("{'id':2}"), COMMIT_CONFLICT)).contains("the column id");

        assertRows("{id=text}");
        assertThat(lake.parquetFiles()).hasSize(2);
    }
}
