package io.cameliceberg.testing;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.metadata.storage.Formatter;

/** Kafka's broker and controller in this process, on the loopback interface. Its test kit binds every interface. */
final class KraftNode implements AutoCloseable {
    private static final String HOST = "127.0.0.1";

    private final Path folder;
    private final String address;
    private final String controller;
    private KafkaRaftServer server;

    KraftNode() {
        try {
            folder = Files.createTempDirectory("camel-iceberg-kafka-");
            try (ServerSocket one = freePort();
                    ServerSocket other = freePort()) {
                address = HOST + ":" + one.getLocalPort();
                controller = HOST + ":" + other.getLocalPort();
            }
            new Formatter()
                    .setPrintStream(new PrintStream(OutputStream.nullOutputStream()))
                    .setNodeId(1)
                    .setClusterId(Uuid.randomUuid().toString())
                    .setControllerListenerName("CONTROLLER")
                    .addDirectory(folder.toString())
                    .setMetadataLogDirectory(folder.toString())
                    .run();
        } catch (Exception e) {
            throw new IllegalStateException("Cannot start Kafka", e);
        }
        start();
    }

    private void start() {
        // The broker puts its own settings in upper case by the default locale, and cannot start in the tests' Turkish.
        Locale locale = Locale.getDefault();
        Locale.setDefault(Locale.ROOT);
        try {
            server = new KafkaRaftServer(new KafkaConfig(settings(), false), Time.SYSTEM);
            server.startup();
        } finally {
            Locale.setDefault(locale);
        }
    }

    /** Restarts with the end of each partition's log cut off, from the batch that starts at the offset. */
    void restartTruncated(Map<TopicPartition, Long> ends) throws IOException {
        server.shutdown();
        server.awaitShutdown();
        for (Map.Entry<TopicPartition, Long> end : ends.entrySet()) {
            for (Path file : Lake.filesUnder(folder.resolve(end.getKey().toString()))) {
                if (file.toString().endsWith(".log")) {
                    truncate(file, end.getValue());
                } else if (file.toString().matches(".*(index|snapshot)")) {
                    Files.delete(file);
                }
            }
        }
        start();
    }

    /** A batch starts with its first offset, as a long, and the length of the rest, as an int. */
    private static void truncate(Path segment, long offset) throws IOException {
        ByteBuffer log = ByteBuffer.wrap(Files.readAllBytes(segment));
        int size = 0;
        while (size < log.limit() && log.getLong(size) < offset) {
            size += Long.BYTES + Integer.BYTES + log.getInt(size + Long.BYTES);
        }
        Files.write(segment, Arrays.copyOf(log.array(), size));
    }

    String address() {
        return address;
    }

    private static ServerSocket freePort() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getByName(HOST));
    }

    private Map<String, Object> settings() {
        Map<String, Object> settings = new HashMap<>();
        settings.put("node.id", 1);
        settings.put("process.roles", "broker,controller");
        settings.put("log.dirs", folder.toString());
        settings.put("listeners", "PLAINTEXT://" + address + ",CONTROLLER://" + controller);
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put("controller.quorum.voters", "1@" + controller);
        // A test that deletes a topic must not have a consumer bring it back.
        settings.put("auto.create.topics.enable", false);

        settings.put("offsets.topic.replication.factor", (short) 1);
        settings.put("offsets.topic.num.partitions", 1);
        settings.put("transaction.state.log.replication.factor", (short) 1);
        settings.put("transaction.state.log.min.isr", 1);
        settings.put("transaction.state.log.num.partitions", 1);

        // Else records with old timestamps could be deleted in the middle of a test.
        settings.put("log.retention.ms", -1L);

        settings.put("group.initial.rebalance.delay.ms", 0);
        settings.put("group.min.session.timeout.ms", 100);
        settings.put("group.consumer.min.heartbeat.interval.ms", 100);
        settings.put("group.consumer.heartbeat.interval.ms", 200);
        settings.put("group.consumer.min.session.timeout.ms", 1500);
        settings.put("group.consumer.session.timeout.ms", 1500);
        settings.put("broker.heartbeat.interval.ms", 200);
        settings.put("controlled.shutdown.enable", false);
        settings.put("log.cleaner.backoff.ms", 200);
        // The cleaner's default of 128 MiB would come out of the tests' heap.
        settings.put("log.cleaner.dedupe.buffer.size", 2 << 20);
        settings.put("log.index.size.max.bytes", 1 << 20);
        return settings;
    }

    @Override
    public void close() throws IOException {
        server.shutdown();
        server.awaitShutdown();
        Utils.delete(folder.toFile());
    }
}
