package io.cameliceberg.internal.camel.command;

import static io.cameliceberg.error.ErrorCode.INVALID_OPTION;
import static io.cameliceberg.error.ErrorCode.INVALID_TABLE_NAME;
import static io.cameliceberg.error.ErrorCode.NO_SUCH_TABLE;
import static io.cameliceberg.testing.Lake.failed;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Replies.map;
import static io.cameliceberg.testing.Replies.numbered;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** Describing, listing and dropping. */
class AdministrationTest {
    @Nested
    class Embedded extends Behaviours {}

    @Nested
    class Rest extends Behaviours {
        @Override
        protected Lake open() {
            return Lake.rest(folder);
        }
    }

    abstract static class Behaviours extends LakeTest {
        private Object reply(String uri) {
            return lake.write("iceberg:" + uri, "body").getMessage().getBody();
        }

        @Test
        void describesATableInTheWordsOfTheOptions() {
            String options = "&columns=id long not null, c struct<`a b`: decimal(9,2)>&tableProperty.owner=ops";
            lake.write(
                    CREATE + options + "&partitionSpec=day(ts), bucket(1, id)&sortOrder=c.`a b` desc",
                    json("{'id':1,'ts':'2026-03-01T00:00:00Z'} {'id':2,'ts':'2026-03-02T00:00:00Z'}"));
            long first = lake.table("ns.t").currentSnapshot().snapshotId();
            lake.table("ns.t").manageSnapshots().createTag("v1", first).commit();
            lake.write(CREATE, json("{'id':3}"));
            Table table = lake.table("ns.t");

            Map<String, Object> facts = map(lake.send("iceberg:ns.t?operation=describe", null));

            assertThat(facts)
                    .containsEntry("table", "ns.t")
                    .containsEntry("location", table.location())
                    .containsEntry("formatVersion", 2)
                    .containsEntry("partitionSpec", "day(ts) as ts_day, bucket(1, id) as id_bucket")
                    .containsEntry("sortOrder", "c.`a b` desc nulls last")
                    .containsEntry("snapshotId", table.currentSnapshot().snapshotId())
                    .containsEntry("rowCount", 3L)
                    .containsEntry("fileCount", 3L)
                    .containsEntry("tags", Map.of("v1", first));
            JsonNode json = new ObjectMapper().valueToTree(facts);
            assertThat(json.get("schema").findValuesAsText("type"))
                    .containsExactly("long", "struct<`a b`: decimal(9,2)>", "timestamptz");
            assertThat(json.at("/properties/owner").asText()).isEqualTo("ops");
            assertThat(json.at("/snapshots/1/parentId").asLong()).isEqualTo(first);
            assertThat(map(lake.send("iceberg:ns.t?operation=describe&tag=v1", null)))
                    .containsEntry("rowCount", 2L);

            lake.write(
                    "iceberg:ns.twin?autoCreate=true" + options + "&partitionSpec=" + facts.get("partitionSpec")
                            + "&sortOrder=" + facts.get("sortOrder"),
                    json("{'id':1,'ts':'2026-03-01T00:00:00Z'}"));
            assertThat(lake.table("ns.twin").spec()).isEqualTo(table.spec());
            assertThat(lake.table("ns.twin").sortOrder()).isEqualTo(table.sortOrder());
        }

        @Test
        void countsWhatANewBranchInheritsWhoeverBeganIt() {
            lake.write(CREATE, numbered(0, 3));
            lake.write(CREATE + "&branch=ours", numbered(3, 5));
            Table table = lake.table("ns.t");
            DataFile added = Tables.list(table.newScan().useRef("ours").planFiles()).stream()
                    .map(FileScanTask::file)
                    .filter(file -> file.recordCount() == 2)
                    .findAny()
                    .orElseThrow();
            table.newAppend().appendFile(added).toBranch("theirs").commit();

            assertThat(table.snapshot("ours").summary()).containsEntry("total-records", "5");
            assertThat(lake.ids("ns.t")).containsExactly(0L, 1L, 2L);
            for (String branch : List.of("ours", "theirs")) {
                assertThat(map(lake.send("iceberg:ns.t?operation=describe&branch=" + branch, null)))
                        .containsEntry("rowCount", 5L)
                        .containsEntry("fileCount", 2L);
            }
        }

        @Test
        void listsOneLevelInOrder() {
            assertThat(reply("*?operation=listNamespaces")).isEqualTo(List.of());
            for (String name : List.of("shop.orders", "shop.carts", "shop.eu.orders", "hr.staff")) {
                lake.write("iceberg:" + name + "?autoCreate=true", numbered(0, 1));
            }

            assertThat(reply("*?operation=listNamespaces")).isEqualTo(List.of("hr", "shop"));
            assertThat(reply("shop.*?operation=listNamespaces")).isEqualTo(List.of("shop.eu"));
            assertThat(reply("shop.*?operation=listTables")).isEqualTo(List.of("carts", "orders"));
            assertThat(lake.send("iceberg:${body}.*?operation=listTables", "shop.eu")
                            .getMessage()
                            .getBody())
                    .isEqualTo(List.of("orders"));
            assertThat(lake.refuse("iceberg:none.*?operation=listTables", null, NO_SUCH_TABLE))
                    .contains("no such namespace");
        }

        @Test
        void dropsATableAndDeletesItsFilesOnlyWithPurge() {
            lake.write(CREATE, numbered(0, 1));
            assertThat(reply("ns.t?operation=dropTable")).isEqualTo("body");
            assertThat(lake.exists("ns.t")).isFalse();
            assertThat(lake.parquetFiles()).hasSize(1);
            lake.refuse("iceberg:ns.t?operation=dropTable", null, NO_SUCH_TABLE);

            lake.write(CREATE, numbered(1, 2));
            assertThat(lake.ids("ns.t")).containsExactly(1L);
            assertThat(lake.parquetFiles()).hasSize(2);
            reply("ns.t?operation=dropTable&purge=true");
            assertThat(lake.parquetFiles()).hasSize(1);
        }

        @Test
        void dropsANamespaceOnlyIfItIsEmpty() {
            lake.write("iceberg:a.b.t?autoCreate=true", numbered(0, 1));

            for (String namespace : List.of("a", "a.b")) {
                assertThat(lake.refuse("iceberg:" + namespace + "?operation=dropNamespace", null, INVALID_OPTION))
                        .contains("not empty");
            }
            for (String name : List.of("*", "../t", "")) {
                assertThat(lake.send("iceberg:a.b.${body}?operation=dropTable", name)
                                .getException())
                        .hasMessageMatching("(NO_SUCH_TABLE|INVALID_TABLE_NAME).*");
            }
            failed(lake.send("iceberg:${header.none}?operation=dropNamespace", null), INVALID_TABLE_NAME);
            assertThatThrownBy(() -> lake.camel
                            .getEndpoint("iceberg:a.b.*?operation=dropTable")
                            .createProducer())
                    .hasMessageStartingWith("INVALID_OPTION");
            assertThat(lake.ids("a.b.t")).containsExactly(0L);

            reply("a.b.t?operation=dropTable");
            reply("a.b?operation=dropNamespace");
            reply("a?operation=dropNamespace");
            assertThat(reply("*?operation=listNamespaces")).isEqualTo(List.of());
            lake.refuse("iceberg:a?operation=dropNamespace", null, NO_SUCH_TABLE);
        }
    }
}
