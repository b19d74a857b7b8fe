package io.cameliceberg.internal.schema;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Copies of a table that renames its columns, has no rows, or has names that differ only in letter case. */
class CopyChangesTest extends LakeTest {
    private static final String COPY = "iceberg:ns.copy?schemaEvolution=true";

    private Object read(String options) {
        return lake.write("iceberg:ns.t?operation=read" + options, null)
                .getMessage()
                .getBody();
    }

    private void copyFirstRow() {
        lake.write(CREATE, json("{'id':1,'a':'a1','b':'b1'}"));
        lake.write(COPY, read(""));
    }

    private Object secondRow(String row) {
        lake.write("iceberg:ns.t", json(row));
        return read("&filter=id = 2");
    }

    private void swap(String name) {
        Table table = lake.table(name);
        table.updateSchema().renameColumn("a", "spare").commit();
        table.updateSchema().renameColumn("b", "a").commit();
        table.updateSchema().renameColumn("spare", "b").commit();
    }

    private void assertSame() {
        assertThat(lake.schema("ns.copy")).isEqualTo(lake.schema("ns.t"));
        assertThat(lake.rows("ns.copy")).containsExactlyInAnyOrderElementsOf(lake.rows("ns.t"));
    }

    @Test
    void followsARenameInATail() {
        lake.write(CREATE, json("{'id':1,'v':'old'}"));
        lake.routes(routes -> routes.from("iceberg:ns.t?initialDelay=0&delay=20&outputType=jsonLines")
                .to(COPY + "&batchPeriod=50ms&partitionSpec=v"));
        await().ignoreExceptions().until(() -> lake.rows("ns.copy").size() == 1);

        lake.table("ns.t").updateSchema().renameColumn("v", "w").commit();
        lake.write("iceberg:ns.t", json("{'id':2,'w':'new'}"));

        await().until(() -> lake.rows("ns.copy").size() == 2);
        assertSame();
    }

    @Test
    void followsNestedRenames() {
        lake.write(
                CREATE + "&columns=id long, s struct<x int>, l list<struct<x int>>, m map<string,struct<x int>>",
                json("{'id':1,'s':{'x':1},'l':[{'x':2}],'m':{'k':{'x':3}}}"));
        lake.write(COPY, read(""));
        lake.table("ns.t")
                .updateSchema()
                .renameColumn("s.x", "y")
                .renameColumn("s", "r")
                .renameColumn("l.x", "y")
                .renameColumn("m.x", "y")
                .commit();

        lake.write(COPY, secondRow("{'id':2,'r':{'y':4},'l':[{'y':5}],'m':{'k':{'y':6}}}"));

        assertSame();
    }

    @Test
    void followsASwapOfNames() {
        copyFirstRow();
        swap("ns.t");

        lake.write(COPY, secondRow("{'id':2,'a':'a2','b':'b2'}"));

        assertSame();
    }

    @Test
    void addsANewColumnUnderTheOldNameOfARenamedOne() {
        copyFirstRow();
        lake.table("ns.t").updateSchema().renameColumn("a", "c").commit();
        lake.table("ns.t").updateSchema().addColumn("a", Types.LongType.get()).commit();

        lake.write(COPY, secondRow("{'id':2,'a':2,'c':'c2'}"));

        assertSame();
    }

    @Test
    void followsARenameBetweenTheRowsOfOneBody() {
        lake.write(CREATE, json("{'id':1,'a':'a1','b':'b1'}"));
        Object before = read("");
        swap("ns.t");

        lake.write(COPY, List.of(before, secondRow("{'id':2,'a':'a2','b':'b2'}")));

        assertSame();
    }

    @Test
    void refusesAColumnThatWasDroppedAndAddedAgain() {
        copyFirstRow();
        lake.table("ns.t").updateSchema().deleteColumn("b").commit();
        lake.table("ns.t").updateSchema().addColumn("b", Types.StringType.get()).commit();
        Object rows = secondRow("{'id':2,'b':'b2'}");

        assertThat(lake.refuse(COPY + "&" + Lake.LETTERS, rows, ErrorCode.INVALID_OPTION))
                .contains("another column", "Rename or drop b");

        lake.table("ns.copy").updateSchema().deleteColumn("b").commit();
        lake.write(COPY, rows);
        assertSame();
    }

