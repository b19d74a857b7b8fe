package io.cameliceberg.internal.format.csv;

import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static io.cameliceberg.testing.Lake.LETTERS;
import static io.cameliceberg.testing.Lake.failed;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import io.cameliceberg.testing.Warnings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The types that CSV columns get, and how their dates and numbers are read. */
class CellTypesTest extends LakeTest {
    private static final String NEW = CREATE + "&format=csv";
    private static final String EVOLVING = EVOLVE + "&format=csv";
    private static final int FIRST_ROWS = 10_000;

    private int tables;

    /**
     * Loads one file that has a column for each line, and then the same file upside down. A line has the column's cells, its
     * type, and its values unless those are the cells as written.
     */
    private void assertColumns(String delimiter, String options, String lines) {
        List<String[]> columns = lines.lines().map(line -> line.split(" +=> +")).toList();
        List<String> rows = new ArrayList<>();
        for (int row = 0; row < 3; row++) {
            int index = row;
            rows.add(columns.stream()
                    .map(column -> column[0].split(" \\| "))
                    .map(cells -> index < cells.length ? '"' + cells[index] + '"' : "")
                    .collect(Collectors.joining(delimiter, "x" + delimiter, "\n")));
        }
        String headings = IntStream.range(0, columns.size())
                .mapToObj(i -> "c" + i)
                .collect(Collectors.joining(delimiter, "x" + delimiter, "\n"));
        for (boolean reversed : new boolean[] {false, true}) {
            String table = "ns.t" + tables++;
            lake.write("iceberg:" + table + "?autoCreate=true&format=csv" + options, headings + String.join("", rows));
            List<Record> records = new ArrayList<>(Tables.records(lake.table(table)));
            if (reversed) {
                Collections.reverse(records);
            }
            assertThat(IntStream.range(0, columns.size()).mapToObj(i -> describe(columns.get(i)[0], records, "c" + i)))
                    .containsExactlyElementsOf(columns.stream()
                            .map(column -> String.join(" => ", column))
                            .toList());
            Collections.reverse(rows);
        }
    }

    private static String describe(String cells, List<Record> records, String column) {
        String values = records.stream()
                .filter(record -> record.getField(column) != null)
                .map(record -> record.getField(column).toString())
                .collect(Collectors.joining(" | "));
        return cells + " => " + records.get(0).struct().fieldType(column)
                + (values.equals(cells) ? "" : " => " + values);
    }

    /** A file whose column v has one cell all through the first rows, and then these. */
    private static String afterFirstRows(String first, String... later) {
        return "x;v\n" + ("x;" + first + "\n").repeat(FIRST_ROWS + 1) + "x;" + String.join("\nx;", later) + "\n";
    }

    private List<String> distinctRows() {
        return lake.rows("ns.t").stream().distinct().toList();
    }

    @Test
    void infersTheNarrowestTypeThatKeepsEveryCell() {
        assertColumns(",", "", """
                TRUE | false => boolean => true | false
                0 | -12 | 123456789 => long
                -1234567890123456 | 9223372036854775807 | -9223372036854775808 => long
                1 | 2.5 | .097 => double => 1.0 | 2.5 | 0.097
                1 | NaN | -Infinity => double => 1.0 | NaN | -Infinity
                1.5E+3 | 1e3 | +2.5 => double => 1500.0 | 1000.0 | 2.5
                1e+05 | 7 => double => 100000.0 | 7.0
                2026-03-14 => date
                2026-03-14 | 2026-03-14 09:30:00 => timestamp => 2026-03-14T00:00 | 2026-03-14T09:30
                2026-03-14T09:30:00.5+02:00 => timestamptz => 2026-03-14T07:30:00.500Z
                2026-03-14T09:30:00Z | 2026-03-14T09:30:00 => string
                1 | n/a => string
                1 | true => string
                1 | 2026-03-14 => string
                2026-03-14 | 2026-02-30 => string
                09:30:00 => string
                """);
    }

