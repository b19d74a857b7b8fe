package io.cameliceberg.internal.commit;

import static io.cameliceberg.internal.commit.Orders.assertHoldsExactly;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.commit.TableHandle.AppendResult;
import io.cameliceberg.testing.Fault;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.junit.jupiter.api.Test;

class FencingTest extends RestFixture {
    /** Moves the table property named after its partition. */
    private record Move(String storedAs, long expected, long next) implements OffsetUpdate {
        @Override
        public boolean follows(String tableName, TableMetadata table, String branch) {
            return table.propertyAsLong(storedAs, 0) == expected;
        }

        @Override
        public boolean follows(OffsetUpdate earlier) {
            return ((Move) earlier).next == expected;
        }

        @Override
        public Map<String, String> properties(String branch, Snapshot snapshot) {
            return Map.of(storedAs, Long.toString(next));
        }

        @Override
        public String summary() {
            return null;
        }
    }

    @Test
    void leavesOutOnlyTheAppendsThatFollowNeitherTheTableNorAnEarlierAppend() {
        AppendResult result = commit(
                row(1, new Move("a", 0, 5)),
                row(2, new Move("a", 0, 5)),
                row(3, new Move("b", 3, 4)),
                row(4, new Move("a", 5, 9), new Move("b", 0, 2)));

        assertThat(result.fenced()).containsExactlyInAnyOrder(1, 2);
        assertThat(table().properties()).containsEntry("a", "9").containsEntry("b", "2");
        assertHoldsExactly(table(), 1L, 4L);
    }

    @Test
    void doesNotResendACommitInDoubtOverAnOffsetThatMovedBeforeARollback() {
        long first = commit(row(1, new Move("a", 0, 5))).snapshotId();
        server.commits().next(Fault.dropBefore().precededBy(() -> {
            Orders.appendDirectly(table(), 9);
            table().updateProperties().set("a", "12").commit();
            table().manageSnapshots().rollbackTo(first).commit();
        }));

        Orders.assertFails(ErrorCode.COMMIT_UNKNOWN, () -> commit(row(2, new Move("a", 5, 6))));

        assertThat(table().properties()).containsEntry("a", "12");
        assertThat(Orders.ids(table())).containsExactly(1L);
    }

    private Append row(long id, OffsetUpdate... offsets) {
        List<DataFile> files = List.of(Orders.file(created, id));
        return new Append(created.metadata().uuid(), files, null, List.of(offsets), List.of(), List.of());
    }

    private AppendResult commit(Append... appends) {
        return Orders.commit(handle, Orders.retries(2), List.of(appends));
    }
}
