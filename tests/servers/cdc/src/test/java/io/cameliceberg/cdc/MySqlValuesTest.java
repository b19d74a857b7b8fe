package io.cameliceberg.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Tables;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TimeZone;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.data.Record;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Each value of MySQL lands the same from a snapshot, from the log, and in a table whose definition came from the log. */
class MySqlValuesTest extends MySqlLakeTest {
    private static final String ZERO = "'0000-00-00 00:00:00'";

    /** @param values pairs of a literal and what the table shows for it */
    private record Column(String definition, String type, List<String> values) {
        Column(String definition, String type, String... values) {
            this(definition, type, List.of(values));
        }

        String literal(int row) {
            return values.get((2 * row) % values.size());
        }

        String shown(int row) {
            return values.get(((2 * row) % values.size()) + 1);
        }
    }

    private static final int ROWS = 4;
    private static final List<Column> COLUMNS = List.of(
            new Column("tinyint unsigned", "int", "255", "255"),
            new Column("smallint unsigned", "int", "65535", "65535"),
            new Column("mediumint unsigned", "int", "16777215", "16777215"),
            new Column("int unsigned", "long", "4294967295", "4294967295"),
            new Column("int(4) zerofill", "long", "4294967295", "4294967295", "7", "7"),
            new Column("bigint unsigned", "decimal(20,0)", "18446744073709551615", "18446744073709551615", "1", "1"),
            new Column("bigint", "long", "-9223372036854775808", "-9223372036854775808"),
            new Column("tinyint(1)", "int", "5", "5", "-1", "-1"),
            new Column("boolean default true", "int", "5", "5", "false", "0", "null", "null"),
            new Column("int default 7", "int", "null", "null", "default", "7"),
            new Column("float", "float", "1234567", "1234567.0", "0.1", "0.1", "3.4028e38", "3.4028E38"),
            new Column("float(7,3)", "double", "1.1", "1.100000023841858"),
            new Column("real", "double", "0.1234567890123", "0.1234567890123"),
            new Column("double", "double", "1.7976931348623157e308", "1.7976931348623157E308"),
            new Column("decimal(10,2) unsigned", "decimal(10,2)", "12.5", "12.50"),
            new Column("decimal(65,30)", "decimal(38,9)", "-1.5", "-1.500000000"),
            new Column(
                    "decimal(65,30)",
                    "string",
                    "12345678901234567890123456789012345.123456789012345678901234567891",
                    "12345678901234567890123456789012345.123456789012345678901234567891"),
            new Column(
                    "date",
                    "date",
                    "'0000-00-00'",
                    "null",
                    "'2026-00-15'",
                    "null",
                    "'0001-01-01'",
                    "0001-01-01",
                    "'1582-10-10'",
                    "1582-10-10"),
            new Column(
                    "date not null",
                    "date",
                    "'0000-00-00'",
                    "null",
                    "'0000-01-01'",
                    "null",
                    "'1970-01-01'",
                    "1970-01-01"),
            new Column("date not null default '2000-01-01'", "date", "'2026-01-00'", "null", "default", "2000-01-01"),
            new Column(
                    "datetime not null default " + ZERO,
                    "timestamp",
                    ZERO,
                    "null",
                    "'2026-03-08 02:30:00'",
                    "2026-03-08T02:30",
                    "'0001-01-01'",
                    "0001-01-01T00:00",
                    "'1582-10-10'",
                    "1582-10-10T00:00"),
            new Column(
                    "datetime(6) default current_timestamp(6)",
                    "timestamp",
                    "'9999-12-31 23:59:59.999999'",
                    "9999-12-31T23:59:59.999999",
                    "null",
                    "null",
                    "'1969-12-31 23:59:59.000001'",
                    "1969-12-31T23:59:59.000001",
                    "'2026-00-01 01:02:03'",
                    "null"),
            new Column("datetime(2)", "timestamp", "'1900-01-01 00:00:00.25'", "1900-01-01T00:00:00.250"),
            new Column(
                    "timestamp(6) not null default current_timestamp(6)",
                    "timestamptz",
                    ZERO,
                    "null",
                    "'2026-11-01 05:30:00.000001+00:00'",
                    "2026-11-01T05:30:00.000001Z",
                    "'2026-11-01 06:30:00+00:00'",
                    "2026-11-01T06:30Z"),
            new Column("timestamp null default '2000-01-01'", "timestamptz", "null", "null", ZERO, "null"),
            new Column("year default 2000", "int", "0", "0", "2155", "2155", "null", "null", "1901", "1901"),
            new Column("time(6)", "time", "'23:59:59.999999'", "23:59:59.999999"),
            new Column(
                    "time(3)",
                    "string",
                    "'-838:59:59'",
                    "-838:59:59",
                    "'24:00:00'",
                    "24:00:00",
                    "'-00:00:00.5'",
                    "-00:00:00.5",
                    "'01:02:00'",
                    "01:02:00"),
            new Column("bit(1)", "boolean", "b'1'", "true", "b'0'", "false"),
            new Column("bit(12)", "binary", "0x0102", "0x0201", "1", "0x0100", "0", "0x0000"),
            new Column("bit(64)", "binary", "0xff00000000000001", "0x01000000000000ff"),
            new Column(
                    "enum('a', 'b,c', 'it''s', 'é')",
                    "string",
                    "'b,c'",
                    "b,c",
                    "'it''s'",
                    "it's",
                    "'none'",
                    "",
                    "'é'",
                    "é"),
            new Column(
                    "enum('a\\\\b', 'c ', 'l\\nm', 'q\"')", "string", "1", "a\\b", "2", "c", "3", "l\nm", "4", "q\""),
            new Column("set('a', 'b', 'c')", "string", "'c,a'", "a,c", "''", ""),
            new Column(
                    "json",
                    "string",
                    "'{\"b\":[1,2.50,null],\"a\":\"x, y: \\\\\"é😀\"}'",
                    "{\"a\": \"x, y: \\\"é😀\", \"b\": [1, 2.5, null]}",
                    "'null'",
                    "null",
                    "'\"\\\\u001f\\\\n/\\\\u007f\"'",
                    "\"\\u001f\\n/\u007f\"",
                    "'[18446744073709551615,-0.0,{}]'",
                    "[18446744073709551615, -0.0, {}]"),
            new Column(
                    "json",
                    "string",
                    "json_array(1.50, 0.00000001, date '2026-01-02')",
                    "[1.50, 0.00000001, \"2026-01-02\"]",
                    "json_array(timestamp '2026-01-02 03:04:05', time '01:02:03')",
                    "[\"2026-01-02 03:04:05.000000\", \"01:02:03.000000\"]",
                    "json_array(x'01')",
                    "[\"base64:type15:AQ==\"]",
                    "json_array(timestamp '2026-01-02 03:04:05.000006', 2e24)",
                    "[\"2026-01-02 03:04:05.000006\", 2e24]"),
            new Column("binary(4)", "binary", "0x0100", "0x01000000"),
            new Column("varbinary(4)", "binary", "0xff00", "0xff00", "''", "0x"),
            new Column("blob", "binary", "0x00ff80", "0x00ff80"),
            new Column("char(4) binary", "string", "'é '", "é"),
            new Column("varchar(9) character set latin1", "string", "'é€'", "é€", "0x81", "\u0081"),
            new Column("mediumtext collate latin1_bin", "string", "0xe2809d", "â€\u009d"),
            new Column("text character set utf8mb4", "string", "'😀 '", "😀 ", "0xc281", "\u0081"),
            new Column("varchar(36) default (uuid())", "string", "null", "null", "'a'", "a"),
            new Column("date default (curdate())", "date", "null", "null"),
            new Column("int default (1 + 1)", "int", "null", "null"),
            new Column("json default (json_array())", "string", "null", "null"),
            new Column("decimal(5,2) default (rand())", "decimal(5,2)", "null", "null"),
            new Column("int as (id * 0 + 3) virtual", "int", "default", "3"),
            new Column("int invisible", "int", "4", "4"),
            new Column(
                    "point",
                    "struct<x double, y double, wkb binary, srid int>",
                    "point(1, 2)",
                    "{x=1.0, y=2.0, wkb=0x0101000000000000000000f03f0000000000000040}"),
            new Column(
                    "geometry",
                    "struct<wkb binary, srid int>",
                    "st_srid(point(1, 2), 4326)",
                    "{wkb=0x0101000000000000000000f03f0000000000000040, srid=4326}"));

