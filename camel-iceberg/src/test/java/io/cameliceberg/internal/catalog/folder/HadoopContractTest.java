package io.cameliceberg.internal.catalog.folder;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.storage.LocalFileIO;
import io.cameliceberg.testing.CatalogContract;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With none of Hadoop's file systems. Iceberg's own class reads these tables in {@code tests/servers/catalogs}. */
class HadoopContractTest extends CatalogContract
        implements CatalogContract.Conflicts, CatalogContract.NestedNamespaces {
    @Override
    protected String options() {
        return "catalogType=hadoop&warehouse=" + folder.resolve("lake");
    }

    @Override
    protected FolderCatalog openCatalog() {
        return new FolderCatalog("other", folder.resolve("lake").toString(), Map.of(), new LocalFileIO());
    }

    @Test
    void losesNoCommitWhenTheNextVersionHasComeAndGone() {
        String uri = uri("orders") + "&autoCreate=true&tableProperty.write.metadata.previous-versions-max=1";
        lake.write(uri, json("{'id':1}"));
        for (int id = 2; id <= 5; id++) {
            lake.write(uri + "&catalogName=rival", json("{'id':" + id + "}"));
        }

        lake.write(uri, json("{'id':6}"));

        assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L, 2L, 3L, 4L, 5L, 6L);
    }

    @Test
    void neverCommitsOverATableThatWasCreatedAgain() {
        String uri = uri("orders") + "&autoCreate=true";
        lake.write(uri, json("{'id':1}"));
        TableOperations stale = ((BaseTable) table("orders")).operations();
        TableMetadata old = stale.current();
        openCatalog().dropTable(TableIdentifier.of(namespace, "orders"), true);
        lake.write(uri + "&catalogName=rival", json("{'id':2}"));

        assertThatThrownBy(() -> stale.commit(old, old.replaceProperties(Map.of())))
                .isInstanceOf(CommitFailedException.class);
        lake.write(uri, json("{'id':4}"));

        assertThat(Tables.longs(table("orders"), "id")).containsExactly(2L, 4L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "1", "99", "junk", "2\r\n"})
    void findsTheNewestVersionWhateverTheHintSays(String hint) throws IOException {
        String uri = uri("orders") + "&autoCreate=true&tableProperty.write.metadata.compression-codec=gzip";
        lake.write(uri, json("{'id':1}"));
        lake.write(uri, json("{'id':2}"));
        Path file = folder.resolve("lake/" + namespace + "/orders/metadata/version-hint.text");
        Files.writeString(file, hint);

        lake.write(uri + "&catalogName=anew", json("{'id':3}"));

        assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L, 2L, 3L);
        assertThat(file).hasContent("4");
    }

    @Test
    void listsAndDropsAndDeletesDataOnlyToPurge() {
        for (String name : new String[] {"kept", "purged", "eu.orders"}) {
            lake.write(uri(name) + "&autoCreate=true", json("{'id':1}"));
        }
        FolderCatalog catalog = openCatalog();
        Namespace eu = Namespace.of(namespace, "eu");
        assertThat(catalog.listNamespaces()).containsExactly(Namespace.of(namespace));
        assertThat(catalog.listNamespaces(Namespace.of(namespace))).containsExactly(eu);
        assertThat(catalog.listTables(Namespace.of(namespace)))
                .map(TableIdentifier::name)
                .containsExactly("kept", "purged");
        assertThatThrownBy(() -> catalog.dropNamespace(eu)).isInstanceOf(NamespaceNotEmptyException.class);

        catalog.dropTable(TableIdentifier.of(namespace, "kept"), false);
        catalog.dropTable(TableIdentifier.of(namespace, "purged"), true);
        catalog.dropTable(TableIdentifier.of(eu, "orders"), true);

        assertThat(catalog.dropNamespace(eu)).isTrue();
        assertThat(catalog.listTables(Namespace.of(namespace))).isEmpty();
        assertThat(Lake.filesUnder(folder.resolve("lake")))
                .allMatch(file -> file.toString().contains("kept"));
        assertThat(lake.parquetFiles()).hasSize(1);
    }

    @Test
    void refusesAnotherLocation() {
        String uri = uri("orders") + "&autoCreate=true&tableLocation=" + folder + "/elsewhere/";

        assertThat(lake.refuse(uri, json("{'id':1}"), ErrorCode.INVALID_OPTION)).contains("tableLocation");
    }
}
