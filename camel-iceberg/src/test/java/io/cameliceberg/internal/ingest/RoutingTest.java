package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.LETTERS;
import static io.cameliceberg.testing.Lake.failed;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.LakeTest;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;

/** Messages and rows pick tables, and nothing else. */
class RoutingTest extends LakeTest {
    private static final String BY_HEADER = "iceberg:ns.e_${header.kind}?autoCreate=true";
    private static final String BY_FIELD = "iceberg:ns.e_*?autoCreate=true&tableField=kind";
    private static final byte[] ROW = json("{'id':1}");

    @Test
    void takesOnlyAPlainNameFromAHeader() {
        succeeded(lake.send(BY_HEADER, ROW, Map.of("kind", "click")));
        succeeded(lake.send(BY_HEADER, ROW, Map.of("kind", "${body}")));

        for (String kind : List.of("", "../x", "a.b", "a\\b", "a\nb", "x".repeat(300))) {
            failed(lake.send(BY_HEADER, ROW, Map.of("kind", kind)), ErrorCode.INVALID_TABLE_NAME);
        }
        lake.refuse(BY_HEADER, ROW, ErrorCode.INVALID_TABLE_NAME);
        assertThat(lake.tablesOf("ns")).containsExactly("e_${body}", "e_click");
    }

    @Test
    void nestsNamespacesAtTheDotsOfAValue() {
        String uri = "iceberg:$simple{header.ns}.t?autoCreate=true";

        assertThat(succeeded(lake.send(uri, ROW, Map.of("ns", "a.b")))
                        .getMessage()
                        .getHeader(IcebergConstants.TABLE))
                .isEqualTo("a.b.t");

        failed(lake.send(uri, ROW, Map.of("ns", "a..b")), ErrorCode.INVALID_TABLE_NAME);
        assertThat(lake.ids("a.b.t")).containsExactly(1L);
    }

    @Test
    void splicesNoHeaderIntoTheOptionsOfToD() {
        Properties properties = new Properties();
        properties.put("create", "true");
        lake.camel.getPropertiesComponent().setOverrideProperties(properties);
        lake.routes(
                routes -> routes.from("direct:in")
                        .toD(
                                "iceberg:ns.e_${header.kind}?autoCreate={{create}}&tableNames=normalize&column.note=${header.note}"));

        succeeded(lake.send("direct:in", ROW, Map.of("kind", "I?branch=b", "note", "x&branch=b")));
        succeeded(lake.send("direct:in", ROW, Map.of("kind", "other", "note", "{{create}} ${body}")));

        assertThat(lake.rows("ns.e_i_branch_b")).containsExactly("{id=1, note=x&branch=b}");
        assertThat(lake.rows("ns.e_other")).containsExactly("{id=1, note={{create}} ${body}}");
        assertThat(lake.camel.getEndpoints())
                .filteredOn(IcebergEndpoint.class::isInstance)
                .hasSize(1);
    }

    @Test
    void routesEachRowByItsFieldAndReportsEachSnapshot() {
        Exchange written = lake.write(
                BY_FIELD + "&tableNames=normalize&" + LETTERS,
                json(
                        "{'kind':'Add-To.Cart','a':1} {'KIND':7,'b':'x'} {'a':2} {'kind':[]} {'kind':'add_to_cart','a':2.5}"));

        assertThat(lake.schema("ns.e_add_to_cart")).isEqualTo("kind string, a double");
        assertThat(lake.rows("ns.e_7")).containsExactly("{KIND=7, b=x}");
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE))
                .containsExactly("INVALID_TABLE_NAME", "INVALID_TABLE_NAME");
        assertThat(written.getMessage().getHeaders())
                .containsEntry(IcebergConstants.ROW_COUNT, 3L)
                .containsEntry(
                        IcebergConstants.SNAPSHOT_IDS,
                        Map.of(
                                "ns.e_add_to_cart",
                                        lake.table("ns.e_add_to_cart")
                                                .currentSnapshot()
                                                .snapshotId(),
                                "ns.e_7", lake.table("ns.e_7").currentSnapshot().snapshotId()))
                .doesNotContainKeys(IcebergConstants.TABLE, IcebergConstants.SNAPSHOT_ID);
    }

    @Test
    void writesNoTableWhenARowForAnotherIsBad() {
        String uri = BY_FIELD + "&columns=id long";
        lake.write(uri, json("{'kind':'a','id':1} {'kind':'b','id':1}"));

        lake.refuse(uri, json("{'kind':'a','id':2} {'kind':'b','id':'x'}"), ErrorCode.TYPE_MISMATCH);

        assertThat(lake.ids("ns.e_a")).containsExactly(1L);
    }

    @Test
    void refusesTablesThatAreNotAllowedTooManyOrMissing() {
        lake.write(
                BY_FIELD + "&maxTables=2&allowedTables=RAW(ns\\.e_[a-c]+)&" + LETTERS,
                json("{'kind':'x'} {'kind':'" + "a".repeat(300)
                        + "'} {'kind':'a'} {'kind':'b'} {'kind':'c'} {'kind':'a'}"));
        lake.write("iceberg:ns.e_*?tableField=kind&" + LETTERS, json("{'kind':'c'} {'kind':'b'}"));

        assertThat(lake.tablesOf("ns")).containsExactly("e_a", "e_b");
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE))
                .allMatch(message -> message.startsWith("INVALID_TABLE_NAME"))
                .satisfiesExactly(
                        message -> assertThat(message).contains("allowedTables"),
                        message -> assertThat(message).contains("row 2"),
                        message -> assertThat(message).contains("maxTables"),
                        message -> assertThat(message).contains("autoCreate"));
    }

    @Test
    void evaluatesEachMemberOfAListOfExchangesWithItsOwnHeaders() {
        List<Exchange> members = List.of(
                lake.exchange(ROW, Map.of("kind", "a", "n", 1)),
                lake.exchange(ROW, Map.of("kind", "b")),
                lake.exchange(ROW, Map.of()));

        succeeded(lake.send(
                BY_HEADER + "&column.n=${header.n}&column.`run.id`=${header.run}&" + LETTERS,
                members,
                Map.of("kind", "a", "run", "r")));

        assertThat(lake.rows("ns.e_a")).singleElement().asString().contains("id=1", "n=1", "run.id=r");
        assertThat(lake.rows("ns.e_b")).containsExactly("{id=1, run.id=r}");
        assertThat(lake.letters).hasSize(1);
    }

    @Test
    void feedsManyTablesFromOneBodyWithinASmallBuffer() {
        lake.component.setMaxBufferBytes("1MiB");
        String pad = "x".repeat(200);

        lake.write(
                BY_FIELD,
                json(IntStream.range(0, 20_000)
                        .mapToObj(id -> "{'kind':" + id % 20 + ",'id':" + id + ",'pad':'" + pad + "'}")
                        .collect(Collectors.joining("\n"))));

        for (long kind = 0; kind < 20; kind++) {
            long remainder = kind;
            assertThat(lake.ids("ns.e_" + kind))
                    .hasSize(1000)
                    .doesNotHaveDuplicates()
                    .allMatch(id -> id % 20 == remainder);
        }
        assertThat(lake.parquetFiles()).hasSize(20);
        assertThat(lake.spillFiles()).isEmpty();
        assertThat(lake.component.getBufferedBytes()).isZero();
    }
}
