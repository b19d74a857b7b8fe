package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Warnings;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.Exchange;
import org.apache.camel.ServiceStatus;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;

/** Routes with no offset store, whose offsets the catalog keeps. */
class PostgresStateTest extends PostgresLakeTest {
    private static final String MIRROR = "iceberg:mirror.${header.CamelDebeziumSourceMetadata[table]}"
            + "?operation=upsert&cdcFormat=debezium&schemaEvolution=true&batchPeriod=100ms";
    private static final String STATE = "mirror.debezium_shop_in";

    private final List<Object> operations = new CopyOnWriteArrayList<>();

    private void note(Exchange exchange) {
        operations.add(exchange.getIn().getHeader("CamelDebeziumOperation", "none"));
    }

    private void start(Lake process, String source) {
        operations.clear();
        soon().until(database::slotIsFree);
        process.routes(
                routes -> routes.from(source).routeId("in").process(this::note).toD(MIRROR));
    }

    /** Mirrors a table, and removes the route again. */
    private void mirrorOnce(String source) throws Exception {
        createTable();
        start(lake, source);
        awaitMirror("t");
        database.run("insert into t values (2, '2')", "update t set v = 'new'");
        awaitMirror("t");
        remove();
    }

    private void remove() throws Exception {
        lake.camel.getRouteController().stopRoute("in");
        lake.camel.removeRoute("in");
    }

    private Throwable refusalOf(String source) throws Exception {
        start(lake, source);
        soon().until(() -> lake.camel.getRouteController().getRouteStatus("in") == ServiceStatus.Stopped
                && lake.camel.getRoute("in").getLastError() != null);
        Throwable reason = lake.camel.getRoute("in").getLastError().getException();
        remove();
        assertThat(operations).isEmpty();
        return reason;
    }

    private void drop(String table) {
        assertThat(lake.catalog().dropTable(TableIdentifier.parse(table))).isTrue();
    }

    @Test
    void goesOnInAnotherProcessThatStartsDuringAnOutage() throws Exception {
        mirrorOnce(bareSource());
        database.run("delete from t where id = 1");
        lake.server().goDown();

        try (Lake other = lake.otherProcess();
                Warnings log = new Warnings()) {
            start(other, bareSource());
            soon().until(() -> !log.containing("waits for its stored offset").isEmpty());
            lake.server().comeBack();
            awaitMirror("t");
        }

        assertThat(operations).contains("d").doesNotContain("r");
        assertThat(lake.tablesOf("mirror")).hasSize(2);
        assertThat(lake.table(STATE).properties().toString()).contains("lsn").doesNotContain(Servers.SECRET);
    }

    @Test
    void expiresTheSnapshotsOfItsTable() throws Exception {
        mirrorOnce(bareSource());
        long old = lake.table(STATE).currentSnapshot().snapshotId();
        clock.advance(Duration.ofMinutes(11));

        start(lake, bareSource());
        database.run("update t set v = 'later'");

        soon().untilAsserted(() -> assertThat(lake.table(STATE).snapshot(old)).isNull());
    }

    @Test
    void startsOverOnlyOnceBothTheTablesAndTheStateAreDropped() throws Exception {
        mirrorOnce(bareSource());
        lake.catalog().renameTable(TableIdentifier.parse(STATE), TableIdentifier.parse("mirror.aside"));
        assertThat(refusalOf(bareSource())).hasMessageContainingAll("HISTORY_CHANGED", "mirror.t has changes", STATE);

        lake.catalog().renameTable(TableIdentifier.parse("mirror.aside"), TableIdentifier.parse(STATE));
        drop("mirror.t");
        assertThat(refusalOf(bareSource())).hasMessageContainingAll("HISTORY_CHANGED", "None of the route's tables");

        drop(STATE);
        start(lake, bareSource());
        awaitMirror("t");
    }

    @Test
    void takesOverTheOffsetsOfAFile() throws Exception {
        mirrorOnce(plainSource());
        assertThat(lake.exists(STATE)).isFalse();

        start(lake, plainSource() + "&additionalProperties.camel-iceberg.move-to-catalog=true");
        soon().until(() -> lake.table(STATE).currentSnapshot() != null && !database.slotIsFree());
        remove();
        database.run("delete from t where id = 1");
        start(lake, bareSource());

        awaitMirror("t");
        assertThat(operations).doesNotContain("r");
    }

    @Test
    void keepsTheOffsetsOfTwoRoutesApartAndRefusesThoseOfAnotherSlot() throws Exception {
        mirrorOnce(bareSource());
        String second = bareSource().replace("slotName=", "slotName=b");
        assertThat(refusalOf(second)).hasMessageContainingAll("INVALID_OPTION", STATE, "another name");

        lake.routes(routes -> routes.from(second).routeId("copy").to(MIRROR.replace("mirror.", "mirror.copy_")));

        soon().untilAsserted(() -> assertThat(lake.ids("mirror.copy_t")).containsExactly(1L, 2L));
        assertThat(lake.exists("mirror.debezium_shop_copy")).isTrue();
    }

    @Test
    void refusesARouteWithNoStoreAndNoTable() {
        assertThatThrownBy(() -> lake.routes(routes -> routes.from(bareSource()).to("log:changes")))
                .rootCause()
                .hasMessageContainingAll("INVALID_OPTION", "needs offsetStorageFileName");
    }
}
