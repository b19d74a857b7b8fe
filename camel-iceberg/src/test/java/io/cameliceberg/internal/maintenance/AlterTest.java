package io.cameliceberg.internal.maintenance;

import static io.cameliceberg.internal.maintenance.MaintainedTable.PLAIN;
import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.scan.DataFileReader;
import io.cameliceberg.testing.AddedFile;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Rewrites;
import io.cameliceberg.testing.Tables;
import io.cameliceberg.testing.Warnings;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.MetadataTableType;
import org.apache.iceberg.MetadataTableUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AlterTest extends LakeTest {
    static final String ALTER = MaintainedTable.TABLE + "operation=alter&";
    private static final String RESCUE = PLAIN + "&onTypeMismatch=rescue&unknownFields=rescue";

    private Table table() {
        return lake.table("ns.t");
    }

    private String metadataFile() {
        return ((BaseTable) table()).operations().current().metadataFileLocation();
    }

    /** Runs it twice, and the second run must change nothing. */
    private Map<String, Object> alter(String options) {
        Map<String, Object> report = MaintainedTable.run(lake, ALTER + options);
        String after = metadataFile();
        assertThat(MaintainedTable.run(lake, ALTER + options)).containsEntry("changes", List.of());
        assertThat(metadataFile()).isEqualTo(after);
        return report;
    }

    /** The table and its folder must stay as they were. */
    private String refused(String options, ErrorCode code) {
        List<Path> before = MaintainedTable.stored(table(), "");
        String message = lake.refuse(ALTER + options, null, code);
        assertThat(lake.refuse(ALTER + options + "&dryRun=true", null, code)).isEqualTo(message);
        assertThat(MaintainedTable.stored(table(), "")).isEqualTo(before);
        return message;
    }

    private List<String> rowsAt(long snapshotId) {
        return Tables.list(IcebergGenerics.read(table()).useSnapshot(snapshotId).build()).stream()
                .map(Tables::show)
                .toList();
    }

    private List<String> locations() {
        return Tables.files(table()).stream().map(DataFile::location).toList();
    }

    @Test
    void convertsStoredValuesByTheValueRules() {
        String types = "a long, b double, c double, d string, e date, f decimal(5,2), g string, h long, i boolean,"
                + " j timestamp, k struct<x long>, l string, m list<long>, n map<string,long>, o string, p string";
        lake.write(
                PLAIN + "&columns=" + types,
                json("{'a':12,'b':0.1,'c':3.0,'d':'14.03.2026','e':'2026-03-01','f':1.5,'g':'1.212,5','h':1772355600,"
                        + "'i':true,'j':'2026-03-01T10:00:00','k':{'x':1},'l':'{\\'y\\':[2]}','m':[1,null],"
                        + "'n':{'7':8},'o':'n/a','p':'007'} {}"));
        long before = table().currentSnapshot().snapshotId();
        List<String> rowsBefore = lake.rows("ns.t");
        String wanted = "a double, b decimal(5,2), c long, d date, e timestamp, f decimal(9,4), g double,"
                + " h timestamptz, i string, j timestamptz, k string, l struct<y list<long>>, m list<double>,"
                + " n map<int,string>, o long, p int";

        Map<String, Object> report = alter("columns=" + wanted + "&dateFormat=dd.MM.yyyy&timeZone=Europe/Berlin"
                + "&epochUnit=seconds&decimalSeparator=,&groupingSeparator=.&nullValues=n/a");

        assertThat(lake.schema("ns.t")).isEqualTo(wanted);
        assertThat(lake.rows("ns.t"))
                .containsExactly(
                        "{a=12.0, b=0.10, c=3, d=2026-03-14, e=2026-03-01T00:00, f=1.5000, g=1212.5,"
                                + " h=2026-03-01T09:00Z, i=true, j=2026-03-01T09:00Z, k={\"x\":1}, l={y=[2]},"
                                + " m=[1.0, null], n={7=8}, p=7}",
                        "{}");
        assertThat(report)
                .containsEntry("rowsWritten", 2L)
                .extractingByKey("changes", InstanceOfAssertFactories.LIST)
                .contains("retyped a from long to double", "retyped m.element from long to double");
        assertThat(table().currentSnapshot().operation()).isEqualTo("replace");
        assertThat(table().currentSnapshot().parentId()).isEqualTo(before);
        assertThat(rowsAt(before)).isEqualTo(rowsBefore);
        // A file from before reads the same as its copy, under the formats that were used.
        assertThat(convertedAt(before)).isEqualTo(lake.rows("ns.t"));
    }

    /** The files of an earlier snapshot under the current schema, as a lagging tail reads them. */
    private List<String> convertedAt(long snapshotId) {
        Table table = table();
        return Tables.list(table.newScan().useSnapshot(snapshotId).planFiles()).stream()
                .flatMap(task -> Tables.list(new DataFileReader(table).read(task, table.schema())).stream())
                .map(Tables::show)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "avro"})
    void readsAnOldFileThroughEachRetypeSince(String format) {
        Table table = lake.create("ns.t", new Schema(NestedField.optional(1, "v", Types.LongType.get())), 2);
        table.updateProperties().set("write.format.default", format).commit();
        table.newAppend()
                .appendFile(Rewrites.write(
                        table, List.of(GenericRecord.create(table.schema()).copy("v", 12L))))
                .commit();
        table.updateProperties().remove("write.format.default").commit();
        Schema first = table.schema();
        long before = table.currentSnapshot().snapshotId();

        alter("columns=v double");
        alter("columns=w string&rename=v as w");

        assertThat(convertedAt(before)).isEqualTo(lake.rows("ns.t")).containsExactly("{w=12.0}");
        FileScanTask copy = MaintainedTable.tasks(table).get(0);
        assertThat(Tables.list(new DataFileReader(table).read(copy, first)))
                .map(Tables::show)
                .containsExactly("{v=12}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    {"v":"1"} {"v":"x"}               | v long              | v of ns.t from string to long: the value "x"
                    {"v":9007199254740993}            | v double            | the value 9007199254740993
                    {"v":1.255}                       | v decimal(5,2)      | the value 1.255
                    {"v":3000000000}                  | v int               | the value 3000000000
                    {"v":"2026-03-01T10:00:00"}       | v timestamptz       | timeZone
                    {"v":[{"p":1},{"p":1.5}]}         | v.p long            | v.element.p of ns.t
                    {"v":{"a":1,"b":2}}               | v list<long>        | from struct to list
                    {"v":"{\\"a\\":1,\\"b\\":2}"}     | v struct<a: long>   | has the field v.b, which that type lacks
                    {"v":1} {"w":1}                   | v long not null     | v is to be required
                    {"v":[1,null]}                    | v list<long not null> | v.element is to be required
                    {"v":1}                           | w long not null     | w is to be required
                    """)
    void changesNothingIfAStoredValueDoesNotFit(String rows, String columns, String message) {
        lake.write(PLAIN, rows);

        assertThat(refused("columns=" + columns, ErrorCode.TYPE_MISMATCH)).contains(message);
    }

    @Test
    void deletesTheFilesOfEarlierPartitionsWhenALaterOneFails() {
        lake.write(PLAIN + "&partitionSpec=p", json("{'p':1,'v':'1'} {'p':2,'v':'x'} {'p':3,'v':'3'}"));

        assertThat(refused("columns=v long", ErrorCode.TYPE_MISMATCH)).contains("\"x\"");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void keepsKeysAndDeletesAndPassesOverDeletedValuesThatDoNotFit(int format) {
        String upsert = PLAIN + "&operation=upsert&keys=id&formatVersion=" + format;
        lake.write(upsert, json("{'id':1,'v':'x'} {'id':2,'v':'2'} {'id':3,'v':'y'}"));
        lake.write(upsert, json("{'id':1,'v':'1'}"));
        MaintainedTable.deleteByKey(table(), 3);

        assertThat(alter("columns=id string, v long")).containsEntry("deleteFilesRemoved", 2L);

        assertThat(lake.schema("ns.t")).isEqualTo("id string not null, v long");
        assertThat(table().schema().identifierFieldNames()).containsExactly("id");
        assertThat(MaintainedTable.total(table(), "delete-files")).isZero();
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, v=1}", "{id=2, v=2}");
        MaintainedTable.assertStoresExactlyWhatItHolds(table());
    }

    @Test
    void keepsRowLineageAndAllThatDescribesTheColumn() {
        Table table = lake.create("ns.t", new Schema(NestedField.required(1, "id", Types.LongType.get())), 3);
        lake.write(PLAIN, json("{'id':1}"));
        table.refresh();
        table.updateSchema()
                .addRequiredColumn("v", Types.LongType.get(), "the total", Expressions.lit(5L))
                .updateColumnDefault("v", Expressions.lit(6L))
                .commit();
        table.replaceSortOrder().desc("v").commit();
        table.updateProperties()
                .set("write.metadata.metrics.column.v", "full")
                .set("camel-iceberg.column-origins.v1.source", "1:2,2:1")
                .commit();
        lake.write(PLAIN, json("{'id':2,'v':9} {'id':3,'v':10}"));
        List<String> lineage = lineage();

        alter("columns=w string not null&rename=v as w");

        table.refresh();
        NestedField w = table.schema().findField("w");
        assertThat(List.of(
                        w.doc(), w.initialDefault().toString(), w.writeDefault().toString()))
                .containsExactly("the total", "5", "6");
        assertThat(lake.rows("ns.t")).containsExactly("{id=2, w=9}", "{id=1, w=5}", "{id=3, w=10}");
        assertThat(lineage()).containsExactlyInAnyOrderElementsOf(lineage);
        assertThat(table.sortOrder().fields().get(0).sourceId()).isEqualTo(w.fieldId());
        assertThat(table.properties())
                .containsEntry("write.metadata.metrics.column.w", "full")
                .doesNotContainKey("write.metadata.metrics.column.v")
                .containsEntry("camel-iceberg.column-origins.v1.source", "1:2," + w.fieldId() + ":1");
    }

    private List<String> lineage() {
        Schema lineage = new Schema(
                table().schema().findField("id"), MetadataColumns.ROW_ID, MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER);
        return Tables.list(IcebergGenerics.read(table()).project(lineage).build()).stream()
                .map(Tables::show)
                .toList();
    }

    @Test
    void retypesAFileWithoutFieldIdsAndMovesTheNameMapping() {
        Table table = lake.create("ns.t", new Schema(NestedField.optional(1, "v", Types.StringType.get())), 2);
        AddedFile file = new AddedFile("optional binary v (STRING);");
        file.row().add("v", "41");
        file.addTo(table);
        long before = table.currentSnapshot().snapshotId();

        alter("columns=v long");

        assertThat(lake.rows("ns.t")).isEqualTo(convertedAt(before)).containsExactly("{v=41}");
        String mapping = table().properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        assertThat(NameMappingParser.fromJson(mapping).find("v").id()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    1 | p             | p string
                    2 | p             | p string
                    3 | p             | p string
                    2 | bucket(4, p)  | p string
                    3 | truncate(5, p)| p decimal(9,2)
                    2 | day(d), p     | d timestamp
                    """)
    void retypesAPartitionSourceAndLeavesEverySnapshotReadable(int format, String spec, String columns) {
        lake.create(
                "ns.t",
                new Schema(
                        NestedField.optional(1, "id", Types.LongType.get()),
                        NestedField.optional(2, "p", Types.LongType.get()),
                        NestedField.optional(3, "d", Types.DateType.get())),
                format);
        alter("partitionSpec=" + spec + "&sortOrder=p");
        lake.write(PLAIN, json("{'id':1,'p':1,'d':'2026-03-01'} {'id':2,'p':7,'d':'2026-03-02'} {'id':3,'p':7}"));
        if (format > 1) {
            MaintainedTable.deleteByPosition(table(), id -> id == 3);
        }
        long before = table().currentSnapshot().snapshotId();
        List<String> rowsBefore = rowsAt(before);

        alter("columns=" + columns);

        assertThat(lake.rows("ns.t"))
                .hasSameSizeAs(rowsBefore)
                .containsExactlyInAnyOrderElementsOf(convertedAt(before));
        assertThat(rowsAt(before)).containsExactlyInAnyOrderElementsOf(rowsBefore);
        assertThat(Tables.files(table()))
                .allMatch(file -> file.specId() == table().spec().specId());
        for (MetadataTableType type : List.of(MetadataTableType.PARTITIONS, MetadataTableType.ALL_ENTRIES)) {
            Table metadata = MetadataTableUtils.createMetadataTableInstance(table(), type);
            assertThat(Tables.list(metadata.newScan().planFiles()))
                    .allSatisfy(task ->
                            assertThat(Tables.list(task.asDataTask().rows())).isNotEmpty());
        }
        lake.write(PLAIN, json("{'id':4,'p':7}"));
        MaintainedTable.run(lake, MaintainedTable.COMPACT);
        MaintainedTable.run(lake, MaintainedTable.EXPIRE);
        assertThat(lake.ids("ns.t")).contains(1L, 2L, 4L).hasSize(rowsBefore.size() + 1);
        MaintainedTable.assertStoresExactlyWhatItHolds(table());
    }

    @Test
    void putsRewrittenFilesIntoTheNewPartitions() {
        lake.write(PLAIN + "&partitionSpec=card", json("{'card':1,'ts':'2026-03-01T09:00:00Z'}"));
        lake.write(PLAIN, json("{'card':2,'ts':'2026-03-01T10:00:00Z'} {'card':2,'ts':'2026-03-02T10:00:00Z'}"));

        alter("columns=ts timestamptz&exclude=card&partitionSpec=day(ts) as d");

        assertThat(Tables.files(table()))
                .map(file -> table().spec().partitionToPath(file.partition()) + ":" + file.recordCount())
                .containsExactlyInAnyOrder("d=2026-03-01:2", "d=2026-03-02:1");
    }

    @Test
    void rewritesNoFileForWhatIcebergCanChangeInPlace() {
        lake.write(
                RESCUE + "&columns=i int not null, f float, d decimal(5,2), who struct<city string>, n long",
                json("{'i':1,'f':0.5,'d':1.25,'who':{'city':'Oslo'},'n':2,'items':[{'q':1}]} {'i':2,'n':3,'f':'x'}"));
        List<String> files = locations();

        Map<String, Object> report = alter("columns=i long, f double, d decimal(9,2), who.zip int, n long not null,"
                + " items.note string, extra.a date&rename=who.city as town, items.q as qty"
                + "&partitionSpec=bucket(2, i)&sortOrder=who.town desc&tableProperty.owner=us"
                + "&tableProperty.format-version=3");

        assertThat(report.get("changes"))
                .isEqualTo(List.of(
                        "made i optional",
                        "widened i from int to long",
                        "widened f from float to double",
                        "widened d from decimal(5, 2) to decimal(9, 2)",
                        "renamed who.city to town",
                        "added who.zip int",
                        "made n required",
                        "renamed items.element.q to qty",
                        "added items.element.note string",
                        "added extra struct",
                        "partitioned by (bucket[2](i))",
                        "sorted by (who.town)",
                        "upgraded to format version 3",
                        "set the property owner"));
        assertThat(locations()).isEqualTo(files);
        assertThat(lake.rows("ns.t")).contains("{i=1, f=0.5, d=1.25, who={town=Oslo}, n=2, items=[{qty=1}]}");
    }

    @Test
    void swapsTwoNamesOnce() {
        lake.write(PLAIN, json("{'a':1,'b':'x','c':{'d':2}}"));

        alter("rename=a as b, b as a, c as e, e.d as f");

        assertThat(lake.rows("ns.t")).containsExactly("{b=1, a=x, e={f=2}}");
    }

    @Test
    void movesRescuedValuesThatNowFitAndRewritesOnlyTheirFiles() {
        String rescue = RESCUE + "&columns=id long, n int, tel long, items list<struct<q int>>, m map<string,int>";
        lake.write(rescue, json("{'id':1,'n':1}"));
        lake.write(rescue, json("{'id':2,'n':'many'}"));
        List<String> untouched = locations();
        lake.write(
                rescue,
                json("{'id':3,'n':3000000000,'items':[{'q':1},{'q':3000000000}],'m':{'a.b':3000000000},'x':'y'}"
                        + " {'id':4,'who':{'city':'Oslo','zip':'none','mail':'a@b'},'tel':'ext 47'}"));
        alter("rename=tel as phone");

        Map<String, Object> report =
                alter("columns=n long, items.q long, m map<string,long>, x string, who struct<city string, zip int>");

        assertThat(report).containsEntry("rescuedValuesMoved", 5L).containsEntry("dataFilesRemoved", 1L);
        assertThat(locations()).containsAll(untouched);
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1, n=1}",
                        "{id=2, _rescued={\"n\":\"many\"}}",
                        "{id=3, n=3000000000, items=[{q=1}, {q=3000000000}], m={a.b=3000000000}, x=y}",
                        "{id=4, _rescued={\"who.zip\":\"none\",\"who.mail\":\"a@b\",\"tel\":\"ext 47\"}, who={city=Oslo}}");

        alter("columns=phone string, who.zip string, who.mail string");

        assertThat(lake.rows("ns.t")).contains("{id=4, phone=ext 47, who={city=Oslo, zip=none, mail=a@b}}");
    }

    @Test
    void leavesANewFieldOutOfTheColumnThatOnceHadItsName() {
        lake.write(PLAIN, json("{'id':1,'price':1.5}"));
        alter("rename=price as old_price");
        lake.write(RESCUE + "&schemaEvolution=false", json("{'id':2,'price':2.5}"));

        assertThat(alter("columns=note string")).containsEntry("rescuedValuesMoved", 0L);
        alter("columns=price double, old_price double");

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, old_price=1.5}", "{id=2, price=2.5}");
    }

    @Test
    void rescuedValuesFollowTheirColumnsThroughASwap() {
        lake.write(RESCUE + "&columns=a long, b long", json("{'a':'x','b':'y'}"));

        alter("rename=a as b, b as a&columns=b string");

        assertThat(lake.rows("ns.t")).containsExactly("{b=x, _rescued={\"b\":\"y\"}}");
    }

    @Test
    void tellsARescuedNameWithADotFromAPath() {
        lake.write(
                RESCUE + "&schemaEvolution=false&strictColumns=true&columns=a struct<b long, c long>, l list<long>",
                json("{'a':{'c':1},'a.b':5,'l':[null],'L[0]':6,'x.y':7} {'a':{'d':8}}"));

        assertThat(alter("columns=`a.d` long")).containsEntry("rescuedValuesMoved", 0L);
        alter("columns=`x.y` long");

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{a={c=1}, l=[null], _rescued={\"`a.b`\":5,\"`L[0]`\":6}, x.y=7}",
                        "{a={}, _rescued={\"a.d\":8}}");
    }

    @Test
    void removesExcludedValuesFromEveryFile() throws Exception {
        String upsert = RESCUE + "&operation=upsert&keys=id&compression=uncompressed&columns=id long, card long,"
                + " who struct<mail string, city string>, tags map<string,string>, doc string";
        lake.write(upsert, json("{'id':1,'card':'secret','who':{'mail':'secret','city':'Oslo'},'x':1}"));
        lake.write(upsert, json("{'id':2,'tags':{'pin':'secret','a':'b'},'doc':{'l':[{'pin':'secret','n':1.50}]}}"));
        lake.write(upsert, json("{'id':3,'more':[{'pin':'secret','n':1}]} {'id':4,'Pin':'secret'}"));
        lake.write(upsert, json("{'id':5,'pin':'secret'} {'id':6}"));
        lake.write(upsert, json("{'id':5}"));

        alter("exclude=pin, more.pin, tags.pin, doc.l.pin");
        alter("exclude=card, who.mail");

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1, who={city=Oslo}, x=1}",
                        "{id=2, tags={a=b}, doc={\"l\":[{\"n\":1.50}]}}",
                        "{id=3, _rescued={\"more\":[{\"n\":1}]}}",
                        "{id=4}",
                        "{id=5}",
                        "{id=6}");
        MaintainedTable.run(lake, MaintainedTable.EXPIRE);
        for (Path file : lake.parquetFiles()) {
            assertThat(Files.readString(file, StandardCharsets.ISO_8859_1)).doesNotContain("secret");
        }
    }

    @Test
    void removesExcludedFieldsFromJsonInsideText() {
        String text = "'{\\'mail\\':\\'a@x\\',\\'n\\':1}'";
        lake.write(
                RESCUE + "&schemaEvolution=false&strictColumns=true&columns=doc string",
                json("{'doc':{'who':" + text + "},'who':" + text + ",'card':1,'note':2}"));

        alter("exclude=who.mail, doc.who.mail, _rescued.note, card");

        String left = "{\"who\":\"{\\\"n\\\":1}\"}";
        assertThat(lake.rows("ns.t")).containsExactly("{doc=" + left + ", _rescued=" + left + "}");
    }

    @Test
    void namesTheExcludedPathsThatMatchNothing() {
        lake.write(PLAIN + "&columns=doc string", json("{'id':1,'card':1,'doc':{'pin':1}}"));

        try (Warnings log = new Warnings()) {
            assertThat(MaintainedTable.run(lake, ALTER + "exclude=card, crad, doc.pin, doc.pni"))
                    .containsEntry("unmatched", List.of("crad", "doc.pni"));
            assertThat(log.containing("matches exclude=crad, doc.pni.")).hasSize(1);
        }
    }

    @Test
    void saysWhatItWouldDoInADryRun() {
        lake.write(RESCUE + "&columns=v long", json("{'v':1} {'v':'x'}"));
        List<Path> before = MaintainedTable.stored(table(), "");

        assertThat(MaintainedTable.run(lake, ALTER + "columns=v string&dryRun=true"))
                .containsEntry("changes", List.of("retyped v from long to string"))
                .containsEntry("dataFilesRemoved", 1L)
                .containsEntry("rescuedValuesMoved", 1L);
        assertThat(MaintainedTable.stored(table(), "")).isEqualTo(before);
    }

    @Test
    void movesMainEvenInAnEmptyTable() {
        lake.create("ns.t", new Schema(NestedField.optional(1, "v", Types.LongType.get())), 2);

        alter("columns=v double");
        alter("columns=v string");

        assertThat(MaintainedTable.snapshots(table())).hasSize(2);
        assertThat(lake.schema("ns.t")).isEqualTo("v string");
    }

    @Test
    void refusesWhatTheTableCannotBecome() {
        lake.write(
                PLAIN + "&operation=upsert&keys=id&partitionSpec=bucket(2, id)&sortOrder=day(ts)&inferTimestamps=true",
                json("{'id':1,'ts':'2026-03-01T09:00:00Z','s':{'a':1}}"));
        Map.of(
                        "exclude=id", "holds a key",
                        "exclude=ts", "set sortOrder too",
                        "exclude=s.a", "with no field",
                        "columns=id double&partitionSpec=()", "identifier",
                        "columns=id boolean", "set partitionSpec too",
                        "columns=id.a long", "Declare the whole type of id",
                        "rename=ts as s", "which another column has",
                        "rename=tz as zone", "neither name",
                        "tableProperty.format-version=1", "downgrade",
                        "tableProperty.write.target-file-size-bytes=1MB", "whole number")
                .forEach((options, message) ->
                        assertThat(refused(options, ErrorCode.INVALID_OPTION)).contains(message));
        table().manageSnapshots().createBranch("audit").commit();
        assertThat(refused("columns=s.a string", ErrorCode.INVALID_OPTION)).contains("[audit]");
        lake.refuse("iceberg:ns.none?operation=alter&columns=a long", null, ErrorCode.NO_SUCH_TABLE);
    }
}
