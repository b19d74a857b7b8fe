package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

/** One copy of a route from Kafka, in a process of its own. It prints the key of each record that the endpoint takes. */
final class RouteCopy implements AutoCloseable {
    private enum State {
        RUNNING,
        FROZEN,
        LEAVING,
        KILLED
    }

    private static final String TOOK = "took ";
    private static final List<String> FRUGAL = List.of(
            "-Xmx256m",
            "-Xmn64m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-Duser.timezone=Asia/Kathmandu",
            "-Dorg.slf4j.simpleLogger.log.io.cameliceberg=info");

    private final String name;
    private final ChildJvm jvm;
    private volatile State state = State.RUNNING;

    /** The name becomes the consumer's client id, and each row's column {@code copy}. */
    RouteCopy(Path folder, String name, String from, String to) throws IOException {
        this.name = name;
        List<String> options = new ArrayList<>(FRUGAL);
        // A killed process leaves its native libraries and spill files behind.
        options.add("-Djava.io.tmpdir=" + folder);
        jvm = new ChildJvm(folder, options, Main.class, from + "&clientId=" + name, to + "&column.copy=" + name);
    }

    String name() {
        return name;
    }

    /** Whether it has come up, and no fault has it now. */
    boolean isWorking() throws IOException {
        if (state != State.RUNNING) {
            return false;
        }
        assertThat(jvm.isAlive()).as("%s is alive", name).isTrue();
        return lastTaken() >= 0;
    }

    /** The key of the record that the endpoint took last, or -1. */
    long lastTaken() throws IOException {
        String output = jvm.output();
        int start = output.lastIndexOf("\n" + TOOK, output.lastIndexOf('\n') - 1) + 1;
        return start == 0 ? -1 : Long.parseLong(output, start + TOOK.length(), output.indexOf('\n', start), 10);
    }

    void freeze() throws IOException, InterruptedException {
        state = State.FROZEN;
        jvm.signal("STOP");
    }

    void thaw() throws IOException, InterruptedException {
        jvm.signal("CONT");
        state = State.RUNNING;
    }

    /** Has it stop Camel and end, and does not wait for that. */
    void leave() throws IOException {
        if (state != State.KILLED) {
            state = State.LEAVING;
            jvm.closeInput();
        }
    }

    void awaitEnd() throws IOException, InterruptedException {
        if (state != State.KILLED) {
            jvm.awaitSuccess(60);
        }
    }

    /** The end of its log, without the records. */
    String report() throws IOException {
        String log = jvm.output()
                .lines()
                .filter(line -> !line.startsWith(TOOK) && !line.startsWith("\t"))
                .collect(Collectors.joining("\n"));
        return name + ", " + state + ", last took " + lastTaken() + ":"
                + log.substring(Math.max(0, log.length() - 2000));
    }

    /** As {@code kill -9}. */
    @Override
    public void close() {
        state = State.KILLED;
        jvm.close();
    }

    static final class Main {
        private Main() {}

        private static Object lastKey(Exchange taken) {
            return taken.getIn().getBody() instanceof List<?> members
                    ? lastKey((Exchange) members.get(members.size() - 1))
                    : taken.getIn().getHeader("CamelKafkaKey");
        }

        public static void main(String[] args) throws Exception {
            // So that every record's line follows a line break.
            System.out.println();
            CamelContext camel = new DefaultCamelContext();
            camel.disableJMX();
            RouteBuilder.addRoutes(
                    camel,
                    routes -> routes.from(args[0])
                            .to(args[1])
                            .process(record -> System.out.print(TOOK + lastKey(record) + "\n")));
            camel.start();
            // The input also ends when the test's own JVM dies, so no copy outlives it.
            System.in.readAllBytes();
            camel.stop();
            System.exit(0);
        }
    }
}
