package io.cameliceberg.internal.format.csv;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.RandomTable;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code outputType=csv} writes loads into a table of the same schema as the same rows. */
class CsvRoundTripTest extends LakeTest {
    private String read(String table, String outputType) {
        return lake.write("iceberg:" + table + "?operation=read&outputType=" + outputType, null)
                .getMessage()
                .getBody(String.class);
    }

    private List<String> rowsOf(String table) {
        return read(table, "jsonLines").lines().toList();
    }

    private List<String> rowsOfCopy(String table) {
        lake.create(table + "_copy", lake.table(table).schema(), 3);
        lake.write("iceberg:" + table + "_copy?format=csv", read(table, "csv&escapeFormulas=false"));
        return rowsOf(table + "_copy");
    }

    @Test
    void keepsTheRowsOfRandomTables() {
        for (int seed = 0; seed < 12; seed++) {
            RandomTable random = new RandomTable(new Random(seed));
            String table = "ns.t" + seed;
            lake.create(table, random.schema, 3);
            lake.write(
                    "iceberg:" + table, Stream.generate(random::row).limit(60).toList());

            assertThat(rowsOfCopy(table)).as("seed " + seed).hasSize(60).isEqualTo(rowsOf(table));
        }
    }

    @Test
    void keepsEmptyTextOuterSpacesVariantsAndARowOfNulls() {
        lake.write(
                CREATE + "&formatVersion=3&columns=s string, b binary, v variant, d double, o struct<a: string>",
                json(
                        "{'s':'','b':'','v':'','d':'NaN','o':{}} {'s':null} {'s':' a\\t','v':'12','d':1.212}"
                                + " {'s':'007','v':12,'d':-0.0} {'s':'=1','v':{'a':[1.5,null]},'o':{'a':''}} {'s':'03/04/2026'}"));

        assertThat(rowsOfCopy("ns.t")).hasSize(6).isEqualTo(rowsOf("ns.t"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'a':1.212} {'a':null} {'a':null} {'a':2.125}",
                "{'a':'x;y'} {'a':'x;z'} {'a':''} {'a':'a'} {'a':'u;v'} {'a':'w;w'}",
                "{'a':'x|y'} {'a':'x|z'} {'a':' '} {'a':'u|v'} {'a':'w|w'}",
                "{'a':'x,y'} {'a':'x,z'} {'a':'\\n'} {'a':'u,v'} {'a':'w,w'}"
            })
    void keepsTheRowsOfOneColumn(String rows) {
        lake.write(CREATE, json(rows));

        assertThat(rowsOfCopy("ns.t")).isEqualTo(rowsOf("ns.t"));
    }

    @Test
    void givesARowOfNullsOneEmptyTextIfAllColumnsAreText() {
        lake.write(CREATE, json("{'a':'x','b':'y'} {'a':null}"));

        assertThat(rowsOfCopy("ns.t")).containsExactly("{\"a\":\"x\",\"b\":\"y\"}", "{\"a\":\"\",\"b\":null}");
    }
}
