package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.file.PolledFolder.Stamp;
import io.cameliceberg.internal.event.Clock;
import java.io.File;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.camel.CamelContextAware;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.PollingConsumer;
import org.apache.camel.component.file.GenericFile;
import org.apache.camel.component.file.GenericFileConsumer;
import org.apache.camel.component.file.GenericFileEndpoint;
import org.apache.camel.component.file.GenericFileOperations;
import org.apache.camel.component.file.GenericFileProcessStrategy;
import org.apache.camel.support.service.ServiceHelper;
import org.apache.camel.support.service.ServiceSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Wraps the strategy by which a file, FTP or SFTP consumer locks and moves its files, so that a file that is still
 * being written neither lands in part nor is moved too early:
 *
 * <ul>
 *   <li>A file is consumed only once it has been unchanged for two seconds, and no process has it open for writing.
 *   <li>A file that changes during its exchange stays in the folder, and a later poll lands the rest of it.
 *   <li>Once a file has been moved, its marks are removed from the tables.
 * </ul>
 *
 * <p>A consumer with a read lock or a done file has its own way to know that a file is finished, so only the last
 * applies to it.
 */
final class FolderGuard<T> extends ServiceSupport implements GenericFileProcessStrategy<T> {
    private static final Logger LOG = LoggerFactory.getLogger(FolderGuard.class);
    private static final long SETTLE_MILLIS = 2_000;

    /** A file on its way through the route. */
    private record InFlight(ConsumedFile file, String path, Stamp stamp) {}

    private final GenericFileProcessStrategy<T> strategy;
    private final FileRoute route;
    private final Clock clock;
    private final PolledFolder<T> folder;
    private final ServerDownloads<T> downloads;

    /** A step that gets the same file at each poll, such as a lookup table, neither waits for it nor marks it. */
    private final boolean onlyDownloads;

    private final boolean checksForChanges;
    private final boolean isSorted;

    /** A polling consumer that lists several files counts on getting the first, and else would wait for ever. */
    private final boolean mustTakeFirstFile;

    /** By the path that each file has during its exchange, which {@code preMove} changes. */
    private final Map<String, InFlight> inFlight = new ConcurrentHashMap<>();

    /** The files that changed after rows of theirs had landed. */
    private final Set<String> leftOver = ConcurrentHashMap.newKeySet();

    /** The files of which the log has said that they wait for their writer. */
    private final Set<String> loggedAsOpen = ConcurrentHashMap.newKeySet();

    // Only the thread that polls uses these.
    private volatile long pollStartNanos;
    private volatile boolean pollHasPassedOverFile;

    private FolderGuard(GenericFileConsumer<T> consumer, GenericFileProcessStrategy<T> strategy, FileRoute route) {
        @SuppressWarnings("unchecked")
        GenericFileEndpoint<T> endpoint = (GenericFileEndpoint<T>) consumer.getEndpoint();
        this.strategy = strategy;
        this.route = route;
        this.clock = CamelRuntime.clock(endpoint.getCamelContext());
        this.pollStartNanos = clock.nanoTime();
        this.folder = new PolledFolder<>(consumer, endpoint, route, clock);
        this.downloads = new ServerDownloads<>(consumer, endpoint, route);
        this.onlyDownloads = consumer.getProcessor() instanceof PollingConsumer && repeatsFiles(consumer);
        this.checksForChanges =
                (endpoint.getReadLock() == null || endpoint.getReadLock().equals("none"))
                        && endpoint.getExclusiveReadLockStrategy() == null
                        && endpoint.getDoneFileName() == null;
        this.isSorted = endpoint.getSortBy() != null || endpoint.getSorter() != null;
        this.mustTakeFirstFile =
                consumer.getProcessor() instanceof PollingConsumer && !endpoint.isEagerMaxMessagesPerPoll();
    }

    /**
     * Wraps the consumer's strategy, once. That has no setter, and the consumer is made before its route can be
     * checked.
     */
    @SuppressWarnings("unchecked")
    static synchronized <T> void install(Consumer fileConsumer, FileRoute fileRoute) {
        GenericFileConsumer<T> consumer = (GenericFileConsumer<T>) fileConsumer;
        CamelReflection.wrapField(GenericFileConsumer.class, consumer, "processStrategy", Object.class, strategy -> {
            if (strategy instanceof FolderGuard) {
                return strategy;
            }
            CamelContextAware.trySetCamelContext(
                    strategy, consumer.getEndpoint().getCamelContext());
            FolderGuard<T> guard = new FolderGuard<>(consumer, (GenericFileProcessStrategy<T>) strategy, fileRoute);
            if (consumer.isStarted()) {
                guard.start();
            }
            return guard;
        });
    }

