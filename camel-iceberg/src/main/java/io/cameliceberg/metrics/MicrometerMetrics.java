package io.cameliceberg.metrics;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.memory.MemoryPool;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.internal.runtime.Readiness;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.camel.spi.Registry;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/** Turns the events of a component into Micrometer's meters. It is public only so that the component can create it. */
public final class MicrometerMetrics implements TableListener {
    /** The name that camel-micrometer prefers, too. */
    private static final String PREFERRED_BEAN = "metricsRegistry";

    private static final String OTHER_TABLES = "_other";

    /** The tables that get a tag of their own. The rest share {@link #OTHER_TABLES}. */
    private static final int MAX_TABLES = 100;
    /** Messages can name any number of tables that are never written, and those must not take every tag. */
    private static final int MAX_UNWRITTEN_TABLES = 50;

    private final MeterRegistry registry;
    private final Tags component;
    private final ComponentRuntime runtime;
    private final Map<String, TableMeters> tables = new ConcurrentHashMap<>();
    private final List<Meter> gaugeMeters = new CopyOnWriteArrayList<>();
    private final Counter paused;
    private final Counter internalErrors;

    @GuardedBy("this")
    private @Nullable TableMeters others;

    private MicrometerMetrics(MeterRegistry registry, String component, ComponentRuntime runtime) {
        this.registry = registry;
        this.runtime = runtime;
        this.component = Tags.of("component", component);
        this.internalErrors = Counter.builder("iceberg.internal.errors")
                .description("Bugs, and errors of the JVM such as running out of memory")
                .tags(this.component)
                .register(registry);
        this.paused = Counter.builder("iceberg.source.paused")
                .description("Time for which Kafka consumers and aggregators held back, since the buffer was full")
                .baseUnit("seconds")
                .tags(this.component)
                .register(registry);
        registerGauges();
    }

    /** Empty if Camel's registry holds no {@link MeterRegistry}. */
    public static Optional<TableListener> find(Registry beans, String component, ComponentRuntime runtime) {
        return Optional.ofNullable(beans.lookupByName(PREFERRED_BEAN) instanceof MeterRegistry named ? named : null)
                .or(() -> preferComposite(beans))
                .map(registry -> new MicrometerMetrics(registry, component, runtime));
    }

    /** Spring Boot and Quarkus put a composite in front of the registries of several monitoring systems. */
    private static Optional<MeterRegistry> preferComposite(Registry beans) {
        return beans.findByType(MeterRegistry.class).stream()
                .max(Comparator.comparing(registry -> registry instanceof CompositeMeterRegistry));
    }

    /** Gauges are read when someone asks, and so cost a write nothing. */
    private void registerGauges() {
        MemoryPool memory = runtime.memory();
        Readiness readiness = runtime.readiness();
        gauge("iceberg.buffer.used", "bytes", "Heap taken by rows on their way", component, memory::bufferedBytes);
        gauge("iceberg.buffer.limit", "bytes", "The value of maxBufferBytes", component, memory::maxBufferBytes);
        for (String part : memory.usedByPart().keySet()) {
            gauge(
                    "iceberg.memory.used",
                    "bytes",
                    "Heap that the component takes, by its use",
                    component.and("part", part),
                    () -> memory.usedByPart().get(part));
        }
        gauge(
                "iceberg.outages",
                null,
                "Tables whose catalog or store does not answer",
                component,
                readiness::countOutages);
        gauge(
                "iceberg.partitions.stuck",
                null,
                "Kafka partitions held up by a failure",
                component,
                () -> readiness.stuckPartitions().size());
    }

    private void gauge(String name, @Nullable String unit, String description, Tags tags, Supplier<Number> value) {
        gaugeMeters.add(Gauge.builder(name, value)
                .baseUnit(unit)
                .description(description)
                .tags(tags)
                .register(registry));
    }

    /** Counters stay, so that a last scrape sees them and a restart goes on from them. */
    @Override
    public void stopped() {
        gaugeMeters.forEach(registry::remove);
    }

    private TableMeters metersOf(String table) {
        return meters(table, MAX_TABLES);
    }

    private TableMeters metersOfUnwritten(String table) {
        return meters(table, MAX_UNWRITTEN_TABLES);
    }

    private TableMeters meters(String table, int maxTags) {
        TableMeters known = tables.get(table);
        return known == null ? addTable(table, maxTags) : known;
    }

    private synchronized TableMeters addTable(String table, int maxTags) {
        if (tables.size() < maxTags || tables.containsKey(table)) {
            return tables.computeIfAbsent(table, name -> register(name, name::equals));
        }
        if (others == null) {
            others = register(OTHER_TABLES, name -> !tables.containsKey(name));
        }
        return others;
    }

    private TableMeters register(String tag, Predicate<String> covers) {
        Tags tags = component.and("table", tag);
        Supplier<Number> age = () -> runtime.tables().oldestUncommitted(covers).toMillis();
        gaugeMeters.add(TimeGauge.builder("iceberg.uncommitted.age", age, TimeUnit.MILLISECONDS)
                .description("How long the oldest row has waited for its commit")
                .tags(tags)
                .register(registry));
        gauge(
                "iceberg.last.commit.timestamp",
                "seconds",
                "When rows were last committed, since the epoch",
                tags,
                () -> lastCommitSeconds(covers));
        return new TableMeters(registry, tags);
    }

