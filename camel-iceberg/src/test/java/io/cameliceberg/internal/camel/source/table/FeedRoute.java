package io.cameliceberg.internal.camel.source.table;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.testing.Lake;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.camel.Exchange;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.camel.support.processor.state.MemoryStateRepository;

/** A change feed of {@code ns.t} that keeps its position across restarts, and is polled only on the test's thread. */
final class FeedRoute {
    static final String KEY = "iceberg/feed/ns.t/main";

    final MemoryStateRepository positions = new MemoryStateRepository();

    /** Of the latest poll. A body that is no list is there as text. */
    final List<Object> bodies = new ArrayList<>();

    final List<String> failures = new ArrayList<>();

    private final Lake lake;
    private int exchangesLeft;

    FeedRoute(Lake lake) {
        this.lake = lake;
        lake.camel.getRegistry().bind("positions", positions);
    }

    /** Stops the route if it runs, and starts it with these options. The default is {@code onChange=emit}. */
    FeedRoute start(String options) throws Exception {
        stop();
        String onChange = options.contains("onChange=") ? "" : "&onChange=emit";
        lake.routes(routes -> {
            routes.onException(IcebergException.class)
                    .handled(true)
                    .process(failed -> failures.add(failed.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class)
                            .getMessage()));
            routes.from("iceberg:ns.t?stateRepository=#positions&startScheduler=false&bridgeErrorHandler=true"
                            + onChange + options)
                    .routeId("feed")
                    .process(this::receive);
        });
        return this;
    }

    void stop() throws Exception {
        if (lake.camel.getRoute("feed") != null) {
            lake.camel.getRouteController().stopRoute("feed");
            lake.camel.removeRoute("feed");
        }
    }

    private void receive(Exchange exchange) {
        Object body = exchange.getIn().getBody();
        if (exchangesLeft-- <= 0) {
            exchange.setRollbackOnly(true);
        } else if (body instanceof Iterator<?> rows) {
            List<Object> all = new ArrayList<>();
            rows.forEachRemaining(all::add);
            bodies.add(all);
        } else {
            bodies.add(body instanceof List ? body : exchange.getIn().getBody(String.class));
        }
    }

    /** Each row that one poll emits, as {@code INSERT 1 a}. */
    List<String> poll() {
        return poll(Integer.MAX_VALUE);
    }

    /** Takes this many exchanges, and rolls the next one back. */
    List<String> poll(int exchanges) {
        bodies.clear();
        failures.clear();
        exchangesLeft = exchanges;
        ((ScheduledPollConsumer) lake.camel.getRoute("feed").getConsumer()).run();
        return rows().stream().map(FeedRoute::show).toList();
    }

    List<Map<?, ?>> rows() {
        List<Map<?, ?>> rows = new ArrayList<>();
        for (Object body : bodies) {
            if (body instanceof List<?> list) {
                list.forEach(row -> rows.add((Map<?, ?>) row));
            }
        }
        return rows;
    }

    private static String show(Map<?, ?> row) {
        return row.get("_change_type")
                + row.entrySet().stream()
                        .filter(column -> !column.getKey().equals("_change_type"))
                        .map(column -> " " + column.getValue())
                        .collect(Collectors.joining());
    }
}
