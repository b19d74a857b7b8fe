package io.cameliceberg.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.internal.storage.StoreFileIO;
import io.cameliceberg.testing.Catalogs;
import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.FaultyFileIO;
import io.cameliceberg.testing.PlainThreads;
import io.cameliceberg.testing.RestServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableCommit;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.types.Types;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CatalogClientTest {
    private static final TableIdentifier ID = TableIdentifier.of("shop", "orders");

    private RestServer server;

    @BeforeEach
    void startServer(@TempDir Path folder) {
        server = new RestServer(folder);
        server.catalog().createNamespace(ID.namespace());
        server.catalog().createTable(ID, new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())));
    }

    @AfterEach
    void stopServer() {
        server.close();
    }

    @Test
    void connectsOnceCatalogIsBackButNotAfterClose() {
        server.goDown();
        CatalogClient client = client(Map.of(), Map.of());
        try (client) {
            assertThatThrownBy(() -> client.load(ID))
                    .hasMessageContainingAll("CATALOG_UNAVAILABLE", "shop.orders", server.uri());
            server.comeBack();
            assertThat(client.load(ID).io()).isInstanceOf(StoreFileIO.class);
        }

        assertThatThrownBy(() -> client.load(ID)).hasMessageContainingAll("CATALOG_UNAVAILABLE", "stopped");
    }

    @Test
    void sendsSecretsToCatalogAndKeepsThemOutOfErrors() {
        server.loads().next(Fault.statusBefore(401, "Bad token HUSH-1 and key HUSH-2"));
        try (CatalogClient client = client(Map.of("token", "HUSH-1"), Map.of("X-Key", "Custom HUSH-2"))) {
            assertThatThrownBy(() -> client.load(ID))
                    .hasMessageContainingAll("ACCESS_DENIED", "Bad token")
                    .extracting(Throwables::getStackTrace)
                    .asString()
                    .doesNotContain("HUSH");
        }

        assertThat(server.header("Authorization")).isEqualTo("Bearer HUSH-1");
        assertThat(server.header("X-Key")).isEqualTo("Custom HUSH-2");
    }

    @Test
    void usesFileIoThatServerNamesByDefault() {
        server.others()
                .next(Fault.answerAfter("{\"overrides\": {}, \"defaults\": {\"io-impl\": \"%s\"}}"
                        .formatted(InMemoryFileIO.class.getName())));
        try (CatalogClient client = client(Map.of(), Map.of())) {
            assertThat(client.load(ID).io()).isInstanceOf(InMemoryFileIO.class);
        }
    }

    @Test
    void namesFileIoThatIsMissing() {
        try (CatalogClient client = client(Map.of("io-impl", "com.example.Missing"), Map.of())) {
            assertThatThrownBy(() -> client.load(ID))
                    .hasMessageContainingAll("MISSING_DEPENDENCY", "com.example.Missing");
        }
    }

    @Test
    void readsAMetadataFileOnceAndThenFails(@TempDir Path lake) {
        Map<String, String> faulty = Map.of("io-impl", FaultyFileIO.class.getName());
        try (CatalogClient client = PlainThreads.client(
                Catalogs.options(null, lake.toString(), null, null, faulty, Map.of(), Duration.ZERO))) {
            client.create(ID, server.catalog().loadTable(ID).schema(), null, table -> {});
            FaultyFileIO.once(file -> file.startsWith(lake.toString()) && file.endsWith(".metadata.json"), () -> {
                throw new UncheckedIOException(new IOException("the disk is away"));
            });

            assertThatThrownBy(() -> client.load(ID))
                    .hasMessageContainingAll("STORAGE_UNAVAILABLE", "the disk is away");
            assertThat(client.load(ID)).isNotNull();
        }
    }

    @Test
    void blamesOptionsAndNotTheNameForRefusedConfiguration() {
        server.others().next(Fault.statusBefore(400, "No warehouse of that name"));
        try (CatalogClient client = client(Map.of(), Map.of())) {
            assertThatThrownBy(() -> client.load(ID))
                    .hasMessageContainingAll("INVALID_OPTION", "catalogUri, warehouse");
        }
    }

    @Test
    void commitsSeveralTablesOnlyWhereTheServerOffersIt() {
        try (CatalogClient client = client(Map.of(), Map.of())) {
            assertThat(client.commitsSeveralTables()).isTrue();
            assertThat(server.others().count()).isEqualTo(1);

            TableMetadata base = client.load(ID).current();
            client.commitTransaction(List.of(TableCommit.create(
                    ID,
                    base,
                    TableMetadata.buildFrom(base)
                            .setProperties(Map.of("a", "b"))
                            .build())));
            assertThat(server.catalog().loadTable(ID).properties()).containsEntry("a", "b");
        }
        server.others()
                .next(Fault.answerAfter(
                        "{\"overrides\": {}, \"defaults\": {}, \"endpoints\": [\"GET /v1/{prefix}/namespaces\"]}"));
        try (CatalogClient client = client(Map.of(), Map.of())) {
            assertThat(client.commitsSeveralTables()).isFalse();
        }
    }

    private CatalogClient client(Map<String, String> properties, Map<String, String> headers) {
        return PlainThreads.client(
                Catalogs.options(null, null, server.uri(), null, properties, headers, Duration.ZERO));
    }
}
