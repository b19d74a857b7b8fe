package io.cameliceberg.metrics;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.Scrape;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.config.MeterFilter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

class MetricsTest extends LakeTest {
    private static final String TABLE = "table=ns.t";

    private Scrape scrape;

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    @BeforeEach
    void bindRegistry() {
        scrape = new Scrape(lake.camel);
    }

    @Test
    void countsTheRowsWithRescuedFields() {
        lake.write(EVOLVE + "&maxColumns=1", json("{'id':1} {'id':2,'a':1,'b':1} {'id':3,'c':1}"));

        assertThat(scrape.value("iceberg_rescued_rows_total", TABLE)).isEqualTo(2);
    }

    @Test
    void givesTheTimeOfTheLastRowsAlsoAfterARestart() {
        String metric = "iceberg_last_commit_timestamp_seconds";
        long rowsAt;
        try (Lake earlier = lake.otherProcess()) {
            earlier.write(CREATE, json("{'id':1}"));
            earlier.write(CREATE, json("{'id':2}"));
            rowsAt = lake.table("ns.t").currentSnapshot().timestampMillis();
            earlier.write("iceberg:ns.t?operation=alter&columns=id string", "");
            assertThat(lake.table("ns.t").currentSnapshot().operation()).isEqualTo("replace");
        }
        ManualClock clock = ManualClock.frozen().installIn(lake.camel);
        lake.routes(r -> {
            r.from("direct:in").to(CREATE);
            r.from("direct:never").to("iceberg:ns.missing");
        });

        await().until(() -> Math.round(scrape.value(metric, TABLE) * 1000) == rowsAt);
        assertThat(scrape.value(metric, "table=ns.missing")).isNaN();

        clock.advance(Duration.ofSeconds(30));
        lake.write("direct:in", json("{'id':3}"));
        assertThat(Math.round(scrape.value(metric, TABLE) * 1000)).isEqualTo(clock.currentTimeMillis());
        assertThat(lake.component.getLastCommitMillis()).isEqualTo(Map.of("ns.t", clock.currentTimeMillis()));
    }

