package io.cameliceberg.servers.catalogs;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.catalog.folder.FolderCatalog;
import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.CatalogContract;
import io.cameliceberg.testing.PlainThreads;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.io.FileIO;
import org.junit.jupiter.api.Test;

/** Iceberg's Hadoop catalog would need S3A, so the other engine is our own catalog class. */
class HadoopOnS3Test extends OnS3Contract implements CatalogContract.NestedNamespaces, CatalogContract.Conflicts {
    @Override
    protected String options() {
        return "catalogType=hadoop&warehouse=" + warehouse() + "&" + Servers.minioOptions();
    }

    @Override
    Map<String, String> icebergsProperties() {
        return Servers.s3Properties(Servers.MINIO.uri());
    }

    @Override
    protected Catalog openCatalog() {
        Map<String, String> properties = new HashMap<>(icebergsProperties());
        properties.remove("io-impl");
        return new FolderCatalog("other", warehouse(), properties, PlainThreads.fileIO(properties));
    }

    @Test
    void numbersItsVersionsAsHadoopDoes() throws IOException {
        lake.write(uri("orders") + "&autoCreate=true", json("{'id':1}"));
        lake.write(uri("orders"), json("{'id':2}"));

        FileIO io = CatalogUtil.loadFileIO(icebergsProperties().get("io-impl"), icebergsProperties(), null);
        String metadata = warehouse() + "/" + namespace + "/orders/metadata/";
        try (InputStream hint = io.newInputFile(metadata + "version-hint.text").newStream()) {
            String latest = metadata + "v" + new String(hint.readAllBytes(), StandardCharsets.UTF_8) + ".metadata.json";
            assertThat(Tables.longs(new BaseTable(new StaticTableOperations(latest, io), "orders"), "id"))
                    .containsExactly(1L, 2L);
        }
    }
}