    static boolean movesFiles(Consumer consumer) {
        return PolledFolder.movesFiles((GenericFileEndpoint<?>) consumer.getEndpoint());
    }

    /** Whether the consumer gives the same file at each poll, as with {@code noop=true&idempotent=false}. */
    static boolean repeatsFiles(Consumer consumer) {
        GenericFileEndpoint<?> endpoint = (GenericFileEndpoint<?>) consumer.getEndpoint();
        return !movesFiles(consumer) && !Boolean.TRUE.equals(endpoint.isIdempotent());
    }

    @Override
    protected void doStart() {
        ServiceHelper.startService(strategy);
    }

    @Override
    protected void doStop() {
        ServiceHelper.stopService(strategy);
    }

    @Override
    public void prepareOnStartup(GenericFileOperations<T> operations, GenericFileEndpoint<T> endpoint)
            throws Exception {
        strategy.prepareOnStartup(operations, endpoint);
    }

    @Override
    public boolean begin(
            GenericFileOperations<T> operations,
            GenericFileEndpoint<T> endpoint,
            Exchange exchange,
            GenericFile<T> file)
            throws Exception {
        downloads.checkSize(file.getAbsoluteFilePath(), file.getFileLength());
        if (onlyDownloads) {
            boolean hasBegun = strategy.begin(operations, endpoint, exchange, file);
            if (hasBegun) {
                downloads.downloadIfLarge(operations, exchange, file, file.getFileLength());
            }
            return hasBegun;
        }
        if (Objects.equals(exchange.getProperty(ExchangePropertyKey.BATCH_INDEX), 0)) {
            startWaiting();
            pollHasPassedOverFile = false;
        }
        folder.onPoll(operations);
        String path = file.getAbsoluteFilePath();
        Stamp listed = new Stamp(file.getFileLength(), file.getLastModified());
        Stamp stamp = listed;
        if (checksForChanges && route.writes()) {
            // In a sorted poll no file may overtake another, since an upsert would then keep the older value.
            stamp = isSorted && pollHasPassedOverFile ? null : awaitSettled(path, stamp);
            while (stamp == null && mustTakeFirstFile && isRunAllowed()) {
                startWaiting();
                stamp = awaitSettled(path, folder.stamp(path, listed));
            }
            pollHasPassedOverFile = pollHasPassedOverFile || stamp == null;
        }
        if (stamp == null || !strategy.begin(operations, endpoint, exchange, file)) {
            return false;
        }
        // Under preMove it has another path by now.
        @SuppressWarnings("unchecked")
        GenericFile<T> current = (GenericFile<T>) Objects.requireNonNull(exchange.getProperty("CamelFileExchangeFile"));
        String currentPath = current.getAbsoluteFilePath();
        // A read lock may have waited for the file to grow.
        Stamp taken = checksForChanges ? stamp : folder.stamp(currentPath, stamp);
        downloads.downloadIfLarge(operations, exchange, current, taken.size());
        ConsumedFile source = new ConsumedFile(
                route,
                folder,
                new ConsumedFile.Facts(
                        path,
                        taken.size(),
                        taken.modified(),
                        current::getBody,
                        null,
                        current.getFile() instanceof File local ? local : null,
                        leftOver.contains(path)),
                () -> checksForChanges
                        && folder.canBeAsked()
                        && !folder.stamp(currentPath, taken).equals(taken),
                exchange);
        exchange.setProperty(ConsumedFile.PROPERTY, source);
        inFlight.put(currentPath, new InFlight(source, path, taken));
        return true;
    }

    private void startWaiting() {
        pollStartNanos = clock.nanoTime();
        folder.forgetWriters();
        loggedAsOpen.removeIf(folder::lacks);
    }

