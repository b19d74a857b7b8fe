package io.cameliceberg.internal.ingest;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import org.junit.jupiter.api.Test;

/** Records that are still in their route when their partition is rewound. */
class GivenUpRecordsTest extends LakeTest {
    @Test
    void emptiesNoTableForARecordThatWillBeReadAgain() {
        lake.write(CREATE, json("{'id':1}"));
        TrackedPartition partition = new TrackedPartition(lake);
        lake.routes(routes -> routes.from("direct:in")
                .routeId("in")
                .process(any -> partition.tracker.fail(0, null))
                .to("iceberg:ns.t?operation=overwrite&allowEmpty=true"));

        partition.send(json("{'id':2}"));

        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }
}
