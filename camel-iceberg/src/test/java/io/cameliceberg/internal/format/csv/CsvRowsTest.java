package io.cameliceberg.internal.format.csv;

import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static io.cameliceberg.error.ErrorCode.LIMIT_EXCEEDED;
import static io.cameliceberg.error.ErrorCode.MISSING_VALUE;
import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static io.cameliceberg.error.ErrorCode.UNKNOWN_FIELD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import io.cameliceberg.testing.Warnings;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.io.input.InfiniteCircularInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bad rows and limits of CSV, and the options that act on its rows. */
class CsvRowsTest extends LakeTest {
    private static final String CSV = CREATE + "&format=csv";
    private static final String WITH_LETTERS = CSV + "&" + Lake.LETTERS;

    @Test
    void namesTheLineTheHeadingAndTheCell() {
        lake.write(CSV + "&columns=id long not null, total long, note string", "id,total\n1,2\n");
        String start = "Title\n\nID,Sum,note\r\n1,2,\"two\r\nlines\"\r\n\r\n";
        String renaming = CSV + "&rename=Sum as total";

        assertThat(lake.refuse(renaming, start + "2,many,x", TYPE_MISMATCH))
                .contains("row 2 ", "on line 7, and has \"many\" under the heading Sum.");
        assertThat(lake.refuse(renaming, start + ",3,x", MISSING_VALUE))
                .contains("on line 7, and has no value under the heading ID.");
        assertThat(lake.refuse(CSV + "&unknownFields=reject", start, UNKNOWN_FIELD))
                .contains("on line 4, and has \"2\" under the heading Sum.");
        assertThat(lake.refuse(CSV, "total\n3\n", MISSING_VALUE)).contains("id is required", "on line 2.");
    }

    @Test
    void makesOneLetterOfEachBadRecordWithItsHeadings() {
        lake.write(WITH_LETTERS + "&columns=id long", """
                id; "a, b"
                1;x
                2;y;extra
                3
                5; "p
                q"
                4;"5" disk"
                six;"r""s"
                7;z
                8;"cut\
                """);

        assertThat(lake.ids("ns.t")).containsExactly(1L, 5L, 7L);
        assertThat(lake.letterBodies())
                .containsExactlyElementsOf(Stream.of("2;y;extra", "3", "4;\"5\" disk\"", "six;\"r\"\"s\"", "8;\"cut")
                        .map(record -> "id;\"a, b\"\n" + record + "\n")
                        .toList());
    }

    @Test
    void refusesTheWholeBodyWhereARecordHasNoCertainEnd() {
        for (String rest : new String[] {"2,\"open\n3,c\n", "2,\"open\n3,\"c\"\n", "\"5\" and\nmore\nend\",x\n"}) {
            assertThat(lake.refuse(CSV, "id,name\n1,a\n" + rest, INVALID_ROW)).contains("where the row on line 3 ends");
            lake.send(WITH_LETTERS, "id,name\n1,a\n" + rest);
        }

        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void landsNothingOfAFileWhoseBadBytesComeAfterTheFirstRows() {
        byte[] body = ("id,name\n" + "1,a\n".repeat(12_000) + "2,?\n").getBytes(UTF_8);
        body[body.length - 2] = (byte) 0xEB;

        assertThat(lake.refuse(CSV, body, INVALID_ROW)).contains("line 12002 is not valid UTF-8");
        assertThat(lake.parquetFiles()).isEmpty();
    }

    @Test
    void countsTheBytesOfARecordAgainstMaxRowBytes() {
        String fits = "1," + "é".repeat(511);

        lake.write(WITH_LETTERS + "&maxRowBytes=1024", "id,text\n" + fits + "\n2" + fits + "\n3,x\n");

        assertThat(lake.ids("ns.t")).containsExactly(1L, 3L);
        assertThat(lake.letterBodies()).containsExactly("id,text\n2" + fits + "\n");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"''|h,", "''|x", "'a,b\n1,'|x", "'a,b\n1,2\n'|,", "'a,b\n1,\"'|'2,3\n'"})
    void refusesAnEndlessRecordAtOnce(String start, String repeated) throws Exception {
        InputStream endless = new SequenceInputStream(
                new ByteArrayInputStream(start.getBytes(UTF_8)),
                new InfiniteCircularInputStream(repeated.getBytes(UTF_8)));
        BoundedInputStream counted =
                BoundedInputStream.builder().setInputStream(endless).get();
        lake.camel.setStreamCaching(false);

        assertThat(lake.refuse(CSV + "&maxRowBytes=64KiB", counted, LIMIT_EXCEEDED))
                .contains("maxRowBytes");
        assertThat(counted.getCount()).isLessThan(5 << 20);
    }

