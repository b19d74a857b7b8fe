package io.cameliceberg.servers.catalogs;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.servers.Servers;
import io.cameliceberg.servers.Wire;
import io.cameliceberg.testing.CatalogContract;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.util.Map;

/** Nessie as a REST catalog. The routes have no storage option at all. */
abstract class NessieRestContract extends OnS3Contract
        implements CatalogContract.Conflicts, CatalogContract.NestedNamespaces {
    /** The option that says how the routes get at files, or nothing. */
    abstract String delegation();

    String options(String server, String branch) {
        return "catalogUri=" + server + "/iceberg/" + branch + delegation();
    }

    @Override
    protected String options() {
        return options(Servers.NESSIE.uri(), "main");
    }

    @Override
    Map<String, String> icebergsProperties() {
        return Map.of(
                "type",
                "rest",
                "uri",
                Servers.NESSIE.uri() + "/iceberg/main",
                "warehouse",
                Servers.BUCKET,
                "header.X-Iceberg-Access-Delegation",
                "vended-credentials");
    }

    /** What a route sends to Nessie to land a row. */
    String requestsOfAWrite() throws IOException {
        try (Wire wire = new Wire(Servers.NESSIE.port())) {
            lake.write(
                    "iceberg:" + namespace + ".orders?autoCreate=true&" + options(wire.uri(), "main"),
                    json("{'id':1}"));
            assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L);
            return wire.requests();
        }
    }
}
