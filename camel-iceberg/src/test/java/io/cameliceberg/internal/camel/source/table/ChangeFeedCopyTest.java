package io.cameliceberg.internal.camel.source.table;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.LakeTest;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.apache.camel.Exchange;
import org.apache.camel.builder.Builder;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The table {@code ns.copy} is fed by the changes of {@code ns.t}, and must equal it or say why it cannot. */
class ChangeFeedCopyTest extends LakeTest {
    private static final String KEYED = "&operation=upsert&keys=id";
    private static final String KEYLESS = "&operation=append";
    private static final String UPSERT = "iceberg:ns.t?operation=upsert&keys=id";
    private static final String DELETE = "iceberg:ns.t?operation=delete&keys=id";
    private static final String ALTER = "iceberg:ns.t?operation=alter&";
    private static final String ALTER_COPY = "iceberg:ns.copy?operation=alter&";

    private final List<String> failures = new CopyOnWriteArrayList<>();
    private String routeId = "feed";

    private void start(String copyOptions) throws Exception {
        start("", route -> route, copyOptions);
    }

    private void start(String feedOptions, UnaryOperator<ProcessorDefinition<?>> steps, String copyOptions)
            throws Exception {
        stop();
        lake.routes(routes -> {
            routes.onException(Exception.class)
                    .process(failed -> failures.add(failed.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class)
                            .getMessage()));
            steps.apply(routes.from("iceberg:ns.t?onChange=emit&startScheduler=false&bridgeErrorHandler=true"
                                    + feedOptions)
                            .routeId(routeId))
                    .to("iceberg:ns.copy?operation=upsert&schemaEvolution=true" + copyOptions);
        });
    }

    private void stop() throws Exception {
        if (lake.camel.getRoute(routeId) != null) {
            lake.camel.getRouteController().stopRoute(routeId);
            lake.camel.removeRoute(routeId);
        }
    }

    private List<String> poll() {
        failures.clear();
        ((ScheduledPollConsumer) lake.camel.getRoute(routeId).getConsumer()).run();
        return failures;
    }

    private void assertCopies() {
        assertThat(poll()).isEmpty();
        assertThat(lake.rows("ns.copy")).containsExactlyInAnyOrderElementsOf(lake.rows("ns.t"));
    }

    private void assertStops(String... words) {
        List<String> before = lake.rows("ns.copy");
        assertThat(poll()).singleElement().asString().contains(words);
        assertThat(lake.rows("ns.copy")).containsExactlyInAnyOrderElementsOf(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {KEYED, KEYLESS})
    void givesTheOldRowsTheDefaultOfANewColumn(String creation) throws Exception {
        lake.write(
                CREATE + creation + "&formatVersion=3",
                json("{'id':1,'o':{'a':1}} {'id':2,'o':{'a':2}} {'id':3,'o':{'a':3}}"));
        start("");
        assertCopies();

        lake.table("ns.t")
                .updateSchema()
                .addColumn("n", Types.IntegerType.get(), Literal.of(7))
                .addColumn("o", "b", Types.StringType.get(), Literal.of("x"))
                .commit();
        lake.write(DELETE, json("{'id':1}"));
        lake.write(UPSERT, json("{'id':2,'n':null}"));

        assertStops("INVALID_OPTION", "default", "tableProperty.format-version=3");
        lake.write(ALTER_COPY + "tableProperty.format-version=3", "");
        assertCopies();
        assertThat(lake.rows("ns.copy")).containsExactlyInAnyOrder("{id=2}", "{id=3, o={a=3, b=x}, n=7}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "columns=o.k string", "rename=day as date"})
    void keepsTheRowOfAKeyWhoseDuplicateIsRemoved(String alter) throws Exception {
        String row = "{'o':{'x':0,'k':%d},'day':'2026-03-01','v':'%s'}";
        lake.write(CREATE + "&operation=upsert&keys=o.k,day", json(row.formatted(1, "a") + row.formatted(2, "a")));
        start("");
        assertCopies();
        lake.write(CREATE, json(row.formatted(1, "again") + row.formatted(3, "again")));
        assertThat(poll()).isEmpty();

        lake.write("iceberg:ns.t?operation=overwrite&allowEmpty=true&filter=v = 'again'", "");
        if (!alter.isEmpty()) {
            lake.write(ALTER + alter, "");
        }

        assertCopies();
        assertThat(lake.rows("ns.copy")).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {KEYED, KEYLESS})
    void findsRowsAfterColumnsAreRenamedAndDropped(String creation) throws Exception {
        String fields = "'v':'a','o':{'a':1,'b':2},'l':[{'a':1,'b':2}]";
        lake.write(
                CREATE + creation + "&columns=id long, v string not null",
                json("{'id':1,%1$s} {'id':2,%1$s} {'id':3,%1$s}".formatted(fields)));
        start("");
        assertCopies();

        lake.table("ns.t")
                .updateSchema()
                .renameColumn("id", "code")
                .deleteColumn("v")
                .deleteColumn("o.b")
                .deleteColumn("l.a")
                .commit();
        lake.write("iceberg:ns.t?operation=delete&keys=code", json("{'code':1}"));
        lake.write("iceberg:ns.t?operation=merge&keys=code", json("{'code':2,'o':{'a':5}}"));

        assertThat(poll()).isEmpty();
        assertThat(lake.rows("ns.copy"))
                .containsExactlyInAnyOrder(
                        "{code=2, o={a=5}, l=[{b=2}]}", "{code=3, v=a, o={a=1, b=2}, l=[{a=1, b=2}]}");
    }

    @ParameterizedTest
    @ValueSource(strings = {KEYED, KEYLESS})
    void convertsItsStoredValuesAsTheSourceDid(String creation) throws Exception {
        lake.write(CREATE + creation, json("{'id':'007','o':{'d':'01.02.2026'}} {'id':'008','o':{'d':'03.02.2026'}}"));
        start("");
        assertCopies();

        lake.write(ALTER + "columns=id long, o.d date&dateFormat=dd.MM.yyyy", "");
        lake.write(ALTER + "columns=o.d timestamp", "");
        lake.write(DELETE, json("{'id':7}"));

        assertCopies();
        assertThat(lake.rows("ns.copy")).containsExactly("{id=8, o={d=2026-02-03T00:00}}");
        assertThat(lake.schema("ns.copy")).isEqualTo(lake.schema("ns.t"));
    }

    @Test
    void waitsForAnAlterWhereItMayNotRetypeUnasked() throws Exception {
        lake.write(CREATE + KEYED, json("{'w':'1','id':'007'} {'w':'2','id':'008'}"));
        start("&retypeLimit=0&columns=w string");
        assertCopies();

        lake.write(ALTER + "columns=id long, w long", "");
        lake.write(DELETE, json("{'id':7}"));

        assertStops("INVALID_OPTION", "retypeLimit", "columns=id long");
        lake.write(ALTER_COPY + "columns=id long", "");
        assertCopies();
        assertThat(lake.schema("ns.copy")).contains("w string");
    }

    @Test
    void refusesRowsWhoseKeyHasGainedAColumn() throws Exception {
        lake.write(CREATE + KEYED + "&columns=id long, shop string not null", json("{'id':1,'shop':'a'}"));
        start("");
        assertCopies();

        lake.table("ns.t").updateSchema().setIdentifierFields("id", "shop").commit();
        lake.write("iceberg:ns.t?operation=upsert", json("{'id':1,'shop':'b'}"));

        assertStops("INVALID_OPTION", "keys=id,shop");
        start("&keys=id,shop");
        assertCopies();
    }

    @ParameterizedTest
    @ValueSource(strings = {"rollback", "replace"})
    void beginsAgainWithoutItsCopyAfterTheHistoryHasChanged(String operation) throws Exception {
        lake.write(CREATE + KEYED, json("{'id':1,'v':'a'}"));
        long first = lake.table("ns.t").currentSnapshot().snapshotId();
        lake.write(UPSERT, json("{'id':1,'v':'b'} {'id':2,'v':'b'}"));
        start("");
        assertCopies();

        lake.write(
                "iceberg:ns.t?operation=" + operation + (operation.equals("rollback") ? "&snapshotId=" + first : ""),
                json("{'v':'c','id':3}"));

        assertStops("HISTORY_CHANGED", "rolled back", "drop the tables that it writes to", "startFrom=earliest");
        stop();
        lake.catalog().dropTable(TableIdentifier.parse("ns.copy"));
        routeId = "again";
        start("");
        assertCopies();
    }

    @ParameterizedTest
    @ValueSource(strings = {KEYED, KEYLESS})
    void appliesEachChangeOnceThroughASplitterAndAFilter(String creation) throws Exception {
        lake.write(CREATE + creation, json("{'id':1,'v':'a'} {'id':2,'v':'a'} {'id':3,'v':'a'} {'id':4,'v':'out'}"));
        AtomicInteger pieces = new AtomicInteger();
        UnaryOperator<ProcessorDefinition<?>> steps = route -> route.split(Builder.body())
                .process(piece -> {
                    if (pieces.incrementAndGet() % 6 == 0) {
                        throw new IllegalStateException("Every sixth piece fails");
                    }
                })
                .filter(Builder.simple("${body[v]} != 'out'"));
        start("&maxRowsPerExchange=3", steps, "&batchPeriod=10ms");
        poll();
        lake.write(
                "iceberg:ns.t?operation=overwrite",
                json("{'id':2,'v':'b'} {'id':3,'v':'out'} {'id':4,'v':'a'} {'id':5,'v':'a'}"));
        poll();

        start("&maxRowsPerExchange=2", steps, "&batchPeriod=10ms");

        await().ignoreExceptions().untilAsserted(() -> {
            assertThat(poll()).isEmpty();
            assertThat(lake.rows("ns.copy")).containsExactlyInAnyOrder("{id=2, v=b}", "{id=4, v=a}", "{id=5, v=a}");
        });
    }

    @Test
    void refusesASplitterThatWouldReorderTheChanges() {
        assertThatThrownBy(() -> start("", route -> route.split(Builder.body()).parallelProcessing(), ""))
                .hasStackTraceContaining("INVALID_OPTION")
                .hasStackTraceContaining("parallelProcessing");
    }
}
