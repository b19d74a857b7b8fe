package io.cameliceberg.internal.camel.source.stream;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.CamelContext;
import org.apache.camel.NonManagedService;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.spi.StreamCachingStrategy;
import org.apache.camel.support.service.ServiceSupport;
import org.apache.camel.util.FileUtil;
import org.jspecify.annotations.Nullable;

/**
 * Has Camel spool a large stream that it caches within a step of a route that reaches a table, such as the response of an
 * {@code http:} call. Camel has one set of rules for the whole context, and tells a rule only the stream's length. So
 * {@link StreamSpooling} counts the steps that each thread is in, and other routes keep their streams in the heap.
 */
final class StepSpoolRule extends ServiceSupport implements StreamCachingStrategy.SpoolRule, NonManagedService {
    /** A step can end on another thread than it started on, so that thread is given the counter. */
    private static final ThreadLocal<AtomicInteger> OPEN_STEPS = ThreadLocal.withInitial(AtomicInteger::new);

    /** Higher than the usual threshold, since it holds for every route. */
    private static final long THRESHOLD_OUTSIDE_STEPS = 4L * SpooledStream.THRESHOLD_BYTES;

    private final StreamCachingStrategy strategy;
    private final Path spillDirectory;
    private volatile boolean appliesOutsideSteps;

    @GuardedBy("this")
    private @Nullable File folder;

    private StepSpoolRule(StreamCachingStrategy strategy, Path spillDirectory) {
        this.strategy = strategy;
        this.spillDirectory = spillDirectory;
    }

    /** The context's rule, which is added on first use. Null if the user has added rules that spool. */
    static synchronized @Nullable StepSpoolRule of(CamelContext context, Path spillDirectory) {
        StreamCachingStrategy strategy = context.getStreamCachingStrategy();
        StepSpoolRule rule = context.getCamelContextExtension().getContextPlugin(StepSpoolRule.class);
        if (rule == null || !rule.strategy.equals(strategy)) {
            if (strategy.shouldSpoolCache(Integer.MAX_VALUE)) {
                return null;
            }
            rule = new StepSpoolRule(strategy, spillDirectory);
            strategy.addSpoolRule(rule);
            context.getCamelContextExtension().addContextPlugin(StepSpoolRule.class, rule);
        }
        try {
            if (!rule.isStarted()) {
                context.addService(rule, true, true);
            }
        } catch (Exception failure) {
            throw RuntimeCamelException.wrapRuntimeCamelException(failure);
        }
        return rule;
    }

    /** Returns the counter that the step's end must decrement. */
    AtomicInteger enterStep() {
        AtomicInteger openSteps = OPEN_STEPS.get();
        openSteps.incrementAndGet();
        return openSteps;
    }

    /** For a route whose body is cached before its first step, when nothing tells which route it is for. */
    void applyOutsideSteps() {
        appliesOutsideSteps = true;
    }

    @Override
    public boolean shouldSpoolCache(long length) {
        boolean spools =
                (length > SpooledStream.THRESHOLD_BYTES && OPEN_STEPS.get().get() > 0)
                        || (length > THRESHOLD_OUTSIDE_STEPS && appliesOutsideSteps);
        if (spools) {
            makeFolder();
        }
        return spools;
    }

    /** Camel's files have names, so they get a folder that only this process's user can enter. */
    private synchronized void makeFolder() {
        try {
            if (strategy.getSpoolDirectory() == null || (folder != null && !folder.isDirectory())) {
                Path parent =
                        Files.isDirectory(spillDirectory) ? spillDirectory : Files.createDirectories(spillDirectory);
                folder = Files.createTempDirectory(parent, "camel-iceberg-spool-")
                        .toFile();
                strategy.setSpoolDirectory(folder);
            }
        } catch (IOException failure) {
            throw new IcebergException(
                    ErrorCode.STORAGE_UNAVAILABLE,
                    "Cannot keep a large body in " + spillDirectory + " (" + failure
                            + "). Set spillDirectory to a folder that this process can write to.");
        }
    }

    @Override
    protected synchronized void doStop() {
        if (folder != null) {
            FileUtil.removeDir(folder);
        }
    }
}
