package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Tables;
import org.junit.jupiter.api.Test;

/** A column is retyped under the plain Kafka route. */
class KafkaRetypeTest extends KafkaLakeTest {
    /** Whole numbers below 30, so that the batch of the first fraction may already hold some. */
    private static String valueOf(long id) {
        return id < 30 ? Long.toString(id) : id + ".5";
    }

    private void produceValues(long from, long to) {
        produce(from, to, id -> "{\"id\":" + id + ",\"v\":" + valueOf(id) + "}");
    }

    @Test
    void landsEachRecordOnceWhenFractionsFollowWholeNumbers() {
        produceValues(0, 20);
        lake.routes(routes -> routes.from(kafka()).to(PLAIN + "&schemaEvolution=true"));
        awaitCommitted(10, 10);
        assertThat(lake.schema("ns.t")).isEqualTo("id long, v long");

        produceValues(20, 60);

        awaitCommitted(30, 30);
        assertThat(lake.schema("ns.t")).isEqualTo("id long, v double");
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 60));
        assertThat(Tables.records(lake.table("ns.t")))
                .allSatisfy(row ->
                        assertThat(row.getField("v")).isEqualTo(Double.valueOf(valueOf((Long) row.getField("id")))));
        Tables.assertNoSnapshotHasRetiredColumns(lake.table("ns.t"));
    }
}
