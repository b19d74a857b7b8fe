package io.cameliceberg.internal.camel.command;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.Objects;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Exchange;
import org.apache.camel.support.DefaultAsyncProducer;
import org.jspecify.annotations.Nullable;

/** The producer of an operation that writes no rows. It does its work on the calling thread. */
abstract class BlockingProducer extends DefaultAsyncProducer {
    private final IcebergComponent component;
    private volatile @Nullable ComponentRuntime runtime;

    BlockingProducer(IcebergEndpoint endpoint, IcebergComponent component) {
        super(endpoint);
        this.component = component;
    }

    /** Does the operation for one exchange, and puts the answer in its message. What it throws fails the exchange. */
    abstract void run(Exchange exchange, ComponentRuntime runtime);

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        runtime = component.runtime().get();
    }

    @Override
    public boolean process(Exchange exchange, AsyncCallback callback) {
        ComponentRuntime started = Objects.requireNonNull(runtime, "The producer has not been started");
        try {
            run(exchange, started);
        } catch (RuntimeException | Error failure) {
            String table = ((IcebergEndpoint) getEndpoint()).getTable();
            exchange.setException(InternalErrors.report(started.listener(), "run the operation on " + table, failure));
        }
        callback.done(true);
        return true;
    }

    /** Removes the header for a null value, so that the message does not keep that of an earlier step. */
    static void setHeader(Exchange exchange, String name, @Nullable Object value) {
        if (value == null) {
            exchange.getMessage().removeHeader(name);
        } else {
            exchange.getMessage().setHeader(name, value);
        }
    }
}
