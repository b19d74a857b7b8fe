package io.cameliceberg.internal.maintenance;

import static io.cameliceberg.internal.maintenance.MaintainedTable.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Rewrites;
import io.cameliceberg.testing.Tables;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Things that happen to a table between the reading of its files and the commit of a retype. */
class AlterRacesTest extends LakeTest {
    private static final String RETYPE = AlterTest.ALTER + "columns=id int";

    @Override
    protected Lake open() {
        return ManualClock.running().skipSleeps().installIn(Lake.rest(folder));
    }

    /** Each rival commits just before one attempt. */
    private void beforeCommits(Runnable... rivals) {
        Stream.of(rivals)
                .forEach(rival -> lake.server().commits().next(Fault.none().precededBy(rival)));
    }

    private static void append(Table table, long id) {
        table.refresh();
        table.newAppend()
                .appendFile(Rewrites.write(
                        table, List.of(GenericRecord.create(table.schema()).copy("id", id))))
                .commit();
    }

    private void assertRetyped(Table table, List<Long> ids) {
        table.refresh();
        assertThat(Tables.records(table))
                .map(row -> (long) (Integer) row.getField("id"))
                .containsExactlyInAnyOrderElementsOf(ids);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @ParameterizedTest
    @CsvSource({"2, ''", "3, id desc"})
    void copiesOnlyNewFilesAndCarriesOverEveryKindOfDelete(int format, String order) {
        Table table = MaintainedTable.fill(lake, PLAIN + "&formatVersion=" + format + "&sortOrder=" + order, 3, 10);
        MaintainedTable.deleteByPosition(table, id -> id == 2);
        beforeCommits(
                () -> {
                    append(table, 30);
                    MaintainedTable.deleteByPosition(table, id -> id == 4 || id == 29);
                },
                () -> MaintainedTable.deleteByKey(table, 7, 30));

        assertThat(MaintainedTable.run(lake, RETYPE))
                .containsEntry("rowsWritten", 30L)
                .containsEntry("dataFilesAdded", 2L)
                .containsEntry("deleteFilesAdded", 2L);

        assertRetyped(table, MaintainedTable.ids(0, 30, 2, 4, 7, 29));
    }

    @Test
    void copiesAgainWhatIsCompactedOrDroppedMeanwhile() {
        Table table = MaintainedTable.fill(lake, PLAIN, 3, 5);
        beforeCommits(
                () -> table.newDelete()
                        .deleteFromRowFilter(Expressions.lessThan("id", 5))
                        .commit(),
                () -> Rewrites.compact(table));

        MaintainedTable.run(lake, RETYPE);

        assertRetyped(table, MaintainedTable.ids(5, 15));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void losesNoRowThatARollbackRestores(boolean byKey) {
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 5);
        long whole = table.currentSnapshot().snapshotId();
        if (byKey) {
            MaintainedTable.deleteByKey(table, 3);
        } else {
            MaintainedTable.deleteByPosition(table, id -> id == 3);
        }
        beforeCommits(() -> table.manageSnapshots().rollbackTo(whole).commit());

        MaintainedTable.run(lake, RETYPE);

        assertRetyped(table, MaintainedTable.ids(0, 10));
    }

    @Test
    void startsAgainWhenAnotherWriterTakesItsFieldId() {
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 2);
        beforeCommits(
                () -> table.updateSchema().addColumn("n", Types.LongType.get()).commit());

        MaintainedTable.run(lake, RETYPE);

        assertRetyped(table, MaintainedTable.ids(0, 4));
        assertThat(lake.schema("ns.t")).matches("(id int|part long|, )+n long");
        assertThat(lake.rows("ns.t")).noneMatch(row -> row.contains("n="));
    }

    @Test
    void failsAndLeavesNoFileWhenALateRowDoesNotFit() {
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 2);
        beforeCommits(() -> append(table, 3_000_000_000L));

        assertThat(lake.refuse(RETYPE, null, ErrorCode.TYPE_MISMATCH)).contains("3000000000");

        assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L, 3L, 3_000_000_000L);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
    }

    @Test
    void seesANullThatArrivesWhileAColumnIsMadeRequired() {
        Table table = MaintainedTable.fill(lake, PLAIN, 1, 2);
        beforeCommits(() -> append(table, 2));

        lake.refuse(AlterTest.ALTER + "columns=part long not null", null, ErrorCode.TYPE_MISMATCH);

        assertThat(lake.schema("ns.t")).doesNotContain("not null");
    }

    @Test
    void getsATurnBesideAWriterThatWouldWinEveryRace() {
        Table table = MaintainedTable.fill(lake, PLAIN, 1, 2);
        AtomicLong next = new AtomicLong(2);
        lake.server().commits().always(Fault.none().precededBy(() -> {
            table.refresh();
            // It waits as the component's own writers do.
            if (!table.properties().containsKey("camel-iceberg.turn.v1")) {
                append(table, next.getAndIncrement());
            }
        }));

        MaintainedTable.run(lake, RETYPE + "&commitRetries=0");

        assertThat(next).hasValueGreaterThan(3);
        assertRetyped(table, MaintainedTable.ids(0, next.get()));
    }

    @Test
    void findsItsCommitWhenTheAnswerIsLostAndCleansUpWhenItIsRefused() {
        Table table = MaintainedTable.fill(lake, PLAIN, 2, 2);
        lake.server().commits().next(Fault.statusBefore(403)).next(Fault.dropAfter());

        lake.refuse(RETYPE, null, ErrorCode.ACCESS_DENIED);
        MaintainedTable.assertStoresExactlyWhatItHolds(table);
        assertThat(MaintainedTable.run(lake, RETYPE)).containsEntry("rowsWritten", 4L);

        assertRetyped(table, MaintainedTable.ids(0, 4));
        assertThat(MaintainedTable.snapshots(table)).hasSize(3);
    }
}
