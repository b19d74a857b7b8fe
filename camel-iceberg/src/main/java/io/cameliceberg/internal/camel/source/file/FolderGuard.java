package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.file.PolledFolder.Stamp;
import java.lang.reflect.Field;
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
 * Stands around the strategy by which a file, FTP or SFTP consumer locks and moves its files. It takes a file once that
 * has been unchanged for two seconds and has no writer, leaves it in place if it has changed since, and reports when it has moved.
 *
 * <p>A consumer with a read lock or a done file has its own way to know that a file is finished, so its files are taken
 * and moved as without us.
 */
final class FolderGuard<T> extends ServiceSupport implements GenericFileProcessStrategy<T> {
    private static final Logger LOG = LoggerFactory.getLogger(FolderGuard.class);
    private static final long QUIET_MILLIS = 2_000;

    /** A file on its way through the route. */
    private record Take(ConsumedFile file, String path, Stamp stamp) {}

    private final GenericFileProcessStrategy<T> strategy;
    private final FileRoute route;
    private final PolledFolder<T> folder;
    private final boolean watches;
    private final boolean isSorted;

    /** A polling consumer that lists several files counts on getting the first, and else would wait for ever. */
    private final boolean mustTakeFirstFile;

    /** By the path that each has during its exchange. */
    private final Map<String, Take> takes = new ConcurrentHashMap<>();

    /** The files that changed after rows of theirs had landed. */
    private final Set<String> leftOver = ConcurrentHashMap.newKeySet();

    /** The files of which the log has said that they wait for their writer. */
    private final Set<String> heldOpen = ConcurrentHashMap.newKeySet();

    // Only the thread that polls uses these.
    private volatile long pollStartNanos = System.nanoTime();
    private volatile boolean pollHasPassedOverFile;

    private FolderGuard(GenericFileConsumer<T> consumer, GenericFileProcessStrategy<T> strategy, FileRoute route) {
        @SuppressWarnings("unchecked")
        GenericFileEndpoint<T> endpoint = (GenericFileEndpoint<T>) consumer.getEndpoint();
        this.strategy = strategy;
        this.route = route;
        this.folder = new PolledFolder<>(consumer, endpoint, route);
        this.watches = (endpoint.getReadLock() == null || endpoint.getReadLock().equals("none"))
                && endpoint.getExclusiveReadLockStrategy() == null
                && endpoint.getDoneFileName() == null;
        this.isSorted = endpoint.getSortBy() != null || endpoint.getSorter() != null;
        this.mustTakeFirstFile =
                consumer.getProcessor() instanceof PollingConsumer && !endpoint.isEagerMaxMessagesPerPoll();
    }

    /** The consumer is made before all routes are there to follow, and has no setter for its strategy. */
    @SuppressWarnings("unchecked")
    static synchronized <T> void install(Consumer fileConsumer, FileRoute fileRoute) {
        GenericFileConsumer<T> consumer = (GenericFileConsumer<T>) fileConsumer;
        try {
            Field field = GenericFileConsumer.class.getDeclaredField("processStrategy");
            field.setAccessible(true);
            GenericFileProcessStrategy<T> strategy = (GenericFileProcessStrategy<T>) field.get(consumer);
            if (!(strategy instanceof FolderGuard)) {
                CamelContextAware.trySetCamelContext(
                        strategy, consumer.getEndpoint().getCamelContext());
                FolderGuard<T> guard = new FolderGuard<>(consumer, strategy, fileRoute);
                field.set(consumer, guard);
                if (consumer.isStarted()) {
                    guard.start();
                }
            }
        } catch (ReflectiveOperationException failure) {
            throw new IcebergException(
                    ErrorCode.INTERNAL_ERROR, "Cannot guard the files of " + consumer.getEndpoint(), failure);
        }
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
        if (Objects.equals(exchange.getProperty(ExchangePropertyKey.BATCH_INDEX), 0)) {
            startWaiting();
            pollHasPassedOverFile = false;
        }
        folder.isPolledThrough(operations);
        String path = file.getAbsoluteFilePath();
        Stamp listed = new Stamp(file.getFileLength(), file.getLastModified());
        Stamp stamp = listed;
        if (watches && route.writes()) {
            // In a sorted poll no file may overtake another, since an upsert would then keep the older value.
            stamp = isSorted && pollHasPassedOverFile ? null : awaitQuiet(path, stamp);
            while (stamp == null && mustTakeFirstFile && isRunAllowed()) {
                startWaiting();
                stamp = awaitQuiet(path, folder.stamp(path, listed));
            }
            pollHasPassedOverFile = pollHasPassedOverFile || stamp == null;
        }
        if (stamp == null || !strategy.begin(operations, endpoint, exchange, file)) {
            return false;
        }
        // Under preMove it has another path by now.
        GenericFile<?> current = (GenericFile<?>) Objects.requireNonNull(exchange.getProperty("CamelFileExchangeFile"));
        String currentPath = current.getAbsoluteFilePath();
        // A read lock may have waited for the file to grow.
        Stamp taken = watches ? stamp : folder.stamp(currentPath, stamp);
        ConsumedFile source = new ConsumedFile(
                route,
                folder,
                new ConsumedFile.Facts(
                        path, taken.size(), taken.modified(), current::getBody, null, leftOver.contains(path)),
                () -> watches
                        && folder.canBeAsked()
                        && !folder.stamp(currentPath, taken).equals(taken),
                exchange);
        exchange.setProperty(ConsumedFile.PROPERTY, source);
        takes.put(currentPath, new Take(source, path, taken));
        return true;
    }

