package io.cameliceberg.internal.schema;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.RandomTable;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.TypeUtil;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows that are read from a table carry its schema to the table that is made from them. */
class CopyTest extends LakeTest {
    private static final String COLUMNS = "id int not null, total decimal(12,2), attrs map<string,string>, ratio float,"
            + " later date, ref uuid, ts timestamptz, raw binary, who struct<name string not null, age int>,"
            + " parts list<struct<n int, at time>>";
    private static final String READ = "iceberg:ns.t?operation=read&outputType=";
    private static final String COPY = "iceberg:ns.copy?autoCreate=true";

    @BeforeEach
    void writeSource() {
        lake.write(CREATE + "&partitionSpec=day(ts), bucket(4, id)&sortOrder=total desc&columns=" + COLUMNS, json("""
                {'id':1,'total':9.5,'attrs':{'a':'x'},'ratio':0.1,'ts':'2026-03-01T09:00:00Z','raw':'AQI=',
                 'ref':'0b0c6f0e-5d0a-4c56-9d4e-0d8f7a1b2c3d','who':{'name':'Ann'},'parts':[{'n':1,'at':'10:00:00'}]}
                {'id':2,'attrs':{'b':'y'},'ts':'2026-03-02T09:00:00Z'}"""));
        lake.table("ns.t")
                .updateSchema()
                .updateColumnDoc("total", "With tax")
                .updateColumnDoc("who.age", "In years")
                .setIdentifierFields("id")
                .commit();
    }

    private void run(String outputType, Consumer<ProcessorDefinition<?>> steps) {
        lake.routes(routes -> steps.accept(routes.from("direct:copy").to(READ + outputType)));
        lake.write("direct:copy", null);
    }

    @SuppressWarnings("unchecked")
    private void copyChanged(String to, Consumer<Map<String, Object>> change) {
        run(
                "list",
                route -> route.process(exchange ->
                                ((List<Map<String, Object>>) exchange.getIn().getBody()).forEach(change))
                        .to(to));
    }

    private void assertSame(String source, String copy) {
        Table expected = lake.table(source);
        assertThat(TypeUtil.assignIncreasingFreshIds(lake.table(copy).schema()).asStruct())
                .isEqualTo(TypeUtil.assignIncreasingFreshIds(expected.schema()).asStruct());
        assertThat(lake.rows(copy)).containsExactlyInAnyOrderElementsOf(lake.rows(source));
    }

    @ParameterizedTest
    @ValueSource(strings = {"list", "iterator", "jsonLines"})
    void keepsTypesRequiredColumnsAndDocs(String outputType) {
        run(outputType, route -> route.to(COPY));

        assertSame("ns.t", "ns.copy");
        assertThat(lake.table("ns.copy").spec().isUnpartitioned()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"list", "iterator", "jsonLines"})
    void keepsThemFromATail(String outputType) {
        lake.routes(routes -> routes.from("iceberg:ns.t?initialDelay=0&outputType=" + outputType)
                .to(COPY + "&batchPeriod=50ms"));

        await().ignoreExceptions().until(() -> lake.rows("ns.copy").size() == 2);
        assertSame("ns.t", "ns.copy");
    }

    @Test
    void keepsThemThroughASplitAndAFilter() {
        run(
                "iterator",
                route -> route.split()
                        .body()
                        .streaming()
                        .filter()
                        .simple("${body[id]} > 0")
                        .to(COPY));

        assertSame("ns.t", "ns.copy");
    }

    @Test
    void keepsThemThroughASplitIntoLines() {
        run("jsonLines", route -> route.split().tokenize("\n").streaming().to(COPY));

        assertSame("ns.t", "ns.copy");
    }

