package io.cameliceberg.internal.operation.upsert;

import static io.cameliceberg.error.ErrorCode.INVALID_OPTION;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;

/** A table without keys takes one snapshot of each source table. */
class SecondSnapshotTest extends LakeTest {
    private static final String MIRROR = EVOLVE + "&operation=upsert&cdcFormat=debezium";

    private static String event(String op, String shard, int time, int id) {
        return ("{'op':'%s','after':{'id':%d},'source':{'version':'3.6.1.Final','connector':'mysql','name':'%s',"
                        + "'db':'shop','table':'t','ts_ms':%d,'snapshot':'%b','file':'log.000001','pos':4}}")
                .formatted(op, id, shard, time, op.equals("r"))
                .replace('\'', '"');
    }

    @Test
    void takesOneSnapshotOfEachShard() {
        lake.write(MIRROR, event("r", "east", 1, 1));
        lake.write(MIRROR, event("r", "west", 2, 1) + event("r", "east", 1, 2) + event("c", "east", 3, 3));

        String error = lake.refuse(MIRROR + "&exclude=other", event("r", "west", 4, 1), INVALID_OPTION);

        assertThat(error).contains("west.shop.t", "ns.t", "twice");
        assertThat(lake.ids("ns.t")).containsExactly(1L, 1L, 2L, 3L);
        String property = error.replaceAll("(?s).*its property (\\S+)\\. .*", "$1");
        lake.table("ns.t").updateProperties().remove(property).commit();
        lake.write(MIRROR, event("r", "west", 4, 4));
        lake.refuse(MIRROR, event("r", "east", 4, 1), INVALID_OPTION);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 1L, 2L, 3L, 4L);
    }

    @Test
    void refusesASnapshotAfterChangesAndWithinOneCommit() {
        lake.refuse(MIRROR, event("r", "east", 1, 1) + event("r", "east", 2, 1), INVALID_OPTION);
        lake.write(MIRROR, event("c", "east", 1, 1));

        lake.refuse(MIRROR, event("r", "east", 2, 1), INVALID_OPTION);
        lake.refuse(MIRROR, event("r", "west", 2, 1).replace("true", "incremental"), INVALID_OPTION);

        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void tellsTwoSnapshotsOfOneSecondApartByTheirRuns() {
        String event = event("r", "east", 1, 1).replace("{\"op\"", "{\"camel_iceberg_run\":\"%s\",\"op\"");
        lake.write(MIRROR, event.formatted("first"));
        lake.write(MIRROR, event.formatted("first"));

        lake.refuse(MIRROR, event.formatted("second"), INVALID_OPTION);

        assertThat(lake.ids("ns.t")).containsExactly(1L, 1L);
    }

    @Test
    void takesNewSnapshotsOnceItIsEmptied() {
        lake.write(MIRROR, event("r", "east", 1, 1) + event("r", "west", 1, 2));
        lake.write(MIRROR, event("t", "east", 2, 0) + event("r", "east", 3, 3));
        lake.write(MIRROR, event("r", "west", 3, 4));
        assertThat(lake.ids("ns.t")).containsExactly(3L, 4L);

        lake.table("ns.t")
                .newDelete()
                .deleteFromRowFilter(Expressions.alwaysTrue())
                .commit();
        lake.write(MIRROR, event("r", "east", 5, 5));
        lake.write(MIRROR, event("r", "west", 5, 6));
        assertThat(lake.ids("ns.t")).containsExactly(5L, 6L);
    }

    @Test
    void knowsASnapshotOfDebezium1ByItsPositionAlone() {
        lake.write(MIRROR, (event("r", "east", 1, 1) + event("r", "east", 2, 2)).replace("3.6.1", "1.9.7"));

        lake.refuse(
                MIRROR, event("r", "east", 3, 1).replace("3.6.1", "1.9.7").replace("000001", "000002"), INVALID_OPTION);

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }

    @Test
    void aTableWithKeysTakesAnyNumber() {
        lake.write(MIRROR + "&keys=id", event("r", "east", 1, 1));
        lake.write(MIRROR, event("r", "east", 2, 1) + event("r", "east", 3, 2));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }
}
