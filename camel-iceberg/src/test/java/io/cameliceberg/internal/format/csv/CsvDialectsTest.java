package io.cameliceberg.internal.format.csv;

import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Warnings;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** One sample, saved in each way that people save one, gives the same rows or a message that names the cause. */
class CsvDialectsTest extends LakeTest {
    private static final String CSV = CREATE + "&format=csv";
    private static final String HEADINGS = "id,day,customer,total\n";
    private static final String ROWS =
            "1,2026-03-14,Zoë Berg,1212.5\n2,2026-03-15,\"Diaz, Omar\",34\n3,2026-03-16,Li,7.25\n";
    private static final String CLEAN = HEADINGS + ROWS;
    private static final String NAMES = "header=false&columns=id long, day date, customer string, total double";
    private static final Charset WINDOWS = Charset.forName("windows-1252");

    private static String separatedBy(String separator) {
        return CLEAN.replaceAll(",(?! )", separator);
    }

    private static Arguments form(String name, Object body) {
        return form(name, body, "");
    }

    private static Arguments form(String name, Object body, String optionsOrCause) {
        return arguments(name, body instanceof String text ? text.getBytes(UTF_8) : body, optionsOrCause);
    }

    static Stream<Arguments> readable() {
        return Stream.of(
                form("clean", CLEAN),
                form("CRLF", CLEAN.replace("\n", "\r\n")),
                form("CR", CLEAN.replace("\n", "\r")),
                form("CR CR LF", CLEAN.replace("\n", "\r\r\n")),
                form("mixed line ends", CLEAN.replaceFirst("\n", "\r\n")),
                form("no last line end", CLEAN.strip()),
                form("Ctrl-Z on its own line", CLEAN + "\u001a"),
                form("Ctrl-Z after the last cell", CLEAN.strip() + "\u001a"),
                form("semicolons", separatedBy(";").replace('.', ',').replace("\"", "")),
                form("tabs", separatedBy("\t").replace("\"", "")),
                form("bars", separatedBy("|")),
                form("a delimiter of two bytes", separatedBy("§"), "delimiter=§"),
                form(
                        "spaces as the delimiter",
                        separatedBy(" ").replace("Zoë Berg", "\"Zoë Berg\""),
                        "delimiter=RAW( )"),
                form("the word space", separatedBy(" ").replace("Zoë Berg", "\"Zoë Berg\""), "delimiter=space"),
                form("sep=", "sep=~\r\n" + separatedBy("~")),
                form("sep= in quotes after a mark", "\uFEFF\"sep=,\"\n" + CLEAN),
                form(
                        "all in quotes",
                        '"' + separatedBy("\",\"").replace("\"\"", "\"").strip().replace("\n", "\"\n\"") + '"'),
                form(
                        "all in quotes, with an empty row",
                        CLEAN.replace(HEADINGS, "\"id\",\"day\",\"customer\",\"total\"\n\"\",\"\",\"\",\"\"\n")),
                form("a space after each comma", separatedBy(", ")),
                form("spaces around each cell", separatedBy("  , \t").replace("\n", " \n ")),
                form("spaces in quoted headings", "\" id\",day\u00a0,\"customer \",total\n" + ROWS),
                form("trailing separators", CLEAN.replace("\n", ",\n")),
                form("trailing separators in the headings", HEADINGS.replace("\n", ",,\n") + ROWS),
                form("trailing separators in the rows", HEADINGS + ROWS.replace("\n", ",,\n")),
                form("an empty column", CLEAN.replaceAll("(?m)^(\\w+),", "$1,,")),
                form("empty rows", "\n\n" + CLEAN.replace("\n2", "\n\n  \n,,,\n2") + ",,,\n\n"),
                form("an empty row below the headings", HEADINGS + "\n" + ROWS),
                form("a title", "Orders, March\n\n" + CLEAN),
                form("a padded title", "Orders,,,\nFrom:,March,,\n,,,\n" + CLEAN),
                form("a long title", "Shop\nOrders\nMarch\n\nBy: Li; Omar\nDraft\n\n" + CLEAN),
                form("a title with quotes", "\"Best\" orders\n\n" + CLEAN),
                form("comments and an empty row", "# exported\n".repeat(30) + "\n" + CLEAN),
                form("skipped lines", "# a \"quote\n# b,c,d,e,f\n" + CLEAN, "skipLines=2"),
                form("a byte order mark", "\uFEFF" + CLEAN.replace("id", "\"id\"")),
                form("a byte order mark against charset", "\uFEFF" + CLEAN, "charset=windows-1252"),
                form("Excel's Unicode text", ("\uFEFF" + separatedBy("\t")).getBytes(UTF_16LE)),
                form("big-endian UTF-16", ("\uFEFF" + CLEAN).getBytes(UTF_16BE)),
                form("UTF-16 with charset", CLEAN.getBytes(UTF_16LE), "charset=UTF-16LE"),
                form("Windows with charset", CLEAN.getBytes(WINDOWS), "charset=windows-1252"),
                arguments("a String, whatever charset says", "\uFEFF" + CLEAN, "charset=windows-1252"),
                form("no headings", ROWS, NAMES),
                form("no headings, below a title", "Orders\n\n" + ROWS, NAMES),
                form("an empty heading, renamed", CLEAN.substring(2), "rename=column1 as id"),
                form(
                        "an empty heading, excluded",
                        "\"\"," + HEADINGS + ROWS.replaceAll("(?m)^", "9,"),
                        "exclude=column1"),
                form("a heading twice, renamed", "id,day,id,total\n" + ROWS, "rename=column3 as customer"),
                form("other headings", "a,a,,b\n" + ROWS, NAMES + "&skipLines=1"));
    }

