package io.cameliceberg.servers;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

/** One copy of the route, as a program that prints what it holds. Its arguments are both URIs, and the sampling period. */
final class SoakRoute {
    /** The heap is what a full collection leaves. */
    record Sample(long heapKib, long threads, long files) {}

    private static final String MARK = "sample ";

    private SoakRoute() {}

    public static void main(String[] args) throws Exception {
        CamelContext camel = new DefaultCamelContext();
        RouteBuilder.addRoutes(camel, routes -> routes.from(args[0]).to(args[1]));
        camel.start();
        long period = Long.parseLong(args[2]);
        Executors.newSingleThreadScheduledExecutor()
                .scheduleWithFixedDelay(SoakRoute::printSample, period, period, TimeUnit.MILLISECONDS);
        // The input also ends when the test's own JVM dies, so no copy outlives it.
        System.in.readAllBytes();
        camel.stop();
        System.exit(0);
    }

    private static void printSample() {
        System.gc();
        System.out.println(MARK
                + (ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 10) + " "
                + ManagementFactory.getThreadMXBean().getThreadCount() + " "
                + ManagementFactory.getPlatformMXBean(UnixOperatingSystemMXBean.class)
                        .getOpenFileDescriptorCount());
    }

    static List<Sample> samples(String output) {
        return output.lines()
                .filter(line -> line.matches(MARK + "\\d+ \\d+ \\d+"))
                .map(line -> line.split(" ", -1))
                .map(words -> new Sample(Long.parseLong(words[1]), Long.parseLong(words[2]), Long.parseLong(words[3])))
                .toList();
    }

    /** The median in each fifth of the run. */
    static List<Long> trend(List<Sample> samples, ToLongFunction<Sample> figure) {
        return List.of(0, 1, 2, 3, 4).stream()
                .map(fifth -> samples.subList(samples.size() * fifth / 5, samples.size() * (fifth + 1) / 5))
                .map(part -> part.stream().mapToLong(figure).sorted().toArray()[part.size() / 2])
                .toList();
    }
}
