package io.cameliceberg.internal.operation.upsert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.EnglishLocale;
import io.cameliceberg.testing.KafkaBroker;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.PendingUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.util.Tasks;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Holds a table that two components change at random to a plain map. They upsert, merge and delete, and a third
 * reads a topic with tombstones. The seed and the length are system properties.
 */
@Timeout(600)
@ExtendWith(EnglishLocale.class)
class ModelTest {
    private static final String TABLE = "ns.t";
    private static final String COMPACT = "iceberg:ns.t?operation=compact";
    private static final int KEYS = 60;
    private static final KafkaBroker BROKER = KafkaBroker.shared();

    private final Random random = new Random(Long.getLong("model.seed", 6));
    private final Map<Long, Map<String, Object>> model = new HashMap<>();
    private final List<String> columns = new ArrayList<>(List.of("v"));
    private final Lake[] writers = new Lake[2];
    private final String topic = BROKER.createTopic(1);
    private Lake consumer;
    private String uri;
    private String mergeUri;
    private String kafkaUri;
    private long counter;

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        Stream.of(consumer, writers[0], writers[1]).forEach(Lake::close);
    }

    @ParameterizedTest
    @CsvSource({"2,position", "3,position", "2,equality", "3,equality"})
    void equalsAMapAfterEachCommit(int version, String mode) {
        String table = "iceberg:ns.t?schemaEvolution=true&keys=id&partitionSpec=region&formatVersion=" + version
                + "&columns=id long, region string, o struct<p long, q long>";
        String upsert = table + "&operation=upsert&deleteMode=" + mode;
        String merge = table + "&operation=merge";
        uri = upsert + "&cdcField=op";
        mergeUri = merge + "&cdcField=op";
        kafkaUri = (version == 2 ? merge : upsert) + "&tombstoneKey=id&batchPeriod=20ms";
        writers[0] = Lake.embedded(folder);
        writers[1] = Lake.embedded(folder);
        consumer = Lake.embedded(folder);
        String from = "kafka:" + topic + "?pollTimeoutMs=20&groupId=" + topic + "&brokers=" + BROKER.bootstrap();
        consumer.routes(routes -> routes.from(from).to(kafkaUri));
        write();

        for (int step = 1; step <= Integer.getInteger("model.steps", 45); step++) {
            switch (random.nextInt(16)) {
                case 0 -> restart(random.nextInt(2));
                case 1 -> anyWriter().write(COMPACT, null);
                case 2 -> columns.add("added" + ++counter);
                case 3 -> renameOrDropAColumn();
                case 4 -> changeThePartitioning();
                case 5, 6, 7, 8 -> race();
                case 9, 10 -> writeThroughKafka();
                default -> write();
            }
            assertThat(Tables.records(table()).stream().map(this::values))
                    .as("after step %d", step)
                    .containsExactlyInAnyOrderElementsOf(model.values());
            assertThat(vectors().map(DeleteFile::referencedDataFile)).doesNotHaveDuplicates();
        }
    }

    private Lake anyWriter() {
        return writers[random.nextInt(2)];
    }

    private Table table() {
        return writers[0].table(TABLE);
    }

    private void restart(int writer) {
        writers[writer].close();
        writers[writer] = Lake.embedded(folder);
    }

    private void write() {
        boolean merges = random.nextBoolean();
        List<Map<String, Object>> changes = changes();
        anyWriter().write(merges ? mergeUri : uri, changes);
        changes.forEach(change -> apply(change, merges));
    }

    /** Each delete is a tombstone, with a plain key or one of JSON. */
    private void writeThroughKafka() {
        long last = 0;
        for (Map<String, Object> change : changes()) {
            String key = (random.nextBoolean() ? "%s" : "{\"id\":%s}").formatted(change.get("id"));
            String value = JsonUtil.mapper().valueToTree(change).toString();
            last = BROKER.send(topic, 0, key, change.get("op").equals("d") ? null : value);
            apply(change, kafkaUri.contains("operation=merge"));
        }
        Map<Integer, Long> end = Map.of(0, last + 1);
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(40))
                .until(() -> BROKER.committed(topic, topic).equals(end));
    }

    /** Both write to the same keys, at times beside a compaction. The table says which came first. */
    private void race() {
        record Write(List<Map<String, Object>> changes, boolean merges, CompletableFuture<Exchange> exchange) {
            long snapshot() {
                return Lake.succeeded(exchange.join()).getIn().getHeader(IcebergConstants.SNAPSHOT_ID, Long.class);
            }
        }
        List<Write> writes = Stream.of(writers)
                .map(writer -> {
                    List<Map<String, Object>> changes = changes();
                    boolean merges = random.nextBoolean();
                    return new Write(changes, merges, writer.start(merges ? mergeUri : uri, changes));
                })
                .toList();
        if (random.nextBoolean()) {
            anyWriter().write(COMPACT, null);
        }
        writes.forEach(Write::snapshot);
        Table table = table();
        writes.stream()
                .sorted(Comparator.comparing(
                        write -> table.snapshot(write.snapshot()).sequenceNumber()))
                .forEach(write -> write.changes().forEach(change -> apply(change, write.merges())));
    }

    /** The last is an upsert, so that there is always a commit. Every value is new. */
    private List<Map<String, Object>> changes() {
        List<Map<String, Object>> changes = new ArrayList<>();
        for (int left = random.nextInt(15); left >= 0; left--) {
            Map<String, Object> change = new HashMap<>(Map.of("id", (long) random.nextInt(KEYS), "op", "d"));
            if (left == 0 || random.nextInt(4) > 0) {
                Map<String, Object> struct = new HashMap<>();
                change.put("op", "u");
                maybePut(change, "region", "r" + random.nextInt(3));
                columns.forEach(column -> maybePut(change, column, ++counter));
                maybePut(struct, "p", ++counter);
                maybePut(struct, "q", ++counter);
                maybePut(change, "o", struct);
            }
            changes.add(change);
        }
        return changes;
    }

    /** Gives the field its value or null, or leaves it out. */
    private void maybePut(Map<String, Object> struct, String field, Object value) {
        int choice = random.nextInt(6);
        if (choice > 1) {
            struct.put(field, choice == 2 ? null : value);
        }
    }

    private void apply(Map<String, Object> change, boolean merges) {
        Map<String, Object> row = new HashMap<>(change);
        Long id = (Long) row.get("id");
        if (row.remove("op").equals("d")) {
            model.remove(id);
        } else {
            model.put(id, merged(merges ? model.get(id) : null, row));
        }
    }

    /** The model holds no nulls. */
    private static Map<String, Object> merged(Object stored, Map<?, ?> change) {
        Map<String, Object> row = new HashMap<>();
        if (stored instanceof Map<?, ?> values) {
            values.forEach((field, value) -> row.put((String) field, value));
        }
        change.forEach((field, value) -> row.compute(
                (String) field, (any, old) -> value instanceof Map<?, ?> struct ? merged(old, struct) : value));
        return row;
    }

    /** As another engine does it. */
    private void renameOrDropAColumn() {
        String old = columns.get(random.nextInt(columns.size()));
        if (table().schema().findField(old) == null) {
            return;
        }
        String renamed = "renamed" + ++counter;
        if (random.nextBoolean()) {
            alter(fresh -> fresh.updateSchema().renameColumn(old, renamed));
            model.values().forEach(row -> row.compute(renamed, (name, none) -> row.get(old)));
        } else {
            alter(fresh -> fresh.updateSchema().deleteColumn(old));
        }
        model.values().forEach(row -> row.remove(old));
        columns.set(columns.indexOf(old), renamed);
    }

    private void changeThePartitioning() {
        alter(table -> table.spec().fields().size() == 1
                ? table.updateSpec().addField(Expressions.bucket("id", 2))
                : table.updateSpec().removeField(Expressions.bucket("id", 2)));
    }

    /** Iceberg does not retry a change of schema or spec, which can lose to a commit of the writers' maintenance. */
    private void alter(Function<Table, PendingUpdate<?>> change) {
        Tasks.foreach(change)
                .retry(10)
                .onlyRetryOn(CommitFailedException.class)
                .run(each -> each.apply(table()).commit());
    }

    private Map<String, Object> values(Record row) {
        Map<String, Object> values = new HashMap<>();
        row.struct().fields().stream()
                .filter(field -> !field.name().matches("op|_pos"))
                .forEach(field -> values.compute(field.name(), (name, none) -> row.getField(name)));
        values.computeIfPresent("o", (name, struct) -> values((Record) struct));
        return values;
    }

    private Stream<DeleteFile> vectors() {
        Table table = table();
        List<DeleteFile> files = new ArrayList<>();
        for (ManifestFile manifest : table.currentSnapshot().deleteManifests(table.io())) {
            files.addAll(Tables.list(ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())));
        }
        return files.stream().filter(file -> file.format() == FileFormat.PUFFIN);
    }
}
