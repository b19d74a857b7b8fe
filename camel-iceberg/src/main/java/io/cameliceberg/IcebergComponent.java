package io.cameliceberg;

import io.cameliceberg.internal.batch.FlushScope;
import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.options.SensitiveNames;
import io.cameliceberg.internal.camel.producer.WaitingExchanges;
import io.cameliceberg.internal.camel.source.CsvFormats;
import io.cameliceberg.internal.camel.source.RouteHooks;
import io.cameliceberg.internal.camel.source.SqlEndpoints;
import io.cameliceberg.internal.camel.source.file.FileMarkCleaner;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.api.management.ManagedAttribute;
import org.apache.camel.api.management.ManagedOperation;
import org.apache.camel.api.management.ManagedResource;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.annotations.Component;
import org.apache.camel.support.DefaultComponent;
import org.jspecify.annotations.Nullable;

/** Writes to Apache Iceberg tables. It owns the memory budget, threads and catalog clients that its endpoints share. */
@Component("iceberg")
@ManagedResource(description = "Writes to Apache Iceberg tables")
public class IcebergComponent extends DefaultComponent {
    private static final long USUAL_BUFFER_BYTES = 256 << 20;
    private static final Duration FLUSH_PATIENCE = Duration.ofSeconds(30);

    static {
        SensitiveNames.maskInUris();
    }

    @Metadata(label = "advanced", description = "The options that every endpoint starts from.")
    private IcebergConfiguration configuration = new IcebergConfiguration();

    @Metadata(
            label = "memory",
            description = "The heap that all endpoints may take for rows on their way. By default 256MiB, or a quarter"
                    + " of the heap if that is less.")
    private @Nullable String maxBufferBytes;

    @Metadata(
            label = "memory",
            description = "The folder for rows that do not fit the buffer. By default the temporary folder.")
    private @Nullable String spillDirectory;

    /** Those of the running producers. */
    public final Set<WaitingExchanges> intakes = ConcurrentHashMap.newKeySet();

    private final RouteHooks hooks = new RouteHooks(this);
    private final CamelRuntime monitoring = new CamelRuntime(this);
    private volatile @Nullable ComponentRuntime sink;
    public final FileMarkCleaner markRemover = new FileMarkCleaner(() -> sink);

    public IcebergComponent() {}

    public IcebergComponent(CamelContext context) {
        super(context);
        SensitiveNames.maskInSummaries(context);
    }

    @Override
    public void setCamelContext(CamelContext context) {
        super.setCamelContext(context);
        SensitiveNames.maskInSummaries(context);
    }

    @Override
    protected Endpoint createEndpoint(String uri, String remaining, Map<String, Object> parameters) {
        IcebergEndpoint endpoint = new IcebergEndpoint(uri, this, remaining, configuration.copy());
        endpoint.applyUri(parameters);
        return endpoint;
    }

    /** Camel would evaluate a {@code $simple{...}} in {@code RAW(...)} once, with no message. */
    @Override
    protected boolean resolveRawParameterValues() {
        return false;
    }

    @Override
    protected void afterConfiguration(String uri, String remaining, Endpoint endpoint, Map<String, Object> parameters) {
        ((IcebergEndpoint) endpoint).options().autowireCatalog();
    }

    @Override
    protected void doInit() throws Exception {
        super.doInit();
        CamelContext context = getCamelContext();
        if (!context.getLifecycleStrategies().contains(hooks)) {
            context.addLifecycleStrategy(hooks);
            context.addLifecycleStrategy(new CsvFormats());
            SqlEndpoints.watch(context);
            hooks.onRoutesAdd(context.getRoutes());
        }
    }

    /** Closes the batches of a route that is stopping, waits so long for them, and returns how many are left. */
    public int drain(String routeId, Duration patience) {
        ComponentRuntime running = sink;
        if (running == null) {
            return 0;
        }
        // An exchange that waits may have come through this route, on its way from another.
        boolean hasExchanges = getCamelContext().getInflightRepository().size(routeId) > 0;
        intakes.forEach(intake -> intake.flush(kept ->
                kept.routes().contains(routeId) || (hasExchanges && kept.ack().waits())));
        running.tables().flush(FlushScope.route(routeId, hasExchanges));
        try {
            return running.tables().await(FlushScope.route(routeId, false), patience);
        } catch (InterruptedException gaveUp) {
            Thread.currentThread().interrupt();
            return 0;
        }
    }