    @Test
    void refusesARenameOntoAColumnThatOnlyTheCopyStillHas() {
        copyFirstRow();
        lake.table("ns.t").updateSchema().deleteColumn("b").commit();
        lake.table("ns.t").updateSchema().renameColumn("a", "b").commit();
        Object rows = secondRow("{'id':2,'b':'b2'}");

        assertThat(lake.refuse(COPY, rows, ErrorCode.INVALID_OPTION)).contains("column a", "Rename or drop b");

        lake.table("ns.copy").updateSchema().deleteColumn("b").commit();
        lake.write(COPY, rows);
        assertSame();
    }

    @Test
    void leavesTheRenameToTheOwnerOfATableThatIsNoCopy() {
        lake.write(COPY + "&columns=id long, a string, b string", json("{'id':0}"));
        copyFirstRow();
        swap("ns.t");
        Object rows = secondRow("{'id':2,'a':'a2','b':'b2'}");

        assertThat(lake.refuse(COPY, rows, ErrorCode.INVALID_OPTION)).contains("Rename a to b");

        swap("ns.copy");
        lake.write(COPY, rows);
        assertThat(lake.rows("ns.copy")).containsAll(lake.rows("ns.t"));
    }

    @Test
    void refusesARenameFromBeforeAnyColumnWasRecorded() {
        lake.write(CREATE, json("{'id':1,'v':'old'}"));
        lake.write(COPY, json("{'id':1,'v':'old'}"));
        lake.table("ns.t").updateSchema().renameColumn("v", "w").commit();
        Object rows = secondRow("{'id':2,'w':'new'}");

        assertThat(lake.refuse(COPY, rows, ErrorCode.INVALID_OPTION)).contains("Rename v to w");

        lake.table("ns.copy").updateSchema().renameColumn("v", "w").commit();
        lake.write(COPY, rows);
        assertSame();
    }

    private void createEmpty() {
        lake.create(
                "ns.t",
                new Schema(
                        Types.NestedField.required(1, "id", Types.IntegerType.get()),
                        Types.NestedField.optional(2, "at", Types.TimestampNanoType.withZone(), "When")),
                3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"list", "iterator", "jsonLines"})
    void copiesAnEmptyTable(String outputType) {
        createEmpty();
        lake.routes(routes -> routes.from("direct:copy")
                .to("iceberg:ns.t?operation=read&outputType=" + outputType)
                .to("iceberg:ns.copy?autoCreate=true&partitionSpec=day(at)"));

        lake.write("direct:copy", null);

        assertThat(lake.table("ns.copy").schema().asStruct())
                .isEqualTo(lake.table("ns.t").schema().asStruct());
        assertThat(lake.table("ns.copy").spec().isPartitioned()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"overwrite&allowEmpty=true", "replace&allowEmpty=true", "upsert&keys=id"})
    void copiesAnEmptyTableWithAnotherOperation(String operation) {
        createEmpty();

        lake.write("iceberg:ns.copy?autoCreate=true&operation=" + operation, read(""));

        assertSame();
    }

    @Test
    void createsNothingFromAnotherEmptyBodyOrUnasked() {
        createEmpty();
        lake.routes(routes -> routes.from("direct:copy")
                .to("iceberg:ns.t?operation=read")
                .setBody(exchange -> List.of())
                .to(COPY));

        lake.write("direct:copy", null);
        lake.write("iceberg:ns.copy", read(""));

        assertThat(lake.exists("ns.copy")).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void refusesNamesThatDifferOnlyInCase(boolean hasRows) {
        Schema twins = new Schema(
                Types.NestedField.optional(1, "id", Types.LongType.get()),
                Types.NestedField.optional(2, "ID", Types.LongType.get()));
        lake.create("ns.t", twins, 2);
        lake.write("iceberg:ns.t", hasRows ? json("{'id':1,'ID':2}") : List.of());

        assertThat(lake.refuse(COPY, read(""), ErrorCode.INVALID_OPTION))
                .contains("id and ID", "letter case", "select");
        assertThat(lake.exists("ns.copy")).isFalse();

        lake.write("iceberg:ns.one?autoCreate=true", read("&select=ID"));
        assertThat(lake.schema("ns.one")).isEqualTo("ID long");
        lake.create("ns.copy", twins, 2);
        lake.write(COPY, read(""));
        assertSame();
    }
}
