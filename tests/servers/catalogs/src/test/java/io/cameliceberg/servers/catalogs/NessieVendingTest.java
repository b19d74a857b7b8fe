package io.cameliceberg.servers.catalogs;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.Tables;
import java.io.IOException;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.projectnessie.model.Branch;

class NessieVendingTest extends NessieRestContract {
    @Override
    String delegation() {
        return "";
    }

    @Test
    void asksForCredentialsByDefault() throws IOException {
        assertThat(requestsOfAWrite()).contains("vended-credentials").doesNotContain("/s3sign/");
    }

    @Test
    void writesOnlyToTheBranchThatEndsTheUri() throws IOException {
        lake.write(uri("orders") + "&autoCreate=true", json("{'id':1}"));
        NessieTest.createReference(hash -> Branch.of(namespace, hash));
        String onBranch = "iceberg:" + namespace + ".orders?" + options(Servers.NESSIE.uri(), namespace);

        lake.write(onBranch, json("{'id':2}"));

        assertThat((List<?>) answer(onBranch + "&operation=read")).hasSize(2);
        assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L);
        assertThat(table("orders").properties()).doesNotContainKey("camel-iceberg.managed");
    }

    /** The first writer has the table cached, and so loses. Nessie shows it neither the winners nor a parent. */
    @ParameterizedTest
    @CsvSource({"1, 100", "2, 100", "3, 2"})
    void knowsThatItLostThoughOnlyTheLatestSnapshotShows(int rivalCommits, int manifestsToMerge) {
        String uri =
                uri("orders") + "&autoCreate=true&tableProperty.commit.manifest.min-count-to-merge=" + manifestsToMerge;
        lake.write(uri, json("{'id':0}"));
        for (int id = 1; id <= rivalCommits; id++) {
            lake.write(uri + "&requestTimeout=61s", json("{'id':" + id + "}"));
        }

        lake.write(uri, json("{'id':" + (rivalCommits + 1) + "}"));

        assertThat(Tables.longs(table("orders"), "id"))
                .isEqualTo(LongStream.rangeClosed(0, rivalCommits + 1).boxed().toList());
    }

    @Test
    void namesTheMissingBranchOrWarehouse() {
        assertThat(refusal(options(Servers.NESSIE.uri(), "missing"), ErrorCode.INVALID_OPTION))
                .contains("catalogUri");
        assertThat(refusal(options() + "&warehouse=missing", ErrorCode.INVALID_OPTION))
                .contains("warehouse");
    }
}
