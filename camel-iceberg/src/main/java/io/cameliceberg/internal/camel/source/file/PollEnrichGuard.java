package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.RoutePaths;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.PollingConsumer;
import org.apache.camel.Route;
import org.apache.camel.WrappedFile;
import org.apache.camel.processor.PollEnricher;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.apache.camel.spi.ConsumerCache;
import org.apache.camel.spi.InternalProcessor;
import org.apache.camel.support.EventDrivenPollingConsumer;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link FolderGuard} to each file consumer that a {@code pollEnrich} or {@code poll} step makes.
 *
 * <p>Such a step can also fetch a file that only enriches the message, such as a lookup table. Skipping those messages
 * because the file has "landed" would lose their rows. So:
 *
 * <ul>
 *   <li>A file gets a mark only if it becomes the message's body.
 *   <li>A file that stays in its folder gets one only if the message had no body of its own, as from a timer.
 *   <li>A file that the endpoint hands out at every poll gets none.
 * </ul>
 */
final class PollEnrichGuard implements CamelInternalProcessorAdvice<PollEnrichGuard.Trigger> {
    /** The file and the body that the exchange had before the step. */
    record Trigger(@Nullable ConsumedFile file, @Nullable Object body) {}

    private static final String S3_ENDPOINT = "org.apache.camel.component.aws2.s3.AWS2S3Endpoint";

    private final FileRoute route;

    /** Why the route must not move files; null if it may. Only the first message tells whether the step polls any. */
    private final @Nullable String refusal;

    private volatile boolean takesFiles;
    private volatile boolean keepsFiles;
    private volatile boolean takesObjects;

    private PollEnrichGuard(FileRoute route, @Nullable String refusal) {
        this.route = route;
        this.refusal = refusal;
    }

    /** The step makes its consumers as messages come, in a cache that has neither a setter nor a listener. */
    static void install(Route route, RoutePaths paths, RoutePaths.Step step, FileRoute fileRoute) {
        InternalProcessor channel = step.channel();
        if (channel == null || channel.getAdvice(PollEnrichGuard.class) != null) {
            return;
        }
        PollEnricher enricher = (PollEnricher) step.processor();
        PollEnrichGuard guard = new PollEnrichGuard(
                fileRoute, step.way().isSynchronous() ? AsyncStepAdvice.refusal(route, paths) : null);
        enricher.build();
        CamelReflection.wrapField(
                PollEnricher.class,
                enricher,
                "consumerCache",
                Object.class,
                cache -> Proxy.newProxyInstance(
                        ConsumerCache.class.getClassLoader(),
                        new Class<?>[] {ConsumerCache.class},
                        (proxy, method, arguments) -> guard.call((ConsumerCache) cache, method, arguments)));
        channel.addAdvice(guard);
    }

    private @Nullable Object call(ConsumerCache cache, Method method, Object[] arguments) throws Throwable {
        if (method.getName().equals("acquirePollingConsumer") && CamelReflection.isA(arguments[0], S3_ENDPOINT)) {
            // The consumer polls as soon as it has been made.
            ServiceHelper.startService(arguments[0]);
            BucketDownloads.install((Endpoint) arguments[0], route);
            takesObjects = true;
        }
        Object result;
        try {
            result = method.invoke(cache, arguments);
        } catch (InvocationTargetException failure) {
            throw failure.getTargetException();
        }
        if (result instanceof EventDrivenPollingConsumer polling) {
            guard(polling, polling.getDelegateConsumer(), cache);
        }
        return result;
    }

    private void guard(PollingConsumer polling, Consumer consumer, ConsumerCache cache) {
        if (!FileRoute.pollsFolder(consumer)) {
            return;
        }
        if (FolderGuard.repeatsFiles(consumer)) {
            FolderGuard.install(consumer, route);
            return;
        }
        if (!FolderGuard.movesFiles(consumer)) {
            keepsFiles = true;
        } else if (refusal != null) {
            cache.releasePollingConsumer(polling.getEndpoint(), polling);
            throw OptionValues.invalid(refusal);
        }
        takesFiles = true;
        FolderGuard.install(consumer, route);
    }

    @Override
    public Trigger before(Exchange exchange) {
        return new Trigger(ConsumedFile.of(exchange), exchange.getMessage().getBody());
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void after(Exchange exchange, @Nullable Trigger trigger) {
        if (takesObjects) {
            BucketDownloads.attach(exchange);
        }
        ConsumedFile polled = ConsumedFile.of(exchange);
        if (polled == null || trigger == null || !takesFiles) {
            return;
        }
        Object body = exchange.getMessage().getBody();
        boolean isBody = polled != trigger.file()
                && (body instanceof WrappedFile || polled.hasContent(body))
                && body != trigger.body();
        if (isBody && (!keepsFiles || trigger.body() == null)) {
            polled.passTo(exchange);
            SplitPath.set(exchange, polled, SplitPath.WHOLE);
        } else if (trigger.file() == null) {
            exchange.removeProperty(ConsumedFile.PROPERTY);
        } else {
            // The message may hold rows of two files now, so neither can name it.
            exchange.setProperty(ConsumedFile.PROPERTY, trigger.file());
            SplitPath.set(exchange, trigger.file(), null);
        }
    }
}
