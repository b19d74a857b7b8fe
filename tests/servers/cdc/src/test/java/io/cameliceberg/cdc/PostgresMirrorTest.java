package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs the manual's route in a process of its own, which is killed at the worst moments. */
class PostgresMirrorTest extends PostgresLakeTest {
    private static final int CHANGES = Integer.getInteger("cdc.changes", 300);

    @Test
    @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void endsEqualToTheSourceThroughAnOutageAndKills() throws Exception {
        Workload workload = new Workload(database);
        Gate held = new Gate();
        try (ChildJvm route = start()) {
            awaitMirror("orders");
            workload.change(CHANGES);
            awaitMirror("orders");
            assertThat(lake.table("mirror.orders").snapshots()).as("snapshots").hasSizeLessThan(CHANGES / 5);

            lake.server().goDown();
            String beforeOutage = database.position();
            workload.change(CHANGES);
            workload.addColumn();
            workload.change(CHANGES);
            soon().until(() -> route.output().split("waits for its stored offset").length > 2);
            assertThat(database.slotHasPassed(beforeOutage)).isFalse();
            lake.server().comeBack();
            awaitMirror("orders");
            // An offset is stored once the change after it has landed too.
            workload.change(CHANGES);
            awaitMirror("orders");

            // The kill comes while a commit is on its way, with more changes behind it.
            soon().until(() -> {
                workload.change(5);
                return database.slotHasPassed(beforeOutage);
            });
            lake.server().commits().always(Fault.holdBefore(held));
            workload.change(CHANGES);
            held.awaitArrivals(1);
            changeAndAwaitReading(workload);
        }

        workload.change(CHANGES);
        Gate landed = new Gate();
        lake.server().commits().reset().next(Fault.holdAfter(landed));
        try (ChildJvm route = start()) {
            // This kill comes after a commit has landed, and before the route knows.
            soon().until(() -> route.output().contains("Processing messages"));
            landed.awaitArrivals(1);
            held.release();
            changeAndAwaitReading(workload);
        }
        landed.release();

        try (ChildJvm route = start()) {
            workload.change(CHANGES);
            awaitMirror("orders");
            route.closeInput();
            route.awaitSuccess(60);
            assertThat(route.output()).doesNotContain("Snapshot step");
        }
        assertThat(lake.rows("mirror.orders")).containsExactlyInAnyOrderElementsOf(database.rows("orders"));
        assertThat(lake.schema("mirror.orders")).isEqualTo("id long not null, qty int, state string, grade int");
    }

    @Test
    void leavesNoRowOfASnapshotThatWasKilled() throws Exception {
        database.run(
                "create table a (id bigint primary key)",
                "insert into a select generate_series(1, 100)",
                "create table b (id bigint primary key)",
                "insert into b select generate_series(1, 2000)");
        Gate held = new Gate();
        lake.server().commits().next(8, Fault.none()).always(Fault.holdBefore(held));
        try (ChildJvm route = start("camel.component.iceberg.batch-count=100")) {
            held.awaitArrivals(1);
            soon().until(() ->
                    lake.ids("mirror.a").size() == 100 && lake.ids("mirror.b").contains(1L));
            assertThat(route.isAlive()).isTrue();
        }
        lake.server().commits().reset();
        assertThat(lake.ids("mirror.b")).hasSizeLessThan(2000);
        database.run("delete from a", "delete from b where id % 2 = 1");

        try (ChildJvm route = start()) {
            awaitMirror("a");
            awaitMirror("b");
            held.release();
            route.closeInput();
            route.awaitSuccess(60);
        }
        assertThat(lake.ids("mirror.a")).isEmpty();
        assertThat(lake.rows("mirror.b")).containsExactlyInAnyOrderElementsOf(database.rows("b"));
    }

    private void changeAndAwaitReading(Workload workload) {
        workload.change(CHANGES);
        soon().until(database::hasSentAll);
    }

    private ChildJvm start(String... more) throws IOException {
        soon().until(database::slotIsFree);
        return startManualsRoute(
                "debezium-components.md",
                Servers.POSTGRES,
                Stream.concat(Stream.of("db.slot=" + database.name), Stream.of(more))
                        .toArray(String[]::new));
    }
}
