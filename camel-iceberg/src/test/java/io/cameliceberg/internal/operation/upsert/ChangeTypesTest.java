package io.cameliceberg.internal.operation.upsert;

import static io.cameliceberg.error.ErrorCode.INVALID_OPTION;
import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static io.cameliceberg.error.ErrorCode.MISSING_VALUE;
import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An upsert of rows that say in {@code _change_type} what they do. */
class ChangeTypesTest extends LakeTest {
    private static final String KEYLESS = EVOLVE + "&operation=upsert";
    private static final String KEYED = KEYLESS + "&keys=id";

    /** Each change is a type and the fields of a row, as in {@code INSERT 'id':1}. */
    private static byte[] changes(String... changes) {
        StringBuilder lines = new StringBuilder();
        for (String change : changes) {
            String[] parts = change.split(" ", 2);
            lines.append("{%s,'_change_type':'%s'}\n".formatted(parts[1], parts[0]));
        }
        return json(lines.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {KEYED, KEYED + "&deleteMode=equality", KEYED + "&exclude=_change_type", KEYLESS})
    void appliesTheFourTypesAndDoesNotStoreThem(String uri) {
        lake.write(uri, changes("INSERT 'id':1,'v':'a'", "INSERT 'id':2,'v':'b'", "INSERT 'id':3,'v':'c'"));
        lake.write(
                uri, changes("DELETE 'id':1,'v':'a'", "UPDATE_BEFORE 'id':2,'v':'b'", "UPDATE_AFTER 'id':2,'v':'x'"));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=2, v=x}", "{id=3, v=c}");
        assertThat(lake.schema("ns.t")).doesNotContain("_change_type");
    }

    @ParameterizedTest
    @ValueSource(strings = {KEYED, KEYLESS})
    void readsThemFromCsv(String uri) {
        lake.write(uri + "&format=csv", "id,_change_type,v\n1,INSERT,a\n2,INSERT,b\n1,DELETE,a\n");
        lake.write(uri + "&format=csv", "id,_change_type,v\n2,UPDATE_BEFORE,b\n2,UPDATE_AFTER,c\n");

        assertThat(lake.rows("ns.t")).containsExactly("{id=2, v=c}");
        assertThat(lake.schema("ns.t")).doesNotContain("_change_type");
    }

    @Test
    void appliesALogThatAnAppendHasStored() {
        lake.write(
                "iceberg:ns.log?autoCreate=true&columns=id int",
                changes("INSERT 'id':1", "INSERT 'id':2", "DELETE 'id':1"));

        lake.write(
                KEYED,
                lake.write("iceberg:ns.log?operation=read", null).getMessage().getBody());

        assertThat(lake.rows("ns.log")).contains("{id=1, _change_type=DELETE}");
        assertThat(lake.rows("ns.t")).containsExactly("{id=2}");
        assertThat(lake.schema("ns.t")).contains("int").doesNotContain("_change_type");
    }

    @Test
    void anUpdateBeforeRemovesARowThatAFilterOrAnotherKeyLeavesBehind() {
        String uri = KEYLESS + "&keys=mail";
        lake.write(uri, changes("INSERT 'id':1,'mail':'a'", "INSERT 'id':2,'mail':'b'"));
        lake.write(
                uri,
                changes(
                        "UPDATE_BEFORE 'id':1,'mail':'a'",
                        "UPDATE_AFTER 'id':1,'mail':'c'",
                        "UPDATE_BEFORE 'id':2,'mail':'b'"));

        assertThat(lake.rows("ns.t")).containsExactly("{id=1, mail=c}");
    }

