package io.cameliceberg.internal.camel.producer;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A route may mend a dead letter, and send it back to the endpoint that refused it. */
class MendedLettersTest extends LakeTest {
    @ParameterizedTest
    @ValueSource(strings = {"direct:write", "seda:queue?waitForTaskToComplete=Always", "direct:anew"})
    void landsOneThatReturnsWhileTheFirstRowsOfATableAreWritten(String wayBack) {
        ProducerTemplate template = lake.camel.createProducerTemplate();
        lake.routes(routes -> {
            routes.from("direct:write")
                    .to(CREATE + "&columns=id long&batchCount=3&batchPeriod=300ms&deadLetterUri=direct:mend");
            routes.from("direct:mend").setBody(routes.constant("{\"id\":2}")).to(wayBack);
            routes.from("seda:queue").to("direct:write");
            routes.from("direct:anew")
                    .process(letter ->
                            template.sendBody("direct:write", letter.getIn().getBody()));
        });

        List<CompletableFuture<Exchange>> exchanges = List.of(
                lake.start("direct:write", json("{'id':1}")),
                lake.start("direct:write", json("{'id':'two'}")),
                lake.start("direct:write", json("{'id':3}")));

        exchanges.forEach(exchange -> Lake.succeeded(exchange.join()));
        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L, 3L);
    }
}
