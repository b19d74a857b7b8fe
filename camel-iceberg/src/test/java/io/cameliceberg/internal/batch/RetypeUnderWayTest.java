package io.cameliceberg.internal.batch;

import static io.cameliceberg.testing.Lake.failed;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.Gate;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import io.cameliceberg.testing.Warnings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Another component changes a table after rows were read for it, and before they are committed. */
class RetypeUnderWayTest extends LakeTest {
    private static final String TABLE = "iceberg:ns.t?autoCompact=false";
    private static final String KEYED = "&operation=upsert&keys=id";

    private Lake other;

    @Override
    protected Lake open() {
        return Lake.rest(folder);
    }

    @BeforeEach
    void openOther() {
        other = lake.otherProcess();
    }

    @AfterEach
    void closeOther() {
        other.close();
    }

    private void alter(String options) {
        other.write("iceberg:ns.t?operation=alter&" + options, "");
    }

    /** An endpoint whose batch stays open until it has so many rows. */
    private static String batchOf(int rows) {
        return TABLE + "&batchPeriod=1h&batchCount=" + rows;
    }

    private void assertHolds(String... rows) {
        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder(rows);
        assertNoFileIsRetiredOrLeftOver();
    }

    private void assertNoFileIsRetiredOrLeftOver() {
        Set<String> committed = new HashSet<>();
        for (String name : lake.tablesOf("ns")) {
            Table table = lake.table("ns." + name);
            Tables.assertNoSnapshotHasRetiredColumns(table);
            Tables.assertEverySnapshotHasItsFiles(table);
            for (Snapshot snapshot : table.snapshots()) {
                SnapshotChanges changes =
                        SnapshotChanges.builderFor(table).snapshot(snapshot).build();
                changes.addedDataFiles().forEach(file -> committed.add(nameOf(file.location())));
                changes.addedDeleteFiles().forEach(file -> committed.add(nameOf(file.location())));
            }
        }
        await().untilAsserted(() -> assertThat(lake.parquetFiles())
                .extracting(file -> file.getFileName().toString())
                .isSubsetOf(committed));
    }

    private static String nameOf(String location) {
        return location.substring(location.lastIndexOf('/') + 1);
    }

    @ParameterizedTest
    @CsvSource({
        "2, operation=append",
        "3, operation=append",
        "2, operation=upsert&keys=id",
        "3, operation=upsert&keys=id&deleteMode=equality"
    })
    void convertsAnOpenBatchAtEveryDepth(int version, String operation) {
        lake.write(
                CREATE + "&partitionSpec=p&sortOrder=v desc&formatVersion=" + version,
                json("{'id':1,'p':1,'v':1,'o':{'n':1},'l':[1]}"));
        String uri = batchOf(3) + "&" + operation;
        CompletableFuture<Exchange> first = lake.start(uri, json("{'id':2,'p':2,'v':2,'o':{'n':2},'l':[2,3]}"));
        CompletableFuture<Exchange> second = lake.start(uri, json("{'id':3,'p':1,'o':{},'l':[]}"));

        alter("columns=p string, v double, o struct<n string>, l list<double>&partitionSpec=p");
        lake.write(uri, json("{'id':4,'p':2,'v':4}"));

        succeeded(first.join());
        succeeded(second.join());
        assertThat(lake.schema("ns.t")).isEqualTo("id long, p string, v double, o struct<n string>, l list<double>");
        assertHolds(
                "{id=1, p=1, v=1.0, o={n=1}, l=[1.0]}",
                "{id=2, p=2, v=2.0, o={n=2}, l=[2.0, 3.0]}",
                "{id=3, p=1, o={}, l=[]}",
                "{id=4, p=2, v=4.0}");
        assertThat(Tables.files(lake.table("ns.t")))
                .allMatch(file -> file.specId() == lake.table("ns.t").spec().specId());
    }

