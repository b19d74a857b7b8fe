package io.cameliceberg.internal.operation.upsert;

import static io.cameliceberg.error.ErrorCode.INVALID_OPTION;
import static io.cameliceberg.error.ErrorCode.INVALID_ROW;
import static io.cameliceberg.error.ErrorCode.MISSING_VALUE;
import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.apache.camel.Exchange;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpsertTest extends LakeTest {
    private static final String UPSERT = EVOLVE + "&operation=upsert&keys=id";
    private static final String DELETE = EVOLVE + "&operation=delete&keys=id";

    private void assertRows(String... rows) {
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder(rows);
    }

    private List<DeleteFile> deleteFiles() {
        return Tables.list(lake.table("ns.t").newScan().planFiles()).stream()
                .flatMap(task -> task.deletes().stream())
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"2,position,PARQUET", "3,position,PUFFIN", "2,equality,PARQUET", "3,equality,PARQUET"})
    void letsTheLastChangeWinAcrossPartitions(int version, String mode, FileFormat format) {
        String options = "&partitionSpec=region&formatVersion=" + version + "&deleteMode=" + mode;
        Exchange first = lake.write(
                UPSERT + options,
                json("{'id':1,'region':'eu','v':1} {'id':1,'region':'eu','v':2} {'id':2,'region':'eu','v':1}"
                        + "{'id':3,'region':'eu','v':1}"));
        lake.write(UPSERT + options, json("{'id':2,'region':'us'}"));
        lake.write(DELETE + options, json("{'id':3,'why':'other fields do not count'} {'id':99}"));

        assertRows("{id=1, region=eu, v=2}", "{id=2, region=us}");
        assertThat(first.getIn().getHeader(IcebergConstants.ROW_COUNT)).isEqualTo(4L);
        assertThat(lake.schema("ns.t")).isEqualTo("id long not null, region string, v long");
        assertThat(lake.table("ns.t").schema().identifierFieldNames()).containsExactly("id");
        assertThat(lake.table("ns.t").spec().fields()).hasSize(1);
        assertThat(deleteFiles()).isNotEmpty().allSatisfy(file -> {
            assertThat(file.format()).isEqualTo(format);
            assertThat(file.content())
                    .isEqualTo(mode.equals("equality") ? FileContent.EQUALITY_DELETES : FileContent.POSITION_DELETES);
        });
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '|',
            value = {
                "int; 7; '7'; -7",
                "string; 'é'; '\\u00e9'; ''",
                "boolean; true; 'TRUE'; false",
                "double; 1.5; 15e-1; -1.5",
                "float; 0.1; '0.1'; 'NaN'",
                "decimal(9,2); 1.5; '1.50'; 15",
                "decimal(30,2); -1.5; '-1.50'; 1.5",
                "date; '2026-03-01'; '2026-03-01'; '1969-12-31'",
                "time; '10:00'; '10:00:00.000'; '10:00:01'",
                "timestamptz; '2026-03-01T12:00:00Z'; '2026-03-01T14:00:00+02:00'; '2026-03-01T14:00:00Z'",
                "timestamp_ns; '2026-03-01T12:00:00.000000001'; '2026-03-01 12:00:00.000000001'; '2026-03-01T12:00:00'",
                "uuid; 'f0000000-0000-0000-0000-000000000001'; 'F0000000-0000-0000-0000-000000000001';"
                        + " '10000000-0000-0000-0000-000000000001'",
                "binary; '/wE='; '/wE='; 'AAE='",
                "fixed(2); '/wE='; '/wE='; 'AAE='"
            })
    void takesKeysOfEveryTypeByTheirValue(String type, String key, String same, String other) {
        boolean buckets = !List.of("boolean", "double", "float").contains(type);
        String uri = CREATE + "&operation=upsert&keys=k.id&formatVersion=3&columns=RAW(k.id " + type + ", v long)"
                + (buckets ? "&partitionSpec=bucket(2, k.id)" : "");
        lake.write(uri, json("{'k':{'id':" + key + "},'v':1} {'k':{'id':" + other + "},'v':2}"));
        lake.write(uri, json("{'K':{'ID':" + same + "},'v':3}"));

        assertThat(Tables.longs(lake.table("ns.t"), "v")).containsExactly(2L, 3L);
    }

    @Test
    void tellsTheColumnsOfAKeyApart() {
        String uri = CREATE + "&operation=upsert&keys=a, `b.c`";
        lake.write(uri, json("{'a':'x','b.c':'yz','v':1} {'a':'xy','b.c':'z','v':2} {'a':'x','b.c':'z','v':3}"));
        lake.write("iceberg:ns.t?operation=upsert", json("{'a':'xy','b.c':'z','v':4}"));

        assertThat(Tables.longs(lake.table("ns.t"), "v")).containsExactly(1L, 3L, 4L);
    }

    @Test
    void takesKeysFromAnExpression() {
        String uri = CREATE + "&operation=upsert&keys=${header.keys}";
        lake.write(CREATE, json("{'a':1,'b':1} {'a':2,'b':2} {'a':3}"));
        succeeded(lake.send(uri, json("{'a':1,'b':5}"), Map.of("keys", "a")));
        succeeded(lake.send(uri, json("{'a':9,'b':2}"), Map.of("keys", "b")));

        assertRows("{a=1, b=5}", "{a=9, b=2}", "{a=3}");
    }

    @Test
    void replacesEveryStoredRowOfAKey() {
        lake.write(CREATE, json("{'id':1,'v':1} {'id':1,'v':2} {'v':3}"));
        lake.write(UPSERT, json("{'id':1,'v':4} {'id':0,'v':5}"));

        assertRows("{id=1, v=4}", "{v=3}", "{id=0, v=5}");
    }

    @Test
    void refusesARowWithNoKeyBeforeItChangesATable() {
        lake.refuse(UPSERT, json("{'v':1}"), MISSING_VALUE);
        assertThat(lake.exists("ns.t")).isFalse();

        lake.write(
                UPSERT + "&" + Lake.LETTERS,
                json("{'id':null,'x':1} {'id':1} {'id':{'a':1},'y':1} {'id':'','z':1} {'id':'one'}"));

        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE))
                .containsExactly("MISSING_VALUE", "TYPE_MISMATCH", "MISSING_VALUE", "TYPE_MISMATCH");
        assertRows("{id=1}");
        assertThat(lake.schema("ns.t")).isEqualTo("id long not null");
        lake.refuse(DELETE, json("{'v':1}"), MISSING_VALUE);
        lake.refuse(DELETE, json("{'id':1.5}"), TYPE_MISMATCH);
    }

    @Test
    void commitsNothingForADeleteThatFindsNothing() {
        lake.write(DELETE, json("{'id':1}"));
        assertThat(lake.exists("ns.t")).isFalse();

        lake.write(UPSERT, json("{'id':1} {'id':3}"));
        Exchange nothing = lake.write(DELETE, json("{'id':2}"));

        assertThat(lake.table("ns.t").snapshots()).hasSize(1);
        assertThat(nothing.getIn().getHeaders()).doesNotContainKey(IcebergConstants.SNAPSHOT_ID);
        assertThat(lake.parquetFiles()).hasSize(1);
    }

    @Test
    void ignoresChangesThatAreOlder() {
        String uri = UPSERT + "&orderField=ts&cdcField=op";
        lake.write(uri, json("{'op':'c','id':1,'ts':5} {'op':'u','id':1,'ts':4} {'op':'c','id':2,'ts':9}"));
        lake.write(
                uri,
                json("{'op':'update','id':1,'ts':5} {'op':'D','id':2,'ts':8} {'op':'d','id':3,'ts':7}"
                        + "{'op':'insert','id':3,'ts':6} {'op':'r','id':4,'ts':1}"));
        assertRows("{op=update, id=1, ts=5}", "{op=c, id=2, ts=9}", "{op=r, id=4, ts=1}");

        lake.write(uri, json("{'op':'delete','id':2}"));
        assertThat(lake.ids("ns.t")).containsExactly(1L, 4L);
        lake.refuse(uri, json("{'op':'u','id':1}"), MISSING_VALUE);
        lake.refuse(uri, json("{'id':1,'ts':9}"), MISSING_VALUE);
        lake.refuse(uri, json("{'op':'x','id':1,'ts':9}"), INVALID_ROW);
    }

    @Test
    void ordersByText() {
        String uri = UPSERT + "&orderField=meta.lsn";
        lake.write(uri, json("{'id':1,'meta':{'lsn':'b'}} {'id':2,'meta':{'lsn':'b'}}"));
        lake.write(uri, json("{'id':1,'meta':{'lsn':'a'}} {'id':2,'meta':{'lsn':'c'}}"));

        assertRows("{id=1, meta={lsn=b}}", "{id=2, meta={lsn=c}}");
    }

    @ParameterizedTest
    @CsvSource({
        "9, 10",
        "-2, -1.5",
        "2026-03-01T10:00:00Z, 2026-03-01T10:00:00.500Z",
        "2026-03-01T12:00:00+02:00, 2026-03-01T11:00:00Z",
        "2026-03-01 12:00:00+02, 2026-03-01 11:30:00+0100",
        "2026-03-01T10:00, 2026-03-01 10:00:01"
    })
    void ordersTextByTheTimeOrNumberThatItSpells(String older, String newer) {
        String uri = UPSERT + "&orderField=at";
        lake.write(uri, List.of(Map.of("id", 1, "at", older)));
        lake.write(uri, List.of(Map.of("id", 2, "at", newer)));
        lake.write(uri, List.of(Map.of("id", 1, "at", newer)));
        lake.write(uri, List.of(Map.of("id", 2, "at", older)));
        lake.write(uri, List.of(Map.of("id", 3, "at", newer), Map.of("id", 3, "at", older)));

        assertThat(Tables.records(lake.table("ns.t")))
                .map(row -> row.getField("at"))
                .containsExactly(newer, newer, newer);
    }

    @Test
    void needsNoColumnForTheCdcField() {
        lake.write(CREATE, json("{'id':1}"));
        lake.write("iceberg:ns.t?operation=upsert&keys=id&cdcField=op", json("{'op':'d','id':1} {'op':'c','id':2}"));

        assertRows("{id=2}");
    }

    @Test
    void keepsAMarkedRowSoThatOrderHoldsAcrossADelete() {
        String options = "&orderField=ts&softDeleteField=gone&partitionSpec=v";
        lake.write(UPSERT + options, json("{'id':1,'ts':1,'v':'a','tags':[1]} {'id':2,'ts':1,'v':'b'}"));
        lake.write(DELETE + options, json("{'id':1,'ts':5} {'id':2} {'id':3,'ts':5}"));
        lake.write(UPSERT + options, json("{'id':1,'ts':4,'v':'x'} {'id':3,'ts':4,'v':'x'}"));
        assertRows("{id=1, ts=5, v=a, tags=[1], gone=true}", "{id=2, ts=1, v=b, gone=true}", "{id=3, ts=5, gone=true}");

        lake.write(
                UPSERT + options + "&cdcField=op",
                json("{'op':'u','id':1,'ts':6,'v':'y'} {'op':'c','id':4,'ts':1,'v':'z'} {'op':'d','id':4,'ts':2}"));
        assertThat(lake.rows("ns.t"))
                .hasSize(4)
                .contains("{id=1, ts=6, v=y, gone=false, op=u}", "{id=4, ts=2, v=z, gone=true, op=c}");
    }

    @Test
    void addsTheFlagForADeleteOrSaysHowTo() {
        lake.write(CREATE, json("{'id':1,'v':1}"));

        assertThat(lake.refuse(
                        "iceberg:ns.t?operation=delete&keys=id&softDeleteField=gone", json("{'id':1}"), INVALID_OPTION))
                .contains("no column gone", "schemaEvolution=true");
        lake.write(DELETE + "&softDeleteField=gone", json("{'id':1}"));

        assertRows("{id=1, v=1, gone=true}");
    }

    @Test
    void keepsUnchangedValuesThroughKeyChangesAndTruncations() {
        String uri = UPSERT + "&cdcFormat=debezium";
        String same = "'doc':'__debezium_unavailable_value'";
        lake.write(uri, json("{'op':'d','before':{'id':0}} {'op':'c','after':{'id':1,'doc':'long','n':0}}"));
        lake.write(
                uri,
                json("{'op':'u','after':{'id':1," + same + ",'n':1}} {'op':'c','after':{'id':2,'doc':'new'}}"
                        + "{'op':'u','after':{'id':2," + same + ",'n':2}}"
                        + "{'op':'u','before':{'id':1},'after':{'id':3," + same + ",'n':3}}"));
        assertRows("{id=3, doc=long, n=3}", "{id=2, doc=new, n=2}");
        assertThat(lake.refuse(
                        uri + "&deleteMode=equality", json("{'op':'u','after':{'id':2," + same + "}}"), INVALID_OPTION))
                .contains("deleteMode=position");

        lake.write(uri, json("{'op':'c','after':{'id':4}} {'op':'t'} {'op':'c','after':{'id':5}}"));
        assertRows("{id=5}");
        lake.write(uri, json("{'op':'t'}"));
        assertRows();
    }

    @Test
    void keepsTheOrderOfChangesThatComeThroughTwoEndpoints() {
        String batching = "&waitForCommit=false&batchPeriod=1h&batchCheck=${header.last}";
        lake.write(UPSERT, json("{'id':0}"));
        lake.write(DELETE + batching, json("{'id':1}"));
        lake.write(UPSERT + batching, json("{'id':1} {'id':2} {'id':3}"));
        lake.write(DELETE + batching, json("{'id':2} {'id':3}"));
        succeeded(lake.send(UPSERT + batching, json("{'id':3}"), Map.of("last", true)));

        await().untilAsserted(() -> assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 3L));
        assertThat(lake.table("ns.t").snapshots()).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"2,position", "3,position", "2,equality"})
    void appliesABodyLargerThanTheBufferAsOneSnapshot(int version, String mode) {
        lake.component.setMaxBufferBytes("1MiB");
        String uri = UPSERT + "&autoCompact=false&cdcField=op&formatVersion=" + version + "&deleteMode=" + mode;
        lake.write(uri, json("{'op':'c','id':0,'v':0} {'op':'c','id':-1,'v':-1}"));
        Map<Long, Long> expected = new HashMap<>(Map.of(0L, 0L, -1L, -1L));
        StringBuilder body = new StringBuilder();
        Random random = new Random(version);
        for (long v = 1; v < 20_000; v++) {
            long id = random.nextInt(4000);
            boolean deletes = random.nextInt(5) == 0;
            body.append("{'op':'" + (deletes ? "d" : "u") + "','id':" + id + ",'v':" + v + "}\n");
            expected.put(id, deletes ? null : v);
        }

        lake.write(uri, json(body.toString()));

        assertThat(Tables.longs(lake.table("ns.t"), "v"))
                .isEqualTo(expected.values().stream()
                        .filter(Objects::nonNull)
                        .sorted()
                        .toList());
        assertThat(lake.table("ns.t").snapshots()).hasSize(2);
        assertThat(lake.spillFiles()).isEmpty();
        assertThat(lake.component.getBufferedBytes()).isZero();
    }

    @Test
    void readsNoFileThatCannotHoldAKey() throws IOException {
        String uri = UPSERT + "&partitionSpec=bucket(2, id)";
        lake.write(uri, json("{'id':1} {'id':2} {'id':3}"));
        for (Path file : lake.parquetFiles()) {
            Files.delete(file);
        }

        lake.write(uri, json("{'id':0} {'id':9}"));

        assertThat(lake.table("ns.t").currentSnapshot().operation()).isEqualTo("append");
        assertThat(lake.send(uri + "&commitRetries=0", json("{'id':2}")).getException())
                .isNotNull();
    }

    @Test
    void writesToABranchAndSkipsALandedKey() {
        lake.write(UPSERT, json("{'id':1,'v':1}"));
        String uri = UPSERT + "&branch=audit&idempotencyKey=${header.key}";
        succeeded(lake.send(uri, json("{'id':1,'v':2}"), Map.of("key", "a")));
        Exchange again = succeeded(lake.send(uri, json("{'id':1,'v':3}"), Map.of("key", "a")));

        Table table = lake.table("ns.t");
        assertThat(again.getIn().getHeader(IcebergConstants.DUPLICATE)).isEqualTo(true);
        assertRows("{id=1, v=1}");
        assertThat(Tables.list(IcebergGenerics.read(table)
                        .useSnapshot(table.snapshot("audit").snapshotId())
                        .build()))
                .map(Tables::show)
                .containsExactly("{id=1, v=2}");
    }

    @Test
    void namesWhatIsWrongWithTheKeys() {
        lake.create("ns.old", new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())), 1);
        lake.write(CREATE, json("{'id':1,'tags':[1],'x':1.5}"));
        byte[] row = json("{'id':1,'x':1.5}");

        assertThat(lake.refuse("iceberg:ns.t?operation=upsert", row, INVALID_OPTION))
                .contains("Set keys");
        assertThat(lake.refuse("iceberg:ns.new?operation=upsert&autoCreate=true", row, INVALID_OPTION))
                .contains("Set keys");
        assertThat(lake.refuse(CREATE + "&operation=upsert&keys=tags", row, INVALID_OPTION))
                .contains("tags is a list");
        assertThat(lake.refuse(CREATE + "&operation=upsert&keys=no", row, INVALID_OPTION))
                .contains("no column no");
        assertThat(lake.refuse(UPSERT + "&softDeleteField=x", row, INVALID_OPTION))
                .contains("must be a boolean");
        assertThat(lake.refuse(CREATE + "&operation=upsert&keys=x&deleteMode=equality", row, INVALID_OPTION))
                .contains("float");
        assertThat(lake.refuse("iceberg:ns.old?operation=upsert&keys=id", json("{'id':1}"), INVALID_OPTION))
                .contains("version 1");
    }

    @ParameterizedTest
    @CsvSource({
        "keys=id, keys is for operation=upsert",
        "operation=delete&cdcFormat=debezium, cdcFormat is for operation=append or operation=upsert",
        "operation=upsert&keys=id id, keys",
        "operation=upsert&cdcFormat=canal, cdcFormat must be debezium",
        "operation=upsert&cdcFormat=debezium&cdcField=op, not both",
        "operation=upsert&deleteMode=equality&orderField=ts, orderField needs the stored row",
        "operation=upsert&deleteMode=equality&softDeleteField=gone, softDeleteField needs the stored row",
        "operation=upsert&softDeleteField=a.b, top level",
        "operation=overwrite&batchCount=5, batchCount cannot go with an overwrite",
        "operation=replace&deadLetterUri=log:bad, deadLetterUri cannot go with an overwrite",
        "operation=replace&branch=b, cannot go with branch",
        "operation=overwrite&filter=, filter",
        "operation=overwritePartitions&filter=id > 1, filter is for operation=overwrite",
        "allowEmpty=true, allowEmpty is for the overwrites",
        "atomicTables=true, atomicTables needs a REST catalog"
    })
    void failsTheStartOnOptionsThatDoNotSuitTheOperation(String options, String message) {
        assertThatThrownBy(
                        () -> lake.camel.getEndpoint("iceberg:ns.t?" + options).createProducer())
                .hasMessageStartingWith("INVALID_OPTION")
                .hasMessageContaining(message);
    }
}
