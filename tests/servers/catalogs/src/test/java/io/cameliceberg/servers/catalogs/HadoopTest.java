package io.cameliceberg.servers.catalogs;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.CatalogContract;
import io.cameliceberg.testing.Tables;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** Iceberg's own Hadoop catalog is the other engine. */
class HadoopTest extends CatalogContract implements CatalogContract.Conflicts, CatalogContract.NestedNamespaces {
    @Override
    protected String options() {
        return "catalogType=hadoop&warehouse=" + folder.resolve("lake");
    }

    @Override
    protected HadoopCatalog openCatalog() {
        return new HadoopCatalog(new Configuration(), "file:" + folder.resolve("lake"));
    }

    @Test
    void writesToATableThatIcebergsClassCreated() {
        HadoopCatalog other = openCatalog();
        other.createTable(
                TableIdentifier.of(namespace, "orders"),
                new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())));

        lake.write(uri("orders"), json("{'id':1}"));
        lake.write(uri("more") + "&autoCreate=true", json("{'id':2}"));

        assertThat(Tables.longs(table("orders"), "id")).isEqualTo(List.of(1L));
        assertThat(other.listTables(Namespace.of(namespace))).hasSize(2);
    }

    /** A mount table is the one file system of Hadoop's that is not local and needs no server. */
    @Test
    void leavesOtherFileSystemsToHadoop() {
        String uri = "iceberg:" + namespace + ".orders?autoCreate=true&catalogType=hadoop&warehouse=";

        lake.write(
                uri + "viewfs://mounts/lake&catalogProperty.hadoop.fs.viewfs.mounttable.mounts.linkFallback=file:"
                        + folder,
                json("{'id':1}"));

        assertThat(table("orders").location()).startsWith("viewfs://mounts/lake/");
        assertThat(lake.parquetFiles()).hasSize(1);
        assertThat(lake.refuse(uri + "nofs://lake", json("{'id':1}"), ErrorCode.MISSING_DEPENDENCY))
                .contains("hadoop-hdfs-client");
    }
}
