package io.cameliceberg.internal.camel.source.kafka;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.camel.source.DeliveryGuarantees;
import io.cameliceberg.internal.camel.source.RoutePaths;
import io.cameliceberg.internal.camel.source.RouteStops;
import io.cameliceberg.internal.offsets.GapCheck;
import io.cameliceberg.internal.offsets.GapJudge;
import io.cameliceberg.internal.offsets.PartitionTracker;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.camel.Route;

/** Finds the endpoints whose {@code onDataLoss} applies to a Kafka route. It looks late, when linked routes are built. */
record KafkaGaps(KafkaRoute kafka) implements GapJudge {
    @Override
    public void judge(Map<PartitionTracker, Long> logStarts) {
        Route route = kafka.route();
        String group = kafka.source().groupId();
        if (group == null) {
            return;
        }
        for (PartitionTracker lease : logStarts.keySet()) {
            lease.feed().setStop(reason -> RouteStops.stop(route.getCamelContext(), route.getRouteId(), reason));
        }
        RoutePaths paths = RoutePaths.of(route);
        // A table for errors gets few records, so its offset lags even when nothing is lost.
        List<GapCheck.Writer> writers = paths.writes().stream()
                .filter(write -> !write.way().afterError())
                .map(RoutePaths.Write::endpoint)
                .filter(Objects::nonNull)
                .distinct()
                .map(endpoint -> writer(endpoint, paths))
                .toList();
        boolean isComplete =
                !paths.hasUnknownDestination() && paths.writes().stream().allMatch(write -> write.endpoint() != null);
        new GapCheck(group, writers, isComplete).judge(logStarts);
    }

    private GapCheck.Writer writer(IcebergEndpoint endpoint, RoutePaths paths) {
        IcebergComponent component = (IcebergComponent) endpoint.getComponent();
        return new GapCheck.Writer(
                component.sink(),
                endpoint.options().producer().write(),
                DeliveryGuarantees.offsetsName(kafka, paths, endpoint));
    }
}