    @Test
    void refusesAMillionHeadings() {
        String headings = IntStream.range(0, 1_000_000).mapToObj(i -> "h" + i).collect(Collectors.joining(","));

        assertThat(lake.refuse(CSV, headings + "\n1\n", LIMIT_EXCEEDED)).contains("headings", "more than 100000");
    }

    @Test
    void keepsItsPlaceOverLargeRecordsAndManyRows() {
        String large = "x\"\"\r\n".repeat(300_000);
        String rows = LongStream.rangeClosed(2, 30_000)
                .mapToObj(id -> id + (id == 20_000 ? ", \"a,b\"\r\n" : ",\"é" + id + "\"\r\n"))
                .collect(Collectors.joining());

        lake.write(WITH_LETTERS, ("id,text\r\n1,\"" + large + "\"\r\n" + rows + "bad\r\n").getBytes(UTF_8));

        assertThat(lake.rows("ns.t"))
                .hasSize(30_000)
                .contains("{id=20000, text=a,b}", "{id=30000, text=é30000}")
                .contains("{id=1, text=" + large.replace("\"\"", "\"") + "}");
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_MESSAGE))
                .singleElement()
                .asString()
                .contains("line 330002.");
    }

    @Test
    void excludesAndRenamesColumns() {
        try (Warnings log = new Warnings()) {
            lake.write(
                    CSV + "&exclude=card&rename=`Order No` as id",
                    "Card,Order No,card,day\n03/04/2026,1,x,14.03.2026\n");

            assertThat(log.containing("No field of the first rows")).isEmpty();
        }
        assertThat(lake.rows("ns.t")).containsExactly("{id=1, day=2026-03-14}");
    }

    @Test
    void keepsExcludedCellsOutOfErrors() {
        for (String bad : new String[] {"2,b,secret", "secret", "2,\"secret\"x", "2,\"secret\n3,x", "two,secret"}) {
            Exception failure = lake.send(CSV + "&exclude=card&columns=id long", "id,card\n1,a\n4,d\n" + bad)
                    .getException();

            assertThat(failure).hasMessageContaining("line 4").hasMessageNotContaining("secret");
        }
    }

    @Test
    void takesExcludedCellsOutOfDeadLetters() {
        String uri = CSV + "&columns=id long&exclude=card,doc.pin&rename=No as id&maxRowBytes=1024";
        String large = "x".repeat(1024);
        String body = "No;Card;doc\n1;a;\nx; \"secret\";\"a;b\"\ny;;{\"pin\":7,\"n\":1}\n4;secret;" + large + "\n5;b\n";
        List<String> letters = List.of(
                "No;doc\nx;\"a;b\"\n", "No;doc\ny;{\"n\":1}\n", "No;doc\n4;" + large + "\n", "No;Card;doc\n5;b\n");

        lake.write(uri + "&" + Lake.LETTERS, body);
        lake.write(uri + "&deadLetterTable=ns.bad", body.getBytes(UTF_8));

        assertThat(lake.letterBodies()).isEqualTo(letters);
        assertThat(Tables.records(lake.table("ns.bad")))
                .map(letter ->
                        UTF_8.decode((ByteBuffer) letter.getField("payload")).toString())
                .containsExactlyInAnyOrderElementsOf(letters);
    }

    @Test
    void takesCellsOutOfDeadLettersByTheirPlaceAndFromShortRows() {
        lake.write(
                WITH_LETTERS + "&columns=id long&exclude=column1,column3&allowMissingCells=true",
                ",id,id,note\nsecret,1,secret,a\nsecret,x,secret,b\nsecret,y\n,4,,c,extra\n");

        assertThat(lake.rows("ns.t")).containsExactly("{id=1, note=a}");
        assertThat(lake.letterBodies())
                .containsExactly("id,note\nx,b\n", "id,note\ny,\n", "column1,id,column3,note\n,4,,c,extra\n");
    }

    @Test
    void upsertsAndDeletesByKey() {
        String upsert = CSV + "&operation=upsert&keys=id&cdcField=op";

        lake.write(upsert, "op,id,name\nI,1,a\nI,2,b\nI,3,c\n");
        lake.write(upsert, "name;ID;op\nz;1;U\n;2;D\n");

        assertThat(lake.rows("ns.t")).hasSize(2).anyMatch(row -> row.contains("id=1, name=z"));
        assertThat(lake.ids("ns.t")).containsExactly(1L, 3L);
        assertThat(lake.refuse(upsert, "op,id,name\nU,,a\n", MISSING_VALUE))
                .contains("on line 2, and has no value under the heading id.");
    }

    @Test
    void routesRowsByACell() {
        lake.write("iceberg:ns.*?autoCreate=true&format=csv&tableField=kind", "id,kind\n1,a\n2,b\n3, a\n");

        assertThat(lake.ids("ns.a")).containsExactly(1L, 3L);
        assertThat(lake.ids("ns.b")).containsExactly(2L);
    }
}
