package io.cameliceberg.testing;

import static org.awaitility.Awaitility.await;

import io.cameliceberg.internal.camel.CamelRuntime;
import java.time.Duration;
import org.apache.camel.CamelContext;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckHelper;

/** Asks for the component's readiness as a runtime does. */
public final class Health {
    private Health() {}

    public static HealthCheck.Result readiness(CamelContext camel) {
        return HealthCheckHelper.invokeReadiness(camel, "full").stream()
                .filter(result -> result.getCheck().getId().equals("iceberg"))
                .findFirst()
                .orElseThrow();
    }

    /** While it waits for {@code UP}, it skips the delays between probes if the context has a {@link ManualClock}. */
    public static HealthCheck.Result awaitState(CamelContext camel, HealthCheck.State state) {
        return await().atMost(Duration.ofSeconds(40))
                .until(
                        () -> {
                            if (state == HealthCheck.State.UP
                                    && CamelRuntime.clock(camel) instanceof ManualClock clock) {
                                clock.advance(Duration.ofSeconds(2));
                            }
                            return readiness(camel);
                        },
                        result -> result.getState() == state);
    }
}
