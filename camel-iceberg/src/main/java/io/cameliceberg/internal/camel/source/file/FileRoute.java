package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.internal.camel.source.RoutePaths;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Route;
import org.apache.camel.processor.PollEnricher;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/**
 * A route that takes files from a folder or a bucket, or one of its steps that polls for them, and can reach a writing
 * endpoint. Its files get a {@link ConsumedFile}, by which they land whole and once.
 *
 * <p>The guards that it installs are the only classes that use camel-file and the S3 client, so neither is needed unless
 * a route reads from it.
 */
public final class FileRoute {
    private static final String FILE_CONSUMER = "org.apache.camel.component.file.GenericFileConsumer";
    private static final String S3_CONSUMER = "org.apache.camel.component.aws2.s3.AWS2S3Consumer";

    private final FileMarkCleaner remover;
    private final String reader;
    private final boolean mayMissSplits;
    private volatile boolean writes;

    /** @param reader tells it from others that read the same folder */
    private FileRoute(Route route, RoutePaths paths, FileMarkCleaner remover, String reader) {
        this.remover = remover;
        this.reader = reader;
        this.writes = paths.reachesTable();
        this.mayMissSplits = SplitPath.hasUntrackedSplit(paths)
                || (paths.hasUnknownDestination()
                        && route.getCamelContext().getRoutes().stream()
                                .filter(other -> ServiceHelper.isStarted(other.getConsumer()))
                                .anyMatch(other -> SplitPath.hasUntrackedSplit(RoutePaths.of(other))));
    }

    private FileRoute(Route route, RoutePaths paths, FileMarkCleaner remover) {
        this(route, paths, remover, Integer.toString(ordinal(route)));
    }

    /** Called before any route's consumer starts. A route that starts again keeps its guard. */
    public static void guard(Route route, RoutePaths paths, FileMarkCleaner remover) {
        SplitPath.track(paths);
        if (!mayWrite(paths)) {
            return;
        }
        if (pollsFolder(route.getConsumer())) {
            AsyncStepAdvice.guard(route, paths);
            FolderGuard.install(route.getConsumer(), new FileRoute(route, paths, remover));
        } else if (isA(route.getConsumer(), S3_CONSUMER)) {
            AsyncStepAdvice.guard(route, paths);
            BucketGuard.install(route, new FileRoute(route, paths, remover));
        }
        for (RoutePaths.Step step : paths.steps()) {
            if (step.processor() instanceof PollEnricher poll) {
                AsyncStepAdvice.holdFiles(paths);
                String reader = "poll " + ordinal(poll, route.getCamelContext());
                PollEnrichGuard.install(route, paths, step, new FileRoute(route, paths, remover, reader));
            }
        }
    }

    /**
     * For a route that was running before the component existed, as when its first message names the endpoint. Only a
     * folder's guard is safe to install under way: Camel takes no advice while an exchange is in the route.
     */
    public static void guardRunning(Route route, FileMarkCleaner remover) {
        if (pollsFolder(route.getConsumer()) && ServiceHelper.isStarted(route.getConsumer())) {
            RoutePaths paths = RoutePaths.of(route);
            if (mayWrite(paths)) {
                FolderGuard.install(route.getConsumer(), new FileRoute(route, paths, remover));
            }
        }
    }

    private static boolean mayWrite(RoutePaths paths) {
        return paths.reachesTable() || paths.hasUnknownDestination();
    }

    static boolean pollsFolder(@Nullable Consumer consumer) {
        return isA(consumer, FILE_CONSUMER);
    }

    private static boolean isA(@Nullable Consumer consumer, String className) {
        Class<?> type = consumer == null ? null : consumer.getClass();
        while (type != null && !type.getName().equals(className)) {
            type = type.getSuperclass();
        }
        return type != null;
    }

    /** How many routes before this one read the same folder. Generated route ids would change too easily. */
    private static int ordinal(Route route) {
        String folder = route.getEndpoint().getEndpointBaseUri();
        List<Endpoint> earlier = route.getCamelContext().getRoutes().stream()
                .takeWhile(other -> !other.getRouteId().equals(route.getRouteId()))
                .map(Route::getEndpoint)
                .toList();
        return (int) earlier.stream()
                .filter(other -> other.getEndpointBaseUri().equals(folder))
                .count();
    }

    /** How many polling steps the context has before this one. Which folders they read, only a message may tell. */
    private static long ordinal(PollEnricher poll, CamelContext context) {
        return context.getRoutes().stream()
                .flatMap(route -> RoutePaths.of(route).steps().stream())
                .map(RoutePaths.Step::processor)
                .filter(PollEnricher.class::isInstance)
                .distinct()
                .takeWhile(other -> !other.equals(poll))
                .count();
    }

    /** The {@code SourceFolder.id} of the route's folder. */
    String folderId(String location) {
        return location + " " + reader;
    }

    /** False for a route whose destination only a message can tell, until one of its files has reached a table. */
    boolean writes() {
        return writes;
    }

    void hasReachedTable() {
        writes = true;
    }

    /** Whether its files may pass a splitter that was running before {@link SplitPath} could track it. */
    boolean mayMissSplits() {
        return mayMissSplits;
    }

    /** For a file that has left the folder. */
    void done(ConsumedFile file) {
        remover.removeSoon(file.done());
    }
}
