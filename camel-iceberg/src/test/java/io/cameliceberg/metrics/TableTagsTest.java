package io.cameliceberg.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.event.TableListener.Commit;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.testing.PlainThreads;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import org.apache.camel.support.SimpleRegistry;
import org.junit.jupiter.api.Test;

class TableTagsTest {
    private static final Commit TWO_ROWS = new Commit(1, 2, 1, 100, Duration.ofMillis(5));

    private final ComponentRuntime runtime =
            ComponentRuntime.start(1 << 20, Clock.SYSTEM, new PlainThreads(), new TableListener() {});
    private final SimpleRegistry beans = new SimpleRegistry();
    private final MeterRegistry first = new SimpleMeterRegistry();

    @Test
    void sumsTheTablesPastAHundredUnderOneTag() {
        beans.bind("meters", first);
        TableListener metrics =
                MicrometerMetrics.find(beans, "iceberg", runtime).orElseThrow();

        for (int table = 0; table < 1000; table++) {
            metrics.committed("ns.t" + table, TWO_ROWS);
        }
        metrics.committed("ns.t0", TWO_ROWS);

        assertThat(first.get("iceberg.written.rows").counters()).hasSize(101);
        assertThat(rows(first, "ns.t0")).isEqualTo(4);
        assertThat(rows(first, "_other")).isEqualTo(1800);
    }

    @Test
    void prefersACompositeToItsParts() {
        MeterRegistry second = new SimpleMeterRegistry();
        assertThat(MicrometerMetrics.find(beans, "iceberg", runtime)).isEmpty();
        beans.bind("first", first);
        beans.bind("both", new CompositeMeterRegistry().add(first).add(second));
        beans.bind("second", second);

        MicrometerMetrics.find(beans, "iceberg", runtime).orElseThrow().committed("ns.t", TWO_ROWS);

        assertThat(rows(first, "ns.t")).isEqualTo(2);
        assertThat(rows(second, "ns.t")).isEqualTo(2);
    }

    private static double rows(MeterRegistry registry, String table) {
        return registry.get("iceberg.written.rows")
                .tag("table", table)
                .counter()
                .count();
    }
}