    @ParameterizedTest
    @ValueSource(strings = {"position", "equality"})
    void findsTheRowsOfAKeyThatWasRetyped(String mode) {
        String keyed = "&keys=id&cdcField=op&operation=upsert&deleteMode=" + mode;
        lake.write(CREATE + keyed, json("{'id':1,'op':'c'} {'id':2,'op':'c'} {'id':3,'op':'c'}"));
        lake.write(TABLE + keyed, json("{'id':3,'op':'u'}"));
        CompletableFuture<Exchange> update = lake.start(batchOf(2) + keyed, json("{'id':1,'op':'u'}"));

        alter("columns=id string");
        lake.write(batchOf(2) + keyed, json("{'id':2,'op':'d'}"));

        succeeded(update.join());
        assertThat(lake.schema("ns.t")).startsWith("id string not null");
        assertHolds("{id=1, op=u}", "{id=3, op=u}");
    }

    @Test
    void keepsTheOrderAndTheSoftDeletesOfChanges() {
        String keyed = KEYED + "&cdcField=op&orderField=at&softDeleteField=gone";
        lake.write(CREATE + keyed, json("{'id':1,'at':5,'v':1,'op':'c'} {'id':2,'at':5,'v':2,'op':'c'}"));
        CompletableFuture<Exchange> old = lake.start(batchOf(2) + keyed, json("{'id':1,'at':4,'v':9,'op':'u'}"));

        alter("columns=at double, v string");
        lake.write(batchOf(2) + keyed, json("{'id':2,'at':6,'op':'d'}"));

        succeeded(old.join());
        assertHolds("{id=1, at=5.0, v=1, op=c, gone=false}", "{id=2, at=6.0, v=2, op=c, gone=true}");
    }

    @Test
    void completesAPartialRowFromAColumnThatWasRenamedAndRetyped() {
        String cdc = KEYED + "&cdcFormat=debezium";
        lake.write(CREATE + cdc, json("{'op':'c','after':{'id':1,'n':1,'text':'17'}}"));
        CompletableFuture<Exchange> partial = lake.start(
                batchOf(2) + cdc, json("{'op':'u','after':{'id':1,'n':2,'text':'__debezium_unavailable_value'}}"));

        alter("rename=text as code&columns=n double, code long");
        lake.write(batchOf(2) + cdc, json("{'op':'c','after':{'id':2,'n':3}}"));

        succeeded(partial.join());
        assertHolds("{id=1, n=2.0, code=17}", "{id=2, n=3.0}");
    }

    @ParameterizedTest
    @CsvSource({"'', false", "'', true", KEYED + ", false", KEYED + ", true"})
    void convertsTheRowsThatALargeExchangeHasWrittenOrSpilled(String operation, boolean retypesItself) {
        lake.component.setMaxBufferBytes("1MiB");
        lake.write(CREATE, json("{'id':0,'v':0,'text':''}"));
        int rows = 8_000;
        Number last = retypesItself ? (Number) 0.5 : (Number) rows;
        Iterator<Map<String, Object>> body = IntStream.rangeClosed(1, rows)
                .mapToObj(id -> {
                    if (id == rows) {
                        assertThat(lake.parquetFiles().size()
                                        + lake.spillFiles().size())
                                .as("files so far")
                                .isGreaterThan(1);
                    }
                    if (id == rows && !retypesItself) {
                        alter("columns=v double");
                    }
                    return Map.<String, Object>of(
                            "id", id, "v", id == rows ? last : id, "text", "row ".repeat(50) + id);
                })
                .iterator();

        lake.write(TABLE + operation + "&schemaEvolution=true", body);

        assertThat(Tables.records(lake.table("ns.t"))).hasSize(rows + 1).allSatisfy(row -> {
            long id = (Long) row.getField("id");
            assertThat(row.getField("v")).isEqualTo(id == rows ? last.doubleValue() : id);
        });
        assertNoFileIsRetiredOrLeftOver();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", KEYED})
    void failsOnlyTheExchangesWhoseValuesDoNotConvert(String operation) {
        lake.write(CREATE + "&partitionSpec=bucket(2, id)&sortOrder=id desc", json("{'id':1,'v':'1'}"));
        String uri = batchOf(7) + operation;
        CompletableFuture<Exchange> good = lake.start(uri, stream("{'id':2,'v':'2'} {'id':7}"));
        CompletableFuture<Exchange> bad = lake.start(uri, json("{'id':3,'v':'3'} {'id':4,'v':'n/a'}"));
        CompletableFuture<Exchange> badStream = lake.start(uri, stream("{'id':5,'v':'none'}"));

        alter("columns=v long");
        lake.write(uri, json("{'id':6,'v':'6'} {'id':9,'v':'9'}"));

        assertThat(succeeded(good.join()).getMessage().getHeader(IcebergConstants.ROW_COUNT))
                .isEqualTo(2L);
        assertThat(failed(bad.join(), ErrorCode.TYPE_MISMATCH)).contains("n/a");
        assertThat(failed(badStream.join(), ErrorCode.TYPE_MISMATCH)).contains("retyped", "none", "operation=alter");
        assertHolds("{id=1, v=1}", "{id=2, v=2}", "{id=7}", "{id=6, v=6}", "{id=9, v=9}");
    }

    private static ByteArrayInputStream stream(String rows) {
        return new ByteArrayInputStream(json(rows));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", KEYED})
    void sendsARowThatDoesNotConvertToTheDeadLettersAsItArrived(String operation) {
        lake.write(CREATE, json("{'id':1,'v':'1'}"));
        Gate gate = new Gate();
        lake.server().commits().next(Fault.holdBefore(gate));
        CompletableFuture<Exchange> written =
                lake.start(TABLE + operation + "&" + Lake.LETTERS, json("{'id':2,'v':'2'}\n{'id':3, 'v':'n/a'}"));
        gate.awaitArrivals(1);

        alter("columns=v long");
        gate.release();

        assertThat(succeeded(written.join()).getMessage().getHeaders())
                .containsEntry(IcebergConstants.ROW_COUNT, 1L)
                .containsEntry(IcebergConstants.REJECTED_COUNT, 1L);
        assertThat(lake.letterBodies()).containsExactly("{\"id\":3, \"v\":\"n/a\"}");
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_CODE)).containsExactly("TYPE_MISMATCH");
        assertHolds("{id=1, v=1}", "{id=2, v=2}");
    }

