package io.cameliceberg.internal.camel.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.kafka.IcebergKafkaClientFactory;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.kafka.KafkaComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A Kafka route is taken over even if it starts before Camel has built the rest of its way, or made our component. */
class StartOrderTest extends KafkaLakeTest {
    @ParameterizedTest
    @ValueSource(strings = {"running", "supervised", "recipient list"})
    void landsWhatTheTopicHeldBeforeTheStart(String context) throws Exception {
        produce(0, 4);
        String to = PLAIN + "&catalogUri=" + lake.server().uri();
        try (CamelContext camel = new DefaultCamelContext()) {
            camel.disableJMX();
            if (context.equals("running")) {
                camel.start();
            } else if (context.equals("supervised")) {
                camel.getRouteController().supervising();
            }
            RouteBuilder.addRoutes(camel, routes -> {
                routes.from(kafka()).to("direct:write");
                if (context.equals("recipient list")) {
                    routes.from("direct:write").recipientList(routes.constant(to));
                } else {
                    routes.from("direct:write").to(to);
                }
            });
            camel.start();

            awaitCommitted(2, 2);
        }
        assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 4));
    }

    @Test
    void takesOverAComputedDestinationIfTheKafkaComponentHasOurFactory() throws Exception {
        produce(0, 4);
        String to = PLAIN + "&catalogUri=" + lake.server().uri();
        try (CamelContext camel = new DefaultCamelContext()) {
            camel.disableJMX();
            camel.getComponent("kafka", KafkaComponent.class).setKafkaClientFactory(new IcebergKafkaClientFactory());
            RouteBuilder.addRoutes(
                    camel,
                    routes -> routes.from(kafka() + "&autoOffsetReset=earliest")
                            .setHeader("to", routes.constant(to))
                            .toD("${header.to}"));
            camel.start();

            soon().untilAsserted(() -> assertThat(lake.ids("ns.t")).isEqualTo(ids(0, 4)));
            awaitCommitted(2, 2);
        }
    }
}
