package io.cameliceberg.internal.batch;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.internal.runtime.ComponentRuntime;
import io.cameliceberg.testing.LakeTest;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** What an open batch gives back when the pool is full. A source that has paused waits for that. */
class OpenBatchMemoryTest extends LakeTest {
    @Test
    void freesTheRowGroupOfAnExchangeWithFilesOfItsOwn() throws InterruptedException {
        lake.component.setMaxBufferBytes("16MiB");
        String rows =
                new Random(1).longs(100_000).mapToObj(id -> "{'id':" + id + "}").collect(Collectors.joining());
        lake.write(CREATE + "&waitForCommit=false&batchPeriod=1h", json(rows));
        ComponentRuntime runtime = lake.component.runtime().get();
        assertThat(runtime.memory().bufferedBytes()).isGreaterThan(800_000);

        runtime.tables().reclaimMemory();

        await().untilAsserted(() -> assertThat(runtime.memory().bufferedBytes()).isLessThan(400_000));
        lake.component.flush();
        assertThat(lake.ids("ns.t")).hasSize(100_000);
    }
}