    @Test
    void countsAKnownLoad() {
        ManualClock.running().skipSleeps().installIn(lake.camel);
        String uri = EVOLVE + "&partitionSpec=kind&idempotencyKey=${header.key}&" + Lake.LETTERS;
        String first = "{'id':1,'kind':'a'}\n{'id':2,'kind':'b'}\n{'id':'x','kind':'a'}\n{'id':\n{'id':3,'kind':'a'}";
        Lake.succeeded(lake.send(uri, json(first), Map.of("key", 1)));
        Lake.succeeded(lake.send(uri, json(first), Map.of("key", 1)));
        lake.server().commits().reset().next(Fault.none()).next(2, Fault.conflict());
        Lake.succeeded(lake.send(uri, json("{'id':4,'kind':'a','note':'new'}"), Map.of("key", 2)));
        lake.refuse(EVOLVE, json("{'id':'four'}"), ErrorCode.TYPE_MISMATCH);
        lake.write("iceberg:ns.other?autoCreate=true", json("{'id':1}"));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L, 4L);
        assertThat(scrape.value("iceberg_written_rows_total", TABLE, "component=iceberg"))
                .isEqualTo(4);
        assertThat(scrape.value("iceberg_written_rows_total", "table=ns.other")).isEqualTo(1);
        assertThat(scrape.value("iceberg_written_files_total", TABLE)).isEqualTo(3);
        assertThat(scrape.value("iceberg_written_bytes_total"))
                .isEqualTo(lake.parquetFiles().stream()
                        .mapToDouble(file -> file.toFile().length())
                        .sum());
        assertThat(scrape.value("iceberg_commits_seconds_count", TABLE)).isEqualTo(2);
        assertThat(scrape.value("iceberg_commits_seconds_sum", TABLE))
                .as("the waits after two conflicts")
                .isGreaterThan(0.075);
        assertThat(scrape.value("iceberg_commit_retries_total", TABLE)).isEqualTo(2);
        assertThat(scrape.value("iceberg_commit_failures_total")).isZero();
        assertThat(scrape.value("iceberg_commit_unknown_total")).isZero();
        assertThat(scrape.value("iceberg_rejected_rows_total", TABLE, "code=TYPE_MISMATCH"))
                .isEqualTo(2);
        assertThat(scrape.value("iceberg_rejected_rows_total", TABLE, "code=INVALID_ROW"))
                .isEqualTo(1);
        assertThat(scrape.value("iceberg_rejected_rows_total")).isEqualTo(3);
        assertThat(scrape.value("iceberg_replays_skipped_total", TABLE)).isEqualTo(1);
        assertThat(scrape.value("iceberg_schema_changes_total", TABLE)).isEqualTo(1);
        assertThat(scrape.value("iceberg_blocked_seconds_total")).isZero();
        assertThat(scrape.value("iceberg_uncommitted_age_seconds")).isZero();
        assertThat(scrape.value("iceberg_buffer_used_bytes")).isZero();
        assertThat(scrape.value("iceberg_outages")).isZero();
    }

    @Test
    void tellsAFailedCommitFromAnUnknownOne() {
        String uri = CREATE + "&commitRetries=0";
        lake.write(uri, json("{'id':1}"));
        lake.server().commits().next(Fault.conflict()).next(Fault.dropBefore());

        lake.refuse(uri, json("{'id':2}"), ErrorCode.COMMIT_CONFLICT);
        lake.refuse(uri, json("{'id':3}"), ErrorCode.COMMIT_UNKNOWN);

        assertThat(scrape.value("iceberg_commit_failures_total", TABLE)).isEqualTo(1);
        assertThat(scrape.value("iceberg_commit_unknown_total", TABLE)).isEqualTo(1);
        assertThat(scrape.value("iceberg_written_rows_total", TABLE)).isEqualTo(1);
    }

    @Test
    void showsRowsThatWaitAndCallersThatAreBlocked() {
        lake.component.setMaxBufferBytes("64KiB");
        lake.write(CREATE, json("{'id':0}"));
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));

        CompletableFuture<List<CompletableFuture<Exchange>>> sender =
                CompletableFuture.supplyAsync(() -> IntStream.rangeClosed(1, 70)
                        .mapToObj(id -> lake.start(CREATE, json("{'id':" + id + "}")))
                        .toList());

        await().until(() -> scrape.value("iceberg_blocked_seconds_total", TABLE) > 0.2);
        assertThat(scrape.value("iceberg_uncommitted_age_seconds", TABLE)).isBetween(0.2, 90.0);
        assertThat(scrape.value("iceberg_buffer_limit_bytes")).isEqualTo(65_536);
        assertThat(scrape.value("iceberg_buffer_used_bytes")).isPositive();
        assertThat(scrape.value("iceberg_memory_used_bytes", "part=batches")).isPositive();
        assertThat(scrape.value("iceberg_memory_used_bytes", "part=key_index")).isZero();
        gate.release();
        sender.join().forEach(exchange -> Lake.succeeded(exchange.join()));
        assertThat(scrape.value("iceberg_uncommitted_age_seconds", TABLE)).isZero();
        assertThat(scrape.value("iceberg_written_rows_total", TABLE)).isEqualTo(71);
    }

    @Test
    void countsTheTimeForWhichAnAggregatorHoldsItsSourceBack() {
        lake.component.setMaxBufferBytes("64KiB");
        lake.routes(routes -> routes.from("direct:in")
                .aggregate(routes.constant(true), new IcebergAggregationStrategy())
                .completionSize(1)
                .to(CREATE));
        lake.server().commits().next(Fault.delay(Duration.ofMillis(500)));

        lake.write("direct:in", json("{'id':1,'text':'" + "x".repeat(100_000) + "'}"));
        lake.write("direct:in", json("{'id':2}"));

        assertThat(scrape.value("iceberg_source_paused_seconds_total")).isPositive();
    }

    @Test
    void keepsTagsForWrittenTablesWhateverNamesMessagesBring() {
        String uri = "iceberg:ns.*?tableField=kind&" + Lake.LETTERS;
        lake.write(
                uri,
                IntStream.range(0, 120).mapToObj(n -> Map.of("kind", "t" + n)).toList());
        lake.write(CREATE, json("{'id':1}"));

        assertThat(scrape.samples("iceberg_written_rows_total")).hasSizeLessThanOrEqualTo(52);
        assertThat(scrape.value("iceberg_rejected_rows_total", "code=INVALID_TABLE_NAME"))
                .isEqualTo(120);
        assertThat(scrape.value("iceberg_written_rows_total", TABLE)).isEqualTo(1);
    }

    @Test
    void goesOnCountingAndMeasuringAfterARestart() {
        lake.write(CREATE, json("{'id':1}"));
        lake.component.stop();
        assertThat(scrape.samples("iceberg_buffer_limit_bytes")).isEmpty();

        lake.component.setMaxBufferBytes("1MiB");
        lake.component.start();
        lake.write(EVOLVE, json("{'id':2}"));

        assertThat(scrape.value("iceberg_written_rows_total", TABLE)).isEqualTo(2);
        assertThat(scrape.value("iceberg_buffer_limit_bytes")).isEqualTo(1 << 20);
    }

    @Test
    void landsRowsThoughTheRegistryThrows() {
        scrape.registry.config().meterFilter(new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                if (id.getTag("table") != null) {
                    throw new IllegalStateException("No tables here");
                }
                return id;
            }
        });

        lake.write(CREATE, json("{'id':1}"));

        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void hasEveryMetricOfTheDashboardTheAlertsAndTheManual() throws IOException {
        lake.write(CREATE, json("{'id':1}"));
        Set<String> scraped = names(scrape.registry.scrape().replaceAll("(?m)^#.*", ""));

        // JSON is YAML, too.
        for (String file : List.of("dashboard.json", "alerts.yaml")) {
            Object parsed = new Load(LoadSettings.builder().build())
                    .loadFromString(Files.readString(Path.of("../examples/monitoring", file)));
            assertThat(names(parsed.toString())).isNotEmpty().isSubsetOf(scraped);
        }
        assertThat(names(Files.readString(Path.of("../src-docs/monitoring.md"))))
                .containsExactlyInAnyOrderElementsOf(scraped.stream()
                        .map(name -> name.replaceFirst("_seconds_(bucket|count|sum|max)$", "_seconds"))
                        .collect(Collectors.toSet()));
    }

    private static Set<String> names(String text) {
        return Pattern.compile("\\biceberg_\\w+")
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toSet());
    }
}