    @ParameterizedTest
    @CsvSource({"'', true", "'', false", KEYED + ", true", KEYED + ", false"})
    void rejectsOnlyTheBadRowOfExchangesThatHaveReturned(String operation, boolean hasLetters) throws Exception {
        // A required column cannot be rescued.
        String required = hasLetters ? "" : " not null";
        lake.write(
                CREATE + "&partitionSpec=bucket(2, id)&columns=id long, v string" + required, json("{'id':1,'v':'1'}"));
        String uri = batchOf(100) + "&waitForCommit=false" + operation + (hasLetters ? "&" + Lake.LETTERS : "");
        Stream.of("{'id':2,'v':'2'}", "{'id':3,'v':'n/a'}", "{'id':4,'v':'4'}")
                .forEach(row -> lake.write(uri, json(row)));
        alter("columns=v long" + required);
        // The first request finds the retype, and the second must not make the third repeat the letter.
        lake.server().commits().next(Fault.none()).next(Fault.conflict());

        try (Warnings log = new Warnings()) {
            lake.component.flush();

            assertThat(log.containing("1 rows for ns.t are lost")).hasSize(hasLetters ? 0 : 1);
        }
        assertThat(lake.letterBodies()).hasSize(hasLetters ? 1 : 0).allMatch("{\"id\":3,\"v\":\"n/a\"}"::equals);
        assertThat(lake.letterHeaders(IcebergConstants.ERROR_FIELD)).allMatch("v"::equals);
        assertHolds("{id=1, v=1}", "{id=2, v=2}", "{id=4, v=4}");
    }

    @ParameterizedTest
    @CsvSource({"'', false", "'', true", KEYED + ", false"})
    void rescuesTheValuesOfExchangesThatNobodyHearsOf(String operation, boolean hasRescued) throws Exception {
        lake.write(CREATE, json("{'id':1,'v':'1','o':{'n':'1','m':1},'l':['1']}"));
        if (hasRescued) {
            alter("columns=_rescued string");
        }
        String uri =
                batchOf(100) + "&waitForCommit=false&unknownFields=" + (hasRescued ? "rescue" : "ignore") + operation;
        lake.write(uri, json("{'id':2,'v':'2'}"));
        lake.write(uri, json("{'id':3,'v':'n/a','o':{'n':'x','m':3},'l':['3','y'],'more':true}"));
        alter("columns=v long, o struct<n long, m long>, l list<long>");

        try (Warnings log = new Warnings()) {
            lake.component.flush();

            assertThat(log.containing("are kept in _rescued")).hasSize(1);
            assertThat(log.containing("are lost")).isEmpty();
        }
        assertHolds(
                "{id=1, v=1, o={n=1, m=1}, l=[1]}",
                "{id=2, v=2}",
                "{id=3, o={m=3}, _rescued={" + (hasRescued ? "\"more\":true," : "")
                        + "\"v\":\"n/a\",\"o.n\":\"x\",\"l\":[\"3\",\"y\"]}}");
    }