    private void startWaiting() {
        pollStartNanos = System.nanoTime();
        folder.forgetWriters();
        heldOpen.removeIf(folder::lacks);
    }

    /**
     * Returns the file's stamp once it has held for two seconds, or null if the file is still changing. All files of a
     * poll were listed before it started, so together they wait two seconds at most.
     */
    private @Nullable Stamp awaitQuiet(String path, Stamp listed) throws InterruptedException {
        long sincePoll = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - pollStartNanos);
        long wait = QUIET_MILLIS - Math.max(sincePoll, folder.leastAgeMillis(listed));
        if (wait > 0) {
            Thread.sleep(wait);
        }
        if (folder.isOpenForWriting(path)) {
            if (heldOpen.add(path)) {
                LOG.info("{} is open for writing, and is taken once its writer has closed it", path);
            }
            Thread.sleep(mustTakeFirstFile ? QUIET_MILLIS : 0);
            return null;
        }
        heldOpen.remove(path);
        Stamp now = folder.stamp(path, listed);
        if (now.equals(listed) || folder.leastAgeMillis(now) >= QUIET_MILLIS) {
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
        Take take = end(file);
        if (take != null && hasChanged(take, operations, exchange, file)) {
            leave(take, operations, endpoint, exchange, file);
            return;
        }
        strategy.commit(operations, endpoint, exchange, file);
        if (take != null) {
            leftOver.remove(take.path());
            if (folder.hasMovedOn(take.path())) {
                route.done(take.file());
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
        Take take = end(file);
        if (take != null && ((watches && take.file().hasLostRace()) || hasChanged(take, operations, exchange, file))) {
            leave(take, operations, endpoint, exchange, file);
        } else {
            strategy.rollback(operations, endpoint, exchange, file);
        }
    }

    private @Nullable Take end(GenericFile<T> file) {
        Take take = takes.remove(file.getAbsoluteFilePath());
        if (take != null) {
            take.file().end();
        }
        return take;
    }

    private boolean hasChanged(Take take, GenericFileOperations<T> operations, Exchange exchange, GenericFile<T> file) {
        if (!watches || !route.writes()) {
            return false;
        }
        // FTP takes no command while a download is open, and must not be told twice that it has ended.
        operations.releaseRetrievedFileResources(exchange);
        exchange.getIn().removeHeader("CamelRemoteFileInputStream");
        return !folder.stamp(file.getAbsoluteFilePath(), take.stamp()).equals(take.stamp());
    }

    /** Lets a later poll take the file again. */
    private void leave(
            Take take,
            GenericFileOperations<T> operations,
            GenericFileEndpoint<T> endpoint,
            Exchange exchange,
            GenericFile<T> file)
            throws Exception {
        LOG.info("{} has changed since it was taken, or has yet to land. A later poll takes it again.", take.path());
        if (take.file().hasRows()) {
            leftOver.add(take.path());
        }
        strategy.abort(operations, endpoint, exchange, file);
        if (endpoint.getPreMove() != null && !operations.existsFile(take.path())) {
            operations.renameFile(file.getAbsoluteFilePath(), take.path());
        }
        if (Boolean.TRUE.equals(endpoint.isIdempotent())) {
            endpoint.getIdempotentRepository()
                    .remove(Objects.toString(exchange.getProperty("CamelFileIdempotentKey"), take.path()));
        }
    }
}
