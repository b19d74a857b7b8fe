package io.cameliceberg.cdc;

import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import io.cameliceberg.IcebergAggregationStrategy;
import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.sql.Array;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.ds.PGSimpleDataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** Rows that Camel's SQL component has read from PostgreSQL. Each query has a connection of its own, and closes it. */
class PostgresQueriesTest extends LakeTest {
    private static final String SCHEMA = "id long, born timestamp, skipped timestamp, paid timestamptz, old date,"
            + " opens time, closes string, zoned string, doc string, note string, span string, host string, page string,"
            + " counts list<long>, grid list<list<string>>, seen list<timestamp>, moods list<string>, docs list<string>";
    private static final String ROW = "{id=1, born=1962-02-18T00:00, skipped=2026-03-08T02:30:00.000001,"
            + " paid=2026-11-01T05:30Z, old=1582-10-10, opens=01:02:03.000004, closes=24:00:00, zoned=10:00:00+02:00,"
            + " doc={\"a\": [1, null]}, note=\"x\", span=1 years 2 days 3 hours, host=10.0.0.1, page=<a/>,"
            + " counts=[1, null], grid=[[a, b], [c, d]], seen=[2026-03-08T02:30], moods=[calm], docs=[{}, 1]}";

    private final TimeZone usualZone = TimeZone.getDefault();
    private final PostgresDatabase database = new PostgresDatabase();
    private final PGSimpleDataSource source = new PGSimpleDataSource();

    @BeforeEach
    void fillTable() {
        TimeZone.setDefault(TimeZone.getTimeZone("America/New_York"));
        database.run(
                "create type mood as enum ('calm')",
                "create table t (id int, born timestamp, skipped timestamp, paid timestamptz, old date, opens time,"
                        + " closes time, zoned timetz, doc jsonb, note json, span interval, host inet, page xml,"
                        + " counts int[], grid text[][], seen timestamp[], moods mood[], docs jsonb[])",
                // New York's clocks skip the second time, and show the third twice. The Julian calendar skips the date.
                "insert into t values (1, '1962-02-18', '2026-03-08 02:30:00.000001', '2026-11-01 05:30Z', '1582-10-10',"
                        + " '01:02:03.000004', '24:00', '10:00+02', '{\"a\":[1,null]}', '\"x\"', 'P1Y2DT3H', '10.0.0.1',"
                        + " '<a/>', '{1,null}', '{{a,b},{c,d}}', '{2026-03-08 02:30}', '{calm}', '{\"{}\",1}')");
        source.setUrl(Servers.jdbcUri(database.name));
        source.setUser(Servers.USER);
        source.setPassword(Servers.SECRET);
        lake.camel.getRegistry().bind("shop", source);
    }

    @AfterEach
    void restoreZone() throws SQLException {
        TimeZone.setDefault(usualZone);
        database.close();
    }

    @ParameterizedTest
    @CsvSource({
        "SelectList, America/New_York, 5",
        "StreamList, America/New_York, 5",
        "SelectOne, Pacific/Kiritimati, 5",
        // With this threshold the driver gets values in binary, as it does once a query has run a few times.
        "SelectList, America/New_York, -1"
    })
    void storesWhatTheDatabaseHolds(String outputType, String zone, int prepareThreshold) {
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        source.setPrepareThreshold(prepareThreshold);
        lake.routes(routes -> routes.from("direct:in")
                .to("sql:select * from t?outputType=" + outputType)
                .to(CREATE));

        Lake.succeeded(lake.send("direct:in", null));

        assertThat(lake.rows("ns.t")).containsExactly(ROW);
        assertThat(lake.schema("ns.t")).isEqualTo(SCHEMA);
    }

    @Test
    void storesItFromTheConsumerThroughACopyAndAnAggregator() {
        lake.routes(routes -> routes.from("sql:select * from t?repeatCount=1&initialDelay=0")
                .process(row -> row.getMessage().setBody(new LinkedHashMap<>((Map<?, ?>)
                        row.getMessage().getBody())))
                .to("iceberg:ns.direct?autoCreate=true")
                .aggregate(routes.constant(true), new IcebergAggregationStrategy())
                .completionSize(1)
                .to(CREATE));

        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(lake.rows("ns.t")).containsExactly(ROW));
        assertThat(lake.rows("ns.direct")).containsExactly(ROW);
    }

    private Object query(String columns) {
        return Lake.succeeded(lake.send("sql:select " + columns + " from t", null))
                .getMessage()
                .getBody();
    }

    @Test
    void fillsTheColumnsThatAreDeclared() {
        Object rows = query("born, paid, doc, doc as map, '7'::jsonb n, 'null'::jsonb nothing, opens");

        lake.write(
                CREATE + "&columns=born timestamp, paid timestamp, doc struct<a: list<int>>, map map<string,string>,"
                        + " n int, nothing struct<a: int>, opens string",
                rows);

        assertThat(lake.rows("ns.t"))
                .containsExactly("{born=1962-02-18T00:00, paid=2026-11-01T05:30, doc={a=[1, null]}, map={a=[1,null]},"
                        + " n=7, opens=01:02:03.000004}");
        lake.refuse("iceberg:ns.u?autoCreate=true&columns=doc struct<b: int>", query("doc"), TYPE_MISMATCH);
    }

    @Test
    void makesAnInstantOfAWallTimeOnlyInAZoneThatIsNamed() {
        String uri = CREATE + "&columns=born timestamptz";

        assertThat(lake.refuse(uri, query("born"), TYPE_MISMATCH)).contains("timeZone");
        lake.write(uri + "&timeZone=Europe/Berlin", query("born"));

        assertThat(lake.rows("ns.t")).containsExactly("{born=1962-02-17T23:00Z}");
    }

    @Test
    void leavesOtherStepsTheValuesThatTheDriverGave() throws SQLException {
        Map<?, ?> row = (Map<?, ?>) ((List<?>) query("born, counts")).get(0);

        assertThat(row.get("BORN")).isEqualTo(Timestamp.valueOf("1962-02-18 00:00:00"));
        assertThat(((Array) row.get("counts")).getArray()).isEqualTo(new Integer[] {1, null});
        Lake.succeeded(lake.send("sql:insert into t (id, born, counts) values (2, :#born, :#counts)", row));
        assertThat(database.rows("(select born, counts from t where id = 2) copy"))
                .containsExactly("{born=1962-02-18 00:00:00, counts={1,NULL}}");
    }

    /** Jackson chooses how to write a date or a time by its exact class, and a program may cast an array. */
    @Test
    void changesNothingThatARouteWithoutATableCanSee() throws Exception {
        String query = "select born, paid, old, born::date as day, opens, closes, zoned, counts from t";
        lake.routes(routes -> routes.from("direct:report").to("sql:" + query + "?outputType=SelectOne"));
        Map<String, Object> ofDriver = new JdbcTemplate(source).queryForMap(query);

        Map<?, ?> row =
                Lake.succeeded(lake.send("direct:report", null)).getMessage().getBody(Map.class);

        assertThat(row.remove("counts")).hasSameClassAs(ofDriver.remove("counts"));
        ObjectMapper json = new ObjectMapper().disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS);
        assertThat(json.writeValueAsString(row)).isEqualTo(json.writeValueAsString(ofDriver));
    }
}