    @ParameterizedTest
    @ValueSource(strings = {KEYED, KEYLESS})
    void aSoftDeleteMarksOnlyTheDeletedRow(String plain) {
        String uri = plain + "&softDeleteField=gone&orderField=n";
        lake.write(uri, changes("INSERT 'id':1,'n':1", "INSERT 'id':2,'n':1"));
        lake.write(uri, changes("DELETE 'id':1,'n':1", "UPDATE_BEFORE 'id':2,'n':1", "UPDATE_AFTER 'id':2,'n':2"));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, n=1, gone=true}", "{id=2, n=2, gone=false}");
    }

    @Test
    void anUpdateLandsEvenIfItLowersTheOrderFieldAndAnOlderOneDoesNot() {
        String uri = KEYED + "&orderField=n";
        lake.write(uri, changes("INSERT 'id':1,'n':5", "INSERT 'id':2,'n':5"));
        lake.write(uri, changes("UPDATE_BEFORE 'id':1,'n':5", "UPDATE_AFTER 'id':1,'n':4"));
        lake.write(uri, changes("UPDATE_BEFORE 'id':2,'n':3", "UPDATE_AFTER 'id':2,'n':4"));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, n=4}", "{id=2, n=5}");
    }

    @Test
    void aMergeKeepsTheOtherValuesOfAnUpdatedRow() {
        String uri = EVOLVE + "&operation=merge";
        lake.write(KEYED, json("[{'id':1,'v':'a','own':1},{'id':2,'v':'b','own':2}]"));
        lake.write(uri, changes("UPDATE_BEFORE 'id':1,'v':'a'"));
        lake.write(uri, changes("UPDATE_AFTER 'id':1,'v':'x'", "DELETE 'id':2,'v':'b'"));

        assertThat(lake.rows("ns.t")).containsExactly("{id=1, v=x, own=1}");
        assertThat(lake.refuse(uri.replace("ns.t", "ns.new"), changes("INSERT 'id':1"), INVALID_OPTION))
                .contains("Set keys");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&outputType=jsonLines", "&select=v"})
    void aNewTableTakesTheKeysOfTheTailedOneIfTheRowsHaveThem(String read) {
        String source = "iceberg:ns.source?autoCreate=true&operation=upsert&keys=id";
        lake.write(source, changes("INSERT 'id':1,'v':'a'", "INSERT 'id':2,'v':'a'", "INSERT 'id':3,'v':'a'"));
        lake.routes(routes -> routes.from("iceberg:ns.source?onChange=emit&startFrom=earliest&delay=20" + read)
                .to(KEYLESS));
        lake.write(source, changes("DELETE 'id':1", "UPDATE_AFTER 'id':2,'v':'b'"));

        boolean hasKey = !read.contains("select");
        List<String> expected = hasKey ? List.of("{id=2, v=b}", "{id=3, v=a}") : List.of("{v=b}", "{v=a}");
        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(lake.rows("ns.t")).containsExactlyInAnyOrderElementsOf(expected));
        assertThat(lake.table("ns.t").schema().identifierFieldNames()).isEqualTo(hasKey ? Set.of("id") : Set.of());
    }

    @Test
    void anotherValueDoesNotMakeTheFieldAColumn() {
        assertThat(lake.refuse(KEYED, changes("delete 'id':1"), INVALID_ROW)).contains("declare it in columns");
        lake.write(KEYED, changes("INSERT 'id':1"));
        lake.refuse(KEYED, changes("delete 'id':1"), INVALID_ROW);
        lake.refuse(KEYED, json("{'id':1,'_CHANGE_TYPE':'DELETE'}"), INVALID_ROW);
        lake.write(KEYED + "&format=csv", "id,_change_type\n2,\n3,\"\"\n");
        lake.write(KEYED + "&" + Lake.LETTERS, changes("other 'id':4", "DELETE 'id':1"));

        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(2L, 3L);
        assertThat(lake.letterBodies()).hasSize(1);
        assertThat(lake.schema("ns.t")).doesNotContainIgnoringCase("_change_type");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&outputType=jsonLines", "&maxRowsPerExchange=1"})
    void theRowsOfATailedTableCanPassOtherKeysToEachOther(String read) {
        String source = "iceberg:ns.source?autoCreate=true&operation=upsert&keys=id";
        String rows = "{'id':1,'seat':%d,'ok':true}{'id':2,'seat':%d,'ok':true}{'id':3,'seat':%d,'ok':true}"
                + "{'id':4,'seat':9,'ok':%b}{'id':5,'seat':9,'ok':%b}";
        lake.write(source, json(rows.formatted(1, 2, 3, false, true)));
        lake.routes(routes -> routes.from("iceberg:ns.source?onChange=emit&filter=ok = true&delay=20" + read)
                .to(KEYLESS + "&keys=seat&batchPeriod=10ms"));
        await().ignoreExceptions().until(() -> lake.rows("ns.t").size() == 4);

        lake.write(source, json(rows.formatted(2, 3, 1, true, false)));
        lake.write(source, json("{'id':6,'seat':6,'ok':true}"));

        await().until(() -> lake.ids("ns.t").contains(6L));
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrderElementsOf(lake.rows("ns.source").stream()
                        .filter(row -> row.contains("true"))
                        .toList());
    }

    @Test
    void otherRowsCanPassAKeyOnlyWithinOneCommit() {
        String uri = KEYLESS + "&keys=seat";
        lake.write(uri, changes("INSERT 'id':1,'seat':1", "INSERT 'id':2,'seat':2"));
        lake.write(
                uri,
                changes(
                        "UPDATE_BEFORE 'id':1,'seat':1",
                        "UPDATE_AFTER 'id':1,'seat':2",
                        "UPDATE_BEFORE 'id':2,'seat':2",
                        "UPDATE_AFTER 'id':2,'seat':1"));
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, seat=2}", "{id=2, seat=1}");

        byte[] halfASwap = changes("UPDATE_BEFORE 'id':1,'seat':2", "UPDATE_AFTER 'id':1,'seat':1");
        assertThat(lake.refuse(uri, halfASwap, INVALID_ROW)).contains("the source's own keys");
        for (String cannotFollow :
                List.of(uri + "&deleteMode=equality", uri + "&softDeleteField=gone", uri.replace("upsert", "merge"))) {
            assertThat(lake.refuse(cannotFollow, halfASwap, INVALID_OPTION)).contains("the source's own keys");
        }
        byte[] sentTwice = changes("UPDATE_BEFORE 'id':1,'seat':2", "UPDATE_AFTER 'id':1,'seat':3");
        lake.write(uri, sentTwice);
        lake.write(uri, sentTwice);
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, seat=3}", "{id=2, seat=1}");
    }

    @Test
    void withoutKeysAnUpdateNeedsItsOldRowButMayBeCutByARestart() {
        lake.write(KEYLESS, changes("INSERT 'v':1"));
        assertThat(lake.refuse(KEYLESS, changes("UPDATE_AFTER 'v':2"), MISSING_VALUE))
                .contains("Set keys", "UPDATE_BEFORE");

        lake.write(KEYLESS, changes("UPDATE_BEFORE 'v':1"));
        try (Lake restarted = lake.otherProcess()) {
            restarted.write(KEYLESS, changes("UPDATE_AFTER 'v':2"));
        }

        assertThat(lake.rows("ns.t")).containsExactly("{v=2}");
    }

    @Test
    void aReplayAppliesThemToATableWithoutKeys() {
        lake.write(
                KEYLESS + "&deadLetterTable=ns.letters",
                changes("INSERT 'v':1", "UPDATE_BEFORE 'v':2", "UPDATE_AFTER 'v':3"));
        lake.write(KEYLESS, changes("INSERT 'v':2"));

        lake.write("iceberg:ns.t?operation=replay&deadLetterTable=ns.letters&keys=none", null);

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{v=1}", "{v=3}");
    }

    @Test
    void theFieldIsDataInATableThatHasSuchAColumn() {
        lake.write(KEYED + "&columns=id long, _change_type string", changes("update_preimage 'id':1"));
        lake.write(KEYED, changes("DELETE 'id':1", "INSERT 'id':2"));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder("{id=1, _change_type=DELETE}", "{id=2, _change_type=INSERT}");
    }

    @Test
    void aCdcFieldHasTheLastWord() {
        lake.write(KEYED + "&cdcField=op", changes("DELETE 'id':1,'op':'c'"));

        assertThat(lake.rows("ns.t")).containsExactly("{id=1, op=c, _change_type=DELETE}");
    }

    @Test
    void withoutKeysEveryRowNeedsAChangeTypeAndEveryDeleteItsRow() {
        assertThat(lake.refuse(KEYLESS, changes("DELETE 'id':1"), MISSING_VALUE))
                .contains("set keys");
        assertThat(lake.exists("ns.t")).isFalse();
        lake.write(KEYLESS, changes("INSERT 'id':1,'v':'a'"));

        assertThat(lake.refuse(KEYLESS, changes("DELETE 'id':1"), MISSING_VALUE))
                .contains("set keys");
        assertThat(lake.refuse(KEYLESS, json("{'id':2}"), INVALID_OPTION)).contains("Set keys");
        assertThat(lake.rows("ns.t")).containsExactly("{id=1, v=a}");
    }
}
