package io.cameliceberg.servers.catalogs;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.CatalogContract;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HiveTest extends CatalogContract implements CatalogContract.Conflicts {
    private static Metastore metastore;

    @BeforeAll
    static void start(@TempDir Path home) throws IOException {
        metastore = new Metastore(home);
    }

    @AfterAll
    static void stop() {
        metastore.close();
    }

    @Override
    protected String options() {
        return "catalogUri=" + metastore.uri() + "&warehouse=" + folder.resolve("lake");
    }

    @Override
    protected Catalog openCatalog() {
        return CatalogUtil.buildIcebergCatalog(
                "other", Map.of("type", "hive", "uri", metastore.uri()), new Configuration());
    }

    @Test
    void leavesTheLocationToTheMetastoreWithoutAWarehouse() {
        lake.write("iceberg:" + namespace + ".orders?autoCreate=true&catalogUri=" + metastore.uri(), json("{'id':1}"));

        assertThat(table("orders").location()).endsWith("/warehouse/" + namespace + ".db/orders");
    }

    @Test
    void refusesANestedNamespace() {
        assertThat(lake.refuse(uri("eu.orders") + "&autoCreate=true", json("{'id':1}"), ErrorCode.INVALID_TABLE_NAME))
                .contains("one level");
    }

    @Test
    void givesUpOnAMetastoreThatIsSilentOrDown() throws IOException {
        String uri;
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"))) {
            uri = "iceberg:ns.t?requestTimeout=1s&catalogUri=thrift://127.0.0.1:" + silent.getLocalPort();
            lake.refuse(uri, json("{'id':1}"), ErrorCode.CATALOG_UNAVAILABLE);
        }
        lake.refuse(uri + "&catalogName=anew", json("{'id':1}"), ErrorCode.CATALOG_UNAVAILABLE);
    }
}
