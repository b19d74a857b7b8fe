package io.cameliceberg.servers.catalogs;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.CatalogContract;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.junit.jupiter.api.Test;

/** A catalog whose tables are in an S3 store, and which another engine opens with Iceberg's own classes. */
abstract class OnS3Contract extends CatalogContract {
    static final String MARKER = "M4RK3RM4RK3R";

    /** What Iceberg needs to open the catalog. They win over those for MinIO. */
    abstract Map<String, String> icebergsProperties();

    String warehouse() {
        return "s3://" + Servers.BUCKET + "/" + namespace;
    }

    @Override
    protected Catalog openCatalog() {
        return openCatalog(Map.of());
    }

    Catalog openCatalog(Map<String, String> more) {
        Map<String, String> properties = new HashMap<>(Servers.s3Properties(Servers.MINIO.uri()));
        properties.put("warehouse", warehouse());
        properties.putAll(icebergsProperties());
        properties.putAll(more);
        return CatalogUtil.buildIcebergCatalog("default", properties, null);
    }

    /** The message of a failed write to a new table with these options. */
    String refusal(String options, ErrorCode code) {
        return lake.refuse("iceberg:" + namespace + ".orders?autoCreate=true&" + options, json("{'id':9}"), code);
    }

    @Test
    void readsListsAndDropsWhatItWrote() {
        lake.write(uri("orders") + "&autoCreate=true", json("{'id':1}"));

        assertThat(answer(uri("orders") + "&operation=read")).isEqualTo(List.of(Map.of("id", 1L)));
        assertThat(answer(uri("*") + "&operation=listTables")).isEqualTo(List.of("orders"));

        answer(uri("orders") + "&operation=dropTable&purge=true");
        lake.refuse(uri("orders") + "&operation=read", null, ErrorCode.NO_SUCH_TABLE);
    }

    Object answer(String uri) {
        return lake.write(uri, null).getMessage().getBody();
    }
}
