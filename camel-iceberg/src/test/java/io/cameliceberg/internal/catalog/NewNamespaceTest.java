package io.cameliceberg.internal.catalog;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.rest.Gateway;
import io.cameliceberg.testing.rest.Rule;
import io.cameliceberg.testing.rest.WithGateways;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NewNamespaceTest extends WithGateways {
    private static final String CREATE_NAMESPACE = "POST /v1/namespaces";

    /** Hive answers the loser of that race by deleting the namespace's folder, with the winner's new table in it. */
    @Test
    void isCreatedOnceForTablesThatAreCreatedTogether() {
        AtomicInteger arrivals = new AtomicInteger();
        Gateway slow = gateway(Rule.on(CREATE_NAMESPACE, (request, next) -> {
            arrivals.incrementAndGet();
            await().until(() -> arrivals.get() + threadsBlockedInTheClient() >= 3);
            return next.apply(request);
        }));

        Stream.of("a", "b", "c")
                .map(table -> "iceberg:ns." + table + "?autoCreate=true&catalogUri=" + slow.uri())
                .map(uri -> CompletableFuture.runAsync(
                        () -> lake.write(uri, json("{'id':1}")), task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(slow.requests(CREATE_NAMESPACE)).hasSize(1);
        assertThat(lake.tablesOf("ns")).containsExactly("a", "b", "c");
    }

    private static long threadsBlockedInTheClient() {
        return Stream.of(ManagementFactory.getThreadMXBean().dumpAllThreads(false, false, 1))
                .filter(thread -> thread.getThreadState() == Thread.State.BLOCKED)
                .flatMap(thread -> Stream.of(thread.getStackTrace()))
                .filter(frame -> frame.getClassName().equals(CatalogClient.class.getName()))
                .count();
    }
}