    @Override
    protected void doStop() throws Exception {
        intakes.forEach(waiting -> waiting.flush(any -> true));
        markRemover.removeNow();
        ComponentRuntime running;
        synchronized (this) {
            running = sink;
            sink = null;
        }
        if (running != null) {
            monitoring.stop();
            running.close();
        }
        super.doStop();
    }

    public synchronized ComponentRuntime sink() {
        if (sink == null) {
            sink = monitoring.start(bufferBytes());
        }
        return sink;
    }

    public long bufferBytes() {
        String size = OptionValues.orNull(maxBufferBytes);
        return size == null ? defaultBufferBytes() : OptionValues.size("maxBufferBytes", size, 1, Long.MAX_VALUE);
    }

    public static long defaultBufferBytes() {
        return Math.min(USUAL_BUFFER_BYTES, Runtime.getRuntime().maxMemory() / 4);
    }

    public Path spillPath() {
        String folder = OptionValues.orNull(spillDirectory);
        try {
            return Path.of(folder == null ? System.getProperty("java.io.tmpdir") : folder);
        } catch (InvalidPathException malformed) {
            throw OptionValues.invalid("spillDirectory", "a folder", folder);
        }
    }

    /**
     * Closes every open batch, and waits up to 30 seconds for their outcomes.
     *
     * @return how many of them are still on their way
     */
    @ManagedOperation(description = "Commits every open batch now, and returns how many are left after 30 seconds")
    public int flush() throws InterruptedException {
        intakes.forEach(waiting -> waiting.flush(any -> true));
        ComponentRuntime running = sink;
        if (running == null) {
            return 0;
        }
        running.ingestResources().gate().review();
        running.tables().flush(FlushScope.ALL);
        return running.tables().await(FlushScope.ALL, FLUSH_PATIENCE);
    }

    @ManagedAttribute(description = "Rows committed")
    public long getRowsWritten() {
        return monitoring.totals.rows();
    }

    @ManagedAttribute(description = "Rows that were dead-lettered or failed their exchange")
    public long getRowsRejected() {
        return monitoring.totals.rejected();
    }

    @ManagedAttribute(description = "Commits that landed")
    public long getCommits() {
        return monitoring.totals.commits();
    }

    @ManagedAttribute(description = "Commits that failed, or whose outcome is unknown")
    public long getFailedCommits() {
        return monitoring.totals.failedCommits();
    }

    @ManagedAttribute(description = "The message of the latest commit that failed")
    public @Nullable String getLastCommitFailure() {
        return monitoring.totals.lastFailure();
    }

    @ManagedAttribute(description = "Bugs, and errors of the JVM such as running out of memory")
    public long getInternalErrors() {
        return monitoring.totals.internalErrors();
    }

    @ManagedAttribute(description = "Heap taken by rows on their way")
    public long getBufferedBytes() {
        ComponentRuntime running = sink;
        return running == null ? 0 : running.bufferedBytes();
    }

    @ManagedAttribute(description = "Heap that the component takes, by its use")
    public Map<String, Long> getMemoryBytes() {
        ComponentRuntime running = sink;
        return running == null ? Map.of() : running.memoryBytes();
    }

    @ManagedAttribute(description = "How long the oldest row has waited for its commit")
    public long getOldestUncommittedMillis() {
        ComponentRuntime running = sink;
        return running == null ? 0 : running.oldestUncommitted(table -> true).toMillis();
    }

    @ManagedAttribute(description = "Whether the readiness check is up")
    public boolean isReady() {
        ComponentRuntime running = sink;
        return running == null
                || (running.outages() + running.stuckPartitions() == 0
                        && running.readiness().recentError() == null);
    }

    public IcebergConfiguration getConfiguration() {
        return configuration;
    }

    public void setConfiguration(IcebergConfiguration configuration) {
        this.configuration = configuration;
    }

    public @Nullable String getMaxBufferBytes() {
        return maxBufferBytes;
    }

    public void setMaxBufferBytes(@Nullable String maxBufferBytes) {
        this.maxBufferBytes = maxBufferBytes;
    }

    public @Nullable String getSpillDirectory() {
        return spillDirectory;
    }

    public void setSpillDirectory(@Nullable String spillDirectory) {
        this.spillDirectory = spillDirectory;
    }
}