    @Test
    void keepsCodesAndWhatOnlyLooksLikeANumberOrADate() {
        assertColumns(",", "", """
                80331 | 01067 => string
                1.5 | 007 => string
                +4930123 | 1 => string
                12345678901234567890123 | 1 => string
                9223372036854775808 => string
                9007199254740993 | 0.5 => string
                9007199254740993.0 | 1.0 => string
                9007199254740993.0 | 1 => long => 9007199254740993 | 1
                12345678901234567890123.00 => string
                9007199254740992.0 | 123456789012345680000.0 => double => 9.007199254740992E15 | 1.2345678901234568E20
                03.2026 | 11.2026 => string
                1e+999 | 1.5 => string
                12E4 | 1234 => string
                1234567a9 | 1 => string
                1.2.3 | 1.2.10 | 1.13.10 => string
                10.13.15 => string
                2026.3.1 => string
                192.168.100.200 => string
                1,2 | 1,2,3 => string
                1.5 | 2,5 => string
                99-12-31 => string
                13/01/2026 | 01/13/2026 => string
                14.03.2026 | 2026-03-15 => string
                03/04/2026 | soon => string
                03/04/2026 10:00 meeting => string
                20260314 => long
                """);
    }

    @Test
    void readsEachSpellingOfDates() {
        assertColumns(",", "", """
                14.03.2026 | 01.02.2026 | 1.3.2026 => date => 2026-03-14 | 2026-02-01 | 2026-03-01
                14. 3. 2026 => date => 2026-03-14
                14.03.26 => date => 2026-03-14
                3/4/2026 | 3/14/2026 => date => 2026-03-04 | 2026-03-14
                03/04/2026 | 14/03/2026 => date => 2026-04-03 | 2026-03-14
                05/05/2026 => date => 2026-05-05
                14/3/26 | 31/12/29 => date => 2026-03-14 | 2029-12-31
                03/14/26 => date => 2026-03-14
                14-03-2026 => date => 2026-03-14
                2026/03/14 | 2026/3/4 => date => 2026-03-14 | 2026-03-04
                2026.03.04 => date => 2026-03-04
                14-Mar-2026 | 04-MAR-26 | 1 Sept 2026 => date => 2026-03-14 | 2026-03-04 | 2026-09-01
                Mar 14 2026 | March 4, 2026 | Saturday, March 14, 2026 => date => 2026-03-14 | 2026-03-04 | 2026-03-14
                14.03.2026 9:05 => timestamp => 2026-03-14T09:05
                3/14/2026 12:05 AM | 3/14/2026 12:05:07 pm => timestamp => 2026-03-14T00:05 | 2026-03-14T12:05:07
                3/14/2026, 1:05:07.25\u202FPM => timestamp => 2026-03-14T13:05:07.250
                3/14/2026 13:05 PM => string
                2015/01/01 01:00:00 => timestamp => 2015-01-01T01:00
                Sat, 14 Mar 2026 10:00:00 +0200 => timestamptz => 2026-03-14T08:00Z
                """);
    }

    @ParameterizedTest
    @ValueSource(strings = {",", ";"})
    void readsEachSpellingOfNumbers(String delimiter) {
        assertColumns(delimiter, "", """
                1.212,50 | 34,00 | 1.212 => double => 1212.5 | 34.0 | 1212.0
                1,212.50 | 34 | -1,212 => double => 1212.5 | 34.0 | -1212.0
                1 212,50 | 1\u00A0212 | \u22121\u202F212,125 => double => 1212.5 | 1212.0 | -1212.125
                1'212.50 | 1\u2019212 => double => 1212.5 | 1212.0
                12,34,567.5 => double => 1234567.5
                1,212,000 | 1,212 => long => 1212000 | 1212
                1.212.000 | 192.168.100.200 => long => 1212000 | 192168100200
                1,212 | 0,212 => double => 1.212 | 0.212
                1.212 | 1.5 => double
                1,5E+3 => double => 1500.0
                """);
    }

