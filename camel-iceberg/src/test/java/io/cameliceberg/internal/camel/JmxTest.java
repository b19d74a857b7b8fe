package io.cameliceberg.internal.camel;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.LakeTest;
import java.lang.management.ManagementFactory;
import java.util.Map;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class JmxTest extends LakeTest {
    private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();

    @Test
    void showsWhatWaitsAndFlushesIt() throws Exception {
        String uri = CREATE + "&waitForCommit=false&batchPeriod=1h&deadLetterUri=mock:letters&warehouse="
                + folder.resolve("lake");
        lake.create("ns.t", new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())), 2);
        try (CamelContext camel = new DefaultCamelContext()) {
            camel.start();
            ProducerTemplate template = camel.createProducerTemplate();
            template.sendBody(uri, json("{'id':1}\n{'id':'x'}"));
            template.sendBody(uri, json("{'id':2}"));
            ObjectName bean = new ObjectName(
                    "org.apache.camel:context=" + camel.getManagementName() + ",type=components,name=\"iceberg\"");

            await().until(() -> (Long) server.getAttribute(bean, "OldestUncommittedMillis") > 0);
            assertThat((Long) server.getAttribute(bean, "BufferedBytes")).isPositive();
            assertThat((Long) ((Map<?, ?>) server.getAttribute(bean, "MemoryBytes")).get("batches"))
                    .isPositive();
            assertThat(lake.ids("ns.t")).isEmpty();

            assertThat(server.invoke(bean, "flush", null, null)).isEqualTo(0);

            assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
            assertThat(server.getAttribute(bean, "RowsWritten")).isEqualTo(2L);
            assertThat(server.getAttribute(bean, "RowsRejected")).isEqualTo(1L);
            assertThat(server.getAttribute(bean, "Commits")).isEqualTo(1L);
            assertThat(server.getAttribute(bean, "FailedCommits")).isEqualTo(0L);
            assertThat(server.getAttribute(bean, "LastCommitFailure")).isNull();
            assertThat(server.getAttribute(bean, "OldestUncommittedMillis")).isEqualTo(0L);
            assertThat(server.getAttribute(bean, "Ready")).isEqualTo(true);
            assertThat(server.getAttribute(bean, "State")).isEqualTo("Started");
        }
    }
}
