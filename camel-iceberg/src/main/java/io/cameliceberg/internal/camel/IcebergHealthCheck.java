package io.cameliceberg.internal.camel;

import io.cameliceberg.internal.runtime.Readiness;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckResultBuilder;

/** Readiness alone, since a restart mends neither an outage nor a bad record. */
final class IcebergHealthCheck implements HealthCheck {
    /** Kubernetes gives a probe one second. An answer that comes later counts for the next call. */
    private static final long PATIENCE_MILLIS = 500;

    private final String id;
    private final Readiness readiness;
    private volatile boolean enabled = true;

    IcebergHealthCheck(String id, Readiness readiness) {
        this.id = id;
        this.readiness = readiness;
    }

    @Override
    public Result call(Map<String, Object> options) {
        HealthCheckResultBuilder result = HealthCheckResultBuilder.on(this)
                .detail(CHECK_ID, id)
                .detail(CHECK_GROUP, getGroup())
                .detail(CHECK_KIND, Kind.READINESS);
        if (!enabled) {
            return result.detail(CHECK_ENABLED, false).unknown().build();
        }
        readiness
                .probe()
                .completeOnTimeout(null, PATIENCE_MILLIS, TimeUnit.MILLISECONDS)
                .exceptionally(failure -> null)
                .join();
        Map<String, String> outages = readiness.outages();
        Map<String, Long> stuck = readiness.stuckPartitions();
        if (!stuck.isEmpty()) {
            // The cause quotes the record, and health is often open to all.
            result.detail("stuck.partitions", stuck.toString())
                    .message("Kafka partitions are stuck on a failure, which the log gives: " + stuck);
        }
        if (!outages.isEmpty()) {
            result.detail("outage.tables", String.join(", ", outages.keySet()))
                    .message(outages.values().iterator().next());
        }
        String error = readiness.recentError();
        if (error != null) {
            result.detail("internal.error", error)
                    .message("INTERNAL_ERROR: A thread has met " + error + ". See the log.");
        }
        return result.state(outages.isEmpty() && stuck.isEmpty() && error == null ? State.UP : State.DOWN)
                .build();
    }

    @Override
    public String getId() {
        return id;
    }

    @Override
    public String getGroup() {
        return "camel";
    }

    @Override
    public boolean isLiveness() {
        return false;
    }

    @Override
    public boolean isEnabled() {
        return enabled;
    }

    @Override
    public void setEnabled(boolean enabled) {
        this.enabled = enabled;
    }
}