    private final TimeZone jvmZone = TimeZone.getDefault();

    @AfterEach
    void restoreZones() {
        TimeZone.setDefault(jvmZone);
        database.run("set global time_zone = default");
    }

    @Test
    void landsEachValueAsTheServerHasIt() {
        TimeZone.setDefault(TimeZone.getTimeZone("America/New_York"));
        database.run("set global time_zone = '-03:30'", "set sql_mode = ''");
        create("early");
        insert("early", 0);
        lake.routes(routes -> routes.from(sourceWithFiles()).to(MIRROR));
        soon().until(() -> lake.ids("mirror.early").size() == ROWS);
        insert("early", ROWS);
        create("late");
        insert("late", 0);
        soon().until(() -> lake.ids("mirror.early").size() == 2 * ROWS
                && lake.ids("mirror.late").size() == ROWS);

        SoftAssertions.assertSoftly(softly -> {
            for (String table : List.of("mirror.early", "mirror.late")) {
                check(table, softly);
            }
        });
    }

    private void create(String table) {
        database.run(IntStream.range(0, COLUMNS.size())
                .mapToObj(i -> "c" + i + " " + COLUMNS.get(i).definition())
                .collect(Collectors.joining(", ", "create table " + table + " (id bigint primary key, ", ")")));
    }

