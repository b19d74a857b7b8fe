package io.cameliceberg.internal.operation.append;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChangeLogTest extends LakeTest {
    private static final String LOG = CREATE + "&cdcFormat=debezium";
    private static final String CDC = "_cdc struct<op string, ts timestamptz, position string>";
    private static final String INSERT = "{'op':'c','after':{'id':1,'v':'a'}}";
    private static final String LEFT_OUT = "'__debezium_unavailable_value'";

    private void write(String uri, String... events) {
        lake.write(uri, json(String.join("\n", events)));
    }

    /** An event with its schema part. */
    private static String described(String payload) {
        return "{'schema':{'type':'struct','fields':[{'type':'struct','field':'after','fields':["
                + "{'type':'int32','optional':false,'field':'id'},"
                + "{'type':'int32','name':'io.debezium.time.Date','optional':false,'field':'born'},"
                + "{'type':'array','items':{'type':'float'},'field':'scores'}]}]},'payload':" + payload + "}";
    }

    private List<String> cdc(String field) {
        return Tables.records(lake.table("ns.t")).stream()
                .map(row -> String.valueOf(((Record) row.getField("_cdc")).getField(field)))
                .toList();
    }

    /** Logs a change from each of these source blocks, and returns their positions. */
    private List<String> positions(String... sources) {
        write(
                LOG,
                IntStream.range(0, sources.length)
                        .mapToObj(i -> "{'op':'" + (sources[i].contains("snapshot") ? "r" : "u")
                                + "','after':{'id':1},'source':{" + sources[i] + "}}")
                        .toArray(String[]::new));
        return cdc("position");
    }

    @Test
    void hasARowForEachChangeAndNoneForOtherEvents() {
        write(
                LOG + "&skipEmptyRows=true",
                INSERT,
                "{'ts_ms':5}",
                "{'op':'u','before':{'id':1,'v':'a'},'after':{'id':1,'v':'b'}}",
                "{'ddl':'alter table t add w int','source':{}}",
                "{'op':'d','before':{'id':1}}",
                "null",
                "{'op':'m','message':{}}",
                "{'status':'END','event_count':3}",
                "{'op':'t'}");

        assertThat(lake.schema("ns.t")).isEqualTo("id long, v string, " + CDC);
        assertThat(lake.rows("ns.t"))
                .containsExactly(
                        "{id=1, v=a, _cdc={op=c}}", "{id=1, v=b, _cdc={op=u}}", "{id=1, _cdc={op=d}}", "{_cdc={op=t}}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{'op':'t'}", "{'op':'d','before':{'id':1}}"})
    void takesItsColumnsFromTheSchemaOfAnyFirstEvent(String first) {
        write(LOG, described(first));
        write(LOG, described("{'op':'c','after':{'id':1,'born':1}}"));

        assertThat(lake.schema("ns.t")).isEqualTo("id int, born date, scores list<float>, " + CDC);
        assertThat(lake.rows("ns.t")).hasSize(2).contains("{id=1, born=1970-01-02, _cdc={op=c}}");
    }

    @Test
    void hasTheTimeOfTheChangeInTheSourceAndCanBePartitionedByIt() {
        write(
                LOG + "&partitionSpec=day(_cdc.ts)&epochUnit=seconds&timestampFormat=dd.MM.yyyy HH:mm&inferDepth=1",
                "{'op':'c','after':{'id':1},'ts_ms':9000,'source':{'ts_ms':1000,'ts_us':1000007}}",
                "{'op':'c','after':{'id':2},'ts_ms':9000,'source':{'ts_ms':86400001}}",
                "{'op':'r','after':{'id':3},'ts_ms':9000,'source':{'ts_ms':0}}",
                "{'op':'c','after':{'id':4},'source':null}");

        assertThat(cdc("ts"))
                .containsExactlyInAnyOrder(
                        "1970-01-01T00:00:01.000007Z", "1970-01-02T00:00:00.001Z", "1970-01-01T00:00:09Z", "null");
        assertThat(lake.parquetFiles()).hasSize(3);
        assertThat(lake.refuse(LOG, json("{'op':'t','source':{'ts_ms':'noon'}}"), ErrorCode.INVALID_ROW))
                .contains("ts_ms", "noon");
    }

    @Test
    void sortsPostgresChangesByCommitAndAfterTheSnapshot() {
        assertThat(positions(
                        "'snapshot':'last','lsn':200,'sequence':'[null,\\'200\\']'",
                        "'lsn':15,'sequence':'[null,\\'15\\']'",
                        "'lsn':300,'sequence':'[\\'255\\',\\'300\\']'",
                        "'lsn':16,'sequence':'[\\'400\\',\\'16\\']'",
                        "'snapshot':'incremental','lsn':null,'sequence':'[\\'500\\',\\'4294967296\\']'"))
                .isSorted()
                .containsExactly(
                        "00000000/00000000 snapshot 00000000/000000C8",
                        "00000000/00000000 wal 00000000/0000000F",
                        "00000000/000000FF wal 00000000/0000012C",
                        "00000000/00000190 wal 00000000/00000010",
                        "00000000/000001F4 wal 00000001/00000000");
    }

    @Test
    void sortsMySqlChangesByFileOffsetAndRow() {
        assertThat(positions(
                        "'snapshot':'true','file':'binlog.000009','pos':99,'row':0,'gtid':null",
                        "'file':'binlog.000009','pos':100,'row':9",
                        "'file':'binlog.000009','pos':100,'row':10",
                        "'file':'binlog.000010','pos':4,'row':0,'gtid':'3e11fa47:23'"))
                .isSorted()
                .endsWith("binlog.000010 0000000004 0000000000 3e11fa47:23");
    }

    @Test
    void sortsSqlServerChangesByCommit() {
        assertThat(positions(
                        "'snapshot':'true','commit_lsn':'00000027:00000758:0005','change_lsn':null",
                        "'commit_lsn':'00000027:00000ac0:0007','change_lsn':'00000027:00000ac0:0002'",
                        "'commit_lsn':'00000027:00000db0:0007','change_lsn':'00000027:00000001:0002',"
                                + "'event_serial_no':2"))
                .isSorted()
                .endsWith("00000027:00000db0:0007 00000027:00000001:0002 0000000002");
    }

    @Test
    void sortsOracleChangesByCommit() {
        assertThat(positions(
                        "'snapshot':'true','scn':'98','commit_scn':null,'ssn':0",
                        "'scn':'97','commit_scn':'99'",
                        "'scn':'9','commit_scn':'100','rs_id':'0x000007.000a1b2c.0010','ssn':3"))
                .isSorted()
                .endsWith("00000000000000000100 00000000000000000009 0x000007.000a1b2c.0010 0000000003");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&unknownFields=ignore", "&unknownFields=rescue", "&schemaEvolution=true"})
    void namesTheValuesThatTheSourceLeftOut(String options) {
        String uri = LOG + "&rename=v as w&exclude=secret" + options;
        write(uri, INSERT);

        write(
                uri,
                "{'op':'u','after':{'id':2,'v':" + LEFT_OUT + ",'secret':" + LEFT_OUT + "}}",
                "{'op':'u','before':{'id':3,'v':'old'},'after':{'id':3,'v':" + LEFT_OUT + "}}",
                "{'op':'u','after':{'id':4,'v':null}}");

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1, w=a, _cdc={op=c}}",
                        "{id=2, _cdc={op=u, unavailable=[w]}}",
                        "{id=3, w=old, _cdc={op=u}}",
                        "{id=4, _cdc={op=u}}");
    }

    @Test
    void namesANullThatMayStandForAnUnchangedValue() {
        String row = "{'id':1,'born':null,'scores':null}";

        write(
                LOG,
                described("{'op':'u','after':" + row + "}"),
                described("{'op':'u','before':" + row + ",'after':" + row + "}"),
                described("{'op':'d','before':" + row + ",'source':{'connector':'mysql'}}"),
                described("{'op':'c','after':" + row + ",'source':{'connector':'mysql'}}"));

        assertThat(cdc("unavailable")).containsExactly("[scores]", "null", "null", "null");
    }

    @Test
    void strictColumnsNeedNotNameCdcButGetNoNewField() {
        String strict = LOG + "&strictColumns=true&columns=id long, v string";
        write(strict, INSERT);

        assertThat(lake.refuse(strict, json("{'op':'u','after':{'v':" + LEFT_OUT + "}}"), ErrorCode.UNKNOWN_FIELD))
                .contains("_cdc.unavailable list<string>");
        assertThat(lake.schema("ns.t")).isEqualTo("id long, v string, " + CDC);
    }

    @Test
    void aTableWithoutCdcGetsItOnlyWithSchemaEvolution() {
        write(CREATE, "{'id':0,'v':'plain'}");

        assertThat(lake.refuse(LOG + "&unknownFields=ignore", json(INSERT), ErrorCode.UNKNOWN_FIELD))
                .contains("_cdc", "operation=upsert", "schemaEvolution=true");
        write(LOG + "&schemaEvolution=true", INSERT);

        assertThat(lake.schema("ns.t")).isEqualTo("id long, v string, " + CDC);
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=0, v=plain}", "{id=1, v=a, _cdc={op=c}}");
    }

    @Test
    void leavesAMirrorAlone() {
        write(LOG + "&operation=upsert&keys=id", INSERT);

        assertThat(lake.refuse(LOG + "&schemaEvolution=true", json(INSERT), ErrorCode.INVALID_OPTION))
                .contains("identifier fields", "operation=upsert");
        assertThat(lake.schema("ns.t")).isEqualTo("id long not null, v string");
    }

    @Test
    void aSourceColumnNamedCdcMustBeRenamed() {
        String event = "{'op':'c','after':{'id':1,'_CDC':'theirs'}}";

        assertThat(lake.refuse(LOG, json(event), ErrorCode.INVALID_ROW)).contains("rename=_cdc as source_cdc");
        write(LOG + "&rename=_cdc as source_cdc&column.site=oslo", event);

        assertThat(lake.rows("ns.t")).containsExactly("{id=1, source_cdc=theirs, site=oslo, _cdc={op=c}}");
    }

    @Test
    void replaysItsLettersOnlyAsChangesForALog() {
        String letters = "&deadLetterTable=ns.rejected";
        String replay = "iceberg:ns.t?operation=replay&schemaEvolution=true" + letters;
        write(LOG + letters, INSERT);
        write(LOG + letters, "{'op':'d','before':{'id':1,'new':2},'source':{'ts_ms':1}}", "{'id':2}");

        assertThat(lake.refuse(replay, null, ErrorCode.INVALID_OPTION)).contains("Set cdcFormat");
        lake.refuse(replay + "&cdcFormat=debezium&keys=id&orderField=id", null, ErrorCode.INVALID_OPTION);
        lake.write(replay + "&cdcFormat=debezium", null);

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1, v=a, _cdc={op=c}}", "{id=1, _cdc={op=d, ts=1970-01-01T00:00:00.001Z}, new=2}");
        assertThat(lake.rows("ns.rejected")).singleElement().asString().contains("has no op");
    }

    @Test
    void unwrapsEveryRowOfAParquetFile() throws IOException {
        write("iceberg:ns.raw?autoCreate=true", INSERT, INSERT.replace('1', '2'), INSERT.replace('1', '3'));

        lake.write(LOG, Files.readAllBytes(lake.parquetFiles().get(0)));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L);
        assertThat(cdc("op")).containsOnly("c");
    }

    @Test
    void anAppendDoesNotInheritTheComponentsFormat() {
        lake.component.getConfiguration().setCdcFormat("debezium");

        write(CREATE, "{'id':1}");
        write("iceberg:ns.log?autoCreate=true&cdcFormat=debezium", INSERT);

        assertThat(lake.rows("ns.t")).containsExactly("{id=1}");
        assertThat(lake.rows("ns.log")).containsExactly("{id=1, v=a, _cdc={op=c}}");
    }
}
