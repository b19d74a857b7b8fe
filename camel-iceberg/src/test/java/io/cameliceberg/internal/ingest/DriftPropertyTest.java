package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The types and values of a table do not depend on how its rows were cut, or on their order. */
class DriftPropertyTest extends LakeTest {
    private static final int ROWS = 16;
    private static final List<String> MODES = List.of(
            "", "&batchPeriod=1h", "&waitForCommit=false&batchPeriod=1h", "&batchPeriod=1h&operation=upsert&keys=id");

    /** The numbers of one field. All are doubles in the table if any is a fraction. */
    private static final class Numbers {
        private final List<Number> values = new ArrayList<>();
        private boolean hasFraction;

        Numbers(Random random, int fractions) {
            IntStream.range(0, ROWS).forEach(any -> values.add(random.nextLong(-1000, 1000)));
            for (int i = 0; i < fractions; i++) {
                values.set(random.nextInt(ROWS), random.nextInt(-1000, 1000) + random.nextInt(1, 100) / 100.0);
                hasFraction = true;
            }
        }

        Object sent(int row) {
            return values.get(row);
        }

        Object stored(int row) {
            return hasFraction ? (Object) values.get(row).doubleValue() : values.get(row);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void endsWithTheSameTypesAndValues(int seed) throws InterruptedException {
        Random random = new Random(seed);
        Numbers[] fields = IntStream.range(0, 5)
                .mapToObj(field -> new Numbers(random, field == 0 ? 0 : random.nextInt(4)))
                .toArray(Numbers[]::new);
        List<String> rows = new ArrayList<>();
        List<Object> expected = new ArrayList<>();
        for (int i = 0; i < ROWS; i++) {
            rows.add("{'id':%d,'whole':%s,'top':%s,'in':{'struct':%s,'list':[%s,7],'rows':[{'v':%s}]}}"
                    .formatted(
                            i,
                            fields[0].sent(i),
                            fields[1].sent(i),
                            fields[2].sent(i),
                            fields[3].sent(i),
                            fields[4].sent(i)));
            Map<String, Object> inner = Map.of(
                    "struct", fields[2].stored(i),
                    "list", List.of(fields[3].stored(i), fields[3].hasFraction ? (Object) 7.0 : (Object) 7L),
                    "rows", List.of(Map.of("v", fields[4].stored(i))));
            expected.add(Map.of("id", (long) i, "whole", fields[0].stored(i), "top", fields[1].stored(i), "in", inner));
        }

        for (int mode = 0; mode < MODES.size(); mode++) {
            String table = "ns.t" + mode;
            Collections.shuffle(rows, random);
            sendInPieces(EVOLVE.replace("ns.t", table) + MODES.get(mode), rows, random);

            // A Long never equals a Double, so this compares the types too.
            assertThat(stored(table)).as(MODES.get(mode)).containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    private void sendInPieces(String uri, List<String> rows, Random random) throws InterruptedException {
        List<CompletableFuture<Exchange>> sent = new ArrayList<>();
        for (int from = 0, to; from < rows.size(); from = to) {
            to = Math.min(rows.size(), from + 1 + random.nextInt(3));
            sent.add(lake.start(uri, json(String.join("\n", rows.subList(from, to)))));
            if (random.nextInt(3) == 0) {
                lake.component.flush();
            }
        }
        lake.component.flush();
        sent.forEach(each -> succeeded(each.join()));
    }

    /** Made up, in the shape of two public data sets: GeoJSON features of earthquakes, and a flat list of cars. */
    @Test
    void landsRowsOneByOneWhoseFirstNumbersAreWhole() {
        Stream.of(
                        "{'properties':{'mag':2,'felt':null,'gap':50},'geometry':{'coordinates':[-118,34,26]}}",
                        "{'properties':{'mag':1.6,'felt':3,'gap':null},'geometry':{'coordinates':[-118.5,34.25,0]}}",
                        "{'properties':{'mag':3,'felt':null,'gap':71.5},'geometry':{'coordinates':[1,2,3]}}")
                .forEach(row -> lake.write(EVOLVE, json(row)));
        Stream.of(
                        "{'Name':'a','Mpg':18,'Acceleration':12}",
                        "{'Name':'b','Mpg':null,'Acceleration':11.5}",
                        "{'Mpg':17.5}")
                .forEach(row -> lake.write(EVOLVE.replace("ns.t", "ns.cars"), json(row)));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{properties={mag=2.0, gap=50.0}, geometry={coordinates=[-118.0, 34.0, 26.0]}}",
                        "{properties={mag=1.6, felt=3}, geometry={coordinates=[-118.5, 34.25, 0.0]}}",
                        "{properties={mag=3.0, gap=71.5}, geometry={coordinates=[1.0, 2.0, 3.0]}}");
        assertThat(lake.rows("ns.cars"))
                .containsExactlyInAnyOrder(
                        "{Name=a, Mpg=18.0, Acceleration=12.0}", "{Name=b, Acceleration=11.5}", "{Mpg=17.5}");
    }

    private List<Object> stored(String table) {
        return Tables.records(lake.table(table)).stream()
                .map(DriftPropertyTest::plain)
                .toList();
    }

    private static Object plain(Object value) {
        if (value instanceof Record record) {
            Map<String, Object> fields = new TreeMap<>();
            record.struct().fields().forEach(field -> fields.put(field.name(), plain(record.getField(field.name()))));
            return fields;
        }
        return value instanceof List<?> list
                ? list.stream().map(DriftPropertyTest::plain).toList()
                : value;
    }
}
