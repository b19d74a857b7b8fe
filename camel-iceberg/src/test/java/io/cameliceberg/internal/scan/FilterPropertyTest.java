package io.cameliceberg.internal.scan;

import static io.cameliceberg.testing.Replies.ids;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.read.ServerPlanningTest;
import io.cameliceberg.internal.scan.RandomFilters.Filter;
import io.cameliceberg.internal.scan.RandomFilters.Row;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.NamedReference;
import org.apache.iceberg.expressions.Term;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A filter that skips partitions, files and row groups finds what a plain look at every row does. */
class FilterPropertyTest extends LakeTest {
    private static final long SEED = Long.getLong("filters.seed", 1);
    private static final int FILTERS = Integer.getInteger("filters.count", 120);

    /** The partition fields of each commit. */
    private static final List<List<Term>> SPECS = List.of(
            List.of(),
            List.of(Expressions.day("ts"), Expressions.truncate("i", 10), Expressions.bucket("u", 2)),
            List.of(Expressions.ref("d"), Expressions.ref("st.n"), Expressions.truncate("s", 1)),
            List.of(Expressions.ref("s"), Expressions.month("day"), Expressions.bucket("m", 3), Expressions.ref("b")),
            List.of(Expressions.hour("local"), Expressions.day("nano"), Expressions.ref("t"), Expressions.ref("u")),
            List.of(Expressions.ref("bin"), Expressions.ref("ts"), Expressions.ref("m"), Expressions.ref("f")),
            List.of());

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    @ParameterizedTest
    @ValueSource(strings = {"client", "server"})
    void returnsExactlyTheRowsThatSqlWould(String planning) {
        RandomFilters random = new RandomFilters(SEED);
        List<Row> rows = fill(random, planning.equals("client"));

        SoftAssertions softly = new SoftAssertions();
        int selective = 0;
        for (int i = 0; i < FILTERS; i++) {
            Filter filter = random.filter(i % 4);
            List<Long> expected =
                    rows.stream().filter(filter::matches).map(Row::id).toList();
            selective += expected.isEmpty() || expected.size() == rows.size() ? 0 : 1;
            // Past the URI, so that no character needs an escape.
            lake.component.getConfiguration().setFilter(filter.text());
            Exchange read = lake.send(
                    "iceberg:ns.t?operation=read&select=id&limit=" + (1000 + i) + "&catalogProperty.scan-planning-mode="
                            + planning,
                    null);

            softly.assertThat(
                            read.getException() == null
                                    ? ids(read).stream().sorted().toList()
                                    : read.getException())
                    .as("seed %d, planned by the %s: %s", SEED, planning, filter.text())
                    .isEqualTo(expected);
        }
        softly.assertAll();
        assertThat(selective).isGreaterThan(FILTERS / 2);
    }

    @Test
    void overwritesExactlyTheRowsThatSqlWould() {
        RandomFilters random = new RandomFilters(SEED);
        List<Row> rows = fill(random, true);
        long whole = lake.table("ns.t").currentSnapshot().snapshotId();
        List<Filter> filters = new ArrayList<>();
        filters.add(new Filter(
                "s like 'a%' or id = 0 or s is null",
                row -> row.id() == 0 || row.values().getOrDefault("s", "\"a").startsWith("\"a")
                        ? RandomFilters.TRUE
                        : 0));
        IntStream.range(0, FILTERS / 6).forEach(i -> filters.add(random.filter(i % 4)));

        for (int i = 0; i < filters.size(); i++) {
            Filter filter = filters.get(i);
            String branch = "b" + i;
            lake.table("ns.t").manageSnapshots().createBranch(branch, whole).commit();
            lake.component.getConfiguration().setFilter(filter.text());
            lake.write("iceberg:ns.t?operation=overwrite&allowEmpty=true&autoCompact=false&branch=" + branch, null);

            assertThat(ids(lake.send("iceberg:ns.t?operation=read&select=id&filter=true&branch=" + branch, null)))
                    .as("seed %d: %s", SEED, filter.text())
                    .containsExactlyInAnyOrderElementsOf(rows.stream()
                            .filter(row -> !filter.matches(row))
                            .map(Row::id)
                            .toList());
        }
    }

    private List<Row> fill(RandomFilters random, boolean withFloatingPartitions) {
        List<Row> rows = new ArrayList<>();
        for (List<Term> spec : SPECS) {
            if (!rows.isEmpty()) {
                repartition(spec.stream()
                        .filter(field -> withFloatingPartitions || !isFloating(field))
                        .toList());
            }
            int start = rows.size();
            while (rows.size() < start + (start == 0 ? 60 : 3)) {
                rows.add(random.row(rows.size()));
            }
            // A catalog client of its own, which has not cached the old spec.
            lake.write(
                    CREATE + "&requestTimeout=" + (60 + start)
                            + "s&formatVersion=3&tableProperty.write.parquet.bloom-filter-enabled.column.l=true"
                            + "&tableProperty.write.parquet.bloom-filter-max-bytes=64&columns=" + RandomFilters.COLUMNS,
                    rows.stream().skip(start).map(Row::json).collect(joining()));
        }
        return rows;
    }

    /** A server's plan cannot carry a partition that is NaN or infinite, as {@link ServerPlanningTest} shows. */
    private static boolean isFloating(Term field) {
        return field instanceof NamedReference<?> column && column.name().matches("[fd]");
    }

    private void repartition(List<Term> fields) {
        UpdatePartitionSpec update = lake.table("ns.t").updateSpec();
        lake.table("ns.t").spec().fields().forEach(field -> update.removeField(field.name()));
        fields.forEach(update::addField);
        update.commit();
    }
}