    private void insert(String table, int firstId) {
        for (int row = 0; row < ROWS; row++) {
            StringJoiner values =
                    new StringJoiner(", ", "insert into " + table + " set id = " + (firstId + row) + ", ", "");
            for (int i = 0; i < COLUMNS.size(); i++) {
                values.add("c" + i + " = " + COLUMNS.get(i).literal(row));
            }
            database.run(values.toString());
        }
    }

    private void check(String table, SoftAssertions softly) {
        String schema = lake.schema(table) + ",";
        List<Record> rows = Tables.records(lake.table(table));
        for (int i = 0; i < COLUMNS.size(); i++) {
            Column column = COLUMNS.get(i);
            softly.assertThat(schema).as(table).contains(" c" + i + " " + column.type() + ",");
            for (Record row : rows) {
                int id = ((Long) row.getField("id")).intValue();
                softly.assertThat(Tables.show(row.getField("c" + i)))
                        .as("%s in row %s of %s", column.definition(), id, table)
                        .isEqualTo(column.shown(id % ROWS));
            }
        }
    }

    @Test
    void keepsTheDigitsOfAFloatInAnIncrementalSnapshot() {
        database.run(
                "create table t (id bigint primary key, f float)",
                "insert into t values (1, 1234567), (2, 7654321)",
                "create table signals (id varchar(42) primary key, type varchar(32), data varchar(2048))",
                "create table u (id bigint primary key)",
                "insert into u values (1)");
        lake.routes(routes -> routes.from(plainSource() + "&incrementalSnapshotChunkSize=1&signalDataCollection="
                        + database.name + ".signals&snapshotIncludeCollectionList=" + database.name + ".u")
                .to(MIRROR));
        awaitMirror("u");
        assertThat(lake.exists("mirror.t")).isFalse();

        database.run("insert into signals values ('1', 'execute-snapshot', '{\"data-collections\": [\"" + database.name
                + ".t\"]}')");

        soon().until(() -> lake.ids("mirror.t").size() == 2);
        assertThat(lake.rows("mirror.t")).containsExactlyInAnyOrder("{id=1, f=1234567.0}", "{id=2, f=7654321.0}");
    }

    @Test
    void writesTheNumbersInJsonAsTheServerPrintsThem() {
        database.run("create table t (id bigint primary key, doc json)", "insert into t values (0, '[]')");
        lake.routes(routes -> routes.from(sourceWithFiles()).to(MIRROR));
        awaitMirror("t");

        Random random = new Random(15);
        StringJoiner rows = new StringJoiner(", ", "insert into t values ", "");
        for (int power = -25; power <= 25; power++) {
            rows.add("(%1$s + 100, '[1e%1$s, 2e%1$s, -1.25e%1$s, %2$se%1$s]')"
                    .formatted(power, 1 + random.nextDouble()));
        }
        database.run(rows.toString());
        soon().until(() -> lake.ids("mirror.t").size() == 52);
        assertThat(lake.rows("mirror.t")).containsExactlyInAnyOrderElementsOf(database.rows("t"));
    }
}
