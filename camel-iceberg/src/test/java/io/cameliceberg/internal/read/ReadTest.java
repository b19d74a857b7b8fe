package io.cameliceberg.internal.read;

import static io.cameliceberg.error.ErrorCode.INVALID_OPTION;
import static io.cameliceberg.testing.Lake.failed;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.OpenedFiles.WATCH;
import static io.cameliceberg.testing.Replies.ids;
import static io.cameliceberg.testing.Replies.map;
import static io.cameliceberg.testing.Replies.numbered;
import static io.cameliceberg.testing.Replies.range;
import static io.cameliceberg.testing.Replies.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.OpenedFiles;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** Which rows and columns a read returns. */
class ReadTest extends LakeTest {
    private static final String READ = "iceberg:ns.t?operation=read&";

    private Exchange read(String options) {
        return read(options, Map.of());
    }

    private Exchange read(String options, Map<String, Object> headers) {
        return lake.send(READ + options.replace("%", "%25"), "ignored", headers);
    }

    @Test
    void selectsColumnsInTheOrderGivenAndFiltersOnOthers() {
        Exchange write = lake.write(CREATE, json("""
                {'id':1,'a.b':'dot','c':{'name':'Ann','age':30,'city':'Oslo'}} {'id':2,'c':{'age':9}} {'id':3}"""));

        Exchange all = read("select=*");

        assertThat(rows(all).get(2)).hasToString("{id=3, a.b=null, c=null}");
        assertThat(all.getMessage().getHeaders())
                .containsEntry(IcebergConstants.TABLE, "ns.t")
                .containsEntry(IcebergConstants.ROW_COUNT, 3L)
                .containsEntry(
                        IcebergConstants.SNAPSHOT_ID, write.getMessage().getHeader(IcebergConstants.SNAPSHOT_ID));
        assertThat(rows(read("select=c.city, `a.b`, c.name, id, id&filter=c.age > 10")))
                .hasToString("[{c={city=Oslo, name=Ann}, a.b=dot, id=1}]");
        assertThat(rows(read("select=ID&filter=C.AGE < 10 OR c IS NULL&caseSensitive=false")))
                .hasToString("[{id=2}, {id=3}]");
        assertThat(failed(read("select=ID"), INVALID_OPTION)).contains("select", "caseSensitive=false");
        assertThat(failed(read("filter=nope = 1"), INVALID_OPTION)).contains("filter", "ns.t", "nope");
    }

    @Test
    void bindsAHeaderAsAValueAndNeverAsSyntax() {
        lake.write(
                CREATE,
                List.of(
                        Map.of("id", 1, "s", "x"),
                        Map.of("id", 2, "s", "x\" or true"),
                        Map.of("id", 3, "s", "${body}"),
                        Map.of("id", 4, "s", "50% off")));

        assertThat(ids(read("filter=s = :#s", Map.of("s", "x\" or true")))).containsExactly(2L);
        assertThat(ids(read("filter=s = :#s", Map.of("s", "x' or 'a' = 'a")))).isEmpty();
        assertThat(ids(read("filter=s = :#s", Map.of("s", "${body}")))).containsExactly(3L);
        assertThat(ids(read("filter=s like :#s", Map.of("s", "50\\%%")))).containsExactly(4L);
        assertThat(ids(read("filter=id in :#ids", Map.of("ids", List.of("1", 4)))))
                .containsExactly(1L, 4L);
        assertThat(ids(read("filter=id in (:#ids)", Map.of("ids", List.of())))).isEmpty();
        assertThat(failed(read("filter=s = :#s"), INVALID_OPTION)).contains("no header s");
        assertThat(failed(read("filter=id = :#id", Map.of("id", "1 or true")), ErrorCode.TYPE_MISMATCH))
                .contains("the header id");
    }

    @Test
    void opensOnlyThePartitionsFilesAndRowGroupsThatCanMatch() {
        String table = CREATE + "&partitionSpec=day(ts)&column.ts=${header.ts}&compression=uncompressed"
                + "&tableProperty.write.parquet.row-group-size-bytes=65536";
        lake.send(table, numbered(0, 200_000), Map.of("ts", "2026-03-01T23:59:59Z"));
        lake.send(table, numbered(200_000, 200_010), Map.of("ts", "2026-03-02T00:00:00Z"));
        lake.send(table, numbered(200_010, 200_020), Map.of("ts", "2026-03-02T05:00:00Z"));

        OpenedFiles.reset();
        assertThat(ids(read(WATCH + "&filter=ts >= '2026-03-02' and ts < '2026-03-03'&timeZone=UTC")))
                .isEqualTo(range(200_000, 200_020));
        assertThat(OpenedFiles.DATA).hasSize(2).allMatch(file -> file.contains("2026-03-02"));

        OpenedFiles.reset();
        assertThat(ids(read(WATCH + "&filter=id = 200015"))).containsExactly(200_015L);
        assertThat(OpenedFiles.DATA).hasSize(1);

        OpenedFiles.reset();
        assertThat(ids(read(WATCH + "&filter=id = 7"))).containsExactly(7L);
        assertThat(OpenedFiles.DATA_BYTES.get()).isLessThan(200_000 * Long.BYTES / 4);
    }

