package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.ChildJvm;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Runs the manual's route in a process of its own, which is killed at the worst moments and keeps no file. The table
 * {@code visits} has no key, so it shows a change that lands twice.
 */
class MySqlMirrorTest extends MySqlLakeTest {
    private static final int CHANGES = Integer.getInteger("cdc.changes", 300);

    private final Workload workload = new Workload(database);
    private final Random random = new Random(Long.getLong("cdc.seed", 6));

    @Test
    @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void endsEqualToTheSourceThroughTypeChangesAnOutageAndKills() throws Exception {
        database.run(
                "create table visits (page int, doc json)", "insert into visits values (1, '[1,2]'), (1, '[1,2]')");
        Gate held = new Gate();
        try (ChildJvm route = start()) {
            awaitMirrors();
            change();
            workload.retype("alter table orders modify qty bigint", "%s + 5000000000");
            change();
            awaitMirrors();

            lake.server().goDown();
            change();
            workload.addColumn();
            change();
            soon().until(() -> route.output().contains("goes back to its stored offset"));
            lake.server().comeBack();
            awaitMirrors();

            // The kill comes while a commit is on its way, with more changes and a new type behind it.
            lake.server().commits().always(Fault.holdBefore(held));
            change();
            held.awaitArrivals(1);
            workload.retype("alter table orders modify qty varchar(30)", "'%s pieces'");
            change();
        }

        change();
        Gate landed = new Gate();
        lake.server().commits().reset().next(Fault.holdAfter(landed));
        try (ChildJvm route = start()) {
            // This kill comes after a commit has landed, and before the route knows.
            landed.awaitArrivals(1);
            held.release();
            change();
            assertThat(route.output()).doesNotContain("Snapshot step");
        }
        landed.release();

        try (ChildJvm route = start()) {
            change();
            awaitMirrors();
            route.closeInput();
            route.awaitSuccess(60);
            assertThat(route.output()).doesNotContain("Snapshot step");
        }
        awaitMirrors();
        assertThat(lake.schema(database.name + ".orders"))
                .isEqualTo("id long not null, qty string, state string, grade int");
    }

    private void change() {
        workload.change(CHANGES);
        for (int i = 0; i < CHANGES / 30; i++) {
            database.commit(List.of(
                    "insert into visits values (%1$s, '{\"a\":1}'), (%1$s, '{\"a\":1}'), (1, null)"
                            .formatted(random.nextInt(9)),
                    "update visits set page = page + 1 where page = %s limit 2".formatted(random.nextInt(9)),
                    "delete from visits where page = %s limit 1".formatted(random.nextInt(9))));
        }
    }

    private void awaitMirrors() {
        awaitMirror(database.name, "orders");
        awaitMirror(database.name, "visits");
    }

    private ChildJvm start() throws IOException {
        return startManualsRoute("mysql.md", Servers.MYSQL, "db.serverId=" + serverId);
    }
}
