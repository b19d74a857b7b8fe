package io.cameliceberg;

import io.cameliceberg.internal.camel.CamelRuntime;
import io.cameliceberg.internal.camel.options.SensitiveNames;
import io.cameliceberg.internal.camel.source.CsvFormats;
import io.cameliceberg.internal.camel.source.RouteHooks;
import io.cameliceberg.internal.camel.source.SqlEndpoints;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.Map;
import java.util.TreeMap;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.api.management.ManagedAttribute;
import org.apache.camel.api.management.ManagedOperation;
import org.apache.camel.api.management.ManagedResource;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.annotations.Component;
import org.apache.camel.support.DefaultComponent;
import org.jspecify.annotations.Nullable;

/** Writes to Apache Iceberg tables. It owns the memory pool, threads and catalog clients that its endpoints share. */
@Component("iceberg")
@ManagedResource(description = "Writes to Apache Iceberg tables")
public class IcebergComponent extends DefaultComponent {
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

    private final CamelRuntime runtime = new CamelRuntime(this);
    private final RouteHooks hooks = new RouteHooks(this);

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

    @Override
    protected void doStop() throws Exception {
        runtime.stop();
        super.doStop();
    }

    /** For the component's own classes. It is not API, and may change in any release. */
    public CamelRuntime runtime() {
        return runtime;
    }

    /**
     * Closes every open batch, and waits up to 30 seconds for their outcomes.
     *
     * @return how many of them are still on their way
     */
    @ManagedOperation(description = "Commits every open batch now, and returns how many are left after 30 seconds")
    public int flush() throws InterruptedException {
        return runtime.flush();
    }

    @ManagedAttribute(description = "Rows committed")
    public long getRowsWritten() {
        return runtime.totals().rows();
    }

    @ManagedAttribute(description = "Rows that were dead-lettered or failed their exchange")
    public long getRowsRejected() {
        return runtime.totals().rejected();
    }

    @ManagedAttribute(description = "Commits that landed")
    public long getCommits() {
        return runtime.totals().commits();
    }

    @ManagedAttribute(description = "Commits that failed, or whose outcome is unknown")
    public long getFailedCommits() {
        return runtime.totals().failedCommits();
    }

    @ManagedAttribute(description = "The message of the latest commit that failed")
    public @Nullable String getLastCommitFailure() {
        return runtime.totals().lastFailure();
    }

    @ManagedAttribute(description = "Bugs, and errors of the JVM such as running out of memory")
    public long getInternalErrors() {
        return runtime.totals().internalErrors();
    }

    @ManagedAttribute(description = "Heap taken by rows on their way")
    public long getBufferedBytes() {
        ComponentRuntime running = runtime.ifStarted();
        return running == null ? 0 : running.memory().bufferedBytes();
    }

    @ManagedAttribute(description = "Heap that the component takes, by its use")
    public Map<String, Long> getMemoryBytes() {
        ComponentRuntime running = runtime.ifStarted();
        return running == null ? Map.of() : running.memory().usedByPart();
    }

    @ManagedAttribute(description = "How long the oldest row has waited for its commit")
    public long getOldestUncommittedMillis() {
        ComponentRuntime running = runtime.ifStarted();
        return running == null
                ? 0
                : running.tables().oldestUncommitted(table -> true).toMillis();
    }

    @ManagedAttribute(description = "When rows were last committed to each table, in milliseconds since the epoch")
    public Map<String, Long> getLastCommitMillis() {
        ComponentRuntime running = runtime.ifStarted();
        return running == null ? Map.of() : new TreeMap<>(running.lastCommits().byTable());
    }

    @ManagedAttribute(description = "Whether the readiness check is up")
    public boolean isReady() {
        ComponentRuntime running = runtime.ifStarted();
        return running == null || running.readiness().isReady();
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
