package io.cameliceberg.internal.schema;

import static io.cameliceberg.testing.Lake.LETTERS;
import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.util.Map;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a new table gets its columns, its partitioning and its properties. */
class InferenceTest extends LakeTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            | {'s':'7','b':true,'l':7,'d':7.0,'e':1e3} | s string, b boolean, l long, d double, e double
            | {'p':10} {'p':10.5} {'q':[1,2.5]} | p double, q list<double>
            | {'n':1} {'n':18446744073709551615} | n decimal(38,0)
            | {'v':'x'} {'v':1.5} {'v':{'a':1}} | v string
            | {'v':1} {'v':'2'} | v long
            | {'a':null,'l':[],'o':{'x':[{}]},'id':1} | id long
            | {'a':null,'b':{'x':null,'y':1}} {'a':1,'b':{'x':[[],[true]]}} | a long, b struct<x list<list<boolean>>, y long>
            | {'userId':1,'a.b':1} {'USERID':2} | userId long, a.b long
            | {'t':'2026-03-01T12:00:00Z'} | t string
            &numbers=double | {'n':7,'l':[1]} | n double, l list<double>
            &inferTimestamps=true | {'z':'2026-03-01 12:00+02','t':'2026-03-01T12:00','d':'2026-03-01','s':'2026-13-01'} | z timestamptz, t timestamp, d date, s string
            &inferTimestamps=true | {'d':''} {'d':'2026-03-01'} | d date
            &nullValues=NULL | {'n':'NULL'} {'n':1} | n long
            &partitionSpec=day(e.TS) | {'e':{'ts':'2026-03-01T12:00:00Z'},'ts':'2026-03-01'} | e struct<ts timestamptz>, ts string
            &partitionSpec=hour(ts)&epochUnit=millis | {'ts':1772366400000} | ts timestamptz
            &partitionSpec=month(d)&dateFormat=dd/MM/yyyy | {'d':'03/04/2026'} | d date
            &columns=c.since date, id int not null | {'x':1,'ID':1,'c':{'name':'n'}} | c struct<since date, name string>, id int not null, x long
            &columns=m map<string,struct<a: int>> | {'m':{'k':{'b':true}}} | m map<string,struct<a int, b boolean>>
            &columns=id long&strictColumns=true&unknownFields=ignore | {'id':1,'x':1} | id long
            """)
    void infersFromTheFirstRows(String options, String rows, String schema) {
        lake.write(CREATE + (options == null ? "" : options), json(rows));

        assertThat(lake.schema("ns.t")).isEqualTo(schema);
    }

    @Test
    void takesTenThousandRowsAsTheFirst() {
        String first = "{'n':1}\n".repeat(9_999);
        lake.write(CREATE, json(first + "{'n':1.5,'late':1}"));
        assertThat(lake.schema("ns.t")).isEqualTo("n double, late long");

        String uri = "iceberg:ns.u?autoCreate=true";
        assertThat(lake.refuse(uri, json(first + "{'n':1} {'late':1}"), ErrorCode.UNKNOWN_FIELD))
                .contains("row 10001", "late has no column", "schemaEvolution=true");
        assertThat(lake.rows("ns.u")).isEmpty();
    }

    @Test
    void takesEightMebibytesAsTheFirst() {
        String large = "{'s':'" + "x".repeat(1 << 20) + "'}\n";

        lake.refuse(CREATE, json(large.repeat(8) + "{'late':1}"), ErrorCode.UNKNOWN_FIELD);
    }

    @Test
    void createsNoTableForAnExchangeThatIsBoundToFail() {
        lake.refuse(CREATE, json("{'zip':12345} {'zip':'AB1'}"), ErrorCode.TYPE_MISMATCH);
        lake.refuse(CREATE, json("{'a':null} {}"), ErrorCode.INVALID_ROW);
        lake.refuse(CREATE, json("{'a':1,'A':2}"), ErrorCode.INVALID_ROW);
        lake.refuse(CREATE, json("{'a.b':1,'a':{'b':2}}"), ErrorCode.INVALID_ROW);
        lake.refuse(CREATE, json("{'a':1,'':2}"), ErrorCode.UNKNOWN_FIELD);
        lake.refuse(CREATE + "&maxColumns=2", json("{'a':1,'b':{'c':1,'d':1}}"), ErrorCode.LIMIT_EXCEEDED);
        lake.refuse(CREATE + "&partitionSpec=day(ts)", json("{'a':1}"), ErrorCode.INVALID_OPTION);
        lake.refuse(CREATE + "&partitionSpec=day(ts)", json("{'ts':1}"), ErrorCode.INVALID_OPTION);
        lake.refuse("iceberg:ns.t", json("{'a':1}"), ErrorCode.NO_SUCH_TABLE);

        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void takesNothingFromARejectedRow() {
        lake.write(CREATE + "&partitionSpec=day(ts)&columns=id long not null&" + LETTERS, json("""
                        {'id':1,'ts':'yesterday'}
                        {'p':'text','only':1}
                        {'id':3,'p':9007199254740993,'unseated':1}
                        {'id':4,'p':1.5,'ts':'2026-03-01'}
                        """));

        assertThat(lake.schema("ns.t")).isEqualTo("id long not null, p double, ts date");
        assertThat(lake.ids("ns.t")).containsExactly(4L);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE))
                .containsExactly("TYPE_MISMATCH", "MISSING_VALUE", "TYPE_MISMATCH");
    }

    @Test
    void createsTheTableAsTheOptionsSay() {
        String uri = "iceberg:a.b.t?autoCreate=true&formatVersion=3&sortOrder=k desc&tableProperty.owner=me"
                + "&partitionSpec=${header.spec}&tableLocation=" + folder + "/elsewhere/";
        String rows = "{'k':1,'ts':'1969-12-31T23:59:59Z'} {'k':2,'ts':'1970-01-01T01:00:00+02:00'}";

        assertThat(lake.send(uri, json(rows), Map.of("spec", "(day(ts) as d)")).getException())
                .isNull();

        Table table = lake.table("a.b.t");
        assertThat(table.properties()).containsEntry("owner", "me").containsEntry("camel-iceberg.managed", "true");
        assertThat(table.location()).contains(folder + "/elsewhere/");
        assertThat(Tables.files(table))
                .map(file -> table.spec().partitionToPath(file.partition()))
                .containsExactly("d=1969-12-31");
        assertThat(Tables.records(table)).map(row -> row.getField("k")).containsExactly(2L, 1L);
    }

    @Test
    void holdsAnExistingTableToStrictColumns() {
        lake.write(CREATE, json("{'id':1,'name':'a'}"));
        String strict = "iceberg:ns.t?strictColumns=true&columns=";

        lake.write(strict + "name string, id long", json("{'id':2}"));
        assertThat(lake.refuse(strict + "id int, name string", json("{'id':3}"), ErrorCode.INVALID_OPTION))
                .contains("id is long in the table, but int in columns");
        lake.refuse(strict + "id long", json("{'id':4}"), ErrorCode.INVALID_OPTION);
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
    }
}
