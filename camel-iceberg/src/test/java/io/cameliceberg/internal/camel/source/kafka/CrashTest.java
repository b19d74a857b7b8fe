package io.cameliceberg.internal.camel.source.kafka;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.camel.source.kafka.RouteGroup.Membership;
import io.cameliceberg.testing.KafkaBroker;
import io.cameliceberg.testing.RestServer;
import io.cameliceberg.testing.Tables;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Copies of the plain route under faults, in each kind of consumer group. {@code -Dcrash.faults=300 -Dcrash.seed=7} gives a longer run, and another. */
@Tag("large")
class CrashTest {
    private static final int FAULTS = Integer.getInteger("crash.faults", 12);
    private static final long SEED = Long.getLong("crash.seed", 1);
    private static final int COPIES = 3;
    private static final int PARTITIONS = 6;
    private static final List<String> TABLES = List.of("a", "b");
    private static final Schema SCHEMA = new Schema(
            Types.NestedField.required(1, "id", Types.LongType.get()),
            Types.NestedField.required(2, "kind", Types.StringType.get()),
            Types.NestedField.required(3, "copy", Types.StringType.get()));

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    private RestServer server;

    @BeforeEach
    void createTables() {
        server = new RestServer(folder.resolve("lake"));
        server.catalog().createNamespace(Namespace.of("ns"));
        for (String name : TABLES) {
            server.catalog()
                    .buildTable(TableIdentifier.of("ns", name), SCHEMA)
                    .withProperty(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "5")
                    .withProperty(TableProperties.MANIFEST_MIN_MERGE_COUNT, "20")
                    .create();
        }
    }

    @AfterEach
    void stopServer() {
        server.close();
    }

    @ParameterizedTest
    @EnumSource
    void landsEachRecordExactlyOnce(Membership membership) throws Exception {
        Map<Long, List<String>> repeated = new TreeMap<>(run(membership, ""));
        repeated.values().removeIf(writers -> writers.size() == 1);

        assertThat(repeated)
                .as("the writers of the %d records that landed again; seed %d", repeated.size(), SEED)
                .isEmpty();
    }

    @Test
    void landsEachRecordAtLeastOnce() throws Exception {
        run(Membership.EAGER, "&delivery=atLeastOnce");
    }

    /** Checks that each record is in its own table and no other, and returns the copies that wrote its rows. */
    private Map<Long, List<String>> run(Membership membership, String delivery) throws Exception {
        long seed = SEED + membership.ordinal();
        String topic = KafkaBroker.shared().createTopic(PARTITIONS);
        String to = "iceberg:ns.*?tableField=kind&batchPeriod=500ms" + delivery + "&catalogUri=" + server.uri()
                + "&requestTimeout=" + Havoc.REQUEST_TIMEOUT.toSeconds() + "s";
        try (RouteGroup group = new RouteGroup(folder, topic, to, membership);
                Feed feed = new Feed(topic, PARTITIONS, TABLES, seed);
                Havoc havoc = new Havoc(group, server, feed)) {
            for (int i = 0; i < COPIES; i++) {
                group.add();
            }
            group.awaitWorking(COPIES);
            for (Mishap mishap : Mishap.plan(FAULTS, seed)) {
                havoc.cause(mishap);
                if (mishap.kind() == Mishap.Kind.JOIN) {
                    TABLES.forEach(this::expireSnapshots);
                }
            }
            havoc.awaitCalm();
            feed.finish();
            group.awaitOffsets(feed.ends());
            group.stop();

            Map<Long, List<String>> writers = new HashMap<>();
            TABLES.forEach(table -> writers.putAll(writersIn(table, feed.ids(table))));
            long overtaken = havoc.zombies().stream()
                    .filter(zombie -> !List.of(zombie.copy()).containsAll(writers.get(zombie.id())))
                    .count();
            System.out.println(membership + delivery + ", seed " + SEED + ": " + FAULTS + " faults, " + writers.size()
                    + " records, "
                    + writers.values().stream().mapToInt(List::size).sum() + " rows; " + overtaken + " of "
                    + havoc.zombies().size() + " frozen copies held a record that another landed");
            assertThat(overtaken)
                    .as("zombies that woke to find their rows taken")
                    .isPositive();
            return writers;
        }
    }

    private Map<Long, List<String>> writersIn(String table, List<Long> sent) {
        Map<Long, List<String>> writers = Tables.records(table(table)).stream()
                .collect(groupingBy(
                        row -> (Long) row.getField("id"), mapping(row -> (String) row.getField("copy"), toList())));
        assertThat(sent.stream().filter(id -> !writers.containsKey(id)))
                .as("records missing from %s; seed %d", table, SEED)
                .isEmpty();
        assertThat(writers.keySet()).as("records in %s; seed %d", table, SEED).isEqualTo(Set.copyOf(sent));
        return writers;
    }

    /** As another engine would. Without it each commit of a long run costs more than the one before. */
    private void expireSnapshots(String name) {
        try {
            table(name)
                    .expireSnapshots()
                    .expireOlderThan(System.currentTimeMillis())
                    .retainLast(10)
                    .cleanExpiredFiles(false)
                    .commit();
        } catch (CommitFailedException outrun) {
            // The next expiry takes these snapshots too.
        }
    }

    private Table table(String name) {
        return server.catalog().loadTable(TableIdentifier.of("ns", name));
    }
}
