package io.cameliceberg.internal.operation.upsert;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The order of an {@code orderField} that holds text. */
class OrderFieldTest extends LakeTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "9|10|1a",
                "-10|-9.5|0|0.5|1.25|1.5|007|10",
                "00000009|0000000a|00000010|0000001a|00000020|a0000000",
                "09:59:59|10:00:00|10:00:00.5|10:00:01",
                "2024-01-01T12:00:00+05:00|2024-01-01 08:00:00Z|2024-01-01T11:00:00.5|2024-01-02|2024-01-02T00:00:01Z",
                "-1|#|2|2024-01-01T09:00x|30000|2024-01-01T12:00+05|2024-01-01T08:00Z|alpha|beta"
            })
    void theLatestChangeWinsInAnyOrderOfArrival(String ascending) {
        List<String> values = List.of(ascending.split("\\|"));
        Random random = new Random(11);
        List<Map<String, Object>> changes = new ArrayList<>();
        List<String> latest = new ArrayList<>();
        for (int id = 0; id < 200; id++) {
            List<String> some = new ArrayList<>(values.subList(0, 1 + id % values.size()));
            latest.add("{id=" + id + ", at=" + some.get(some.size() - 1) + "}");
            Collections.shuffle(some, random);
            for (String value : some) {
                changes.add(Map.of("id", id, "at", value));
            }
        }

        lake.write(EVOLVE + "&operation=upsert&keys=id&orderField=at&columns=id int, at string", changes);

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrderElementsOf(latest);
    }
}
