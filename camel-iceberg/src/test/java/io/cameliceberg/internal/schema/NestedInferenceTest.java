package io.cameliceberg.internal.schema;

import static io.cameliceberg.testing.Lake.json;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.LakeTest;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The nested objects that do not become structs: those below {@code inferDepth}, and those whose keys are data. */
class NestedInferenceTest extends LakeTest {
    private static byte[] rows(int count, IntFunction<String> row) {
        return json(IntStream.range(0, count).mapToObj(row).collect(joining("\n")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1                          | o string, l list<string>
            2                          | o struct<a long, deep string>, l list<struct<p string>>
            3                          | o struct<a long, deep struct<x list<long>>>, l list<struct<p struct<q long>>>
            1&formatVersion=3          | o variant, l list<variant>
            1&columns=o.a int          | o struct<a int, deep string>, l list<string>
            """)
    void keepsObjectsBelowTheDepthWhole(String options, String schema) {
        lake.write(CREATE + "&inferDepth=" + options, json("{'o':{'a':1,'deep':{'x':[1]}},'l':[{'p':{'q':1}}]}"));

        assertThat(lake.schema("ns.t")).isEqualTo(schema);
    }

    @Test
    void holdsTheDepthUnderEvolution() {
        lake.write(EVOLVE + "&inferDepth=2", json("{'o':{'a':1,'deep':{'x':1}}}"));
        lake.write(EVOLVE + "&inferDepth=2", json("{'o':{'deep':{'y':[]},'more':{'z':{}, 'n':1}},'p':{'q':{'r':1}}}"));

        assertThat(lake.schema("ns.t")).isEqualTo("o struct<a long, deep string, more string>, p struct<q string>");
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{o={a=1, deep={\"x\":1}}}", "{o={deep={\"y\":[]}, more={\"z\":{},\"n\":1}}, p={q={\"r\":1}}}");
    }

    @Test
    void takesTheDepthsColumnTypeFromAnExistingTablesVersionAndCutsASourcesSchema() {
        lake.write(CREATE + "&columns=o struct<a: int, m: map<string,int>>", json("{'o':{'a':1,'m':{'k':2}}}"));
        lake.write("iceberg:ns.u?autoCreate=true&formatVersion=3", json("{'id':1}"));
        lake.routes(routes -> routes.from("direct:copy")
                .to("iceberg:ns.t?operation=read")
                .to("iceberg:ns.u?schemaEvolution=true&inferDepth=2"));

        lake.write("direct:copy", null);

        assertThat(lake.schema("ns.u")).isEqualTo("id long, o struct<a int, m variant>");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            | {'k#':#,'none':null} | m map<string,long>
            | {'k#':1,'j#':0.5} | m map<string,double>
            | {'k#':{'a':1},'j#':{'b':[true]}} | m map<string,struct<a long, b list<boolean>>>
            | {'k#':{'j#':'x'}} | m map<string,map<string,string>>
            | [{'n':1,'by':{'k#':[#]}}] | m list<struct<n long, by map<string,list<long>>>>
            &inferDepth=2 | {'k#':{'a':1},'j#':{'a':'x'}} | m map<string,string>
            &inferDepth=1 | {'k#':1} | m string
            &inferTimestamps=true | {'k#':'2026-03-01'} | m map<string,date>
            &inferTimestamps=true | {'k#':'2026-03-01','j#':'soon'} | m map<string,string>
            &columns=m map<string,struct<n: int>> | {'k#':{'by':{'j#':1}}} | m map<string,struct<n int, by map<string,long>>>
            """)
    void infersAMapWhereKeysAreData(String options, String value, String schema) {
        lake.write(
                CREATE + "&maxColumns=5" + (options == null ? "" : options),
                rows(300, i -> "{'m':" + value.replace("#", "" + i) + "}"));

        assertThat(lake.schema("ns.t")).isEqualTo(schema);
        assertThat(lake.rows("ns.t")).hasSize(300);
    }

    @Test
    void keepsAStructWithFewKeysOrCommonOnesOrValuesOfSeveralTypes() {
        lake.write(CREATE, rows(210, i -> {
            String common = IntStream.range(0, 21)
                    .mapToObj(key -> "'k" + (i + key) % 210 + "':1")
                    .collect(joining(","));
            return "{'few':{'k" + i % 200 + "':1},'enough':{'k" + i % 201 + "':1},'common':{" + common + "},'mixed':{'k"
                    + i + "':" + (i == 7 ? "'x'" : "1") + "}}";
        }));

        assertThat(lake.schema("ns.t"))
                .contains("few struct<", "enough map<string,long>", "common struct<", "mixed struct<");
    }

    @Test
    void keepsAStructWhereOneNumberTypeWouldNotHoldAllValues() {
        lake.write(CREATE, rows(210, i -> "{'m':{'k" + i + "':" + (i == 7 ? "9007199254740993" : "0.5") + "}}"));

        assertThat(lake.rows("ns.t")).hasSize(210).contains("{m={k7=9007199254740993}}");
    }

    @Test
    void findsAMapInABatchOfExchangesThatDoNotWait() {
        String uri = EVOLVE + "&waitForCommit=false&batchCount=250&batchPeriod=1h";

        for (int i = 0; i < 250; i++) {
            lake.write(uri, json("{'m':{'k" + i + "':" + i + "}}"));
        }

        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(lake.rows("ns.t")).hasSize(250));
        assertThat(lake.schema("ns.t")).isEqualTo("m map<string,long>");
    }

    @Test
    void givesAnExistingTableAMapForTensOfThousandsOfKeys() {
        lake.write(EVOLVE, json("{'id':-1,'o':{'a':1}}"));

        lake.write(EVOLVE, rows(30_000, i -> "{'id':" + i + ",'o':{'stock':{'K" + i + "':1,'k" + i + "':2}}}"));

        assertThat(lake.schema("ns.t")).isEqualTo("id long, o struct<a long, stock map<string,long>>");
        assertThat(lake.rows("ns.t")).hasSize(30_001).contains("{id=29999, o={stock={K29999=1, k29999=2}}}");
    }
}
