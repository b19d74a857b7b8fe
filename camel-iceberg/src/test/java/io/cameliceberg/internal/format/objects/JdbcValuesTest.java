package io.cameliceberg.internal.format.objects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.testing.LakeTest;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import javax.sql.rowset.serial.SerialBlob;
import javax.sql.rowset.serial.SerialClob;
import org.junit.jupiter.api.Test;

/** JDBC's values, where nothing says which SQL column they came from. The JVM's zone is not UTC. */
class JdbcValuesTest extends LakeTest {
    private static final String WALL = CREATE + "&columns=at timestamp";

    record Scan(Clob text, Blob image) {}

    @Test
    void takesATimestampAsItsColumnDoes() {
        lake.write(WALL, Map.of("at", Timestamp.valueOf("1962-02-18 00:00:00.000001")));
        lake.write(WALL + "&timeZone=Asia/Tokyo", Map.of("at", Timestamp.valueOf("1500-01-01 00:00:00")));
        lake.write("iceberg:ns.u?autoCreate=true", Map.of("at", Timestamp.from(Instant.EPOCH)));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder("{at=1962-02-18T00:00:00.000001}", "{at=1500-01-01T00:00}");
        assertThat(lake.rows("ns.u")).containsExactly("{at=1970-01-01T00:00Z}");
    }

    @Test
    void keepsTheWallTimeThroughAnAggregator() {
        lake.routes(routes -> routes.from("direct:in")
                .aggregate(routes.constant(true), new IcebergAggregationStrategy())
                .completionSize(1)
                .to(WALL));

        lake.send(
                "direct:in",
                new TreeMap<>(Map.of(
                        "at", Timestamp.valueOf("1962-02-18 00:00:00"),
                        "closes", Time.valueOf("24:00:00"),
                        "day", Date.valueOf("1962-02-18"),
                        "opens", Time.valueOf("00:00:00"))));

        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(lake.rows("ns.t"))
                        .containsExactly("{at=1962-02-18T00:00, closes=24:00:00, day=1962-02-18, opens=00:00}"));
    }

    @Test
    void readsLargeObjects() throws SQLException {
        Clob text = new SerialClob("é".toCharArray());
        Blob image = new SerialBlob(new byte[] {1, 2});

        lake.write(CREATE, new Scan(text, image));
        lake.write(CREATE, Map.of("text", new SerialClob(new char[0]), "image", image));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{text=é, image=0x0102}", "{text=, image=0x0102}");
    }
}
