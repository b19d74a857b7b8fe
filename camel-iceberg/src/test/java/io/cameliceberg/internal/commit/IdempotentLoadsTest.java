package io.cameliceberg.internal.commit;

import static io.cameliceberg.internal.camel.source.file.FileSourceTest.ids;
import static io.cameliceberg.internal.camel.source.file.FileSourceTest.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import java.nio.file.Path;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.camel.builder.Builder;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An idempotency key drops a load that the table has, and no other. */
class IdempotentLoadsTest {
    private static final String TABLE = "iceberg:ns.t?schemaEvolution=true";
    private static final String KEYED = TABLE + "&idempotencyKey=${header.key}";

    @TempDir
    Path folder;

    private Lake lake;

    @BeforeEach
    void start() {
        lake = Lake.embedded(folder);
    }

    @AfterEach
    void stop() {
        lake.close();
    }

    /** Sends the row with this id under a key of its own, and returns whether that was a duplicate. */
    private boolean isDuplicate(long id) {
        Exchange sent = Lake.succeeded(lake.send(KEYED, rows(id, id + 1), Map.of("key", "k" + id)));
        return sent.getMessage().getHeader(IcebergConstants.DUPLICATE, Boolean.class);
    }

    private Table table() {
        return lake.table("ns.t");
    }

    private void expireHistory() {
        table().expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    }

    @ParameterizedTest
    @ValueSource(strings = {"at once", "after expiry", "after another load and expiry"})
    void landsALoadAgainThatAnotherEngineHasRolledBack(String when) {
        isDuplicate(0);
        long before = table().currentSnapshot().snapshotId();
        isDuplicate(1);
        table().manageSnapshots().rollbackTo(before).commit();
        if (when.contains("another load")) {
            isDuplicate(2);
            isDuplicate(3);
        }
        if (when.contains("expiry")) {
            expireHistory();
        }

        assertThat(isDuplicate(0)).isTrue();
        assertThat(isDuplicate(1)).isFalse();
        assertThat(isDuplicate(1)).isTrue();
        assertThat(lake.ids("ns.t")).isEqualTo(ids(when.contains("another load") ? 4 : 2));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void landsALoadAgainAfterCreateOrReplace(boolean withSnapshot) {
        isDuplicate(0);
        var replacement = lake.catalog()
                .buildTable(TableIdentifier.parse("ns.t"), table().schema())
                .createOrReplaceTransaction();
        if (withSnapshot) {
            replacement.newAppend().commit();
        }
        replacement.commitTransaction();

        assertThat(isDuplicate(0)).isFalse();
        assertThat(isDuplicate(0)).isTrue();
        assertThat(lake.ids("ns.t")).containsExactly(0L);
    }

    @Test
    void forgetsAKeyForGoodWhoseSnapshotHadExpiredBeforeTheReplace() {
        isDuplicate(0);
        isDuplicate(1);
        expireHistory();
        lake.catalog()
                .buildTable(TableIdentifier.parse("ns.t"), table().schema())
                .createOrReplaceTransaction()
                .commitTransaction();
        isDuplicate(1);
        expireHistory();

        assertThat(isDuplicate(0)).isFalse();
        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));
    }

    @Test
    void keepsAKeyWhoseBranchWasPublishedAndDropped() {
        isDuplicate(0);
        String audited = KEYED + "&branch=audit";
        Lake.succeeded(lake.send(audited, rows(1, 2), Map.of("key", "a")));
        table().manageSnapshots()
                .fastForwardBranch("main", "audit")
                .removeBranch("audit")
                .commit();
        isDuplicate(2);

        assertThat(lake.send(audited, rows(1, 2), Map.of("key", "a"))
                        .getMessage()
                        .getHeader(IcebergConstants.DUPLICATE))
                .isEqualTo(true);
    }

    @Test
    void seesARollbackWhileABatchIsOpen() {
        isDuplicate(0);
        long before = table().currentSnapshot().snapshotId();
        isDuplicate(1);
        lake.write(TABLE + "&waitForCommit=false&batchPeriod=1h", rows(2, 3));
        table().manageSnapshots().rollbackTo(before).commit();

        assertThat(isDuplicate(1)).isFalse();
    }

    @Test
    void keepsKeysThroughSnapshotExpiryAndThoseOfTheFirstFormat() {
        isDuplicate(0);
        // The hash is that of "abc".
        String first = "camel-iceberg.idempotency.v1.main.ba7816bf8f01cfea414140de5dae2223";
        table().updateProperties().set(first, Long.toString(Long.MAX_VALUE)).commit();
        isDuplicate(1);
        isDuplicate(2);
        expireHistory();
        isDuplicate(3);
        Lake.succeeded(lake.send(KEYED, rows(9, 10), Map.of("key", "abc")));

        assertThat(isDuplicate(0)).isTrue();
        assertThat(lake.ids("ns.t")).isEqualTo(ids(4));
    }

    private Exchange split(String key, String body) {
        lake.routes(routes -> routes.from("direct:in")
                .split(Builder.body().tokenize("\n"))
                .setHeader("line", Builder.body())
                .to(TABLE + "&idempotencyKey=" + key));
        return lake.send("direct:in", body, Map.of("key", "k", Exchange.FILE_NAME, "a.json"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"${header.key}", "${file:name}-${header.CamelFileLength}", "k"})
    void refusesOneKeyForThePartsOfASplit(String key) {
        assertThat(Lake.failed(split(key, rows(0, 3)), ErrorCode.INVALID_OPTION))
                .contains("ns.t", "idempotencyKey", "CamelSplitIndex");
        assertThat(lake.ids("ns.t")).containsExactly(0L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"${body}", "${header.line}"})
    void dropsTrueDuplicatesAmongThePartsOfASplit(String key) {
        Lake.succeeded(split(key, rows(0, 1) + rows(0, 3) + rows(0, 3)));

        assertThat(lake.ids("ns.t")).isEqualTo(ids(3));
    }

    @Test
    void refusesOtherRowsUnderTheConstantKeyOfARouteAlsoAfterARestart() {
        for (int run = 0; run < 2; run++) {
            lake.close();
            lake = Lake.embedded(folder);
            lake.routes(routes -> routes.from("direct:in").to(TABLE + "&idempotencyKey=load-1"));
            if (run == 0) {
                lake.write("direct:in", rows(0, 2));
            }

            assertThat(lake.refuse("direct:in", rows(2, 4), ErrorCode.INVALID_OPTION))
                    .contains("ns.t", "idempotencyKey", "expression");
            assertThat(lake.write("direct:in", rows(0, 2)).getMessage().getHeader(IcebergConstants.DUPLICATE))
                    .isEqualTo(true);
        }
        assertThat(lake.ids("ns.t")).isEqualTo(ids(2));
    }
}