    /** Each form is a table of one lake, which is much quicker than a lake for each. */
    @Test
    void givesTheSameRowsInEachForm() {
        List<Arguments> forms = readable().toList();
        for (int i = 0; i < forms.size(); i++) {
            Object[] form = forms.get(i).get();
            String uri = "iceberg:ns.t" + i + "?autoCreate=true&format=csv" + (form[2].equals("") ? "" : "&" + form[2]);

            assertThat(lake.send(uri, form[1]).getException()).as("%s", form[0]).isNull();

            assertThat(lake.schema("ns.t" + i))
                    .as("%s", form[0])
                    .isEqualTo("id long, day date, customer string, total double");
            assertThat(lake.rows("ns.t" + i))
                    .as("%s", form[0])
                    .containsExactly(
                            "{id=1, day=2026-03-14, customer=Zoë Berg, total=1212.5}",
                            "{id=2, day=2026-03-15, customer=Diaz, Omar, total=34.0}",
                            "{id=3, day=2026-03-16, customer=Li, total=7.25}");
        }
    }

    static Stream<Arguments> refused() {
        return Stream.of(
                form("Windows", CLEAN.getBytes(WINDOWS), "line 2 is not valid UTF-8. Set charset"),
                form("UTF-16 with no mark", CLEAN.getBytes(UTF_16LE), "Set charset"),
                form("half a UTF-16 character", new byte[] {-1, -2, 'a', 0, '\n', 0, 'b'}, "not valid UTF-16LE text"),
                form("a title with no empty row", "Orders\n" + CLEAN, "skipLines=1"),
                form("a padded title with no empty row", "Orders,,,\n" + CLEAN, "skipLines=1"),
                form("a title longer than the table", "A\nB\nC\nD\nE\n" + CLEAN, "skipLines=5"),
                form("a title as wide as the table", "Orders, March, 2026, draft\n\n" + CLEAN, "skipLines=2"),
                form("comments", "# exported\n".repeat(9) + CLEAN, "skipLines=9"),
                form("a comment as wide as the table", "# a, b, c, d\n" + CLEAN, "skipLines=1"),
                form("a code fence", "```csv\n" + CLEAN + "```\n", "skipLines=1"),
                form("groups above the headings", "Details,,,Values\n" + CLEAN, "skipLines=1"),
                form("units below the headings", HEADINGS + ",,,EUR\n" + ROWS, "line 2 looks like units"),
                form("no headings", ROWS, "header=false"),
                form("one row with no headings", "1,2026-03-14,Li,7.25", "header=false"),
                form("one heading too few", "day,customer,total\n" + ROWS, "give every column one"),
                form(
                        "a heading twice",
                        "id,day,id,total\n" + ROWS,
                        "cells 1 and 3 of line 1 have the same heading, id"),
                form("a heading twice in another case", "id,day,ID,total\n" + ROWS, "ID"),
                form("pandas' index", CLEAN.substring(2), "cell 1 (1) has no heading"),
                form(
                        "R's row names",
                        CLEAN.substring(2),
                        "rename=column1 as name, or leave it out with exclude=column1"),
                form("two empty headings", ",,customer,total\n" + ROWS, "their own include column2."),
                form("a heading twice, and its cure", "id,day,id,total\n" + ROWS, "rename=column3 as"),
                form("a real heading column1", ",day,column1,total\n" + ROWS, "Give it a heading of its own"),
                form("R's write.table", "day,customer,total\n" + ROWS, "skipLines=1 and header=false"),
                form("R's write.table with an empty cell", "a,b\n1,5,\n2,6,x\n3,7,y\n", "comment, set skipLines=1 and"),
                form("a title above rows", "Orders\n" + ROWS, "skipLines=1 and header=false"),
                form(
                        "a title above an empty heading",
                        "Orders\n" + CLEAN.substring(2),
                        "skipLines=1 with rename=column1"),
                form("a row that counts up", "1,2,3,4,5\n6,7,8,9,10\n", "columns=id long, name string"),
                form("a missing last cell", CLEAN.replace(",34", ""), "allowMissingCells=true"),
                form("numbers between spaces", "-0.003 0.083\n0.018 0.083\n", "delimiter=space and header=false"),
                form(
                        "headings between spaces",
                        "Chins Situps Jumps\n5 162 60\n12 101 101\n4 99 7\n",
                        "delimiter=space."),
                form("numbers that are lined up", "x    y\n1.5  2\n10.5 3\n", "just one space"),
                form("two delimiters", "a,b;c\n1,x;2\n", "Set delimiter"),
                form("two delimiters, and a cell too many", "a, b;c\nx, y;z\nx, y;z\nx, y;z;w\n", "Set delimiter"),
                form(
                        "decimal commas, and cells too many",
                        "a;b\n" + "1;1,5\n".repeat(4) + "2;2,5;x\n".repeat(2),
                        "cell 3 (x)"),
                form(
                        "one column with an empty row",
                        "name\nAda\nBo\n\nDiaz, Omar\n",
                        "set skipLines=0. If not, set skipLines=4."),
                form("a wide row after an empty one", "name,city\nAda,Oslo\n\nDiaz, Omar,Rome\n", "skipLines=0"),
                form("one column with commas", "total\n1,5\n2,5\n", "set a delimiter"),
                form("totals", CLEAN + "Total,,,1253.75\n", "line of totals"),
                form("a footer", CLEAN + "3 rows\n", "it has 1 of 4 cells"),
                form("two files in one", CLEAN + "\uFEFF" + CLEAN, "repeats the headings"),
                form("cut in a row", CLEAN + "4,2026-03", "cell 3, under customer, is missing"),
                form("cut in quotes", CLEAN + "4,2026-03-17,\"Di", "cut short"),
                form("a comma outside quotes", CLEAN.replace("\"", ""), "cell 5 (34) has no heading"),
                form("backslashes", CLEAN.replace("Omar", "\\\"O\\\""), "not after a backslash"),
                form("an open quote", CLEAN.replace("Omar\"", "Omar"), "where the row on line 3 ends"),
                form("NUL bytes", CLEAN.strip() + "\0\0\0", "cell 4, under total, holds a NUL"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("refused")
    void namesTheCauseAndLandsNothing(String name, Object body, String cause) {
        assertThat(lake.refuse(CSV, body, INVALID_ROW)).contains(cause);
        assertThat(lake.exists("ns.t")).isFalse();
    }

    static Stream<Arguments> tables() {
        return Stream.of(
                arguments("a;b\n1,5;2,5\n", "", "[{a=1.5, b=2.5}]"),
                arguments("a;b, c;d\nx;y, z;w\n", "", "[{a=x, b, c=y, z, d=w}]"),
                arguments("a,b\tc\nx,y\tz\n", "", "[{a,b=x,y, c=z}]"),
                arguments("a,b\nx,\"p;q\nr;s\nt;u\"\n", "", "[{a=x, b=p;q\nr;s\nt;u}]"),
                arguments("name\nDiaz, Omar\nBerg\nLi\n", "", "[{name=Diaz, Omar}, {name=Berg}, {name=Li}]"),
                arguments("name\n\"a,b\"\n\"c,d\"\n", "", "[{name=a,b}, {name=c,d}]"),
                arguments("name;\nx;\n", "", "[{name=x}]"),
                arguments("total\n1,5\n2,5\n", "&delimiter=;", "[{total=1.5}, {total=2.5}]"),
                arguments("a,b\n5\" disk,x\"y\"\n", "", "[{a=5\" disk, b=x\"y\"}]"),
                arguments("a\tb\n\"Heroes\" tour\tx\n\"open\ty\n", "", "[{a=\"Heroes\" tour, b=x}, {a=\"open, b=y}]"),
                arguments("a,b\n\" x \",\"\0\"\n\"\",\n", "", "[{a= x , b=\0}, {a=}]"),
                arguments("land,2025,2026\nDE,5,6\n", "", "[{land=DE, 2025=5, 2026=6}]"),
                arguments("land,1,2\nDE,5,6\n", "&header=true", "[{land=DE, 1=5, 2=6}]"),
                arguments("n,0,1,2,3,4\nx,.5,.5,.5,.5,.5\n", "", "[{n=x, 0=0.5, 1=0.5, 2=0.5, 3=0.5, 4=0.5}]"),
                arguments("a,b,c\n1,x,2\n3\n4,y\n", "&allowMissingCells=true", "[{a=1, b=x, c=2}, {a=3}, {a=4, b=y}]"),
                arguments("a,b\nx\ny\nz\n", "&allowMissingCells=true", "[{a=x}, {a=y}, {a=z}]"),
                arguments(
                        "1\n2,x\n3,y\n",
                        "&allowMissingCells=true&header=false&skipLines=0&columns=a long, b string",
                        "[{a=1}, {a=2, b=x}, {a=3, b=y}]"),
                arguments("a b\n555 1234\n30 123456\n", "", "[{a b=555 1234}, {a b=30 123456}]"),
                arguments("a b\n+49 30\n06 12\n", "", "[{a b=+49 30}, {a b=06 12}]"),
                arguments("a b\n1 212.5\n34 000.5\n", "", "[{a b=1212.5}, {a b=34000.5}]"),
                arguments("at\n52.5 13.4\n", "", "[{at=52.5 13.4}]"),
                arguments("1 2\n3 4\n", "&header=false&columns=a string", "[{a=1 2}, {a=3 4}]"),
                arguments("x,y\nNA,-\n1,2\n3,4\n", "", "[{x=NA, y=-}, {x=1, y=2}, {x=3, y=4}]"),
                arguments(
                        "x,y\ninf,nan\n1,2\n-Inf,4\n",
                        "",
                        "[{x=Infinity, y=NaN}, {x=1.0, y=2.0}, {x=-Infinity, y=4.0}]"),
                arguments("a,b\n\"\",\"\"\n", "", "[{a=, b=}]"),
                arguments("\"a,\",\"b,\"\n\"\",\"\"\n", "", "[{a,=, b,=}]"),
                arguments(
                        "a;b, c\nx;1,5\ny, z;2,5\nw;3,5\n",
                        "",
                        "[{a=x, b, c=1.5}, {a=y, z, b, c=2.5}, {a=w, b, c=3.5}]"),
                arguments("id;\"total, net\"\n1;2,5\n", "", "[{id=1, total, net=2.5}]"),
                arguments("5\" disk,8\" disk\na|b,c\n", "", "[{5\" disk=a|b, 8\" disk=c}]"),
                arguments("#,color\n1,#fff\n", "", "[{#=1, color=#fff}]"),
                arguments("year,n\n2026,1\nTotal,1\n", "&columns=year string", "[{year=2026, n=1}, {year=Total, n=1}]"),
                arguments("1,5;2,5\n", "&header=false&columns=a string, b string", "[{a=1,5, b=2,5}]"));
    }

    @ParameterizedTest
    @MethodSource("tables")
    void tellsTheDelimiterAndTheHeadingsFromText(String body, String options, String rows) {
        lake.write(CSV + options, body);

        assertThat(lake.rows("ns.t")).hasToString(rows);
    }

    @Test
    void refusesOptionsThatDoNotFitTheFile() {
        assertThat(lake.refuse(CSV + "&delimiter=;", CLEAN, INVALID_ROW)).contains("Set delimiter");
        assertThat(lake.refuse(CSV + "&skipLines=9", CLEAN, INVALID_ROW)).contains("ends on line 4", "skipLines");
        assertThat(lake.refuse(CSV + "&rowsPath=data", CLEAN, INVALID_ROW)).contains("rowsPath");
        assertThat(lake.refuse(CSV + "&" + NAMES, CLEAN, INVALID_ROW)).contains("repeats the headings");
        assertThat(lake.refuse(CSV + "&charset=US-ASCII", CLEAN.getBytes(UTF_8), INVALID_ROW))
                .contains("not valid US-ASCII", "charset");
        assertThat(lake.refuse(CSV + "&skipLines=1", CLEAN, INVALID_ROW))
                .contains("line 2 looks like a row", "skipLines=1 and header=false", "header=true");
    }

    @Test
    void namesTheLineThatDoesNotDecodeAndOtherCharsets() {
        byte[] mac = ("id,name\r\n" + "1,a\r\n".repeat(5000) + "2,Fran\u008Dois\r\n").getBytes(ISO_8859_1);

        assertThat(lake.refuse(CSV + "&charset=windows-1252", mac, INVALID_ROW))
                .contains("line 5002 is not valid windows-1252", "windows-1250", "x-MacRoman")
                .containsOnlyOnce("windows-1252");
    }

    @Test
    void takesTheCharsetOfTheContentType() {
        Lake.succeeded(
                lake.send(CREATE, CLEAN.getBytes(WINDOWS), Map.of("Content-Type", "text/csv; charset=windows-1252")));

        assertThat(lake.rows("ns.t").get(0)).contains("Zoë Berg");
    }

    @Test
    void succeedsWithNoRowsForHeadingsAlone() {
        for (String body : List.of(HEADINGS, HEADINGS.strip(), "Orders\n\n" + HEADINGS + ",,,\n", "\uFEFF", "\n\n")) {
            lake.write(CSV, body.getBytes(UTF_8));
        }

        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void logsWhatItPassesOverOrDoubts() {
        try (Warnings log = new Warnings()) {
            String body = "Orders\n\nname,note\nLi,\"\nBo,\"\nTotal,2\n";
            Lake.succeeded(lake.send(CREATE, body, Map.of("CamelFileName", "orders.csv")));

            assertThat(log.containing("the first 2 lines of orders.csv as a title"))
                    .hasSize(1);
            assertThat(log.containing("line 4 of orders.csv has a cell in quotes whose lines look like rows"))
                    .hasSize(1);
            assertThat(log.containing("Line 6 of orders.csv looks like a line of totals"))
                    .hasSize(1);
        }
    }
}