    @Test
    void movesAKeyOnlyIfItsUpdateConverts() throws InterruptedException {
        String cdc = KEYED + "&cdcFormat=debezium";
        lake.write(CREATE + cdc, json("{'op':'c','after':{'id':1,'v':'1'}} {'op':'c','after':{'id':2,'v':'2'}}"));
        lake.write(
                batchOf(100) + cdc + "&waitForCommit=false&deadLetterTable=ns.letters",
                json("{'op':'u','before':{'id':1},'after':{'id':3,'v':'n/a'}}"
                        + " {'op':'u','before':{'id':2},'after':{'id':4,'v':'4'}}"));

        alter("columns=v long");
        lake.component.flush();

        assertThat(lake.rows("ns.letters")).singleElement().asString().contains("TYPE_MISMATCH", "n/a");
        assertHolds("{id=1, v=1}", "{id=4, v=4}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", KEYED, KEYED + "&deleteMode=equality"})
    void commitsNoFileIfNoRowConverts(String operation) throws InterruptedException {
        lake.write(CREATE, json("{'id':1,'v':'1'}"));
        lake.write(batchOf(2) + operation + "&waitForCommit=false&" + Lake.LETTERS, json("{'id':1,'v':'n/a'}"));
        alter("columns=v long");

        try (Warnings log = new Warnings()) {
            lake.component.flush();

            assertThat(log.containing("Cannot commit")).isEmpty();
        }
        assertThat(lake.letters).hasSize(1);
        assertHolds("{id=1, v=1}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&operation=upsert&keys=v"})
    void failsAnExchangeInAllOfItsAtomicTables(String operation) {
        lake.write(CREATE, json("{'to':'t','v':'1'}"));
        lake.write("iceberg:ns.u?autoCreate=true", json("{'to':'u','v':'1'}"));
        String uri = "iceberg:ns.*?tableField=to&atomicTables=true&batchPeriod=1h&batchCount=6" + operation;
        CompletableFuture<Exchange> good = lake.start(uri, json("{'to':'t','v':'2'} {'to':'u','v':'2'}"));
        CompletableFuture<Exchange> bad = lake.start(uri, stream("{'to':'t','v':'x'} {'to':'u','v':'x'}"));

        alter("columns=v long");
        lake.write(uri, json("{'to':'t','v':'3'} {'to':'u','v':'3'}"));

        succeeded(good.join());
        failed(bad.join(), ErrorCode.TYPE_MISMATCH);
        assertThat(lake.rows("ns.u")).containsExactlyInAnyOrder("{to=u, v=1}", "{to=u, v=2}", "{to=u, v=3}");
        assertHolds("{to=t, v=1}", "{to=t, v=2}", "{to=t, v=3}");
    }

    @Test
    void hasATailSendItsBatchAgainSoThatOnlyTheBadRowIsRejected() {
        lake.write(CREATE, json("{'id':1,'v':'1'}"));
        lake.write("iceberg:ns.source?autoCreate=true", json("{'id':2,'v':'2'} {'id':3,'v':'n/a'} {'id':4,'v':'4'}"));
        lake.server().commits().next(Fault.none().precededBy(() -> alter("columns=v long")));

        lake.routes(routes -> routes.from("iceberg:ns.source?initialDelay=0&delay=20")
                .split(routes.body())
                .to(TABLE + "&" + Lake.LETTERS));

        await().until(() -> lake.ids("ns.t").size() == 3);
        assertThat(lake.letterBodies()).singleElement().asString().contains("n/a");
        assertHolds("{id=1, v=1}", "{id=2, v=2}", "{id=4, v=4}");
    }

