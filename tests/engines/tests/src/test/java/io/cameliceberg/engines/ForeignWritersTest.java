package io.cameliceberg.engines;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code operation=read} returns what an engine reads from the table that it wrote itself. */
@WithEngines
class ForeignWritersTest {
    private static void assertReadsAs(Scan theirs, int rows, Lake lake, String table, Map<String, String> options) {
        assertThat(lake.read(table, options))
                .as("%s", options)
                .containsExactlyInAnyOrderElementsOf(theirs.rows())
                .hasSize(rows);
    }

    private static void assertReadsAs(Engine engine, int rows, Lake lake, String table, String filter) {
        assertReadsAs(lake.scan(engine, table, filter), rows, lake, table, Map.of("filter", filter));
    }

    @ParameterizedTest
    @ValueSource(strings = {"2", "3"})
    void readsEachTypeThatSparkWrites(String version, Lake lake) {
        String table = lake.newTable();
        lake.sql(table, """
                create table $t (id bigint not null, ok boolean, n int, f float, d double, price decimal(9,2),
                  huge decimal(38,10), s string, raw binary, day date, ts timestamp, local timestamp_ntz,
                  items array<struct<sku: string, sizes: array<int>>>, byDay map<date, struct<n: bigint>>)
                  using iceberg partitioned by (ok, price, s, raw, day, ts, local)
                  tblproperties ('format-version' = '%s');
                insert into $t values
                  (1, true, -2147483648, 0.1, 1e300, -12.5, 1234567890123456789012345678.0123456789, 'Łódź / 😀',
                   x'00ff', date '1500-02-28', timestamp '1969-12-31 23:59:59.000001',
                   timestamp_ntz '2026-03-29 02:30:00.123456', array(struct('a', array(1, null)), null),
                   map(date '2026-03-01', struct(9007199254740993), date '2026-03-02', null)),
                  (2, false, 0, float('nan'), double('-inf'), 0, 0, '', x'', null, null, null, array(), map()),
                  (3, null, null, null, null, null, null, null, null, null, null, null, null, null)
                """.formatted(version));

        assertReadsAs(Engine.SPARK, 3, lake, table, "true");
    }

    @Test
    void readsTheVariantsThatSparkWrites(Lake lake) {
        String table = lake.newTable();
        lake.sql(table, """
                create table $t (id int, v variant) using iceberg tblproperties ('format-version' = '3');
                insert into $t values (1, parse_json('{"a":[1,"x",null,2.5],"b":{"c":true,"d":null}}')),
                  (2, parse_json('"text"')), (3, parse_json('5000000000')), (4, null)
                """);

        assertReadsAs(Engine.SPARK, 4, lake, table, "true");
    }

    @ParameterizedTest
    @ValueSource(strings = {"2", "3"})
    void followsSparkThroughEvolutionAndRowLevelDeletes(String version, Lake lake) {
        String table = lake.newTable();
        lake.sql(table, """
                create table $t (id int not null, region string, ts timestamp, a string, b string, gone int, f float,
                  price decimal(5,2), shop struct<city: string, zip: int>) using iceberg partitioned by (region)
                  tblproperties ('format-version' = '%s', 'write.delete.mode' = 'merge-on-read',
                  'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read');
                insert into $t select id, if(id < 15, 'north', null), timestamp_seconds(1772323200 + id * 9000),
                  'a' || id, 'b' || id, id, id / 10, id / 4, struct('Leeds', int(id)) from range(20);
                delete from $t where id in (0, 7, 19)
                """.formatted(version));
        long early = lake.metadata(table).currentSnapshot().snapshotId();
        lake.sql(table, """
                alter table $t rename column a to swapped;
                alter table $t rename column b to a;
                alter table $t rename column swapped to b;
                alter table $t rename column shop.city to town;
                alter table $t drop column gone;
                alter table $t add columns (gone string, shop.open boolean);
                alter table $t alter column id type bigint;
                alter table $t alter column f type double;
                alter table $t alter column price type decimal(20,2);
                alter table $t alter column ts first;
                alter table $t drop partition field region;
                alter table $t add partition field days(ts);
                alter table $t add partition field bucket(2, id);
                insert into $t select timestamp_seconds(1772323200 + id * 5000), 5000000000 + id, 'south', 'x', 'y',
                  1e300, 123456789012.25, struct('York', 1, true), 'new' from range(20);
                update $t set gone = 'updated', region = 'west' where id in (3, 16, 5000000002);
                delete from $t where id in (3, 8, 5000000004);
                merge into $t t using (select * from values (9), (10), (77) s(id)) s on t.id = s.id
                  when matched and s.id = 9 then delete when matched then update set shop.open = false
                  when not matched then insert (id) values (s.id)
                """);

        assertThat(lake.total(table, "position-deletes")).isGreaterThan(3);
        assertReadsAs(Engine.SPARK, 34, lake, table, "true");
        assertReadsAs(Engine.SPARK, 10, lake, table, "region = 'north'");
        assertReadsAs(Engine.SPARK, 2, lake, table, "a = 'b5' or shop.open = false");
        assertReadsAs(Engine.SPARK, 8, lake, table, "gone is null and ts >= '2026-03-02T00:00:00Z'");
        assertReadsAs(Engine.SPARK, 3, lake, table, "id in (1, 3, 77, 5000000002)");
        assertReadsAs(Engine.SPARK, 20, lake, table, "f > 1.75 and price > 4.25");
        Scan then = lake.sql("select * from " + table + " version as of " + early);
        assertReadsAs(then, 17, lake, table, Map.of("snapshotId", Long.toString(early)));
        assertThat(lake.run("describe", table).get("rowCount")).isEqualTo(34L);

        lake.run("compact", table);

        assertThat(lake.total(table, "delete-files")).isZero();
        assertReadsAs(Engine.SPARK, 34, lake, table, "true");
    }

    @Test
    void readsAndCompactsArrowsTypesAsPyIcebergReadsThem(Lake lake) {
        String table = lake.newTable();
        Scan added = lake.python("add_arrow_types", table);

        assertReadsAs(added, 2, lake, table, Map.of());
        assertThat(lake.read(table, Map.of("filter", "ip > 2147483648"))).hasSize(1);
        assertReadsAs(Engine.PYICEBERG, 1, lake, table, "ms >= '2024-06-01T00:00:00+00:00'");
        lake.append(table, Map.of(), "{\"id\":3,\"ip\":7}");
        lake.write("delete", table, Map.of("keys", "ip"), "{\"ip\":7}");
        assertThat(lake.run("compact", table).get("dataFilesRemoved")).isEqualTo(2L);
        assertThat(lake.scan(Engine.PYICEBERG, table).rows()).containsExactlyInAnyOrderElementsOf(added.rows());
    }

    @Test
    void followsPyIcebergThroughEvolutionAndOverwrites(Lake lake) {
        String table = lake.newTable();

        assertReadsAs(lake.python("create", table), 4, lake, table, Map.of());
        assertReadsAs(lake.python("add_plain_file", table), 5, lake, table, Map.of());
        assertReadsAs(lake.python("evolve", table), 7, lake, table, Map.of());
        assertReadsAs(Engine.PYICEBERG, 4, lake, table, "region = 'Łódź / a=b'");
        assertReadsAs(Engine.PYICEBERG, 2, lake, table, "paid = true");
        assertReadsAs(Engine.PYICEBERG, 1, lake, table, "id = 5 and ts is not null");
        assertReadsAs(lake.python("delete_and_overwrite", table), 6, lake, table, Map.of());
    }
}
