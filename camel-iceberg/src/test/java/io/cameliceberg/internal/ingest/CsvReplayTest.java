package io.cameliceberg.internal.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A dead letter of CSV is replayed as its file would have been read. The text {@code n/a} makes a row a letter. */
class CsvReplayTest extends LakeTest {
    private static final String TABLE = "iceberg:ns.t?autoCreate=true&deadLetterTable=ns.rejected";
    private static final String WRITE = TABLE + "&format=csv&columns=id long, n long";
    private static final String REPLAY = TABLE + "&operation=replay&nullValues=n/a";

    @SuppressWarnings("unchecked")
    private Map<String, Object> run(String uri) {
        return lake.write(uri, null).getMessage().getBody(Map.class);
    }

    @Test
    void aLetterKeepsTheSpellingsThatOnlyOtherRowsShow() {
        lake.write(WRITE, "id,n,day,total\n1,1,14/03/2026,\"1.212,50\"\n2,n/a,03/04/2026,1.212\n");
        lake.write(WRITE, "ID,N,Day,Total\n3,1,03/14/2026,1212.5\n4,n/a,03/04/2026,1.212\n");

        assertThat(run(REPLAY)).containsEntry("written", 2L).containsEntry("failed", 0L);
        assertThat(lake.rows("ns.t"))
                .hasSize(4)
                .contains("{id=2, day=2026-04-03, total=1212.0}", "{id=4, day=2026-03-04, total=1.212}");
        assertThat(lake.rows("ns.rejected")).isEmpty();
    }

    @Test
    void aLetterKeepsTheDoubtThatDecimalCommasCastOnALonePoint() {
        lake.write(WRITE + ", count double", "id,n,price,count\n1,1,\"12,50\",950\n");
        lake.write(WRITE, "id,n,price,count\n2,1,\"12,50\",950\n3,n/a,3,1.200\n");

        assertThat(run(REPLAY).get("errors")).asString().contains("1.200", "decimalSeparator");
        assertThat(run(REPLAY + "&decimalSeparator=,")).containsEntry("written", 1L);
        assertThat(lake.rows("ns.t")).contains("{id=3, count=1200.0, price=3.0}");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLetterNeedsNoneOfTheOptionsOfItsFile(boolean repeatsOptions) {
        String options = "&format=csv&columns=id long, n long, name string"
                + "&charset=windows-1252&delimiter=~&skipLines=1&header=false";
        lake.write(
                TABLE + options,
                "Orders\n1~1~a\n2~n/a~\"Zoë\n~\"\"B\"\"\"\n".getBytes(Charset.forName("windows-1252")));
        lake.write(TABLE, "{\"id\":3,\"n\":\"n/a\"}".getBytes(StandardCharsets.UTF_8));

        assertThat(run(REPLAY + (repeatsOptions ? options : ""))).containsEntry("written", 2L);
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder("{id=1, n=1, name=a}", "{id=2, name=Zoë\n~\"B\"}", "{id=3}");
    }

    @Test
    void aCommaInAHeadingIsNotTakenForTheDelimiterOfALetter() {
        lake.write(WRITE, "id,n\n1,1\n");
        lake.write(WRITE + "&delimiter=;", "id;total, net\n2;2,5\n3;3,5;extra\n4;4,5\n");

        assertThat(run(REPLAY + "&schemaEvolution=true"))
                .containsEntry("written", 2L)
                .containsEntry("failed", 1L);
        assertThat(lake.schema("ns.t")).isEqualTo("id long, n long, total, net double");
    }

    @Test
    void aReplayFindsACellByThePlaceThatItHadInItsFile() {
        lake.write(WRITE, "id,n\n1,1\n");
        lake.write(WRITE + "&exclude=column1", ",,id\nsecret,7,2\n");
        lake.write(WRITE + "&exclude=column1&rename=column2 as n", ",,id\nsecret,n/a,3\n");

        assertThat(run(REPLAY + "&exclude=column1&rename=column2 as n")).containsEntry("written", 2L);
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, n=1}", "{id=2, n=7}", "{id=3}");
    }

    @Test
    void aReplayTakesMissingCellsIfAllowed() {
        lake.write(WRITE, "id,n\n1,1\n2\n");

        assertThat(run(REPLAY).get("errors")).asString().contains("allowMissingCells");
        assertThat(run(REPLAY + "&allowMissingCells=true")).containsEntry("written", 1L);
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, n=1}", "{id=2}");
    }

    @Test
    void aLetterWhoseHeadingsLookLikeARowIsReplayed() {
        lake.write(WRITE + "&header=true&rename=`1` as id, `2` as n", "1,2\n5,5\n6,n/a\n");

        assertThat(run(REPLAY + "&rename=`1` as id, `2` as n")).containsEntry("written", 1L);
        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(5L, 6L);
    }

    @Test
    void aLetterThatStillFailsStaysAndFailsNoOther() {
        lake.write(WRITE, "id,n\n1,1\n");
        lake.write(WRITE, "id,n\n2,n/a\n3,1,extra\n");
        lake.write(WRITE, "id,n,day\n4,1,03/04/2026\n");

        Map<String, Object> reply = run(REPLAY + "&schemaEvolution=true");
        assertThat(reply).containsEntry("written", 1L).containsEntry("failed", 2L);
        assertThat(reply.get("errors")).asString().contains("has no heading", "dateFormat");

        assertThat(run(REPLAY + "&schemaEvolution=true&dateFormat=dd/MM/yyyy")).containsEntry("written", 1L);
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, n=1}", "{id=2}", "{id=4, n=1, day=2026-04-03}");
        assertThat(lake.rows("ns.rejected")).hasSize(1);
    }
}
