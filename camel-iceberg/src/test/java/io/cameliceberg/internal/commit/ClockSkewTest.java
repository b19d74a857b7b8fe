package io.cameliceberg.internal.commit;

import static io.cameliceberg.internal.commit.Orders.assertFails;
import static io.cameliceberg.internal.commit.Orders.assertHoldsExactly;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.util.JsonUtil;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Iceberg refuses metadata whose timestamps go back by more than a minute. */
class ClockSkewTest extends RestFixture {
    @Test
    void failsRetryablyAndNamesTheClockWhenTheLastCommitIsFiveMinutesAhead() {
        append(0, 1);
        dateLastCommitAhead(Duration.ofMinutes(5));

        assertNamesTheClock(() -> append(2, 2));

        assertThat(events).containsSubsequence("retried 1", "retried 2", "failed COMMIT_CONFLICT");
        assertHoldsExactly(table(), 1L);
    }

    @Test
    void namesTheClockForChangesThatAddNoSnapshot() {
        append(0, 1);
        dateLastCommitAhead(Duration.ofMinutes(5));

        assertNamesTheClock(() -> handle.changeSchema(handle.current(), Orders.withColumn(Orders.SCHEMA, 2, "note")));
        assertNamesTheClock(() -> handle.change(
                0,
                version -> TableMetadata.buildFrom(version.metadata())
                        .setProperties(Map.of("owner", "shop"))
                        .build()));
    }

    @Test
    void commitsAfterAClockThatIsHalfAMinuteAhead() {
        append(0, 1);
        dateLastCommitAhead(Duration.ofSeconds(30));

        append(0, 2);

        assertHoldsExactly(table(), 1L, 2L);
    }

    private static void assertNamesTheClock(ThrowingCallable change) {
        assertFails(ErrorCode.COMMIT_CONFLICT, change)
                .hasMessageContainingAll("shop.orders", "s ahead of this machine's clock")
                .matches(failure -> ((IcebergException) failure).retryable());
    }

    private void dateLastCommitAhead(Duration ahead) {
        long then = System.currentTimeMillis() + ahead.toMillis();
        TableOperations operations = ((BaseTable) table()).operations();
        ObjectNode json = JsonUtil.parse(TableMetadataParser.toJson(operations.current()), node -> (ObjectNode) node);
        json.put("last-updated-ms", then);
        ((ObjectNode) json.get("snapshots").get(0)).put("timestamp-ms", then);
        ((ObjectNode) json.get("snapshot-log").get(0)).put("timestamp-ms", then);
        operations.commit(operations.current(), TableMetadataParser.fromJson(json.toString()));
        handle.refresh();
    }
}