    @Test
    void goesByTheDelimiterForALoneSeparator() {
        assertColumns(",", "", """
                1.212 | 3 => double => 1.212 | 3.0
                1,212 | 3.5 => double => 1212.0 | 3.5
                """);
        assertColumns(";", "", "1.212 | 3,5 => double => 1212.0 | 3.5");
    }

    @Test
    void followsTheOptions() {
        assertColumns(";", "&numbers=double&nullValues=-999,n/a,-9.5&timeZone=Europe/Berlin", """
                1 | -999 | n/a => double => 1.0
                1,212 | -9.5 | 0,5 => double => 1.212 | 0.5
                9007199254740993 => long
                2026-03-14T09:30:00Z | 2026-03-14T09:30:00 => timestamptz => 2026-03-14T09:30Z | 2026-03-14T08:30Z
                """);
        assertColumns(";", "&dateFormat=dd/MM/yyyy&decimalSeparator=,", """
                03/04/2026 | 3/4/2026 | 2026-03-04 => date => 2026-04-03 | 2026-04-03 | 2026-03-04
                03.04.2026 10:00 => timestamp => 2026-04-03T10:00
                03/14/2026 => string
                1.212 => long => 1212
                1,212 => double => 1.212
                """);
        assertColumns(";", "&dateFormat=yyyyMMdd&timestampFormat=MM/dd/yy HH:mm&groupingSeparator=,", """
                20260304 => date => 2026-03-04
                03/04/85 10:00 => timestamp => 2085-03-04T10:00
                1,212 => long => 1212
                1.212 => double
                """);
        assertColumns(";", "&groupingSeparator=_", "1_212.5 => double => 1212.5");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            , | 03/04/2026       | 05/05/2026 | dateFormat
            , | 03.04.2026 10:00 | ''         | dateFormat
            , | 10-11-12         | ''         | dateFormat
            , | 26/03/14         | ''         | dateFormat
            , | 14/3/85          | 14/3/26    | centuries
            , | 25/12/45         | 14/3/26    | 1900s need four digits
            , | 14-Mar-30        | ''         | dateFormat reads yy as 2000 to 2099
            , | 03/04/85         | ''         | dateFormat reads yy as 2000 to 2099
            , | 25/12/45 10:00   | ''         | timestampFormat reads yy as 2000 to 2099
            , | 3/4/2026         | ''         | d/M/yyyy or M/d/yyyy
            , | "1,212"          | 7          | decimalSeparator
            , | 1.212            | "3,5"      | decimalSeparator
            ; | 1.212            | 7          | decimalSeparator
            ; | 1,212            | 7          | decimalSeparator
            """)
    void failsTheWholeFileIfAColumnReadsTwoWays(String delimiter, String cell, String other, String hint) {
        String file = ("x_v\nx_" + other + "\nx_" + cell + "\n").replace("_", delimiter);

        assertThat(lake.refuse(EVOLVING + "&onTypeMismatch=rescue&" + LETTERS, file, TYPE_MISMATCH))
                .contains(hint, cell.replace("\"", ""), "line 3");

        assertThat(lake.exists("ns.t")).isFalse();
        assertThat(lake.letters).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"MM/dd/yy, 1/11/99", "yyyy-MM-dd, 03/04/2026"})
    void saysThatTheDateFormatDoesNotReadAnAmbiguousCell(String pattern, String cell) {
        assertThat(lake.refuse(NEW + "&dateFormat=" + pattern, "d,x\n" + cell + ",1\n", TYPE_MISMATCH))
                .contains(pattern + " does not read this cell");
    }

    @ParameterizedTest
    @ValueSource(strings = {"12,50", "1.234,5", "0,5"})
    void doubtsALonePointBesideDecimalCommas(String price) {
        String top = "n\tprice\n950\t" + price + "\n";

        assertThat(lake.refuse(NEW, top + "1.200\t3\n", TYPE_MISMATCH)).contains("1.200", "decimalSeparator");
        assertThat(lake.refuse(NEW, top + "1.200\t3\n3,5\t3\n", TYPE_MISMATCH)).contains("decimalSeparator");
        lake.write(NEW, top + "1.5\t3\n1.200\t3\n");
        lake.write(NEW + "&decimalSeparator=,", top + "1.200\t3\n");

        assertThat(lake.rows("ns.t")).contains("{n=1.5, price=3.0}", "{n=1.2, price=3.0}", "{n=1200.0, price=3.0}");
    }

    @Test
    void trustsALonePointBesideListsAndCodes() {
        assertColumns(",", "", """
                1.200 | 950 => double => 1.2 | 950.0
                1,2 | 3,4 => double => 1.2 | 3.4
                10,12 | 1,2,3 => string
                01,02 => string
                12,50 | 1.5 => string
                """);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            double       | 038.9                | leading zeros
            double       | -01.5                | leading zeros
            float        | 038.9                | leading zeros
            decimal(9,2) | 038.9                | leading zeros
            double       | 9007199254740993.0   | decimal(38,1)
            float        | 16777217.0           | is float
            """)
    void refusesACellThatAColumnOfFractionsWouldChange(String type, String cell, String hint) {
        lake.write(NEW + "&columns=v " + type, "x;v\nx;0.5\n");

        assertThat(lake.refuse(NEW, "x;v\nx;0.5\nx;" + cell + "\n" + "x;0.5\n".repeat(9), TYPE_MISMATCH))
                .contains(cell, hint);
    }