    @Test
    void stopsAtTheLimitWhichCountsMatchingRows() {
        for (int i = 0; i < 3; i++) {
            lake.write(CREATE, numbered(i * 10, i * 10 + 10));
        }
        OpenedFiles.reset();

        assertThat(ids(read(WATCH + "&limit=4&filter=id > 7"))).containsExactly(8L, 9L, 10L, 11L);
        assertThat(OpenedFiles.DATA).hasSize(2);
        assertThat(OpenedFiles.STILL_OPEN).hasValue(0);
        assertThat(ids(read("limit=0"))).isEmpty();
        assertThat(ids(read("limit=5000000000"))).isEqualTo(range(0, 30));
    }

    @Test
    void travelsToASnapshotATimeATagOrABranch() {
        lake.write(CREATE, json("{'id':1,'old':'a'}"));
        Snapshot first = lake.table("ns.t").currentSnapshot();
        lake.table("ns.t").manageSnapshots().createTag("v1", first.snapshotId()).commit();
        lake.table("ns.t").updateSchema().renameColumn("old", "young").commit();
        // The snapshot is still the current one, but its schema is not.
        assertThat(rows(read("tag=v1&filter=old = 'a'"))).hasToString("[{id=1, old=a}]");
        assertThat(rows(read("filter=young = 'a'"))).hasToString("[{id=1, young=a}]");
        await().until(() -> System.currentTimeMillis() > first.timestampMillis());
        lake.write(CREATE + "&branch=audit", json("{'id':2}"));
        lake.write(CREATE, json("{'id':3}"));
        lake.table("ns.t")
                .updateSchema()
                .addColumn("n", Types.IntegerType.get())
                .commit();
        Instant then = Instant.ofEpochMilli(first.timestampMillis());

        for (Object time : List.of(then, then.toString(), Date.from(then), then.toEpochMilli())) {
            assertThat(rows(read("asOf=${header.t}", Map.of("t", time)))).hasToString("[{id=1, old=a}]");
        }
        assertThat(ids(read("snapshotId=" + first.snapshotId() + "&filter=old = 'a'")))
                .containsExactly(1L);
        assertThat(ids(read("snapshotId=${header.s}", Map.of("s", first.snapshotId()))))
                .containsExactly(1L);
        assertThat(ids(read("branch=audit&filter=n is null"))).containsExactly(1L, 2L);
        assertThat(ids(read("asOf=2100-01-01&timeZone=UTC"))).containsExactly(1L, 3L);

        assertThat(failed(read("snapshotId=${header.none}"), INVALID_OPTION)).contains("snapshotId");
        assertThat(failed(read("asOf=${header.t}", Map.of("t", then.toEpochMilli() * 1000)), INVALID_OPTION))
                .contains("asOf");
        assertThat(failed(read("snapshotId=7"), INVALID_OPTION)).contains("no snapshot", "7");
        assertThat(failed(read("asOf=" + then.minusMillis(1)), INVALID_OPTION)).contains("no snapshot as old");
        assertThat(failed(read("tag=audit"), INVALID_OPTION)).contains("Write branch=audit");
        assertThat(failed(read("branch=nope"), INVALID_OPTION)).contains("no branch nope");

        lake.component.getConfiguration().setBranch("audit");
        assertThat(ids(read("select=id"))).containsExactly(1L, 2L);
        assertThat(ids(read("select=id&tag=v1"))).containsExactly(1L);
    }

    @Test
    void readsTheTableThatAHeaderNamesAndNoOther() {
        lake.write("iceberg:ns.t_a?autoCreate=true", numbered(0, 1));
        String uri = "iceberg:ns.t_${header.k}?operation=read&allowedTables=t_[ab]&autoCreate=true";

        assertThat(ids(lake.send(uri, null, Map.of("k", "a")))).containsExactly(0L);
        assertThat(failed(lake.send(uri, null, Map.of("k", "b")), ErrorCode.NO_SUCH_TABLE))
                .contains("ns.t_b");
        for (String name : List.of("c", "../a", "a.files", "")) {
            failed(lake.send(uri, null, Map.of("k", name)), ErrorCode.INVALID_TABLE_NAME);
        }
        lake.refuse("iceberg:ns.t_a.history?operation=read", null, ErrorCode.NO_SUCH_TABLE);
        assertThat(lake.tablesOf("ns")).containsExactly("t_a");
    }

