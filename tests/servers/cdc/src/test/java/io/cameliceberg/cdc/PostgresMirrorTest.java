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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the manual's route in a process of its own, which is killed at the worst moments. */
class PostgresMirrorTest extends PostgresLakeTest {
    private static final int CHANGES = Integer.getInteger("cdc.changes", 300);

    @Test
    @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void endsEqualToTheSourceThroughAnOutageAndKills() throws Exception {
        Workload workload = new Workload(database);
        createKeylessTable();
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
            awaitMirror("states");
            route.closeInput();
            route.awaitSuccess(60);
            assertThat(route.output()).doesNotContain("Snapshot step");
        }
        assertThat(lake.rows("mirror.orders")).containsExactlyInAnyOrderElementsOf(database.rows("orders"));
        assertThat(lake.rows("mirror.states")).containsExactlyInAnyOrderElementsOf(database.rows("states"));
        assertThat(lake.schema("mirror.orders")).isEqualTo("id long not null, qty int, state string, grade int");
    }

    @ParameterizedTest
    @ValueSource(strings = {"add primary key (id)", "replica identity full"})
    void leavesNoRowOfASnapshotThatWasKilled(String identity) throws Exception {
        database.run(
                "create table a (id bigint primary key)",
                "insert into a select generate_series(1, 100)",
                "create table b (id bigint)",
                "alter table b " + identity,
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

    /** It follows each change of the orders, and most of its rows have duplicates. A repeated change would show. */
    private void createKeylessTable() {
        database.run(
                "create table states as select nullif(id % 7, 0) shard, state from orders",
                "alter table states replica identity full",
                """
                create function follow() returns trigger language plpgsql as $$
                declare one tid := (select ctid from states
                    where shard is not distinct from nullif(old.id % 7, 0) and state = old.state limit 1);
                begin
                    case tg_op
                        when 'INSERT' then insert into states values (nullif(new.id % 7, 0), new.state);
                        when 'UPDATE' then
                            update states set shard = nullif(new.id % 7, 0), state = new.state where ctid = one;
                        else delete from states where ctid = one;
                    end case;
                    return null;
                end $$""",
                "create trigger follow after insert or update or delete on orders"
                        + " for each row execute function follow()");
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