    @ParameterizedTest
    @ValueSource(strings = {"list", "jsonLines"})
    void keepsThemInAnotherExchange(String outputType) {
        lake.write(COPY, lake.write(READ + outputType, null).getMessage().getBody());

        assertSame("ns.t", "ns.copy");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void copiesARandomTable(long seed) {
        RandomTable random = new RandomTable(new Random(seed * 7919));
        lake.create("ns.random", random.schema, 3);
        lake.write(
                "iceberg:ns.random",
                Stream.generate(random::row).limit(50).map(random::asMaps).toList());
        lake.routes(routes -> routes.from("direct:copy")
                .to("iceberg:ns.random?operation=read&outputType=" + (seed % 2 == 0 ? "list" : "jsonLines"))
                .process(exchange -> exchange.getIn()
                        .setBody(
                                seed % 2 == 0
                                        ? exchange.getIn().getBody()
                                        : exchange.getIn().getBody(byte[].class)))
                .to(COPY));

        lake.write("direct:copy", null);

        assertSame("ns.random", "ns.copy");
    }

    @Test
    void takesTheFormatVersionThatItsTypesNeed() {
        lake.write(
                "iceberg:ns.v3?autoCreate=true&formatVersion=3&columns=v variant, at timestamp_ns",
                json("{'v':{'a':[1,'x']},'at':'2026-03-01T09:00:00.123456789'}"));

        lake.write(
                COPY,
                lake.write("iceberg:ns.v3?operation=read", null).getMessage().getBody());

        assertSame("ns.v3", "ns.copy");
        assertThat(((BaseTable) lake.table("ns.copy")).operations().current().formatVersion())
                .isEqualTo(3);
    }

    @Test
    void infersOnlyWhatAStepHasChanged() {
        copyChanged(COPY + "&column.via=copy", row -> {
            row.put("ts", "soon");
            row.keySet().removeAll(List.of("ref", "raw", "who", "parts"));
            row.put("ratio", 0.1);
            row.put("note", "new");
            if (row.get("id").equals(1)) {
                row.put("total", new BigDecimal("9.555"));
            } else {
                row.put("id", null);
            }
        });

        assertThat(lake.schema("ns.copy"))
                .isEqualTo("id int, total decimal(38,9), attrs map<string,string>, ratio double, later date, ts string,"
                        + " note string, via string");
        assertThat(lake.rows("ns.copy"))
                .contains("{id=1, total=9.555000000, attrs={a=x}, ratio=0.1, ts=soon, note=new, via=copy}");
    }

    @Test
    void keepsTheTypesOfARowThatAStepHasCopiedAndExtended() {
        run(
                "list",
                route -> route.split()
                        .body()
                        .process(exchange -> {
                            Map<Object, Object> row = new LinkedHashMap<>(
                                    (Map<?, ?>) exchange.getIn().getBody());
                            row.put("note", "new");
                            exchange.getIn().setBody(row);
                        })
                        .to(COPY));

        assertThat(lake.schema("ns.copy")).isEqualTo(lake.schema("ns.t") + ", note string");
    }

    @ParameterizedTest
    @ValueSource(strings = {"list", "jsonLines"})
    void forcesNoSchemaOnAnotherBody(String outputType) {
        run(
                outputType,
                route -> route.setBody().constant("{\"id\":7,\"total\":1.234}").to(COPY));

        assertThat(lake.schema("ns.copy")).isEqualTo("id long, total double");
    }

    @Test
    void letsDeclaredColumnsWin() {
        run("list&select=id, total", route -> route.to(COPY + "&columns=id long"));

        assertThat(lake.schema("ns.copy")).isEqualTo("id long, total decimal(12,2)");
    }

    @Test
    void addsAColumnOfTheSourceWithItsTypeAndDoc() {
        lake.write(COPY, json("{'id':0}"));

        run("list&select=id, total, later", route -> route.to("iceberg:ns.copy?schemaEvolution=true"));

        assertThat(lake.schema("ns.copy")).isEqualTo("id long, total decimal(12,2), later date");
        assertThat(lake.table("ns.copy").schema().findField("total").doc()).isEqualTo("With tax");
    }

    @Test
    void followsItsSourceWhenARequiredColumnBecomesOptionalOrGoes() {
        lake.write(
                "iceberg:ns.strict?autoCreate=true&columns=id long not null, a int not null, b int not null",
                json("{'id':1,'a':1,'b':1}"));
        lake.write("iceberg:ns.own?autoCreate=true&columns=id long, a int not null", json("{'id':0,'a':0}"));
        lake.routes(routes -> routes.from("direct:copy")
                .to("iceberg:ns.strict?operation=read")
                .to("iceberg:ns.${header.to}?schemaEvolution=true"));
        Lake.succeeded(lake.send("direct:copy", null, Map.of("to", "copy")));
        lake.table("ns.strict")
                .updateSchema()
                .makeColumnOptional("a")
                .deleteColumn("b")
                .commit();
        lake.write("iceberg:ns.strict?operation=overwrite", json("{'id':2}"));

        Lake.succeeded(lake.send("direct:copy", null, Map.of("to", "copy")));
        Lake.failed(lake.send("direct:copy", null, Map.of("to", "own")), ErrorCode.MISSING_VALUE);

        assertThat(lake.schema("ns.copy")).isEqualTo("id long not null, a int, b int");
        assertThat(lake.rows("ns.copy")).containsExactlyInAnyOrder("{id=1, a=1, b=1}", "{id=2}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"iterator", "jsonLines", "list&filter=id > 9"})
    void replacesATableFromItselfWithItsKeysPartitioningAndOrder(String outputType) {
        Table before = lake.table("ns.t");
        List<String> rows = outputType.contains("filter") ? List.of() : lake.rows("ns.t");

        run(outputType, route -> route.to("iceberg:ns.t?operation=replace&allowEmpty=true"));

        Table after = lake.table("ns.t");
        assertThat(after.currentSnapshot()).isNotEqualTo(before.currentSnapshot());
        assertThat(after.schema().sameSchema(before.schema())).isTrue();
        assertThat(after.spec()).isEqualTo(before.spec());
        assertThat(after.sortOrder()).isEqualTo(before.sortOrder());
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrderElementsOf(rows);
    }

    @Test
    void replacesWithWhatOptionsAndStepsLeave() {
        copyChanged("iceberg:ns.t?operation=replace&sortOrder=()", row -> row.remove("ts"));

        Table after = lake.table("ns.t");
        assertThat(after.spec().fields()).singleElement().returns("id_bucket", field -> field.name());
        assertThat(after.sortOrder().isUnsorted()).isTrue();
        assertThat(after.schema().identifierFieldNames()).containsExactly("id");
    }
}