    /**
     * Returns the file's stamp once that has been the same for two seconds, or null if the file is still changing. All
     * files of a poll were listed before it started, so together they wait two seconds at most.
     */
    private @Nullable Stamp awaitSettled(String path, Stamp listed) throws InterruptedException {
        long sincePoll = TimeUnit.NANOSECONDS.toMillis(clock.nanoTime() - pollStartNanos);
        long wait = SETTLE_MILLIS - Math.max(sincePoll, folder.leastAgeMillis(listed));
        if (wait > 0) {
            clock.sleep(Duration.ofMillis(wait));
        }
        if (folder.isOpenForWriting(path)) {
            if (loggedAsOpen.add(path)) {
                LOG.info("{} is open for writing, and is taken once its writer has closed it", path);
            }
            if (mustTakeFirstFile) {
                clock.sleep(Duration.ofMillis(SETTLE_MILLIS));
            }
            return null;
        }
        loggedAsOpen.remove(path);
        Stamp now = folder.stamp(path, listed);
        if (now.equals(listed) || folder.leastAgeMillis(now) >= SETTLE_MILLIS) {
            return now;
        }
        LOG.debug("{} is still changing, and waits for a later poll", path);
        return null;
    }

    @Override
    public void abort(
            GenericFileOperations<T> operations,
            GenericFileEndpoint<T> endpoint,
            Exchange exchange,
            GenericFile<T> file)
            throws Exception {
        strategy.abort(operations, endpoint, exchange, file);
    }

    @Override
    public void commit(
            GenericFileOperations<T> operations,
            GenericFileEndpoint<T> endpoint,
            Exchange exchange,
            GenericFile<T> file)
            throws Exception {
        InFlight consumed = end(file);
        if (consumed != null && hasChanged(consumed, operations, exchange, file)) {
            leaveInFolder(consumed, operations, endpoint, exchange, file);
            return;
        }
        strategy.commit(operations, endpoint, exchange, file);
        if (consumed != null) {
            leftOver.remove(consumed.path());
            if (folder.hasMovedOn(consumed.path())) {
                route.fileMoved(consumed.file());
            }
        }
    }

    /** The marks of a failed file stay, so that only the rest lands when it is tried again or moved back. */
    @Override
    public void rollback(
            GenericFileOperations<T> operations,
            GenericFileEndpoint<T> endpoint,
            Exchange exchange,
            GenericFile<T> file)
            throws Exception {
        InFlight consumed = end(file);
        if (consumed != null
                && ((checksForChanges && consumed.file().hasLostRace())
                        || hasChanged(consumed, operations, exchange, file))) {
            leaveInFolder(consumed, operations, endpoint, exchange, file);
        } else {
            strategy.rollback(operations, endpoint, exchange, file);
        }
    }

    private @Nullable InFlight end(GenericFile<T> file) {
        InFlight consumed = inFlight.remove(file.getAbsoluteFilePath());
        if (consumed != null) {
            consumed.file().end();
        }
        return consumed;
    }

    private boolean hasChanged(
            InFlight consumed, GenericFileOperations<T> operations, Exchange exchange, GenericFile<T> file) {
        if (!checksForChanges || !route.writes()) {
            return false;
        }
        // FTP takes no command while a download is open, and must not be told twice that it has ended.
        operations.releaseRetrievedFileResources(exchange);
        exchange.getIn().removeHeader(ServerDownloads.STREAM_HEADER);
        return !folder.stamp(file.getAbsoluteFilePath(), consumed.stamp()).equals(consumed.stamp());
    }

    /** Neither moves nor deletes the file, and undoes what would keep a later poll from consuming it again. */
    private void leaveInFolder(
            InFlight consumed,
            GenericFileOperations<T> operations,
            GenericFileEndpoint<T> endpoint,
            Exchange exchange,
            GenericFile<T> file)
            throws Exception {
        LOG.info(
                "{} has changed since it was taken, or has yet to land. A later poll takes it again.", consumed.path());
        if (consumed.file().hasRows()) {
            leftOver.add(consumed.path());
        }
        strategy.abort(operations, endpoint, exchange, file);
        if (endpoint.getPreMove() != null && !operations.existsFile(consumed.path())) {
            operations.renameFile(file.getAbsoluteFilePath(), consumed.path());
        }
        if (Boolean.TRUE.equals(endpoint.isIdempotent())) {
            endpoint.getIdempotentRepository()
                    .remove(Objects.toString(exchange.getProperty("CamelFileIdempotentKey"), consumed.path()));
        }
    }
}
