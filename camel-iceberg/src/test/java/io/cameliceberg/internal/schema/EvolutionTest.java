package io.cameliceberg.internal.schema;

import static io.cameliceberg.testing.Lake.LETTERS;
import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** Tables that change: through our rows, and under our feet. */
class EvolutionTest extends LakeTest {
    @Test
    void addsFieldsAtAnyDepthOnceTheyHaveAValue() {
        lake.write(EVOLVE, json("{'id':1,'n':null,'items':[{'a':1}]}"));
        lake.write(
                EVOLVE + "&columns=since date not null",
                json("{'id':2,'n':5,'items':[{'A':2,'b':{'c':['x']}}],'since':'2026-01-02'}"));

        assertThat(lake.schema("ns.t"))
                .isEqualTo("id long, items list<struct<a long, b struct<c list<string>>>>, n long, since date");
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1, items=[{a=1}]}", "{id=2, items=[{a=2, b={c=[x]}}], n=5, since=2026-01-02}");
    }

    @Test
    void widensOnlyForAValueThatWouldNotBeKept() {
        String uri = EVOLVE + "&columns=i int, f float, d decimal(4,2), l list<int>, m map<int,int>";
        lake.write(uri, json("{'i':2147483647,'f':0.1,'d':99.99,'l':[1]}"));
        assertThat(lake.schema("ns.t")).startsWith("i int, f float, d decimal(4,2), l list<int>");

        lake.write(uri, json("{'i':2147483648,'f':0.123456789,'d':12345.6,'l':[3000000000],'m':{'1':3000000000}}"));
        lake.refuse(uri, json("{'d':1.005}"), ErrorCode.TYPE_MISMATCH);
        lake.refuse(uri, json("{'i':1.5}"), ErrorCode.TYPE_MISMATCH);
        lake.refuse(uri, json("{'m':{'3000000000':1}}"), ErrorCode.TYPE_MISMATCH);

        assertThat(lake.schema("ns.t")).isEqualTo("i long, f double, d decimal(7,2), l list<long>, m map<int,long>");
        assertThat(lake.rows("ns.t"))
                .contains("{i=2147483648, f=0.123456789, d=12345.60, l=[3000000000], m={1=3000000000}}");
    }

    @Test
    void changesNothingForARejectedRow() {
        String uri = EVOLVE + "&columns=id long, n int&partitionSpec=bucket(2, id)&maxColumns=3&unknownFields=reject&"
                + LETTERS;
        lake.write(uri, json("{'id':1}"));

        lake.write(uri, json("{'n':3000000000,'x':1,'id':'?'} {'a':1,'b':1} {'id_bucket':1} {'id':2,'c':1}"));

        assertThat(lake.schema("ns.t")).isEqualTo("id long, n int, c long");
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE))
                .containsExactly("TYPE_MISMATCH", "LIMIT_EXCEEDED", "UNKNOWN_FIELD");
    }

    @Test
    void landsABodyThatEvolvesHalfwayInOneSnapshot() {
        lake.write(
                EVOLVE,
                json("{'id':1,'pad':'" + "x".repeat(200) + "'}\n"
                        + "{'id':1,'pad':'0123456789012345678901234567890123456789012345678901234567890123456789'}\n"
                                .repeat(40_000)
                        + "{'id':2,'late':true}"));

        assertThat(lake.table("ns.t").snapshots()).hasSize(1);
        assertThat(lake.rows("ns.t")).hasSize(40_002).contains("{id=2, late=true}");
    }

    @Test
    void refusesIgnoresOrRescuesAnUnknownField() {
        lake.write(CREATE, json("{'id':1,'who':{'a':1}}"));

        lake.write(CREATE, json("{'id':2,'x':null,'y':{'z':[]}}"));
        assertThat(lake.refuse(CREATE, json("{'id':3,'who':{'b':1}}"), ErrorCode.UNKNOWN_FIELD))
                .contains("who.b has no column");
        lake.write(CREATE + "&unknownFields=ignore", json("{'id':4,'x':1}"));
        assertThat(lake.schema("ns.t")).doesNotContain("_rescued");
        lake.write(CREATE + "&unknownFields=rescue", json("{'id':5,'x':{'k': 1.50},'who':{'b':[1]}} {'id':6}"));
        lake.write(CREATE + "&unknownFields=rescue", json("{'id':7,'who.b':1,'who':{'b':2},'_rescued':'old'}"));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1, who={a=1}}",
                        "{id=2}",
                        "{id=4}",
                        "{id=5, who={}, _rescued={\"x\":{\"k\":1.50},\"who.b\":[1]}}",
                        "{id=6}",
                        "{id=7, who={}, _rescued={\"`who.b`\":1,\"who.b\":2,\"_rescued\":\"old\"}}");
    }

    @Test
    void rescuesAValueUnlessItsColumnIsRequired() {
        String uri = CREATE + "&onTypeMismatch=rescue&columns=id long not null, items list<struct<qty: long>>";

        lake.write(uri, json("{'id':1,'items':[{'qty':1},{'qty':2.5},7]}"));
        lake.refuse(uri, json("{'id':'x'}"), ErrorCode.TYPE_MISMATCH);

        assertThat(lake.rows("ns.t"))
                .containsExactly("{id=1, items=[{qty=1}, {}, null], _rescued={\"items[1].qty\":2.5,\"items[2]\":7}}");
    }

    @Test
    void followsAnotherEnginesChangesToSchemaAndSpec() {
        lake.write(CREATE, json("{'id':1}"));
        lake.table("ns.t")
                .updateSchema()
                .addColumn("k", Types.StringType.get())
                .renameColumn("id", "key")
                .commit();
        lake.table("ns.t").updateSpec().addField("k").commit();

        lake.write(CREATE, json("{'key':2,'k':'a'}"));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{key=1}", "{key=2, k=a}");
        assertThat(Tables.files(lake.table("ns.t"))).map(DataFile::specId).containsExactlyInAnyOrder(0, 1);
    }

    @Test
    void startsAfreshOnATableThatWasDroppedAndCreatedAgain() {
        lake.write(CREATE, json("{'id':1}"));
        lake.catalog().dropTable(TableIdentifier.parse("ns.t"));

        lake.write(CREATE, json("{'name':'a'}"));

        assertThat(lake.rows("ns.t")).containsExactly("{name=a}");
    }

    @Test
    void letsWritersThatCreateAndEvolveAtOnceAllSucceed() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(4);
        CyclicBarrier together = new CyclicBarrier(4);
        try (Lake other = Lake.embedded(folder)) {
            List<Future<?>> writers = IntStream.range(0, 4)
                    .<Future<?>>mapToObj(writer -> threads.submit(() -> {
                        for (int round = 0; round < 3; round++) {
                            together.await();
                            String row = "{'id':" + writer + ",'c" + writer + "_" + round + "':" + writer + "}";
                            (writer % 2 == 0 ? lake : other).write(EVOLVE, json(row));
                        }
                        return null;
                    }))
                    .toList();
            for (Future<?> writer : writers) {
                writer.get();
            }
        } finally {
            threads.shutdownNow();
        }

        assertThat(lake.rows("ns.t")).hasSize(12).allMatch(row -> row.matches("\\{id=(\\d), c\\1_\\d=\\1}"));
        assertThat(lake.table("ns.t").schema().columns()).hasSize(13);
    }
}