    @Test
    void readsAMetadataFileWithNoCatalog() throws IOException {
        lake.write(CREATE, numbered(0, 2));
        Path file = Path.of(map(lake.send("iceberg:ns.t?operation=describe", null))
                .get("metadataFile")
                .toString());
        lake.write(CREATE, numbered(2, 3));
        lake.write("iceberg:ns.t?operation=dropTable", null);
        lake.component.getConfiguration().setWarehouse(null);
        Path warehouse = Files.createDirectories(folder.resolve("bare"));
        Files.copy(
                file, Files.createDirectories(warehouse.resolve("a/b/metadata")).resolve("v1.metadata.json"));
        Files.writeString(warehouse.resolve("a/b/metadata/v2.metadata.json"), "<html>");
        String named = "?operation=read&warehouse=" + warehouse + "&metadataFile=";

        for (String uri : List.of(
                READ + "metadataFile=" + file,
                "iceberg:orders?operation=read&metadataFile=" + file.toUri(),
                "iceberg:a.b" + named + "v1.metadata.json",
                "iceberg:b" + named.replace("bare", "bare/a") + "v1.metadata.json")) {
            assertThat(ids(lake.send(uri, null))).as(uri).containsExactly(0L, 1L);
        }
        assertThat(map(lake.send("iceberg:t?operation=describe&metadataFile=" + file, null)))
                .containsEntry("table", "t")
                .containsEntry("rowCount", 2L);
        lake.refuse("iceberg:a.b" + named + "v2.metadata.json", null, INVALID_OPTION);
        assertThat(lake.refuse("iceberg:a.b" + named + "v3.metadata.json", null, ErrorCode.NO_SUCH_TABLE))
                .contains("a/b/metadata/v3.metadata.json");
        assertThat(Lake.filesUnder(warehouse)).hasSize(2);
    }

    @Test
    void readsNoRowsFromATableWithNoSnapshot() {
        lake.create("ns.t", new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())), 2);

        Exchange exchange = read("filter=id > 0", Map.of(IcebergConstants.SNAPSHOT_ID, 5L));

        assertThat(rows(exchange)).isEmpty();
        assertThat(exchange.getMessage().getHeader(IcebergConstants.SNAPSHOT_ID))
                .isNull();
    }

    @Test
    void failsWithACodeOnADamagedOrMissingFile() throws IOException {
        lake.write(CREATE, numbered(0, 10));
        assertThat(Tables.files(lake.table("ns.t"))).hasSize(1);

        Files.writeString(lake.parquetFiles().get(0), "not Parquet");
        assertThat(failed(read("select=id"), ErrorCode.UNREADABLE_FILE)).contains("Cannot read ", ".parquet of ns.t:");
        Files.delete(lake.parquetFiles().get(0));
        assertThat(failed(read("select=id"), ErrorCode.STORAGE_UNAVAILABLE)).contains(".parquet");
    }

    @Test
    void refusesABadOrMisplacedOptionAtTheStart() {
        Map.ofEntries(
                        Map.entry("operation=read&filter=id >", "filter=id > at position 5"),
                        Map.entry("operation=read&filter=id = ${header.id}", ":#name"),
                        Map.entry("operation=read&filter=s = ':#s'", "no quotes"),
                        Map.entry("operation=read&select=a b", "select"),
                        Map.entry("operation=read&limit=-1", "limit"),
                        Map.entry("operation=read&limit=4h", "limit"),
                        Map.entry("operation=read&outputType=xml", "outputType"),
                        Map.entry("operation=read&snapshotId=latest", "snapshotId"),
                        Map.entry("operation=read&asOf=2026-03-01T00:00:00", "timeZone"),
                        Map.entry("operation=read&tag=a&branch=main", "tag and branch"),
                        Map.entry("operation=read&snapshotId=1&asOf=2", "snapshotId and asOf"),
                        Map.entry("operation=read&startFrom=latest", "startFrom"),
                        Map.entry("operation=read&escapeFormulas=true", "outputType=csv"),
                        Map.entry("operation=read&metadataFile=orders.parquet", "metadataFile"),
                        Map.entry("operation=read&metadataFile=t/v1.metadata.json", "full location"),
                        Map.entry("operation=overwrite&filter=tel != '+4912'", "RAW"),
                        Map.entry("operation=read&filter=ts > '2026-03-01T00:00:00+01:00'", "RAW"),
                        Map.entry("operation=read&asOf=2026-03-01T00:00:00.5+01:00", "RAW"),
                        Map.entry("operation=compact&filter=id = 1", "filter"),
                        Map.entry("operation=expireSnapshots&branch=audit", "branch"),
                        Map.entry("operation=removeOrphans&maxSnapshotAge=7d", "maxSnapshotAge"),
                        Map.entry("select=id", "operation=read"),
                        Map.entry("operation=dropTable&filter=id = 1", "filter"),
                        Map.entry("operation=dropTable&branch=audit", "branch"),
                        Map.entry("operation=describe&purge=true", "purge"))
                .forEach((options, hint) -> assertThatThrownBy(() -> lake.camel
                                .getEndpoint("iceberg:ns.t?" + options)
                                .createProducer())
                        .as(options)
                        .hasMessageContaining("INVALID_OPTION: ")
                        .satisfies(failure -> assertThat(failure.getMessage().split("INVALID_OPTION: ", 2)[1])
                                .contains(hint)));
    }
}
