package io.cameliceberg.internal.commit;

import static io.cameliceberg.internal.commit.Orders.assertFails;
import static io.cameliceberg.internal.commit.Orders.assertHoldsExactly;
import static io.cameliceberg.internal.commit.Orders.definition;
import static io.cameliceberg.internal.commit.Orders.retries;
import static io.cameliceberg.internal.commit.Orders.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.table.NewTable;
import io.cameliceberg.internal.table.TableVersion;
import io.cameliceberg.testing.Fault;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TableCreationTest extends RestFixture {
    private static final TableIdentifier NESTED = TableIdentifier.of("eu", "shop", "2026", "events");

    @Test
    void createsEveryNamespaceLevelAndPlacesTableUnderPrefix() {
        TableHandle events = newHandle(NESTED);
        assertThat(events.refresh()).isNull();

        TableVersion version = events.create(new NewTable(
                Orders.SCHEMA,
                PartitionSpec.unpartitioned(),
                SortOrder.unsorted(),
                folder + "/elsewhere/",
                2,
                Map.of()));
        Orders.commit(events, retries(0), List.of(row(version, 1)));

        assertThat(server.catalog().listNamespaces(Namespace.of("eu"))).containsExactly(Namespace.of("eu", "shop"));
        assertThat(version.metadata().location()).isEqualTo(folder + "/elsewhere/eu/shop/2026/events");
        assertHoldsExactly(server.catalog().loadTable(NESTED), 1L);
    }

    @Test
    void marksTableAsManagedUnlessUserSaysOtherwise() {
        TableVersion theirs = newHandle(NESTED).create(definition(2, Map.of("camel-iceberg.managed", "false")));

        assertThat(table().properties())
                .containsEntry("camel-iceberg.managed", "true")
                .containsEntry("write.metadata.delete-after-commit.enabled", "true");
        assertThat(theirs.metadata().properties()).containsEntry("camel-iceberg.managed", "false");
    }

    @Test
    void returnsTableOfWriterThatWasFirst() {
        TableVersion found = newHandle(Orders.ID).create(definition(3, Map.of()));

        assertThat(found.metadata().uuid()).isEqualTo(created.metadata().uuid());
        assertThat(events).isEmpty();
    }

    static Stream<Fault> passingFaults() {
        return Stream.of(Fault.dropBefore(), Fault.statusAfter(500));
    }

    @ParameterizedTest
    @MethodSource("passingFaults")
    void createsThrough(Fault fault) {
        server.creates().next(fault);

        TableVersion version = newHandle(NESTED).create(definition(2, Map.of()));

        assertThat(version.metadata().uuid())
                .isEqualTo(server.catalog().loadTable(NESTED).uuid().toString());
    }

    @Test
    void needsNoRightOnNamespaceThatExists() {
        TableIdentifier id = TableIdentifier.of("shop", "returns");
        server.others().next(Fault.none()).always(Fault.statusBefore(403));

        newHandle(id).create(definition(2, Map.of()));

        assertThat(server.catalog().tableExists(id)).isTrue();
    }

    @Test
    void createsTableNamedLikeMetadataTable() {
        for (TableIdentifier id :
                List.of(TableIdentifier.of("shop", "history"), TableIdentifier.of("shop", "orders", "files"))) {
            TableHandle named = newHandle(id);
            assertThat(named.refresh()).isNull();

            named.create(definition(2, Map.of()));

            assertThat(newHandle(id).refresh().metadata().schema().findField("id"))
                    .isNotNull();
        }
    }

    @Test
    void refusesBadPropertyBeforeAskingCatalog() {
        server.creates().reset();
        Map.of(
                        "write.target-file-size-bytes", "1GB",
                        "commit.retry.num-retries", "-1",
                        "write.metadata.metrics.column.missing", "full",
                        "write.metadata.compression-codec", "rar",
                        "uuid", "1")
                .forEach((name, value) -> assertFails(
                                ErrorCode.INVALID_OPTION,
                                () -> newHandle(NESTED).create(definition(2, Map.of(name, value))))
                        .hasMessageContainingAll("eu.shop.2026.events", "tableProperty."));

        assertThat(server.creates().count()).isZero();
    }

    @Test
    void tellsRefusedNameFromRefusedDefinition() {
        TableHandle refused = newHandle(NESTED);
        server.creates()
                .next(Fault.statusBefore(400, "The specified table name is not valid"))
                .next(Fault.statusBefore(400, "Column name must be in lower case"))
                .next(Fault.statusBefore(403));

        for (ErrorCode code :
                List.of(ErrorCode.INVALID_TABLE_NAME, ErrorCode.INVALID_OPTION, ErrorCode.ACCESS_DENIED)) {
            assertFails(code, () -> refused.create(definition(2, Map.of())));
        }
    }
}
