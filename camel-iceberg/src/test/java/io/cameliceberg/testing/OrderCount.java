package io.cameliceberg.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cameliceberg.internal.memory.LargeLoadsTest;
import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.BitSet;
import java.util.Iterator;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

/** Counts the orders of {@link LargeLoadsTest} in the body of a read. As a program, it reads from the URI given. */
public final class OrderCount {
    private static final String LINE_START = "{\"seq\":";

    public long rows;
    private final BitSet seen = new BitSet();

    private OrderCount() {}

    public static OrderCount of(Exchange read) {
        OrderCount count = new OrderCount();
        Object body = read.getMessage().getBody();
        if (body instanceof Iterator<?> orders) {
            orders.forEachRemaining(order -> count.add((Long) ((Map<?, ?>) order).get("seq")));
        } else {
            new BufferedReader(new InputStreamReader((InputStream) body, UTF_8))
                    .lines()
                    .forEach(line -> count.add(Long.parseLong(line, LINE_START.length(), line.indexOf(','), 10)));
        }
        return count;
    }

    private void add(long seq) {
        rows++;
        seen.set((int) seq);
    }

    public static void main(String[] args) throws Exception {
        try (CamelContext camel = new DefaultCamelContext()) {
            RouteBuilder.addRoutes(
                    camel,
                    routes -> routes.from("direct:in").to(args[0]).process(exchange -> {
                        OrderCount count = of(exchange);
                        System.out.println(count.rows + " rows, none missing below " + count.seen.nextClearBit(0));
                    }));
            camel.start();
            camel.createProducerTemplate().sendBody("direct:in", "");
        }
    }
}