    @Test
    void doesNotMarkAFileAsLandedWhoseRowsWereRefused() throws IOException {
        lake.write(CREATE, json("{'id':1,'v':'1'}"));
        Path inbox = Files.createDirectory(folder.resolve("inbox"));
        Files.write(inbox.resolve("a.json"), json("{'id':2,'v':'n/a'} {'id':3,'v':'3'} {'id':4,'v':'4'}"));
        String uri = batchOf(2) + "&" + Lake.LETTERS;
        CompletableFuture<Exchange> inSameBatch = lake.start(uri, json("{'id':5,'v':'5'}"));
        lake.server().commits().next(Fault.none().precededBy(() -> alter("columns=v long")));

        lake.routes(routes -> routes.from("file:" + inbox + "?initialDelay=0&readLock=fileLock")
                .to(uri));

        succeeded(inSameBatch.join());
        await().until(() -> Files.exists(inbox.resolve(".camel/a.json")));
        assertThat(lake.letterBodies()).singleElement().asString().contains("n/a");
        assertHolds("{id=1, v=1}", "{id=3, v=3}", "{id=4, v=4}", "{id=5, v=5}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"operation=overwrite&filter=v >= 2", "operation=overwritePartitions"})
    void convertsAnOverwriteThatLosesARaceToARetype(String operation) {
        lake.write(CREATE + "&partitionSpec=p", json("{'p':1,'v':1} {'p':1,'v':0} {'p':2,'v':2}"));
        lake.server().commits().next(Fault.none().precededBy(() -> alter("columns=v double")));

        lake.write(TABLE + "&" + operation, json("{'p':2,'v':3}"));

        assertHolds("{p=1, v=1.0}", "{p=1, v=0.0}", "{p=2, v=3.0}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    overwritePartitions       | columns=v double&partitionSpec=truncate(100, p)
                    overwritePartitions       | columns=v double&partitionSpec=()
                    overwritePartitions       | columns=p string&partitionSpec=truncate(10, p)
                    overwritePartitions       | exclude=v&partitionSpec=()
                    overwrite&filter=p >= 10  | columns=p string&partitionSpec=()
                    overwrite&filter=p >= 10  | rename=p as q, v as p
                    replace                   | columns=v double&partitionSpec=()
                    """)
    void failsAnOverwriteWhoseScopeAnAlterHasChanged(String operation, String change) {
        lake.write(CREATE + "&partitionSpec=truncate(10, p)", json("{'id':1,'p':9,'v':10} {'id':2,'p':10,'v':1}"));
        lake.server().commits().next(Fault.none().precededBy(() -> alter(change)));

        lake.refuse(TABLE + "&operation=" + operation, json("{'id':3,'p':10,'v':10}"), ErrorCode.COMMIT_CONFLICT);

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
        assertNoFileIsRetiredOrLeftOver();
    }

    @Test
    void failsAnOverwriteOfPartitionsThatARollbackHasMadeCoarser() {
        Object before = lake.write(CREATE, json("{'id':1,'v':1} {'id':2,'v':2}"))
                .getMessage()
                .getHeader(IcebergConstants.SNAPSHOT_ID);
        alter("columns=v double&partitionSpec=id");
        lake.server()
                .commits()
                .next(Fault.none()
                        .precededBy(() -> other.write("iceberg:ns.t?operation=rollback&snapshotId=" + before, "")));

        lake.refuse(TABLE + "&operation=overwritePartitions", json("{'id':2,'v':3}"), ErrorCode.COMMIT_CONFLICT);

        assertHolds("{id=1, v=1}", "{id=2, v=2}");
    }

    @Test
    void failsAnOverwriteOfPartitionsWhoseRowsWereWrittenUnderTwoSpecs() {
        lake.write(CREATE + "&partitionSpec=id", json("{'id':1} {'id':2}"));
        Fault evolution = Fault.none().precededBy(() -> alter("columns=v long&partitionSpec=truncate(10, id)"));
        lake.server().commits().next(evolution);

        lake.refuse(
                TABLE + "&operation=overwritePartitions&schemaEvolution=true",
                json("{'id':2} {'id':2,'v':1}"),
                ErrorCode.COMMIT_CONFLICT);

        assertHolds("{id=1}", "{id=2}");
    }

    @ParameterizedTest
    @CsvSource({"'', false", "'', true", KEYED + ", false", KEYED + ", true"})
    void landsOnceIfTheRetypeComesWhileACommitIsInDoubt(String operation, boolean hasLanded) {
        lake.write(CREATE, json("{'id':1,'v':1}"));
        lake.server()
                .commits()
                .next((hasLanded ? Fault.dropAfter() : Fault.dropBefore())
                        .precededBy(() ->
                                lake.server().loads().next(Fault.none().precededBy(() -> alter("columns=v double")))));

        lake.write(TABLE + operation, json("{'id':2,'v':2}"));

        assertThat(lake.schema("ns.t")).isEqualTo("id long, v double");
        assertHolds("{id=1, v=1.0}", "{id=2, v=2.0}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", KEYED})
    void convertsBackAfterARollback(String operation) {
        Object before = lake.write(CREATE, json("{'id':1,'v':1}")).getMessage().getHeader(IcebergConstants.SNAPSHOT_ID);
        alter("columns=v double");
        String uri = batchOf(3) + operation;
        CompletableFuture<Exchange> whole = lake.start(uri, json("{'id':2,'v':2.0}"));
        CompletableFuture<Exchange> fraction = lake.start(uri, stream("{'id':3,'v':3.5}"));

        other.write("iceberg:ns.t?operation=rollback&snapshotId=" + before, "");
        lake.write(uri, json("{'id':4,'v':4}"));

        succeeded(whole.join());
        failed(fraction.join(), ErrorCode.TYPE_MISMATCH);
        assertHolds("{id=1, v=1}", "{id=2, v=2}", "{id=4, v=4}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", KEYED})
    void leavesOutTheValuesOfAnExcludedColumn(String operation) {
        lake.write(CREATE, json("{'id':1,'card':'a','who':{'mail':'a','city':'Oslo'}}"));
        CompletableFuture<Exchange> first =
                lake.start(batchOf(2) + operation, json("{'id':2,'card':'b','who':{'mail':'b','city':'Rome'}}"));

        alter("exclude=card, who.mail");
        lake.write(batchOf(2) + operation, json("{'id':3}"));

        succeeded(first.join());
        assertHolds("{id=1, who={city=Oslo}}", "{id=2, who={city=Rome}}", "{id=3}");
    }

    @Test
    void refusesRowsWithAColumnThatAnotherEngineHasDropped() {
        lake.write(CREATE, json("{'id':1,'v':1,'note':'a'}"));
        CompletableFuture<Exchange> first = lake.start(batchOf(2), json("{'id':2,'v':2,'note':'b'}"));

        alter("columns=v double");
        lake.table("ns.t").updateSchema().deleteColumn("note").commit();
        lake.refuse(batchOf(2), json("{'id':3}"), ErrorCode.COMMIT_CONFLICT);

        assertThat(failed(first.join(), ErrorCode.COMMIT_CONFLICT)).contains("note was dropped");
        assertHolds("{id=1, v=1.0}");
    }

    @Test
    void startsABranchFromTheRetypedTable() {
        lake.write(CREATE, json("{'id':1,'v':1}"));
        CompletableFuture<Exchange> first = lake.start(batchOf(2) + "&branch=audit", json("{'id':2,'v':2}"));

        alter("columns=v double");
        lake.write(batchOf(2) + "&branch=audit", json("{'id':3,'v':3}"));

        succeeded(first.join());
        Table table = lake.table("ns.t");
        table.manageSnapshots().fastForwardBranch("main", "audit").commit();
        assertHolds("{id=1, v=1.0}", "{id=2, v=2.0}", "{id=3, v=3.0}");
    }

    @Test
    void convertsDeadLettersOnTheirWayToTheirTable() {
        String uri = CREATE + "&columns=id long&deadLetterTable=ns.letters";
        lake.write(uri, json("{'id':1} {'id':'x'}"));
        lake.server()
                .commits()
                .next(Fault.none()
                        .precededBy(() ->
                                other.write("iceberg:ns.letters?operation=alter&columns=rejected_at string", "")));

        lake.write(uri, json("{'id':2} {'id':'y'}"));

        assertThat(Tables.records(lake.table("ns.letters")))
                .hasSize(2)
                .allMatch(letter -> letter.getField("rejected_at") instanceof String);
        assertHolds("{id=1}", "{id=2}");
    }
}
