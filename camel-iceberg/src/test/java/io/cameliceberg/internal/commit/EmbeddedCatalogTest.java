package io.cameliceberg.internal.commit;

import static io.cameliceberg.internal.commit.Orders.appendDirectly;
import static io.cameliceberg.internal.commit.Orders.assertFails;
import static io.cameliceberg.internal.commit.Orders.assertHoldsExactly;
import static io.cameliceberg.internal.commit.Orders.definition;
import static io.cameliceberg.internal.commit.Orders.retries;
import static io.cameliceberg.internal.commit.Orders.row;
import static io.cameliceberg.internal.commit.Orders.withColumn;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.event.Clock;
import io.cameliceberg.internal.table.NewTable;
import io.cameliceberg.internal.table.TableVersion;
import io.cameliceberg.testing.Catalogs;
import io.cameliceberg.testing.PlainThreads;
import io.cameliceberg.testing.RestServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CachingCatalog;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedCatalogTest {
    @TempDir
    Path folder;

    private final List<CatalogClient> clients = new ArrayList<>();

    @AfterEach
    void closeClients() {
        clients.forEach(CatalogClient::close);
    }

    @Test
    void opensOneCatalogHoweverItsFolderIsSpelt() {
        Path lake = folder.resolve("my läke?#%");
        List<String> spellings = List.of(
                lake.toString(),
                lake.toUri().toString(),
                "file:" + lake,
                "./" + Path.of("").toAbsolutePath().relativize(lake));

        for (int i = 0; i < spellings.size(); i++) {
            TableHandle handle = handle(Orders.embedded(spellings.get(i)), Orders.ID);
            Orders.commit(handle, retries(0), List.of(row(handle.create(definition(2, Map.of())), i)));
        }

        assertThat(lake.resolve("catalog.db")).isRegularFile();
        assertThat(table(lake).location()).isEqualTo(lake + "/shop/orders");
        assertHoldsExactly(table(lake), 0L, 1L, 2L, 3L);
    }

    @Test
    void changesSchemaBehindAnotherWritersAppend() {
        TableHandle handle = handle(Orders.ID);
        TableVersion base = handle.create(definition(2, Map.of()));
        appendDirectly(table(folder), 1);

        handle.changeSchema(base, withColumn(Orders.SCHEMA, 2, "note"));

        assertThat(table(folder).schema().findColumnName(2)).isEqualTo("note");
        assertHoldsExactly(table(folder), 1L);
    }

    @Test
    void deletesOldMetadataFiles() {
        TableHandle handle = handle(Orders.ID);
        TableVersion version = handle.create(definition(2, Map.of("write.metadata.previous-versions-max", "1")));

        for (int id = 0; id < 4; id++) {
            Orders.commit(handle, retries(0), List.of(row(version, id, "key" + id, Duration.ofDays(1))));
        }

        assertThat(folder.resolve("shop/orders/metadata").toFile().list())
                .filteredOn(name -> name.endsWith(".json"))
                .hasSize(2);
    }

    @Test
    void keepsNamesInsideWarehouse() {
        Path lake = folder.resolve("lake");
        for (TableIdentifier id : List.of(
                TableIdentifier.of("..", "orders"),
                TableIdentifier.of("shop", "../../orders"),
                TableIdentifier.of("shop", "a\\b"),
                TableIdentifier.of("shop", "a\nb"),
                TableIdentifier.of("shop", "a\ud800"),
                TableIdentifier.of("", "orders"),
                TableIdentifier.of("catalog.db", "orders"),
                TableIdentifier.of("orders"),
                TableIdentifier.of("shop", "ä".repeat(128)),
                TableIdentifier.parse("level.".repeat(200) + "orders"))) {
            TableHandle handle = handle(Orders.embedded(lake.toString()), id);
            assertFails(ErrorCode.INVALID_TABLE_NAME, handle::refresh);
            assertFails(ErrorCode.INVALID_TABLE_NAME, () -> handle.create(definition(2, Map.of())));
        }

        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void refusesLocationInStoreThatItHasNoFileIoFor() {
        NewTable inBucket = new NewTable(
                Orders.SCHEMA, PartitionSpec.unpartitioned(), SortOrder.unsorted(), "hdfs://bucket/", 2, Map.of());

        assertFails(ErrorCode.MISSING_DEPENDENCY, () -> handle(Orders.ID).create(inBucket))
                .hasMessageContainingAll("hdfs://bucket/shop/orders", "catalogProperty.io-impl");

        assertThat(Path.of("hdfs:")).doesNotExist();
        assertThat(handle(Orders.ID).refresh()).isNull();
    }

    @Test
    void seesPastTheCacheOfBeanAndLeavesItOpen() {
        try (RestServer server = new RestServer(folder)) {
            server.catalog().createNamespace(Orders.ID.namespace());
            Catalog bean = CachingCatalog.wrap(server.catalog());
            TableHandle handle = handle(bean(bean), Orders.ID);
            TableVersion version = handle.create(definition(2, Map.of()));
            appendDirectly(server.catalog().loadTable(Orders.ID), 1);
            assertThat(handle(bean(bean), Orders.ID).refresh().metadata().snapshots())
                    .hasSize(1);

            Orders.commit(handle, retries(1), List.of(row(version, 2)));
            handle(bean(server.catalog()), Orders.ID).refresh();
            closeClients();

            assertHoldsExactly(server.catalog().loadTable(Orders.ID), 1L, 2L);
        }
    }

    private static CatalogOptions bean(Catalog catalog) {
        return Catalogs.options(catalog, null, null, null, Map.of(), Map.of(), Duration.ZERO);
    }

    private TableHandle handle(TableIdentifier id) {
        return handle(Orders.embedded(folder.toString()), id);
    }

    private TableHandle handle(CatalogOptions options, TableIdentifier id) {
        CatalogClient client = PlainThreads.client(options);
        clients.add(client);
        return new TableHandle(client, id, Orders.QUIET, Clock.SYSTEM);
    }

    private Table table(Path warehouse) {
        CatalogClient client = PlainThreads.client(Orders.embedded(warehouse.toString()));
        clients.add(client);
        return new BaseTable(client.load(Orders.ID), "orders");
    }
}
