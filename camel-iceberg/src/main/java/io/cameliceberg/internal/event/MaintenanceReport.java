package io.cameliceberg.internal.event;

import java.time.Duration;
import java.util.Map;

/**
 * What one run of maintenance did to a table.
 *
 * @param operation {@code compact}, {@code expireSnapshots} or {@code removeOrphans}
 * @param counts under the names that the operation's reply has, in its order
 */
public record MaintenanceReport(String operation, Map<String, Long> counts, Duration took) {
    public boolean didAnything() {
        return counts.values().stream().anyMatch(count -> count > 0);
    }
}
