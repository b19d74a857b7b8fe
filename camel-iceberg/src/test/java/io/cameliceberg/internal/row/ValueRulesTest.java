package io.cameliceberg.internal.row;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Objects;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

/** What each column type takes: one value at a time, into a real table and back. */
class ValueRulesTest {
    private static Lake lake;
    private static int tables;

    @BeforeAll
    static void open(@TempDir Path folder) {
        lake = Lake.embedded(folder);
    }

    @AfterAll
    static void close() {
        lake.close();
    }

    @ParameterizedTest(name = "{0} {1} {2}")
    @CsvFileSource(resources = "values.csv", delimiter = '|', quoteCharacter = '~')
    void keepsTheValueExactlyOrRefusesIt(String type, String options, String value, String outcome) {
        String table = "ns.t" + tables++;
        String uri = "iceberg:" + table + "?autoCreate=true&formatVersion=3&columns=v " + type
                + (options == null ? "" : "&" + options);
        byte[] row = ("{\"v\":" + value + "}").getBytes(StandardCharsets.UTF_8);
        String expected = Objects.requireNonNullElse(outcome, "");

        if (expected.startsWith("! ")) {
            assertThat(lake.refuse(uri, row, ErrorCode.TYPE_MISMATCH))
                    .contains("Cannot write row 1 to " + table + ": ")
                    .contains(expected.substring(2));
            assertThat(lake.exists(table)).isFalse();
        } else {
            lake.write(uri, row);
            assertThat(Tables.records(lake.table(table)))
                    .map(read -> Tables.show(read.getField("v")))
                    .containsExactly(expected);
        }
    }
}
