package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.MessageFiles;
import io.cameliceberg.internal.camel.source.RoutePaths;
import io.cameliceberg.internal.camel.source.stream.SpooledStream;
import java.nio.file.Path;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Route;
import org.apache.camel.processor.PollEnricher;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/**
 * The adapter of a route that consumes files and can reach a writing endpoint. It installs the guard that suits the
 * source: {@link FolderGuard} for a folder or an FTP server, {@link BucketGuard} for S3, and {@link PollEnrichGuard} for a
 * step that polls. The guard gives each exchange a {@link ConsumedFile}, by which its rows land once. {@link
 * ServerDownloads} and {@link BucketDownloads} keep large files out of the heap.
 *
 * <p>Only those classes use camel-file and the S3 client, so neither library is needed unless a route reads from it.
 */
public final class FileRoute {
    private static final String FILE_CONSUMER = "org.apache.camel.component.file.GenericFileConsumer";
    private static final String S3_CONSUMER = "org.apache.camel.component.aws2.s3.AWS2S3Consumer";

    private final CamelRuntime runtime;
    private final String readerId;
    private final boolean mayMissSplits;
    private volatile boolean writes;

    /** @param readerId tells this route or step from others that read the same folder; marks are stored under it */
    private FileRoute(Route route, RoutePaths paths, CamelRuntime runtime, String readerId) {
        this.runtime = runtime;
        this.readerId = readerId;
        this.writes = paths.reachesTable();
        this.mayMissSplits = SplitPath.hasUntrackedSplit(paths)
                || (paths.hasUnknownDestination()
                        && route.getCamelContext().getRoutes().stream()
                                .filter(other -> ServiceHelper.isStarted(other.getConsumer()))
                                .anyMatch(other -> SplitPath.hasUntrackedSplit(RoutePaths.of(other))));
    }

    private FileRoute(Route route, RoutePaths paths, CamelRuntime runtime) {
        this(route, paths, runtime, Integer.toString(ordinal(route)));
    }

    /** Called before any route's consumer starts. A route that starts again keeps its guard. */
    public static void guard(Route route, RoutePaths paths, CamelRuntime runtime) {
        SplitPath.track(paths);
        MessageFiles.track(paths);
        if (!mayWrite(paths)) {
            return;
        }
        boolean isFolder = pollsFolder(route.getConsumer());
        if (isFolder || CamelReflection.isA(route.getConsumer(), S3_CONSUMER)) {
            String refusal = AsyncStepAdvice.refusal(route, paths);
            if (refusal != null && !keepsItsFiles(route.getEndpoint())) {
                throw OptionValues.invalid(refusal);
            }
            AsyncStepAdvice.install(paths);
            if (isFolder) {
                FolderGuard.install(route.getConsumer(), new FileRoute(route, paths, runtime));
            } else {
                BucketGuard.install(route, new FileRoute(route, paths, runtime));
            }
        }
        for (RoutePaths.Step step : paths.steps()) {
            if (step.processor() instanceof PollEnricher poll) {
                AsyncStepAdvice.install(paths);
                String readerId = "poll " + ordinal(poll, route.getCamelContext());
                PollEnrichGuard.install(route, paths, step, new FileRoute(route, paths, runtime, readerId));
            }
        }
    }

    /**
     * Guards a route that was running before the component existed, as when its first message names the endpoint. Only
     * a folder can be guarded this late, since Camel takes no advice while an exchange is in the route.
     */
    public static void guardRunning(Route route, CamelRuntime runtime) {
        if (pollsFolder(route.getConsumer()) && ServiceHelper.isStarted(route.getConsumer())) {
            RoutePaths paths = RoutePaths.of(route);
            if (mayWrite(paths)) {
                FolderGuard.install(route.getConsumer(), new FileRoute(route, paths, runtime));
            }
        }
    }

    private static boolean mayWrite(RoutePaths paths) {
        return paths.reachesTable() || paths.hasUnknownDestination();
    }

    static boolean pollsFolder(@Nullable Consumer consumer) {
        return CamelReflection.isA(consumer, FILE_CONSUMER);
    }

    private static boolean keepsItsFiles(Endpoint source) {
        return Boolean.TRUE.equals(CamelReflection.option(source, "noop"))
                || Boolean.FALSE.equals(CamelReflection.option(source, "deleteAfterRead"));
    }

    /**
     * How many routes before this one read the same folder. A generated route id would change too easily to be stored.
     */
    private static int ordinal(Route route) {
        String folder = route.getEndpoint().getEndpointBaseUri();
        return (int) route.getCamelContext().getRoutes().stream()
                .takeWhile(other -> !other.getRouteId().equals(route.getRouteId()))
                .map(Route::getEndpoint)
                .filter(other -> other.getEndpointBaseUri().equals(folder))
                .count();
    }

    /**
     * How many polling steps the context has before this one. They are all counted, since a message may pick their
     * folder.
     */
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
        return location + " " + readerId;
    }

    /** False for a route whose destination only a message can tell, until one of its files has reached a table. */
    boolean writes() {
        return writes;
    }

    void markWriting() {
        writes = true;
    }

    /** Whether a file of that size is downloaded to disk. A route that may write no table keeps what fits its heap. */
    boolean spools(long size) {
        return size > (writes ? SpooledStream.THRESHOLD_BYTES : SpooledStream.HEAP_LIMIT_BYTES);
    }

    Path spillDirectory() {
        return runtime.spillPath();
    }

    /** Refuses a file that its consumer is about to read into a heap that is too small for it. */
    static void checkFitsHeap(String name, long size, String cure) {
        if (size > SpooledStream.HEAP_LIMIT_BYTES) {
            throw new IcebergException(
                    ErrorCode.LIMIT_EXCEEDED,
                    "Cannot take " + name + ": its " + (size >> 20) + " MiB would be read into the heap, which has room"
                            + " for " + (SpooledStream.HEAP_LIMIT_BYTES >> 20) + " MiB. " + cure);
        }
    }

    /** Whether its files may pass a splitter that was running before {@link SplitPath} could track it. */
    boolean mayMissSplits() {
        return mayMissSplits;
    }

    /** Lets the marks of a file go, now that it has left its folder and cannot be consumed again. */
    void fileMoved(ConsumedFile file) {
        runtime.fileMarkCleaner().removeSoon(file.done());
    }
}
