package io.cameliceberg.internal.camel.source.kafka;

import io.cameliceberg.testing.KafkaBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;

/** The copies of one route, past and present, in a consumer group that has the name of its topic. */
final class RouteGroup implements AutoCloseable {
    /** How the copies belong to their group. */
    enum Membership {
        EAGER("&partitionAssignor=org.apache.kafka.clients.consumer.RangeAssignor"),
        COOPERATIVE("&partitionAssignor=org.apache.kafka.clients.consumer.CooperativeStickyAssignor"),
        CONSUMER_PROTOCOL("&groupProtocol=consumer"),
        /** The successor of a killed copy has its instance id, and so gets its partitions with no rebalance. */
        STATIC("&groupInstanceId=INSTANCE");

        private final String options;

        Membership(String options) {
            this.options = options;
        }
    }

    private final KafkaBroker kafka = KafkaBroker.shared();
    private final List<RouteCopy> copies = new CopyOnWriteArrayList<>();
    private final Path folder;
    private final String topic;
    private final String to;
    private final Membership membership;
    private final Map<RouteCopy, String> instances = new HashMap<>();

    RouteGroup(Path folder, String topic, String to, Membership membership) {
        this.folder = folder;
        this.topic = topic;
        this.to = to;
        this.membership = membership;
    }

    void add() throws IOException {
        add("instance" + copies.size());
    }

    /** Kills a copy, and starts another in its place. */
    void replace(RouteCopy copy) throws IOException {
        copy.close();
        add(instances.get(copy));
    }

    private void add(String instance) throws IOException {
        String from = "kafka:" + topic + "?brokers=" + kafka.bootstrap() + "&groupId=" + topic
                + membership.options.replace("INSTANCE", instance)
                + "&sessionTimeoutMs=1500&heartbeatIntervalMs=200&fetchWaitMaxMs=100"
                + "&additionalProperties.iceberg.batching=" + (copies.size() % 3 == 2);
        RouteCopy copy = new RouteCopy(folder, "copy" + copies.size(), from, to);
        instances.put(copy, instance);
        copies.add(copy);
    }

    List<RouteCopy> awaitWorking(int count) throws IOException {
        List<RouteCopy> working = new ArrayList<>();
        await(count + " copies work", () -> {
            working.clear();
            for (RouteCopy copy : copies) {
                if (copy.isWorking()) {
                    working.add(copy);
                }
            }
            return working.size() >= count;
        });
        return working;
    }

    /** Returns a copy just after it has taken a record, while another is there to take over. */
    RouteCopy awaitBusy(int choice) throws IOException {
        List<RouteCopy> working = awaitWorking(2);
        RouteCopy copy = working.get(choice % working.size());
        long before = copy.lastTaken();
        await(copy.name() + " takes a record", () -> copy.lastTaken() != before);
        return copy;
    }

    void awaitEviction(RouteCopy copy) throws IOException {
        await("the group drops " + copy.name(), () -> !isMember(copy));
    }

    void awaitOffsets(Map<Integer, Long> least) throws IOException {
        await("the group's offsets reach " + least, () -> {
            Map<Integer, Long> committed = kafka.committed(topic, topic);
            return least.keySet().stream()
                    .allMatch(partition -> committed.getOrDefault(partition, 0L) >= least.get(partition));
        });
    }

    /** Stops the copies in good order, so that whatever they still hold has had its chance to land. */
    void stop() throws IOException, InterruptedException {
        for (RouteCopy copy : copies) {
            copy.leave();
        }
        for (RouteCopy copy : copies) {
            copy.awaitEnd();
        }
    }

    void await(String what, Callable<Boolean> condition) throws IOException {
        try {
            Awaitility.await(what)
                    .pollInSameThread()
                    .dontCatchUncaughtExceptions()
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofMillis(50))
                    .atMost(Duration.ofSeconds(Long.getLong("crash.patience", 90)))
                    .until(condition);
        } catch (ConditionTimeoutException | AssertionError e) {
            StringBuilder logs = new StringBuilder("Waited in vain until " + what + "; the logs are in " + folder);
            for (RouteCopy copy : copies.subList(Math.max(0, copies.size() - 8), copies.size())) {
                logs.append("\n\n").append(copy.report());
            }
            throw new AssertionError(logs.toString(), e);
        }
    }

    private boolean isMember(RouteCopy copy) throws ExecutionException, InterruptedException {
        return kafka.admin().describeConsumerGroups(List.of(topic)).all().get().get(topic).members().stream()
                .anyMatch(member -> member.clientId().equals(copy.name()));
    }

    @Override
    public void close() {
        copies.forEach(RouteCopy::close);
    }
}