    @Test
    void takesAFractionWithALeadingZeroFromJsonOrForADeclaredColumn() {
        lake.write(NEW + "&columns=v double", "v\n038.9\n");
        lake.write(CREATE, "{\"v\":\"038.9\"}");

        assertThat(lake.rows("ns.t")).containsExactly("{v=38.9}", "{v=38.9}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"NA", "N/A", "NULL", "\\N", "-", "#N/A"})
    void namesNullValuesForAMarker(String marker) {
        String file = "x,n,d,s,only\nx,1,2026-03-14,a,_\nx,_,_,_,_\n".replace("_", marker);
        String typed = NEW + "&columns=n long";
        try (Warnings log = new Warnings()) {
            lake.write("iceberg:ns.inferred?autoCreate=true&format=csv", file);

            assertThat(log.containing("nullValues=" + marker))
                    .satisfiesExactly(
                            line -> assertThat(line).contains("not long"),
                            line -> assertThat(line).contains("not date"));
        }
        assertThat(lake.refuse(typed + "&nullValues=-999", file, TYPE_MISMATCH))
                .contains("Set nullValues=" + marker + ",-999 if");

        lake.write(typed + "&nullValues=" + marker, file);

        assertThat(lake.rows("ns.t")).containsExactly("{n=1, x=x, d=2026-03-14, s=a}", "{x=x}");
    }

    @Test
    void namesTheTableThatAHeaderPicksInAnErrorAboutTheWholeFile() {
        String uri = "iceberg:ns.${header.t}?autoCreate=true&format=csv";

        assertThat(failed(lake.send(uri, "a,a\n1,2\n", Map.of("t", "sales")), INVALID_ROW))
                .contains("Cannot read the body for ns.sales:");
    }

    @Test
    void asksNothingAboutAColumnThatIsTextOrExcluded() {
        String file = "d;n;gone\n03/04/2026;1.212;1,212\n";

        lake.write(NEW + "&columns=d string, n string&exclude=gone", file);
        lake.write(NEW + "&exclude=gone", file);

        assertThat(lake.rows("ns.t")).containsExactly("{d=03/04/2026, n=1.212}", "{d=03/04/2026, n=1.212}");
    }

    @Test
    void readsEachFileByItsOwnSpellingIntoTheColumnsOfTheTable() {
        String uri =
                NEW + "&timeZone=UTC&columns=m decimal(9,2), f float, i int, d date, ts timestamptz, t time, s string";

        lake.write(uri, "m;f;i;d;ts;t;s\n1.212,50;0,5;1 000;14.03.2026;14.03.2026 9:30;9:30;1.212,50\n");
        lake.write(uri, "m,f,i,d,ts,t,s\n\"1,212.50\",.5,1000,20260314,3/14/2026 9:30 AM,9:30 AM,\"1.212,50\"\n");
        assertThat(lake.refuse(uri + "&" + LETTERS, "d,s\nn/a,a\n05/05/2026,b\n03/04/2026,c\n", TYPE_MISMATCH))
                .contains("dateFormat");
        assertThat(lake.refuse(uri, "i;s\n1.000;a\n", TYPE_MISMATCH)).contains("decimalSeparator");

        assertThat(lake.rows("ns.t"))
                .hasSize(2)
                .containsOnly("{m=1212.50, f=0.5, i=1000, d=2026-03-14, ts=2026-03-14T09:30Z, t=09:30, s=1.212,50}");
        assertThat(lake.letters).isEmpty();
    }

    @Test
    void takesTheCommonerOfTwoSpellingsUnlessACellReadsInBoth() {
        String uri = NEW + "&columns=d date&" + LETTERS;
        String file = "d\n03/15/2026\n14/03/2026\n16/03/2026\n";

        lake.refuse(uri, file + "03/04/2026\n", TYPE_MISMATCH);
        lake.write(uri, file);

        assertThat(lake.rows("ns.t")).containsExactly("{d=2026-03-14}", "{d=2026-03-16}");
        assertThat(lake.letters).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            14/03/2026 | 03/15/2026 | 03/04/2026 | 2026-04-03
            2026-03-14 | 15.03.2026 | 2026-3-4   | 2026-03-04
            34,5       | 1.5        | 1,212      | 1.212
            34,5       | 1.212      | 1.212,5    | 1212.5
            34.5       | 1,212      | 1.212      | 1.212
            """)
    void rejectsALaterCellInAnotherSpelling(String first, String bad, String good, String value) {
        lake.write(EVOLVING + "&" + LETTERS, afterFirstRows(first, bad, good));

        assertThat(distinctRows()).hasSize(2).contains("{x=x, v=" + value + "}");
        assertThat(lake.letterHeaders("CamelIcebergErrorMessage"))
                .singleElement()
                .asString()
                .contains(bad, "another way");
    }

    @Test
    void findsTheTypeAndSpellingOfAColumnThatStartsLate() {
        lake.write(EVOLVING, afterFirstRows("", "03/04/2026", "14/04/2026"));

        assertThat(lake.schema("ns.t")).isEqualTo("x string, v date");
        assertThat(distinctRows()).containsExactlyInAnyOrder("{x=x}", "{x=x, v=2026-04-03}", "{x=x, v=2026-04-14}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            01067                | string | 7   | 01067
            +49                  | string | 7   | +49
            12345678901234567890 | string | 7   | 12345678901234567890
            12345678901234567891.0 | string | 7 | 12345678901234567891.0
            2,5                  | double | 7.0 | 2.5
            """)
    void retypesForACodeOrAFractionInALaterFile(String cell, String type, String stored, String value) {
        lake.write(EVOLVING, "x;v\nx;7\n");
        String file = "x;v\nx;" + cell + "\n";

        assertThat(lake.refuse(NEW, file, TYPE_MISMATCH)).contains("v " + type, "schemaEvolution=true");
        lake.write(EVOLVING, file);

        assertThat(lake.schema("ns.t")).isEqualTo("x string, v " + type);
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{x=x, v=" + stored + "}", "{x=x, v=" + value + "}");
    }

    @Test
    void retypesForACodeAfterTheFirstRows() {
        lake.write(EVOLVING, afterFirstRows("80331", "01067"));

        assertThat(lake.rows("ns.t")).hasSize(FIRST_ROWS + 2).containsOnly("{x=x, v=80331}", "{x=x, v=01067}");
    }

    @Test
    void retypesNeitherForAWordNorAtTheCostOfAnInteger() {
        lake.write(EVOLVING, "v\n9007199254740993\n");

        lake.write(EVOLVING + "&" + LETTERS, "v\nn/a\n0.5\n12E4\n2\n");

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{v=9007199254740993}", "{v=2}");
        assertThat(lake.schema("ns.t")).isEqualTo("v long");
        assertThat(lake.letters).hasSize(3);
    }

    @Test
    void takesQuotedEmptyCellsAsNullExceptInText() {
        lake.write(NEW, "x,n,d,s\nx,\"\",\"\",\"\"\nx,\"1\",14.03.2026,a\n");

        assertThat(lake.rows("ns.t")).containsExactly("{x=x, s=}", "{x=x, n=1, d=2026-03-14, s=a}");
    }

    @Test
    void upsertsByKeysThatAreCodes() {
        String uri = NEW + "&operation=upsert&keys=id&orderField=at";

        lake.write(uri, "id;at;v\n7;14.03.2026;1,5\n007;14.03.2026;2\n");
        lake.write(uri, "id,at,v\n7,3/15/2026,3\n007,3/13/2026,4\n");

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder("{id=7, at=2026-03-15, v=3.0}", "{id=007, at=2026-03-14, v=2.0}");
    }

    @Test
    void infersFromAllFilesOfABatch() throws InterruptedException {
        String uri = NEW + "&batchPeriod=1h";
        List<CompletableFuture<Exchange>> sent = List.of(
                lake.start(uri, "zip,n,d\n80331,1,3/14/2026\n"), lake.start(uri, "ZIP;n;d\n01067;2,5;15.03.2026\n"));

        lake.component.flush();

        sent.forEach(exchange -> succeeded(exchange.join()));
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder("{zip=80331, n=1.0, d=2026-03-14}", "{zip=01067, n=2.5, d=2026-03-15}");
    }

    @Test
    void failsOnlyTheAmbiguousFileOfABatch() throws InterruptedException {
        String uri = NEW + "&batchPeriod=1h";
        CompletableFuture<Exchange> first = lake.start(uri, "d,n\n14/03/2026,1\n");
        CompletableFuture<Exchange> ambiguous = lake.start(uri, "d,n,own\n03/04/2026,2,2\n");
        CompletableFuture<Exchange> last = lake.start(uri, "d,n\n15/03/2026,2.5\n");

        lake.component.flush();

        succeeded(first.join());
        succeeded(last.join());
        assertThat(failed(ambiguous.join(), TYPE_MISMATCH)).contains("dateFormat");
        assertThat(lake.schema("ns.t")).isEqualTo("d date, n double");
    }

    @Test
    void infersForAnExchangeThatDoesNotWait() throws InterruptedException {
        lake.write(NEW + "&waitForCommit=false&batchPeriod=1h", "a,b\n1,1\n2.5,n/a\n");

        lake.component.flush();

        assertThat(lake.rows("ns.t")).containsExactly("{a=1.0, b=1}", "{a=2.5, b=n/a}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            14.03.2026 09:30 | ''                 | 2026-03-14T09:30
            20260314         | ''                 | 2026-03-14
            1773480600       | &epochUnit=seconds | 2026-03-14T09:30Z
            """)
    void makesATimeOfAColumnUnderATimeTransform(String cell, String options, String value) {
        lake.write(NEW + "&partitionSpec=day(at)&" + LETTERS + options, "at\nn/a\n" + cell + "\n");

        assertThat(lake.rows("ns.t")).containsExactly("{at=" + value + "}");
        assertThat(lake.letters).hasSize(1);
    }
}