    private double lastCommitSeconds(Predicate<String> covers) {
        return runtime.lastCommits().byTable().entrySet().stream()
                .filter(table -> covers.test(table.getKey()))
                .mapToDouble(table -> seconds(Duration.ofMillis(table.getValue())))
                .max()
                .orElse(Double.NaN);
    }

    @Override
    public void endpointStarted(String table) {
        metersOfUnwritten(table);
    }

    @Override
    public void tableCreated(String table, Schema schema) {
        metersOf(table);
    }

    @Override
    public void schemaChanged(String table, Schema before, Schema after) {
        metersOf(table).schemaChanges.increment();
    }

    @Override
    public void batchOpened(String table) {
        metersOf(table);
    }

    @Override
    public void committed(String table, Commit commit) {
        TableMeters meters = metersOf(table);
        meters.rows.increment((double) commit.rows());
        meters.bytes.increment((double) commit.bytes());
        meters.files.increment(commit.files());
        meters.commits.record(commit.took());
    }

    @Override
    public void commitRetried(String table, int attempt, Throwable cause) {
        metersOf(table).retries.increment();
    }

    @Override
    public void commitFailed(String table, IcebergException failure) {
        TableMeters meters = metersOf(table);
        (failure.code() == ErrorCode.COMMIT_UNKNOWN ? meters.unknown : meters.failures).increment();
    }

    @Override
    public void internalError(IcebergException failure) {
        internalErrors.increment();
    }

    @Override
    public void rowRejected(String table, @Nullable String file, IcebergException reason, boolean deadLettered) {
        metersOfUnwritten(table).rejected(reason.code()).increment();
    }

    @Override
    public void fieldsRescued(String table, long rows, String example, boolean evolves) {
        metersOf(table).rescued.increment((double) rows);
    }

    @Override
    public void replaysSkipped(String table, int messages) {
        metersOf(table).replays.increment(messages);
    }

    @Override
    public void blocked(String table, Duration time) {
        metersOfUnwritten(table).blocked.increment(seconds(time));
    }

    @Override
    public void sourcePaused(Duration time) {
        paused.increment(seconds(time));
    }

    private static double seconds(Duration time) {
        return (double) time.toNanos() / TimeUnit.SECONDS.toNanos(1);
    }

    /** The meters of one table. All start at zero, since a rate cannot see the first event of a counter that it creates. */
    private static final class TableMeters {
        private static final Duration[] COMMIT_BUCKETS = LongStream.of(50, 250, 1_000, 2_500, 10_000, 60_000)
                .mapToObj(Duration::ofMillis)
                .toArray(Duration[]::new);
        private static final List<ErrorCode> ROW_ERRORS = Stream.of(ErrorCode.values())
                .filter(code -> new IcebergException(code, "").isRowError())
                .toList();

        final Counter rows;
        final Counter bytes;
        final Counter files;
        final Timer commits;
        final Counter retries;
        final Counter failures;
        final Counter unknown;
        final Counter replays;
        final Counter rescued;
        final Counter schemaChanges;
        final Counter blocked;

        private final MeterRegistry registry;
        private final Tags tags;
        private final Map<ErrorCode, Counter> rejected = new ConcurrentHashMap<>();

        TableMeters(MeterRegistry registry, Tags tags) {
            this.registry = registry;
            this.tags = tags;
            this.rows = counter("iceberg.written.rows", "Rows committed").register(registry);
            this.bytes = counter("iceberg.written.bytes", "Bytes of the data files committed")
                    .register(registry);
            this.files =
                    counter("iceberg.written.files", "Data files committed").register(registry);
            this.commits = Timer.builder("iceberg.commits")
                    .description("Commits that landed, timed from their first attempt")
                    .serviceLevelObjectives(COMMIT_BUCKETS)
                    .tags(tags)
                    .register(registry);
            this.retries = counter("iceberg.commit.retries", "Attempts that failed and were made again")
                    .register(registry);
            this.failures = counter("iceberg.commit.failures", "Commits that are known not to have landed")
                    .register(registry);
            this.unknown = counter("iceberg.commit.unknown", "Commits that may or may not have landed")
                    .register(registry);
            this.rescued = counter("iceberg.rescued.rows", "Rows with a field that has no column, kept in _rescued")
                    .register(registry);
            this.replays = counter("iceberg.replays.skipped", "Messages whose offset or idempotency key had landed")
                    .register(registry);
            this.schemaChanges =
                    counter("iceberg.schema.changes", "Changes of the schema").register(registry);
            this.blocked = counter("iceberg.blocked", "Time for which exchanges waited for room in the buffer")
                    .baseUnit("seconds")
                    .register(registry);
            ROW_ERRORS.forEach(this::rejected);
        }

        Counter rejected(ErrorCode code) {
            return rejected.computeIfAbsent(
                    code,
                    any -> counter("iceberg.rejected.rows", "Rows that were dead-lettered or failed their exchange")
                            .tag("code", code.name())
                            .register(registry));
        }

        private Counter.Builder counter(String name, String description) {
            return Counter.builder(name).description(description).tags(tags);
        }
    }
}
