package io.cameliceberg.internal.camel.source.debezium;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.CamelReflection;
import io.debezium.engine.DebeziumEngine.CompletionCallback;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.FileSystemException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.camel.Route;
import org.apache.camel.util.ObjectHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports the error with which a route's Debezium engine has died, and tells whether it can pass. Camel's consumer takes
 * no notice of it: the route would stay started, and never get another change.
 */
final class EngineFailures {
    private static final Logger LOG = LoggerFactory.getLogger(EngineFailures.class);

    private static final List<Class<?>> OUTAGES =
            List.of(IOException.class, InterruptedException.class, TimeoutException.class);

    /** MySQL reports a missing privilege, and a log that it no longer has, as it does a lost connection. */
    private static final Pattern REFUSALS = Pattern.compile("Access denied|command denied|Error code: 1236");

    /** A lost connection, a deadlock, a server that is overloaded or going down, a slot in use, or a killed query. */
    private static final Pattern OUTAGE_STATES = Pattern.compile("(08|40|53|57P).*|55006|70100");

    /** The engine tries a connection before it starts, and keeps only the text of the driver's error. */
    private static final Pattern OUTAGE_TEXTS = Pattern.compile(
            "Failed to establish connection|Communications link failure|Connection to \\S+ refused|timed out"
                    + "|connection attempt failed|the database system is|shutdown in progress"
                    + "|too many (connections|clients)",
            Pattern.CASE_INSENSITIVE);

    private final Route route;
    private final Consumer<Throwable> handler;

    /** @param handler is called on the engine's thread, once the engine has stopped */
    EngineFailures(Route route, Consumer<Throwable> handler) {
        this.route = route;
        this.handler = handler;
    }

    /**
     * Watches each engine that the route starts from now on. Camel builds an engine and at once runs it on a new thread,
     * so the start of that thread is the only moment at which the engine exists and cannot have failed yet.
     */
    void watch() {
        // Camel keeps a listener for good, also after the route is removed.
        WeakReference<EngineFailures> self = new WeakReference<>(this);
        route.getCamelContext().getExecutorServiceManager().addThreadFactoryListener((owner, threads) -> {
            EngineFailures failures = self.get();
            return failures == null || owner == null || !owner.equals(failures.route.getConsumer())
                    ? threads
                    : work -> threads.newThread(() -> failures.runEngine(owner, work));
        });
    }

    private void runEngine(Object consumer, Runnable work) {
        try {
            Callback.add(consumer, handler);
        } catch (IcebergException | ClassCastException unsupported) {
            LOG.warn("Route {} will not notice if Debezium's engine fails.", route.getRouteId(), unsupported);
        }
        work.run();
    }

    /** Whether a later start of the engine can succeed although nobody has changed anything. */
    static boolean canPass(Throwable failure) {
        for (Throwable cause : ObjectHelper.createExceptionIterable(failure)) {
            if (cause instanceof FileSystemException
                    || REFUSALS.matcher(String.valueOf(cause.getMessage())).find()) {
                return false;
            }
        }
        for (Throwable cause : ObjectHelper.createExceptionIterable(failure)) {
            if (cause instanceof IcebergException coded) {
                return coded.retryable();
            } else if (OUTAGES.stream().anyMatch(type -> type.isInstance(cause))
                    || (cause instanceof SQLException sql
                            && OUTAGE_STATES
                                    .matcher(String.valueOf(sql.getSQLState()))
                                    .matches())) {
                return true;
            }
        }
        return failure.getCause() == null
                && OUTAGE_TEXTS.matcher(String.valueOf(failure.getMessage())).find();
    }

    /** The failure as the route's error. Debezium wraps the cause in several exceptions that say little. */
    static IcebergException coded(Throwable failure) {
        IcebergException ours = ObjectHelper.getException(IcebergException.class, failure);
        return ours != null
                ? ours
                : new IcebergException(
                        ErrorCode.INVALID_OPTION, "Debezium's connector has failed: " + reason(failure), failure);
    }

    static String reason(Throwable failure) {
        // Camel lists the deepest cause first.
        for (Throwable cause : ObjectHelper.createExceptionIterable(failure)) {
            if (cause.getMessage() != null) {
                return cause.getMessage();
            }
        }
        return failure.toString();
    }

    /** The only part that needs Debezium to load. */
    private record Callback(CompletionCallback original, Consumer<Throwable> onFailure) implements CompletionCallback {
        private static final String ENGINE = "dbzEngine";

        static void add(Object consumer, Consumer<Throwable> handler) {
            Consumer<Throwable> onFailure = failure -> {
                // Camel cannot stop a consumer whose engine refuses to be closed, as one that has ended does.
                CamelReflection.clearField(consumer.getClass(), consumer, ENGINE);
                handler.accept(failure);
            };
            CamelReflection.wrapField(consumer.getClass(), consumer, ENGINE, Object.class, engine -> {
                CamelReflection.wrapField(
                        engine.getClass(),
                        engine,
                        "completionCallback",
                        CompletionCallback.class,
                        original -> new Callback(original, onFailure));
                return engine;
            });
        }

        @Override
        public void handle(boolean succeeded, @Nullable String message, @Nullable Throwable failure) {
            original.handle(succeeded, message, failure);
            if (failure != null) {
                onFailure.accept(failure);
            }
        }
    }
}
